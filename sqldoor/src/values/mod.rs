//! Types and values, as PostgreSQL writes them.

pub mod array;
pub mod binary;
mod numeric;

use std::fmt::Write;
use std::sync::LazyLock;

use bytes::{BufMut, BytesMut};
use onegate_data::ColumnType;
use onegate_infobase::Cell;
use postgres_types::{Kind, Type};

/// A column of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub of: Type,
}

pub fn type_of(column: ColumnType) -> Type {
    match column {
        ColumnType::Boolean => Type::BOOL,
        ColumnType::BigInt => Type::INT8,
        ColumnType::Numeric => Type::NUMERIC,
        ColumnType::Text => Type::TEXT,
        ColumnType::Timestamp => Type::TIMESTAMP,
        ColumnType::Date => Type::DATE,
        ColumnType::Uuid => Type::UUID,
        ColumnType::Bytea => Type::BYTEA,
    }
}

/// What a parameter of this type, or each of its items, is to a query. `None` leaves it to the parameter's place.
pub fn column_type(of: &Type) -> Option<ColumnType> {
    Some(match *item_of(of).unwrap_or(of) {
        Type::BOOL => ColumnType::Boolean,
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => ColumnType::BigInt,
        Type::NUMERIC | Type::FLOAT4 | Type::FLOAT8 => ColumnType::Numeric,
        Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME => ColumnType::Text,
        Type::TIMESTAMP | Type::TIMESTAMPTZ => ColumnType::Timestamp,
        Type::DATE => ColumnType::Date,
        Type::UUID => ColumnType::Uuid,
        Type::BYTEA => ColumnType::Bytea,
        _ => return None,
    })
}

pub fn item_of(array: &Type) -> Option<&Type> {
    if let Kind::Array(item) = array.kind() { Some(item) } else { None }
}

/// PostgreSQL's own types, which have the same ids on every server.
pub fn built_in() -> impl Iterator<Item = Type> {
    static ALL: LazyLock<Vec<Type>> = LazyLock::new(|| (0..6200).filter_map(Type::from_oid).collect());
    ALL.iter().cloned()
}

pub fn array_of(item: &Type) -> Option<Type> {
    built_in().find(|of| item_of(of) == Some(item) && !array::is_vector(of))
}

/// In bytes, or -1 if it varies.
pub fn size_of(of: &Type) -> i16 {
    match *of {
        Type::BOOL | Type::CHAR => 1,
        Type::INT2 => 2,
        Type::INT4 | Type::OID | Type::FLOAT4 | Type::DATE | Type::REGCLASS | Type::REGTYPE | Type::REGPROC => 4,
        Type::INT8 | Type::FLOAT8 | Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ => 8,
        Type::UUID | Type::INTERVAL => 16,
        Type::NAME => 256,
        _ => -1,
    }
}

/// Its name in SQL, as `format_type` gives it.
pub fn sql_name(of: &Type) -> String {
    match *of {
        Type::BOOL => "boolean",
        Type::CHAR => "\"char\"",
        Type::INT2 => "smallint",
        Type::INT4 => "integer",
        Type::INT8 => "bigint",
        Type::FLOAT4 => "real",
        Type::FLOAT8 => "double precision",
        Type::BPCHAR => "character",
        Type::VARCHAR => "character varying",
        Type::TIME => "time without time zone",
        Type::TIMESTAMP => "timestamp without time zone",
        Type::TIMESTAMPTZ => "timestamp with time zone",
        _ => match item_of(of).filter(|_| !array::is_vector(of)) {
            Some(item) => return format!("{}[]", sql_name(item)),
            None => of.name(),
        },
    }
    .to_owned()
}

/// The type that a cast or `regtype` names, without its modifiers.
pub fn named(name: &str) -> Option<Type> {
    let name = name.to_ascii_lowercase();
    let name = name.trim().trim_start_matches("pg_catalog.");
    if name.ends_with("[]") {
        // An array has one type however many dimensions are written.
        let item = name.trim_end_matches(|sign: char| matches!(sign, '[' | ']') || sign.is_whitespace());
        return array_of(&named(item)?);
    }
    match name {
        "int" => Some(Type::INT4),
        "decimal" => Some(Type::NUMERIC),
        "float" => Some(Type::FLOAT8),
        "char" => Some(Type::BPCHAR),
        _ => built_in()
            .find(|of| of.name() == name.trim_matches('"'))
            .or_else(|| built_in().find(|of| sql_name(of) == name)),
    }
}

/// Writes a value's length, and the value that `write` puts after it.
pub fn with_length<T>(out: &mut BytesMut, counts_itself: bool, write: impl FnOnce(&mut BytesMut) -> T) -> T {
    let start = out.len();
    out.put_u32(0);
    let result = write(out);
    let length = out.len() - start - if counts_itself { 0 } else { 4 };
    out[start..start + 4].copy_from_slice(&(length as u32).to_be_bytes());
    result
}

/// Writes a cell as a part of a row.
pub fn write_cell(cell: &Cell<'_>, out: &mut BytesMut) {
    if *cell == Cell::Null {
        return out.put_i32(-1);
    }
    with_length(out, false, |out| match cell {
        Cell::Bool(flag) => out.put_u8(if *flag { b't' } else { b'f' }),
        Cell::Integer(number) => out.put_slice(itoa::Buffer::new().format(*number).as_bytes()),
        Cell::Number(text) | Cell::Text(text) | Cell::Json(text) => out.put_slice(text.as_bytes()),
        Cell::Binary(bytes) => drop(write!(out, "\\x{}", hex::encode(bytes))),
        Cell::DateTime(moment) => drop(write!(out, "{moment}")),
        Cell::Null | Cell::Array(_) | Cell::Value(_) => unreachable!("no column type has such a cell"),
    });
}
