//! SQL on bases that have no server. SQLite runs it: over virtual tables that read a `1Cv8.1CD` or an unpacked
//! backup in place, and over the demo's own tables.
//!
//! `onegate_sql::embedded` rewrites each statement first, so that numbers stay exact and
//! strings compare as in 1C.

mod backup;
mod budget;
mod demo;
mod file;
mod functions;
mod hash_index;
mod look_up;
mod meter;
mod records;
mod session;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
pub use budget::within as within_sqlite_budget;
pub(crate) use demo::DemoTables;
pub(crate) use hash_index::KeptIndexes;
pub use meter::meter_sqlite_memory;
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect, StatementKind};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::{Cell, Column, Delivery, Error, Privileges, Result, SqlEngine, TableSize};

/// Statements are parsed, lowered and prepared by recursion.
const STACK_BYTES: usize = 64 << 20;

/// Where the tables are. Every method blocks.
pub(crate) trait Tables: Send + Sync + 'static {
    fn run(&self, job: &Job) -> Result<()>;

    fn facts(&self) -> Result<DatabaseFacts>;

    fn sizes(&self) -> Result<Vec<TableSize>>;
}

/// One statement, and the way back to its caller.
pub(crate) struct Job {
    statement: ApprovedSql,
    params: Vec<Value>,
    rows_wanted: Option<u64>,
    cancelled: Cancelled,
    batches: mpsc::Sender<Batch>,
}

#[derive(Debug, Default, PartialEq)]
struct Batch {
    /// Only in the first.
    columns: Option<Vec<Column>>,
    rows: Vec<Vec<Cell<'static>>>,
}

impl Job {
    /// `false` when the caller has left.
    fn send(&self, batch: Batch) -> bool {
        self.batches.blocking_send(batch).is_ok()
    }
}

#[derive(Clone, Default)]
struct Cancelled(Arc<AtomicBool>);

impl Cancelled {
    fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Stops the statement when its caller's future is dropped.
struct CancelOnDrop(Cancelled);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Engine<T>(pub(crate) Arc<T>);

impl<T: Tables> Engine<T> {
    fn start<R: Send + 'static>(
        &self,
        work: impl FnOnce(&T) -> Result<R> + Send + 'static,
    ) -> impl Future<Output = Result<R>> {
        let (tables, (done, result)) = (self.0.clone(), oneshot::channel());
        let thread =
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || done.send(work(&tables)).is_ok());
        async move {
            thread.map_err(|_| Error::overloaded())?;
            result.await.map_err(|_| Error::unsupported("the embedded engine failed on this statement"))?
        }
    }
}

#[async_trait]
impl<T: Tables> SqlEngine for Engine<T> {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn facts(&self) -> Result<DatabaseFacts> {
        self.start(T::facts).await
    }

    async fn run(&self, statement: &ApprovedSql, params: &[Value], out: &mut Delivery<'_>) -> Result<()> {
        if statement.kind() != StatementKind::Query {
            return Err(Error::unsupported("EXPLAIN and SHOW need a server; a file base runs only SELECT"));
        }
        let (cancel, (batches, mut received)) = (CancelOnDrop(Cancelled::default()), mpsc::channel(1));
        let (statement, params) = (statement.clone(), params.to_vec());
        let job = Job { statement, params, rows_wanted: out.rows_wanted(), cancelled: cancel.0.clone(), batches };
        let finished = self.start(move |tables| budget::within(|| tables.run(&job)));
        while let Some(batch) = received.recv().await {
            batch.columns.inspect(|columns| out.columns(columns));
            for row in &batch.rows {
                if !out.row(row).await {
                    return Ok(());
                }
            }
        }
        finished.await
    }

    /// There is no login, and nothing here can write.
    async fn privileges(&self) -> Result<Privileges> {
        Ok(Privileges::default())
    }

    async fn table_sizes(&self) -> Result<Vec<TableSize>> {
        self.start(T::sizes).await
    }
}
