//! From the syntax tree to the typed form: names become tables and columns, and values get their types.

mod constant;
mod dates;
mod dot;
mod expression;
mod from;
mod function;
mod like;
mod membership;
mod order;
mod parameter;
mod path;
mod query;
mod registers;
mod scope;
mod select;
mod stored;
mod totals;

use std::collections::HashMap;
use std::rc::Rc;

use onegate_metadata::{Kind, Uuid};
pub(crate) use order::main_text;
pub use parameter::MAX_PARAMETER_VALUES;
pub(crate) use query::{Nested, Output, Resolved};
pub(crate) use totals::{Formula, TotalsPlan};

use self::scope::Scope;
use crate::schema::{Entity, Schema};
use crate::sql::{self, Alias, Aliases, Cte, Datum, Expr, Select, Source};
use crate::syntax::ast::{Destination, Statement};
use crate::syntax::words::fold;
use crate::value::Value;
use crate::{Base, Engine, Environment, Error, ErrorKind, Parameters, Result};

/// The most joins that dots may add to one batch.
pub const MAX_DOT_JOINS: usize = 256;
/// The most nodes in the SQL of one expression. Composite values multiply them.
const MAX_EXPRESSION_NODES: usize = 200_000;
/// The most rows of a statement that is run while compiling, such as the list of accounts.
const MAX_PROBE_ROWS: usize = 20_000;
/// The most such statements for one batch.
const MAX_PROBES: usize = 200;
/// The most expressions that are resolved for one batch. МЕЖДУ, ВЫБОР and virtual tables resolve some several times.
const MAX_STEPS: usize = 300_000;

/// A temporary table. It is a common table expression, since the connection cannot write.
#[derive(Clone)]
struct Temporary {
    name: String,
    cte: Alias,
    outputs: Vec<Output>,
}

type Rows = Rc<Vec<Vec<Datum>>>;
/// Names with metadata ids.
type PredefinedItems = Rc<[(String, Uuid)]>;

pub(crate) struct Resolver<'a, 'b> {
    pub schema: Schema<'a>,
    /// `None` when only names are checked.
    environment: Option<Environment<'a>>,
    base: &'b mut dyn Base,
    parameters: &'a Parameters,
    pub aliases: Aliases,
    scopes: Vec<Scope<'a>>,
    ctes: Vec<Cte>,
    temporary: HashMap<String, Temporary>,
    probes: HashMap<sql::Statement, Rows>,
    predefined: HashMap<Uuid, Option<PredefinedItems>>,
    dot_joins: usize,
    lookups: Vec<dot::Lookup>,
    steps: usize,
    /// What the caller should know about the answer.
    pub notes: Vec<String>,
    /// When only names are checked: the unknown ones.
    pub findings: Vec<Error>,
}

