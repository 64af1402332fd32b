//! A statement over tables with 1C's names. Its rows stream, each cell turned into its column's type on the way.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::{Local, NaiveDateTime, SubsecRound};
use onegate_base::{Code, Column, Problem, Result, Value};
use onegate_formats::reference::to_uuid;
use onegate_infobase::{Cell, Flow, Limits, Outcome, RowSink, datum};
use onegate_policy::{DataAccess, Guard};
use onegate_query::sql::{self, ColumnType, Offered, ResultColumn};
use onegate_query::{Base, Calendar, Datum, Environment};

use super::{DatabasePlan, Reads};
use crate::{Audit, Remarks, Sink, changed_columns};

pub(crate) struct TablesPlan {
    /// It has the text and the caller's rules.
    pub compiler: Arc<DatabasePlan>,
    pub is_1c: bool,
    pub offered: Offered,
    pub types: Vec<Option<ColumnType>>,
    pub values: Vec<serde_json::Value>,
    /// Those that the caller has been told of, if any.
    pub columns: Option<Vec<ResultColumn>>,
}

impl TablesPlan {
    /// As 1C's own clock would give it.
    pub fn now() -> NaiveDateTime {
        Local::now().naive_local().trunc_subsecs(0)
    }

    /// Those of a 1C query. Whatever is not of one primitive type is its text.
    pub fn columns_of(columns: &[Column]) -> Vec<ResultColumn> {
        let ty = |column: &Column| match column.type_name.trim_start_matches("Undefined, ") {
            "Boolean" => ColumnType::Boolean,
            "Number" => ColumnType::Numeric,
            "DateTime" => ColumnType::Timestamp,
            "UUID" => ColumnType::Uuid,
            _ => ColumnType::Text,
        };
        columns.iter().map(|column| ResultColumn { name: column.name.clone(), ty: ty(column) }).collect()
    }

    pub async fn run(&self, limits: Limits, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        if !self.is_1c {
            return self.compiler.infobase.within_timeout(limits, |limits| self.run_sql(limits, sink, audit)).await;
        }
        let columns = self.columns.clone().unwrap_or_default();
        let mut typed = Typed { sink, columns, stored: None, rows_left: None, has_more: false, fault: None };
        let outcome = self.compiler.run(limits, &mut typed, audit).await?;
        typed.fault.map_or(Ok(outcome), Err)
    }

    async fn run_sql(&self, limits: Limits, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        let DatabasePlan { infobase, guard, access, remarks, .. } = &*self.compiler;
        let (offered, types, values, now) =
            (self.offered.clone(), self.types.clone(), self.values.clone(), Self::now());
        let compile = move |text: &str, _: &_, environment: Environment, base: &mut dyn Base| {
            let request = sql::Request { text, types: &types, offered: &offered, now };
            Ok(sql::compile(request, &values, limits.rows.map(|rows| rows.saturating_add(1)), environment, base))
        };
        let compiled = self.compiler.clone().compile_with(limits, &Reads::new(audit), compile).await?;
        let compiled = compiled.map_err(|problem| match access.remedies() {
            Some(remedies) if problem.message.ends_with("is masked") => {
                let hint = format!("{} {remedies}", problem.hint);
                problem.with_hint(hint)
            }
            _ => problem,
        })?;
        let columns = match &self.columns {
            Some(told)
                if told.len() == compiled.columns.len()
                    && told.iter().zip(&compiled.columns).all(|(a, b)| holds(a, b)) =>
            {
                told.clone()
            }
            Some(_) => return Err(changed_columns()),
            None => (compiled.columns.into_iter())
                .map(|(name, ty)| ResultColumn { name, ty: ty.unwrap_or(ColumnType::Text) })
                .collect(),
        };
        let approved = guard.approve_compiled(infobase, &compiled.statement.sql, Guard::check_compiled).await?;
        audit.reads(&approved.tables().join(", "));
        let masking = access.masking_note().filter(|_| compiled.masked.contains(&true));
        sink.remarks(Remarks { notes: compiled.notes.into_iter().chain(masking).collect(), ..remarks.clone() });
        let stored = Some(Stored { calendar: compiled.calendar, masked: compiled.masked, access });
        let mut typed = Typed { sink, columns, stored, rows_left: limits.rows, has_more: false, fault: None };
        // The statement has its own limit. Asked for a number of rows, PostgreSQL would use no parallel workers.
        let limits = Limits { rows: None, ..limits };
        let parameters: Vec<_> = compiled.statement.params.iter().map(Datum::to_parameter).collect();
        let outcome = infobase.query(&approved, &parameters, limits, &mut typed).await.map_err(Problem::from);
        // The position is one in a text that the caller does not have.
        let outcome = outcome.map_err(|mut problem| {
            problem.details.remove("position");
            problem
        })?;
        let rows = outcome.rows - u64::from(typed.has_more);
        typed.fault.map_or(Ok(Outcome { rows, truncated: outcome.truncated || typed.has_more, ..outcome }), Err)
    }
}

/// Values make some expressions constant, and those can be of a narrower type than they were described with.
fn holds(told: &ResultColumn, (name, found): &(String, Option<ColumnType>)) -> bool {
    use ColumnType::{BigInt, Date, Numeric, Timestamp};
    told.name == *name
        && found
            .is_none_or(|found| found == told.ty || matches!((told.ty, found), (Numeric, BigInt) | (Timestamp, Date)))
}

