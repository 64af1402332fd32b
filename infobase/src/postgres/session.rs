//! A session's settings. They are set after the login and read back, since a pooler drops those of the login itself.

use std::fmt::Write;

use onegate_base::{Code, Problem};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use crate::Error;

/// Names with their values, spelled as `pg_settings` shows them: `on`, or a number of milliseconds.
pub type Settings<'a> = [(&'a str, &'a str)];

pub(super) type DriverResult<T> = Result<T, tokio_postgres::Error>;

/// Marks the server's session as one client's. A pooler's reset clears it, and another of our clients replaces it.
const OWNER: &str = "onegate.session";
/// The text that a failed [`check_sql`] puts into the server's error.
pub(super) const MOVED: &str = "onegate: another session";

/// Sets the settings, and gives the first that did not hold, with what the server has instead.
pub(super) async fn pin(client: &Client, settings: &Settings<'_>, owner: &str) -> DriverResult<Option<String>> {
    let mut sql = format!("SELECT pg_catalog.set_config('{OWNER}', '{owner}', false)");
    for (name, value) in settings {
        let _ = write!(sql, ", pg_catalog.set_config('{name}', '{value}', false)");
    }
    client.batch_execute(&sql).await?;
    // A transaction of its own shows what outlasts one.
    let names: Vec<String> = settings.iter().map(|(name, _)| format!("'{name}'")).collect();
    let sql = format!("SELECT name, setting FROM pg_catalog.pg_settings WHERE name IN ({})", names.join(", "));
    let found = rows(client, &sql).await?;
    Ok(settings.iter().find_map(|(name, wanted)| {
        let actual = found.iter().find(|row| row[0] == *name).map_or("unknown", |row| &row[1]);
        (actual != *wanted).then(|| format!("{name} is {actual} after it was set to {wanted}"))
    }))
}

/// A statement that gives no row, and fails in any session but the one that [`pin`] has set up for `owner`.
pub(super) fn check_sql(owner: &str) -> String {
    format!(
        "SELECT WHERE (CASE pg_catalog.current_setting('{OWNER}', true) WHEN '{owner}' THEN 'false' ELSE '{MOVED}' END)::bool"
    )
}

/// The server's process that ran this very statement.
pub(super) async fn process(client: &Client) -> DriverResult<String> {
    Ok(rows(client, "SELECT pg_catalog.pg_backend_pid()").await?.concat().concat())
}

/// The process that the login named. A pooler makes one up. The driver shows it only in a cancel request.
pub(super) async fn process_at_login(client: &Client) -> DriverResult<String> {
    let mut request = Vec::new();
    client.cancel_token().cancel_query_raw(tokio::io::join(tokio::io::empty(), &mut request), NoTls).await?;
    let id = request.get(8..).and_then(<[u8]>::first_chunk).copied().unwrap_or_default();
    Ok(i32::from_be_bytes(id).to_string())
}

pub(super) fn not_kept(base: &str, sign: &str) -> Error {
    let message = format!("{base} does not keep a session's settings: {sign}");
    let hint = "Connect to PostgreSQL itself, or set pool_mode = session for this database or user in the pooler.";
    Problem::new(Code::BaseUnreachable, message, hint).into()
}

/// A simple query leaves no prepared statement in a session that may be shared.
async fn rows(client: &Client, sql: &str) -> DriverResult<Vec<Vec<String>>> {
    let texts = |message| match message {
        SimpleQueryMessage::Row(row) => {
            Some((0..row.len()).map(|column| row.get(column).unwrap_or_default().to_owned()).collect())
        }
        _ => None,
    };
    Ok(client.simple_query(sql).await?.into_iter().filter_map(texts).collect())
}
