//! A named query's parameter. A URL has only text, so the config says what each one is.

use chrono::{Local, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use onegate_base::{LooseName, Problem, Result};
use onegate_metadata::{Facet, Kind, Type, Uuid};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::named_queries::Parameters;

const MOMENT: &str = "%Y-%m-%dT%H:%M:%S";

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    /// String, Number, Boolean, Date, or a reference such as CatalogRef.Товары
    #[serde(rename = "type")]
    type_name: String,
    /// It takes several values
    #[serde(default)]
    list: bool,
    /// With none, the caller must give a value
    #[serde(default, deserialize_with = "from_toml", skip_serializing_if = "Option::is_none")]
    default: Option<Value>,
}

enum Sort {
    String,
    Number,
    Boolean,
    Date,
    Item,
    EnumValue,
}

impl Parameter {
    pub(super) fn check(&self, in_sql: bool) -> Result<()> {
        if matches!(self.sort()?, Sort::Item | Sort::EnumValue if in_sql) || (self.list && in_sql) {
            let message = format!("`{}` is a list or a reference, which only a 1C query takes", self.name);
            return Err(Problem::invalid(message, "In SQL, take a reference's bytes as a String such as 0x8f3a…."));
        }
        self.default.iter().try_for_each(|default| self.convert(default).map(drop))
    }

    /// As `data.query` and `sql.query` take it.
    pub(super) fn value(&self, given: &Parameters) -> Result<Value> {
        let mut own = given.iter().filter(|(name, value)| LooseName::same(name, &self.name) && !value.is_null());
        match (own.next().map(|(_, value)| value).or(self.default.as_ref()), own.next()) {
            (Some(value), None) => self.convert(value),
            (Some(_), Some(_)) => Err(self.unfit("is given under two spellings")),
            (None, _) => Err(self.unfit("is missing")),
        }
    }

    fn sort(&self) -> Result<Sort> {
        Ok(match (self.type_name.to_lowercase().as_str(), Type::parse(&self.type_name)) {
            ("string", _) => Sort::String,
            ("number", _) => Sort::Number,
            ("boolean", _) => Sort::Boolean,
            ("date", _) => Sort::Date,
            (_, Type::Generated { kind: Kind::Enum, facet: Facet::Ref, name: Some(_) }) => Sort::EnumValue,
            (_, Type::Generated { facet: Facet::Ref, name: Some(_), .. }) => Sort::Item,
            _ => {
                let hint = "Write String, Number, Boolean, Date, or a reference such as CatalogRef.Товары.";
                return Err(Problem::invalid(format!("`{}` has an unknown type", self.name), hint));
            }
        })
    }

    fn convert(&self, value: &Value) -> Result<Value> {
        match (value, self.list) {
            (Value::Array(items), true) => items.iter().map(|item| self.one(item)).collect(),
            (Value::Array(_), false) => Err(self.unfit("has several values")),
            (only, true) => Ok(json!([self.one(only)?])),
            (only, false) => self.one(only),
        }
    }

    fn one(&self, value: &Value) -> Result<Value> {
        let text = match value {
            Value::String(text) => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            // A reference as answers give it.
            _ => ["name", "id"].iter().find_map(|key| Some(value[key].as_str()?.to_owned())),
        };
        let sort = self.sort()?;
        let converted = text.and_then(|text| match sort {
            Sort::String => Some(text.into()),
            Sort::Number => text.trim().parse().ok().map(Value::Number),
            Sort::Boolean => text.trim().to_lowercase().parse().ok().map(Value::Bool),
            Sort::Date => moment(text.trim()).map(|moment| moment.format(MOMENT).to_string().into()),
            Sort::Item => Uuid::try_parse(text.trim()).ok().map(|id| json!({ "type": self.type_name, "id": id })),
            Sort::EnumValue => Some(json!({ "type": self.type_name, "name": text.trim() })),
        });
        converted.ok_or_else(|| self.unfit(&format!("is not a {}", self.type_name)))
    }

    fn unfit(&self, fault: &str) -> Problem {
        let wanted = match self.sort() {
            Ok(Sort::Number) => "a number such as 1500.50",
            Ok(Sort::Boolean) => "true or false",
            Ok(Sort::Date) => "2026-01-31, 2026-01-31T23:59:59 with no time zone, today or today-7",
            Ok(Sort::Item) => "the item's id, as a query's answer has it",
            Ok(Sort::EnumValue) => "the name of a value",
            _ => "a text",
        };
        Problem::invalid(format!("the parameter `{}` {fault}", self.name), format!("Give it as {wanted}."))
    }
}

/// The query language cannot ask for the current date, and a dashboard's URL should not go out of date.
fn moment(text: &str) -> Option<NaiveDateTime> {
    let day = match text.strip_prefix("today") {
        Some("") => Some(Local::now().date_naive()),
        // A URL turns a plus into a space.
        Some(shift) => Local::now().date_naive().checked_add_signed(TimeDelta::try_days(shift.trim().parse().ok()?)?),
        None => text.parse::<NaiveDate>().ok(),
    };
    let whole = || NaiveDateTime::parse_from_str(&text.replacen(' ', "T", 1), MOMENT).ok();
    day.map(|day| day.and_time(NaiveTime::MIN)).or_else(whole)
}

/// TOML has dates of its own, and JSON has not.
fn from_toml<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    fn convert(value: toml::Value) -> Value {
        match value {
            toml::Value::Datetime(moment) => moment.to_string().into(),
            toml::Value::Array(items) => items.into_iter().map(convert).collect(),
            other => json!(other),
        }
    }
    Ok(Some(convert(toml::Value::deserialize(deserializer)?)))
}
