//! Decodes the columns of a caller's query, exactly or not at all.

use bigdecimal::BigDecimal;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound};
use tiberius::{ColumnData, ColumnType, FromSql, Row};

use crate::{Cell, Column, Error, Result};

/// The driver gives `money` as an `f64`, which below 2^39 still tells ten-thousandths apart.
const MAX_EXACT_MONEY: f64 = (1_u64 << 39) as f64;
const MAX_MONEY: f64 = 922_337_203_685_478.0;

pub(super) fn columns(columns: &[tiberius::Column]) -> Vec<Column> {
    let column = |(index, column)| Column { name: name(column, index), type_name: type_name(column).into() };
    columns.iter().enumerate().map(column).collect()
}

pub(super) fn cells(row: &Row) -> Result<Vec<Cell<'_>>> {
    let decode = |(index, (column, data))| {
        cell(column, data).map_err(|cause| {
            Error::unsupported(format!("the {} column `{}` {cause}", type_name(column), name(column, index)))
        })
    };
    row.cells().enumerate().map(decode).collect()
}

/// SQL Server leaves an expression without an alias unnamed.
fn name(column: &tiberius::Column, index: usize) -> String {
    if column.name().is_empty() { format!("column{}", index + 1) } else { column.name().into() }
}

fn cell<'a>(column: &tiberius::Column, data: &'a ColumnData<'static>) -> Result<Cell<'a>, &'static str> {
    let integer = |value: Option<i64>| value.map(Cell::Integer);
    let text = |text: String| Cell::Text(text.into());
    let cell = match data {
        ColumnData::Bit(value) => value.map(Cell::Bool),
        ColumnData::U8(value) => integer(value.map(Into::into)),
        ColumnData::I16(value) => integer(value.map(Into::into)),
        ColumnData::I32(value) => integer(value.map(Into::into)),
        ColumnData::I64(value) => integer(*value),
        ColumnData::F32(value) => value.map(|value| float(value.is_finite(), format!("{value:?}"))),
        ColumnData::F64(value) => value.map(|value| double(value, column.column_type())).transpose()?,
        ColumnData::Numeric(value) => value.map(|value| {
            Cell::Number(BigDecimal::new(value.value().into(), value.scale().into()).to_plain_string().into())
        }),
        ColumnData::String(value) => value.as_deref().map(|value| Cell::Text(value.into())),
        ColumnData::Xml(value) => value.as_deref().map(|xml| Cell::Text(AsRef::<str>::as_ref(xml).into())),
        ColumnData::Guid(value) => value.map(|value| text(value.to_string())),
        ColumnData::Binary(value) => value.as_deref().map(|bytes| Cell::Binary(bytes.into())),
        // It counts 1/300 s, which the server shows as milliseconds.
        ColumnData::DateTime(_) => time::<NaiveDateTime>(data)?.map(|value| Cell::DateTime(value.round_subsecs(3))),
        ColumnData::SmallDateTime(_) | ColumnData::DateTime2(_) => time(data)?.map(Cell::DateTime),
        ColumnData::Date(_) => time::<NaiveDate>(data)?.map(|value| text(value.to_string())),
        ColumnData::Time(_) => time::<NaiveTime>(data)?.map(|value| text(value.to_string())),
        ColumnData::DateTimeOffset(_) => time::<DateTime<FixedOffset>>(data)?.map(|value| text(value.to_rfc3339())),
    };
    Ok(cell.unwrap_or(Cell::Null))
}

fn time<'a, T: FromSql<'a>>(data: &'a ColumnData<'static>) -> Result<Option<T>, &'static str> {
    T::from_sql(data).map_err(|_| "holds a value outside the range of its type")
}

fn double(value: f64, kind: ColumnType) -> Result<Cell<'static>, &'static str> {
    match kind {
        // A variant does not say whether it held `money` or `float`.
        ColumnType::Money | ColumnType::SSVariant if (MAX_EXACT_MONEY..=MAX_MONEY).contains(&value.abs()) => {
            Err("holds an amount too large to read exactly; select it as CAST(… AS numeric(19,4))")
        }
        ColumnType::Money | ColumnType::Money4 => Ok(Cell::Number(format!("{value:.4}").into())),
        _ => Ok(float(value.is_finite(), format!("{value:?}"))),
    }
}

fn float(finite: bool, digits: String) -> Cell<'static> {
    if finite { Cell::Number(digits.into()) } else { Cell::Text(digits.into()) }
}

fn type_name(column: &tiberius::Column) -> &'static str {
    match column.column_type() {
        ColumnType::Bit | ColumnType::Bitn => "bit",
        ColumnType::Int1 => "tinyint",
        ColumnType::Int2 => "smallint",
        ColumnType::Int4 | ColumnType::Intn | ColumnType::Null => "int",
        ColumnType::Int8 => "bigint",
        ColumnType::Float4 => "real",
        ColumnType::Float8 | ColumnType::Floatn => "float",
        ColumnType::Money => "money",
        ColumnType::Money4 => "smallmoney",
        ColumnType::Decimaln => "decimal",
        ColumnType::Numericn => "numeric",
        ColumnType::Datetime | ColumnType::Datetimen => "datetime",
        ColumnType::Datetime4 => "smalldatetime",
        ColumnType::Datetime2 => "datetime2",
        ColumnType::DatetimeOffsetn => "datetimeoffset",
        ColumnType::Daten => "date",
        ColumnType::Timen => "time",
        ColumnType::Guid => "uniqueidentifier",
        ColumnType::BigBinary => "binary",
        ColumnType::BigVarBin => "varbinary",
        ColumnType::Image => "image",
        ColumnType::BigChar => "char",
        ColumnType::BigVarChar => "varchar",
        ColumnType::Text => "text",
        ColumnType::NChar => "nchar",
        ColumnType::NVarchar => "nvarchar",
        ColumnType::NText => "ntext",
        ColumnType::Xml => "xml",
        ColumnType::Udt => "udt",
        ColumnType::SSVariant => "sql_variant",
    }
}
