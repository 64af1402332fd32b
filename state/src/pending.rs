//! What a caller was shown and may execute for a few minutes, by a token.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use onegate_base::{Code, Problem, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::{Row, StateDb, Statement};

const LIFETIME: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone, Copy)]
pub enum Pending<'a> {
    /// Of an edit. Whoever has its token may execute it.
    Plan { base: &'a str },
    /// Of an operation of the platform.
    Preview { base: &'a str, caller: &'a str },
}

pub struct ExecutionToken {
    pub secret: String,
    pub expires_at: DateTime<Utc>,
}

impl Pending<'_> {
    /// The state keeps only this, so reading it gives nobody a token.
    pub fn id(self, token: &str) -> String {
        let digest = Sha256::digest(token.trim());
        match self {
            Self::Plan { .. } => hex::encode(digest),
            // It becomes the id of the job.
            Self::Preview { .. } => hex::encode(&digest[..16]),
        }
    }

    /// Also forgets those that have expired.
    pub async fn keep(self, state: &StateDb, content: &impl Serialize) -> Result<ExecutionToken> {
        let now = Utc::now().trunc_subsecs(0);
        let token = ExecutionToken { secret: uuid::Uuid::new_v4().simple().to_string(), expires_at: now + LIFETIME };
        let (forget, insert) = match self {
            Self::Plan { .. } => (
                "DELETE FROM plans WHERE expires_at < $1",
                "INSERT INTO plans (base, id, expires_at, patches) VALUES ($1, $2, $3, $4)",
            ),
            Self::Preview { .. } => (
                "DELETE FROM previews WHERE expires_at < $1",
                "INSERT INTO previews (base, caller, id, expires_at, content) VALUES ($1, $2, $3, $4, $5)",
            ),
        };
        let content = serde_json::to_string(content).map_err(Problem::internal)?;
        let insert = self.keyed(insert, &token.secret).int(token.expires_at.timestamp()).text(content);
        state.batch(vec![Statement::new(forget).int(now.timestamp()), insert]).await?;
        Ok(token)
    }

    pub async fn find<T: DeserializeOwned>(self, state: &StateDb, token: &str) -> Result<T> {
        let (select, missing, hint) = match self {
            Self::Plan { .. } => (
                "SELECT patches FROM plans WHERE base = $1 AND id = $2 AND expires_at >= $3",
                "this base has no such plan; a plan",
                "Plan the edit again.",
            ),
            Self::Preview { .. } => (
                "SELECT content FROM previews WHERE base = $1 AND caller = $2 AND id = $3 AND expires_at >= $4",
                "this caller has no such preview of this base; one",
                "Call the operation again for a new one.",
            ),
        };
        let found = state.query(self.keyed(select, token).int(Utc::now().timestamp()), Row::json).await?.pop();
        found.ok_or_else(|| {
            Problem::new(Code::Conflict, format!("{missing} lasts {} minutes", LIFETIME.num_minutes()), hint)
        })
    }

    fn keyed(self, sql: &str, token: &str) -> Statement {
        let statement = match self {
            Self::Plan { base } => Statement::new(sql).text(base),
            Self::Preview { base, caller } => Statement::new(sql).text(base).text(caller),
        };
        statement.text(self.id(token))
    }
}
