//! How far an answer can be trusted.

use std::ops::Deref;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use onegate_base::{Code, Problem, Result};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Freshness {
    /// Changes with every save and every apply.
    pub config_version: String,
    /// When the base last confirmed that version.
    pub checked_at: DateTime<Utc>,
    pub stale: bool,
    /// Why the base could not confirm it for this call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<&'static str>,
}

/// A structure or a snapshot, as handed to one call.
pub struct Served<T> {
    pub value: Arc<T>,
    pub freshness: Freshness,
}

impl Freshness {
    /// Why work that needs the base's present state cannot go on.
    pub fn refusal(&self) -> Problem {
        let (at, cause) = (self.checked_at, self.unconfirmed.as_deref().unwrap_or_default());
        let message = format!("the snapshot was last confirmed at {at} and is stale: {cause}");
        Problem::new(Code::SnapshotStale, message, "Remove the cause, call snapshot.refresh, then try again.")
    }
}

impl<T> Served<T> {
    /// For work that must not rest on an outdated view: writes, name checks and generation.
    pub fn require_fresh(self) -> Result<Self> {
        if self.freshness.stale { Err(self.freshness.refusal()) } else { Ok(self) }
    }
}

impl<T> Deref for Served<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
