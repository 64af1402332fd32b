//! The bearer token that a gateway has when its operator has set up no other.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use onegate_base::{Problem, Result};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::access::tokens;
use crate::gateway::Gateway;

pub const TOKEN_VARIABLE: &str = "ONEGATE_TOKEN";
/// An MCP client has a named token of its own, which is masked through every door.
pub const MCP_TOKEN_VARIABLE: &str = "ONEGATE_MCP_TOKEN";
const FILE_NAME: &str = "token";

pub struct DefaultToken {
    digest: [u8; 32],
    /// Where it is kept, unless it came from the environment.
    pub file: Option<PathBuf>,
}

impl DefaultToken {
    /// Takes the token from the environment or the state folder. The first start makes one, unless there are named ones.
    pub async fn load(gateway: &Gateway) -> Result<Option<Self>> {
        if gateway.config.http.named_tokens_only {
            return Ok(None);
        }
        if let Ok(token) = std::env::var(TOKEN_VARIABLE) {
            // A named token in the environment must not gain the default token's rights.
            return (!tokens::looks_named(token.trim())).then(|| Self::new(&token, TOKEN_VARIABLE, None)).transpose();
        }
        // A token in one replica's folder would be unknown to the others.
        if gateway.state.is_shared() {
            return Ok(None);
        }
        let file = gateway.state_dir.join(FILE_NAME);
        if !file.exists() && !tokens::list(&gateway.state).await?.is_empty() {
            return Ok(None);
        }
        let token = read_or_create(&gateway.state_dir, &file).map_err(|error| {
            Problem::invalid(
                format!("cannot keep a token in {}: {error}", file.display()),
                format!("Set {TOKEN_VARIABLE}, or point ONEGATE_STATE_DIR at a folder that you can write."),
            )
        })?;
        Self::new(&token, &file.display().to_string(), Some(file)).map(Some)
    }

    /// The token with which an MCP client of this user calls a running gateway.
    pub fn for_client(state_dir: &Path) -> Result<String> {
        let named = std::env::var(MCP_TOKEN_VARIABLE).or_else(|_| std::env::var(TOKEN_VARIABLE));
        let token = named.or_else(|_| std::fs::read_to_string(state_dir.join(FILE_NAME)));
        let missing =
            |_| Problem::invalid("there is no token to call the gateway with", format!("Set {MCP_TOKEN_VARIABLE}."));
        Ok(token.map_err(missing)?.trim().to_owned())
    }

    fn new(token: &str, origin: &str, file: Option<PathBuf>) -> Result<Self> {
        let token = token.trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Problem::invalid(
                format!("the token in {origin} is empty, or has characters that an HTTP header cannot carry"),
                "Use Latin letters and digits, or remove it and the gateway will make one.",
            ));
        }
        Ok(Self { digest: Sha256::digest(token).into(), file })
    }

    pub fn matches(&self, presented: &str) -> bool {
        Sha256::digest(presented).as_slice().ct_eq(&self.digest).into()
    }
}

fn read_or_create(folder: &Path, file: &Path) -> std::io::Result<String> {
    if !file.exists() {
        // A temporary file is its owner's alone, and of two gateways that start together only one can name it.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(tokens::random_secret()?.as_bytes())?;
        if let Err(lost) = draft.persist_noclobber(file)
            && lost.error.kind() != ErrorKind::AlreadyExists
        {
            return Err(lost.error);
        }
    }
    std::fs::read_to_string(file)
}
