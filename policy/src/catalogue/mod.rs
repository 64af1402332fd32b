//! The tables and columns that SQL can name, and what the guard must know of each. `projection` applies a policy.

mod by_name;
mod owned;
mod projection;

use std::sync::Arc;

use foldhash::HashMap;
use onegate_base::nearest_names;
use onegate_metadata::storage::{self, TableRole};
use onegate_metadata::{Address, StorageMap};

use crate::decision::Decision;
use crate::refusal::excerpt;
use crate::{DatabaseFacts, LiveTable, Refusal, RefusalKind, SqlRules};

pub(crate) use by_name::{holds_credentials, is_platform_name, is_platform_table};
pub(crate) use projection::Projection;

/// The tables of one base.
#[derive(Debug, Default)]
pub(crate) struct Catalogue {
    /// By name in lower case.
    tables: HashMap<String, Table>,
    /// With it, a table that is not in `tables` is refused. Without it, a table is judged by its name.
    storage: Option<Arc<StorageMap>>,
    unlisted: Table,
}

/// How much of a column a caller may learn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    Nothing,
    Size,
    SizeOrHash,
    Value,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Table {
    owner: Option<Address>,
    denial: Option<Denial>,
    pub columns: Columns,
    pub guarded: Vec<Guarded>,
    pub separators: Vec<String>,
    pub dates: Vec<String>,
    /// It holds an object's data, but no configuration describes it, so its separators are not known.
    pub undescribed: bool,
    /// The storage has it, but its object could not be read, and the operator has not allowed it by name.
    is_unexplained: bool,
    /// Its place in a [`Projection`].
    slot: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Denial {
    Credentials,
    MayBeSecureStorage,
    Unowned,
    Operator,
    MovedTo(String),
}

/// A column whose value may not be read.
#[derive(Debug, Clone)]
pub(crate) struct Guarded {
    pub column: String,
    pub exposure: Exposure,
    /// Set when a policy closes it, and not its type.
    pub closure: Option<Closure>,
}

#[derive(Debug, Clone)]
pub(crate) struct Closure {
    /// Follows the column's name in a sentence.
    pub what: String,
    pub hint: String,
}

/// A table's column names in lower case, joined to keep half a million of them small. `None` if they are not known.
#[derive(Debug, Clone, Default)]
pub(crate) struct Columns(Option<Arc<str>>);

impl Columns {
    fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(Some(names.into_iter().collect::<Vec<_>>().join(" ").to_ascii_lowercase().into()))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|names| names.split(' '))
    }

    pub fn may_have(&self, column: &str) -> bool {
        if self.0.is_some() { self.iter().any(|name| name == column) } else { column.starts_with('_') }
    }
}

impl Catalogue {
    /// Takes the objects' tables, the platform's own, what the live database shows, and the operator's lists.
    pub fn new(storage: Option<Arc<StorageMap>>, facts: &DatabaseFacts, rules: &SqlRules) -> Self {
        let stored = storage.iter().flat_map(|storage| storage.tables());
        let owned = stored.filter(|table| table.object.is_some() || table.role == TableRole::Constants);
        let tables = owned.enumerate().map(|(slot, table)| {
            let name = table.name.to_lowercase();
            (name.clone(), Table { slot: Some(slot), ..owned::describe(&name, table) })
        });
        let tables = tables.chain(by_name::platform_tables()).collect();
        let mut catalogue = Self { tables, storage, unlisted: Table { undescribed: true, ..Table::default() } };
        facts.tables.iter().for_each(|live| catalogue.add_live(live));
        facts.tables.iter().for_each(|live| catalogue.note_twin(&live.name));
        // A table that no configuration explains could be a denied object's.
        if rules.denies_data() {
            let all = catalogue.tables.values_mut().chain([&mut catalogue.unlisted]);
            for table in all.filter(|table| table.undescribed || table.is_unexplained) {
                table.denial = Some(Denial::MayBeSecureStorage);
            }
        }
        rules.allow_tables.iter().for_each(|name| catalogue.allow(name));
        rules.deny_tables.iter().filter(|name| name.parse::<Address>().is_err()).for_each(|name| catalogue.deny(name));
        catalogue
    }

    pub fn empty_projection(&self) -> Projection {
        Projection::new(self.storage.as_ref().map_or(0, |storage| storage.tables().len()))
    }

    fn stored(&self, name: &str) -> Option<&storage::Table> {
        self.storage.as_ref()?.table(name)
    }

    fn add_live(&mut self, live: &LiveTable) {
        let name = live.name.to_lowercase();
        let unknown = if self.storage.is_some() { Table::denied(Denial::Unowned) } else { by_name::table(&name) };
        let table = self.tables.entry(name).or_insert(unknown);
        let undescribed = |column: &&String| !table.columns.iter().any(|known| known.eq_ignore_ascii_case(column));
        let blobs = live.blob_columns.iter().filter(undescribed).map(|column| Guarded::new(column, Exposure::Size));
        table.guarded.extend(blobs);
        table.dates.extend(live.date_columns.iter().filter(undescribed).map(|column| column.to_lowercase()));
    }

