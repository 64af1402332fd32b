//! A query's parameters, read from a caller's JSON. What needs the configuration or the query is left to their reader.

use bigdecimal::BigDecimal;
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use serde_json::{Map, Value as Json};
use uuid::Uuid;

use super::{Column, Reference, SystemEnum, Table, Value};
use crate::{Code, Problem, Result, find_named};

/// The most values in one list or table.
pub const MAX_PARAMETER_VALUES: usize = 20_000;
/// As many as a number of 1C has.
const MAX_DIGITS: i64 = 38;

/// The hint for a parameter that does not fit.
pub const PARAMETER_FORMS: &str = "A date is \"2026-01-31\" or \"2026-01-31T23:59:59\", with no time zone. A reference is \
    {\"type\": \"CatalogRef.Имя\", \"id\": \"…\"} as answers give it, or its id alone; an enum value may be its name.";
/// The hint for one that is not a table.
pub const TABLE_FORMS: &str = "A table is a list of objects with the same keys, or {\"columns\": [{\"name\", \"type\"}], \
    \"rows\": [[…]]} as answers give it, which can also be empty.";

const OTHER_TYPES: [&str; 7] = ["Undefined", "String", "UUID", "Type", "PointInTime", "Boundary", "ValueStorage"];

/// A query's parameters by name, with no `&`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Parameters(Vec<(String, Value)>);

