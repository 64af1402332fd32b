//! The statement that a connection may run.

use serde::{Deserialize, Serialize};

use crate::catalogue::Columns;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    Mssql,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StatementKind {
    Query,
    Explain,
    Show,
}

/// The table column that a result column repeats. Both names are in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnOrigin {
    pub table: String,
    pub column: String,
}

/// Exactly one read that the guard has allowed. No other crate can make one.
#[derive(Debug, Clone)]
pub struct ApprovedSql {
    pub(crate) dialect: Dialect,
    pub(crate) kind: StatementKind,
    pub(crate) text: String,
    pub(crate) outputs: Vec<Output>,
    pub(crate) tables: Vec<String>,
    pub(crate) functions: Vec<String>,
}

/// One item of the outer select list.
#[derive(Debug, Clone)]
pub(crate) enum Output {
    Column {
        name: Option<String>,
        origin: Option<ColumnOrigin>,
    },
    /// Every column of a table, in an order that only the server knows.
    Table {
        name: String,
        columns: Columns,
    },
    Unknown,
}

impl ApprovedSql {
    /// A connection must refuse a statement that was approved for another dialect.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn kind(&self) -> StatementKind {
        self.kind
    }

    /// The text to send: the caller's, without comments and outer semicolons.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the result column at `position` (from 0), which the server calls `name`, comes from, if that is evident.
    pub fn origin(&self, position: usize, name: &str) -> Option<ColumnOrigin> {
        let counted = self.outputs.iter().take_while(|output| matches!(output, Output::Column { .. })).count();
        if let Some(Output::Column { origin, .. }) = self.outputs[..counted].get(position) {
            return origin.clone();
        }
        let column = name.to_lowercase();
        let mut candidates = self.outputs[counted..].iter().filter_map(|output| match output {
            Output::Column { name, origin } => (name.as_ref() == Some(&column)).then(|| origin.clone()),
            Output::Table { name, columns } => {
                columns.may_have(&column).then(|| Some(ColumnOrigin { table: name.clone(), column: column.clone() }))
            }
            Output::Unknown => Some(None),
        });
        if let (Some(only), None) = (candidates.next(), candidates.next()) { only } else { None }
    }

    /// The tables and views that it reads, in lower case, sorted, and without their schemas.
    pub fn tables(&self) -> &[String] {
        &self.tables
    }

    /// The functions that it calls by name, in the same form.
    pub fn functions(&self) -> &[String] {
        &self.functions
    }
}
