//! The SQL guard of one base, built from its configuration and its live database and kept between calls.

mod areas;
mod keeper;
mod reader;

use std::sync::Arc;

use onegate_base::{Problem, Result};
use onegate_metadata::storage::{Field, Table};
use onegate_metadata::{Configuration, StorageMap};
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect, Guard, Parameter, Refusal};
use serde_json::Value;

use self::areas::AreaWatch;
pub use self::keeper::GuardKeeper;
pub use self::reader::Reader;
use crate::base::Base;

/// Longer text is checked off the threads that serve other calls.
const INLINE_BYTES: usize = 8 << 10;

pub struct BaseGuard {
    pub guard: Guard,
    pub facts: DatabaseFacts,
    /// The tables of the active configuration, or why they are judged by name alone.
    pub storage: Result<Arc<StorageMap>>,
    /// The active configurations that `storage` was linked with.
    configurations: Vec<Arc<Configuration>>,
    areas: AreaWatch,
}

impl BaseGuard {
    /// Approves a caller's own SQL for running on `base`.
    pub async fn approve(
        self: &Arc<Self>,
        base: &Base,
        reader: Option<Reader>,
        sql: &str,
        params: &[Value],
    ) -> Result<ApprovedSql> {
        let approved = self.check(reader, sql, base.infobase.dialect(), params).await??;
        self.require_one_area(base, &approved).await?;
        Ok(approved)
    }

    /// Approves SQL compiled from a 1C query, which must filter by the area `facts.data_area`, or else by 0.
    pub async fn approve_compiled(&self, base: &Base, sql: &str) -> Result<ApprovedSql> {
        let check = || self.guard.check_compiled(sql, base.infobase.dialect());
        let approved = if sql.len() <= INLINE_BYTES { check() } else { onegate_work::compute(check) }?;
        self.require_one_area(base, &approved).await?;
        Ok(approved)
    }

    /// The verdict on the text alone. It reads nothing from the base.
    pub async fn check(
        self: &Arc<Self>,
        reader: Option<Reader>,
        sql: &str,
        dialect: Dialect,
        params: &[Value],
    ) -> Result<Result<ApprovedSql, Refusal>> {
        let check = move |this: &Self, sql: &str, params: &[Value]| {
            let params: Vec<_> = params.iter().map(parameter).collect();
            match &reader {
                Some(reader) => reader.check(this, sql, dialect, &params),
                None => this.guard.check(sql, dialect, &params),
            }
        };
        if sql.len() <= INLINE_BYTES {
            return Ok(check(self, sql, params));
        }
        let (this, sql, params) = (self.clone(), sql.to_owned(), params.to_vec());
        tokio::task::spawn_blocking(move || check(&this, &sql, &params)).await.map_err(Problem::internal)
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
            self.areas.require_single(&base.infobase, &self.guard, table).await?;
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
