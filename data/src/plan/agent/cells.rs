//! The agent's result as the values that the same query gives from the database.

use onegate_base::{Code, Column, MASK, MASKED_TYPE, Problem, Reference, Result, SystemEnum, Table, Value};
use onegate_base::{parse_date, parse_id, type_list};
use onegate_metadata::{Kind, Schema, Type, Uuid};
use onegate_policy::{ColumnMasking, DataAccess};
use onegate_sources::agent::wire::{self, Typed};

/// How 1C starts the text of a reference to an item that does not exist. The stored id follows.
const NOT_FOUND: [&str; 2] = [Reference::NOT_FOUND, "<Object not found>"];

pub(super) struct Decoder<'a> {
    pub schema: &'a Schema,
    pub access: &'a DataAccess,
}

impl Decoder<'_> {
    /// `masking` is empty if no column is masked.
    pub fn answer(&self, table: wire::Table, masking: &[ColumnMasking]) -> Result<Table> {
        // 1C joins the fields of one tabular section into one column, which moves the later ones.
        if !masking.is_empty() && masking.len() != table.columns.len() {
            let message =
                "1C arranged the columns otherwise than the query lists them, so the masked ones are not known";
            let hint = "Name each tabular section in ИЗ as a table of its own.";
            return Err(Problem::new(Code::PolicyDenied, message, hint));
        }
        let mut table = self.table(table)?;
        for (index, masking) in masking.iter().enumerate().filter(|(_, masking)| **masking != ColumnMasking::Plain) {
            MASKED_TYPE.clone_into(&mut table.columns[index].type_name);
            for cell in table.rows.iter_mut().map(|row| &mut row[index]) {
                *cell = if *masking == ColumnMasking::Substituted {
                    std::mem::replace(cell, Value::Null).masked(|text| self.access.substitute(text))
                } else {
                    Value::String(MASK.to_owned())
                };
            }
        }
        Ok(table)
    }

    fn table(&self, wire::Table { columns, rows, .. }: wire::Table) -> Result<Table> {
        let row = |cells: Vec<wire::Value>| {
            onegate_work::checkpoint();
            if cells.len() != columns.len() {
                return Err(malformed("a row that does not match its columns"));
            }
            cells.into_iter().map(|cell| self.value(cell)).collect()
        };
        let rows = rows.into_iter().map(row).collect::<Result<_>>()?;
        let column = |wire::Column { name, types }: wire::Column| {
            let (references, others): (Vec<_>, Vec<_>) =
                types.iter().map(|it| type_name(it)).partition(|it| it.contains('.'));
            Column { name, type_name: type_list(references.iter().map(ToString::to_string), references.len(), others) }
        };
        Ok(Table { columns: columns.into_iter().map(column).collect(), rows })
    }

    fn value(&self, cell: wire::Value) -> Result<Value> {
        match cell {
            wire::Value::Null => Ok(Value::Null),
            wire::Value::Boolean(flag) => Ok(Value::Boolean(flag)),
            wire::Value::String(text) => Ok(Value::String(text)),
            wire::Value::Typed(cell) => self.typed(cell),
            wire::Value::Table(table) if !table.truncated => self.table(table).map(Value::Table),
            wire::Value::Table(_) | wire::Value::List(_) => Err(malformed("a nested table that is cut short")),
        }
    }

    fn typed(&self, Typed { type_name: name, value, text }: Typed) -> Result<Value> {
        let Some(value) = value else {
            return Ok(if name == "Undefined" { Value::Undefined } else { Value::Opaque(name) });
        };
        let unfit = || malformed(&format!("a value that is not a {}", type_name(&name)));
        Ok(match (&*name, Type::parse(&name)) {
            // An exponent could stand for more digits than memory holds.
            ("decimal", _) if value.contains(['e', 'E']) => return Err(unfit()),
            ("decimal", _) => Value::Number(value.parse().map_err(|_| unfit())?),
            ("dateTime", _) => Value::Date(parse_date(&value).ok_or_else(unfit)?),
            ("UUID", _) => Value::Uuid(parse_id(&value).ok_or_else(unfit)?),
            ("Type", _) => Value::Type(type_name(&value).to_owned()),
            (_, Type::Generated { kind, name: Some(object), .. }) => {
                Value::Reference(Reference { type_name: name, ..self.reference(kind, &object, value, text) })
            }
            _ if let Some(item) = SystemEnum::parse(&name).and_then(|system| system.item(&value)) => {
                Value::Reference(item)
            }
            _ if name.ends_with("Type") => {
                Value::Reference(Reference { type_name: name, id: None, name: Some(value), text })
            }
            // The text of any other value may show what the rules hide, as a point in time shows its document.
            _ => Value::Opaque(name),
        })
    }

    /// 1C gives an item by its id, and an enum's value by its name. The type's name is left empty.
    fn reference(&self, kind: Kind, object: &str, value: String, text: Option<String>) -> Reference {
        let (id, name) = match parse_id(&value) {
            None if value.is_empty() => (Some(Uuid::nil()), None),
            None => {
                let owner = self.schema.object(kind, object);
                let declared = owner.and_then(|owner| self.schema.child(owner, Kind::EnumValue, &value));
                (declared.map(|declared| declared.object.uuid), Some(value))
            }
            id => (id, None),
        };
        let text = match text {
            _ if id == Some(Uuid::nil()) => Some(String::new()),
            Some(text) if NOT_FOUND.iter().any(|start| text.starts_with(start)) => {
                self.access.reference_text(kind, object, text).map(|_| Reference::NOT_FOUND.to_owned())
            }
            Some(text) => self.access.reference_text(kind, object, text.trim_end().to_owned()),
            None => None,
        };
        Reference { type_name: String::new(), id, name, text }
    }
}

fn type_name(in_xml: &str) -> &str {
    match in_xml {
        "string" => "String",
        "decimal" => "Number",
        "boolean" => "Boolean",
        "dateTime" => "DateTime",
        other => other,
    }
}

fn malformed(what: &str) -> Problem {
    Problem::new(Code::QueryFailed, format!("the agent returned {what}"), "`onegate doctor` runs its self-test.")
}
