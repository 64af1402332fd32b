//! A base as tables with 1C's names: their list, and statements over them.

use std::sync::Arc;

use moka::future::Cache;
use onegate_base::{Code, ExactName, Parameters, Problem, Result};
use onegate_infobase::Limits;
use onegate_policy::CallerRules;
use onegate_query::restrict::Session;
use onegate_query::sql::{self, ColumnType, ListedTable, Offered, ParameterType, ResultColumn};
use onegate_query::{Base, Environment};
use serde_json::Value as Json;

use crate::plan::{DatabasePlan, Reads, TablesPlan};
use crate::sink::Unrecorded;
use crate::{BaseData, DataCaller, NamedQuery, OneCQuery, Plan, SqlQuery};

/// The columns of all the lists that are kept. A large configuration has some 200,000.
const MAX_KEPT_COLUMNS: u64 = 1_000_000;

/// Which tables a caller's scopes open. Its rules then close some.
pub struct OpenTables<'a> {
    /// Those of the configuration, and 1C queries.
    pub objects: bool,
    /// Those that cannot be tables are passed over.
    pub queries: Vec<(&'a String, &'a NamedQuery)>,
}

/// A statement whose types are known. It gives no right to run it.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub parameters: Vec<ParameterType>,
    pub columns: Vec<ResultColumn>,
    text: Arc<str>,
}

/// All that decides a list, besides the configuration.
type ListKey = (Offered, CallerRules, Option<Session>);

pub(crate) struct TableLists(Cache<ListKey, Arc<[ListedTable]>>);

impl Default for TableLists {
    fn default() -> Self {
        let weight = |_: &ListKey, tables: &Arc<[ListedTable]>| {
            tables.iter().map(|it| it.columns.len() as u32).sum::<u32>() + 1000
        };
        Self(Cache::builder().max_capacity(MAX_KEPT_COLUMNS).weigher(weight).build())
    }
}

/// Whether a statement starts with ВЫБРАТЬ, after any comments of 1C's.
pub fn is_1c_query(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"));
    let first = lines.next().and_then(|line| line.split(|letter: char| !letter.is_alphabetic()).next());
    first.is_some_and(|word| ExactName::same(word, "ВЫБРАТЬ"))
}

impl OpenTables<'_> {
    fn offered(&self) -> Offered {
        let queries = self.queries.iter().filter_map(|(name, query)| query.as_table(name));
        Offered { objects: self.objects, queries: queries.collect() }
    }

    /// Whether the text is a 1C query, which needs the configuration's tables.
    fn takes_as_1c(&self, text: &str) -> Result<bool> {
        let is_1c = is_1c_query(text);
        if is_1c && !self.objects {
            let message = "this caller's scopes open only named queries";
            return Err(Problem::new(Code::Forbidden, message, "Use a token with the scope `data`."));
        }
        Ok(is_1c)
    }
}

impl BaseData {
    /// The same list comes back until the configuration or the caller's rights change.
    pub async fn tables(&self, open: &OpenTables<'_>, caller: &DataCaller) -> Result<Arc<[ListedTable]>> {
        let (compiler, offered) = (self.compiler("", caller).await?, open.offered());
        let key = (offered.clone(), caller.rules.clone(), compiler.access.policy.session().cloned());
        let list = compiler.ask(move |_, environment, base| Ok(sql::list(&offered, environment, base).into()));
        compiler.guard.lists.0.try_get_with(key, Box::pin(list)).await.map_err(Arc::unwrap_or_clone)
    }

    /// One statement: SQL, or a 1C query if it starts with ВЫБРАТЬ. `declared` are the types of its first parameters.
    pub async fn prepare(
        &self,
        text: &str,
        declared: &[Option<ColumnType>],
        open: &OpenTables<'_>,
        caller: &DataCaller,
    ) -> Result<Prepared> {
        let (is_1c, compiler) = (open.takes_as_1c(text)?, self.compiler(text, caller).await?);
        let (parameters, columns) = if is_1c {
            (Vec::new(), TablesPlan::columns_of(&compiler.explain(&Unrecorded).await?.columns))
        } else {
            let (offered, types, now) = (open.offered(), declared.to_vec(), TablesPlan::now());
            let describe = move |text: &str, environment: Environment, base: &mut dyn Base| {
                sql::describe(sql::Request { text, types: &types, offered: &offered, now }, environment, base)
            };
            compiler.ask(describe).await?
        };
        Ok(Prepared { parameters, columns, text: text.into() })
    }

    /// A value is in PostgreSQL's text format, or of JSON's own type. The rows have the prepared columns.
    pub async fn plan_prepared(
        &self,
        prepared: &Prepared,
        values: Vec<Json>,
        open: &OpenTables<'_>,
        caller: &DataCaller,
    ) -> Result<Plan> {
        let (is_1c, compiler) = (open.takes_as_1c(&prepared.text)?, self.compiler(&prepared.text, caller).await?);
        let types = prepared.parameters.iter().map(|parameter| Some(parameter.ty)).collect();
        let columns = Some(prepared.columns.clone());
        Ok(TablesPlan { compiler, is_1c, offered: open.offered(), types, values, columns }.into())
    }

    /// SQL over 1C's names, with the types that its values give it.
    pub async fn plan_tables(&self, query: SqlQuery, open: &OpenTables<'_>, caller: &DataCaller) -> Result<Plan> {
        let (compiler, offered) = (self.compiler(&query.text, caller).await?, open.offered());
        Ok(TablesPlan { compiler, is_1c: false, offered, types: Vec::new(), values: query.parameters, columns: None }
            .into())
    }

    /// Whether a statement is over 1C's names, and not over a schema of the database that is called the same.
    pub async fn has_1c_names(&self, query: &SqlQuery, caller: &DataCaller) -> bool {
        sql::has_1c_names(&query.text) && Box::pin(self.check_sql(query, None, caller)).await.approval.is_err()
    }

    async fn compiler(&self, text: &str, caller: &DataCaller) -> Result<Arc<DatabasePlan>> {
        let query = OneCQuery { text: text.to_owned(), parameters: Parameters::default(), via: None };
        Ok(DatabasePlan::new(self, query, self.snapshots.structure().await?, caller).await?.into())
    }
}

impl DatabasePlan {
    /// Runs work of the compiler's that reads no rows of the caller's.
    async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&str, Environment, &mut dyn Base) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let reads = Reads::new(&Unrecorded);
        let work = |limits| {
            self.clone().compile_with(limits, &reads, |text, _, environment, base| Ok(work(text, environment, base)))
        };
        self.infobase.within_timeout(Limits::default(), work).await?
    }
}
