//! Stops a statement that fills `tempdb`. Before its 2025 version SQL Server has no such bound of its own.
//!
//! Only `VIEW SERVER STATE` shows what a session has there, and it would also show all of 1C's statements. So the
//! grants create a signed procedure that tells this one number.

use std::time::Duration;

use tiberius::ColumnData;

use super::connection::Connection;
use super::pool::Pool;
use crate::{Error, Result, SERVER_TEMPORARY_MIB};

const SQL: &str = "EXEC master.dbo.onegate_tempdb_pages @P1";
const PAGES_IN_MIB: u64 = 128;
/// A statement that ends sooner costs no look at all.
const INTERVAL: Duration = Duration::from_millis(500);

/// The pages that a session's running request holds, or `None` if the login cannot find out.
pub(super) async fn pages(connection: &mut Connection, session: i64) -> Result<Option<u64>> {
    match connection.fetch(SQL, &[ColumnData::I64(Some(session))]).await {
        Ok(records) => records.first().map_or(Ok(None), |record| Ok(Some(record.optional(0)?.unwrap_or(0)))),
        Err(Error::Sql(_) | Error::Permission(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

/// Ends only when the session has passed the bound.
pub(super) async fn overflow(own: &Pool, session: i64) -> Error {
    loop {
        tokio::time::sleep(INTERVAL).await;
        match async { pages(&mut *own.lease().await?, session).await }.await {
            Ok(Some(pages)) if pages > SERVER_TEMPORARY_MIB * PAGES_IN_MIB => {
                return Error::fills_disk(format!("it took more than {SERVER_TEMPORARY_MIB} MiB of tempdb"));
            }
            // `doctor` fails such a login.
            Ok(None) => return std::future::pending().await,
            Ok(Some(_)) | Err(_) => {}
        }
    }
}
