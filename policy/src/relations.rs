//! Judges the name of a table, a view or a function, with its schema.

use crate::catalogue::{Table, holds_credentials};
use crate::lists::{mssql, postgres};
use crate::name::Name;
use crate::refusal::excerpt;
use crate::{Dialect, Guard, Refusal, RefusalKind};

/// What a system view is allowed by.
#[derive(Clone, Copy)]
enum Switch {
    Always,
    Activity,
    Statistics,
}

impl Guard {
    /// The base's table of this name, or `None` for an allowed view outside the base's own tables.
    pub(crate) fn relation(&self, path: &[Name], dialect: Dialect) -> Result<Option<&Table>, Refusal> {
        let keys: Vec<&str> = path.iter().map(Name::key).collect();
        if dialect == Dialect::Mssql && matches!(keys[..], ["msdb", "dbo" | "", "backupset"]) {
            return self.system_view(&keys, Switch::Always);
        }
        // Views on the whole server are often written with `master`, and only `tempdb` shows its own size.
        let server_wide = match keys[..] {
            ["master", "sys", name] => {
                mssql::SERVER_WIDE.has(name) || name.starts_with("dm_os_") || name.starts_with("dm_exec_")
            }
            ["tempdb", "sys", name] => name.ends_with("_space_usage") || name == "database_files",
            _ => false,
        };
        let (schema, name) =
            self.in_database(&keys[usize::from(server_wide && dialect == Dialect::Mssql)..], dialect)?;
        if let Some(switch) = system_view(schema, name, dialect) {
            return self.system_view(&keys, switch);
        }
        if matches!((dialect, schema), (_, "") | (Dialect::Postgres, "public") | (Dialect::Mssql, "dbo")) {
            return self.catalogue.table(name).map(Some);
        }
        if holds_credentials(name) {
            return self.catalogue.table(name).map(Some);
        }
        if self.rules.allow_tables.contains(&format!("{schema}.{name}")) {
            return self.system_view(&keys, Switch::Always);
        }
        let message = format!("the table or view {} is not on the allow-list", excerpt(&keys.join(".")));
        Err(Refusal::new(
            RefusalKind::Table,
            message,
            "If it holds no secrets, the operator can add it to `allow_tables`.",
        ))
    }

    /// The schema, which is empty if there is none, and the name.
    fn in_database<'k>(&self, keys: &[&'k str], dialect: Dialect) -> Result<(&'k str, &'k str), Refusal> {
        match *keys {
            [name] => Ok(("", name)),
            [schema, name] => Ok((schema, name)),
            // PostgreSQL itself refuses any database but the current one.
            [database, schema, name] if database == self.database || dialect == Dialect::Postgres => Ok((schema, name)),
            _ => Err(Refusal::new(
                RefusalKind::Table,
                format!("{} is in another database or on another server", excerpt(&keys.join("."))),
                "Only this base's database can be read. Leave out the database's name.",
            )),
        }
    }

    fn system_view(&self, keys: &[&str], switch: Switch) -> Result<Option<&Table>, Refusal> {
        let bare = keys.last().copied().unwrap_or_default();
        let (why, setting) = match switch {
            _ if self.rules.deny_tables.iter().any(|entry| entry.rsplit('.').next() == Some(bare)) => {
                ("is hidden by the operator", "take it off `deny_tables`")
            }
            Switch::Activity if !self.rules.activity_views => ("shows other sessions' SQL", "turn on `activity_views`"),
            Switch::Statistics if !self.rules.column_statistics => {
                ("shows sample values of every column that the login can read", "turn on `column_statistics`")
            }
            _ => return Ok(None),
        };
        Err(Refusal::new(
            RefusalKind::Table,
            format!("{} {why}", keys.join(".")),
            format!("Ask the operator to {setting}."),
        ))
    }

    pub(crate) fn function(&self, path: &[Name], dialect: Dialect, in_from: bool) -> Result<(), Refusal> {
        let keys: Vec<&str> = path.iter().map(Name::key).collect();
        let built_in = match (dialect, &keys[..], in_from) {
            (Dialect::Postgres, [name] | ["pg_catalog", name], _) => postgres::FUNCTIONS.has(name),
            (Dialect::Mssql, [name], false) => mssql::FUNCTIONS.has(name),
            (Dialect::Mssql, ["sys", name] | ["master", "sys" | "dbo", name], false) => {
                mssql::SCHEMA_FUNCTIONS.has(name)
            }
            (Dialect::Mssql, ["sys", name], true) if mssql::ACTIVITY_FUNCTIONS.has(name) => {
                return self.system_view(&keys, Switch::Activity).map(drop);
            }
            (Dialect::Mssql, ["sys", name], true) => mssql::CATALOG_FUNCTIONS.has(name),
            (Dialect::Mssql, [name], true) => {
                mssql::TABLE_FUNCTIONS.has(name) || (name.starts_with("fn_") && mssql::CATALOG_FUNCTIONS.has(name))
            }
            _ => false,
        };
        if built_in || self.rules.allow_functions.contains(&keys.join(".")) {
            return Ok(());
        }
        Err(Refusal::new(
            RefusalKind::Function,
            format!("the function {} is not on the allow-list", excerpt(&keys.join("."))),
            "Use a built-in function that only computes. If this one is safe, the operator can add it to `allow_functions`.",
        ))
    }
}

/// Whether either server has an allowed view or table function of this name, in any schema.
pub(crate) fn is_system_view(name: &str) -> bool {
    let schemas = [(Dialect::Postgres, "pg_catalog"), (Dialect::Postgres, "public"), (Dialect::Mssql, "sys")];
    let mut schemas = schemas.into_iter().chain([(Dialect::Postgres, "information_schema")]);
    schemas.any(|(dialect, schema)| system_view(schema, name, dialect).is_some())
        || mssql::ACTIVITY_FUNCTIONS.has(name)
        || name == "backupset"
}

fn system_view(schema: &str, name: &str, dialect: Dialect) -> Option<Switch> {
    match (dialect, schema) {
        (_, "information_schema") if postgres::INFORMATION_SCHEMA.has(name) => Some(Switch::Always),
        (Dialect::Postgres, "" | "pg_catalog") if postgres::CATALOG.has(name) => Some(Switch::Always),
        (Dialect::Postgres, "" | "pg_catalog") if postgres::STATISTICS.has(name) => Some(Switch::Statistics),
        (Dialect::Postgres, "" | "pg_catalog") if postgres::ACTIVITY.has(name) => Some(Switch::Activity),
        (Dialect::Postgres, "public") if name == "pg_stat_statements" => Some(Switch::Activity),
        (Dialect::Mssql, "sys") if mssql::CATALOG.has(name) => Some(Switch::Always),
        (Dialect::Mssql, "sys") if mssql::ACTIVITY.has(name) => Some(Switch::Activity),
        (Dialect::Mssql, "" | "dbo" | "sys") if mssql::COMPATIBILITY_VIEWS.has(name) => Some(Switch::Always),
        _ => None,
    }
}
