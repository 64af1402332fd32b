//! Statements on the demo's SQLite file, which holds numbers and dates as text.

use std::path::PathBuf;
use std::time::Duration;

use onegate_policy::{DatabaseFacts, LiveTable};
use onegate_sql::Ty;
use onegate_sql::embedded::TableColumns;
use rusqlite::{Connection, OpenFlags};

use super::meter::FILE_SYSTEM;
use super::{Job, Tables, session};
use crate::{Result, TableSize};

pub(crate) struct DemoTables {
    pub(crate) path: PathBuf,
    pub(crate) lock_timeout: Duration,
}

impl DemoTables {
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let connection =
            Connection::open_with_flags_and_vfs(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY, *FILE_SYSTEM);
        connection
            .and_then(|mut db| db.busy_timeout(self.lock_timeout).and_then(|()| work(&mut db)))
            .map_err(|error| session::error(&error))
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn table_names(db: &Connection) -> rusqlite::Result<Vec<String>> {
    db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")?
        .query_map([], |row| row.get(0))?
        .collect()
}

fn columns(db: &Connection, table: &str) -> rusqlite::Result<TableColumns> {
    let ty = |declared: String| match &*declared {
        "BOOLEAN" => Ty::Bool,
        "INTEGER" => Ty::Integer,
        "TEXT" => Ty::Text,
        "DATETIME_TEXT" => Ty::Date,
        _ => match declared.trim_end_matches(')').split_once(',').and_then(|(_, scale)| scale.parse().ok()) {
            Some(scale) => Ty::number(u16::MAX, scale),
            None => Ty::Binary,
        },
    };
    let mut statement = db.prepare_cached("SELECT name, type FROM pragma_table_info(?1, 'main')")?;
    statement.query_map([table], |row| Ok((row.get(0)?, ty(row.get(1)?))))?.collect()
}

/// A temporary view hides the table of the same name, and gives its values as the engine holds them.
fn convert(db: &Connection, table: &str) -> rusqlite::Result<()> {
    let converted = |(name, ty): (String, Ty)| {
        let function = match ty {
            Ty::Integer => "pg_number",
            Ty::Number(_) => "pg_as_number",
            Ty::Date => "pg_as_date",
            _ => "",
        };
        format!("{function}({0}) AS {0}", quoted(&name))
    };
    let columns: Vec<String> = columns(db, table)?.into_iter().map(converted).collect();
    db.execute_batch(&format!("CREATE TEMP VIEW {0} AS SELECT {1} FROM main.{0}", quoted(table), columns.join(", ")))
}

impl Tables for DemoTables {
    fn run(&self, job: &Job) -> Result<()> {
        self.with(|db| {
            let lowered =
                match session::lower(job, &|name| columns(db, name).ok().filter(|columns| !columns.is_empty())) {
                    Ok(lowered) => lowered,
                    Err(error) => return Ok(Err(error)),
                };
            session::prepare(db, job)?;
            lowered.tables.iter().try_for_each(|table| convert(db, table))?;
            job.send(session::execute(db, &lowered, job, |batch| job.send(batch))?);
            Ok(Ok(()))
        })?
    }

    fn facts(&self) -> Result<DatabaseFacts> {
        let tables = self
            .with(|db| table_names(db))?
            .into_iter()
            .map(|name| LiveTable { name, ..LiveTable::default() })
            .collect();
        Ok(DatabaseFacts { tables, ..DatabaseFacts::default() })
    }

    fn sizes(&self) -> Result<Vec<TableSize>> {
        let bytes = "SELECT total(pgsize) FILTER (WHERE type = 'table'), total(pgsize) FILTER (WHERE type = 'index') \
                     FROM sqlite_schema JOIN dbstat USING (name) WHERE tbl_name = ?1";
        self.with(|db| {
            let size = |table: String| {
                let rows: i64 =
                    db.query_row(&format!("SELECT count(*) FROM {}", quoted(&table)), [], |row| row.get(0))?;
                let (data, index): (f64, f64) = db.query_row(bytes, [&table], |row| row.try_into())?;
                Ok(TableSize {
                    table,
                    rows: Some(rows.unsigned_abs()),
                    exact: true,
                    data_bytes: data as u64,
                    index_bytes: index as u64,
                })
            };
            table_names(db)?.into_iter().map(size).collect()
        })
    }
}
