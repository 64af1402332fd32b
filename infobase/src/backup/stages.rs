//! What each stage of an unpacked backup gives: the stored rows of the configuration, and the tables of data.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use onegate_formats::backup::{REGISTRY, Table, Unpacked};
use onegate_formats::onecd::{self, NamedValues};
use onegate_formats::registry::RegistryRow;
use onegate_formats::row::join_parts;
use onegate_formats::{RowInfo, RowTable};

use super::cache::Entry;
use crate::store::blocking::unreadable_file;
use crate::{
    Error, Findings, PROBE_PREFIX_BYTES, Probe, ProbeRow, Result, Row, StoredUser, probed_names, saved_index_name,
};

/// Rows are handed on in batches of about this size.
const BATCH_BYTES: u64 = 2 << 20;

pub(super) struct Configuration {
    pub probe: Probe,
    path: PathBuf,
    unpacked: Unpacked,
    folders: Folders,
    /// It keeps other processes from removing the files.
    _entry: Arc<Entry>,
}

struct Folders(HashMap<RowTable, Folder>);

struct Folder {
    table: Arc<Table>,
    /// Each row and its number, by its name in lower case.
    rows: HashMap<String, (RowInfo, u64)>,
}

impl Configuration {
    pub fn open(path: &Path, unpacked: Unpacked, entry: Arc<Entry>) -> Result<Self> {
        let read = || {
            let folders = Folders::list(&unpacked)?;
            Ok((Probe::new(findings(&unpacked, &folders, entry.name())?), folders))
        };
        let (probe, folders) = read().map_err(|cause| error(path, &cause))?;
        Ok(Self { probe, path: path.into(), unpacked, folders, _entry: entry })
    }

    pub fn list(&self, table: RowTable) -> Vec<RowInfo> {
        let rows = self.folders.0.get(&table).into_iter().flat_map(|folder| folder.rows.values());
        rows.map(|(info, _)| info.clone()).collect()
    }

    /// The names that have a row, each once, in the order of the file.
    pub fn batches(&self, table: RowTable, names: &[String]) -> Vec<Vec<String>> {
        let found = names.iter().filter_map(|name| self.folders.find(table, name));
        let found: BTreeMap<u64, &RowInfo> = found.map(|(_, info, number)| (number, info)).collect();
        let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0_u64);
        for info in found.into_values() {
            batch.push(info.name.clone());
            bytes = bytes.saturating_add(info.size);
            if bytes >= BATCH_BYTES {
                batches.push(std::mem::take(&mut batch));
                bytes = 0;
            }
        }
        batches.push(batch);
        batches
    }

    pub fn read(&self, table: RowTable, names: &[String]) -> Result<Vec<Row>> {
        let rows = names.iter().filter_map(|name| self.folders.row(table, name).transpose());
        rows.map(|row| row.map(|(_, row)| row).map_err(|cause| error(&self.path, &cause))).collect()
    }

    pub fn users(&self) -> Result<Vec<StoredUser>> {
        let users = self.unpacked.system_table("v8users").map(|table| table.select(StoredUser::of_record));
        Ok(users.transpose().map_err(|cause| error(&self.path, &cause))?.unwrap_or_default())
    }

    pub fn schema(&self) -> Result<Option<Vec<u8>>> {
        self.unpacked.main_schema().map_err(|cause| error(&self.path, &cause))
    }
}

impl Folders {
    fn list(unpacked: &Unpacked) -> onecd::Result<Self> {
        let mut folders = HashMap::new();
        for name in RowTable::ALL {
            let Some(table) = unpacked.system_table(name.name()) else { continue };
            let rows = table.select(|row| {
                let (name, size) = (row.text("FileName")?.unwrap_or_default(), row.integer("DataSize")?.unwrap_or(0));
                let info = RowInfo { size: size.unsigned_abs(), modified: row.date("Modified")?, name };
                Ok((info.name.to_ascii_lowercase(), (info, row.number())))
            })?;
            folders.insert(name, Folder { table, rows: rows.into_iter().collect() });
        }
        Ok(Self(folders))
    }

