//! One statement on one SQLite connection.

use chrono::{DateTime, Local, Timelike};
use onegate_base::Code;
use onegate_sql::Ty;
use onegate_sql::embedded::functions::padded;
use onegate_sql::embedded::{self, Lowered, TableColumns, number};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode};

use super::{Batch, Job, functions};
use crate::{Cell, Column, Error, MAX_ROW_BYTES, Result, SqlError};

/// About this much of a result is held before it is passed on.
const BATCH_BYTES: usize = 8 << 20;
/// How many of SQLite's steps pass between looks at the deadline.
const STEPS_BETWEEN_CHECKS: i32 = 2_000;
/// Sorts and temporary tables past this go to disk.
const CACHE_KIB: i32 = 32 << 10;

pub(super) fn lower(job: &Job, columns: &dyn Fn(&str) -> Option<TableColumns>) -> Result<Lowered> {
    // Should this engine ever read a name otherwise than the guard did, it still reaches only what the guard allowed.
    let approved =
        |name: &str| if job.statement.tables().iter().any(|table| table == name) { columns(name) } else { None };
    let now = Local::now().naive_local();
    embedded::lower(job.statement.text(), &job.params, now.with_nanosecond(0).unwrap_or(now), &approved).map_err(
        |error| match error.code {
            Code::InvalidRequest => Error::unfit_parameters(error.message),
            Code::Unsupported => Error::unsupported(format!("{}. {}", error.message, error.hint)),
            _ => Error::Sql(SqlError {
                code: "42000".into(),
                message: error.message,
                hint: Some(error.hint),
                position: None,
            }),
        },
    )
}

pub(super) fn prepare(connection: &mut Connection, job: &Job) -> rusqlite::Result<()> {
    functions::register(connection, &job.cancelled)?;
    connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES as i32)?;
    let cancelled = job.cancelled.clone();
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || cancelled.is_set()))
}

/// Runs the statement and returns its last rows. Earlier ones go to `pass_on`, which can stop it with `false`.
pub(super) fn execute(
    connection: &mut Connection,
    lowered: &Lowered,
    job: &Job,
    mut pass_on: impl FnMut(Batch) -> bool,
) -> rusqlite::Result<Batch> {
    connection.authorizer(Some(|context: AuthContext| match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Function { .. } | AuthAction::Recursive => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }))?;
    let mut statement = connection.prepare(&lowered.statement.sql)?;
    let params =
        lowered.statement.params.iter().cloned().map(functions::to_sqlite).collect::<rusqlite::Result<Vec<_>>>()?;
    let mut rows = statement.query(rusqlite::params_from_iter(params))?;
    let columns = lowered.columns.iter().map(|(name, ty)| Column { name: name.clone(), type_name: ty.name().into() });
    let (mut batch, mut bytes, mut count) = (Batch { columns: Some(columns.collect()), rows: Vec::new() }, 0, 0);
    while Some(count) != job.rows_wanted
        && let Some(row) = rows.next()?
    {
        let (mut cells, mut row_bytes) = (Vec::with_capacity(lowered.columns.len()), 0);
        for (index, (_, ty)) in lowered.columns.iter().enumerate() {
            let value = row.get_ref(index)?;
            row_bytes += value.as_bytes().map_or(0, <[u8]>::len);
            if row_bytes as u64 > MAX_ROW_BYTES {
                return Err(functions::too_big());
            }
            cells.push(
                cell(value, *ty).ok_or_else(|| {
                    functions::failure("a result is not of its type, which is a fault of the gateway")
                })?,
            );
        }
        batch.rows.push(cells);
        bytes += row_bytes + lowered.columns.len() * size_of::<Cell>();
        count += 1;
        if bytes > BATCH_BYTES {
            bytes = 0;
            if !pass_on(std::mem::take(&mut batch)) {
                break;
            }
        }
    }
    Ok(batch)
}

/// `None` for a float above all: it could only come from arithmetic that is not exact.
fn cell(value: ValueRef, ty: Ty) -> Option<Cell<'static>> {
    Some(match (value, ty) {
        (ValueRef::Null, _) => Cell::Null,
        (ValueRef::Integer(flag), Ty::Bool) => Cell::Bool(flag != 0),
        (ValueRef::Integer(seconds), Ty::Date) => Cell::DateTime(DateTime::from_timestamp(seconds, 0)?.naive_utc()),
        (ValueRef::Blob(blob), Ty::Integer | Ty::Number(_)) => {
            Cell::Number(padded(&number::decode(blob)?, ty.digits().scale.into()).into())
        }
        (ValueRef::Blob(bytes), Ty::Binary) => Cell::Binary(bytes.to_vec().into()),
        (ValueRef::Text(text), Ty::Text | Ty::FixedText) => {
            Cell::Text(String::from_utf8_lossy(text).into_owned().into())
        }
        _ => return None,
    })
}

pub(super) fn error(error: &rusqlite::Error) -> Error {
    let message = error.to_string();
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::TooBig) => return Error::too_large("a value or a row", MAX_ROW_BYTES),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            return Error::Busy("another process holds the file".into());
        }
        _ if message.contains("tables in a join") => {
            Some("A file base joins at most 64 tables in one select; split it.".into())
        }
        _ => None,
    };
    // SQLite appends the rewritten statement, which the caller never wrote.
    let message = if let rusqlite::Error::SqlInputError { msg, .. } = error { msg.clone() } else { message };
    Error::Sql(SqlError { code: "22000".into(), message, hint, position: None })
}
