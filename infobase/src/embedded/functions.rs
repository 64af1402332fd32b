//! Gives SQLite the engine's collation, functions and aggregates.

use bigdecimal::ToPrimitive;
use chrono::DateTime;
use onegate_sql::Datum;
use onegate_sql::embedded::functions::{FUNCTIONS, Kind};
use onegate_sql::embedded::{number, text};
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result, ffi};

use super::Cancelled;
use super::budget::Held;

/// A function's copies of its arguments and its result, in sizes of the arguments. `LIKE` has four bytes a character.
const WORKING_COPIES: u64 = 6;

pub(super) fn failure(message: impl Into<String>) -> Error {
    Error::UserFunctionError(message.into().into())
}

pub(super) fn too_big() -> Error {
    Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_TOOBIG), None)
}

fn argument_bytes(context: &Context) -> u64 {
    let bytes = |index| match context.get_raw(index) {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.len() as u64,
        _ => 0,
    };
    (0..context.len()).map(bytes).sum()
}

fn not_a_number() -> Error {
    failure("a value is not a number")
}

pub(super) fn to_sqlite(datum: Datum) -> Result<Value> {
    Ok(match datum {
        Datum::Null => Value::Null,
        Datum::Bool(flag) => flag.into(),
        Datum::Number(value) => Value::Blob(number::encode(&value).ok_or_else(|| failure(number::OUT_OF_RANGE))?),
        Datum::Text(text) => Value::Text(text),
        Datum::Date(date) => Value::Integer(date.and_utc().timestamp()),
        Datum::Binary(bytes) => Value::Blob(bytes),
    })
}

fn from_sqlite(value: ValueRef, kind: Kind) -> Option<Datum> {
    Some(match (value, kind) {
        (ValueRef::Null, _) => Datum::Null,
        (ValueRef::Integer(flag), Kind::Bool) => Datum::Bool(flag != 0),
        (ValueRef::Integer(seconds), Kind::Date) => Datum::Date(DateTime::from_timestamp(seconds, 0)?.naive_utc()),
        (ValueRef::Blob(blob), Kind::Number) => Datum::Number(number::decode(blob)?),
        (ValueRef::Blob(bytes), Kind::Binary) => Datum::Binary(bytes.to_vec()),
        (ValueRef::Text(text), Kind::Text) => Datum::Text(String::from_utf8_lossy(text).into_owned()),
        _ => return None,
    })
}

pub(super) fn register(connection: &Connection, cancelled: &Cancelled) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    connection.create_collation("onec", text::compare)?;
    for function in FUNCTIONS {
        let (name, cancelled) = (format!("pg_{}", function.key), cancelled.clone());
        connection.create_scalar_function(&*name, function.arguments.len() as i32, flags, move |context| {
            // A few calls on long strings can take longer than thousands of SQLite's steps.
            if cancelled.is_set() {
                return Err(failure("the statement was cancelled"));
            }
            let _copies = Held::new(WORKING_COPIES * argument_bytes(context))?;
            let arguments =
                function.arguments.iter().enumerate().map(|(index, kind)| from_sqlite(context.get_raw(index), *kind));
            let arguments: Vec<Datum> =
                arguments.collect::<Option<_>>().ok_or_else(|| failure("an argument is not of its type"))?;
            if arguments.iter().any(|argument| matches!(argument, Datum::Null)) {
                return Ok(Value::Null);
            }
            to_sqlite(function.call(&arguments).map_err(failure)?)
        })?;
    }
    connection.create_scalar_function("pg_number", 1, flags, |context| {
        to_sqlite(context.get::<Option<i64>>(0)?.map_or(Datum::Null, |count| Datum::Number(count.into())))
    })?;
    connection.create_scalar_function("pg_integer", 1, flags, |context| {
        Ok(context.get_raw(0).as_blob().ok().and_then(number::decode).and_then(|number| number.to_i64()))
    })?;
    connection.create_window_function("pg_sum", 1, flags, Sum)?;
    connection.create_aggregate_function("pg_only", 1, flags, Only)
}

struct Sum;

/// The sum, and how many values are in it.
type Total = (number::Sum, i64);

impl Sum {
    fn count_in(context: &Context, (sum, count): &mut Total, negated: bool) -> Result<()> {
        if let Some(blob) = context.get_raw(0).as_blob_or_null().map_err(|_| not_a_number())? {
            sum.add(blob, negated).ok_or_else(not_a_number)?;
            *count += if negated { -1 } else { 1 };
        }
        Ok(())
    }
}

impl Aggregate<Total, Value> for Sum {
    fn init(&self, _: &mut Context) -> Result<Total> {
        Ok(Total::default())
    }

    fn step(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        Self::count_in(context, total, false)
    }

    fn finalize(&self, _: &mut Context, mut total: Option<Total>) -> Result<Value> {
        self.value(total.as_mut())
    }
}

impl WindowAggregate<Total, Value> for Sum {
    fn value(&self, total: Option<&mut Total>) -> Result<Value> {
        to_sqlite(total.filter(|(_, count)| *count > 0).map_or(Datum::Null, |(sum, _)| Datum::Number(sum.total())))
    }

    fn inverse(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        Self::count_in(context, total, true)
    }
}

/// The value of a subquery that must not have more than one row.
struct Only;

type First = Option<(Value, Held)>;

impl Aggregate<First, Value> for Only {
    fn init(&self, _: &mut Context) -> Result<First> {
        Ok(None)
    }

    fn step(&self, context: &mut Context, first: &mut First) -> Result<()> {
        let held = Held::new(argument_bytes(context))?;
        match first.replace((context.get(0)?, held)) {
            Some(_) => Err(failure("a subquery that is used as a value returned more than one row")),
            None => Ok(()),
        }
    }

    fn finalize(&self, _: &mut Context, first: Option<First>) -> Result<Value> {
        Ok(first.flatten().map_or(Value::Null, |(value, _)| value))
    }
}