    fn find(&self, table: RowTable, name: &str) -> Option<(&Arc<Table>, &RowInfo, u64)> {
        let folder = self.0.get(&table)?;
        let (info, number) = folder.rows.get(&name.to_ascii_lowercase())?;
        Some((&folder.table, info, *number))
    }

    /// A row that cannot be read has its own error.
    fn row(&self, table: RowTable, name: &str) -> onecd::Result<Option<(&RowInfo, Row)>> {
        let Some((table, info, number)) = self.find(table, name) else { return Ok(None) };
        let mut scan = table.scan_from(number, 1);
        let stored = match scan.advance().and_then(|_| scan.bytes("BinaryData")) {
            Ok(bytes) => join_parts(vec![(0, bytes.unwrap_or_default())], info.size),
            Err(onecd::Error::Table { problem, .. }) => {
                Err(onegate_formats::Error::Shape { what: "the backup", problem })
            }
            Err(error) => return Err(error),
        };
        Ok(Some((info, Row { name: info.name.clone(), stored })))
    }

    fn probed(&self, table: RowTable) -> onecd::Result<Vec<ProbeRow>> {
        let probed = |(info, row): (&RowInfo, Row)| {
            let prefix = row.stored.unwrap_or_default().into_iter().take(PROBE_PREFIX_BYTES).collect();
            ProbeRow { info: info.clone(), prefix }
        };
        probed_names(table)
            .iter()
            .filter_map(|name| self.row(table, name).transpose())
            .map(|row| row.map(probed))
            .collect()
    }
}

fn findings(unpacked: &Unpacked, folders: &Folders, entry_name: String) -> onecd::Result<Findings> {
    let layouts = if unpacked.has_table(REGISTRY) { unpacked.layouts()? } else { Vec::new() };
    let registry = layouts.into_iter().find(|layout| layout.name == REGISTRY).and_then(|layout| unpacked.table(layout));
    let registry = registry.map(|table| {
        table.select(|fields| {
            let row = RegistryRow::read(fields)?;
            let index = folders.row(RowTable::ConfigCasSave, &saved_index_name(&row))?;
            Ok((row, index.and_then(|(_, index)| index.stored.ok())))
        })
    });
    let mut config = folders.probed(RowTable::Config)?;
    // Another backup of the same configuration may number its tables otherwise.
    config.push(ProbeRow { info: RowInfo { name: entry_name, size: 0, modified: None }, prefix: Vec::new() });
    let (config_save, registry) = (folders.probed(RowTable::ConfigSave)?, registry.transpose()?.unwrap_or_default());
    Ok(Findings { config, config_save, registry, ..Findings::default() })
}

pub(crate) struct Data {
    /// By name in lower case.
    tables: BTreeMap<String, Arc<Table>>,
    configuration: Arc<Configuration>,
    pub indexes: crate::embedded::KeptIndexes,
}

impl Data {
    pub(super) fn open(configuration: Arc<Configuration>, unpacked: &Unpacked) -> Result<Self> {
        let stages = [&configuration.unpacked, unpacked];
        let mut tables: Vec<_> = stages.iter().flat_map(|stage| stage.system_tables()).collect();
        for stage in stages {
            for layout in stage.layouts().map_err(|cause| error(&configuration.path, &cause))? {
                tables
                    .extend(stages.iter().find(|stage| stage.has_table(&layout.name)).and_then(|it| it.table(layout)));
            }
        }
        let tables = tables.into_iter().map(|table| (table.name.to_ascii_lowercase(), table)).collect();
        Ok(Self { tables, configuration, indexes: Default::default() })
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.tables.values()
    }

    pub(crate) fn table(&self, name: &str) -> Option<&Arc<Table>> {
        self.tables.get(&name.to_ascii_lowercase())
    }

    pub(crate) fn error(&self, cause: &onecd::Error) -> Error {
        error(&self.configuration.path, cause)
    }
}

fn error(path: &Path, cause: &onecd::Error) -> Error {
    match cause {
        onecd::Error::Io(cause) => unreadable_file(path, format!("its unpacked copy cannot be read: {cause}")),
        _ => super::load::unreadable(path, cause),
    }
}
