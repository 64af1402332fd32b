//! The self-check: what the reading login can do beyond reading.

use super::connection::Connection;
use super::record::Record;
use super::tempdb;
use crate::{Privileges, Result};

/// Effective permissions, so roles, Windows groups and `DENY` count. A right to one column overrides a `DENY` on its
/// table, and shows only in `sys.database_permissions`.
const SQL: &str = "\
    SELECT IS_SRVROLEMEMBER(N'sysadmin'), IS_MEMBER(N'db_owner'), \
    HAS_PERMS_BY_NAME(N'dbo.v8users', N'OBJECT', N'SELECT', N'Data', N'COLUMN'), \
    HAS_PERMS_BY_NAME(N'dbo', N'SCHEMA', N'SELECT');\n\
    SELECT permission_name FROM sys.fn_my_permissions(NULL, N'SERVER');\n\
    SELECT permission_name FROM sys.fn_my_permissions(NULL, N'DATABASE');\n\
    SELECT o.name FROM sys.objects AS o \
    CROSS APPLY (SELECT QUOTENAME(SCHEMA_NAME(o.schema_id)) + N'.' + QUOTENAME(o.name) AS path) AS n \
    WHERE o.type IN ('U', 'V') AND (HAS_PERMS_BY_NAME(n.path, N'OBJECT', N'INSERT') = 1 \
    OR HAS_PERMS_BY_NAME(n.path, N'OBJECT', N'UPDATE') = 1 OR HAS_PERMS_BY_NAME(n.path, N'OBJECT', N'DELETE') = 1 \
    OR HAS_PERMS_BY_NAME(n.path, N'OBJECT', N'ALTER') = 1 OR o.object_id IN (\
    SELECT major_id FROM sys.database_permissions WHERE class = 1 AND minor_id > 0 AND type = 'UP' \
    AND HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(major_id)) + N'.' + QUOTENAME(OBJECT_NAME(major_id)), \
    N'OBJECT', N'UPDATE', COL_NAME(major_id, minor_id), N'COLUMN') = 1)) ORDER BY o.name;\n\
    SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID(N'dbo') \
    AND HAS_PERMS_BY_NAME(N'dbo.' + QUOTENAME(name), N'OBJECT', N'SELECT') = 0 ORDER BY name";

/// With the permissions named `VIEW …`, these change nothing. Any other, a future one included, is unsafe.
const HARMLESS: [&str; 8] = [
    "CONNECT",
    "CONNECT SQL",
    "CONNECT ANY DATABASE",
    "SELECT",
    "SELECT ALL USER SECURABLES",
    "REFERENCES",
    "SHOWPLAN",
    "UNMASK",
];

pub(super) async fn check(connection: &mut Connection) -> Result<Privileges> {
    let results = connection.batch(SQL).await?;
    let [roles, server, database, writable, unreadable] =
        <[_; 5]>::try_from(results).map_err(|_| connection.endpoint().unreachable("a result is missing"))?;
    let flag = |column| roles.first().map_or(Ok(None), |record| record.optional(column)).map(|set| set == Some(true));
    let unsafe_because = if flag(0)? {
        vec!["is a member of sysadmin".into()]
    } else {
        let database = if flag(1)? {
            vec![Some("is a member of db_owner".into())]
        } else {
            vec![powers(&database, "database")?, sample(&texts(&writable)?).map(|names| format!("can write {names}"))]
        };
        database.into_iter().chain([powers(&server, "server")?]).flatten().collect()
    };
    let mut unreadable_tables = texts(&unreadable)?;
    if !flag(3)? {
        // The catalogue hides them from this login, so they cannot be named.
        unreadable_tables.insert(0, "the tables that were not granted to it one by one".into());
    }
    let is_watched = tempdb::pages(connection, 0).await?.is_some();
    let can_fill_disk = (!is_watched).then(|| "the login cannot run master.dbo.onegate_tempdb_pages".to_owned());
    Ok(Privileges { unsafe_because, reads_credentials: flag(2)?, unreadable_tables, can_fill_disk })
}

fn powers(permissions: &[Record], scope: &str) -> Result<Option<String>> {
    let mut names = texts(permissions)?;
    names.retain(|name| !name.starts_with("VIEW ") && !HARMLESS.contains(&name.as_str()));
    Ok(sample(&names).map(|names| format!("has {names} on the {scope}")))
}

fn sample(names: &[String]) -> Option<String> {
    const SHOWN: usize = 3;
    let shown = names.chunks(SHOWN).next()?.join(", ");
    Some(if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown })
}

fn texts(records: &[Record]) -> Result<Vec<String>> {
    records.iter().map(|record| record.get(0)).collect()
}
