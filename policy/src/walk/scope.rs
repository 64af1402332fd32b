//! What names mean at a point of the statement, and what is known about a value.

use std::rc::Rc;

use super::Walker;
use super::dates::Time;
use crate::ColumnOrigin;
use crate::approved::Output;
use crate::catalogue::Table;
use crate::name::Name;

/// No server returns more columns. Past this, stars over stars stop being expanded.
const MAX_ITEMS: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Value<'a> {
    pub origin: Option<ColumnOrigin>,
    pub time: Time<'a>,
}

impl<'a> From<Time<'a>> for Value<'a> {
    fn from(time: Time<'a>) -> Self {
        Self { origin: None, time }
    }
}

/// Columns that a query or a source gives.
#[derive(Clone)]
pub(super) enum Item<'a> {
    /// The name is in lower case.
    Column(Option<String>, Value<'a>),
    Table(String, &'a Table),
    /// A table's columns, with rows from elsewhere too.
    Mixed(&'a Table),
    Unknown,
}

impl<'a> Item<'a> {
    pub fn into_output(self) -> Output {
        match self {
            Self::Column(name, value) => Output::Column { name, origin: value.origin },
            Self::Table(name, table) => Output::Table { name, columns: table.columns.clone() },
            Self::Mixed(_) | Self::Unknown => Output::Unknown,
        }
    }

    fn column(&self, column: &str) -> Option<Value<'a>> {
        match self {
            Self::Column(name, value) => (name.as_deref() == Some(column)).then(|| value.clone()),
            Self::Table(name, table) => table.columns.may_have(column).then(|| Value {
                origin: Some(ColumnOrigin { table: name.clone(), column: column.to_owned() }),
                time: Time::of_column(table, column),
            }),
            Self::Mixed(table) => table.columns.may_have(column).then(|| Time::of_column(table, column).into()),
            Self::Unknown => None,
        }
    }
}

pub(super) fn append<'a>(items: &mut Vec<Item<'a>>, more: &[Item<'a>]) {
    if items.len() + more.len() > MAX_ITEMS { items.push(Item::Unknown) } else { items.extend_from_slice(more) }
}

/// Applies a column list such as `t (a, b)`.
pub(super) fn renamed<'a>(items: &[Item<'a>], names: &[Name]) -> Vec<Item<'a>> {
    let counted = items.iter().take_while(|item| matches!(item, Item::Column(..))).count();
    let named = names.iter().enumerate().map(|(at, name)| {
        let value =
            if let Some(Item::Column(_, value)) = items[..counted].get(at) { value.clone() } else { Value::default() };
        Item::Column(Some(name.lower.clone()), value)
    });
    let rest = if names.len() <= counted { &items[names.len()..] } else { &[Item::Unknown] };
    named.chain(rest.iter().cloned()).collect()
}

pub(super) struct Cte<'a> {
    pub name: Name,
    pub items: Rc<[Item<'a>]>,
}

/// One entry of a `FROM` clause.
pub(super) struct FromItem<'a> {
    /// Unique in the statement.
    pub id: usize,
    pub alias: Name,
    pub kind: FromKind<'a>,
    pub items: Rc<[Item<'a>]>,
    /// How many reasons the server has not to see it from here. Refusals look at hidden sources too.
    pub hidden: usize,
}

pub(super) enum FromKind<'a> {
    Table(String, &'a Table),
    /// A function, with the exact names that are surely its columns.
    Function(Vec<String>),
    Other,
}

impl<'a> FromItem<'a> {
    pub fn table(&self) -> Option<(&str, &'a Table)> {
        if let FromKind::Table(name, table) = &self.kind { Some((name, table)) } else { None }
    }
}

impl<'a> Walker<'a> {
    /// The source that `alias` surely means.
    pub(super) fn source(&self, alias: &Name) -> Option<&FromItem<'a>> {
        let mut visible = self.sources.iter().rev().filter(|source| source.hidden == 0);
        let nearest =
            visible.find(|source| if self.on_mssql() { source.alias.may_be(alias) } else { source.alias.is(alias) });
        nearest.filter(|source| source.alias.is(alias))
    }

    /// Every source that the server might take `alias` for.
    pub(super) fn candidates(&self, alias: &Name) -> Vec<&FromItem<'a>> {
        let own = &self.sources[self.level..];
        let is_own = own.iter().any(|source| source.hidden == 0 && source.alias.exact == alias.exact);
        let reach = if is_own { own } else { &self.sources };
        reach.iter().filter(|source| source.alias.may_be(alias)).collect()
    }

    /// What is known about a column. It serves names and dates, and never decides what may be read.
    pub(super) fn column_value(&self, alias: Option<&Name>, column: &Name) -> Value<'a> {
        let among = |sources: &[FromItem<'a>]| {
            let visible = sources.iter().filter(|source| source.hidden == 0);
            one_value(visible.flat_map(|source| source.items.iter()), &column.lower)
        };
        let found = match alias {
            Some(alias) => self.source(alias).and_then(|source| one_value(source.items.iter(), &column.lower)),
            None => among(&self.sources[self.level..]).or_else(|| among(&self.sources[..self.level])),
        };
        found.unwrap_or_default()
    }

    /// Runs `step` while the server cannot see the innermost `SELECT`'s sources before `end`.
    pub(super) fn hiding<T>(&mut self, end: usize, step: impl FnOnce(&mut Self) -> T) -> T {
        let range = self.level..end;
        self.sources[range.clone()].iter_mut().for_each(|source| source.hidden += 1);
        let result = step(self);
        self.sources[range].iter_mut().for_each(|source| source.hidden -= 1);
        result
    }
}

fn one_value<'i, 'a: 'i>(items: impl Iterator<Item = &'i Item<'a>>, column: &str) -> Option<Value<'a>> {
    items.filter_map(|item| item.column(column)).take(8).reduce(|first, second| first.time.or(second.time).into())
}
