//! The agent's result in the cells that `data.query` gives from the database.

use onegate_base::{Code, MASK, MASKED_TYPE, Problem, Result};
use onegate_infobase::{Cell, Column};
use onegate_metadata::{Facet, Kind, Type};
use onegate_policy::{ColumnMasking, DataAccess};
use onegate_sources::agent::wire::{self, Typed, Value};
use serde_json::{Value as Json, json};

use crate::methods::data_query::cell;

const SHOWN_TYPES: usize = 8;

pub fn columns(table: &wire::Table, masking: &[ColumnMasking]) -> Result<Vec<Column>> {
    // 1C joins the fields of one tabular section into one column, which moves the later ones.
    if !masking.is_empty() && masking.len() != table.columns.len() {
        let message = "1C arranged the columns otherwise than the query lists them, so the masked ones are not known";
        return Err(Problem::new(
            Code::PolicyDenied,
            message,
            "Name each tabular section in ИЗ as a table of its own.",
        ));
    }
    let column = |(index, column): (usize, &wire::Column)| {
        if masking.get(index).is_some_and(|it| *it != ColumnMasking::Plain) {
            return Column { name: column.name.clone(), type_name: MASKED_TYPE.to_owned() };
        }
        let types: Vec<&str> = column.types.iter().map(|name| type_name(name)).filter(|name| *name != "Null").collect();
        let mut type_name = types[..types.len().min(SHOWN_TYPES)].join(", ");
        if types.len() > SHOWN_TYPES {
            type_name += &format!(", and {} more", types.len() - SHOWN_TYPES);
        }
        Column { name: column.name.clone(), type_name }
    };
    Ok(table.columns.iter().enumerate().map(column).collect())
}

pub fn rows(
    rows: Vec<Vec<Value>>,
    width: usize,
    access: &DataAccess,
    masking: &[ColumnMasking],
) -> Result<Vec<Vec<Cell<'static>>>> {
    let treated = |(index, value): (usize, Json)| match masking.get(index) {
        None | Some(ColumnMasking::Plain) => cell(value),
        Some(ColumnMasking::Substituted) => cell(masked(value, access)),
        Some(ColumnMasking::Blanked) => cell(MASK.into()),
    };
    rows.into_iter()
        .map(|cells| Ok(row(cells, width, access)?.into_iter().enumerate().map(treated).collect()))
        .collect()
}

/// The substitute that the same value has when it comes from the database.
fn masked(value: Json, access: &DataAccess) -> Json {
    let substitute = |text: &str| if text.is_empty() { "".into() } else { access.substitute(text).into() };
    match &value {
        Json::Null => value,
        Json::String(text) => substitute(text.trim_end()),
        Json::Number(number) => match number.as_str() {
            digits if digits.contains('.') => substitute(digits.trim_end_matches('0').trim_end_matches('.')),
            digits => substitute(digits),
        },
        _ if value["type"] == "Undefined" => value,
        _ => value["id"].as_str().or(value["name"].as_str()).map_or(MASK.into(), substitute),
    }
}

fn row(cells: Vec<Value>, width: usize, access: &DataAccess) -> Result<Vec<Json>> {
    if cells.len() != width {
        return Err(malformed("a row that does not match its columns"));
    }
    cells.into_iter().map(|cell| value(cell, access)).collect()
}

fn value(cell: Value, access: &DataAccess) -> Result<Json> {
    match cell {
        Value::Null => Ok(Json::Null),
        Value::Boolean(flag) => Ok(flag.into()),
        Value::String(text) => Ok(text.into()),
        Value::Typed(cell) => typed(cell, access),
        Value::Table(wire::Table { columns, rows, truncated: false }) => {
            let names = || columns.iter().map(|column| column.name.clone());
            rows.into_iter()
                .map(|cells| Ok(Json::Object(names().zip(row(cells, columns.len(), access)?).collect())))
                .collect()
        }
        Value::Table(_) | Value::List(_) => Err(malformed("a nested table that is cut short")),
    }
}

fn typed(Typed { type_name: name, value, text }: Typed, access: &DataAccess) -> Result<Json> {
    Ok(match (&*name, Type::parse(&name), value) {
        ("decimal", _, Some(digits)) => {
            Json::Number(digits.parse().map_err(|_| malformed("a number that is not one"))?)
        }
        ("dateTime" | "UUID", _, Some(text)) => text.into(),
        ("Type", _, Some(named)) => json!({ "type": name, "name": type_name(&named) }),
        (_, Type::Generated { kind, facet, name: Some(object) }, Some(value)) => {
            let text = text.and_then(|text| access.reference_text(kind, &object, text));
            let key = if kind == Kind::Enum || facet != Facet::Ref { "name" } else { "id" };
            json!({ "type": name, key: value, "text": text })
        }
        (_, _, Some(value)) if name.ends_with("Type") => json!({ "type": name, "name": value, "text": text }),
        // The text of any other value may show what the rules hide, as a point in time shows its document.
        _ => json!({ "type": name }),
    })
}

fn type_name(in_xml: &str) -> &str {
    match in_xml {
        "string" => "String",
        "decimal" => "Number",
        "boolean" => "Boolean",
        "dateTime" => "Date",
        other => other,
    }
}

fn malformed(what: &str) -> Problem {
    Problem::new(Code::QueryFailed, format!("the agent returned {what}"), "`onegate doctor` runs its self-test.")
}