/// What it takes to read cells as the database gives them.
struct Stored<'p> {
    calendar: Calendar,
    masked: Vec<bool>,
    access: &'p DataAccess,
}

impl Stored<'_> {
    /// `None` for a cell that is not of this type.
    fn shown<'c>(&self, cell: &'c Cell<'_>, ty: ColumnType, is_masked: bool) -> Option<Cell<'c>> {
        Some(match (cell, ty) {
            (Cell::Null, _) => Cell::Null,
            _ if is_masked => self.value(datum(cell)?)?.masked(|text| self.access.substitute(text)).into(),
            (Cell::Text(text), ColumnType::Text) => Cell::Text(text.as_ref().into()),
            (Cell::Number(digits), ColumnType::Numeric) => Cell::Number(digits.as_ref().into()),
            (Cell::Number(digits), ColumnType::BigInt) => Cell::Integer(digits.parse().ok()?),
            (Cell::Integer(number), ColumnType::BigInt) => Cell::Integer(*number),
            (Cell::Integer(number), ColumnType::Numeric) => Cell::Number(number.to_string().into()),
            (Cell::DateTime(date), ColumnType::Timestamp) => Cell::DateTime(self.calendar.shown(*date)),
            (Cell::DateTime(date), ColumnType::Date) => {
                Cell::Text(self.calendar.shown(*date).date().to_string().into())
            }
            (Cell::Bool(_) | Cell::Binary(_), ColumnType::Boolean) => Cell::Bool(datum(cell)?.is_true()),
            (Cell::Binary(id), ColumnType::Uuid) => Cell::Text(to_uuid(id[..].try_into().ok()?).to_string().into()),
            (Cell::Binary(bytes), ColumnType::Bytea) => Cell::Binary(bytes.as_ref().into()),
            _ => return None,
        })
    }

    fn value(&self, datum: Datum) -> Option<Value> {
        Some(match datum {
            Datum::Null => Value::Null,
            Datum::Bool(flag) => Value::Boolean(flag),
            Datum::Number(number) => Value::Number(number),
            Datum::Text(text) => Value::String(text),
            Datum::Date(date) => Value::Date(self.calendar.shown(date)),
            Datum::Binary(id) => Value::Uuid(to_uuid(id.try_into().ok()?)),
        })
    }
}

/// A cell of a 1C query's answer.
fn flattened<'c>(cell: &'c Cell<'_>, ty: ColumnType) -> Option<Cell<'c>> {
    let text = |text: String| Cell::Text(text.into());
    Some(match cell {
        Cell::Value(value) => match &**value {
            Value::Undefined => Cell::Null,
            Value::Reference(reference) => reference.text.as_deref().map_or(Cell::Null, |text| Cell::Text(text.into())),
            Value::Type(name) => Cell::Text(name.into()),
            other => text(serde_json::to_string(other).ok()?),
        },
        Cell::Bool(flag) if ty == ColumnType::Text => text(flag.to_string()),
        Cell::Number(digits) if ty == ColumnType::Text => Cell::Text(digits.as_ref().into()),
        Cell::DateTime(date) if ty == ColumnType::Text => text(date.to_string()),
        other => other.clone(),
    })
}

struct Typed<'p> {
    sink: &'p mut dyn Sink,
    columns: Vec<ResultColumn>,
    /// `None` for the answer of a 1C query.
    stored: Option<Stored<'p>>,
    rows_left: Option<u64>,
    /// The one row past the limit has come.
    has_more: bool,
    fault: Option<Problem>,
}

impl Sink for Typed<'_> {
    fn remarks(&mut self, remarks: Remarks) {
        self.sink.remarks(remarks);
    }
}

#[async_trait]
impl RowSink for Typed<'_> {
    fn mark_dirty(&mut self) {
        self.sink.mark_dirty();
    }

    fn columns(&mut self, found: &[Column]) {
        if self.stored.is_none() && TablesPlan::columns_of(found) != self.columns {
            self.fault = Some(changed_columns());
        }
        let column = |column: &ResultColumn| Column { name: column.name.clone(), type_name: column.ty.name().into() };
        self.sink.columns(&Vec::from_iter(self.columns.iter().map(column)));
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        if self.fault.is_some() {
            return Flow::Stop;
        }
        if self.rows_left == Some(0) {
            // It is the last, and a statement that ends by itself leaves its connection fit for the next.
            self.has_more = true;
            return Flow::Continue;
        }
        self.rows_left = self.rows_left.map(|rows| rows - 1);
        let mut shown = Vec::with_capacity(cells.len());
        for (index, (cell, column)) in cells.iter().zip(&self.columns).enumerate() {
            let cell = match &self.stored {
                Some(stored) => stored.shown(cell, column.ty, stored.masked[index]),
                None => flattened(cell, column.ty),
            };
            let Some(cell) = cell else {
                let message = format!("a value of the column {} does not fit {}", column.name, column.ty.name());
                self.fault = Some(Problem::new(Code::QueryFailed, message, "Cast it to numeric or text."));
                return Flow::Stop;
            };
            shown.push(cell);
        }
        self.sink.row(&shown)
    }

    async fn flush(&mut self) -> bool {
        self.sink.flush().await
    }
}
