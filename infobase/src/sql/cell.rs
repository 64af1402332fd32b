//! The values of a query's result, the same on every backend.

use std::borrow::Cow;

use chrono::NaiveDateTime;
use onegate_base::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    /// The exact digits, as a valid JSON number. NaN and infinities are `Text`.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    Binary(Cow<'a, [u8]>),
    /// As stored: the year offset is not taken off.
    DateTime(NaiveDateTime),
    /// A valid JSON document on one line.
    Json(Cow<'a, str>),
    Array(Vec<Cell<'a>>),
    /// In the result of a 1C query: a value that has parts, such as a reference. No database gives one.
    Value(Box<Value>),
}

impl From<Value> for Cell<'_> {
    fn from(value: Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Boolean(flag) => Self::Bool(flag),
            Value::Number(_) => Self::Number(value.plain_text().unwrap_or_default().into_owned().into()),
            Value::Date(date) => Self::DateTime(date),
            Value::String(text) | Value::Untyped(text) => Self::Text(text.into()),
            Value::Uuid(id) => Self::Text(id.to_string().into()),
            composite => Self::Value(composite.into()),
        }
    }
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Bool(value) => Cell::Bool(value),
            Self::Integer(value) => Cell::Integer(value),
            Self::Number(digits) => Cell::Number(digits.into_owned().into()),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Binary(bytes) => Cell::Binary(bytes.into_owned().into()),
            Self::DateTime(value) => Cell::DateTime(value),
            Self::Json(text) => Cell::Json(text.into_owned().into()),
            Self::Value(value) => Cell::Value(value),
            Self::Array(items) => Cell::Array(items.into_iter().map(Cell::into_owned).collect()),
        }
    }
}
