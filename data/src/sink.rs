//! Where a running query sends what it finds.

use chrono::{DateTime, Utc};
use onegate_base::Value;
use onegate_infobase::{Cell, Delivery, Outcome, RowSink};
use onegate_snapshots::Freshness;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::Via;

pub trait Sink: RowSink {
    /// Called before the columns, and again if later rows add a note. `dirty_reads` comes through [`RowSink::mark_dirty`].
    fn remarks(&mut self, remarks: Remarks);
}

/// The record of a call. It is told as the query goes, so a query that is cut short is recorded too.
pub trait Audit: Send + Sync {
    /// All the tables or objects that have been read so far.
    fn reads(&self, names: &str);

    /// How many rows the caller has been given so far.
    fn gave_rows(&self, rows: u64);
}

pub(crate) struct Unrecorded;

impl Audit for Unrecorded {
    fn reads(&self, _: &str) {}

    fn gave_rows(&self, _: u64) {}
}

/// What the reader of a result must know, and its rows cannot say.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Remarks {
    /// The years that the base adds to the dates in the rows
    #[serde(skip_serializing_if = "Option::is_none")]
    pub year_offset: Option<u16>,
    /// The rows may include uncommitted data
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dirty_reads: bool,
    /// The rows come from a replica of the database, which may lag
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_replica: bool,
    /// Present when 1C itself ran the query
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// What deserves a look, such as a field that `*` left out
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    /// When a named query was run
    #[serde(skip_serializing_if = "Option::is_none")]
    pub computed_at: Option<DateTime<Utc>>,
}

impl Remarks {
    /// Those that go beside an export, by the names that a JSON answer uses.
    pub fn of_export(&self) -> Vec<(&'static str, serde_json::Value)> {
        let Self { year_offset, dirty_reads, from_replica, via, notes, freshness, computed_at } = self;
        let is_doubtful = freshness.as_ref().is_some_and(|it| it.stale || it.unconfirmed.is_some());
        let all = [
            year_offset.map(|years| ("year_offset", json!(years))),
            dirty_reads.then(|| ("dirty_reads", json!(true))),
            from_replica.then(|| ("from_replica", json!(true))),
            via.map(|via| ("via", json!(via))),
            (!notes.is_empty()).then(|| ("notes", json!(notes))),
            is_doubtful.then(|| ("freshness", json!(freshness))),
            computed_at.map(|moment| ("computed_at", json!(moment))),
        ];
        all.into_iter().flatten().collect()
    }
}

/// The one way in which 1C's values reach a sink, from the database and from the agent.
pub(crate) async fn deliver(
    mut out: Delivery<'_>,
    rows: impl Iterator<Item = Vec<Value>> + Send,
    has_more: bool,
) -> Outcome {
    for row in rows {
        let cells: Vec<Cell> = row.into_iter().map(Cell::from).collect();
        if !out.row(&cells).await {
            break;
        }
    }
    Outcome { truncated: out.outcome().truncated || has_more, ..out.outcome() }
}
