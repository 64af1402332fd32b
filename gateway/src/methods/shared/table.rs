//! The answer of a method that runs a query.

use std::borrow::Cow;

use onegate_base::{Problem, Result};
use onegate_data::{AnswerSchema, Audit, Encoding, Plan, Response, ResultFormat};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::api::{Answer, Budget, ByAudience, Call, Reply};
use crate::observe::Trace;

const DEFAULT_ROWS: ByAudience<u64> = ByAudience { model: 100, program: 1000 };

/// An answer that is already encoded.
pub struct Table(pub Reply);

impl Table {
    /// Refuses a format that the call's answer cannot carry, before any query runs. An answer with a size is text.
    pub fn checked_format(call: &Call, format: ResultFormat) -> Result<ResultFormat> {
        if call.budget != Budget::UNLIMITED && matches!(format, ResultFormat::Xlsx | ResultFormat::XlsxIds) {
            let hint = "Use `format` csv here, or download the workbook over REST.";
            return Err(Problem::invalid("a workbook is a file, and this answer can only be text", hint));
        }
        Ok(format)
    }

    pub async fn of(call: &Call, plan: Plan, format: Option<ResultFormat>, limit: Option<u64>) -> Result<Self> {
        let encoding = Encoding {
            format: Self::checked_format(call, format.unwrap_or_default())?,
            limit,
            default_limit: call.audience.choose(DEFAULT_ROWS),
            max_chars: call.budget.chars(),
        };
        onegate_data::respond(plan, encoding, call.trace.clone()).await.map(Self::from)
    }
}

impl From<Response> for Table {
    fn from(response: Response) -> Self {
        Self(match response {
            Response::Json(body) => Reply::Json(body),
            Response::Export { content_type, remarks, chunks } => {
                Reply::Stream { content_type, caveats: remarks.of_export(), chunks }
            }
        })
    }
}

impl Answer for Table {
    fn into_reply(self) -> Result<Reply> {
        Ok(self.0)
    }
}

impl JsonSchema for Table {
    fn schema_name() -> Cow<'static, str> {
        "Table".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        AnswerSchema::json_schema(generator)
    }
}

impl Audit for Trace {
    fn reads(&self, names: &str) {
        self.subject(names);
    }

    fn gave_rows(&self, rows: u64) {
        self.rows(rows);
    }
}
