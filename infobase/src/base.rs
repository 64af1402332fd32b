//! An open infobase: its stored rows, its SQL and its writer.

use std::sync::Arc;
use std::time::Duration;

use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::sql::{Gate, SPARE_CONNECTIONS};
use crate::store::watched::Watched;
use crate::{BackupCache, Transaction, Writer, backup, file, mssql, postgres, sqlite};
use crate::{Database, Error, Limits, Outcome, Privileges, Result, RowSink, RowStore, SqlEngine, TableSize};

#[derive(Debug, Clone)]
pub struct Options {
    /// The second login. The demo needs none.
    pub writer: Option<Database>,
    /// The database server's own replica, which takes callers' queries.
    pub replica: Option<Database>,
    /// Queries that run at once.
    pub concurrency: usize,
    /// Queries that may wait for their turn. More are refused.
    pub queue: usize,
    pub query_timeout: Duration,
    /// Reaching the server and logging in.
    pub connect_timeout: Duration,
    /// The longest silence from the server during the gateway's own statements.
    pub read_timeout: Duration,
    /// The longest wait for a lock that 1C holds.
    pub lock_timeout: Duration,
    /// Lets queries read uncommitted data on a SQL Server database that has no row versioning.
    pub dirty_reads: bool,
    pub backup_cache: BackupCache,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            writer: None,
            replica: None,
            concurrency: 8,
            queue: 1024,
            query_timeout: Duration::from_secs(30),
            connect_timeout: Duration::from_secs(5),
            read_timeout: Duration::from_secs(20),
            lock_timeout: Duration::from_secs(3),
            dirty_reads: false,
            backup_cache: BackupCache::default(),
        }
    }
}

impl Options {
    pub(crate) fn query_connections(&self) -> usize {
        self.concurrency.saturating_add(SPARE_CONNECTIONS)
    }
}

/// What a backend supplies.
#[derive(Clone)]
pub struct Backend {
    pub rows: Arc<dyn RowStore>,
    pub sql: Arc<dyn SqlEngine>,
    pub writer: Option<Arc<dyn Writer>>,
}

pub struct Infobase {
    database: Database,
    rows: Arc<dyn RowStore>,
    /// The same `rows`, where their server also takes the queries.
    watched: Option<Arc<Watched>>,
    sql: Gate,
    writer: Option<Arc<dyn Writer>>,
}

impl Infobase {
    /// Connects to nothing yet, so it succeeds for a base that is down. It fails only on unusable settings.
    pub fn open(database: Database, options: Options) -> Result<Self> {
        let backend = open_backend(&database, &options)?;
        let watched = watch(&database, &backend, &options);
        let backend = Backend { rows: watched.clone().map_or(backend.rows, |watched| watched), ..backend };
        let backend = match &options.replica {
            Some(replica) => crate::replica::attach(backend, &database, replica, &options)?,
            None => backend,
        };
        let watched = if options.replica.is_some() { None } else { watched };
        Ok(Self { watched, ..Self::new(database, backend, &options) })
    }

    pub fn new(database: Database, backend: Backend, options: &Options) -> Self {
        let Backend { rows, sql, writer } = backend;
        Self { database, rows, watched: None, sql: Gate::new(sql, options), writer }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    pub fn rows(&self) -> &Arc<dyn RowStore> {
        &self.rows
    }

    pub fn has_writer(&self) -> bool {
        self.writer.is_some()
    }

    /// Locks the saved tables on the writing login, having proved that it reaches the database that is being read.
    pub async fn begin_write(&self) -> Result<Box<dyn Transaction>> {
        let writer = self.writer.as_ref().ok_or_else(|| Error::unsupported("this base has no writing login"))?;
        let read = self.rows.identity().await?;
        if writer.identity().await? != read {
            return Err(Error::different_database());
        }
        writer.begin().await
    }

    /// The dialect in which callers write SQL for this base.
    pub fn dialect(&self) -> Dialect {
        if matches!(self.database, Database::MsSql(_)) { Dialect::Mssql } else { Dialect::Postgres }
    }

    /// Runs an approved read and pushes its rows to `sink`. Dropping the future cancels it on the server.
    pub async fn query(
        &self,
        statement: &ApprovedSql,
        params: &[Value],
        limits: Limits,
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        self.gate().await?.query(statement, params, limits, sink).await
    }

    /// Holds the whole of a query to one timeout, however many statements `work` runs with the limits that it is given.
    pub async fn within_timeout<T, E: From<Error>, F: Future<Output = Result<T, E>>>(
        &self,
        limits: Limits,
        work: impl FnOnce(Limits) -> F,
    ) -> Result<T, E> {
        let (timeout, started) = (self.gate().await?.timeout, limits.started.unwrap_or_else(Instant::now));
        let finished = timeout_at(started + timeout, work(Limits { started: Some(started), ..limits })).await;
        finished.map_err(|_| Error::timeout(timeout))?
    }

    /// Waits for the data of a backup that is being unpacked. Any other base has its data at once.
    pub async fn wait_for_data(&self) -> Result<()> {
        self.sql.engine.wait_until_ready().await
    }

    pub async fn facts(&self) -> Result<DatabaseFacts> {
        self.gate().await?.engine.facts().await
    }

    pub async fn privileges(&self) -> Result<Privileges> {
        self.gate().await?.engine.privileges().await
    }

    pub async fn table_sizes(&self) -> Result<Vec<TableSize>> {
        self.gate().await?.engine.table_sizes().await
    }

    async fn gate(&self) -> Result<&Gate> {
        if let Some(watched) = &self.watched {
            watched.require_answering().await?;
        }
        self.wait_for_data().await?;
        Ok(&self.sql)
    }
}

fn watch(database: &Database, backend: &Backend, options: &Options) -> Option<Arc<Watched>> {
    let is_server = matches!(database, Database::Postgres(_) | Database::MsSql(_));
    is_server.then(|| Arc::new(Watched::new(backend.rows.clone(), database.to_string(), options)))
}

fn open_backend(database: &Database, options: &Options) -> Result<Backend> {
    match (database, &options.writer) {
        (Database::Postgres(server), None) => postgres::open(server, None, options),
        (Database::Postgres(server), Some(Database::Postgres(writer))) => postgres::open(server, Some(writer), options),
        (Database::MsSql(server), None) => mssql::open(server, None, options),
        (Database::MsSql(server), Some(Database::MsSql(writer))) => mssql::open(server, Some(writer), options),
        (Database::File(path), None) => Ok(file::open(path)),
        (Database::Backup(path), None) => Ok(backup::open(path, &options.backup_cache)),
        (Database::Sqlite(path), _) => Ok(sqlite::open(path, options)),
        (Database::File(_) | Database::Backup(_), Some(_)) => {
            Err(Error::InvalidSource(format!("this {} base is read-only, so it takes no writer", database.kind())))
        }
        (_, Some(_)) => Err(Error::different_database()),
    }
}
