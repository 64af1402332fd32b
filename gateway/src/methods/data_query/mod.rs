//! A 1C query, compiled to SQL and answered straight from the database.

mod bridge;
mod errors;

use std::sync::{Arc, OnceLock};

use onegate_base::{Problem, Result};
use onegate_infobase::{Cell, Column, Delivery, Limits, Outcome, RowSink};
use onegate_policy::Dialect;
use onegate_query::Datum;
use onegate_snapshots::Freshness;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::bridge::Prepared;
use super::shared;
use crate::access::Scope;
use crate::api::{Answer, Call, Method};
use crate::named_queries::Parameters;
use crate::named_queries::Via;
use crate::table::{self, Format, RowSource, Table};

pub struct DataQuery;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    text: String,
    /// By name. Dates as ISO strings; references as answers give them, or by id; lists for В; tables as lists of objects
    #[serde(default)]
    params: Parameters,
    limit: Option<u64>,
    format: Option<Format>,
    /// Return the SQL without running it
    #[serde(default)]
    explain: bool,
    via: Option<Via>,
}

impl Method for DataQuery {
    const NAME: &'static str = "data.query";
    const DESCRIPTION: &'static str = "Runs a 1C query (ВЫБРАТЬ/SELECT) on the data, with virtual tables and temporary \
                                       tables. Остатки(&D) excludes D; Обороты include their end, so end a day at \
                                       23:59:59. 1C roles apply only with via=agent.";
    const SCOPE: Scope = Scope::Data;
    type Request = Request;
    type Answer = Table;

    async fn run(call: &Call, request: Request) -> Result<Table> {
        let has_only_agent = call.base()?.source.is_agent();
        if request.via.map_or(has_only_agent, |via| via == Via::Agent) {
            if request.explain {
                return Err(Problem::invalid("1C shows no SQL for a query that it runs", "Leave `explain` out."));
            }
            return super::agent::query(call, &request.text, &request.params, request.format, request.limit).await;
        }
        let (base, structure) = (call.base()?.clone(), shared::structure(call).await?);
        let guard = base.sql_guard_for(&structure.value).await?;
        let storage = guard.storage.clone()?;
        let access = call.data_access(guard.guard.policy()).await?;
        let prepared = Arc::new(Prepared {
            base,
            guard,
            access,
            storage,
            structure: structure.value,
            text: request.text,
            params: onegate_base::Parameters::from_json(&request.params)?,
            trace: call.trace.clone(),
        });
        if request.explain {
            return explain(&prepared, structure.freshness).await;
        }
        table::answer(
            call,
            request.format,
            request.limit,
            Query { prepared, freshness: structure.freshness, notes: OnceLock::new() },
        )
        .await
    }
}

#[derive(Serialize, JsonSchema)]
struct Explained {
    sql: String,
    params: Vec<Value>,
    dialect: Dialect,
    columns: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    freshness: Freshness,
}

async fn explain(prepared: &Arc<Prepared>, freshness: Freshness) -> Result<Table> {
    let compile = |limits| prepared.drive(limits, onegate_query::explain);
    let (explained, _) = prepared.base.source.infobase()?.within_timeout(Limits::default(), compile).await?;
    prepared.guard.approve_compiled(&prepared.base, &explained.statement.sql).await?;
    let columns =
        explained.columns.iter().map(|column| serde_json::json!({"name": column.name, "type": column.type_name}));
    let answer = Explained {
        params: explained.statement.params.iter().map(Datum::to_parameter).collect(),
        sql: explained.statement.sql,
        dialect: prepared.base.source.dialect(),
        columns: columns.collect(),
        notes: explained.notes,
        freshness,
    };
    answer.into_reply().map(Table)
}

struct Query {
    prepared: Arc<Prepared>,
    freshness: Freshness,
    notes: OnceLock<Vec<String>>,
}

#[derive(Serialize)]
struct Notes<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<&'a Vec<String>>,
    freshness: &'a Freshness,
}

impl Query {
    async fn deliver(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        let limit = limits.rows.and_then(|rows| rows.try_into().ok());
        let (answer, dirty) = (self.prepared)
            .drive(limits, move |text, params, environment, base| {
                onegate_query::run(text, params, limit, environment, base)
            })
            .await?;
        self.notes.get_or_init(|| answer.notes.iter().cloned().chain(self.prepared.access.masking_note()).collect());
        let mut out = Delivery::new(sink, None);
        if dirty {
            out.mark_dirty();
        }
        let columns = answer
            .columns
            .iter()
            .map(|column| Column { name: column.name.clone(), type_name: column.type_name.clone() });
        out.columns(&columns.collect::<Vec<_>>());
        for row in answer.rows() {
            if !out.row(&row.into_iter().map(cell).collect::<Vec<_>>()).await {
                break;
            }
        }
        let outcome = out.outcome();
        Ok(Outcome { truncated: outcome.truncated || answer.truncated, ..outcome })
    }
}

impl RowSource for Query {
    async fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        self.prepared.base.source.infobase()?.within_timeout(limits, |limits| self.deliver(limits, sink)).await
    }

    /// They are not known before it is compiled, so each statement gives its own to the audit.
    fn tables(&self) -> Vec<String> {
        Vec::new()
    }

    fn reads_replica(&self) -> bool {
        self.prepared.base.settings.replica.is_some()
    }

    fn notes(&self) -> impl Serialize {
        Notes { notes: self.notes.get().filter(|notes| !notes.is_empty()), freshness: &self.freshness }
    }
}

pub(super) fn cell(value: Value) -> Cell<'static> {
    match value {
        Value::Null => Cell::Null,
        Value::Bool(flag) => Cell::Bool(flag),
        Value::Number(number) => Cell::Number(number.to_string().into()),
        Value::String(text) => Cell::Text(text.into()),
        composite => Cell::Json(composite.to_string().into()),
    }
}
