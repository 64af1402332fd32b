//! Named tokens. Only their hashes are stored.

use chrono::{DateTime, Utc};
use onegate_base::{Code, Problem, Result};
use onegate_state::{Row, StateDb, Statement};
use sha2::{Digest, Sha256};

use super::{COMMAND_LINE, Caller, DEFAULT_TOKEN, Rights, STDIO};

/// Lets secret scanners, and people, tell what a leaked string is.
const PREFIX: &str = "onegate_";
const MAX_NAME_CHARS: usize = 64;
const COLUMNS: &str = "name, rights, created_at, expires_at, revoked_at";

#[derive(Clone)]
pub struct NamedToken {
    pub name: String,
    pub rights: Rights,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

impl NamedToken {
    fn read(row: &mut Row) -> Result<Self> {
        let unless_never = |time: DateTime<Utc>| (time.timestamp() != 0).then_some(time);
        Ok(Self {
            name: row.text()?,
            rights: Rights::of_named_token(row.json()?),
            created_at: row.time()?,
            expires_at: unless_never(row.time()?),
            revoked_at: unless_never(row.time()?),
        })
    }

    /// Why it no longer works.
    pub fn end(&self) -> Option<String> {
        let revoked = self.revoked_at.map(|at| format!("revoked at {at}"));
        revoked.or_else(|| self.expires_at.filter(|at| *at <= Utc::now()).map(|at| format!("expired at {at}")))
    }
}

pub fn random_secret() -> std::io::Result<String> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(hex::encode(random))
}

pub fn looks_named(secret: &str) -> bool {
    secret.starts_with(PREFIX)
}

/// Gives the token itself, which cannot be had again. A name whose token has ended may be used anew.
pub async fn create(state: &StateDb, name: &str, rights: &Rights, expires_at: Option<DateTime<Utc>>) -> Result<String> {
    check_name(name)?;
    rights.check()?;
    let (secret, now) = (PREFIX.to_owned() + &random_secret().map_err(Problem::internal)?, Utc::now().timestamp());
    let ended = "DELETE FROM tokens WHERE name = $1 AND (revoked_at <> 0 OR expires_at BETWEEN 1 AND $2)";
    state.execute(Statement::new(ended).text(name).int(now)).await?;
    let insert =
        format!("INSERT INTO tokens (digest, {COLUMNS}) VALUES ($1, $2, $3, $4, $5, 0) ON CONFLICT DO NOTHING");
    let rights = serde_json::to_string(rights).map_err(Problem::internal)?;
    let insert = Statement::new(insert).text(digest(&secret)).text(name).text(rights).int(now);
    match state.execute(insert.int(expires_at.map_or(0, |at| at.timestamp()))).await? {
        0 => Err(Problem::new(
            Code::Conflict,
            format!("there is a token `{name}`"),
            "Revoke it, or choose another name.",
        )),
        _ => Ok(secret),
    }
}

pub async fn list(state: &StateDb) -> Result<Vec<NamedToken>> {
    state.query(Statement::new(format!("SELECT {COLUMNS} FROM tokens ORDER BY name")), NamedToken::read).await
}

/// When it returns, no gateway accepts the token.
pub async fn revoke(state: &StateDb, name: &str) -> Result<()> {
    let update = "UPDATE tokens SET revoked_at = CASE revoked_at WHEN 0 THEN $2 ELSE revoked_at END WHERE name = $1";
    if state.execute(Statement::new(update).text(name).int(Utc::now().timestamp())).await? > 0 {
        tokio::time::sleep(super::known_tokens::TRUSTED_FOR).await;
        return Ok(());
    }
    let nearest = onegate_base::nearest_names(name, list(state).await?.iter().map(|token| &token.name));
    Err(Problem::not_found(format!("there is no token `{name}`"), &nearest, "`onegate token list` shows them."))
}

/// Every stored token by its digest, be it in force or not. One that cannot be read fails only its own caller.
pub(super) async fn by_digest(state: &StateDb) -> Result<Vec<(String, Result<NamedToken>)>> {
    let select = Statement::new(format!("SELECT digest, {COLUMNS} FROM tokens"));
    state.query(select, |row| Ok((row.text()?, NamedToken::read(row)))).await
}

impl From<NamedToken> for Caller {
    fn from(token: NamedToken) -> Self {
        Self { name: token.name, rights: token.rights }
    }
}

pub(super) fn digest(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

/// Names go into logs, metrics and reports, so they are plain words.
fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    if !is_plain || !name.starts_with(char::is_alphanumeric) || name.chars().count() > MAX_NAME_CHARS {
        let hint =
            format!("Use up to {MAX_NAME_CHARS} letters, digits, `-`, `_` and `.`, starting with a letter or digit.");
        return Err(Problem::invalid("that cannot be a token's name", hint));
    }
    if [DEFAULT_TOKEN, STDIO, COMMAND_LINE].contains(&name) {
        return Err(Problem::invalid(format!("the audit uses `{name}` for another caller"), "Choose another name."));
    }
    Ok(())
}
