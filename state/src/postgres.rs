//! The state in a PostgreSQL database, which gateways on many machines share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use deadpool::managed::{self, Metrics, Object, Pool, PoolError, QueueMode, RecycleError, RecycleResult};
use onegate_base::{Problem, Result};
use onegate_infobase::{Database, Error as BaseError, PostgresClient, Server};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, GenericClient};

use crate::error::unavailable;
use crate::schema::{self, Failure, Unfit};
use crate::statement::{Statement, Value};

const SESSIONS: usize = 8;
/// Searches of a large audit must leave sessions for the tokens.
const LONG_READS: usize = 2;
/// Firewalls drop idle connections in silence, so one that has rested this long is replaced.
const MAX_IDLE: Duration = Duration::from_secs(240);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const TIMEOUT: Duration = Duration::from_secs(10);
const LONG_TIMEOUT: Duration = Duration::from_secs(120);
/// After a failed login, calls get its error for this long instead of each waiting for their own.
const PAUSE: Duration = Duration::from_millis(250);
/// Servers that are tuned for 1C often commit without waiting for the disk, and the journal must be on it. The
/// timeouts free what a gateway held when its machine vanished.
const SETTINGS: [(&str, &str); 4] = [
    ("synchronous_commit", "on"),
    ("default_transaction_isolation", "read committed"),
    ("statement_timeout", "125000"),
    ("idle_in_transaction_session_timeout", "30000"),
];
const INSPECT_SQL: &str = "SELECT EXISTS (SELECT FROM pg_catalog.pg_class \
                           WHERE relname IN ('configsave', 'dbschema', 'v8users')), current_setting('server_encoding')";
/// Gateways that start together take turns to migrate. The number spells `onegate`.
const MIGRATION_LOCK: i64 = 0x6f_6e65_6761_7465;
const CHECK_THE_DATABASE: &str =
    "Check that the database under [state] is up, and that its login owns it. The gateway reconnects by itself.";

pub(crate) struct Postgres {
    pub name: String,
    sessions: Pool<Sessions>,
    long_reads: Arc<Semaphore>,
}

impl Postgres {
    pub fn new(source: &str, folder: &Path) -> Result<Self> {
        let name = format!("postgres://{}", server(source, folder)?);
        let (source, folder) = (source.to_owned(), folder.to_owned());
        let builder = Pool::builder(Sessions { name: name.clone(), source, folder, failed: Mutex::default() });
        let builder = builder.max_size(SESSIONS).queue_mode(QueueMode::Lifo).runtime(deadpool::Runtime::Tokio1);
        let sessions = builder.wait_timeout(Some(TIMEOUT)).build().map_err(Problem::internal)?;
        Ok(Self { name, sessions, long_reads: Semaphore::new(LONG_READS).into() })
    }

    /// In a task, like `query`, so that a caller who leaves cannot return a busy session to the pool.
    pub async fn batch(self: Arc<Self>, statements: Vec<Statement>) -> Result<usize> {
        tokio::spawn(async move {
            let mut session = self.lease().await?;
            let changed = within(TIMEOUT, commit(&mut session, &statements)).await;
            changed.map_err(|cause| self.discard(session, &cause))
        })
        .await
        .map_err(Problem::internal)?
    }

    pub async fn query(self: Arc<Self>, statement: Statement) -> Result<Vec<Vec<Value>>> {
        let turn = if statement.is_long { self.long_reads.clone().acquire_owned().await.ok() } else { None };
        let timeout = if statement.is_long { LONG_TIMEOUT } else { TIMEOUT };
        tokio::spawn(async move {
            let (session, _turn) = (self.lease().await?, turn);
            within(timeout, fetch(&session, &statement)).await.map_err(|cause| self.discard(session, &cause))
        })
        .await
        .map_err(Problem::internal)?
    }

    async fn lease(&self) -> Result<Object<Sessions>> {
        self.sessions.get().await.map_err(|error| match error {
            PoolError::Backend(refusal) => refusal.into(),
            _ => Refusal::of(&self.name, &"all of the gateway's connections to it are in use".into()).into(),
        })
    }

    /// What broke this session, such as a failover, may have broken the idle ones too, each as silently.
    fn discard(&self, session: Object<Sessions>, cause: &Failure) -> Problem {
        drop(Object::take(session));
        self.sessions.retain(|_, _| false);
        Refusal::of(&self.name, cause).into()
    }
}

fn server(source: &str, folder: &Path) -> Result<Server> {
    let hint = "Write postgres://USER@HOST/DATABASE?password_env=NAME (or password_file=PATH), or env:NAME.";
    let problem = match Database::parse_in(source, folder) {
        Ok(Database::Postgres(server)) => return Ok(server),
        Ok(_) => "it is not a postgres:// URL".to_owned(),
        Err(BaseError::InvalidSource(cause)) => cause,
        Err(BaseError::InlinePassword) => "a password is written into it, where backups would show it".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Problem::invalid(format!("`database` under [state] is not usable: {problem}"), hint))
}

async fn within<T>(time: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let silent = |_| format!("the server gave no answer within {} s", time.as_secs());
    tokio::time::timeout(time, work).await.map_err(silent)?
}

