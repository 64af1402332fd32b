//! Walks the parsed statement. Every node and every field of a node is either understood or refused.
//!
//! Structs are taken apart without `..`, so a field that a new sqlparser adds stops the build until it is judged.

mod areas;
mod call;
mod columns;
mod dates;
mod expr;
mod from;
mod growth;
mod query;
mod scope;
mod shape;

use sqlparser::ast::{Ident, ObjectName, Query};

use self::areas::Filters;
use self::growth::Growth;
use self::scope::{Cte, FromItem, Item};
use crate::approved::Output;
use crate::lists::{mssql, postgres};
use crate::name::Name;
use crate::refusal::excerpt;
use crate::{Dialect, Guard, Parameter, Refusal, RefusalKind};

/// How many tables, subqueries in `FROM` and `WITH` queries one statement may hold.
pub const MAX_SOURCES: usize = 2000;

/// How many times in all the walk may look at a source or a column for a name. It bounds time and memory.
const MAX_LOOKUPS: usize = 4_000_000;

type Checked<T = ()> = Result<T, Refusal>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    Caller,
    Compiler,
    /// The compiler, for a value storage that holds session parameters. No caller sees the result.
    Session,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub outputs: Vec<Output>,
    pub tables: Vec<String>,
    pub functions: Vec<String>,
}

pub(crate) struct Walker<'a> {
    guard: &'a Guard,
    dialect: Dialect,
    parameters: &'a [Parameter<'a>],
    author: Author,
    /// The statement's own query, which alone may have `WITH` or a bare `ORDER BY` in T-SQL.
    outermost: Option<&'a Query>,
    /// What the `FROM` clauses around the current node have named so far, outermost first.
    sources: Vec<FromItem<'a>>,
    /// Where the sources of the innermost `SELECT` start.
    level: usize,
    sources_seen: usize,
    lookups: usize,
    ctes: Vec<Cte<'a>>,
    filters: Filters<'a>,
    growth: Growth,
    findings: Findings,
}

impl<'a> Walker<'a> {
    pub fn new(guard: &'a Guard, dialect: Dialect, parameters: &'a [Parameter<'a>], author: Author) -> Self {
        Self {
            guard,
            dialect,
            parameters,
            author,
            outermost: None,
            sources: Vec::new(),
            level: 0,
            sources_seen: 0,
            lookups: 0,
            ctes: Vec::new(),
            filters: Filters::default(),
            growth: Growth::default(),
            findings: Findings::default(),
        }
    }

    pub fn statement(mut self, query: &'a Query) -> Checked<Findings> {
        self.outermost = Some(query);
        let items = self.query(query, &[])?;
        self.check_area_filters()?;
        self.check_gathered()?;
        self.findings.outputs = items.into_iter().map(Item::into_output).collect();
        for names in [&mut self.findings.tables, &mut self.findings.functions] {
            names.sort_unstable();
            names.dedup();
        }
        Ok(self.findings)
    }

    fn on_mssql(&self) -> bool {
        self.dialect == Dialect::Mssql
    }

    fn count_source(&mut self) -> Checked<usize> {
        self.sources_seen += 1;
        if self.sources_seen > MAX_SOURCES {
            let message = format!("the statement names more than {MAX_SOURCES} tables and subqueries");
            return Err(Refusal::new(RefusalKind::Input, message, "Split it into several requests."));
        }
        Ok(self.sources_seen)
    }

    fn spend(&mut self, lookups: usize) -> Checked {
        self.lookups += lookups;
        if self.lookups > MAX_LOOKUPS {
            let hint = "Split it into several requests, or put its table's alias before each column.";
            return Err(Refusal::new(
                RefusalKind::Input,
                "the statement names too many columns of too many tables",
                hint,
            ));
        }
        Ok(())
    }

    /// The parser takes a string or a reserved word for a name where the server reads on in another way.
    fn name(&self, ident: &Ident) -> Checked<Name> {
        let reserved = if self.on_mssql() { &mssql::RESERVED } else { &postgres::RESERVED };
        match ident.quote_style {
            Some('\'') => Err(unsupported("a string in place of a name")),
            None if reserved.has_any_case(&ident.value) || ident.value.starts_with(['$', '@']) => Err(Refusal::new(
                RefusalKind::Syntax,
                format!("{} stands where a name is expected", excerpt(&ident.value).to_uppercase()),
                "Check the syntax before it. If it is a name, put it in double quotes.",
            )),
            _ => Ok(Name::new(ident, self.dialect)),
        }
    }

    /// A name after a dot or `AS`, where PostgreSQL takes any word.
    fn label(&self, ident: &Ident) -> Checked<Name> {
        let is_word = ident.quote_style.is_none() && !ident.value.starts_with('$');
        if is_word && !self.on_mssql() { Ok(Name::new(ident, self.dialect)) } else { self.name(ident) }
    }

    fn path<'i>(&self, parts: impl IntoIterator<Item = &'i Ident>) -> Checked<Vec<Name>> {
        parts
            .into_iter()
            .enumerate()
            .map(|(at, part)| if at == 0 { self.name(part) } else { self.label(part) })
            .collect()
    }

    fn object_path(&self, name: &ObjectName) -> Checked<Vec<Name>> {
        self.path(idents(name)?)
    }
}

fn idents(name: &ObjectName) -> Checked<Vec<&Ident>> {
    name.0.iter().map(|part| part.as_ident().ok_or_else(|| unsupported("a computed name"))).collect()
}

fn unsupported(construct: &str) -> Refusal {
    let hint = "Check the syntax. If it is valid, write that part in a more common form.";
    Refusal::new(RefusalKind::Syntax, format!("{construct} is not allowed"), hint)
}

fn refuse_if(found: bool, construct: &str) -> Checked {
    if found { Err(unsupported(construct)) } else { Ok(()) }
}

/// Runs a recursive step, on more stack if little is left.
fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, step)
}
