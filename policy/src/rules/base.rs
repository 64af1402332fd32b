//! What the operator adds to the guard's allow-lists or takes from them.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SqlRules {
    /// More tables and views, as `name` or `schema.name`. Tables of credentials cannot be allowed.
    pub allow_tables: Vec<String>,
    /// What to hide from every caller: objects such as `Catalog.Сотрудники`, their fields, or tables by name.
    pub deny_tables: Vec<String>,
    /// More functions, as `name` or `schema.name`.
    pub allow_functions: Vec<String>,
    /// Fields that only look like passwords, such as `Catalog.Кассы.Attribute.ТокенВалюты`.
    pub allow_fields: Vec<String>,
    /// Whether views that show other sessions and their SQL text may be read.
    pub activity_views: bool,
    /// Whether `pg_stats` may be read. It shows sample values of every column that the login can read.
    pub column_statistics: bool,
}

impl Default for SqlRules {
    fn default() -> Self {
        Self {
            allow_tables: Vec::new(),
            deny_tables: Vec::new(),
            allow_functions: Vec::new(),
            allow_fields: Vec::new(),
            activity_views: true,
            column_statistics: false,
        }
    }
}