impl Parameters {
    pub fn from_json(given: &Map<String, Json>) -> Result<Self> {
        let read = |(name, json): (&String, &Json)| {
            let name = name.trim_start_matches('&');
            match Value::from_json(json) {
                Ok(value) => Ok((name.to_owned(), value)),
                Err(problem) => {
                    let message = format!("the parameter &{name:.80} does not fit: {}", problem.message);
                    Err(Problem { message, ..problem })
                }
            }
        };
        given.iter().map(read).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        let exact = self.0.iter().find(|(each, _)| each == name);
        exact.or_else(|| find_named(&self.0, name, |(name, _)| name)).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

impl FromIterator<(String, Value)> for Parameters {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

/// `2026-01-31`, or that with a time in whole seconds after `T` or a space.
pub fn parse_date(text: &str) -> Option<NaiveDateTime> {
    let moment = match text.split_once(['T', ' ']) {
        Some((day, time)) => day.parse::<NaiveDate>().ok()?.and_time(time.parse().ok()?),
        None => text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN),
    };
    let is_usual = text.as_bytes().get(4) == Some(&b'-') && (1..=9999).contains(&moment.year());
    (is_usual && moment.nanosecond() == 0).then_some(moment)
}

/// An id as answers write it, with its hyphens.
pub fn parse_id(text: &str) -> Option<Uuid> {
    if text.len() == 36 { text.parse().ok() } else { None }
}

/// A number of at most 38 digits, with as small a scale as it needs and none below 0.
pub fn parse_number(text: &str) -> Option<BigDecimal> {
    if text.len() > 100 {
        return None;
    }
    let number = text.parse::<BigDecimal>().ok()?;
    // Normalising subtracts from the scale, which an exponent can put at the end of its range.
    if number.fractional_digit_count().unsigned_abs() > 1000 {
        return None;
    }
    let number = number.normalized();
    let scale = number.fractional_digit_count();
    let fits = scale.abs() <= MAX_DIGITS && number.digits() as i64 - scale.min(0) <= MAX_DIGITS;
    fits.then(|| number.with_scale(scale.max(0)))
}

fn unfit(cause: impl ToString) -> Problem {
    Problem::invalid(cause, PARAMETER_FORMS)
}

fn check_count(values: usize) -> Result<()> {
    if values > MAX_PARAMETER_VALUES {
        let message = format!("it has more than {MAX_PARAMETER_VALUES} values");
        return Err(Problem::new(Code::TooLarge, message, "Split it over several queries."));
    }
    Ok(())
}

impl Value {
    /// The error's message completes "the parameter does not fit: …".
    pub fn from_json(json: &Json) -> Result<Self> {
        match json {
            Json::Array(items) => match items.first() {
                Some(Json::Object(first)) if !is_value(first) => table_of_objects(first, items).map(Self::Table),
                _ => check_count(items.len()).and_then(|()| items.iter().map(single).collect()).map(Self::List),
            },
            Json::Object(fields) if fields.contains_key("columns") => table_of_answer(json).map(Self::Table),
            _ => single(json),
        }
    }
}

/// Whether an object in a list is one value, and not a row whose columns happen to be called `type` or `id`.
fn is_value(fields: &Map<String, Json>) -> bool {
    let text = |key: &str| fields.get(key).and_then(Json::as_str);
    match text("type") {
        Some(name) if name.contains('.') => text("id").or(text("name")).is_some(),
        Some(name) => OTHER_TYPES.contains(&name) || SystemEnum::parse(name).is_some(),
        None => fields.keys().all(|key| key == "id" || key == "text") && text("id").and_then(parse_id).is_some(),
    }
}

fn single(json: &Json) -> Result<Value> {
    match json {
        Json::Null => Ok(Value::Null),
        Json::Bool(flag) => Ok(Value::Boolean(*flag)),
        Json::Number(digits) => parse_number(digits.as_str())
            .map(Value::Number)
            .ok_or_else(|| unfit(format!("it is not a number of at most {MAX_DIGITS} digits"))),
        Json::String(text) => Ok(Value::Untyped(text.clone())),
        Json::Object(fields) => object(fields),
        Json::Array(_) => Err(unfit("a list cannot stand inside a list or a table")),
    }
}

fn object(fields: &Map<String, Json>) -> Result<Value> {
    let text = |key: &str| fields.get(key).and_then(Json::as_str);
    let needed = |key: &str| text(key).ok_or_else(|| unfit(format!("it lacks the string \"{key}\"")));
    let id = |key: &str| needed(key)?.parse::<Uuid>().map_err(|_| unfit(format!("its \"{key}\" is not a UUID")));
    let Some(type_name) = text("type") else { return Ok(Value::Untyped(needed("id")?.to_owned())) };
    Ok(match type_name {
        "Undefined" => Value::Undefined,
        "String" => Value::String(needed("value")?.to_owned()),
        "UUID" => Value::Uuid(id("value")?),
        "Type" => Value::Type(needed("name")?.to_owned()),
        "PointInTime" => {
            let Some(Value::Reference(reference)) = fields.get("ref").map(single).transpose()? else {
                return Err(unfit("a point in time needs a reference with its type in \"ref\""));
            };
            Value::PointInTime(parse_date(needed("date")?).ok_or_else(|| unfit("it is not a date"))?, reference)
        }
        "Boundary" => match (fields.get("value"), fields.get("including")) {
            (Some(value), Some(Json::Bool(including))) => {
                Value::Boundary { value: single(value)?.into(), including: *including }
            }
            _ => return Err(unfit("a boundary needs \"value\" and \"including\"")),
        },
        _ if let Some(system) = SystemEnum::parse(type_name) => {
            let name = Some(needed("name")?.to_owned());
            Value::Reference(Reference { type_name: system.names()[1].to_owned(), name, ..Reference::default() })
        }
        _ if type_name.contains('.') => {
            let name = text("name").map(str::to_owned);
            let id = if name.is_some() && text("id").is_none() { None } else { Some(id("id")?) };
            Value::Reference(Reference { type_name: type_name.to_owned(), id, name, text: None })
        }
        _ => return Err(unfit(format!("there is no reference type {type_name:.80}"))),
    })
}

fn not_a_table() -> Problem {
    Problem::invalid("it is not a table", TABLE_FORMS)
}

fn table_of_objects(first: &Map<String, Json>, objects: &[Json]) -> Result<Table> {
    let columns = first.keys().map(|name| Column { name: name.clone(), type_name: String::new() });
    let rows = objects.iter().map(|object| {
        let object = object.as_object().filter(|object| object.len() == first.len())?;
        first.keys().map(|name| object.get(name)).collect()
    });
    table(columns.collect(), rows)
}

fn table_of_answer(json: &Json) -> Result<Table> {
    let column = |column: &Json| {
        let name = column.as_str().or_else(|| column["name"].as_str())?.to_owned();
        Some(Column { name, type_name: column["type"].as_str().unwrap_or_default().to_owned() })
    };
    let columns = json["columns"].as_array().and_then(|columns| columns.iter().map(column).collect());
    let (columns, rows) = columns.zip(json["rows"].as_array()).ok_or_else(not_a_table)?;
    table(columns, rows.iter().map(|row| Some(row.as_array()?.iter().collect())))
}

fn table<'j>(columns: Vec<Column>, rows: impl ExactSizeIterator<Item = Option<Vec<&'j Json>>>) -> Result<Table> {
    check_count(rows.len().saturating_mul(columns.len()))?;
    if columns.is_empty() {
        return Err(not_a_table());
    }
    let row = |row: Option<Vec<&Json>>| {
        row.filter(|row| row.len() == columns.len()).ok_or_else(not_a_table)?.into_iter().map(single).collect()
    };
    Ok(Table { rows: rows.map(row).collect::<Result<_>>()?, columns })
}
