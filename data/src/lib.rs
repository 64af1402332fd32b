//! Runs a 1C query, SQL or a named query on a base's database or its agent. Each step has a type:
//!
//! 1. Parse. A door's JSON, or a [`NamedQuery`] with a caller's values, becomes a [`OneCQuery`] or an [`SqlQuery`].
//! 2. Plan. [`BaseData`] picks the route and applies the [`DataCaller`]'s rules, which gives a [`Plan`].
//! 3. Run. [`Plan::run`] pushes [`Remarks`], columns and rows into a [`Sink`].
//! 4. Respond. [`respond`] is the sink that encodes them in a [`ResultFormat`], as a [`Response`].

mod base;
mod describe;
mod guard;
mod named;
mod plan;
mod query;
mod respond;
mod session;
mod sink;
mod sqlstate;
mod tables;

pub use base::{BaseData, DataCaller, Settings};
pub use describe::{QueryParameter, query_completions, query_parameters};
pub use guard::Verdict;
pub use named::{FORMAT_PARAMETER, NamedQuery, NamedResults, Parameter};
pub use onegate_query::sql::{ColumnType, ListedColumn, ListedTable, ParameterType, ResultColumn};
pub use plan::{Explanation, FieldName, Plan};
pub use query::{OneCQuery, Query, SqlQuery, Via};
pub use respond::{AnswerSchema, Encoding, Response, ResultFormat, WholeResult, respond};
pub use session::{BaseUser, SessionSettings};
pub use sink::{Audit, Remarks, Sink};
pub use sqlstate::{ROUTINE, changed_columns, sqlstate};
pub use tables::{OpenTables, Prepared, is_1c_query};
