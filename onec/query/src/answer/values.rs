//! An answer, and its cells as 1C's values.

use std::collections::HashMap;

use chrono::Timelike;
use onegate_base::{Column, Reference, Table, Value};
use onegate_formats::reference::to_uuid;

use super::cell::{Cell, Id};
use super::presentation::Names;
use crate::types::Tag;

/// An answer, or one part of it.
#[derive(Debug, Default)]
pub struct Answer {
    pub columns: Vec<Column>,
    /// The query has more rows than the limit.
    pub truncated: bool,
    /// What the caller should know, such as a field that `*` left out.
    pub notes: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

/// A primitive value as a Russian 1C shows it.
pub(super) fn plain_text(cell: &Cell) -> String {
    match cell {
        Cell::Boolean(flag) => if *flag { "Да" } else { "Нет" }.to_owned(),
        Cell::Number(number) => number.normalized().to_plain_string().replace('.', ","),
        Cell::Date(date) => format!("{} {}:{}", date.format("%d.%m.%Y"), date.hour(), date.format("%M:%S")),
        Cell::Text(text) => text.0.clone(),
        Cell::Uuid(id) => to_uuid(*id).to_string(),
        _ => String::new(),
    }
}

impl Cell {
    /// `names` has what is known of references, by the number of their type.
    pub(super) fn value(&self, names: &HashMap<u32, Names>) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Undefined => Value::Undefined,
            Self::Boolean(flag) => Value::Boolean(*flag),
            Self::Number(number) => Value::Number(number.clone()),
            Self::Date(date) => Value::Date(*date),
            Self::Text(text) => Value::String(text.0.clone()),
            Self::Uuid(id) => Value::Uuid(to_uuid(*id)),
            Self::Reference(number, id) => Value::Reference(reference(names, *number, id)),
            Self::Type(Some(Tag::Reference), number) => Value::Type(type_name(names, *number)),
            Self::Type(tag, _) => Value::Type(tag.map_or("Null", Tag::name).to_owned()),
            Self::PointInTime(date, number, id) => Value::PointInTime(*date, reference(names, *number, id)),
            Self::Storage(size) => Value::Storage(*size),
            Self::System(system, index) => {
                system.item(system.values()[*index][1]).map_or(Value::Null, Value::Reference)
            }
            Self::Presentation(inner) => match inner.reference() {
                Some((number, id)) => reference(names, number, &id).text.map_or(Value::Null, Value::String),
                None => Value::String(plain_text(inner)),
            },
            Self::Table(columns, lines) => {
                let rows = lines.iter().map(|line| line.iter().map(|cell| cell.value(names)).collect());
                let columns = columns.iter().map(|name| Column { name: name.clone(), type_name: String::new() });
                Value::Table(Table { columns: columns.collect(), rows: rows.collect() })
            }
        }
    }
}

fn reference(names: &HashMap<u32, Names>, number: u32, id: &Id) -> Reference {
    let known = names.get(&number);
    let text = if *id == [0; 16] {
        Some("")
    } else {
        let texts = known.and_then(|known| known.texts.as_ref());
        texts.map(|texts| texts.get(id).map_or(Reference::NOT_FOUND, String::as_str))
    };
    Reference {
        type_name: type_name(names, number),
        id: Some(to_uuid(*id)),
        name: known.and_then(|known| known.values.get(id).cloned()),
        text: text.map(str::to_owned),
    }
}

/// A table can still point to an object that was removed from the configuration.
fn type_name(names: &HashMap<u32, Names>, number: u32) -> String {
    names.get(&number).map_or_else(|| format!("Unknown.{number}"), |known| known.type_name.clone())
}
