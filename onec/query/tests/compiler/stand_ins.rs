//! Stand-ins for the database and for a caller's rules.

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDateTime};
use onegate_demo::Value;
use onegate_metadata::{Configuration, Object, Place, Uuid, Visibility};
use onegate_query::{Access, Datum, Result, Statement};
use regex::Regex;

use crate::demo::Demo;

/// A statement that lists columns of one table gets them from the demo: from the rows whose ids it names, or else
/// from all. Any other gets a row for each of `found`: `account 41`,
/// `date 2026-01-31T00:00:00`, `type Catalog.Товары` or `null`.
pub struct Base<'a> {
    pub demo: &'a Demo,
    pub found: &'a [String],
    pub year_offset: u16,
    pub asked: Vec<Statement>,
}

impl Base<'_> {
    fn date(&self, date: NaiveDateTime) -> Datum {
        Datum::Date(date.with_year(date.year() + i32::from(self.year_offset)).unwrap())
    }

    fn datum(&self, value: &Value) -> Datum {
        match value {
            Value::Null => Datum::Null,
            Value::Boolean(flag) => Datum::Bool(*flag),
            Value::Integer(number) => Datum::Number((*number).into()),
            Value::Number(number) => Datum::Number(number.to_string().parse().unwrap()),
            Value::String(text) => Datum::Text(text.to_string()),
            Value::DateTime(date) => self.date(*date),
            Value::Bytes(bytes) => Datum::Binary(bytes.to_vec()),
        }
    }

    fn listed(&self, sql: &str) -> Option<Vec<Vec<Datum>>> {
        static TABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\A(?:dbo\.)?(_[0-9A-Za-z_]+) ").unwrap());
        static COLUMN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"t[0-9]+\.(_[0-9A-Za-z_]+)").unwrap());
        let (items, rest) = sql.split_once("\nFROM ")?;
        let table = self.demo.base.table(&TABLE.captures(rest)?[1])?;
        let column = |item: &str| table.position(&COLUMN.captures(item)?[1]);
        let columns: Vec<usize> = items.split(", ").map(column).collect::<Option<_>>()?;
        let rows = table.rows.iter().map(|row| Vec::from_iter(columns.iter().map(|index| self.datum(&row[*index]))));
        let condition = rest.to_ascii_lowercase();
        let is_named = |row: &Vec<Datum>| matches!(&row[0], Datum::Binary(id) if condition.contains(&hex::encode(id)));
        let (named, others): (Vec<_>, Vec<_>) = rows.partition(is_named);
        Some(if named.is_empty() { others } else { named })
    }

    fn computed(&self, value: &str) -> Datum {
        match value.split_once(' ') {
            Some(("account", code)) => {
                let chart = self.demo.base.table_of("ChartOfAccounts.Основной").unwrap();
                let [id, own] = ["Ref", "Code"].map(|field| chart.position(field).unwrap());
                self.datum(&chart.rows.iter().find(|row| row[own] == code.into()).unwrap()[id])
            }
            Some(("date", date)) => self.date(date.parse().unwrap()),
            Some(("type", object)) => {
                let table = self.demo.storage.table(&self.demo.base.table_of(object).unwrap().name).unwrap();
                Datum::Binary(self.demo.storage.type_number(table.object.unwrap()).unwrap().to_be_bytes().into())
            }
            _ => Datum::Null,
        }
    }
}

impl onegate_query::Base for Base<'_> {
    fn run(&mut self, statement: &Statement, max_rows: usize) -> Result<Vec<Vec<Datum>>> {
        self.asked.push(statement.clone());
        let computed = || self.found.iter().map(|value| vec![self.computed(value)]).collect();
        let mut rows = self.listed(&statement.sql).unwrap_or_else(computed);
        rows.truncate(max_rows);
        Ok(rows)
    }

    fn predefined(&mut self, _: &Configuration, object: &Object) -> Result<Option<Vec<(String, Uuid)>>> {
        Ok(Some(self.demo.predefined(object)))
    }
}

/// Closes the places that have these names, as [`Demo::name`] gives them.
pub struct Rules<'a> {
    pub demo: &'a Demo,
    pub hidden: &'a [String],
    pub masked: &'a [String],
}

impl Access for Rules<'_> {
    fn visibility(&self, place: Place) -> Visibility {
        let name = self.demo.name(place);
        if self.hidden.contains(&name) {
            Visibility::Hidden
        } else if self.masked.contains(&name) {
            Visibility::Masked
        } else {
            Visibility::Open
        }
    }
}
