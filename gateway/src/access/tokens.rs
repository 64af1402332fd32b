//! Named tokens. Only their hashes are stored.

use chrono::{DateTime, Utc};
use onegate_base::{Code, Problem, Result};
use onegate_state::StateDb;
use onegate_state::tokens::{self as store, StoredToken};
use sha2::{Digest, Sha256};

use super::{COMMAND_LINE, Caller, DEFAULT_TOKEN, Rights, STDIO};

/// No call is admitted on an older copy of the tokens, and a revocation waits this out.
pub(super) const TRUSTED_FOR: std::time::Duration = std::time::Duration::from_secs(1);
/// Lets secret scanners, and people, tell what a leaked string is.
const PREFIX: &str = "onegate_";
const MAX_NAME_CHARS: usize = 64;

pub type NamedToken = StoredToken<Rights>;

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
    let secret = PREFIX.to_owned() + &random_secret().map_err(Problem::internal)?;
    if store::insert(state, &digest(&secret), name, rights, expires_at).await? {
        return Ok(secret);
    }
    Err(Problem::new(Code::Conflict, format!("there is a token `{name}`"), "Revoke it, or choose another name."))
}

pub async fn list(state: &StateDb) -> Result<Vec<NamedToken>> {
    by_digest(state).await?.into_iter().map(|(_, token)| token).collect()
}

/// When it returns, no gateway accepts the token.
pub async fn revoke(state: &StateDb, name: &str) -> Result<()> {
    if store::revoke(state, name).await? {
        tokio::time::sleep(TRUSTED_FOR).await;
        return Ok(());
    }
    let nearest = onegate_base::nearest_names(name, list(state).await?.iter().map(|token| &token.name));
    Err(Problem::not_found(format!("there is no token `{name}`"), &nearest, "`onegate token list` shows them."))
}

/// Every stored token by its digest, be it in force or not. One that cannot be read fails only its own caller.
pub(super) async fn by_digest(state: &StateDb) -> Result<Vec<(String, Result<NamedToken>)>> {
    let named = |token: NamedToken| NamedToken { rights: Rights::of_named_token(token.rights), ..token };
    Ok(store::all(state).await?.into_iter().map(|(digest, token)| (digest, token.map(named))).collect())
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
