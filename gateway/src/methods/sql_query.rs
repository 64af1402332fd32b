use std::sync::Arc;

use onegate_base::Result;
use onegate_infobase::{Column, Limits, Outcome, RowSink};
use onegate_policy::ApprovedSql;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::access::Scope;
use crate::api::{Call, Method};
use crate::base::Base;
use crate::gateway::Gateway;
use crate::sql_guard::BaseGuard;
use crate::table::{self, FieldName, Format, RowSource, Table};

pub struct SqlQuery;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    sql: String,
    /// Values of $1… (@P1… on MS SQL); binary as "0x…"
    #[serde(default)]
    params: Vec<Value>,
    limit: Option<u64>,
    format: Option<Format>,
}

impl Method for SqlQuery {
    const NAME: &'static str = "sql.query";
    const DESCRIPTION: &'static str = "Runs one read-only SQL statement on the physical tables, which metadata.resolve \
                                       names. T-SQL on MS SQL, else PostgreSQL's dialect. Prefer data.query for data.";
    const SCOPE: Scope = Scope::Sql;
    type Request = Request;
    type Answer = Table;

    fn is_offered(_: &Gateway, base: &Base) -> bool {
        base.source.has_sql()
    }

    async fn run(call: &Call, Request { sql, params, limit, format }: Request) -> Result<Table> {
        let base = call.base()?.clone();
        let guard = base.sql_guard().await?;
        let statement = guard.approve(call, &sql, &params).await?;
        table::answer(call, format, limit, Query { base, guard, statement, params }).await
    }
}

struct Query {
    base: Arc<Base>,
    guard: Arc<BaseGuard>,
    statement: ApprovedSql,
    params: Vec<Value>,
}

impl RowSource for Query {
    async fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        Ok(self.base.source.infobase()?.query(&self.statement, &self.params, limits, sink).await?)
    }

    fn reads_replica(&self) -> bool {
        self.base.settings.replica.is_some()
    }

    fn tables(&self) -> Vec<String> {
        self.statement.tables().to_vec()
    }

    fn field(&self, position: usize, column: &Column) -> Option<FieldName> {
        let (table, field) = self.guard.field(&self.statement, position, &column.name)?;
        Some(FieldName { object: table.at.clone()?, field: field.name.clone() })
    }

    fn year_offset(&self) -> Option<u16> {
        Some(self.guard.facts.year_offset).filter(|years| *years != 0)
    }
}