    fn note_twin(&mut self, twin: &str) {
        let lower = twin.to_lowercase();
        if let Some(old) =
            lower.strip_suffix("x1").and_then(|old| self.tables.get_mut(old)).filter(|old| old.undescribed)
        {
            old.denial.get_or_insert_with(|| Denial::MovedTo(twin.to_owned()));
        }
    }

    fn allow(&mut self, name: &str) {
        let Some(name) = in_own_schema(name).filter(|name| !holds_credentials(name)) else { return };
        let table = self.tables.entry(name).or_default();
        (table.denial, table.is_unexplained) = (None, false);
    }

    /// A table is denied together with its twin and its tabular sections.
    fn deny(&mut self, name: &str) {
        let Some(name) = in_own_schema(name) else { return };
        let related =
            |other: &str| other.strip_prefix(&name).is_some_and(|rest| rest == "x1" || rest.starts_with("_vt"));
        self.tables
            .iter_mut()
            .filter(|(other, _)| related(other))
            .for_each(|(_, table)| table.denial = Some(Denial::Operator));
        self.tables.insert(name, Table::denied(Denial::Operator));
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    /// `name` is in lower case, unless the caller quoted it otherwise.
    pub(crate) fn table(&self, name: &str) -> Result<&Table, Refusal> {
        let (table, denial) = match self.tables.get(name) {
            Some(table) => (table, table.denial.clone()),
            None if self.storage.is_some() => (&self.unlisted, Some(Denial::Unowned)),
            None => (&self.unlisted, by_name::table(name).denial.or_else(|| self.unlisted.denial.clone())),
        };
        denial.map_or(Ok(table), |denial| Err(self.refusal(name, table, denial)))
    }

    fn refusal(&self, name: &str, table: &Table, denial: Denial) -> Refusal {
        let denial = if holds_credentials(&name.to_lowercase()) { Denial::Credentials } else { denial };
        let shown = table.title(name);
        let (why, hint) = match denial {
            Denial::MovedTo(twin) => {
                let message = format!("an extension has moved the rows of {shown} to {twin}");
                return Refusal::new(RefusalKind::MovedTable, message, format!("Read {twin} in its place."));
            }
            Denial::Credentials => {
                ("holds credentials", "It is never readable. Users are listed in their catalog.".into())
            }
            Denial::MayBeSecureStorage => (
                "may hold secrets, and the configuration that would tell cannot be read",
                "Run `onegate doctor` to see why, or ask the operator to add the table to `allow_tables`.".into(),
            ),
            Denial::Operator => (Decision::DeniedToAll.reason(), Decision::DeniedToAll.remedy().into()),
            Denial::Unowned => {
                ("is neither a metadata object's table nor an allowed system view", self.suggestion(name))
            }
        };
        Refusal::new(RefusalKind::Table, format!("the table {shown} {why}"), hint)
    }

    fn suggestion(&self, name: &str) -> String {
        const NEXT: &str =
            "metadata.resolve gives an object's table, and the operator can add others to `allow_tables`.";
        if self.lists(name) {
            return NEXT.to_owned();
        }
        let readable = self.tables.iter().filter(|(_, table)| table.denial.is_none()).map(|(name, _)| name);
        match nearest_names(&excerpt(name), readable).as_slice() {
            [] => NEXT.to_owned(),
            nearest => format!("The nearest names are {}. {NEXT}", nearest.join(", ")),
        }
    }
}

impl Table {
    fn denied(denial: Denial) -> Self {
        Self { denial: Some(denial), ..Self::default() }
    }

    fn with_columns<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { columns: Columns::new(names), ..Self::default() }
    }

    /// The policy's reasons come first, since they are the stronger.
    fn closing(mut self, columns: impl IntoIterator<Item = Guarded>) -> Self {
        self.guarded.splice(..0, columns);
        self
    }

    fn title(&self, name: &str) -> String {
        self.owner.as_ref().map_or_else(|| excerpt(name), |owner| format!("{name} ({owner})"))
    }

    pub fn exposure(&self, column: &str) -> Exposure {
        let matching = self.guarded.iter().filter(|guarded| guarded.column.eq_ignore_ascii_case(column));
        matching.map(|guarded| guarded.exposure).min().unwrap_or(Exposure::Value)
    }

    pub fn readable_columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| self.exposure(column) == Exposure::Value)
    }
}

impl Guarded {
    fn new(column: &str, exposure: Exposure) -> Self {
        Self { column: column.to_lowercase(), exposure, closure: None }
    }

    fn closed(column: &str, closure: Closure) -> Self {
        Self { closure: Some(closure), ..Self::new(column, Exposure::Nothing) }
    }

    /// What the column is, to follow its name in a sentence.
    pub fn description(&self) -> &str {
        match &self.closure {
            Some(closure) => &closure.what,
            None if self.exposure == Exposure::Size => "is a value storage",
            None => "holds user lists and licence records",
        }
    }
}

/// The bare name, if the entry names a table of the base's own schema.
pub(crate) fn in_own_schema(entry: &str) -> Option<String> {
    match entry.to_lowercase().split_once('.') {
        None => Some(entry.to_lowercase()),
        Some(("public" | "dbo", name)) => Some(name.to_owned()),
        Some(_) => None,
    }
}
