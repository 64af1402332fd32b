//! Reads one query in PostgreSQL's dialect into the typed form. Whatever cannot be typed is refused.
//!
//! Its functions are [`Op::Embedded`]. The embedded engine runs them as they are, and SQL over 1C's names has them
//! spelled for the base's own server.

mod call;
mod cast;
mod dates;
mod expression;
mod from;
mod operators;
mod query;
mod text;

use std::rc::Rc;

use chrono::NaiveDateTime;
use onegate_base::{Code, Problem, Result};
use serde_json::Value as Json;
use sqlparser::ast;

pub use self::text::schemas_after_from;
use crate::{self as sql, Alias, Aliases, Expr, Op, Ty};

/// The detail of a [`Problem`] that has PostgreSQL's code for it, where its own code says less.
pub const SQLSTATE: &str = "sqlstate";
/// Operators and subqueries. SQLite itself stops at 1,000.
const MAX_DEPTH: usize = 400;
const MAX_NODES: usize = 1_000_000;
/// As many as SQL Server selects. The other engines stop sooner.
const MAX_SELECTED_COLUMNS: usize = 4_096;
/// Those of all the tables of one FROM.
const MAX_JOINED_COLUMNS: usize = 100_000;
/// As many as PostgreSQL's protocol can give values to.
const MAX_PARAMETERS: usize = 65_535;

/// The tables that a statement may name.
pub trait Tables {
    /// Whether they are a database's own. Any others are written out later: a column of theirs is an [`Op::Output`]
    /// by its position, and [`Ty::Day`] and [`Ty::Uuid`] exist.
    fn are_stored(&self) -> bool;

    /// By the parts of its name.
    fn find(&mut self, name: &[String]) -> Result<Source>;

    /// The refusal for a column that one of the tables found so far has, and does not show.
    fn closed_column(&self, _name: &str) -> Option<Problem> {
        None
    }
}

pub struct Source {
    /// What its [`sql::FromItem::Table`] is called.
    pub key: Rc<str>,
    pub columns: Vec<(String, Ty)>,
}

/// What a statement shows of one of its parameters.
#[derive(Clone, Copy)]
pub struct Placeholder {
    /// `Null` if nothing tells it.
    pub ty: Ty,
    /// It stands in `= ANY($1)`, and `ty` is that of its items.
    pub is_list: bool,
}

pub struct Read {
    pub query: sql::Query,
    pub columns: Vec<(String, Ty)>,
    /// Their types are worked out only when no values are given.
    pub placeholders: Vec<Placeholder>,
    /// Gives aliases that the query does not have.
    pub aliases: Aliases,
}

/// `types` are those of the first parameters, with `Null` for any that its place is to decide. With no `values` the
/// statement is only described. It needs a stack of several megabytes.
pub fn read(
    sql: &str,
    types: &[Ty],
    values: Option<&[Json]>,
    now: NaiveDateTime,
    tables: &mut dyn Tables,
) -> Result<Read> {
    let written = text::parse(sql)?;
    let (aliases, scopes, ctes, sized, placeholders) = Default::default();
    let mut lowerer = Lowerer { tables, types, values, now, aliases, scopes, ctes, sized, depth: 0, placeholders };
    let lowered = lowerer.query(&written)?;
    let mut placeholders = lowerer.placeholders;
    match values {
        Some(values) if placeholders.len().max(types.len()) < values.len() => {
            let (wanted, given) = (placeholders.len(), values.len());
            return Err(unfit_parameter(format!(
                "the statement has {wanted} placeholders, and {given} values were given"
            )));
        }
        None if !placeholders.is_empty() => {
            lowered.query.replaced(&mut |node, _| {
                if let Op::Parameter(index) = node.op
                    && placeholders[index].ty == Ty::Null
                {
                    placeholders[index].ty = node.ty;
                }
                None
            });
        }
        _ => {}
    }
    let columns = lowered.columns(Alias(0)).into_iter().map(|(name, column)| (name, column.ty)).collect();
    Ok(Read { query: Rc::unwrap_or_clone(lowered.query), columns, placeholders, aliases: lowerer.aliases })
}

/// What a server too would refuse.
pub fn invalid(message: impl ToString) -> Problem {
    Problem::new(Code::QueryFailed, message, "Correct the statement.").with(SQLSTATE, "42000")
}

fn unfit_parameter(message: impl ToString) -> Problem {
    Problem::invalid(message, "Give one value for each placeholder.")
}

pub fn unsupported(construct: impl std::fmt::Display) -> Problem {
    let construct: String = construct.to_string().chars().take(80).collect();
    Problem::unsupported(
        format!("`{construct}` is not supported"),
        "Write it with plain joins, grouping, windows and common functions, or as a 1C query for data.query.",
    )
}

/// As PostgreSQL reads a name.
fn folded(name: &ast::Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_ascii_lowercase() }
}

type Columns = Vec<(String, Expr)>;

/// A query with the names of its columns.
#[derive(Clone)]
struct Named {
    query: Rc<sql::Query>,
    names: Vec<String>,
}

impl Named {
    fn columns(&self, alias: Alias) -> Columns {
        self.names.iter().cloned().zip(self.query.outputs(alias).iter().map(Expr::or_null)).collect()
    }
}

/// What a FROM clause, or a part of one, lets expressions see.
#[derive(Clone, Default)]
struct InScope {
    tables: Vec<(String, Columns)>,
    /// What unqualified names and `*` find.
    columns: Columns,
    aliases: Vec<Alias>,
}

#[derive(Default)]
struct Scope<'q> {
    in_scope: InScope,
    /// The grouping keys as written. An equal expression elsewhere is the same one, subqueries and all.
    keys: Vec<(&'q ast::Expr, Expr)>,
    windows: &'q [ast::NamedWindowDefinition],
    may_aggregate: bool,
    aggregated: bool,
}

struct Lowerer<'q> {
    tables: &'q mut dyn Tables,
    types: &'q [Ty],
    values: Option<&'q [Json]>,
    now: NaiveDateTime,
    aliases: Aliases,
    scopes: Vec<Scope<'q>>,
    ctes: Vec<(String, Alias, Named)>,
    /// Long binary columns, each with the column that has its length.
    sized: Vec<(Expr, Expr)>,
    depth: usize,
    /// Up to the greatest that is met.
    placeholders: Vec<Placeholder>,
}

impl<'q> Lowerer<'q> {
    fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(invalid(format!("the statement nests deeper than {MAX_DEPTH} levels")));
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn within<T>(&mut self, scope: Scope<'q>, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(scope);
        let result = lower(self);
        self.scopes.pop();
        result
    }

    fn scope(&mut self) -> &mut Scope<'q> {
        if self.scopes.is_empty() {
            self.scopes.push(Scope::default());
        }
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }
}
