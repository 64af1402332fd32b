//! Statements on an unpacked backup, which never changes.

use std::sync::{Arc, OnceLock};

use onegate_policy::DatabaseFacts;
use rusqlite::{Connection, OpenFlags};

use super::meter::FILE_SYSTEM;
use super::records::BackupRecords;
use super::table::{self, Damage};
use super::{Job, Tables, session};
use crate::backup::Data;
use crate::{Result, TableSize};

impl Tables for Data {
    fn run(&self, job: &Job) -> Result<()> {
        let lowered = session::lower(job, &|name| self.table(name).map(|table| table::columns(&table.fields)))?;
        let damage = Damage::default();
        let connection = Connection::open_in_memory_with_flags_and_vfs(OpenFlags::default(), *FILE_SYSTEM);
        let result = connection.and_then(|mut connection| {
            session::prepare(&mut connection, job)?;
            for each in lowered.tables.iter().filter_map(|name| self.table(name)) {
                let records = BackupRecords { table: each.clone(), kept: self.indexes.clone() };
                table::attach(&connection, &each.name, &each.fields, Box::new(records), &job.cancelled, &damage)?;
            }
            session::execute(&mut connection, &lowered, job, |batch| job.send(batch))
        });
        if let Some(error) = Arc::into_inner(damage).and_then(OnceLock::into_inner) {
            return Err(self.error(&error));
        }
        job.send(result.map_err(|error| session::error(&error))?);
        Ok(())
    }

    fn facts(&self) -> Result<DatabaseFacts> {
        let tables = self.tables().map(|each| table::live(&each.name, &each.fields)).collect();
        Ok(DatabaseFacts { tables, ..DatabaseFacts::default() })
    }

    fn sizes(&self) -> Result<Vec<TableSize>> {
        let sizes = self.tables().map(|each| TableSize {
            table: each.name.clone(),
            rows: Some(each.rows()),
            exact: true,
            data_bytes: each.bytes(),
            index_bytes: 0,
        });
        Ok(sizes.collect())
    }
}
