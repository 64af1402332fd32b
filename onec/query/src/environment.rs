//! What a query needs from its surroundings. This crate does no I/O of its own.

use onegate_base::MASK;
use onegate_metadata::{Configuration, Object, Place, Schema, StorageMap, Uuid, Visibility};
use onegate_sql::{Calendar, Datum, Dialect, Statement};

use crate::Result;
use crate::restrict::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    MsSql,
    /// Gets the part of PostgreSQL's dialect that [`onegate_sql::embedded::lower`] reads.
    Embedded,
}

#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// Of the active layer.
    pub schema: &'a Schema,
    pub storage: &'a StorageMap,
    pub engine: Engine,
    pub year_offset: u16,
    /// The value that every data separator must have.
    pub data_area: i64,
    pub access: &'a dyn Access,
}

impl Environment<'_> {
    /// For what a restriction reads, which 1C does not check against any rights.
    pub(crate) fn privileged(self) -> Self {
        Self { access: &FullAccess, ..self }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self.engine {
            Engine::Postgres => Dialect::Postgres,
            Engine::MsSql => Dialect::MsSql,
            Engine::Embedded => Dialect::Embedded,
        }
    }

    pub(crate) fn calendar(&self) -> Calendar {
        Calendar { year_offset: self.year_offset, mssql: self.engine == Engine::MsSql }
    }
}

/// The rows of a statement, some thousands at a time.
pub type RowsInParts = Box<dyn Iterator<Item = Vec<Vec<Datum>>>>;

/// The infobase, as a blocking interface. A query runs its own statement, and before and after it small ones that
/// read predefined items, settings of totals, nested tables and presentations.
pub trait Base {
    /// The first `max_rows` rows of a statement.
    fn run(&mut self, statement: &Statement, max_rows: usize) -> Result<Vec<Vec<Datum>>>;

    /// Starts a query's own statement. Others may run while its rows are taken. `None` is all of them.
    fn start(&mut self, statement: &Statement, max_rows: Option<usize>) -> Result<RowsInParts> {
        Ok(Box::new(std::iter::once(self.run(statement, max_rows.unwrap_or(usize::MAX))?)))
    }

    /// The first row of a statement that reads a value storage, which only a session parameter may do.
    fn read_storage(&mut self, statement: &Statement) -> Result<Vec<Vec<Datum>>> {
        self.run(statement, 1)
    }

    /// The names and metadata ids of an object's predefined items; `None` if they cannot be known.
    fn predefined(&mut self, set: &Configuration, object: &Object) -> Result<Option<Vec<(String, Uuid)>>>;
}

/// What the caller may read.
pub trait Access {
    /// It is asked about every table and field that the query reads, however it reaches them.
    fn visibility(&self, place: Place) -> Visibility;

    /// The 1C roles whose row restrictions filter what it reads, if it is bound to any.
    fn session(&self) -> Option<&Session> {
        None
    }

    /// If those roles are why a place is hidden: the right that they lack, and the next step.
    fn missing_right(&self, _place: Place) -> Option<(&'static str, &'static str)> {
        None
    }

    /// What stands for a masked value, which is given as text. Equal values have equal texts.
    fn substitute(&self, _value: &str) -> String {
        MASK.to_owned()
    }
}

pub const MASKED_HINT: &str = "A masked field can only stand by itself in the last query's select list, with no \
    РАЗЛИЧНЫЕ or ОБЪЕДИНИТЬ. Filter, group and sort by Ссылка, and select the field through a dot at the end.";

/// Allows everything.
pub struct FullAccess;

impl Access for FullAccess {
    fn visibility(&self, _: Place) -> Visibility {
        Visibility::Open
    }
}
