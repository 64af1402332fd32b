//! Callers' queries on the database server's own replica. Stored rows and edits never come here.

use std::sync::Arc;

use async_trait::async_trait;
use onegate_policy::{ApprovedSql, DatabaseFacts, Dialect};
use serde_json::Value;

use crate::{Backend, Database, Delivery, Error, Options, Privileges, Result, RowStore, Server, SqlEngine, TableSize};
use crate::{mssql, postgres};

/// The backend of `database`, with its SQL moved to `replica`.
pub(crate) fn attach(primary: Backend, database: &Database, replica: &Database, options: &Options) -> Result<Backend> {
    let opened = match (database, replica) {
        (Database::Postgres(_), Database::Postgres(server)) => Some(postgres::open(server, None, options)?),
        (Database::MsSql(_), Database::MsSql(server)) => {
            Some(mssql::open(&Server { read_only_intent: true, ..server.clone() }, None, options)?)
        }
        _ => None,
    };
    let Some(Backend { rows, sql, .. }) = opened else {
        return Err(Error::InvalidSource("`replica` must be a database server of the same kind as `source`".into()));
    };
    let primary_sql = primary.sql;
    let replica = Replica { name: replica.to_string(), rows, sql, primary_rows: primary.rows.clone(), primary_sql };
    Ok(Backend { sql: Arc::new(replica), ..primary })
}

struct Replica {
    name: String,
    rows: Arc<dyn RowStore>,
    sql: Arc<dyn SqlEngine>,
    primary_rows: Arc<dyn RowStore>,
    primary_sql: Arc<dyn SqlEngine>,
}

impl Replica {
    /// Names and rules are resolved in the primary's configuration, so they hold only for a database that has it too.
    async fn require_same_base(&self) -> Result<()> {
        if self.rows.identity().await?.key != self.primary_rows.identity().await?.key {
            let cause = "it is not a physical replica of the database in `source`".into();
            return Err(Error::Unreachable { base: self.name.clone(), cause });
        }
        if applied(&*self.rows).await? != applied(&*self.primary_rows).await? {
            return Err(Error::Busy(format!("its replica {} has not caught up with its configuration", self.name)));
        }
        Ok(())
    }
}

async fn applied(rows: &dyn RowStore) -> Result<Vec<crate::Fingerprint>> {
    let probe = rows.probe().await?;
    Ok(probe.extensions.iter().map(|extension| extension.active).chain([probe.active]).collect())
}

#[async_trait]
impl SqlEngine for Replica {
    fn dialect(&self) -> Dialect {
        self.sql.dialect()
    }

    /// It is asked for after each apply, before any query by the new names.
    async fn facts(&self) -> Result<DatabaseFacts> {
        self.require_same_base().await?;
        self.sql.facts().await
    }

    async fn run(&self, statement: &ApprovedSql, params: &[Value], out: &mut Delivery<'_>) -> Result<()> {
        self.sql.run(statement, params, out).await
    }

    async fn privileges(&self) -> Result<Privileges> {
        self.require_same_base().await?;
        self.sql.privileges().await
    }

    /// A standby keeps no running statistics.
    async fn table_sizes(&self) -> Result<Vec<TableSize>> {
        self.primary_sql.table_sizes().await
    }
}
