//! The fields and records of a 1CD table.

use chrono::{Datelike, NaiveDateTime, Timelike};
use onegate_demo::{Column, ColumnType, Value};

use super::pages::numbers;

const MIN_RECORD_SIZE: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Boolean,
    Number(usize, u8),
    Fixed(usize),
    Variable(usize),
    Date,
    Binary(usize),
    Text,
    Image,
    Version,
}

impl Kind {
    fn of(column: &Column) -> Self {
        match column.kind {
            ColumnType::Boolean => Self::Boolean,
            ColumnType::Integer => Self::Number(10, 0),
            ColumnType::BigInteger => Self::Number(20, 0),
            ColumnType::Number { digits, scale } => Self::Number(digits.into(), scale),
            ColumnType::FixedString(length) => Self::Fixed(length.into()),
            ColumnType::VarString(Some(length)) => Self::Variable(length.into()),
            ColumnType::VarString(None) => Self::Text,
            ColumnType::DateTime => Self::Date,
            ColumnType::Binary(length) => Self::Binary(length.into()),
            ColumnType::Blob => Self::Image,
            ColumnType::RowVersion => Self::Version,
        }
    }

    fn size(self) -> usize {
        match self {
            Self::Boolean => 1,
            Self::Number(digits, _) => digits / 2 + 1,
            Self::Fixed(length) => 2 * length,
            Self::Variable(length) => 2 * length + 2,
            Self::Date => 7,
            Self::Binary(length) => length,
            Self::Text | Self::Image => 8,
            Self::Version => 16,
        }
    }
}

pub fn description(column: &Column) -> String {
    let (code, length, scale) = match Kind::of(column) {
        Kind::Boolean => ("L", 0, 0),
        Kind::Number(digits, scale) => ("N", digits, scale),
        Kind::Fixed(length) => ("NC", length, 0),
        Kind::Variable(length) => ("NVC", length, 0),
        Kind::Date => ("DT", 0, 0),
        Kind::Binary(length) => ("B", length, 0),
        Kind::Text => ("NT", 0, 0),
        Kind::Image => ("I", 0, 0),
        Kind::Version => ("RV", 0, 0),
    };
    let case = if ["NC", "NVC", "NT"].contains(&code) { "CI" } else { "CS" };
    format!(r#"{{"{}","{code}",{},{length},{scale},"{case}"}}"#, column.name.to_uppercase(), u8::from(column.nullable))
}

pub fn key_description(column: &Column) -> String {
    let length = if let Kind::Fixed(length) | Kind::Variable(length) | Kind::Binary(length) = Kind::of(column) {
        length
    } else {
        0
    };
    format!(r#"{{"{}",{length}}}"#, column.name.to_uppercase())
}

/// A value's part of a key in an index. `None` for a column that no index can have.
pub fn key(column: &Column, value: &Value) -> Option<Vec<u8>> {
    let (kind, mut key) =
        (Kind::of(column), Vec::from_iter(column.nullable.then_some(u8::from(*value != Value::Null))));
    let (start, mut size) = (key.len(), kind.size());
    match (kind, value) {
        (Kind::Text | Kind::Image | Kind::Version, _) => return None,
        (Kind::Fixed(length) | Kind::Variable(length), _) => size = 3 * length + 2,
        (Kind::Number(digits, _), Value::Number(number)) if number.units < 0 => {
            push_number(&mut key, 10_i128.pow(digits as u32) + i128::from(number.units), digits);
            key[start] &= 15;
        }
        _ => push_value(&mut key, kind, value, &mut |_| 0),
    }
    key.resize(start + size, 0);
    Some(key)
}

/// `store` writes a long value to the table's blobs and gives its first block.
pub fn encode(columns: &[Column], row: &[Value], mut store: impl FnMut(&[u8]) -> u32) -> Vec<u8> {
    let mut record = vec![0];
    // The version comes first, wherever it is declared.
    for version in [true, false] {
        for (column, value) in columns.iter().zip(row).filter(|(it, _)| (Kind::of(it) == Kind::Version) == version) {
            record.extend(column.nullable.then_some(u8::from(*value != Value::Null)));
            let (kind, start) = (Kind::of(column), record.len());
            push_value(&mut record, kind, value, &mut store);
            assert!(record.len() <= start + kind.size(), "{value:?} does not fit {}", column.name);
            record.resize(start + kind.size(), 0);
        }
    }
    record.resize(record.len().max(MIN_RECORD_SIZE), 0);
    record
}

fn push_value(record: &mut Vec<u8>, kind: Kind, value: &Value, store: &mut impl FnMut(&[u8]) -> u32) {
    let mut blob = |bytes: &[u8]| numbers(&[if bytes.is_empty() { 0 } else { store(bytes) }, bytes.len() as u32]);
    match (kind, value) {
        (_, Value::Null) => {}
        (Kind::Boolean, Value::Boolean(flag)) => record.push(u8::from(*flag)),
        (Kind::Version, Value::Integer(version)) => record.extend(version.to_le_bytes()),
        (Kind::Number(digits, _), Value::Integer(units)) => push_number(record, (*units).into(), digits),
        (Kind::Number(digits, _), Value::Number(number)) => push_number(record, number.units.into(), digits),
        (Kind::Date, Value::DateTime(moment)) => push_date(record, *moment),
        (Kind::Binary(_), Value::Bytes(bytes)) => record.extend(&**bytes),
        (Kind::Image, Value::Bytes(bytes)) => record.extend(blob(bytes)),
        (Kind::Text, Value::String(text)) => record.extend(blob(&utf16(text))),
        (Kind::Fixed(length) | Kind::Variable(length), Value::String(text)) => {
            let units = text.encode_utf16().count();
            if matches!(kind, Kind::Variable(_)) {
                record.extend((units as u16).to_le_bytes());
            }
            record.extend(utf16(text));
            record.extend(b" \0".repeat(length.saturating_sub(units)));
        }
        _ => panic!("{value:?} is not of its column's type"),
    }
}

/// A sign, the digits, and a pad that fills the last byte.
fn push_number(record: &mut Vec<u8>, units: i128, digits: usize) {
    let start = record.len();
    record.resize(start + digits / 2 + 1, 0);
    record[start] = u8::from(units >= 0) << 4;
    let (mut rest, mut nibble) = (units.unsigned_abs(), digits);
    while rest > 0 {
        assert!(nibble > 0, "{units} has more than {digits} digits");
        record[start + nibble / 2] |= ((rest % 10) as u8) << if nibble % 2 == 0 { 4 } else { 0 };
        (rest, nibble) = (rest / 10, nibble - 1);
    }
}

/// The empty date is all zeros.
fn push_date(record: &mut Vec<u8>, moment: NaiveDateTime) {
    let year = moment.year() as u32;
    let pairs = [year / 100, year % 100, moment.month(), moment.day(), moment.hour(), moment.minute(), moment.second()];
    if pairs != [0, 1, 1, 1, 0, 0, 0] {
        record.extend(pairs.map(|pair| (pair / 10 * 16 + pair % 10) as u8));
    }
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
