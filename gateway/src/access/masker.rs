//! The key of masked values' substitutes.

use onegate_base::{Problem, Result};
use onegate_policy::Masker;
use onegate_state::{Row, StateDb, Statement};

use super::tokens::random_secret;

const PURPOSE: &str = "masking";

/// The first gateway that needs the key makes it, and all that share the state take that one.
pub async fn load_masker(state: &StateDb) -> Result<Masker> {
    let insert = Statement::new("INSERT INTO shared_keys (purpose, secret) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    state.execute(insert.text(PURPOSE).text(random_secret().map_err(Problem::internal)?)).await?;
    let select = Statement::new("SELECT secret FROM shared_keys WHERE purpose = $1").text(PURPOSE);
    let key = state.query(select, Row::text).await?.pop();
    let key = key.ok_or_else(|| Problem::internal("the state lost the key for masking"))?;
    Masker::new(key.as_bytes()).map_err(Problem::internal)
}
