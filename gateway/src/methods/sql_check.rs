use onegate_base::Result;
use onegate_data::SqlQuery;
use onegate_policy::{Dialect, Refusal, RefusalKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::access::Scope;
use crate::api::{Call, Method};

pub struct SqlCheck;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    sql: String,
    /// The base's own by default.
    dialect: Option<Dialect>,
    /// Values of $1… or @P1…. Dates and data areas among them are checked too.
    #[serde(default)]
    params: Vec<Value>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Answer {
    allowed: bool,
    /// What is refused, or null.
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<RefusalKind>,
    /// What an allowed statement reads.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tables: Vec<String>,
    /// Why tables were judged by their names, and not by the configuration.
    #[serde(skip_serializing_if = "Option::is_none")]
    judged_by_name: Option<String>,
}

impl Method for SqlCheck {
    const NAME: &'static str = "sql.check";
    const DESCRIPTION: &'static str = "Says whether the guard allows a statement, and if not, why. Runs nothing.";
    const SCOPE: Scope = Scope::Sql;
    const ON_MCP: bool = false;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let query = SqlQuery { text: request.sql, parameters: request.params };
        let verdict = call.base()?.data.check_sql(&query, request.dialect, &call.sql_caller()).await;
        let answer = match verdict.approval {
            Ok(approved) => Answer { allowed: true, tables: approved.tables().to_vec(), ..Answer::default() },
            Err(refusal) => refusal.into(),
        };
        Ok(Answer { judged_by_name: verdict.judged_by_name.map(|cause| cause.message), ..answer })
    }
}

impl From<Refusal> for Answer {
    fn from(Refusal { kind, message, hint }: Refusal) -> Self {
        Self { reason: Some(message), hint: Some(hint), rule: Some(kind), ..Self::default() }
    }
}
