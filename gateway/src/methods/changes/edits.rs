//! The parameters of an edit, in `code.write` and in a proposal.

use onegate_base::{Problem, Result};
use onegate_changes::{Change, Edit, Operation};
use onegate_metadata::Address;
use schemars::JsonSchema;
use serde::Deserialize;

const FORMS: &str = "An edit has `at` and one of: `module_text`; `routine_text`; `old` with `new`.";

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
pub struct EditParams {
    /// A module or a routine
    at: Option<Address>,
    /// Replaces the whole module
    #[serde(alias = "full_text", alias = "code")]
    module_text: Option<String>,
    routine_name: Option<String>,
    /// Replaces the routine
    routine_text: Option<String>,
    /// Adds the routine instead
    create: Option<bool>,
    /// A fragment found exactly once in the routine, or else the module
    old: Option<String>,
    new: Option<String>,
    /// From code.read; refuses if the module has changed
    checksum: Option<String>,
}

/// An item of `edits`. Its schema only points at `code.write`, to keep the list of tools short.
#[derive(Deserialize, JsonSchema)]
#[schemars(with = "serde_json::Map<String, serde_json::Value>")]
#[serde(expecting = "an edit")]
pub struct ListedEdit {
    #[serde(flatten)]
    params: EditParams,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl EditParams {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn into_change(self) -> Result<Change> {
        let Self { at, module_text, routine_name, routine_text, create, old, new, checksum } = self;
        let at = at.ok_or_else(|| Problem::invalid("the edit has no `at`", FORMS))?;
        let create = create.unwrap_or(false);
        let operation = match (module_text, routine_text, old, new) {
            (Some(text), None, None, None) if routine_name.is_none() => Operation::Module(text),
            (None, Some(text), None, None) => Operation::Routine { name: routine_name, text, create },
            (None, None, Some(old), Some(new)) if !create => Operation::Fragment { routine: routine_name, old, new },
            _ => {
                return Err(Problem::invalid(format!("the edit of {at} is not exactly one of the three forms"), FORMS));
            }
        };
        Ok(Change::Code(Edit { at, operation, checksum }))
    }
}

pub fn listed(edits: Vec<ListedEdit>) -> Result<Vec<Change>> {
    let edit = |(index, ListedEdit { params, unknown })| {
        let edit = match unknown.keys().next() {
            Some(name) => Err(Problem::invalid(format!("an edit has no parameter `{name}`"), FORMS)),
            None => params.into_change(),
        };
        edit.map_err(|error| Problem { message: format!("`edits[{index}]`: {}", error.message), ..error })
    };
    edits.into_iter().enumerate().map(edit).collect()
}
