//! The 1C query language: syntax → bind → lower.
//!
//! [`syntax`] parses a text. [`bind`] gives its names their meaning in a configuration, and makes the [`tree`] that
//! [`check`], [`reads`] and reports read. [`stream`] asks the caller's rules about that tree, lowers it to typed SQL and
//! decodes the rows. It reaches the database only through [`Base`]. [`sql`] offers the same tables to SQL.

mod access;
mod answer;
mod bind;
mod check;
mod describe;
mod environment;
mod error;
mod lower;
pub mod restrict;
pub mod sql;
pub mod syntax;
mod tables;
pub mod tree;
mod types;

pub use access::{Reads, Shown, reads};
pub use answer::{Answer, Explanation, PART_ROWS, explain, run, stream};
pub use bind::{Predefined, Purpose, bind};
pub use check::{Checked, PredefinedNames, check};
pub use describe::{ExpectedParameter, expected_parameters, names_at};
pub use environment::{Access, Base, Engine, Environment, FullAccess, MASKED_HINT, RowsInParts};
pub use error::{Error, ErrorKind, Position, Result};
pub use lower::MAX_DOT_JOINS;
pub use onegate_sql::{Calendar, Datum, Statement};
