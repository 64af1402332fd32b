//! A query with its route chosen and its caller's rules applied.

mod agent;
mod database;
mod sql;
mod tables;

use std::sync::Arc;

use onegate_base::{Problem, Result};
use onegate_infobase::{Limits, Outcome};
use onegate_query::restrict::Session;
use onegate_snapshots::{Served, Structure};

use self::agent::AgentPlan;
pub use self::database::Explanation;
pub(crate) use self::database::{DatabasePlan, Reads};
pub use self::sql::FieldName;
use self::sql::SqlPlan;
pub(crate) use self::tables::TablesPlan;
use crate::{Audit, BaseData, DataCaller, OneCQuery, OpenTables, Query, Remarks, Sink, SqlQuery, Via};

/// It owns all that it needs, since an export outlives its call.
pub struct Plan(Route);

#[expect(clippy::large_enum_variant, reason = "a box would cost each short statement an allocation")]
enum Route {
    Sql(SqlPlan),
    Database(Arc<DatabasePlan>),
    Agent(Box<AgentPlan>),
    Tables(Box<TablesPlan>),
}

impl BaseData {
    pub async fn plan(&self, query: Query, caller: &DataCaller) -> Result<Plan> {
        match query {
            Query::Sql(query) if self.has_1c_names(&query, caller).await => {
                Box::pin(self.plan_tables(query, &OpenTables { objects: true, queries: Vec::new() }, caller)).await
            }
            Query::Sql(query) => self.plan_sql(query, caller).await,
            Query::OneC(query) => self.plan_1c(query, self.snapshots.structure().await?, caller).await,
        }
    }

    pub async fn plan_sql(&self, query: SqlQuery, caller: &DataCaller) -> Result<Plan> {
        Ok(Plan(Route::Sql(SqlPlan::new(self, query, caller).await?)))
    }

    /// For a caller that has read the base's `structure` already.
    pub async fn plan_1c(&self, query: OneCQuery, structure: Served<Structure>, caller: &DataCaller) -> Result<Plan> {
        Ok(Plan(if query.via.map_or(self.source.is_agent(), |via| via == Via::Agent) {
            Route::Agent(AgentPlan::new(self, &query, structure, caller).await?.into())
        } else {
            Route::Database(DatabasePlan::new(self, query, structure, caller).await?.into())
        }))
    }

    /// What every result from this base's database says.
    fn database_remarks(&self) -> Remarks {
        Remarks { from_replica: self.settings.reads_replica, ..Remarks::default() }
    }
}

impl From<TablesPlan> for Plan {
    fn from(plan: TablesPlan) -> Self {
        Self(Route::Tables(plan.into()))
    }
}

impl Plan {
    /// Gives `sink` at most `max_rows` rows, within the base's query timeout. Dropping the future stops the query.
    pub async fn run(&self, max_rows: Option<u64>, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        let limits = Limits { rows: max_rows, ..Limits::default() };
        // Boxed, so that a short statement does not carry the larger futures of the other routes.
        let outcome = match &self.0 {
            Route::Sql(plan) => plan.run(limits, sink, audit).await,
            Route::Database(plan) => Box::pin(plan.run(limits, sink, audit)).await,
            Route::Agent(plan) => Box::pin(plan.run(max_rows, sink, audit)).await,
            Route::Tables(plan) => Box::pin(plan.run(limits, sink, audit)).await,
        }?;
        audit.gave_rows(outcome.rows);
        Ok(outcome)
    }

    /// The SQL of a 1C query, which is not run.
    pub async fn explain(&self, audit: &dyn Audit) -> Result<Explanation> {
        match &self.0 {
            Route::Database(plan) => plan.explain(audit).await,
            Route::Agent(_) => {
                Err(Problem::invalid("1C shows no SQL for a query that it runs", "Leave `explain` out."))
            }
            Route::Sql(_) | Route::Tables(_) => {
                Err(Problem::invalid("this is SQL already", "Put EXPLAIN before it for the server's plan."))
            }
        }
    }

    /// The user and the roles that it runs under, for a caller who is bound to 1C's rights.
    pub(crate) fn session(&self) -> Option<&Session> {
        match &self.0 {
            Route::Database(plan) => plan.access.policy.session(),
            Route::Tables(plan) => plan.compiler.access.policy.session(),
            Route::Sql(_) | Route::Agent(_) => None,
        }
    }

    /// The 1C field that a column of an SQL result repeats.
    pub fn field(&self, position: usize, column: &str) -> Option<FieldName> {
        if let Route::Sql(plan) = &self.0 { plan.field(position, column) } else { None }
    }
}
