//! What SQLite asks of one pass over a table.

use chrono::DateTime;
use onegate_formats::onecd::{Date, Field, FieldType, Number, Wanted};
use onegate_sql::embedded::number;
use rusqlite::types::Value;
use rusqlite::vtab::{Filters, IndexConstraintOp};

/// A condition on one column. SQLite checks each row again, so a bound need not be strict.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Condition {
    Equal = b'=' as isize,
    From = b'>' as isize,
    UpTo = b'<' as isize,
}

impl Condition {
    /// Only dates are sought by a range.
    pub fn of(operator: IndexConstraintOp, field: Option<&Field>) -> Option<Self> {
        use IndexConstraintOp::*;
        let is_date = field.is_some_and(|field| field.kind == FieldType::DateTime);
        match operator {
            SQLITE_INDEX_CONSTRAINT_EQ => Some(Self::Equal),
            SQLITE_INDEX_CONSTRAINT_GE | SQLITE_INDEX_CONSTRAINT_GT if is_date => Some(Self::From),
            SQLITE_INDEX_CONSTRAINT_LE | SQLITE_INDEX_CONSTRAINT_LT if is_date => Some(Self::UpTo),
            _ => None,
        }
    }

    /// Its word in a plan, which is the text that SQLite carries from planning to running.
    pub fn in_plan(self, column: usize) -> String {
        format!("{}{column} ", char::from(self as u8))
    }

    fn parse(word: &str) -> Option<(Self, usize)> {
        let mut all = [Self::Equal, Self::From, Self::UpTo].into_iter();
        all.find_map(|each| Some((each, word.strip_prefix(char::from(each as u8))?.parse().ok()?)))
    }
}

#[derive(Default)]
pub(super) struct LookUp {
    /// The columns that must equal these values.
    pub key: Vec<(usize, Value)>,
    bounds: Vec<(Condition, usize, Value)>,
}

impl LookUp {
    pub fn read(plan: &str, arguments: &Filters<'_>) -> rusqlite::Result<Self> {
        let mut read = Self::default();
        for (place, (condition, column)) in plan.split_whitespace().filter_map(Condition::parse).enumerate() {
            match (condition, arguments.get(place)?) {
                (Condition::Equal, value) => read.key.push((column, value)),
                (bound, value) => read.bounds.push((bound, column, value)),
            }
        }
        Ok(read)
    }

    pub fn is_empty(&self) -> bool {
        self.key.is_empty() && self.bounds.is_empty()
    }

    /// What it says of a field, in the file's own terms.
    pub fn wanted(&self, column: usize, field: &Field) -> Option<Wanted<'_>> {
        let equal = self.key.iter().find(|(each, _)| *each == column).map(|(_, value)| value);
        match (field.kind, equal) {
            (FieldType::Binary, Some(Value::Blob(bytes))) => Some(Wanted::Binary(bytes)),
            (FieldType::Number, Some(Value::Blob(blob))) => stored_number(blob).map(Wanted::Number),
            (FieldType::DateTime, _) => {
                let bounds = |side| self.bounds.iter().filter(move |(each, at, _)| *each == side && *at == column);
                let dates = |side| bounds(side).map(|(.., value)| value).chain(equal).filter_map(stored_date);
                let (first, last) = (dates(Condition::From).max(), dates(Condition::UpTo).min());
                first.or(last).map(|_| Wanted::Dates(first, last))
            }
            _ => None,
        }
    }
}

fn stored_number(blob: &[u8]) -> Option<Number> {
    let (mantissa, scale) = number::decode_small(blob)?;
    Some(match u32::try_from(scale) {
        Ok(scale) => Number { mantissa, scale },
        Err(_) => Number { mantissa: mantissa.checked_mul(10_i128.checked_pow((-scale).try_into().ok()?)?)?, scale: 0 },
    })
}

fn stored_date(value: &Value) -> Option<Date> {
    let Value::Integer(seconds) = value else { return None };
    Date::of(DateTime::from_timestamp(*seconds, 0)?.naive_utc())
}
