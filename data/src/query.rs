//! What a caller asks, with its parameters read.

use onegate_base::Parameters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub enum Query {
    OneC(OneCQuery),
    Sql(SqlQuery),
}

#[derive(Debug)]
pub struct OneCQuery {
    pub text: String,
    pub parameters: Parameters,
    /// `None` is the database, unless the base has only an agent.
    pub via: Option<Via>,
}

#[derive(Debug)]
pub struct SqlQuery {
    pub text: String,
    /// They stay JSON, since each is read as the type that the server gives its placeholder.
    pub parameters: Vec<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Database,
    Agent,
}
