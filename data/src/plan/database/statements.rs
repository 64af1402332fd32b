//! The query compiler blocks and knows no I/O. It runs on a thread of its own and asks this task for each statement,
//! so a caller who leaves cancels the statement in flight, and the compiler stops at its next question.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use onegate_base::{Code, Column, Parameters, Problem, Result};
use onegate_infobase::{Cell, Database, Flow, Limits, RowSink, datum};
use onegate_metadata::{Configuration, Object, Uuid};
use onegate_policy::Guard;
use onegate_query::{Datum, Engine, Environment, PART_ROWS, RowsInParts, Statement};
use onegate_snapshots::LayerChoice;
use onegate_work::{Limit, compute};
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::DatabasePlan;
use crate::Audit;
use crate::guard::Check;

/// The most that gathered rows may take before they are decoded: those of all look-ups, or those of one follow-up.
const MAX_HELD_BYTES: usize = 256 << 20;
/// A part of wide rows ends at this size.
const PART_BYTES: usize = 8 << 20;

type Rows = Vec<Vec<Datum>>;
type PredefinedItems = Option<Vec<(String, Uuid)>>;

enum Question {
    Run(Statement, Check, usize, oneshot::Sender<Rows>),
    Start(Statement, Option<usize>, mpsc::Sender<Rows>),
    Predefined(String, Uuid, oneshot::Sender<PredefinedItems>),
}

struct Asker(mpsc::Sender<Question>);

impl Asker {
    fn ask<T>(&self, question: impl FnOnce(oneshot::Sender<T>) -> Question) -> onegate_query::Result<T> {
        let (reply, answer) = oneshot::channel();
        let answer = self.0.blocking_send(question(reply)).ok().and_then(|()| answer.blocking_recv().ok());
        answer.ok_or_else(call_ended)
    }
}

/// A failure is reported by the task that met it, so this error is never seen.
pub(super) fn call_ended() -> onegate_query::Error {
    onegate_query::Error::database("the call has ended")
}

impl onegate_query::Base for Asker {
    fn run(&mut self, statement: &Statement, max_rows: usize) -> onegate_query::Result<Rows> {
        self.ask(|reply| Question::Run(statement.clone(), Guard::check_compiled, max_rows, reply))
    }

    /// If the statement fails, its parts just end, and its task reports the failure.
    fn start(&mut self, statement: &Statement, max_rows: Option<usize>) -> onegate_query::Result<RowsInParts> {
        let (sender, mut parts) = mpsc::channel(1);
        self.0.blocking_send(Question::Start(statement.clone(), max_rows, sender)).map_err(|_| call_ended())?;
        Ok(Box::new(std::iter::from_fn(move || parts.blocking_recv())))
    }

    fn read_storage(&mut self, statement: &Statement) -> onegate_query::Result<Rows> {
        self.ask(|reply| Question::Run(statement.clone(), Guard::check_storage_read, 1, reply))
    }

    fn predefined(&mut self, set: &Configuration, object: &Object) -> onegate_query::Result<PredefinedItems> {
        self.ask(|reply| Question::Predefined(set.set().to_owned(), object.uuid, reply))
    }
}

/// What the statements of one query have read so far.
pub(crate) struct Reads<'a> {
    audit: &'a dyn Audit,
    tables: Mutex<BTreeSet<String>>,
    is_dirty: AtomicBool,
}

impl<'a> Reads<'a> {
    pub fn new(audit: &'a dyn Audit) -> Self {
        Self { audit, tables: Mutex::default(), is_dirty: false.into() }
    }

    /// Whether any of them may have read uncommitted data.
    pub fn is_dirty(&self) -> bool {
        self.is_dirty.load(Relaxed)
    }

    fn add(&self, read: &[String]) {
        let mut tables = self.tables.lock();
        tables.extend(read.iter().cloned());
        self.audit.reads(&Vec::from_iter(tables.iter().map(String::as_str)).join(", "));
    }
}

