//! What a virtual table reads: the records of a `1Cv8.1CD`, or the rows of an unpacked backup.

use std::sync::Arc;

use onegate_formats::onecd::{self, Field, Indexes, Record, Result, TableReader, Wanted};
use onegate_formats::{FIRST_SECOND, backup};
use onegate_sql::embedded::number;
use parking_lot::Mutex;
use rusqlite::types::ValueRef;

use super::hash_index::{HashIndex, KeptIndexes};

pub(super) trait RecordSource: Send + Sync {
    fn most_records(&self) -> u64;

    /// Every record's number is below this.
    fn number_limit(&self) -> u64;

    fn scan(&self) -> Box<dyn RecordScan>;

    fn scan_one(&self, number: u64) -> Box<dyn RecordScan>;

    /// As [`Indexes::find`], for a source that has indexes of its own.
    fn find<'a>(&self, _wanted: &dyn Fn(usize) -> Option<Wanted<'a>>, _limit: usize) -> Option<Vec<u32>> {
        None
    }

    /// The index that an earlier statement has left, in a source that never changes.
    fn kept_index(&self, _columns: &[usize]) -> Option<HashIndex> {
        None
    }

    fn keep_index(&self, _columns: &[usize], _index: &HashIndex) {}
}

pub(super) struct FileRecords {
    pub reader: TableReader,
    pub indexes: Mutex<Indexes>,
}

pub(super) struct BackupRecords {
    pub table: Arc<backup::Table>,
    pub kept: KeptIndexes,
}

/// All but `advance` are about the current record. `field` is the description of `column`.
pub(super) trait RecordScan {
    fn advance(&mut self) -> Result<bool>;

    fn number(&self) -> u64;

    /// The bytes of a long value, or `None` for NULL.
    fn length(&self, column: usize, field: &Field) -> Result<Option<u64>>;

    /// As the engine holds it. `scratch` saves an allocation for each number and string.
    fn value<'v>(&'v self, column: usize, field: &Field, scratch: &'v mut Vec<u8>) -> Result<ValueRef<'v>>;
}

impl RecordSource for FileRecords {
    fn most_records(&self) -> u64 {
        self.reader.slots()
    }

    fn number_limit(&self) -> u64 {
        self.reader.slots()
    }

    fn scan(&self) -> Box<dyn RecordScan> {
        Box::new(self.reader.scan())
    }

    fn scan_one(&self, number: u64) -> Box<dyn RecordScan> {
        Box::new(self.reader.scan_range(number..number + 1))
    }

    fn find<'a>(&self, wanted: &dyn Fn(usize) -> Option<Wanted<'a>>, limit: usize) -> Option<Vec<u32>> {
        self.indexes.lock().find(wanted, limit)
    }
}

impl RecordScan for onecd::Scan {
    fn advance(&mut self) -> Result<bool> {
        Ok(onecd::Scan::advance(self)?.is_some())
    }

    fn number(&self) -> u64 {
        self.current().map_or(0, |record| record.number)
    }

    fn length(&self, _: usize, field: &Field) -> Result<Option<u64>> {
        Ok(match current(self)?.value(field)? {
            onecd::Value::TextBlob(blob) | onecd::Value::BinaryBlob(blob) => Some(blob.length.into()),
            _ => None,
        })
    }

    fn value<'v>(&'v self, _: usize, field: &Field, scratch: &'v mut Vec<u8>) -> Result<ValueRef<'v>> {
        let record = current(self)?;
        let unfit = || unfit(field, record.number);
        Ok(match record.value(field)? {
            onecd::Value::Null => ValueRef::Null,
            onecd::Value::Binary(bytes) => ValueRef::Blob(bytes),
            onecd::Value::Bool(flag) => ValueRef::Integer(flag.into()),
            onecd::Value::Date(date) => ValueRef::Integer(seconds(date).ok_or_else(unfit)?),
            onecd::Value::Number(onecd::Number { mantissa, scale }) => {
                number::encode_small(mantissa, scale, scratch).ok_or_else(unfit)?;
                ValueRef::Blob(scratch)
            }
            onecd::Value::BinaryBlob(blob) => {
                *scratch = self.reader().blob(blob)?;
                ValueRef::Blob(scratch)
            }
            onecd::Value::TextBlob(blob) => {
                *scratch = self.reader().blob_text(blob)?.into_bytes();
                ValueRef::Text(scratch)
            }
            onecd::Value::Text(text) => {
                scratch.clear();
                text.chars().for_each(|character| scratch.extend(character.encode_utf8(&mut [0; 4]).as_bytes()));
                ValueRef::Text(scratch)
            }
        })
    }
}

fn current(scan: &onecd::Scan) -> Result<Record<'_>> {
    scan.current().ok_or_else(|| onecd::Error::Corrupt("a scan was read before its first record".into()))
}

fn unfit(field: &Field, number: u64) -> onecd::Error {
    onecd::Error::Corrupt(format!("field {} of record {number} holds no valid value", field.name))
}

/// A time with no date is stored in year 1, or with zeros for a date.
fn seconds(date: onecd::Date) -> Option<i64> {
    const FIRST_DAY: u64 = 1_01_01_00_00_00;
    match date.0 {
        0 => Some(FIRST_SECOND),
        time @ ..1_00_00_00 => seconds(onecd::Date(FIRST_DAY + time)),
        _ => date.to_naive().map(|date| date.and_utc().timestamp()),
    }
}

impl RecordSource for BackupRecords {
    fn most_records(&self) -> u64 {
        self.table.rows()
    }

    fn number_limit(&self) -> u64 {
        self.table.number_limit()
    }

    fn scan(&self) -> Box<dyn RecordScan> {
        Box::new(self.table.scan())
    }

    fn scan_one(&self, number: u64) -> Box<dyn RecordScan> {
        Box::new(self.table.scan_from(number, 1))
    }

    fn kept_index(&self, columns: &[usize]) -> Option<HashIndex> {
        self.kept.get(&self.table.name, columns)
    }

    fn keep_index(&self, columns: &[usize], index: &HashIndex) {
        self.kept.insert(&self.table.name, columns, index);
    }
}

impl RecordScan for backup::Scan {
    fn advance(&mut self) -> Result<bool> {
        backup::Scan::advance(self)
    }

    fn number(&self) -> u64 {
        backup::Scan::number(self)
    }

    fn length(&self, column: usize, _: &Field) -> Result<Option<u64>> {
        backup::Scan::length(self, column)
    }

    fn value<'v>(&'v self, column: usize, field: &Field, scratch: &'v mut Vec<u8>) -> Result<ValueRef<'v>> {
        if field.kind == onecd::FieldType::Number {
            let backup::Value::Number { mantissa, scale } = backup::Scan::value(self, column, scratch)? else {
                return Ok(ValueRef::Null);
            };
            number::encode_small(mantissa, scale, scratch).ok_or_else(|| unfit(field, self.number()))?;
            return Ok(ValueRef::Blob(scratch));
        }
        Ok(match backup::Scan::value(self, column, scratch)? {
            backup::Value::Null | backup::Value::Number { .. } => ValueRef::Null,
            backup::Value::Bool(flag) => ValueRef::Integer(flag.into()),
            backup::Value::Seconds(seconds) => ValueRef::Integer(seconds),
            backup::Value::Text(text) => ValueRef::Text(text),
            backup::Value::Binary(bytes) => ValueRef::Blob(bytes),
        })
    }
}
