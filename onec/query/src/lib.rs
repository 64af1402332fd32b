//! The 1C query language: parser, typed form and SQL for each engine.
//!
//! [`run`] takes a text through [`syntax`], `resolve` (names to tables and typed values) to typed SQL, and
//! decodes the rows. It reaches the database only through [`Base`].

mod answer;
mod check;
mod environment;
mod error;
mod reach;
mod resolve;
mod schema;
pub mod syntax;
mod value;

pub use answer::{Answer, Column, Explanation, MAX_ROWS, explain, run};
pub use check::{Checked, PredefinedNames, check_names};
pub use environment::{Access, Base, Engine, Environment, FullAccess, MASK, MASKED_HINT, MASKED_TYPE, Verdict};
pub use error::{Error, ErrorKind, Position, Result};
use onegate_sql as sql;
pub use onegate_sql::{Datum, Digits, Statement, Ty};
pub use reach::{Reach, Reached, Shown, reach};
pub use resolve::{MAX_DOT_JOINS, MAX_PARAMETER_VALUES};

/// A query's parameters by name.
pub type Parameters = serde_json::Map<String, serde_json::Value>;
