//! A table of a `1Cv8.1CD` or of a backup as a virtual table of SQLite. Records are read in place.
//!
//! A look-up goes to the file's own indexes, until those have cost as much as a scan. Without them the first look-up by
//! some columns is a scan. A second one shows that the table is being joined, and builds a hash index.

#![expect(
    unsafe_code,
    reason = "rusqlite's traits for virtual tables are unsafe to implement; there is no unsafe block"
)]

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, OnceLock};

use onegate_formats::onecd::{self, Field, FieldType};
use onegate_policy::LiveTable;
use onegate_sql::Ty;
use onegate_sql::embedded::{SIZE_SUFFIX, TableColumns, number, text};
use parking_lot::Mutex;
use rusqlite::types::{ToSqlOutput, Value, ValueRef};
use rusqlite::vtab::{Context, CreateVTab, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor, VTabKind};
use rusqlite::{Connection, Error, Result, ffi};

use super::budget::Held;
use super::hash_index::{HashIndex, mix};
use super::look_up::{Condition, LookUp};
use super::records::{RecordScan, RecordSource};
use super::{Cancelled, functions};
use crate::MAX_ROW_BYTES;

const KEPT_SCRATCH_BYTES: usize = 64 << 10;
/// What a search of the file's index costs, and a read of one record by its number, in scanned records.
const SEEK_COST: u64 = 50;
const READ_COST: u64 = 8;

fn is_long_binary(field: &&Field) -> bool {
    field.kind == FieldType::BinaryBlob
}

/// The table's fields, and after them the lengths of its long binary ones.
pub(super) fn columns(fields: &[Field]) -> TableColumns {
    let ty = |field: &Field| match field.kind {
        FieldType::Bool => Ty::Bool,
        FieldType::Number => Ty::number(field.length.saturating_sub(field.precision) as u16, field.precision as u16),
        FieldType::FixedText => Ty::FixedText,
        FieldType::VarText | FieldType::TextBlob => Ty::Text,
        FieldType::DateTime => Ty::Date,
        FieldType::Binary | FieldType::VarBinary | FieldType::RowVersion | FieldType::BinaryBlob => Ty::Binary,
    };
    let sizes =
        fields.iter().filter(is_long_binary).map(|field| (field.name.to_ascii_lowercase() + SIZE_SUFFIX, Ty::Integer));
    fields.iter().map(|field| (field.name.to_ascii_lowercase(), ty(field))).chain(sizes).collect()
}

/// What the guard needs to know of the table.
pub(super) fn live(name: &str, fields: &[Field]) -> LiveTable {
    let blobs = fields.iter().filter(|field| is_long_binary(field) && name.starts_with('_'));
    LiveTable {
        name: name.into(),
        blob_columns: blobs.map(|field| field.name.clone()).collect(),
        ..LiveTable::default()
    }
}

/// The first fault of the file itself. SQLite passes on only a message.
pub(super) type Damage = Arc<OnceLock<onecd::Error>>;

/// Record numbers, in order.
type Candidates = Box<dyn Iterator<Item = u32>>;

/// The look-ups by one list of columns so far.
#[derive(Default)]
struct LookUps {
    /// What the file's own indexes have cost.
    spent: u64,
    has_scanned: bool,
    /// With its share of the memory budget.
    index: Option<(HashIndex, Held)>,
}

pub(super) struct Records {
    declaration: CString,
    fields: Vec<Field>,
    source: Box<dyn RecordSource>,
    /// By the columns of the key.
    look_ups: Mutex<HashMap<Vec<usize>, LookUps>>,
    cancelled: Cancelled,
    damage: Damage,
}

pub(super) fn attach(
    connection: &Connection,
    name: &str,
    fields: &[Field],
    source: Box<dyn RecordSource>,
    cancelled: &Cancelled,
    damage: &Damage,
) -> Result<()> {
    const MODULE: Module<FileTable> = Module::read_only_module();
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let names: Vec<String> = columns(fields).iter().map(|(name, _)| quoted(name)).collect();
    let declaration = CString::new(format!("CREATE TABLE x({})", names.join(", ")))?;
    let (fields, cancelled, damage) = (fields.to_vec(), cancelled.clone(), damage.clone());
    let records = Records { declaration, fields, source, look_ups: Mutex::default(), cancelled, damage };
    connection.create_module(name, &MODULE, Some(Arc::new(records)))?;
    connection.execute_batch(&format!("CREATE VIRTUAL TABLE {0} USING {0}", quoted(name)))
}

