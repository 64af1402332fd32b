//! The catalogue of a base whose configuration can be read.

use onegate_metadata::storage::{self, Field, Stored, TableRole};

use super::{Columns, Exposure, Guarded, Table, by_name};

/// The table as its storage makes it, before any rule.
pub(super) fn describe(name: &str, table: &storage::Table) -> Table {
    let names = |wanted: fn(&Field, Stored) -> bool| {
        let columns = table.columns().filter(move |(field, column)| wanted(field, column.stored));
        columns.map(|(_, column)| column.name.as_str())
    };
    let is_unexplained = table.at.is_none() && table.role != TableRole::Constants;
    let denial = if is_unexplained { by_name::table(name).denial } else { None };
    let storages = names(|_, stored| stored == Stored::ValueStorage);
    Table {
        owner: table.at.clone(),
        denial: denial.or_else(|| table.moved_to.clone().map(super::Denial::MovedTo)),
        columns: Columns::new(names(|_, stored| stored != Stored::Unknown)),
        guarded: storages.map(|column| Guarded::new(column, Exposure::Size)).collect(),
        separators: names(|field, _| field.separator).map(str::to_lowercase).collect(),
        dates: names(|_, stored| stored == Stored::DateTime).map(str::to_lowercase).collect(),
        is_unexplained,
        ..Table::default()
    }
}