impl DatabasePlan {
    /// Runs the compiler's `work` and the statements that it asks for.
    pub async fn compile_with<T: Send + 'static>(
        self: Arc<Self>,
        limits: Limits,
        reads: &Reads<'_>,
        work: impl FnOnce(&str, &Parameters, Environment, &mut dyn onegate_query::Base) -> onegate_query::Result<T>
        + Send
        + 'static,
    ) -> Result<T> {
        let (this, (asker, mut questions)) = (self.clone(), mpsc::channel(1));
        let compile = move || {
            let environment = Environment {
                schema: this.structure.schema(LayerChoice::Active),
                storage: &this.storage,
                engine: this.engine(),
                year_offset: this.guard.facts.year_offset,
                data_area: this.guard.facts.data_area.unwrap_or(0),
                access: &this.access,
            };
            work(&this.text, &this.parameters, environment, &mut Asker(asker)).map_err(|error| this.explained(error))
        };
        // The query's own deadline drops this future, and that stops the compiler.
        let compiler = onegate_work::spawn(Limit::Total(Duration::MAX), async { compute(compile) });
        let (mut collector, mut started) = (Collector::new(reads, None), FuturesUnordered::new());
        loop {
            let question = tokio::select! {
                biased;
                Some(ended) = started.next() => {
                    ended?;
                    continue;
                }
                question = questions.recv() => question,
            };
            // The reply fails only when the compiler has panicked, which awaiting it reports.
            match question {
                Some(Question::Run(statement, check, rows, reply)) => {
                    let limits = Limits { rows: Some(rows as u64), is_follow_up: !started.is_empty(), ..limits };
                    self.run_statement(&statement, check, limits, &mut collector).await?;
                    drop(reply.send(collector.take_rows()));
                }
                Some(Question::Start(statement, rows, parts)) => {
                    collector.adds_up = false;
                    let limits = Limits { rows: rows.map(|rows| rows as u64), ..limits };
                    started.push(self.run_in_parts(statement, limits, Collector::new(reads, Some(parts))));
                }
                Some(Question::Predefined(set, object, reply)) => {
                    drop(reply.send(self.predefined(&set, object).await?))
                }
                None => return compiler.await?,
            }
        }
    }

    fn engine(&self) -> Engine {
        match self.infobase.database() {
            Database::Postgres(_) => Engine::Postgres,
            Database::MsSql(_) => Engine::MsSql,
            Database::File(_) | Database::Backup(_) | Database::Sqlite(_) => Engine::Embedded,
        }
    }

    async fn run_in_parts(&self, statement: Statement, limits: Limits, mut collector: Collector<'_>) -> Result<()> {
        self.run_statement(&statement, Guard::check_compiled, limits, &mut collector).await?;
        if !collector.rows.is_empty() {
            collector.flush().await;
        }
        Ok(())
    }

    async fn run_statement(
        &self,
        statement: &Statement,
        check: Check,
        limits: Limits,
        collector: &mut Collector<'_>,
    ) -> Result<()> {
        let approved = self.guard.approve_compiled(&self.infobase, &statement.sql, check).await?;
        collector.reads.add(approved.tables());
        let parameters: Vec<_> = statement.params.iter().map(Datum::to_parameter).collect();
        self.infobase.query(&approved, &parameters, limits, collector).await?;
        collector.fault.take().map_or(Ok(()), Err)
    }

    async fn predefined(&self, set: &str, object: Uuid) -> Result<PredefinedItems> {
        let layer =
            self.structure.sets().iter().map(|each| &each.active).find(|layer| layer.configuration.set() == set);
        let Some((layer, object)) = layer.and_then(|layer| Some((layer, layer.configuration.by_uuid(object)?))) else {
            return Ok(None);
        };
        Ok(Some(
            self.structure.predefined(layer, &[object]).await?.into_iter().map(|item| (item.name, item.uuid)).collect(),
        ))
    }
}

struct Collector<'a> {
    reads: &'a Reads<'a>,
    rows: Rows,
    bytes: usize,
    /// Whether the rows that were taken still count in `bytes`, since the compiler keeps them.
    adds_up: bool,
    /// Where the rows go, if they are passed on while the statement runs.
    parts: Option<mpsc::Sender<Rows>>,
    fault: Option<Problem>,
}

impl<'a> Collector<'a> {
    fn new(reads: &'a Reads<'a>, parts: Option<mpsc::Sender<Rows>>) -> Self {
        Self { reads, rows: Vec::new(), bytes: 0, adds_up: parts.is_none(), parts, fault: None }
    }

    fn take_rows(&mut self) -> Rows {
        if !self.adds_up {
            self.bytes = 0;
        }
        std::mem::take(&mut self.rows)
    }
}

#[async_trait]
impl RowSink for Collector<'_> {
    fn mark_dirty(&mut self) {
        self.reads.is_dirty.store(true, Relaxed);
    }

    fn columns(&mut self, _: &[Column]) {}

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        let size = |cell: &Cell| 2 * size_of::<Datum>() + if let Cell::Text(text) = cell { text.len() } else { 0 };
        self.bytes += cells.iter().map(size).sum::<usize>();
        match cells.iter().map(datum).collect() {
            Some(row) if self.bytes <= MAX_HELD_BYTES => self.rows.push(row),
            Some(_) => {
                let message = format!("the result is larger than the limit of {MAX_HELD_BYTES} bytes");
                self.fault = Some(Problem::new(Code::TooLarge, message, "Select fewer rows or fields."));
            }
            None => self.fault = Some(Problem::internal("the database returned a value that no 1C field has")),
        }
        if self.fault.is_some() {
            Flow::Stop
        } else if self.parts.is_some() && (self.rows.len() >= PART_ROWS || self.bytes >= PART_BYTES) {
            Flow::Flush
        } else {
            Flow::Continue
        }
    }

    async fn flush(&mut self) -> bool {
        let rows = self.take_rows();
        let Some(parts) = &self.parts else { return false };
        parts.send(rows).await.is_ok()
    }
}
