//! The rows of named tokens. Only a token's digest is stored, and what its rights mean is the gateway's business.

use chrono::{DateTime, Utc};
use onegate_base::{Problem, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Row, StateDb, Statement};

const COLUMNS: &str = "name, rights, created_at, expires_at, revoked_at";

#[derive(Clone)]
pub struct StoredToken<R> {
    pub name: String,
    pub rights: R,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl<R> StoredToken<R> {
    /// Why it no longer works.
    pub fn end(&self) -> Option<String> {
        let revoked = self.revoked_at.map(|at| format!("revoked at {at}"));
        revoked.or_else(|| self.expires_at.filter(|at| *at <= Utc::now()).map(|at| format!("expired at {at}")))
    }
}

/// False if a token in force has that name. The name of one that has ended may be used anew.
pub async fn insert(
    state: &StateDb,
    digest: &str,
    name: &str,
    rights: &impl Serialize,
    expires_at: Option<DateTime<Utc>>,
) -> Result<bool> {
    let (now, rights) = (Utc::now().timestamp(), serde_json::to_string(rights).map_err(Problem::internal)?);
    let ended = "DELETE FROM tokens WHERE name = $1 AND (revoked_at <> 0 OR expires_at BETWEEN 1 AND $2)";
    state.execute(Statement::new(ended).text(name).int(now)).await?;
    let insert =
        format!("INSERT INTO tokens (digest, {COLUMNS}) VALUES ($1, $2, $3, $4, $5, 0) ON CONFLICT DO NOTHING");
    let insert = Statement::new(insert).text(digest).text(name).text(rights).int(now);
    Ok(state.execute(insert.int(expires_at.map_or(0, |at| at.timestamp()))).await? > 0)
}

/// False if there is no such token.
pub async fn revoke(state: &StateDb, name: &str) -> Result<bool> {
    let update = "UPDATE tokens SET revoked_at = CASE revoked_at WHEN 0 THEN $2 ELSE revoked_at END WHERE name = $1";
    Ok(state.execute(Statement::new(update).text(name).int(Utc::now().timestamp())).await? > 0)
}

/// Every token with its digest, by name, be it in force or not. One that cannot be read spoils no other.
pub async fn all<R: DeserializeOwned>(state: &StateDb) -> Result<Vec<(String, Result<StoredToken<R>>)>> {
    let select = Statement::new(format!("SELECT digest, {COLUMNS} FROM tokens ORDER BY name"));
    state.query(select, |row| Ok((row.text()?, read(row)))).await
}

fn read<R: DeserializeOwned>(row: &mut Row) -> Result<StoredToken<R>> {
    let unless_never = |time: DateTime<Utc>| (time.timestamp() != 0).then_some(time);
    Ok(StoredToken {
        name: row.text()?,
        rights: row.json()?,
        created_at: row.time()?,
        expires_at: unless_never(row.time()?),
        revoked_at: unless_never(row.time()?),
    })
}