async fn commit(client: &mut Client, statements: &[Statement]) -> Result<usize, Failure> {
    let transaction = client.transaction().await?;
    schema::is_current(recorded_version(&transaction).await?)?;
    let mut changed = 0;
    for statement in statements {
        changed += transaction.execute_typed(&statement.sql, &typed(statement)).await?;
    }
    transaction.commit().await?;
    Ok(changed.try_into()?)
}

async fn fetch(client: &Client, statement: &Statement) -> Result<Vec<Vec<Value>>, Failure> {
    let value = |row: &tokio_postgres::Row, column: usize| match *row.columns()[column].type_() {
        Type::INT8 => row.try_get(column).map(Value::Integer),
        Type::BYTEA => row.try_get(column).map(Value::Bytes),
        _ => row.try_get(column).map(Value::Text),
    };
    let rows = client.query_typed(&statement.sql, &typed(statement)).await?;
    Ok(rows.iter().map(|row| (0..row.len()).map(|column| value(row, column)).collect()).collect::<Result<_, _>>()?)
}

/// With the types given, the server infers none, so it takes what SQLite takes, and in one round trip.
fn typed(statement: &Statement) -> Vec<(&(dyn ToSql + Sync), Type)> {
    let params = statement.params.iter().map(|value| -> (&(dyn ToSql + Sync), Type) {
        match value {
            Value::Integer(number) => (number, Type::INT8),
            Value::Text(text) => (text, Type::TEXT),
            Value::Bytes(bytes) => (bytes, Type::BYTEA),
        }
    });
    params.collect()
}

async fn recorded_version(client: &impl GenericClient) -> Result<i64, Failure> {
    Ok(client.query_typed_one(schema::VERSION_SQL, &[]).await?.try_get(0)?)
}

/// It only reads, so a database that is refused stays untouched.
async fn is_ready(client: &Client) -> Result<bool, Failure> {
    let found = client.query_typed_one(INSPECT_SQL, &[]).await?;
    let (is_infobase, encoding): (bool, String) = (found.try_get(0)?, found.try_get(1)?);
    if is_infobase {
        return Err(Unfit::Infobase.into());
    }
    if encoding != "UTF8" {
        return Err(Unfit::Encoding(encoding).into());
    }
    let history = client.query_one("SELECT to_regclass($1) IS NOT NULL", &[&schema::HISTORY_TABLE]).await?;
    Ok(history.try_get(0)? && schema::is_current(recorded_version(client).await?)?)
}

/// A failure ends the session, and with it the lock.
async fn migrate(client: &mut Client) -> Result<(), Failure> {
    client.execute("SELECT pg_advisory_lock($1)", &[&MIGRATION_LOCK]).await?;
    if !is_ready(client).await? {
        schema::migrations().run_async(client).await?;
    }
    client.execute("SELECT pg_advisory_unlock($1)", &[&MIGRATION_LOCK]).await?;
    Ok(())
}

#[derive(Clone, Debug)]
struct Refusal {
    problem: String,
    hint: String,
}

impl Refusal {
    fn of(name: &str, failure: &Failure) -> Self {
        // The driver's own message is only "db error". A server's details can quote stored values, so they stay out.
        let causes = std::iter::successors(Some(&**failure as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let problem = format!("{name}: {}", cause.lines().next().unwrap_or_default());
        Self { problem, hint: schema::hint(failure).unwrap_or(CHECK_THE_DATABASE).to_owned() }
    }
}

impl From<Refusal> for Problem {
    fn from(Refusal { problem, hint }: Refusal) -> Self {
        unavailable(problem, &hint)
    }
}

struct Sessions {
    name: String,
    /// Parsed at each login, so that a password that was changed in its file needs no restart.
    source: String,
    folder: PathBuf,
    failed: Mutex<Option<(Instant, Refusal)>>,
}

impl Sessions {
    async fn open(&self) -> Result<PostgresClient, Refusal> {
        let refusal =
            |problem: &dyn ToString| Refusal { problem: problem.to_string(), hint: CHECK_THE_DATABASE.to_owned() };
        let server = server(&self.source, &self.folder).map_err(|error| refusal(&error))?;
        let connected = PostgresClient::connect(&server, &SETTINGS, CONNECT_TIMEOUT).await;
        let mut client = connected.map_err(|error| match error {
            BaseError::Other(Problem { message, hint, .. }) => Refusal { problem: message, hint },
            other => refusal(&other),
        })?;
        let failed = |cause| Refusal::of(&self.name, &cause);
        if !within(TIMEOUT, is_ready(&client)).await.map_err(failed)? {
            within(LONG_TIMEOUT, migrate(&mut client)).await.map_err(failed)?;
        }
        Ok(client)
    }
}

impl managed::Manager for Sessions {
    type Type = PostgresClient;
    type Error = Refusal;

    async fn create(&self) -> Result<PostgresClient, Refusal> {
        let recent = self.failed.lock().clone().filter(|(at, _)| at.elapsed() < PAUSE);
        match recent {
            Some((_, refusal)) => Err(refusal),
            None => {
                self.open().await.inspect_err(|refusal| *self.failed.lock() = Some((Instant::now(), refusal.clone())))
            }
        }
    }

    async fn recycle(&self, client: &mut PostgresClient, metrics: &Metrics) -> RecycleResult<Refusal> {
        let usable = metrics.last_used() < MAX_IDLE && !client.is_closed();
        usable.then_some(()).ok_or_else(|| RecycleError::message("closed or idle for too long"))
    }
}
