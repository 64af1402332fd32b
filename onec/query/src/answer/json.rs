//! An answer, and its cells as JSON.

use std::collections::HashMap;

use chrono::Timelike;
use onegate_formats::reference::to_uuid;
use serde_json::{Value as Json, json};

use super::cell::{Cell, Id};
use super::presentation::Names;
use crate::types::Tag;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// Every type that it can have, with commas between: `CatalogRef.Товары, String`.
    pub type_name: String,
}

#[derive(Debug)]
pub struct Answer {
    pub columns: Vec<Column>,
    /// The query has more rows than the limit.
    pub truncated: bool,
    /// What the caller should know, such as a field that `*` left out.
    pub notes: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    pub(super) names: HashMap<u32, Names>,
}

const NOT_FOUND: &str = "<Объект не найден>";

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

impl Answer {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Json>> + Send {
        self.rows.iter().map(|row| row.iter().map(|cell| self.json(cell)).collect())
    }

    fn json(&self, cell: &Cell) -> Json {
        match cell {
            Cell::Null => Json::Null,
            Cell::Undefined => json!({"type": "Undefined"}),
            Cell::Boolean(flag) => (*flag).into(),
            Cell::Number(number) => number.to_plain_string().parse().map_or(Json::Null, Json::Number),
            Cell::Date(date) => format!("{}T{}", date.date(), date.time()).into(),
            Cell::Text(_) | Cell::Uuid(_) => plain_text(cell).into(),
            Cell::Reference(number, id) => {
                let mut reference =
                    json!({"type": self.type_name(*number), "id": to_uuid(*id), "text": self.text(*number, id)});
                if let Some(name) = self.names.get(number).and_then(|names| names.values.get(id)) {
                    reference["name"] = name.as_str().into();
                }
                reference
            }
            Cell::Type(Some(Tag::Reference), number) => json!({"type": "Type", "name": self.type_name(*number)}),
            Cell::Type(tag, _) => json!({"type": "Type", "name": tag.map_or("Null", Tag::name)}),
            Cell::PointInTime(date, number, id) => {
                json!({"type": "PointInTime", "date": self.json(&Cell::Date(*date)), "ref": self.json(&Cell::Reference(*number, *id))})
            }
            Cell::Storage(size) => json!({"type": "ValueStorage", "size": size}),
            Cell::System(system, index) => {
                let [text, name] = system.values()[*index];
                json!({"type": system.names()[1], "name": name, "text": text})
            }
            Cell::Presentation(inner) => match inner.reference() {
                Some((number, id)) => self.text(number, &id).into(),
                None => plain_text(inner).into(),
            },
            Cell::Table(names, lines) => {
                let line = |line: &Vec<Cell>| {
                    Json::Object(names.iter().cloned().zip(line.iter().map(|cell| self.json(cell))).collect())
                };
                lines.iter().map(line).collect()
            }
        }
    }

    /// A table can still point to an object that was removed from the configuration.
    fn type_name(&self, number: u32) -> String {
        self.names.get(&number).map_or_else(|| format!("Unknown.{number}"), |names| names.type_name.clone())
    }

    fn text(&self, number: u32, id: &Id) -> Option<&str> {
        if *id == [0; 16] {
            return Some("");
        }
        Some(self.names.get(&number)?.texts.as_ref()?.get(id).map_or(NOT_FOUND, String::as_str))
    }
}
