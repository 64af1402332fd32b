//! Callers' SQL: what an engine must supply, and how its rows reach the caller.

mod cell;
mod delivery;
mod gate;

use async_trait::async_trait;
pub use cell::Cell;
pub use delivery::{Delivery, Flow, Outcome, RowSink};
pub(crate) use gate::Gate;
pub use onegate_base::Column;
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect};
use serde_json::Value;
use tokio::time::Instant;

use crate::Result;

/// Beyond a base's `concurrency`, for statements that are [`Limits::is_follow_up`].
pub(crate) const SPARE_CONNECTIONS: usize = 1;
/// The largest single row that an engine reads from its server.
pub const MAX_ROW_BYTES: u64 = 32 << 20;
/// What one statement may write to a server's temporary files.
pub(crate) const SERVER_TEMPORARY_MIB: u64 = 512;

#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    /// Rows past this are left out, and the outcome says so. `None` is every row.
    pub rows: Option<u64>,
    /// When the base's query timeout began to run, for a statement that is one of a query's several. `None` is now.
    /// The timeout covers the wait in the queue and for a slow sink.
    pub started: Option<Instant>,
    /// It is a short one that a running statement may be waiting for, so it must not wait for that one's connection.
    pub is_follow_up: bool,
}

/// What the reading login can do beyond reading.
#[derive(Debug, Clone, Default)]
pub struct Privileges {
    /// Why callers' SQL must not run on it. Each completes "the login …": "is a superuser".
    pub unsafe_because: Vec<String>,
    /// It can select from `v8users`.
    pub reads_credentials: bool,
    /// Tables of the base that it cannot select from, `v8users` and its like included.
    pub unreadable_tables: Vec<String>,
    /// Why nothing bounds a statement's temporary files.
    pub can_fill_disk: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TableSize {
    pub table: String,
    /// `None` when the server has no statistics for the table yet.
    pub rows: Option<u64>,
    /// `rows` was counted, not taken from statistics.
    pub exact: bool,
    pub data_bytes: u64,
    pub index_bytes: u64,
}

/// A backend's SQL. [`crate::Infobase::query`] adds the queue, the deadline and the privilege check around it.
#[async_trait]
pub trait SqlEngine: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// Waits for data that is still being unpacked. A query's time starts after that.
    async fn wait_until_ready(&self) -> Result<()> {
        Ok(())
    }

    /// What the guard needs to know about the database, with `data_area` left at its default.
    async fn facts(&self) -> Result<DatabaseFacts>;

    /// Runs one statement in a transaction that is always rolled back: calls `out.columns` once, then `out.row`
    /// until it answers `false`. The future is dropped when the caller leaves or time runs out, and the work on the
    /// server must then stop.
    async fn run(&self, statement: &ApprovedSql, params: &[Value], out: &mut Delivery<'_>) -> Result<()>;

    async fn privileges(&self) -> Result<Privileges>;

    /// The size of every table, without scanning a server's tables.
    async fn table_sizes(&self) -> Result<Vec<TableSize>>;
}
