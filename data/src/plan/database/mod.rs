//! A 1C query, compiled to SQL and answered straight from the database.

mod errors;
mod statements;

use std::pin::pin;
use std::sync::Arc;

use futures_util::future::{Either, select};
use onegate_base::{Column, Parameters, Result};
use onegate_infobase::{Delivery, Infobase, Limits, Outcome};
use onegate_metadata::StorageMap;
use onegate_policy::{DataAccess, Dialect, Guard};
use onegate_query::restrict::Applied;
use onegate_query::{Answer, Datum};
use onegate_snapshots::{Served, Structure};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::mpsc;

pub(crate) use self::statements::Reads;
use self::statements::call_ended;
use crate::guard::BaseGuard;
use crate::sink::deliver;
use crate::{Audit, BaseData, DataCaller, OneCQuery, Remarks, Sink};

/// Its SQL depends on look-ups in the database, so it is compiled as it runs. The compiler asks `access` about every
/// table and field, and each statement passes the guard.
pub(crate) struct DatabasePlan {
    pub infobase: Arc<Infobase>,
    pub guard: Arc<BaseGuard>,
    pub access: DataAccess,
    structure: Arc<Structure>,
    storage: Arc<StorageMap>,
    text: String,
    parameters: Parameters,
    pub remarks: Remarks,
}

#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    sql: String,
    params: Vec<serde_json::Value>,
    dialect: Dialect,
    pub(crate) columns: Vec<Column>,
    /// The conditions of 1C's roles that filter its rows. Those of different roles are joined by OR
    #[serde(skip_serializing_if = "Vec::is_empty")]
    restrictions: Vec<Restriction>,
    #[serde(flatten)]
    remarks: Remarks,
}

#[derive(Serialize, JsonSchema)]
struct Restriction {
    table: String,
    role: String,
    /// With its templates expanded
    condition: String,
}

impl DatabasePlan {
    pub async fn new(
        base: &BaseData,
        query: OneCQuery,
        structure: Served<Structure>,
        caller: &DataCaller,
    ) -> Result<Self> {
        let Served { value: structure, freshness } = caller.trusted(structure)?;
        let (infobase, guard) = (base.source.infobase()?.clone(), base.guard_for(&structure).await?);
        Ok(Self {
            storage: guard.storage.clone()?,
            access: base.access(&structure, caller).await?,
            infobase,
            guard,
            structure,
            text: query.text,
            parameters: query.parameters,
            remarks: Remarks { freshness: Some(freshness), ..base.database_remarks() },
        })
    }

    /// One deadline covers the look-ups, the statement, the presentations and a slow sink.
    pub async fn run(self: &Arc<Self>, limits: Limits, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        let max_rows = limits.rows.and_then(|rows| rows.try_into().ok());
        let (reads, (sender, parts)) = (&Reads::new(audit), mpsc::channel(1));
        let work = |limits| async move {
            let running = pin!(self.clone().compile_with(limits, reads, move |text, parameters, environment, base| {
                let mut pass_on = |part| sender.blocking_send(part).map_err(|_| call_ended());
                onegate_query::stream(text, parameters, max_rows, environment, base, &mut pass_on)
            }));
            match select(running, pin!(self.deliver(parts, reads, sink))).await {
                Either::Left((ended, delivering)) => {
                    ended?;
                    Ok(delivering.await)
                }
                Either::Right((outcome, _)) if outcome.truncated => Ok(outcome),
                Either::Right((outcome, running)) => running.await.map(|()| outcome),
            }
        };
        self.infobase.within_timeout(limits, work).await
    }

    /// Ends when the parts do, or when no more rows are wanted.
    async fn deliver(&self, mut parts: mpsc::Receiver<Answer>, reads: &Reads<'_>, sink: &mut dyn Sink) -> Outcome {
        let (mut outcome, mut told) = (Outcome::default(), None);
        while !outcome.truncated
            && let Some(Answer { columns, truncated, mut notes, rows }) = parts.recv().await
        {
            notes.extend(self.access.masking_note());
            if told.as_ref() != Some(&notes) {
                sink.remarks(Remarks { notes: notes.clone(), ..self.remarks.clone() });
            }
            let mut out = Delivery::new(sink, None);
            if reads.is_dirty() {
                out.mark_dirty();
            }
            if told.replace(notes).is_none() {
                out.columns(&columns);
            }
            let part = deliver(out, rows.into_iter(), truncated).await;
            outcome = Outcome { rows: outcome.rows + part.rows, ..part };
        }
        outcome
    }

    pub async fn explain(self: &Arc<Self>, audit: &dyn Audit) -> Result<Explanation> {
        let reads = Reads::new(audit);
        let work = |limits| self.clone().compile_with(limits, &reads, onegate_query::explain);
        let compiled = self.infobase.within_timeout(Limits::default(), work).await?;
        self.guard.approve_compiled(&self.infobase, &compiled.statement.sql, Guard::check_compiled).await?;
        Ok(Explanation {
            params: compiled.statement.params.iter().map(Datum::to_parameter).collect(),
            sql: compiled.statement.sql,
            dialect: self.infobase.dialect(),
            columns: compiled.columns,
            restrictions: (compiled.restrictions.into_iter())
                .map(|Applied { table, role, condition }| Restriction { table, role, condition })
                .collect(),
            remarks: Remarks { notes: compiled.notes, freshness: self.remarks.freshness.clone(), ..Remarks::default() },
        })
    }
}
