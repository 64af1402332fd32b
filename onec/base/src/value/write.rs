//! A value as JSON.

use bigdecimal::BigDecimal;
use chrono::NaiveDateTime;
use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::{Column, Reference, Value};

/// With no exponent and no zeros after the last digit of the fraction.
pub(super) fn digits(number: &BigDecimal) -> String {
    let mut text = number.to_plain_string();
    if text.contains('.') {
        text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
    }
    // Zero with a negative scale is written with as many zeros.
    if text.bytes().all(|digit| digit == b'0') {
        text.truncate(1);
    }
    text
}

pub(super) fn moment(date: NaiveDateTime) -> String {
    format!("{}T{}", date.date(), date.time())
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let typed = |out: S, name: &str| {
            let mut fields = out.serialize_map(None)?;
            fields.serialize_entry("type", name).map(|()| fields)
        };
        match self {
            Self::Null => out.serialize_none(),
            Self::Boolean(flag) => out.serialize_bool(*flag),
            Self::Number(number) => {
                digits(number).parse::<serde_json::Number>().map_err(S::Error::custom)?.serialize(out)
            }
            Self::Date(_) | Self::String(_) | Self::Untyped(_) | Self::Uuid(_) => self.plain_text().serialize(out),
            Self::Reference(reference) => reference.serialize(out),
            Self::List(items) => out.collect_seq(items),
            Self::Table(table) => out.collect_seq(table.rows.iter().map(|row| Row(&table.columns, row))),
            Self::Undefined => typed(out, "Undefined")?.end(),
            Self::Opaque(name) => typed(out, name)?.end(),
            Self::Type(name) => {
                let mut fields = typed(out, "Type")?;
                fields.serialize_entry("name", name)?;
                fields.end()
            }
            Self::Storage(size) => {
                let mut fields = typed(out, "ValueStorage")?;
                fields.serialize_entry("size", size)?;
                fields.end()
            }
            Self::PointInTime(date, reference) => {
                let mut fields = typed(out, "PointInTime")?;
                fields.serialize_entry("date", &moment(*date))?;
                fields.serialize_entry("ref", reference)?;
                fields.end()
            }
            Self::Boundary { value, including } => {
                let mut fields = typed(out, "Boundary")?;
                fields.serialize_entry("value", value)?;
                fields.serialize_entry("including", including)?;
                fields.end()
            }
        }
    }
}

impl Serialize for Reference {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut fields = out.serialize_map(None)?;
        fields.serialize_entry("type", &self.type_name)?;
        match self.id {
            Some(id) => {
                fields.serialize_entry("id", &id)?;
                fields.serialize_entry("text", &self.text)?;
                self.name.iter().try_for_each(|name| fields.serialize_entry("name", name))?;
            }
            None => {
                fields.serialize_entry("name", &self.name)?;
                fields.serialize_entry("text", &self.text)?;
            }
        }
        fields.end()
    }
}

struct Row<'a>(&'a [Column], &'a [Value]);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|column| &column.name).zip(self.1))
    }
}
