//! Callers' SQL: `BEGIN READ ONLY`, the statement and `ROLLBACK` in one round trip.

use std::sync::Arc;

use async_trait::async_trait;
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect};
use postgres_protocol::message::backend::{DataRowBody, Message, RowDescriptionBody};
use serde_json::Value;
use tokio_postgres::fallible_iterator::FallibleIterator;

use super::connection::{Connection, Format, Param, ReadLimits};
use super::errors::{is_another_session, server_error};
use super::pool::Pool;
use super::values::Shape;
use super::{inspect, params};
use crate::{Cell, Column, Delivery, MAX_ROW_BYTES, Privileges, Result, SqlEngine, TableSize};

/// The names of two statements that each session prepares.
const BEGIN: &str = "begin";
const ROLLBACK: &str = "rollback";
/// A query may compute in silence until the gate's deadline.
const READ_LIMITS: ReadLimits = ReadLimits { silence: None, bytes: MAX_ROW_BYTES };

pub(super) struct Engine {
    pub(super) queries: Pool,
    /// For the gateway's own looks at the catalogue.
    pub(super) own: Arc<Pool>,
}

pub(super) async fn prepare(connection: &mut Connection) -> Result<()> {
    connection.parse(BEGIN, "BEGIN READ ONLY")?;
    connection.parse(ROLLBACK, "ROLLBACK")?;
    connection.results().await.map(drop)
}

#[async_trait]
impl SqlEngine for Engine {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn facts(&self) -> Result<DatabaseFacts> {
        inspect::facts(&mut *self.own.lease().await?).await
    }

    async fn run(&self, statement: &ApprovedSql, values: &[Value], out: &mut Delivery<'_>) -> Result<()> {
        let connection = &mut *self.queries.lease().await?;
        let mut shapes = Vec::new();
        if values.iter().any(params::depends_on_type) {
            shapes = placeholder_shapes(connection, statement.text()).await?;
        }
        let texts = values.iter().enumerate().map(|(at, value)| params::text(value, shapes.get(at).copied()));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let bound: Vec<_> = texts.iter().map(|text| text.as_deref().map_or(Param::Null, Param::Text)).collect();
        let max_rows = out.rows_wanted().and_then(|rows| i32::try_from(rows).ok());

        queue_begin(connection)?;
        connection.parse("", statement.text())?;
        connection.bind("", &bound, Format::Text)?;
        connection.describe(b'P')?;
        connection.execute(max_rows)?;
        queue_prepared(connection, ROLLBACK)?;
        connection.send().await?;
        deliver(connection, max_rows, out).await
    }

    async fn privileges(&self) -> Result<Privileges> {
        inspect::privileges(&mut *self.own.lease().await?).await
    }

    async fn table_sizes(&self) -> Result<Vec<TableSize>> {
        inspect::table_sizes(&mut *self.own.lease().await?).await
    }
}

fn queue_begin(connection: &mut Connection) -> Result<()> {
    queue_prepared(connection, BEGIN)?;
    connection.queue_session_check()
}

fn queue_prepared(connection: &mut Connection, name: &str) -> Result<()> {
    connection.bind(name, &[], Format::Text)?;
    connection.execute(None)
}

async fn placeholder_shapes(connection: &mut Connection, sql: &str) -> Result<Vec<Shape>> {
    queue_begin(connection)?;
    connection.parse("", sql)?;
    connection.describe(b'S')?;
    queue_prepared(connection, ROLLBACK)?;
    connection.send().await?;
    let mut shapes = Vec::new();
    while let Some(message) = next_message(connection).await? {
        if let Message::ParameterDescription(body) = message {
            let described = body.parameters().map(|oid| Ok(connection.types.describe(oid).1)).collect();
            shapes = described.map_err(|error| connection.broken(error))?;
        }
    }
    Ok(shapes)
}

async fn deliver(connection: &mut Connection, max_rows: Option<i32>, out: &mut Delivery<'_>) -> Result<()> {
    let mut shapes = Vec::new();
    let mut received = 0;
    while let Some(message) = next_message(connection).await? {
        match message {
            Message::RowDescription(body) => {
                let columns: Vec<_>;
                (columns, shapes) = describe(connection, &body)?.into_iter().unzip();
                out.columns(&columns);
            }
            Message::DataRow(body) => {
                received += 1;
                let cells = cells(&body, &shapes).ok_or_else(|| connection.broken("a malformed row"))?;
                // After the last row that was asked for, the session ends cleanly by itself. Before it, leaving cancels.
                if !out.row(&cells).await && Some(received) != max_rows.map(i64::from) {
                    break;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// `None` at the end of the pipeline.
async fn next_message(connection: &mut Connection) -> Result<Option<Message>> {
    match connection.message(READ_LIMITS).await? {
        Message::ReadyForQuery(_) => Ok(None),
        Message::ErrorResponse(body) => {
            let error = server_error(&body, connection.endpoint());
            if is_another_session(&body) {
                connection.retire();
            }
            // If this fails too, the pool discards the session.
            let _ = roll_back(connection).await;
            Err(error)
        }
        message => Ok(Some(message)),
    }
}

/// After an error the server skips the rest of the pipeline, its ROLLBACK included.
async fn roll_back(connection: &mut Connection) -> Result<()> {
    connection.finish_reading().await?;
    queue_prepared(connection, ROLLBACK)?;
    connection.results().await.map(drop)
}

fn describe(connection: &Connection, body: &RowDescriptionBody) -> Result<Vec<(Column, Shape)>> {
    let columns = body.fields().map(|field| {
        let (type_name, shape) = connection.types.describe(field.type_oid());
        Ok((Column { name: field.name().into(), type_name: type_name.into() }, shape))
    });
    columns.collect().map_err(|error| connection.broken(error))
}

fn cells<'a>(body: &'a DataRowBody, shapes: &[Shape]) -> Option<Vec<Cell<'a>>> {
    let mut ranges = body.ranges();
    let mut cells = Vec::with_capacity(shapes.len());
    for shape in shapes {
        cells.push(match ranges.next().ok()?? {
            Some(range) => shape.cell(str::from_utf8(body.buffer().get(range)?).ok()?),
            None => Cell::Null,
        });
    }
    Some(cells)
}
