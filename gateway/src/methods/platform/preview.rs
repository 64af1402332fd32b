//! Previews of operations that change a scratch base, and the tokens that start them.

use chrono::{DateTime, SubsecRound, Utc};
use onegate_base::{Code, Problem, Result};
use onegate_changes::PLAN_LIFETIME;
use onegate_changes::operations::{Arguments, Operation};
use onegate_state::{Row, Statement};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::api::Call;

#[derive(Serialize, Deserialize)]
pub struct Previewed {
    pub operation: Operation,
    pub arguments: Arguments,
    /// Of the files to load.
    pub fingerprint: Option<String>,
}

/// The id of a preview, and of the job that it starts. Reading the state thus gives nobody a token.
pub fn id_of(token: &str) -> String {
    hex::encode(&Sha256::digest(token.trim())[..16])
}

/// Gives the token and its end.
pub async fn keep(call: &Call, previewed: &Previewed) -> Result<(String, DateTime<Utc>)> {
    let (token, now) = (crate::jobs::new_id(), Utc::now().trunc_subsecs(0));
    let forget = Statement::new("DELETE FROM previews WHERE expires_at < $1").int(now.timestamp());
    let keep =
        Statement::new("INSERT INTO previews (id, caller, base, expires_at, content) VALUES ($1, $2, $3, $4, $5)")
            .text(id_of(&token))
            .text(&call.caller.name)
            .text(&call.base()?.name)
            .int((now + PLAN_LIFETIME).timestamp())
            .text(serde_json::to_string(previewed).map_err(Problem::internal)?);
    call.gateway.state.batch(vec![forget, keep]).await?;
    Ok((token, now + PLAN_LIFETIME))
}

pub async fn find(call: &Call, id: &str) -> Result<Previewed> {
    let find =
        Statement::new("SELECT content FROM previews WHERE id = $1 AND caller = $2 AND base = $3 AND expires_at >= $4");
    let find = find.text(id).text(&call.caller.name).text(&call.base()?.name).int(Utc::now().timestamp());
    call.gateway.state.query(find, Row::json).await?.pop().ok_or_else(|| {
        let message =
            format!("this caller has no such preview of this base; one lasts {} minutes", PLAN_LIFETIME.num_minutes());
        Problem::new(Code::Conflict, message, "Call the operation again for a new one.")
    })
}
