//! Every table and field that a query could read, for a query that 1C itself will run.
//!
//! The compiler's own access rules need a query that it can compile, and this needs only one that parses. Where it
//! cannot follow a value, as through a temporary table, it assumes every type that was selected before. So it may
//! list too much, and never too little.

mod shown;
mod tables;

use std::collections::{BTreeSet, HashSet};

use onegate_metadata::{Address, Configuration, Kind, Type};

pub use self::shown::Shown;
use self::tables::{Holder, Tables};
use crate::Result;
use crate::syntax::ast::{self, Expr, ExprKind, Function, Item, Name, Query, Select, Set, Statement, TotalsMode};
use crate::syntax::{parse, with_stack};

/// A table or a field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reached {
    pub at: Address,
    /// It is a field or a constant that the configuration declares, and it can hold a string.
    pub holds_text: bool,
    pub password_mode: bool,
}

#[derive(Debug, Default)]
pub struct Reach {
    /// All that the query may use for more than a column of its answer.
    pub used: BTreeSet<Reached>,
    /// One for each column of the answer, or none if the columns cannot be told apart.
    pub columns: Vec<Shown>,
}

/// `parameters` are the types of the references among the query's parameters.
pub fn reach(text: &str, configurations: &[&Configuration], parameters: &[Type]) -> Result<Reach> {
    with_stack(text, || {
        let tables = Tables::new(configurations);
        let parameters = tables.references(parameters);
        let (selected, outputs, scopes) = (parameters.clone(), HashSet::new(), Vec::new());
        let mut walker = Walker { tables, parameters, selected, outputs, scopes, named: Vec::new() };
        let (statements, mut columns) = (parse(text)?, Vec::new());
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Query(query) if index + 1 == statements.len() => columns = walker.answered(query)?,
                Statement::Query(query) => walker.query(query)?,
                Statement::Drop(_) => {}
            }
        }
        Ok(Reach { used: walker.tables.reached, columns })
    })
}

/// The tables that a dot after a value would read.
type Holders = BTreeSet<Holder>;

struct Source {
    /// The ways to name it, folded.
    names: Vec<Vec<String>>,
    /// `None` for a subquery or a temporary table.
    holders: Option<Holders>,
}

struct Walker<'a> {
    tables: Tables<'a>,
    parameters: Holders,
    /// What the columns of subqueries and temporary tables can hold, and their folded names.
    selected: Holders,
    outputs: HashSet<String>,
    scopes: Vec<Vec<Source>>,
    /// The first name of each path so far, folded.
    named: Vec<String>,
}

