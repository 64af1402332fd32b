//! Reads a base's `deny_tables`, whose entries are addresses, tables of data, or other tables and views.

use onegate_metadata::storage::TableRole;
use onegate_metadata::{Address, Kind, MAIN, StorageMap};

use crate::catalogue::{in_own_schema, is_platform_table};
use crate::relations::is_system_view;
use crate::{Rule, SqlRules};

impl SqlRules {
    /// Whether `deny_tables` names any data, and not only the server's views.
    pub fn denies_data(&self) -> bool {
        self.deny_tables.iter().any(|entry| is_data_table(entry) || !is_other_table(entry, self))
    }
}

pub(super) fn is_data_table(entry: &str) -> bool {
    in_own_schema(entry).is_some_and(|name| name.starts_with('_') && !is_platform_table(&name))
}

/// A table or a view that holds no object's data, which the SQL guard closes by its name.
fn is_other_table(entry: &str, rules: &SqlRules) -> bool {
    let bare = |entry: &str| entry.rsplit('.').next().unwrap_or_default().to_lowercase();
    let name = bare(entry);
    entry.parse::<Address>().is_err()
        && (is_platform_table(&name) || is_system_view(&name) || rules.allow_tables.iter().any(|it| bare(it) == name))
}

/// The entries that name data, and those that name nothing that a caller could read.
pub(super) fn as_rules(rules: &SqlRules, storage: Option<&StorageMap>) -> (Vec<Rule>, Vec<String>) {
    let (mut deny, mut unknown) = (Vec::new(), Vec::new());
    for entry in &rules.deny_tables {
        let table = in_own_schema(entry).and_then(|name| storage?.table(&name));
        match (entry.parse::<Rule>(), table) {
            (Ok(rule), _) => deny.push(rule),
            (_, Some(table)) if table.role == TableRole::Constants => {
                deny.push(Rule(Address::root(MAIN).branch(Kind::Constant)));
            }
            // Totals can be computed from an object's other tables, so one of its tables stands for all.
            (_, Some(table)) => deny.extend(table.at.as_ref().map(|owner| Rule(owner.in_set(MAIN)))),
            _ if is_other_table(entry, rules) => {}
            _ => unknown.push(entry.clone()),
        }
    }
    (deny, unknown)
}
