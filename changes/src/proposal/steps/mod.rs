//! The changes of a proposal that a person makes in the Designer, since the gateway edits only modules.

mod check;
mod owner;
mod progress;

use std::fmt;

use onegate_metadata::Address;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use self::check::check;
pub(crate) use self::progress::StepStatus;
use crate::Change;

pub const MAX_STEPS: usize = 200;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StepRequest {
    /// The thing to add: `Catalog.X.Attribute.New`, `….Form.F.Item.New`, `….Form.F.Command.New`
    pub at: Option<Address>,
    /// Of a field
    pub types: Vec<String>,
    /// Of a form item: its group
    pub parent: Option<String>,
    /// Of a form item: `Объект.Артикул`
    pub data_path: Option<String>,
    /// Of a button: the form's command
    pub command: Option<String>,
    /// Of a form command: its routine
    pub handler: Option<String>,
    /// Anything else; alone, an unchecked step
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ManualStep {
    /// Without it the step is its note alone, which nothing can check.
    pub change: Option<Change>,
    pub note: String,
}

impl ManualStep {
    pub fn at(&self) -> Option<&Address> {
        self.change.as_ref().map(Change::at)
    }

    pub(crate) fn undoing(&self) -> String {
        match &self.change {
            Some(Change::Add(addition)) => format!("Delete {}. Data entered into it is lost.", addition.at),
            _ => format!("Undo by hand: {self}"),
        }
    }
}

/// The step as an instruction for a person.
impl fmt::Display for ManualStep {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.change, &*self.note) {
            (None, note) => out.write_str(note),
            (Some(change), "") => change.fmt(out),
            (Some(change), note) => write!(out, "{change} {note}"),
        }
    }
}
