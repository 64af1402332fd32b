//! Runs a caller's statement. SQL Server has no read-only transaction, so each one is checked and rolled back.

use async_trait::async_trait;
use onegate_base::Code;
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect};
use serde_json::Value;
use tiberius::{ColumnData, QueryItem};

use super::connection::Connection;
use super::isolation::Isolation;
use super::pool::Pool;
use super::{errors, inspect, params, privileges, tempdb, values};
use crate::{Delivery, Error, Privileges, Result, SqlEngine, TableSize};

/// How often a scan without locks starts again when rows move under it before any was delivered.
const RETRIES: usize = 2;

pub(super) struct Engine {
    pub(super) queries: Pool,
    pub(super) own: Pool,
    pub(super) dirty_reads: bool,
}

/// How an answer ended.
enum End {
    Whole,
    /// The caller wants no more rows, and the server may still be sending.
    Cut,
}

impl Engine {
    /// Whether the statement would read uncommitted data. The server's own views are no data, so monitoring works
    /// on any database.
    async fn is_dirty(connection: &mut Connection, statement: &ApprovedSql) -> Result<bool> {
        if connection.isolation != Isolation::Uncommitted {
            return Ok(false);
        }
        // The operator may have switched versioning on since the session began.
        let best = Isolation::best(connection).await?;
        if best != Isolation::Uncommitted {
            return best.apply(connection).await.map(|()| false);
        }
        inspect::names_user_object(connection, &[statement.tables(), statement.functions()].concat()).await
    }
}

#[async_trait]
impl SqlEngine for Engine {
    fn dialect(&self) -> Dialect {
        Dialect::Mssql
    }

    async fn facts(&self) -> Result<DatabaseFacts> {
        inspect::facts(&mut *self.own.lease().await?).await
    }

    async fn run(&self, statement: &ApprovedSql, params: &[Value], out: &mut Delivery<'_>) -> Result<()> {
        let params = params::bind(params)?;
        let mut session = self.queries.lease().await?;
        if Self::is_dirty(&mut session, statement).await? {
            if !self.dirty_reads {
                return Err(no_row_versioning(session.endpoint().database()));
            }
            out.mark_dirty();
        }
        let id = session.id;
        let attempts = async {
            for _ in 0..RETRIES {
                match transact(&mut session, statement.text(), &params, out).await {
                    Err(error)
                        if errors::is_data_movement(&error) && out.outcome().rows == 0 && !session.is_answering() => {}
                    finished => return finished,
                }
            }
            transact(&mut session, statement.text(), &params, out).await
        };
        tokio::select! {
            finished = attempts => finished,
            overflow = tempdb::overflow(&self.own, id) => Err(overflow),
        }
    }

    async fn privileges(&self) -> Result<Privileges> {
        privileges::check(&mut *self.own.lease().await?).await
    }

    async fn table_sizes(&self) -> Result<Vec<TableSize>> {
        inspect::table_sizes(&mut *self.own.lease().await?).await
    }
}

/// Whatever it leaves unfinished, the lease cancels and closes.
async fn transact(
    connection: &mut Connection,
    sql: &str,
    params: &[ColumnData<'_>],
    out: &mut Delivery<'_>,
) -> Result<()> {
    connection.begin().await?;
    match deliver(connection, sql, params, out).await {
        Ok(End::Whole) => {
            if connection.roll_back().await? != 1 {
                connection.retire();
                return Err(not_one_read("it changed the number of open transactions"));
            }
            Ok(())
        }
        Ok(End::Cut) => {
            // The caller has all that it asked for, so a failure here costs only the session.
            if connection.cancel().await {
                connection.roll_back().await.ok();
            }
            Ok(())
        }
        Err(error) => {
            if !connection.is_answering() {
                connection.roll_back().await.ok();
            }
            Err(error)
        }
    }
}

async fn deliver(
    connection: &mut Connection,
    sql: &str,
    params: &[ColumnData<'_>],
    out: &mut Delivery<'_>,
) -> Result<End> {
    let mut answer = connection.query(sql, params).await?;
    let Some(QueryItem::Metadata(header)) = answer.next().await? else {
        drop(answer);
        connection.retire();
        return Err(not_one_read("it gave no result set"));
    };
    // The columns wait for the first row, so that an early error can still be retried.
    let mut item = answer.next().await?;
    out.columns(&values::columns(header.columns()));
    while let Some(next) = item {
        let QueryItem::Row(row) = next else { return Err(not_one_read("it gave a second result set")) };
        if !out.row(&values::cells(&row)?).await {
            return Ok(End::Cut);
        }
        item = answer.next().await?;
    }
    Ok(End::Whole)
}

fn no_row_versioning(database: &str) -> Error {
    let message =
        format!("database {database} has no row versioning, so a query would either block 1C or see uncommitted data");
    let hint = "Have its administrator run ALTER DATABASE … SET READ_COMMITTED_SNAPSHOT ON, or accept sums that can \
                be wrong with dirty_reads = true for this base.";
    Error::new(Code::Unsupported, message, hint)
}

fn not_one_read(sign: &str) -> Error {
    tracing::error!(sign, "the SQL guard allowed a statement that SQL Server did not run as one read");
    Error::unsupported(format!("the statement is not one plain read: {sign}; its session was closed"))
}