impl<'a, 'b> Resolver<'a, 'b> {
    pub fn new(
        schema: Schema<'a>,
        environment: Option<Environment<'a>>,
        base: &'b mut dyn Base,
        parameters: &'a Parameters,
    ) -> Self {
        Self {
            schema,
            environment,
            base,
            parameters,
            aliases: Aliases::default(),
            scopes: Vec::new(),
            ctes: Vec::new(),
            temporary: HashMap::new(),
            probes: HashMap::new(),
            predefined: HashMap::new(),
            dot_joins: 0,
            lookups: Vec::new(),
            steps: 0,
            notes: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// The last query of the batch, with the temporary tables that come before it. When only names are checked,
    /// `None` means that its columns are not known.
    pub fn batch(&mut self, statements: &[Statement]) -> Result<Option<Resolved>> {
        let mut last = None;
        for statement in statements {
            match statement {
                Statement::Drop(name) => {
                    if self.temporary.remove(&fold(&name.text)).is_none() && !self.is_checking() {
                        return Err(self.unknown_table(name));
                    }
                }
                Statement::Query(query) => {
                    if last.take().is_some_and(|(_, answers)| answers) {
                        self.note("Only the last query of a batch is answered.");
                    }
                    let resolved = self.recovering(|resolver| resolver.top_query(query))?;
                    last = match (resolved, &query.first.into) {
                        (Some(resolved), Some(into)) => {
                            self.recovering(|this| this.store(resolved, into))?.map(|count| (count, false))
                        }
                        (resolved, _) => resolved.map(|resolved| (resolved, true)),
                    };
                }
            }
        }
        Ok(last.map(|(mut resolved, _)| {
            resolved.query.ctes.clone_from(&self.ctes);
            resolved
        }))
    }

    /// Makes a temporary table. As in the platform, the statement's own result is its number of rows.
    fn store(&mut self, mut resolved: Resolved, into: &Destination) -> Result<Resolved> {
        let key = fold(&into.name.text);
        let added = self.add_cte(resolved.query.clone(), false);
        let mut cte = added;
        match self.temporary.remove(&key) {
            Some(earlier) if into.append => {
                resolved =
                    self.appended(&earlier, Temporary { name: String::new(), cte, outputs: resolved.outputs })?;
                cte = self.add_cte(resolved.query, false);
            }
            // Code builds batches out of alternatives, so a name check lets the later table stand.
            Some(_) if !self.is_checking() => {
                return Err(
                    Error::invalid(format!("the temporary table {} already exists", into.name.text)).at(into.name.at)
                );
            }
            None if into.append => {
                return Err(if self.is_checking() {
                    Error::unsupported("ДОБАВИТЬ")
                } else {
                    self.unknown_table(&into.name)
                });
            }
            _ => {}
        }
        if !resolved.open {
            self.temporary.insert(key, Temporary { name: into.name.text.clone(), cte, outputs: resolved.outputs });
        }
        let count = Select::new(Vec::new(), Source::Cte(added, self.aliases.fresh()));
        Ok(Resolved::of(count, vec![("Количество".into(), Value::scalar(Expr::count_rows()))]))
    }

    fn add_cte(&mut self, query: sql::Query, recursive: bool) -> Alias {
        let name = self.aliases.fresh();
        self.ctes.push(Cte { name, query: Rc::new(query), recursive });
        name
    }

    fn unknown_table(&self, name: &crate::syntax::ast::Name) -> Error {
        let error = Error::unknown(
            format!("there is no table {}", name.text),
            &name.text,
            self.temporary.values().map(|each| &each.name),
        );
        let kinds = Kind::ALL.iter().filter(|kind| kind.is_reference() || kind.is_register());
        let objects: Vec<String> =
            kinds.filter_map(|kind| Some(self.schema.find(*kind, &name.text)?.title())).collect();
        match error.hint {
            _ if !objects.is_empty() => error.at(name.at).hint(format!("Write {}.", objects.join(" or "))),
            Some(_) => error.at(name.at),
            None => error.at(name.at).hint(
                "A table is named with its kind, as in Справочник.Товары, or made by ПОМЕСТИТЬ earlier in the batch.",
            ),
        }
    }

    fn is_checking(&self) -> bool {
        self.environment.is_none()
    }

    fn engine(&self) -> Engine {
        self.environment.map_or(Engine::Postgres, |environment| environment.engine)
    }

    /// When only names are checked, an error is recorded if it is about a name, and the check goes on.
    fn recovering<T>(&mut self, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let depth = self.scopes.len();
        match resolve(self) {
            Err(error) if self.is_checking() => {
                self.scopes.truncate(depth);
                if error.kind == ErrorKind::UnknownName && !self.findings.contains(&error) {
                    self.findings.push(error);
                }
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Runs a statement of ours, and fails if it has more than `max_rows` rows.
    pub fn fetch(&mut self, query: &sql::Query, max_rows: usize, what: &str) -> Result<Vec<Vec<Datum>>> {
        let Some(statement) = self.statement(query)? else { return Ok(Vec::new()) };
        let rows = self.base.run(&statement, max_rows + 1)?;
        if rows.len() > max_rows {
            return Err(Error::limit(format!("{what} would need more than {max_rows} rows")).hint("Narrow the query."));
        }
        Ok(rows)
    }

    pub fn statement(&self, query: &sql::Query) -> Result<Option<sql::Statement>> {
        Ok(self.environment.map(|each| sql::render(query, each.dialect(), each.calendar())).transpose()?)
    }

    pub fn base(&mut self) -> &mut dyn Base {
        self.base
    }

    /// Asks the database something that decides what SQL is written. `build` numbers its sources afresh, so the
    /// same question is recognised and asked once.
    fn probe(&mut self, build: impl FnOnce(&mut Self) -> Result<sql::Query>) -> Result<Rows> {
        let outer = std::mem::take(&mut self.aliases);
        let query = build(self);
        self.aliases = outer;
        let query = query?;
        let Some(statement) = self.statement(&query)? else { return Ok(Rows::default()) };
        if let Some(rows) = self.probes.get(&statement) {
            return Ok(rows.clone());
        }
        if self.probes.len() == MAX_PROBES {
            return Err(Error::limit(format!("preparing the query takes more than {MAX_PROBES} look-ups"))
                .hint("Give references with their types, as answers do."));
        }
        let rows = Rc::new(self.fetch(&query, MAX_PROBE_ROWS, "preparing the query")?);
        self.probes.insert(statement, rows.clone());
        Ok(rows)
    }

    /// `None` when they cannot be known.
    fn predefined_items(&mut self, entity: Entity<'a>) -> Result<Option<PredefinedItems>> {
        if let Some(known) = self.predefined.get(&entity.object.uuid) {
            return Ok(known.clone());
        }
        let mut items = Some(Vec::new());
        for view in self.schema.views(entity) {
            items = items.zip(self.base.predefined(view.set, view.object)?).map(|(all, more)| [all, more].concat());
        }
        Ok(self.predefined.entry(entity.object.uuid).or_insert(items.map(Rc::from)).clone())
    }
}
