//! The state as a file in the state folder. Many processes of one machine may share it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use onegate_base::{Problem, Result};
use parking_lot::Mutex;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, TransactionBehavior, params_from_iter};

use crate::error::unavailable;
use crate::schema::{self, Failure, Unfit};
use crate::statement::{Statement, Value};

const FILE_NAME: &str = "state.sqlite";
/// How long a statement waits for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Sqlite {
    pub path: PathBuf,
    /// One for each [`Lane`].
    connections: [Mutex<Option<Connection>>; 3],
    was_opened: AtomicBool,
    /// It holds until a restart: the open connections would go on with the old file, whatever takes its place.
    loss: OnceLock<Unfit>,
}

/// So that a look at the tokens waits neither for another process's write nor for a search of the audit.
enum Lane {
    Writes,
    Reads,
    LongReads,
}

impl Sqlite {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            path: folder.join(FILE_NAME),
            connections: Default::default(),
            was_opened: false.into(),
            loss: OnceLock::new(),
        }
    }

    /// A file that vanishes while the gateway runs must give an error, and not pass for a state with nothing in it.
    pub fn exists(&self) -> bool {
        self.was_opened.load(Ordering::Relaxed) || self.path.exists()
    }

    pub async fn batch(self: Arc<Self>, statements: Vec<Statement>) -> Result<usize> {
        self.with_connection(Lane::Writes, move |connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            schema::is_current(schema_version(&transaction)?)?;
            let mut changed = 0;
            for statement in &statements {
                changed += prepare(&transaction, statement)?.execute(params_from_iter(&statement.params))?;
            }
            transaction.commit()?;
            Ok(changed)
        })
        .await
    }

    pub async fn query(self: Arc<Self>, statement: Statement) -> Result<Vec<Vec<Value>>> {
        let lane = if statement.is_long { Lane::LongReads } else { Lane::Reads };
        self.with_connection(lane, move |connection| {
            schema::is_current(schema_version(connection)?)?;
            let mut prepared = prepare(connection, &statement)?;
            let columns = prepared.column_count();
            let values = |row: &rusqlite::Row| (0..columns).map(|column| row.get(column)).collect();
            Ok(prepared.query_map(params_from_iter(&statement.params), values)?.collect::<Result<_, _>>()?)
        })
        .await
    }

    fn require_same_file(&self) -> Result<(), Unfit> {
        if self.was_opened.load(Ordering::Relaxed)
            && let Err(loss) = require_content(&self.path)
        {
            self.loss.get_or_init(|| loss);
        }
        self.loss.get().cloned().map_or(Ok(()), Err)
    }

    async fn with_connection<T: Send + 'static>(
        self: Arc<Self>,
        lane: Lane,
        work: impl FnOnce(&mut Connection) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T> {
        tokio::task::spawn_blocking(move || {
            let failed = |cause: Failure| {
                let hint =
                    schema::hint(&cause).unwrap_or("Check that file and its folder; ONEGATE_STATE_DIR moves them.");
                unavailable(format!("{}: {cause}", self.path.display()), hint)
            };
            let mut held = self.connections[lane as usize].lock();
            self.require_same_file().map_err(|loss| failed(loss.into()))?;
            let connection = match &mut *held {
                Some(connection) => connection,
                None => held.insert(open(&self.path).map_err(failed)?),
            };
            self.was_opened.store(true, Ordering::Relaxed);
            work(connection).map_err(failed)
        })
        .await
        .map_err(Problem::internal)?
    }
}

fn prepare<'a>(connection: &'a Connection, statement: &Statement) -> rusqlite::Result<CachedStatement<'a>> {
    // SQLite would take `$1` for a name, and number it by its first occurrence.
    connection.prepare_cached(&statement.sql.replace('$', "?"))
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Integer(number) => number.to_sql(),
            Self::Text(text) => text.to_sql(),
            Self::Bytes(bytes) => bytes.to_sql(),
        }
    }
}

impl FromSql for Value {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match value {
            ValueRef::Integer(number) => Ok(Self::Integer(number)),
            ValueRef::Text(_) => String::column_result(value).map(Self::Text),
            ValueRef::Blob(_) | ValueRef::Null => Option::column_result(value).map(Self::Bytes),
            ValueRef::Real(_) => Err(FromSqlError::InvalidType),
        }
    }
}

fn open(path: &Path) -> Result<Connection, Failure> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    // Processes that start together take turns to migrate.
    let turn = private_file(&path.with_extension("lock"))?;
    turn.lock()?;
    if !path.exists() {
        create(path)?;
    }
    // Before SQLite sees it: it would delete the log beside an empty file, which may be all that is left.
    require_content(path)?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    let version = schema_version(&connection)?;
    if version == 0 {
        return Err(Unfit::Lost("holds none of the gateway's tables").into());
    }
    let is_current = schema::is_current(version)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
    if !is_current {
        schema::migrations().run(&mut connection)?;
    }
    Ok(connection)
}

/// The file gets its name only when it is whole, so an empty one is always a loss.
fn create(path: &Path) -> Result<(), Failure> {
    let draft = path.with_extension("new");
    // SQLite would replay the log of a file that was removed into the new one.
    let logs = ["new", "new-journal", "sqlite-wal", "sqlite-shm"].map(|ending| path.with_extension(ending));
    logs.iter().filter(|log| log.exists()).try_for_each(fs::remove_file)?;
    private_file(&draft)?;
    schema::migrations().run(&mut Connection::open(&draft)?)?;
    Ok(fs::rename(draft, path)?)
}

fn require_content(path: &Path) -> Result<(), Unfit> {
    match fs::metadata(path) {
        Ok(file) if file.len() == 0 => Err(Unfit::Lost("is empty")),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Unfit::Lost("is gone")),
        _ => Ok(()),
    }
}

fn schema_version(connection: &Connection) -> rusqlite::Result<i64> {
    if !connection.table_exists(None, schema::HISTORY_TABLE)? {
        return Ok(0);
    }
    connection.query_row(schema::VERSION_SQL, [], |row| row.get(0))
}

/// The state holds source code, so only its owner may read it.
fn private_file(path: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).write(true).truncate(false).open(path)
}