impl Walker<'_> {
    fn query(&mut self, query: &Query) -> Result<()> {
        for union in &query.unions {
            self.select(&union.select)?;
            self.scopes.pop();
        }
        self.select(&query.first)?;
        self.closing_clauses(query)
    }

    /// Closes the scope of the first select.
    fn closing_clauses(&mut self, query: &Query) -> Result<()> {
        let ordered = query.order.iter().map(|order| (&order.expr, order.hierarchy || query.auto_order));
        let totals = query.totals.iter().flat_map(|totals| {
            let groups = totals.groups.iter().map(|group| (&group.expr, group.mode != TotalsMode::Items));
            totals.items.iter().map(|(expr, _)| (expr, false)).chain(groups)
        });
        for (expr, reads_table) in ordered.chain(totals) {
            let value = self.expr(expr)?;
            if reads_table {
                self.tables.present(&value)?;
            }
        }
        let sources = self.scopes.pop().into_iter().flatten();
        // With no order of its own, 1C sorts by how its tables and selected references are shown.
        if query.auto_order && query.order.is_empty() {
            let own = sources.flat_map(|source| source.holders.into_iter().flatten());
            self.tables.present(&own.chain(self.selected.iter().copied()).collect())?;
        }
        Ok(())
    }

    /// Leaves its scope open.
    fn select(&mut self, select: &Select) -> Result<()> {
        let conditions = self.open_scope(select)?;
        self.items(&select.items)?;
        self.exprs(conditions).map(drop)
    }

    /// Gives the expressions of its clauses.
    fn open_scope<'q>(&mut self, select: &'q Select) -> Result<Vec<&'q Expr>> {
        let (mut sources, mut conditions) = (Vec::new(), Vec::new());
        for source in &select.from {
            self.source(source, &mut sources, &mut conditions)?;
        }
        self.scopes.push(sources);
        Ok(conditions.into_iter().chain(&select.filter).chain(&select.group).chain(&select.having).collect())
    }

    fn source<'q>(&mut self, source: &'q ast::Source, into: &mut Vec<Source>, on: &mut Vec<&'q Expr>) -> Result<()> {
        let alias = source.alias.as_ref().map(|alias| vec![vec![fold(&alias.text)]]);
        match &source.table {
            ast::Table::Named { path, arguments } => {
                let holders = self.tables.open(path, &mut self.selected)?;
                self.scopes.push(vec![Source { names: Vec::new(), holders: holders.clone() }]);
                self.exprs(arguments.iter().flatten())?;
                self.scopes.pop();
                let written: Vec<String> = path.iter().map(|name| fold(&name.text)).collect();
                let tails = || (0..written.len()).map(|from| written[from..].to_vec()).collect();
                into.push(Source { names: alias.unwrap_or_else(tails), holders });
            }
            ast::Table::Parameter(_) => into.push(Source { names: alias.unwrap_or_default(), holders: None }),
            ast::Table::Query(query) => {
                self.query(query)?;
                into.push(Source { names: alias.unwrap_or_default(), holders: None });
            }
            ast::Table::Group(inner) => self.source(inner, into, on)?,
        }
        for join in &source.joins {
            self.source(&join.source, into, on)?;
            on.push(&join.on);
        }
        Ok(())
    }

    fn items(&mut self, items: &[Item]) -> Result<()> {
        for item in items {
            let (value, alias) = match item {
                Item::All { path, .. } => {
                    let holders = self.owners(path)?;
                    let (names, value) = self.tables.every_field(&holders)?;
                    self.outputs.extend(names);
                    (value, None)
                }
                Item::Expr { expr, alias } => {
                    let last = if let ExprKind::Path(path) = &expr.kind { path.last() } else { None };
                    let value = self.expr(expr)?;
                    let sections = value.iter().filter(|holder| holder.is_section()).copied().collect();
                    (&value | &self.tables.every_field(&sections)?.1, alias.as_ref().or(last))
                }
                Item::Nested { path, items, alias, .. } => {
                    let holders = self.owners(path)?;
                    self.scopes.push(vec![Source { names: Vec::new(), holders: Some(holders) }]);
                    self.items(items)?;
                    self.scopes.pop();
                    (Holders::new(), alias.as_ref())
                }
            };
            self.selected.extend(value);
            self.outputs.extend(alias.map(|alias| fold(&alias.text)));
        }
        Ok(())
    }

    /// The tables whose fields `path.*` lists.
    fn owners(&mut self, path: &[Name]) -> Result<Holders> {
        if !path.is_empty() {
            return self.path(path);
        }
        let sources = self.scopes.last().into_iter().flatten();
        Ok(sources.flat_map(|source| source.holders.iter().flatten()).copied().collect())
    }

    fn path(&mut self, path: &[Name]) -> Result<Holders> {
        self.named.extend(path.first().map(|name| fold(&name.text)));
        self.follow(path, None)
    }

    /// A first name may be a source's, a field's or a selected column's. Each reading is followed.
    fn follow(&mut self, path: &[Name], mut shown: Option<&mut BTreeSet<Reached>>) -> Result<Holders> {
        let words: Vec<String> = path.iter().map(|name| fold(&name.text)).collect();
        let sources = || self.scopes.iter().flatten();
        let mut readings = Vec::new();
        for source in sources() {
            for name in source.names.iter().filter(|name| words.starts_with(name)) {
                readings.push(match &source.holders {
                    Some(holders) => (holders.clone(), name.len()),
                    None if words.len() == name.len() => (Holders::new(), name.len()),
                    None => (self.selected.clone(), name.len() + 1),
                });
            }
        }
        let is_source = !readings.is_empty();
        let is_column =
            self.outputs.contains(&words[0]) || (!is_source && sources().any(|each| each.holders.is_none()));
        readings.extend(is_column.then(|| (self.selected.clone(), 1)));
        let stored: Holders = sources().flat_map(|source| source.holders.iter().flatten()).copied().collect();
        let first = match shown.as_deref_mut().filter(|_| path.len() == 1) {
            Some(shown) => self.tables.shown_field(&stored, &words[0], !is_source, shown)?,
            None => self.tables.field(&stored, &words[0], !is_source)?,
        };
        readings.push((first, 1));
        let mut value = Holders::new();
        for (holders, used) in readings {
            value.extend(match (shown.as_deref_mut(), &path[used..]) {
                (Some(shown), [through @ .., last]) => {
                    let holders = self.dots(holders, through)?;
                    self.tables.shown_field(&holders, &fold(&last.text), true, shown)?
                }
                (_, names) => self.dots(holders, names)?,
            });
        }
        Ok(value)
    }

    fn dots(&mut self, holders: Holders, names: &[Name]) -> Result<Holders> {
        names.iter().try_fold(holders, |holders, name| self.tables.field(&holders, &fold(&name.text), true))
    }

    fn exprs<'q>(&mut self, exprs: impl IntoIterator<Item = &'q Expr>) -> Result<Holders> {
        let mut value = Holders::new();
        for expr in exprs {
            value.extend(self.expr(expr)?);
        }
        Ok(value)
    }

    /// `Справочник.Товары`, or a predefined item of it.
    fn named_type(&self, path: &[Name]) -> Holders {
        let kind = path.first().and_then(|kind| Kind::parse(&kind.text));
        let named = kind.zip(path.get(1)).map(|(kind, name)| Type::reference(kind, &name.text));
        self.tables.references(named.as_slice())
    }

    fn call(&mut self, function: Function, arguments: &[Expr]) -> Result<Holders> {
        if let (Function::Value | Function::Type, [Expr { kind: ExprKind::Path(path), .. }]) = (function, arguments) {
            return Ok(self.named_type(path));
        }
        let value = self.exprs(arguments)?;
        if matches!(function, Function::Presentation | Function::RefPresentation | Function::String) {
            self.tables.present(&value)?;
        }
        Ok(if matches!(function, Function::IsNull | Function::Min | Function::Max) { value } else { Holders::new() })
    }

    fn expr(&mut self, expr: &Expr) -> Result<Holders> {
        use ExprKind::*;
        let operands: Vec<&Expr> = match &expr.kind {
            Path(path) => return self.path(path),
            Parameter(_) => return Ok(self.parameters.clone()),
            Call { function, arguments, .. } => return self.call(*function, arguments),
            Tuple(items) => return self.exprs(items),
            Dot(value, names) => return self.expr(value).and_then(|value| self.dots(value, names)),
            Cast { value, to, .. } => return self.expr(value).map(|_| self.named_type(to)),
            Case { operand, branches, otherwise } => {
                self.exprs(operand.as_deref().into_iter().chain(branches.iter().map(|(when, _)| when)))?;
                return self.exprs(branches.iter().map(|(_, then)| then).chain(otherwise.as_deref()));
            }
            In { value, set, hierarchy } => {
                let value = self.expr(value)?;
                if *hierarchy {
                    self.tables.field(&value, "ссылка", false)?;
                }
                match set {
                    Set::List(items) => items.iter().collect(),
                    Set::Query(query) => self.query(query).map(|()| Vec::new())?,
                }
            }
            Null | Undefined | Boolean(_) | Number(_) | String(_) => Vec::new(),
            Negate(value) | Not(value) | IsNull(value) | Refs(value, _) => vec![value],
            Arithmetic(_, left, right) | Compare(_, left, right) => vec![left, right],
            And(items) | Or(items) => items.iter().collect(),
            Between { value, low, high } => vec![value, low, high],
            Like { value, pattern, escape } => [&**value, pattern].into_iter().chain(escape.as_deref()).collect(),
        };
        self.exprs(operands).map(|_| Holders::new())
    }
}

fn fold(name: &str) -> String {
    onegate_base::LooseName::new(name).into()
}
