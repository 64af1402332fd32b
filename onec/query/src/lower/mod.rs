//! From the bound tree to typed SQL for one base. No name is looked for here, and no rule of the language is decided:
//! what is refused here is what the gateway cannot run exactly, or what only the values or the base can show.

mod dates;
mod dot;
mod expression;
mod from;
mod function;
mod grouping;
mod hierarchy;
mod like;
mod literal;
mod membership;
mod nested;
mod order;
mod query;
mod registers;
mod restricted;
mod scope;
mod select;
mod storage;
mod stored;
mod text;
mod totals;
pub(crate) mod value;
mod written;

use std::collections::HashMap;
use std::rc::Rc;

use onegate_sql::{self as sql, Alias, Aliases, Cte, Datum, Expr, FromItem, Select};

pub(crate) use self::dates::{calendar_date, period_start, with_years_moved};
pub(crate) use self::function::{known_integer, rounded};
pub(crate) use self::hierarchy::{Hierarchy, SiblingKey, TreeOrder};
pub(crate) use self::nested::Nested;
pub(crate) use self::query::{Lowered, Output};
use self::scope::Scope;
use self::select::Role;
pub(crate) use self::storage::Storage;
pub(crate) use self::text::uuid_text;
pub(crate) use self::totals::{Formula, TotalsPlan};
use self::value::SqlValue;
pub(crate) use self::written::{Written, text_visibility};
use crate::access::Permit;
use crate::restrict::Restrictions;
use crate::tree::{Batch, Destination};
use crate::{Base, Environment, Error, Result};

/// The most joins that dots may add to one batch.
pub const MAX_DOT_JOINS: usize = 256;
/// The most nodes in the SQL of one expression. Composite values multiply them.
const MAX_EXPRESSION_NODES: usize = 200_000;
/// The most rows of a statement that is run while compiling, such as the list of accounts.
const MAX_LOOK_UP_ROWS: usize = 20_000;
/// The most such statements for one batch.
const MAX_LOOK_UPS: usize = 200;

/// A temporary table. It is a common table expression, since the connection cannot write.
#[derive(Clone)]
struct Temporary {
    cte: Alias,
    outputs: Vec<Output>,
}

type Rows = Rc<Vec<Vec<Datum>>>;

pub(crate) struct Lowerer<'a, 'b> {
    pub storage: Storage<'a>,
    pub environment: Environment<'a>,
    permit: Permit,
    /// For a caller who is bound to 1C's roles.
    pub restrictions: Option<Restrictions<'a>>,
    pub base: &'b mut dyn Base,
    pub aliases: Aliases,
    scopes: Vec<Scope<'a>>,
    ctes: Vec<Cte>,
    /// By the statement that filled each.
    temporary: HashMap<usize, Temporary>,
    look_ups: HashMap<sql::Statement, Rows>,
    dot_joins: usize,
    row_queries: Vec<dot::RowQuery>,
    /// The work spent on writing SQL, which `MAX_STEPS` bounds.
    pub steps: usize,
    /// What the caller should know about the answer.
    pub notes: Vec<String>,
}

impl<'a, 'b> Lowerer<'a, 'b> {
    pub fn new(environment: Environment<'a>, permit: Permit, base: &'b mut dyn Base) -> Self {
        Self {
            storage: Storage { schema: environment.schema, map: environment.storage },
            environment,
            permit,
            restrictions: environment.access.session().map(Restrictions::new),
            base,
            aliases: Aliases::default(),
            scopes: Vec::new(),
            ctes: Vec::new(),
            temporary: HashMap::new(),
            look_ups: HashMap::new(),
            dot_joins: 0,
            row_queries: Vec::new(),
            steps: 0,
            notes: Vec::new(),
        }
    }

    /// The last query of a batch that has no errors, with the temporary tables that come before it.
    pub fn batch(&mut self, batch: &Batch<'a>) -> Result<Lowered> {
        self.notes.clone_from(&batch.notes);
        let mut last = None;
        for (index, statement) in batch.statements.iter().enumerate() {
            if statement.destination == Destination::Answer {
                last = Some(self.query(&statement.query, Role::Answer)?);
                if index + 1 < batch.statements.len() {
                    self.note("Only the last query of a batch is answered.");
                }
            } else {
                let rows = self.query(&statement.query, Role::Temporary)?;
                last = Some(self.store(rows, index, statement.destination)?);
            }
        }
        let mut last = last.ok_or_else(|| Error::invalid("the batch has no query"))?;
        last.query.ctes.clone_from(&self.ctes);
        query::drop_left_out(&mut last.outputs);
        Ok(last)
    }

    /// Fills a temporary table. As in the platform, the statement's own result is its number of rows.
    fn store(&mut self, rows: Lowered, statement: usize, destination: Destination) -> Result<Lowered> {
        let added = self.add_cte(rows.query);
        let mut table = Temporary { cte: added, outputs: rows.outputs };
        if let Destination::Table(earlier) = destination {
            let all = self.appended(&self.temporary(earlier)?.clone(), &table)?;
            table = Temporary { cte: self.add_cte(all.query), outputs: all.outputs };
        }
        self.temporary.insert(statement, table);
        let count = Select::new(Vec::new(), FromItem::Cte(added, self.aliases.fresh()));
        Ok(Lowered::of(count, vec![("Количество".into(), SqlValue::scalar(Expr::count_rows()))]))
    }

    fn temporary(&self, statement: usize) -> Result<&Temporary> {
        self.temporary.get(&statement).ok_or_else(unbound)
    }

    fn add_cte(&mut self, query: sql::Query) -> Alias {
        let name = self.aliases.fresh();
        self.ctes.push(Cte { name, query: Rc::new(query), recursive: false });
        name
    }

    fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Runs a statement of ours, and fails if it has more than `max_rows` rows.
    pub fn fetch(&mut self, query: &sql::Query, max_rows: usize, what: &str) -> Result<Vec<Vec<Datum>>> {
        self.rows_of(&self.statement(query)?, max_rows, what)
    }

    fn rows_of(&mut self, statement: &sql::Statement, max_rows: usize, what: &str) -> Result<Vec<Vec<Datum>>> {
        let rows = self.base.run(statement, max_rows + 1)?;
        if rows.len() > max_rows {
            return Err(Error::limit(format!("{what} would need more than {max_rows} rows")).hint("Narrow the query."));
        }
        Ok(rows)
    }

    pub fn statement(&self, query: &sql::Query) -> Result<sql::Statement> {
        Ok(sql::render(query, self.environment.dialect(), self.environment.calendar())?)
    }

    /// Asks the database something that decides what SQL is written. `build` numbers its sources afresh, so the
    /// same question is recognised and asked once.
    fn look_up(&mut self, build: impl FnOnce(&mut Self) -> Result<sql::Query>) -> Result<Rows> {
        let outer = std::mem::take(&mut self.aliases);
        let query = build(self);
        self.aliases = outer;
        let statement = self.statement(&query?)?;
        if let Some(rows) = self.look_ups.get(&statement) {
            return Ok(rows.clone());
        }
        if self.look_ups.len() == MAX_LOOK_UPS {
            return Err(Error::limit(format!("preparing the query takes more than {MAX_LOOK_UPS} look-ups"))
                .hint("Give references with their types, as answers do."));
        }
        let rows = Rc::new(self.rows_of(&statement, MAX_LOOK_UP_ROWS, "preparing the query")?);
        self.look_ups.insert(statement, rows.clone());
        Ok(rows)
    }
}

/// For what only a tree with errors has.
fn unbound() -> Error {
    Error::unsupported("this part of the query")
}
