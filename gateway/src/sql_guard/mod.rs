//! The SQL guard of one base, built from its configuration and its live database and kept between calls.

mod areas;
mod keeper;

use std::sync::Arc;

use onegate_base::Result;
use onegate_metadata::StorageMap;
use onegate_metadata::storage::{Field, Table};
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect, Guard, Parameter, Refusal};
use serde_json::Value;

use self::areas::AreaWatch;
pub use self::keeper::GuardKeeper;
use crate::access::Scope;
use crate::api::Call;
use crate::base::Base;

/// Longer text is checked off the threads that serve other calls.
const INLINE_BYTES: usize = 8 << 10;

pub struct BaseGuard {
    /// That of a caller with no rules of its own.
    pub guard: Guard,
    pub facts: DatabaseFacts,
    /// The tables of the active configuration, or why they are judged by name alone.
    pub storage: Result<Arc<StorageMap>>,
    areas: AreaWatch,
}

impl BaseGuard {
    /// Approves a caller's own SQL for running on the call's base.
    pub async fn approve(&self, call: &Call, sql: &str, params: &[Value]) -> Result<ApprovedSql> {
        let base = call.base()?;
        let approved = self.check(call, sql, base.source.dialect(), params)?;
        self.require_one_area(base, &approved).await?;
        Ok(approved)
    }

    /// Approves SQL compiled from a 1C query, which must filter by the area `facts.data_area`, or else by 0.
    pub async fn approve_compiled(&self, base: &Base, sql: &str) -> Result<ApprovedSql> {
        let check = || self.guard.check_compiled(sql, base.source.dialect());
        let approved = if sql.len() <= INLINE_BYTES { check() } else { onegate_work::compute(check) }?;
        self.require_one_area(base, &approved).await?;
        Ok(approved)
    }

    /// The verdict on the text alone. It reads nothing from the base.
    pub fn check(&self, call: &Call, sql: &str, dialect: Dialect, params: &[Value]) -> Result<ApprovedSql, Refusal> {
        let guard = self.guard.for_caller(call.rules(), call.caller.may(Scope::Code))?;
        let check = || guard.check(sql, dialect, &Vec::from_iter(params.iter().map(parameter)));
        if sql.len() <= INLINE_BYTES { check() } else { onegate_work::compute(check) }
    }

    /// The 1C field that a result column repeats, with its table.
    pub fn field(&self, approved: &ApprovedSql, position: usize, name: &str) -> Option<(&Table, &Field)> {
        let storage = self.storage.as_ref().ok()?;
        let origin = approved.origin(position, name)?;
        let table = storage.table(&origin.table)?;
        Some((table, table.column(&origin.column)?.0))
    }

    async fn require_one_area(&self, base: &Base, approved: &ApprovedSql) -> Result<()> {
        let (Ok(storage), None) = (&self.storage, self.facts.data_area) else { return Ok(()) };
        for table in approved.tables().iter().filter_map(|name| storage.table(name)) {
            self.areas.require_single(base.source.infobase()?, &self.guard, table).await?;
        }
        Ok(())
    }
}

fn parameter(value: &Value) -> Parameter<'_> {
    match value {
        Value::String(text) => Parameter::Text(text),
        other => other.as_i64().map_or(Parameter::Other, Parameter::Integer),
    }
}
