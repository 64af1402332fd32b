//! The gateway's own database. Each store here, and the journal and proposals in `changes`, writes SQL that both SQLite
//! and PostgreSQL accept, with `$1` placeholders.

pub mod audit;
mod error;
pub mod jobs;
pub mod keys;
mod pending;
mod postgres;
mod schema;
mod sqlite;
mod statement;
pub mod tokens;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use onegate_base::Result;

pub use self::error::damaged;
pub use self::pending::{ExecutionToken, Pending};
use self::postgres::Postgres;
use self::sqlite::Sqlite;
pub use self::statement::{Row, Statement};

/// Opened and migrated at its first use. A statement runs to its end even if its caller leaves.
#[derive(Clone)]
pub struct StateDb(Engine);

#[derive(Clone)]
enum Engine {
    Sqlite(Arc<Sqlite>),
    Postgres(Arc<Postgres>),
}

impl StateDb {
    pub fn in_folder(folder: &Path) -> Self {
        Self(Engine::Sqlite(Sqlite::in_folder(folder).into()))
    }

    /// `source` is written as a base's is, and its relative paths start at `folder`. It connects to nothing yet.
    pub fn in_postgres(source: &str, folder: &Path) -> Result<Self> {
        Ok(Self(Engine::Postgres(Postgres::new(source, folder)?.into())))
    }

    /// Whether gateways with other state folders may be using it.
    pub fn is_shared(&self) -> bool {
        matches!(self.0, Engine::Postgres(_))
    }

    /// A file is not there until something is stored, so that a gateway that only reads creates none.
    pub fn exists(&self) -> bool {
        match &self.0 {
            Engine::Sqlite(sqlite) => sqlite.exists(),
            Engine::Postgres(_) => true,
        }
    }

    /// Gives the number of rows changed.
    pub async fn execute(&self, statement: Statement) -> Result<usize> {
        self.batch(vec![statement]).await
    }

    /// Runs the statements in one transaction, which is on disk when this succeeds. If a connection breaks during the
    /// commit, it fails although the transaction may be there.
    pub async fn batch(&self, statements: Vec<Statement>) -> Result<usize> {
        match self.0.clone() {
            Engine::Sqlite(sqlite) => sqlite.batch(statements).await,
            Engine::Postgres(postgres) => postgres.batch(statements).await,
        }
    }

    pub async fn query<T>(&self, statement: Statement, mut read: impl FnMut(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        let rows = match self.0.clone() {
            Engine::Sqlite(sqlite) => sqlite.query(statement).await?,
            Engine::Postgres(postgres) => postgres.query(statement).await?,
        };
        rows.into_iter().map(|values| read(&mut Row(values.into_iter()))).collect()
    }
}

/// Where it is, with no password.
impl fmt::Display for StateDb {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Engine::Sqlite(sqlite) => sqlite.path.display().fmt(out),
            Engine::Postgres(postgres) => postgres.name.fmt(out),
        }
    }
}
