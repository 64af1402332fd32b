//! The answer of every method that stages a text.

use chrono::{DateTime, Utc};
use onegate_base::Checksum;
use onegate_changes::{EditPlan, Patch, Written};
use onegate_metadata::Address;
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::ListedFindings;
use crate::api::Call;

const SAVED: &str =
    "Saved, not applied. A person reopens the Designer, reviews the change and updates the database configuration.";
const PLANNED: &str = "Nothing is written. Call code.write with `execution_token` alone to save it.";

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// Null when nothing was written.
    edit_id: Option<String>,
    changed: bool,
    /// Of a single module. Several are in `modules`.
    #[serde(flatten)]
    module: Option<ModuleAnswer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    modules: Vec<ModuleAnswer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    execution_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(flatten)]
    findings: ListedFindings,
    write_mode: WriteMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
    /// With `include_storage`: the rows written.
    #[serde(skip_serializing_if = "Option::is_none")]
    storage: Option<Vec<WrittenRow>>,
}

#[derive(Serialize, JsonSchema)]
pub struct ModuleAnswer {
    at: Address,
    /// Of the new text.
    checksum: Checksum,
    previous_checksum: Checksum,
    diff: String,
}

#[derive(Serialize, JsonSchema)]
struct WriteMode {
    target: &'static str,
    activation_state: &'static str,
    production_apply: bool,
}

#[derive(Serialize, JsonSchema)]
struct WrittenRow {
    table: String,
    name: String,
}

impl ModuleAnswer {
    pub fn of(patch: &Patch) -> Self {
        Self {
            at: patch.at.clone(),
            checksum: patch.after.checksum(),
            previous_checksum: patch.before.checksum(),
            diff: patch.diff(),
        }
    }
}

impl Answer {
    async fn new(call: &Call, patches: &[Patch], warnings: Vec<String>) -> Self {
        let mut modules: Vec<_> = patches.iter().map(ModuleAnswer::of).collect();
        Self {
            edit_id: None,
            changed: patches.iter().any(|patch| !patch.is_empty()),
            module: modules.pop_if(|_| patches.len() == 1),
            modules,
            execution_token: None,
            expires_at: None,
            warnings,
            findings: ListedFindings::of(call, &Vec::from_iter(patches), &[]).await,
            write_mode: WriteMode { target: "saved_state", activation_state: "not_activated", production_apply: false },
            next: None,
            storage: None,
        }
    }

    pub async fn of_write(
        call: &Call,
        Written { edit_id, patches, rows, warnings }: Written,
        include_storage: bool,
    ) -> Self {
        Self {
            changed: edit_id.is_some(),
            next: edit_id.as_ref().map(|_| SAVED),
            storage: include_storage
                .then(|| rows.into_iter().map(|(table, name)| WrittenRow { table, name }).collect()),
            edit_id,
            ..Self::new(call, &patches, warnings).await
        }
    }

    pub async fn of_plan(call: &Call, EditPlan { token, expires_at, patches, warnings }: EditPlan) -> Self {
        Self {
            execution_token: Some(token),
            expires_at: Some(expires_at),
            next: Some(PLANNED),
            ..Self::new(call, &patches, warnings).await
        }
    }
}
