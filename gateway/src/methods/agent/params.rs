//! A query's parameters as the agent takes them. 1C does not convert a parameter, so each must carry its own type.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use onegate_base::{MAX_PARAMETER_VALUES, Problem, Result};
use onegate_metadata::{Configuration, Facet, Kind, Type, Uuid};
use onegate_sources::agent::wire::{Parameter, Typed, Value};
use serde_json::{Map, Value as Json};

use crate::named_queries::Parameters;

const FORMS: &str = "Through the agent, a reference is {\"type\": \"CatalogRef.Имя\", \"id\": \"…\"}, an enum value is \
                     {\"type\": \"EnumRef.Имя\", \"name\": \"…\"}, and a string that looks like a date or an id is \
                     {\"type\": \"String\", \"value\": \"…\"}. Tables, boundaries and points in time cannot be passed.";
const SYSTEM_ENUMS: [&str; 3] = ["AccumulationRecordType", "AccountingRecordType", "AccountType"];

/// Also gives the types of the references among them.
pub fn convert(params: &Parameters, configurations: &[&Configuration]) -> Result<(Vec<Parameter>, Vec<Type>)> {
    let mut converter = Converter { configurations, references: Vec::new() };
    let convert = |(name, json): (&String, &Json)| {
        let name = name.trim_start_matches('&').to_owned();
        match converter.parameter(json) {
            Ok(value) => Ok(Parameter { name, value }),
            Err(cause) => Err(Problem::invalid(format!("the parameter &{name} {cause}"), FORMS)),
        }
    };
    Ok((params.iter().map(convert).collect::<Result<_>>()?, converter.references))
}

struct Converter<'a> {
    configurations: &'a [&'a Configuration],
    references: Vec<Type>,
}

impl Converter<'_> {
    fn parameter(&mut self, json: &Json) -> Result<Value, String> {
        match json {
            Json::Array(items) if items.len() > MAX_PARAMETER_VALUES => {
                Err(format!("has more than {MAX_PARAMETER_VALUES} values"))
            }
            Json::Array(items) => items.iter().map(|item| self.value(item)).collect::<Result<_, _>>().map(Value::List),
            _ => self.value(json),
        }
    }

    fn value(&mut self, json: &Json) -> Result<Value, String> {
        match json {
            Json::Null => Ok(Value::Null),
            Json::Bool(flag) => Ok(Value::Boolean(*flag)),
            Json::Number(number) if number.as_str().contains(['e', 'E']) => Err("has an exponent".into()),
            Json::Number(number) => Ok(typed("decimal", number)),
            Json::String(text) if text.len() == 36 && text.parse::<Uuid>().is_ok() => {
                Err("is an id with no type".into())
            }
            Json::String(text) => string(text),
            Json::Object(fields) => self.object(fields),
            Json::Array(_) => Err("is a list of lists".into()),
        }
    }

    fn object(&mut self, fields: &Map<String, Json>) -> Result<Value, String> {
        let field =
            |key: &str| fields.get(key).and_then(Json::as_str).ok_or_else(|| format!("lacks the string \"{key}\""));
        let id = |key: &str| field(key)?.parse::<Uuid>().map_err(|_| format!("has no UUID in \"{key}\""));
        let (kind, name) = match field("type")? {
            "Undefined" => return Ok(Value::Typed(Typed { type_name: "Undefined".into(), value: None, text: None })),
            "String" => return Ok(Value::String(field("value")?.to_owned())),
            "UUID" => return Ok(typed("UUID", id("value")?)),
            system if SYSTEM_ENUMS.contains(&system) => return Ok(typed(system, field("name")?)),
            other => {
                self.reference_type(other).ok_or_else(|| format!("has the type {other}, which is not a reference's"))?
            }
        };
        let reference = Type::reference(kind, name);
        let value = if kind == Kind::Enum { typed(&reference, field("name")?) } else { typed(&reference, id("id")?) };
        if !self.references.contains(&reference) {
            self.references.push(reference);
        }
        Ok(value)
    }

    /// `CatalogRef.Товары` or `Справочник.Товары`.
    fn reference_type(&self, text: &str) -> Option<(Kind, String)> {
        let (head, name) = text.split_once('.')?;
        let kind = match Type::parse(head) {
            Type::Generated { kind, facet: Facet::Ref, .. } => kind,
            _ => Kind::parse(head)?,
        };
        let object = self.configurations.iter().find_map(|set| set.object(kind, name))?;
        kind.is_reference().then(|| (kind, object.name.clone()))
    }
}

fn typed(type_name: impl ToString, value: impl ToString) -> Value {
    Value::Typed(Typed { type_name: type_name.to_string(), value: Some(value.to_string()), text: None })
}

fn string(text: &str) -> Result<Value, String> {
    let starts_with_date =
        text.get(..10).is_some_and(|day| day.as_bytes()[4] == b'-' && day.parse::<NaiveDate>().is_ok());
    match moment(text) {
        Some(moment) if starts_with_date => Ok(typed("dateTime", moment.format("%Y-%m-%dT%H:%M:%S"))),
        _ if starts_with_date => Err("is not a date in whole seconds with no time zone".into()),
        _ => Ok(Value::String(text.to_owned())),
    }
}

/// `2026-01-31` or `2026-01-31T23:59:59`.
pub fn moment(text: &str) -> Option<NaiveDateTime> {
    let whole = NaiveDateTime::parse_from_str(&text.replacen(' ', "T", 1), "%Y-%m-%dT%H:%M:%S");
    whole.or_else(|_| text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN))).ok()
}
