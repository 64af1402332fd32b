//! Which tables and columns of a base may be read.

mod by_name;
mod owned;

use std::sync::Arc;

use foldhash::HashMap;
use onegate_base::{LooseName, nearest_names};
use onegate_metadata::{Address, Step};

use crate::refusal::excerpt;
use crate::{DatabaseFacts, LiveTable, Refusal, RefusalKind, SqlRules};

pub(crate) use by_name::{holds_credentials, is_platform_name};
pub(crate) use owned::{is_secure_storage, lists_secrets, sounds_secret};

/// The tables of one base.
#[derive(Debug, Clone, Default)]
pub struct Catalogue {
    /// By name in lower case.
    tables: HashMap<String, Table>,
    /// Whether the tables came from the configuration. If so, a table that is not among them is refused.
    from_configuration: bool,
    unlisted: Table,
}

/// How much of a column a caller may learn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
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
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Denial {
    Credentials,
    SecureStorage,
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
    field: Option<Address>,
    /// Set when it is closed to one caller, not to all.
    pub closure: Option<Closure>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Closure {
    /// Follows the column's name in a sentence.
    pub what: &'static str,
    pub hint: &'static str,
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
    /// For a base whose configuration cannot be read: ownership is judged by a table's name.
    pub fn by_name() -> Self {
        Self::default()
    }

    /// Adds the platform's own tables, what the live database shows, and the operator's rules.
    pub(crate) fn complete(mut self, facts: &DatabaseFacts, rules: &SqlRules) -> Self {
        self.unlisted.undescribed = true;
        self.tables.extend(by_name::platform_tables());
        for live in &facts.tables {
            self.add_live(live);
        }
        for live in &facts.tables {
            self.note_twin(&live.name);
        }
        let objects = addresses(&rules.deny_tables);
        // With no configuration, a denied object could be any table.
        if !objects.is_empty() {
            let undescribed = self.tables.values_mut().chain([&mut self.unlisted]).filter(|table| table.undescribed);
            undescribed.for_each(|table| table.denial = Some(Denial::MayBeSecureStorage));
        }
        for name in &rules.allow_tables {
            self.allow(name);
        }
        let fields = addresses(&rules.allow_fields);
        for table in self.tables.values_mut() {
            table
                .guarded
                .retain(|guarded| guarded.exposure != Exposure::Nothing || !within(&fields, guarded.field.as_ref()));
            if within(&objects, table.owner.as_ref()) {
                table.denial = Some(Denial::Operator);
            }
        }
        for name in rules.deny_tables.iter().filter(|name| name.parse::<Address>().is_err()) {
            self.deny(name);
        }
        self
    }

    fn add_live(&mut self, live: &LiveTable) {
        let name = live.name.to_lowercase();
        let unknown = if self.from_configuration { Table::denied(Denial::Unowned) } else { by_name::table(&name) };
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
        table.denial.take_if(|denial| *denial != Denial::SecureStorage);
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

    /// The entries of `deny_tables` that look like an object or a data table, and match nothing in the configuration.
    pub(crate) fn idle_rules(&self, rules: &SqlRules) -> Vec<String> {
        let is_idle = |entry: &&String| match entry.parse::<Address>() {
            Ok(rule) => {
                !self.tables.values().filter_map(|table| table.owner.as_ref()).any(|owner| covers(&rule, owner))
            }
            Err(_) => !entry.is_ascii() || (entry.starts_with('_') && !self.lists(&entry.to_lowercase())),
        };
        rules.deny_tables.iter().filter(|_| self.from_configuration).filter(is_idle).cloned().collect()
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    /// `name` is in lower case, unless the caller quoted it otherwise.
    pub(crate) fn table(&self, name: &str) -> Result<&Table, Refusal> {
        let (table, denial) = match self.tables.get(name) {
            Some(table) => (table, table.denial.clone()),
            None if self.from_configuration => (&self.unlisted, Some(Denial::Unowned)),
            None => (&self.unlisted, by_name::table(name).denial.or_else(|| self.unlisted.denial.clone())),
        };
        denial.map_or(Ok(table), |denial| Err(self.refusal(name, table, denial)))
    }

    fn refusal(&self, name: &str, table: &Table, denial: Denial) -> Refusal {
        let denial = if holds_credentials(&name.to_lowercase()) { Denial::Credentials } else { denial };
        let shown = table.owner.as_ref().map_or_else(|| excerpt(name), |owner| format!("{name} ({owner})"));
        let (why, hint) = match denial {
            Denial::MovedTo(twin) => {
                let message = format!("an extension has moved the rows of {shown} to {twin}");
                return Refusal::new(RefusalKind::MovedTable, message, format!("Read {twin} in its place."));
            }
            Denial::Credentials => {
                ("holds credentials", "It is never readable. Users are listed in their catalog.".into())
            }
            Denial::SecureStorage => ("is the secure storage of passwords and keys", "It is never readable.".into()),
            Denial::MayBeSecureStorage => (
                "may hold secrets, and the configuration that would tell cannot be read",
                "Run `onegate doctor` to see why, or ask the operator to add the table to `allow_tables`.".into(),
            ),
            Denial::Operator => ("is hidden by the operator", "Ask the operator to take it off `deny_tables`.".into()),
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

    pub fn with_columns<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self { columns: Columns::new(names), ..Self::default() }
    }

    pub fn closing<'a>(mut self, columns: impl IntoIterator<Item = (&'a str, Closure)>) -> Self {
        let close = |(column, why)| Guarded { closure: Some(why), ..Guarded::new(column, Exposure::Nothing) };
        self.guarded.extend(columns.into_iter().map(close));
        self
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
        Self { column: column.to_lowercase(), exposure, field: None, closure: None }
    }

    /// What the column is, to follow its name in a sentence.
    pub fn description(&self) -> String {
        if let Some(closure) = self.closure {
            return closure.what.to_owned();
        }
        let what = match self.exposure {
            Exposure::Nothing => "looks like a password or a key",
            Exposure::Size => "is a value storage",
            Exposure::SizeOrHash | Exposure::Value => "holds user lists and licence records",
        };
        self.field.as_ref().map_or_else(|| what.to_owned(), |field| format!("({field}) {what}"))
    }
}

pub(crate) fn addresses(entries: &[String]) -> Vec<Address> {
    entries.iter().filter_map(|entry| entry.parse().ok()).collect()
}

/// The set is left out of the comparison, so that a rule covers what extensions add to the object.
pub(crate) fn covers(rule: &Address, place: &Address) -> bool {
    let same = |(ruled, step): (&Step, &Step)| {
        ruled.kind == step.kind
            && ruled.name.as_deref().is_none_or(|name| LooseName::same(name, step.name.as_deref().unwrap_or_default()))
    };
    rule.steps.len() <= place.steps.len() && rule.steps.iter().zip(&place.steps).all(same)
}

fn within(rules: &[Address], place: Option<&Address>) -> bool {
    place.is_some_and(|place| rules.iter().any(|rule| covers(rule, place)))
}

/// The bare name, if the entry names a table of the base's own schema.
fn in_own_schema(entry: &str) -> Option<String> {
    match entry.to_lowercase().split_once('.') {
        None => Some(entry.to_lowercase()),
        Some(("public" | "dbo", name)) => Some(name.to_owned()),
        Some(_) => None,
    }
}
