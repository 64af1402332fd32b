//! The answer to a query, in each format. `sql.query` and `data.query` share it.

mod buffered;
mod cells;
mod export;
mod rows;
mod traced;

use std::borrow::Cow;

use onegate_base::{Problem, Result};
use onegate_infobase::{Column, Limits, Outcome, RowSink};
use onegate_metadata::Address;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::buffered::MAX_ANSWER_BYTES;
use crate::api::{Answer, ByAudience, Call, Reply};

const DEFAULT_ROWS: u64 = 1000;
const DEFAULT_ROWS_FOR_MODEL: u64 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Table,
    Objects,
    Csv,
    Ndjson,
}

impl Format {
    pub fn is_export(self) -> bool {
        matches!(self, Self::Csv | Self::Ndjson)
    }
}

/// A query that is ready to run. An export outlives its call, so this owns what it needs.
pub trait RowSource: Send + Sync + 'static {
    fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> impl Future<Output = Result<Outcome>> + Send;

    /// The physical tables that it reads, for the audit.
    fn tables(&self) -> Vec<String>;

    /// The 1C field that a result column repeats.
    fn field(&self, _position: usize, _column: &Column) -> Option<FieldName> {
        None
    }

    /// The years that the dates in its rows are ahead by, if they are.
    fn year_offset(&self) -> Option<u16> {
        None
    }

    /// Whether its rows come from the database server's replica.
    fn reads_replica(&self) -> bool {
        false
    }

    /// A struct whose fields stand beside `columns` and `rows` in a JSON answer. It is asked for after `run`.
    fn notes(&self) -> impl Serialize {}
}

/// Runs `source` and encodes its rows. An export cannot say `truncated`, so it has no default limit.
pub async fn answer(call: &Call, format: Option<Format>, limit: Option<u64>, source: impl RowSource) -> Result<Table> {
    if limit == Some(0) {
        return Err(Problem::invalid("`limit` must be at least 1", "Raise `limit`, or leave it out."));
    }
    let (format, source) = (format.unwrap_or_default(), traced::Traced { source, trace: call.trace.clone() });
    if format.is_export() {
        return export::stream(format, limit, source).await.map(Table);
    }
    let limit =
        limit.unwrap_or(call.audience.choose(ByAudience { model: DEFAULT_ROWS_FOR_MODEL, program: DEFAULT_ROWS }));
    buffered::collect(call, format, limit, source).await.map(Table)
}

/// An answer that is already encoded.
pub struct Table(pub Reply);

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
        TableSchema::json_schema(generator)
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only describes what `buffered` writes")]
struct TableSchema {
    columns: Vec<ColumnHead>,
    /// Lists of cells, or objects with `format` objects
    rows: Vec<Value>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, JsonSchema)]
struct ColumnHead {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    #[serde(flatten)]
    field: Option<FieldName>,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldName {
    /// The object or tabular section whose table the column comes from
    pub object: Address,
    /// What a 1C query calls the field
    pub field: String,
}

#[derive(Serialize, JsonSchema)]
struct Summary {
    truncated: bool,
    /// How to get the rows that were left out
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
    /// The years that the base adds to the dates in the rows
    #[serde(skip_serializing_if = "Option::is_none")]
    year_offset: Option<u16>,
    /// The rows may include uncommitted data
    #[serde(skip_serializing_if = "Option::is_none")]
    dirty_reads: Option<bool>,
    /// The rows come from a replica of the database, which may lag
    #[serde(skip_serializing_if = "Option::is_none")]
    from_replica: Option<bool>,
}
