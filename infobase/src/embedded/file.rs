//! Statements on a `1Cv8.1CD` that 1C may be writing. An answer comes from one state of its tables, or not at all.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use onegate_formats::onecd;
use onegate_policy::DatabaseFacts;
use rusqlite::{Connection, OpenFlags};

use super::meter::FILE_SYSTEM;
use super::records::FileRecords;
use super::table::{self, Damage};
use super::{Batch, Job, Tables, session};
use crate::file::{FileBase, FileReader};
use crate::{Error, Result, TableSize};

/// How often a statement is run before the file counts as too busy.
const RUNS: usize = 4;
/// Until this long after a write, 1C may be between two writes of one transaction.
const AT_REST_AFTER: Duration = Duration::from_millis(200);
/// How often that long is waited for a file that keeps being written.
const WAITS: usize = 15;
/// Counting records reads a table whole, so a larger one is judged by its length, which includes free records.
const COUNTED_RECORDS: u64 = 100_000;

fn kept_changing() -> Error {
    Error::Busy("1C kept writing the file while it was read".into())
}

fn written_at(file: &FileBase) -> Option<SystemTime> {
    file.path().metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Waits until the file has not been written for a while, and gives the time of its last write.
fn at_rest(file: &FileBase) -> Result<Option<SystemTime>> {
    for _ in 0..WAITS {
        let written = written_at(file);
        match written.and_then(|time| AT_REST_AFTER.checked_sub(time.elapsed().ok()?)) {
            Some(remaining) => std::thread::sleep(remaining),
            None => return Ok(written),
        }
    }
    Err(kept_changing())
}

impl Tables for FileBase {
    /// A record can be rewritten with no trace in its table's header, so any write to the file voids a run.
    fn run(&self, job: &Job) -> Result<()> {
        let mut sent = false;
        for _ in 0..RUNS {
            let before = at_rest(self)?;
            let is_untouched = || written_at(self) == before;
            let result =
                self.steadily(|view| if sent { Ok(Ok(None)) } else { attempt(view, job, &mut sent, is_untouched) });
            if is_untouched()
                && let Some(last_rows) = result??
            {
                job.send(last_rows);
                return Ok(());
            }
            if sent || job.cancelled.is_set() {
                break;
            }
        }
        Err(kept_changing())
    }

    fn facts(&self) -> Result<DatabaseFacts> {
        let live = |table: &onecd::Table| table::live(&table.name, &table.fields);
        self.steadily(|view| {
            Ok(DatabaseFacts {
                tables: view.database().tables().iter().map(live).collect(),
                ..DatabaseFacts::default()
            })
        })
    }

    fn sizes(&self) -> Result<Vec<TableSize>> {
        let view = self.reader().map_err(|error| self.error(error))?;
        let database = view.database();
        let size = |table: &onecd::Table| {
            let (data_bytes, index_bytes) = database.table_bytes(table)?;
            let (rows, exact) = database.reader(table).and_then(|reader| count(&reader)).ok().unzip();
            Ok(TableSize { table: table.name.clone(), rows, exact: exact == Some(true), data_bytes, index_bytes })
        };
        database.tables().iter().map(size).collect::<onecd::Result<_>>().map_err(|error| self.error(error))
    }
}

/// The number of records, and whether it is exact.
fn count(reader: &onecd::TableReader) -> onecd::Result<(u64, bool)> {
    if reader.slots() > COUNTED_RECORDS {
        return Ok((reader.slots() - 1, false));
    }
    let (mut rows, mut scan) = (0, reader.scan());
    while scan.advance()?.is_some() {
        rows += 1;
    }
    Ok((rows, true))
}

/// Runs the statement once and returns its last rows, or `None` if the file changed midway. A long
/// result is passed on while the file stays as it was, which `sent` records: there can then be no second attempt.
fn attempt(
    view: &mut FileReader,
    job: &Job,
    sent: &mut bool,
    is_untouched: impl Fn() -> bool,
) -> onecd::Result<Result<Option<Batch>>> {
    let database = view.database();
    let lowered = match session::lower(job, &|name| database.table(name).map(|table| table::columns(&table.fields))) {
        Ok(lowered) => lowered,
        Err(error) => return Ok(Err(error)),
    };
    let tables = lowered.tables.iter().filter_map(|name| database.table(name));
    let readers = tables.map(|table| Ok((table, view.reader(table)?))).collect::<onecd::Result<Vec<_>>>()?;
    let (damage, mut steady) = (Damage::default(), true);
    let result =
        Connection::open_in_memory_with_flags_and_vfs(OpenFlags::default(), *FILE_SYSTEM).and_then(|mut connection| {
            session::prepare(&mut connection, job)?;
            for (table, reader) in readers {
                let records = FileRecords { indexes: database.indexes(table, &reader).into(), reader };
                table::attach(&connection, &table.name, &table.fields, Box::new(records), &job.cancelled, &damage)?;
            }
            session::execute(&mut connection, &lowered, job, |batch| {
                steady = is_untouched() && view.is_unchanged().unwrap_or(false);
                *sent |= steady;
                steady && job.send(batch)
            })
        });
    match Arc::into_inner(damage).and_then(OnceLock::into_inner) {
        Some(error) => Err(error),
        None if !steady => Ok(Ok(None)),
        None => Ok(result.map(Some).map_err(|error| session::error(&error))),
    }
}
