//! What the server's own catalogue says about the database and the login.

use onegate_policy::{DatabaseFacts, LiveTable};

use super::connection::Connection;
use super::layout::Layout;
use super::record::Record;
use crate::{ColumnInfo, Error, Identity, Privileges, Result, TableInfo, TableSize};

const BASE_TABLES: &str = "c.relnamespace = to_regnamespace('public') AND c.relkind IN ('r', 'p')";
const CREDENTIALS_TABLE: &str = "v8users";

/// One row for each reason. A superuser has them all, so it gets only that one. `TEMP`, and `CREATE` on `public`,
/// change no data. Anyone may update `pg_settings`, which is `SET`.
const UNSAFE_SQL: &str = "\
    WITH me AS (SELECT * FROM pg_roles WHERE rolname = current_user), \
    writable AS (SELECT c.relname::text AS name FROM pg_class c \
        WHERE c.relkind IN ('r', 'p', 'v', 'f') AND c.oid <> 'pg_settings'::regclass \
          AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE'))) \
    SELECT 'is a superuser' FROM me WHERE rolsuper \
    UNION ALL SELECT reason FROM me, LATERAL ( \
        SELECT 'can create roles' WHERE rolcreaterole \
        UNION ALL SELECT 'can start replication' WHERE rolreplication \
        UNION ALL SELECT 'can create schemas' WHERE has_database_privilege(current_database(), 'CREATE') \
        UNION ALL SELECT 'is a member of ' || r.rolname FROM pg_roles r WHERE pg_has_role(r.oid, 'MEMBER') \
            AND (r.rolsuper OR r.rolname IN ('pg_read_server_files', 'pg_write_server_files', \
                                             'pg_execute_server_program', 'pg_signal_backend')) \
        UNION ALL SELECT 'can write ' || min(name) \
                         || CASE WHEN count(*) > 1 THEN ' and ' || count(*) - 1 || ' more' ELSE '' END \
            FROM writable HAVING count(*) > 0 \
    ) found (reason) WHERE NOT rolsuper";

pub(super) async fn privileges(connection: &mut Connection) -> Result<Privileges> {
    connection.queue(UNSAFE_SQL, &[])?;
    let unreadable = format!(
        "SELECT c.relname::text FROM pg_class c WHERE {BASE_TABLES} AND NOT has_table_privilege(c.oid, 'SELECT') \
         ORDER BY 1"
    );
    connection.queue(&unreadable, &[])?;
    let credentials = format!(
        "SELECT c.relname::text FROM pg_class c WHERE {BASE_TABLES} AND c.relname = '{CREDENTIALS_TABLE}' \
         AND has_any_column_privilege(c.oid, 'SELECT')"
    );
    connection.queue(&credentials, &[])?;
    connection.queue("SELECT 'temp_file_limit is not set' WHERE current_setting('temp_file_limit') = '-1'", &[])?;
    let mut results = connection.results().await?.into_iter().map(texts);
    let mut next = || results.next().unwrap_or(Ok(Vec::new()));
    Ok(Privileges {
        unsafe_because: next()?,
        unreadable_tables: next()?,
        reads_credentials: !next()?.is_empty(),
        can_fill_disk: next()?.pop(),
    })
}

pub(super) async fn facts(connection: &mut Connection) -> Result<DatabaseFacts> {
    // A value storage is a `bytea` like any other, but a reference's name ends in `ref` or `type`.
    let tables = "SELECT c.relname::text, (SELECT string_agg(a.attname::text, ',') FROM pg_attribute a \
                      WHERE a.attrelid = c.oid AND a.atttypid = 'bytea'::regtype AND a.attname ~ '^_fld[0-9]+$') \
                  FROM pg_class c \
                  WHERE c.relnamespace = to_regnamespace('public') AND c.relkind IN ('r', 'p', 'v', 'm', 'f')";
    let table = |record: &Record| {
        let blob_columns = record.get::<Option<&str>>(1)?.into_iter().flat_map(|names| names.split(','));
        Ok(LiveTable {
            name: record.get(0)?,
            blob_columns: blob_columns.map(Into::into).collect(),
            ..LiveTable::default()
        })
    };
    let tables = connection.fetch(tables, &[]).await?.iter().map(table).collect::<Result<_>>()?;
    let layout = Layout::load(connection).await?;
    Ok(DatabaseFacts {
        tables,
        row_functions: texts(connection.fetch(DatabaseFacts::ROW_FUNCTIONS_SQL, &[]).await?)?,
        year_offset: layout.year_offset(connection).await?,
        ..DatabaseFacts::default()
    })
}

pub(super) async fn catalogue(connection: &mut Connection) -> Result<Vec<TableInfo>> {
    let sql = format!(
        "SELECT c.relname::text, a.attname::text, format_type(a.atttypid, a.atttypmod), NOT a.attnotnull \
         FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped \
         WHERE {BASE_TABLES} ORDER BY c.oid, a.attnum"
    );
    connection.queue(&sql, &[])?;
    connection.send().await?;
    let mut tables: Vec<TableInfo> = Vec::new();
    while let Some(record) = connection.next_record().await? {
        let name: &str = record.get(0)?;
        let column = ColumnInfo { name: record.get(1)?, type_name: record.get(2)?, nullable: record.get(3)? };
        match tables.last_mut() {
            Some(table) if table.name == name => table.columns.push(column),
            _ => tables.push(TableInfo { name: name.into(), columns: vec![column] }),
        }
    }
    Ok(tables)
}

/// Rows come from the running statistics, or from the last `ANALYZE` when those were lost, as after a crash.
pub(super) async fn table_sizes(connection: &mut Connection) -> Result<Vec<TableSize>> {
    let sql = format!(
        "SELECT c.relname::text, CASE WHEN pg_relation_size(c.oid) = 0 THEN 0 \
                                      WHEN c.reltuples > 0 AND pg_stat_get_live_tuples(c.oid) < c.reltuples / 2 \
                                       AND pg_stat_get_tuples_deleted(c.oid) = 0 THEN c.reltuples::int8 \
                                      ELSE nullif(pg_stat_get_live_tuples(c.oid), 0) END, \
                coalesce(pg_table_size(c.oid), 0), coalesce(pg_indexes_size(c.oid), 0) \
         FROM pg_class c WHERE {BASE_TABLES}"
    );
    let size = |record: &Record| {
        let rows = record.get::<Option<i64>>(1)?.map(i64::unsigned_abs);
        let (data_bytes, index_bytes) = (record.count(2)?, record.count(3)?);
        Ok(TableSize { table: record.get(0)?, rows, exact: rows == Some(0), data_bytes, index_bytes })
    };
    connection.fetch(&sql, &[]).await?.iter().map(size).collect()
}

/// A standby or a restored copy has its origin's system identifier, but not its start time.
pub(super) async fn identity(connection: &mut Connection) -> Result<Identity> {
    let sql = "SELECT 'postgres:' || s.system_identifier || '/' || d.oid, \
                      extract(epoch FROM pg_postmaster_start_time())::text \
               FROM pg_control_system() s, pg_database d WHERE d.datname = current_database()";
    let records = connection.fetch(sql, &[]).await?;
    let record = records.first().ok_or_else(|| Error::Corrupt("the server does not list this database".into()))?;
    Ok(Identity { key: record.get(0)?, instance: record.get(1)? })
}

fn texts(records: Vec<Record>) -> Result<Vec<String>> {
    records.iter().map(|record| record.get(0)).collect()
}
