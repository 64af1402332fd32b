//! Random keys that every gateway on one state must agree on.

use onegate_base::Result;

use crate::{Row, StateDb, Statement, damaged};

/// The key behind the substitutes of masked values. The first gateway that asks stores its `candidate`.
pub async fn for_masking(state: &StateDb, candidate: &str) -> Result<String> {
    let insert = "INSERT INTO shared_keys (purpose, secret) VALUES ('masking', $1) ON CONFLICT DO NOTHING";
    state.execute(Statement::new(insert).text(candidate)).await?;
    let select = Statement::new("SELECT secret FROM shared_keys WHERE purpose = 'masking'");
    state.query(select, Row::text).await?.pop().ok_or_else(|| damaged("there is no key for masking"))
}
