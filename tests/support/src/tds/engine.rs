//! Runs one session's statements, with its settings, its transaction and its locks.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use onegate_demo::{Table, Value};
use regex::Regex;

use super::database::{Database, Refusal, ResultSet, position, same};
use super::select::{Select, pattern, value};
use super::types::Type;
use super::{READER, Shared, catalogue, tokens};

static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern("SET ([A-Z_, ]+ (ON|OFF)|DATEFORMAT ymd|TEXTSIZE [0-9]+)"));
static DELETE: LazyLock<Regex> = LazyLock::new(|| pattern(r"DELETE FROM dbo\.([A-Za-z]+) WHERE FileName = @P1"));
static INSERT: LazyLock<Regex> = LazyLock::new(|| pattern(r"INSERT INTO dbo\.([A-Za-z]+) \((.+)\) VALUES \((.+)\)"));

pub(super) enum Output {
    Tokens(Vec<u8>),
    Rows(ResultSet),
}

const NOTHING: Output = Output::Tokens(Vec::new());

pub(super) struct Engine {
    shared: Shared,
    session: usize,
    user: String,
    isolation: String,
    lock_timeout: Option<Duration>,
    gives_way: bool,
    /// Its descriptor; 0 outside a transaction.
    pub transaction: u64,
    /// The tables that the transaction has locked, with its changes.
    locked: Vec<Table>,
}

impl Engine {
    pub fn new(shared: Shared, session: usize, user: String) -> Self {
        let isolation = "READ COMMITTED".into();
        Self { shared, session, user, isolation, lock_timeout: None, gives_way: false, transaction: 0, locked: vec![] }
    }

    /// Panics on a statement that it does not know.
    pub fn run(&mut self, sql: &str, params: Option<&[Value]>) -> Result<Output, Refusal> {
        // What `sp_executesql` sets or begins does not outlast the call.
        if params.is_none()
            && let Some(output) = self.control(sql)
        {
            return Ok(output);
        }
        let params = params.unwrap_or_default();
        if sql == "SELECT @@SPID" {
            return Ok(Output::Rows(ResultSet::unnamed(&[Type::Int(2)], [vec![Value::Integer(self.session as i64)]])));
        }
        if let Some(rows) = catalogue::answer(&self.shared.lock(), &self.user, sql, params) {
            return Ok(Output::Rows(rows));
        }
        if let Some(select) = Select::parse(sql) {
            return self.select(&select, params).map(Output::Rows);
        }
        if let Some(delete) = DELETE.captures(sql) {
            self.writable(&delete[1]).rows.retain(|row| !same(&row[0], &params[0]));
        } else if let Some(insert) = INSERT.captures(sql) {
            add_row(self.writable(&insert[1]), &insert[2], &insert[3], params)?;
        } else {
            panic!("unknown statement: {sql}");
        }
        Ok(NOTHING)
    }

    fn control(&mut self, sql: &str) -> Option<Output> {
        if let Some(level) = sql.strip_prefix("SET TRANSACTION ISOLATION LEVEL ") {
            self.isolation = level.into();
        } else if let Some(wait) = sql.strip_prefix("SET LOCK_TIMEOUT ") {
            self.lock_timeout = Some(Duration::from_millis(wait.parse().ok()?));
        } else if sql == "SET DEADLOCK_PRIORITY LOW" {
            self.gives_way = true;
        } else if !SETTING.is_match(sql) {
            return self.control_transaction(sql);
        }
        Some(NOTHING)
    }

    fn control_transaction(&mut self, sql: &str) -> Option<Output> {
        let open = self.transaction != 0;
        Some(match sql {
            "BEGIN TRANSACTION" if !open => {
                self.transaction = self.shared.lock().requests.len() as u64;
                Output::Tokens(tokens::transaction_began(self.transaction))
            }
            "COMMIT TRANSACTION" if open => Output::Tokens(self.end(tokens::COMMITTED)),
            "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION" => Output::Tokens(self.end(tokens::ROLLED_BACK)),
            "SELECT @@TRANCOUNT" => {
                Output::Rows(ResultSet::unnamed(&[Type::Int(4)], [vec![Value::Integer(open.into())]]))
            }
            _ => return None,
        })
    }

    /// Ends the transaction, if there is one, and gives the token that says so.
    pub fn end(&mut self, how: u8) -> Vec<u8> {
        let mut database = self.shared.lock();
        for table in self.locked.drain(..).filter(|_| how == tokens::COMMITTED) {
            database.table_mut(&table.name).rows = table.rows;
        }
        database.locks.retain(|_, holder| *holder != self.session);
        match std::mem::take(&mut self.transaction) {
            0 => Vec::new(),
            descriptor => tokens::transaction_ended(how, descriptor),
        }
    }

    fn select(&mut self, select: &Select<'_>, params: &[Value]) -> Result<ResultSet, Refusal> {
        assert!(self.lock_timeout.is_some() && self.gives_way, "a read with no lock timeout or low deadlock priority");
        if select.locks {
            self.lock(select.table)?;
        }
        let database = self.shared.lock();
        let table = database.table(select.table);
        let table = table.ok_or_else(|| Refusal(208, format!("Invalid object name '{}'.", select.table)))?;
        if !database.may_read(&self.user, table) {
            return Err(Refusal(229, format!("The SELECT permission was denied on the object '{}'.", table.name)));
        }
        match self.isolation.as_str() {
            "SNAPSHOT" if !database.allow_snapshot => {
                return Err(Refusal(3952, "Snapshot isolation is not allowed in this database.".into()));
            }
            "SNAPSHOT" | "READ UNCOMMITTED" => {}
            "READ COMMITTED" if database.read_committed_snapshot || self.user != READER => {}
            level => panic!("a read under {level} takes shared locks"),
        }
        select.run(self.locked.iter().find(|own| own.name == table.name).unwrap_or(table), params)
    }

    fn lock(&mut self, table: &str) -> Result<(), Refusal> {
        assert!(self.transaction != 0 && self.user != READER, "a lock on {table} outside the writer's transaction");
        let deadline = Instant::now() + self.lock_timeout.unwrap_or_default();
        while *self.shared.lock().locks.entry(table.into()).or_insert(self.session) != self.session {
            if Instant::now() > deadline {
                return Err(Refusal(1222, "Lock request time out period exceeded.".into()));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.locked.extend(self.shared.lock().table(table).cloned());
        Ok(())
    }

    fn writable(&mut self, table: &str) -> &mut Table {
        assert!(Database::may_write(&self.user, table), "{} tries to write {table}", self.user);
        let locked = self.locked.iter_mut().find(|own| own.name == table);
        locked.unwrap_or_else(|| panic!("a write to {table} without its lock"))
    }
}

/// A lost connection rolls back.
impl Drop for Engine {
    fn drop(&mut self) {
        self.end(tokens::ROLLED_BACK);
    }
}

fn add_row(table: &mut Table, columns: &str, values: &str, params: &[Value]) -> Result<(), Refusal> {
    let mut row = vec![Value::Null; table.columns.len()];
    for (column, text) in columns.split(", ").zip(values.split(", ")) {
        row[position(table, column)?] = value(text, params)?;
    }
    assert!(!row.contains(&Value::Null), "an INSERT leaves a column of {} NULL", table.name);
    let part = position(table, "PartNo").unwrap_or(0);
    if table.rows.iter().any(|other| same(&other[0], &row[0]) && other[part] == row[part]) {
        return Err(Refusal(2627, "Violation of PRIMARY KEY constraint.".into()));
    }
    table.rows.push(row);
    Ok(())
}
