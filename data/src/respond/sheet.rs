//! A result as a spreadsheet shows it: one plain value in each cell, in CSV and in a workbook alike.

use std::borrow::Cow;

use onegate_base::{Column, Reference, Value};
use onegate_infobase::Cell;

use super::cells::write_json;

/// The columns of a sheet. With ids, each column that can hold a reference is followed by one for its id.
#[derive(Default)]
pub struct Sheet {
    has_id: Vec<bool>,
}

impl Sheet {
    pub fn new(columns: &[Column], with_ids: bool) -> (Self, Vec<Column>) {
        let has_id = Vec::from_iter(columns.iter().map(|column| with_ids && column.can_hold_reference()));
        let id = |column: &Column| Column { name: format!("{}.id", column.name), type_name: "UUID".to_owned() };
        let with_id = |(column, has_id): (&Column, &bool)| [Some(column.clone()), has_id.then(|| id(column))];
        let shown = columns.iter().zip(&has_id).flat_map(with_id).flatten().collect();
        (Self { has_id }, shown)
    }

    /// None of them is a `Value`, an `Array` or `Json`.
    pub fn cells<'a>(&'a self, row: &'a [Cell<'a>]) -> impl Iterator<Item = Cell<'a>> {
        row.iter().zip(&self.has_id).flat_map(|(cell, has_id)| [Some(shown(cell)), has_id.then(|| id(cell))]).flatten()
    }
}

fn shown<'a>(cell: &'a Cell<'a>) -> Cell<'a> {
    let as_json = || {
        let mut json = Vec::new();
        write_json(&mut json, cell);
        Cell::Text(String::from_utf8_lossy(&json).into_owned().into())
    };
    match cell {
        Cell::Text(text) | Cell::Json(text) => Cell::Text(Cow::Borrowed(text)),
        Cell::Number(digits) => Cell::Number(Cow::Borrowed(digits)),
        Cell::Array(_) => as_json(),
        Cell::Value(value) => match &**value {
            Value::Undefined => Cell::Null,
            Value::Reference(reference) => Cell::Text(text(reference)),
            Value::Type(name) | Value::Opaque(name) => Cell::Text(name.into()),
            Value::PointInTime(date, reference) => Cell::Text(format!("{date}; {}", text(reference)).into()),
            _ => as_json(),
        },
        plain => plain.clone(),
    }
}

/// A reference whose text may not be read is still told from the others.
fn text(reference: &Reference) -> Cow<'_, str> {
    match reference.text.as_ref().or(reference.name.as_ref()) {
        Some(text) => text.into(),
        None => reference.id.unwrap_or_default().to_string().into(),
    }
}

fn id(cell: &Cell<'_>) -> Cell<'static> {
    match cell {
        Cell::Value(value) if let Value::Reference(Reference { id: Some(id), .. }) = &**value => {
            Cell::Text(id.to_string().into())
        }
        _ => Cell::Null,
    }
}
