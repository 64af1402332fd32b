//! The SQL with which a database administrator creates the gateway's logins.

use std::str::FromStr;

use onegate_policy::Dialect;

use crate::{Result, SERVER_TEMPORARY_MIB};

/// PostgreSQL cuts longer names.
const MAX_LOGIN_BYTES: usize = 63;

/// A name that needs no escaping anywhere in a script.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoginName(String);

impl FromStr for LoginName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        // A Windows login is `DOMAIN\user`, and a service account's name ends in `$`.
        let stem = name.strip_suffix('$').unwrap_or(name);
        let is_plain = stem.chars().all(|letter| letter.is_alphanumeric() || "_-.\\".contains(letter));
        if is_plain && (1..=MAX_LOGIN_BYTES).contains(&name.len()) {
            return Ok(Self(name.into()));
        }
        Err(format!("a login's name is up to {MAX_LOGIN_BYTES} bytes of letters, digits, `_`, `-`, `.` and `\\`"))
    }
}

pub fn script(dialect: Dialect, reader: &LoginName, writer: Option<&LoginName>) -> Result<String> {
    let (reading, writing) = match dialect {
        Dialect::Postgres => (include_str!("postgres/grants.sql"), include_str!("postgres/grants_writer.sql")),
        Dialect::Mssql => (include_str!("mssql/grants.sql"), include_str!("mssql/grants_writer.sql")),
    };
    let writing = writer.map(|writer| writing.replace("{writer}", &writer.0));
    let reading = reading.replace("{temporary_mib}", &SERVER_TEMPORARY_MIB.to_string());
    Ok(reading.replace("{reader}", &reader.0) + &writing.unwrap_or_default())
}
