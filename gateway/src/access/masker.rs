//! Substitutes of masked values. They are keyed, since anyone could hash every phone number.

use hmac::{Hmac, KeyInit, Mac};
use onegate_base::{Problem, Result};
use onegate_query::MASK;
use onegate_state::{Row, StateDb, Statement};
use sha2::Sha256;

use super::tokens::random_secret;

const PURPOSE: &str = "masking";
/// Among a million values, two share a substitute once in 37 million bases.
const SHOWN_BYTES: usize = 8;

#[derive(Clone)]
pub struct Masker(Hmac<Sha256>);

impl Masker {
    /// The first gateway that needs the key makes it, and all that share the state take that one.
    pub async fn load(state: &StateDb) -> Result<Self> {
        let insert = Statement::new("INSERT INTO shared_keys (purpose, secret) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        state.execute(insert.text(PURPOSE).text(random_secret().map_err(Problem::internal)?)).await?;
        let select = Statement::new("SELECT secret FROM shared_keys WHERE purpose = $1").text(PURPOSE);
        let key = state.query(select, Row::text).await?.pop();
        let key = key.ok_or_else(|| Problem::internal("the state lost the key for masking"))?;
        Hmac::new_from_slice(key.as_bytes()).map(Self).map_err(Problem::internal)
    }

    pub fn substitute(&self, value: &str) -> String {
        let digest = self.0.clone().chain_update(value).finalize().into_bytes();
        format!("{MASK}{}", hex::encode(&digest[..SHOWN_BYTES]))
    }
}
