//! The compiler in this process, over a file base, for what no server here can show: T-SQL and its speed.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use onegate_base::{ExactName, Parameters};
use onegate_infobase::{Cell, Column, Database, Flow, Infobase, Limits, RowSink};
use onegate_metadata::{Configuration, Object, StorageMap, Uuid};
use onegate_policy::{Binding, CallerRules, DataAccess, Dialect, Guard, Policy, Principal, SqlRules};
use onegate_query::restrict::{Session, SessionParameter};
use onegate_query::{Access, Base, Datum, Engine, Environment, FullAccess, Statement};
use onegate_snapshots::{LayerChoice, Snapshots, Structure};
use onegate_sources::{Location, Settings, Source};

type Rows = Vec<Vec<Datum>>;

pub fn parameters(json: serde_json::Value) -> Parameters {
    Parameters::from_json(json.as_object().unwrap()).unwrap()
}

pub struct Compiler {
    runtime: tokio::runtime::Runtime,
    infobase: Arc<Infobase>,
    structure: Arc<Structure>,
    pub storage: Arc<StorageMap>,
    pub guard: Guard,
}

impl Compiler {
    pub fn open(path: &Path) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let source = Source::open(Location::Database(Database::at(path.into()).unwrap()), Settings::default()).unwrap();
        let infobase = source.infobase().unwrap().clone();
        let (structure, storage, facts) = runtime.block_on(async {
            let structure = Snapshots::new(source.into(), Duration::from_secs(600)).structure().await.unwrap().value;
            (structure.clone(), structure.storage().await.unwrap().clone(), infobase.facts().await.unwrap())
        });
        let policy = Policy::new(structure.schema(LayerChoice::Active).clone(), None, &SqlRules::default()).unwrap();
        let guard = Guard::new(policy.into(), Some(storage.clone()), &facts);
        Self { runtime, infobase, structure, storage, guard }
    }

    pub fn with<T>(&self, engine: Engine, access: &dyn Access, work: impl FnOnce(Environment) -> T) -> T {
        let year_offset = if engine == Engine::MsSql { 2000 } else { 0 };
        work(Environment {
            schema: self.structure.schema(LayerChoice::Active),
            storage: &self.storage,
            engine,
            year_offset,
            data_area: 0,
            access,
        })
    }

    /// Answers statements from the file and remembers the rows.
    pub fn recorder(&self) -> Tape<'_> {
        Tape { compiler: self, rows: Vec::new(), replayed: None }
    }

    /// Every statement that the query sends to `engine`, given the rows that the file answers them with.
    pub fn statements(&self, text: &str, params: &Parameters, engine: Engine) -> onegate_query::Result<Vec<Statement>> {
        self.statements_as(&FullAccess, text, params, engine)
    }

    /// The rules of a caller that has none of its own.
    pub fn unbound(&self, masks_personal_data: bool) -> DataAccess {
        let rules = CallerRules { masks_personal_data, ..CallerRules::default() };
        DataAccess::new(self.guard.policy().for_caller(&rules).unwrap(), None)
    }

    /// The rights of one of the base's users.
    pub fn bound_to(&self, name: &str) -> DataAccess {
        let users = self.runtime.block_on(self.infobase.rows().users(None)).unwrap();
        let user = users.into_iter().find(|user| user.name == name).unwrap().user.unwrap();
        let schema = self.structure.schema(LayerChoice::Active);
        let roles = Vec::from_iter(user.roles.iter().map(|id| schema.by_id(*id).unwrap()));
        let (roles, _) = self.runtime.block_on(self.structure.roles(LayerChoice::Active, &roles)).unwrap();
        let (parameter, query) = onegate_test_support::demo::SESSION_PARAMETER;
        let parameters = Arc::new([(ExactName::new(parameter), SessionParameter::Query(query.into()))].into());
        let bound_to = Some(Binding { to: Principal::User(name.into()), rights: Default::default() });
        let rules = CallerRules { bound_to, ..CallerRules::default() };
        DataAccess::new(
            self.guard.policy().for_bound(&rules, Session { user: Some(user), roles, parameters }).unwrap(),
            None,
        )
    }

    pub fn statements_as(
        &self,
        access: &dyn Access,
        text: &str,
        params: &Parameters,
        engine: Engine,
    ) -> onegate_query::Result<Vec<Statement>> {
        let mut tape = self.recorder();
        self.with(Engine::Embedded, access, |environment| {
            onegate_query::run(text, params, Some(20), environment, &mut tape)
        })?;
        tape.replayed = Some(Vec::new());
        self.with(engine, access, |environment| onegate_query::run(text, params, Some(20), environment, &mut tape))?;
        Ok(tape.replayed.unwrap_or_default())
    }
}

pub struct Tape<'a> {
    compiler: &'a Compiler,
    rows: Vec<Rows>,
    /// Once set, statements are kept here and answered with the recorded rows.
    pub replayed: Option<Vec<Statement>>,
}

impl Base for Tape<'_> {
    fn run(&mut self, statement: &Statement, max_rows: usize) -> onegate_query::Result<Rows> {
        if let Some(replayed) = &mut self.replayed {
            replayed.push(statement.clone());
            return Ok(self.rows[replayed.len() - 1].clone());
        }
        let approved = self.compiler.guard.check_compiled(&statement.sql, Dialect::Postgres).unwrap();
        let (params, mut sink): (Vec<_>, _) =
            (statement.params.iter().map(Datum::to_parameter).collect(), Sink(Vec::new()));
        let limits = Limits { rows: Some(max_rows as u64), ..Limits::default() };
        self.compiler.runtime.block_on(self.compiler.infobase.query(&approved, &params, limits, &mut sink)).unwrap();
        self.rows.push(sink.0.clone());
        Ok(sink.0)
    }

    fn predefined(&mut self, _: &Configuration, object: &Object) -> onegate_query::Result<Option<Vec<(String, Uuid)>>> {
        let structure = &self.compiler.structure;
        let items = self.compiler.runtime.block_on(structure.predefined(&structure.main().active, &[object])).unwrap();
        Ok(Some(items.into_iter().map(|item| (item.name, item.uuid)).collect()))
    }
}

struct Sink(Rows);

impl RowSink for Sink {
    fn columns(&mut self, _: &[Column]) {}

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        self.0.push(cells.iter().map(|cell| onegate_infobase::datum(cell).unwrap()).collect());
        Flow::Continue
    }
}
