//! SQL in PostgreSQL's dialect over tables that have 1C's names.
//!
//! [`onegate_sql::read`] types the statement against the tables that `list` describes. `used` finds the columns that
//! it needs, `open` compiles a 1C query for those of each table, and `translate` puts the two together in the
//! functions of the base's own server. So rules and 1C's rights hold because a table *is* a 1C query.

mod columns;
mod functions;
mod list;
mod open;
mod translate;
mod used;

use chrono::NaiveDateTime;
use onegate_base::{Code, Parameters, Problem, Result};
use onegate_metadata::Kind;
pub use onegate_sql::read::SQLSTATE;
use onegate_sql::read::{Read, read, schemas_after_from};
use onegate_sql::{Calendar, Query, Statement, Ty, render};
use serde_json::Value as Json;

pub use self::columns::{ColumnType, ListedColumn};
pub use self::list::ListedTable;
pub use self::open::MAX_TABLES;
use self::open::Opener;
use self::translate::Translator;
use crate::tables::TABLE_KINDS;
use crate::{Base, Environment};

/// The schema of named queries.
pub const QUERIES: &str = "queries";
/// The longest statement, in bytes.
pub const MAX_STATEMENT_BYTES: usize = 256 << 10;

/// Which tables a caller's scopes open. Its rules then close some.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Offered {
    /// Those of the configuration.
    pub objects: bool,
    pub queries: Vec<SavedQuery>,
}

/// A 1C query of the operator's, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SavedQuery {
    pub name: String,
    pub description: String,
    pub text: String,
    pub parameters: Parameters,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterType {
    pub ty: ColumnType,
    /// It stands in `= ANY($1)`, and `ty` is that of its items.
    pub is_list: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResultColumn {
    pub name: String,
    pub ty: ColumnType,
}

/// A statement with what is known of its parameters.
#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub text: &'r str,
    /// Of the first parameters. With `None` or `Text`, the parameter's place decides how it is read.
    pub types: &'r [Option<ColumnType>],
    pub offered: &'r Offered,
    /// What `now()` gives.
    pub now: NaiveDateTime,
}

pub struct Compiled {
    pub statement: Statement,
    /// A column of nothing but NULL has no type.
    pub columns: Vec<(String, Option<ColumnType>)>,
    /// For each column: whether the database gives values for which substitutes must be shown.
    pub masked: Vec<bool>,
    /// The database gives dates as it stores them, and ids in the order of their stored bytes.
    pub calendar: Calendar,
    pub notes: Vec<String>,
}

/// Whether a statement reads a table such as `"Справочник"."Товары"` or `queries.sales`. It is quick for any other.
pub fn has_1c_names(sql: &str) -> bool {
    let is_schema = |word: &str| word.eq_ignore_ascii_case(QUERIES) || table_kind(word).is_some();
    let may_have = sql.match_indices('.').any(|(dot, _)| {
        let before = sql[..dot].trim_end().trim_end_matches('"');
        let word = before.rsplit(|letter: char| !letter.is_alphabetic()).next();
        word.is_some_and(|word| word.len() >= "Enum".len() && is_schema(word))
    });
    // As in `extract(year FROM document._date_time)`.
    let is_physical = |name: &str| name.starts_with('_') && name.is_ascii();
    may_have && schemas_after_from(sql).iter().any(|[schema, name]| is_schema(schema) && !is_physical(name))
}

fn table_kind(schema: &str) -> Option<Kind> {
    Kind::parse(schema).filter(|kind| TABLE_KINDS.contains(kind))
}

/// Every table that the caller can read.
pub fn list(offered: &Offered, environment: Environment, base: &mut dyn Base) -> Vec<ListedTable> {
    Opener::new(offered, environment, base).list()
}

/// The types of a statement's parameters and columns.
pub fn describe(
    request: Request,
    environment: Environment,
    base: &mut dyn Base,
) -> Result<(Vec<ParameterType>, Vec<ResultColumn>)> {
    with_stack(request.text, || {
        let mut opener = Opener::new(request.offered, environment, base);
        let mut described = request.read(None, &mut opener)?;
        let parameter = |index: usize| {
            let (declared, found) = (request.types.get(index).copied().flatten(), described.placeholders.get(index));
            let ty = declared.or_else(|| ColumnType::of(found?.ty)).unwrap_or(ColumnType::Text);
            ParameterType { ty, is_list: found.is_some_and(|found| found.is_list) }
        };
        let parameters: Vec<_> = (0..described.placeholders.len().max(request.types.len())).map(parameter).collect();
        if !parameters.is_empty() {
            // A parameter may be selected before the place that gives it a type.
            let types: Vec<_> = parameters.iter().map(|parameter| Some(parameter.ty)).collect();
            described = Request { types: &types, ..request }.read(None, &mut opener)?;
        }
        let column = |(name, ty)| ResultColumn { name, ty: ColumnType::of(ty).unwrap_or(ColumnType::Text) };
        Ok((parameters, described.columns.into_iter().map(column).collect()))
    })
}

/// The statement for the base's server. It gives at most `max_rows` rows.
pub fn compile(
    request: Request,
    values: &[Json],
    max_rows: Option<u64>,
    environment: Environment,
    base: &mut dyn Base,
) -> Result<Compiled> {
    with_stack(request.text, || {
        let mut opener = Opener::new(request.offered, environment, base);
        let Read { query, columns, aliases, .. } = request.read(Some(values), &mut opener)?;
        opener.aliases = aliases;
        let (mut query, masked) = Translator::statement(&query, &mut opener)?;
        if let Some(rows) = max_rows {
            if !query.rest.is_empty() {
                let ctes = std::mem::take(&mut query.ctes);
                query = Query { ctes, ..query.wrapped(opener.aliases.fresh()).into() };
            }
            query.first.limit = Some(query.first.limit.unwrap_or(u64::MAX).min(rows));
        }
        Ok(Compiled {
            statement: render(&query, environment.dialect(), environment.calendar())?,
            columns: columns.into_iter().map(|(name, ty)| (name, ColumnType::of(ty))).collect(),
            masked,
            calendar: environment.calendar(),
            notes: opener.notes,
        })
    })
}

impl Request<'_> {
    fn read(self, values: Option<&[Json]>, opener: &mut Opener) -> Result<Read> {
        let ty = |declared: &Option<ColumnType>| declared.map(ColumnType::ty).filter(|ty| !ty.is_text());
        let types: Vec<Ty> = self.types.iter().map(|declared| ty(declared).unwrap_or(Ty::Null)).collect();
        read(self.text, &types, values, self.now, opener)
    }
}

/// A chain such as `1 + 1 + …` is a tree as deep as it is long.
fn with_stack<T>(text: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if text.len() > MAX_STATEMENT_BYTES {
        let message = format!("the statement is longer than {MAX_STATEMENT_BYTES} bytes");
        return Err(Problem::new(Code::TooLarge, message, "Shorten it, or send a long list as `= ANY($1)`."));
    }
    stacker::grow((64 << 20) + (text.len() << 10), work)
}
