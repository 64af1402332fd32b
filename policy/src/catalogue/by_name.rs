//! What a table's name alone tells.

use super::{Columns, Denial, Exposure, Guarded, Table};
use crate::lists::Names;

static CREDENTIALS: Names = Names::new(
    "pg_authid pg_shadow pg_user_mapping pg_user_mappings user_mapping_options pg_subscription pg_statistic
    pg_statistic_ext_data sql_logins syslogins sysxlgns linked_logins master_key_passwords",
);

static PLATFORM_TABLES: Names =
    Names::new("config configsave configcas configcassave params files _yearoffset dbschema schemastorage ibversion");

/// Tokens of `DBNames` whose tables hold an object's data and cannot be the secure storage.
static DATA_TOKENS: Names = Names::new(
    "reference document documentjournal enum chrc acc ckinds bpr bprpoints task node seq seqb accumrg accumrgt
    accumrgtn accumrgopt accrg accrged accrgat accrgct accrgopt crg crgactp crgrecalc ckindsdn",
);
static SUBTABLE_TOKENS: Names = Names::new("vt extdim leadingck displacedck baseck");

pub(crate) fn holds_credentials(name: &str) -> bool {
    name.starts_with("v8user") || name == "v8cmsdpwds" || CREDENTIALS.has(name)
}

/// Whether the platform or the server could have a table of this name.
pub(crate) fn is_platform_name(name: &str) -> bool {
    ["_", "v8", "sys"].iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it is one of the platform's own tables, which hold no object's data.
pub(crate) fn is_platform_table(name: &str) -> bool {
    PLATFORM_TABLES.has(name) || holds_credentials(name)
}

pub(super) fn platform_tables() -> impl Iterator<Item = (String, Table)> {
    let rows = |guarded| Table {
        columns: Columns::new(["filename", "creation", "modified", "attributes", "datasize", "binarydata", "partno"]),
        guarded,
        dates: vec!["creation".to_owned(), "modified".to_owned()],
        ..Table::default()
    };
    let open = ["config", "configsave", "configcas", "configcassave"].map(|name| (name, rows(Vec::new())));
    let closed = ["params", "files"].map(|name| (name, rows(vec![Guarded::new("binarydata", Exposure::SizeOrHash)])));
    open.into_iter()
        .chain(closed)
        .chain([("_yearoffset", Table::default())])
        .map(|(name, table)| (name.to_owned(), table))
}

pub(super) fn table(name: &str) -> Table {
    let denial = if holds_data(name) {
        None
    } else if name.starts_with("_inforg") || name.starts_with("_const") {
        Some(Denial::MayBeSecureStorage)
    } else {
        Some(Denial::Unowned)
    };
    Table { undescribed: denial != Some(Denial::Unowned), denial, ..Table::default() }
}

/// Matches `_<token><number>`, with an optional subtable and an optional `x1`.
fn holds_data(name: &str) -> bool {
    let numbered = |part: &str, tokens: &Names| {
        let token = part.trim_end_matches(|c: char| c.is_ascii_digit());
        token.len() < part.len() && tokens.has(token)
    };
    let Some(name) = name.strip_suffix("x1").unwrap_or(name).strip_prefix('_') else { return false };
    match name.split_once('_') {
        Some((owner, subtable)) => numbered(owner, &DATA_TOKENS) && numbered(subtable, &SUBTABLE_TOKENS),
        None => numbered(name, &DATA_TOKENS),
    }
}