impl Records {
    fn checked<T>(&self, read: onecd::Result<T>) -> Result<T> {
        read.map_err(|error| {
            let message = error.to_string();
            self.damage.get_or_init(|| error);
            Error::ModuleError(message)
        })
    }

    /// The next live record of a scan. One that skips many records returns to SQLite too seldom to be stopped there.
    fn advance(&self, scan: &mut dyn RecordScan) -> Result<bool> {
        if self.cancelled.is_set() {
            return Err(Error::ModuleError("the statement was cancelled".into()));
        }
        self.checked(scan.advance())
    }

    /// A column as the engine holds it. `scratch` saves an allocation for each number and string.
    fn value<'v>(&self, record: &'v dyn RecordScan, column: usize, scratch: &'v mut Vec<u8>) -> Result<ValueRef<'v>> {
        let Some(field) = self.fields.get(column) else { return self.size(record, column, scratch) };
        if matches!(field.kind, FieldType::TextBlob | FieldType::BinaryBlob)
            && self.checked(record.length(column, field))? > Some(MAX_ROW_BYTES)
        {
            return Err(functions::too_big());
        }
        self.checked(record.value(column, field, scratch))
    }

    /// One of the columns that follow the fields.
    fn size<'v>(&self, record: &dyn RecordScan, column: usize, scratch: &'v mut Vec<u8>) -> Result<ValueRef<'v>> {
        let mut long = self.fields.iter().enumerate().filter(|(_, field)| is_long_binary(field));
        let (place, field) = long.nth(column - self.fields.len()).ok_or(Error::InvalidColumnIndex(column))?;
        let length = self.checked(record.length(place, field))?;
        let encoded = length.and_then(|length| number::encode_small(length.into(), 0, scratch));
        Ok(if encoded.is_some() { ValueRef::Blob(scratch) } else { ValueRef::Null })
    }

    fn matches(&self, record: &dyn RecordScan, key: &[(usize, Value)], scratch: &mut Vec<u8>) -> Result<bool> {
        for (column, wanted) in key {
            let equal = match (self.value(record, *column, scratch)?, wanted) {
                (ValueRef::Text(stored), Value::Text(wanted)) => {
                    text::compare(&String::from_utf8_lossy(stored), wanted).is_eq()
                }
                (stored, wanted) => stored == wanted.into() && stored != ValueRef::Null,
            };
            if !equal {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The records that may match, or `None` for a scan of all.
    fn candidates(&self, look_up: &LookUp) -> Result<Option<Candidates>> {
        let columns = Vec::from_iter(look_up.key.iter().map(|(column, _)| *column));
        let (mut all, records) = (self.look_ups.lock(), self.source.most_records());
        let earlier = all.entry(columns.clone()).or_default();
        if earlier.spent < records {
            let wanted = |column| look_up.wanted(column, self.fields.get(column)?);
            let found = self.source.find(&wanted, (records / READ_COST) as usize + 1);
            earlier.spent += found.as_ref().map_or(records, |found| SEEK_COST + READ_COST * found.len() as u64);
            if let Some(found) = found {
                return Ok(Some(Box::new(found.into_iter())));
            }
        }
        if earlier.index.is_none() {
            let (kept, is_repeated) =
                (self.source.kept_index(&columns), std::mem::replace(&mut earlier.has_scanned, true));
            if columns.is_empty() || (kept.is_none() && !is_repeated) || self.source.number_limit() > u32::MAX.into() {
                return Ok(None);
            }
            let held = Held::new(records * HashIndex::ENTRY_BYTES)?;
            earlier.index = Some((kept.map_or_else(|| self.hash_index(&columns), Ok)?, held));
        }
        let hash = look_up.key.iter().fold(0, |hash, (_, value)| mix(hash, value.into())) as u32;
        Ok(earlier.index.as_ref().map(|(index, _)| Box::new(index.find(hash)) as Candidates))
    }

    fn hash_index(&self, columns: &[usize]) -> Result<HashIndex> {
        let mut entries = Vec::with_capacity(self.source.most_records() as usize);
        let (mut scan, mut scratch) = (self.source.scan(), Vec::new());
        while self.advance(&mut *scan)? {
            let mut hash = 0;
            for column in columns {
                hash = mix(hash, self.value(&*scan, *column, &mut scratch)?);
            }
            entries.push((hash as u32, scan.number() as u32));
        }
        let index = HashIndex::new(entries);
        self.source.keep_index(columns, &index);
        Ok(index)
    }

    /// How many times fewer rows are left once the column is known.
    fn selectivity(&self, column: usize, is_constant: bool) -> f64 {
        match self.fields.get(column) {
            Some(field) if field.name.eq_ignore_ascii_case("_IDRRef") => f64::MAX,
            Some(field) if field.kind == FieldType::Binary && field.length == 16 => 1000.0,
            Some(field) if !is_constant && !matches!(field.kind, FieldType::Bool | FieldType::Binary) => 50.0,
            _ => 1.1,
        }
    }
}

#[repr(C)]
struct FileTable {
    base: ffi::sqlite3_vtab,
    records: Arc<Records>,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`, as the trait requires.
unsafe impl<'vtab> VTab<'vtab> for FileTable {
    type Aux = Arc<Records>;
    type Cursor = Cursor;

    fn connect(
        _: &mut VTabConnection,
        records: Option<&Arc<Records>>,
        _: &[u8],
        _: &[u8],
        _: &[u8],
        _: &[&[u8]],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let records = records.cloned().ok_or_else(|| Error::ModuleError("the table has no records".into()))?;
        Ok((records.declaration.clone().into(), Self { base: ffi::sqlite3_vtab::default(), records }))
    }

    /// The plan lists every equality, and the bounds of dates.
    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let usable = info.constraints().enumerate().filter(|(_, each)| each.is_usable());
        let conditions = Vec::from_iter(usable.filter_map(|(place, each)| {
            let column = usize::try_from(each.column()).ok()?;
            Some((place, column, Condition::of(each.operator(), self.records.fields.get(column))?))
        }));
        let (mut rows, mut plan) = (self.records.source.most_records() as f64, String::new());
        for (argument, (place, column, condition)) in (1..).zip(conditions) {
            if condition == Condition::Equal {
                rows /= self.records.selectivity(column, info.rhs_value(place)?.is_some());
            }
            info.constraint_usage(place).set_argv_index(argument);
            plan.push_str(&condition.in_plan(column));
        }
        info.set_idx_str(&plan);
        info.set_estimated_rows(rows as i64 + 1);
        info.set_estimated_cost(rows + 2.0);
        Ok(true)
    }

    fn open(&'vtab mut self) -> Result<Cursor> {
        let (base, key, found, scratch) = Default::default();
        Ok(Cursor { base, records: self.records.clone(), key, held_key: None, scan: None, found, scratch })
    }
}

impl CreateVTab<'_> for FileTable {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    records: Arc<Records>,
    key: Vec<(usize, Value)>,
    held_key: Option<Held>,
    /// The whole table, or one record that an index has named. `None` after the last row.
    scan: Option<Box<dyn RecordScan>>,
    /// The records that an index has named, and that are not read yet.
    found: Option<Candidates>,
    scratch: RefCell<Vec<u8>>,
}

impl Cursor {
    fn record(&self) -> Result<&dyn RecordScan> {
        self.scan.as_deref().ok_or(Error::QueryReturnedNoRows)
    }

    fn next_found(&mut self) -> Option<Box<dyn RecordScan>> {
        Some(self.records.source.scan_one(self.found.as_mut()?.next()?.into()))
    }
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`, as the trait requires.
unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, plan: Option<&str>, arguments: &Filters<'_>) -> Result<()> {
        let look_up = LookUp::read(plan.unwrap_or_default(), arguments)?;
        let key_bytes = arguments.iter().map(|value| value.as_bytes().map_or(0, <[u8]>::len) as u64).sum();
        self.held_key = Some(Held::new(key_bytes)?);
        self.found = if look_up.key.iter().any(|(_, value)| *value == Value::Null) {
            Some(Box::new(std::iter::empty()))
        } else if look_up.is_empty() {
            None
        } else {
            self.records.candidates(&look_up)?
        };
        self.scan = if self.found.is_some() { self.next_found() } else { Some(self.records.source.scan()) };
        self.key = look_up.key;
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        while let Some(scan) = &mut self.scan {
            if !self.records.advance(&mut **scan)? {
                self.scan = self.next_found();
            } else if self.records.matches(&**scan, &self.key, self.scratch.get_mut())? {
                break;
            }
        }
        Ok(())
    }

    fn eof(&self) -> bool {
        self.scan.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let mut scratch = self.scratch.borrow_mut();
        context.set_result(ToSqlOutput::Borrowed(self.records.value(
            self.record()?,
            column as usize,
            &mut scratch,
        )?))?;
        // SQLite has its own copy, which the budget counts.
        if scratch.capacity() > KEPT_SCRATCH_BYTES {
            *scratch = Vec::new();
        }
        Ok(())
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.record()?.number() as i64)
    }
}
