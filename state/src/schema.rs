//! The migrations that both engines run, and the refusal of a schema that is newer than they are.

use std::sync::LazyLock;

mod embedded {
    refinery::embed_migrations!("../migrations");
}

pub(crate) const HISTORY_TABLE: &str = "refinery_schema_history";
pub(crate) const VERSION_SQL: &str = "SELECT CAST(coalesce(max(version), 0) AS BIGINT) FROM refinery_schema_history";

static KNOWN_VERSION: LazyLock<i64> =
    LazyLock::new(|| migrations().get_migrations().iter().map(|each| i64::from(each.version())).max().unwrap_or(0));

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A database that works, but must not hold this program's state.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unfit {
    #[error("its schema is version {0}, and this program knows {known}", known = *KNOWN_VERSION)]
    Newer(i64),
    #[error("it is a 1C infobase, and the gateway stores nothing of its own in one")]
    Infobase,
    #[error("its encoding is {0}, which cannot hold every text")]
    Encoding(String),
    #[error("the file {0}, so its tokens, journal and audit are lost")]
    Lost(&'static str),
}

pub(crate) fn hint(failure: &Failure) -> Option<&'static str> {
    failure.downcast_ref().map(|unfit| match unfit {
        Unfit::Newer(_) => "Use the newer onegate that wrote it. This one changes nothing in it.",
        Unfit::Lost(_) => "Restore it from a backup, or delete it to start with no tokens and no journal. Then restart the gateway.",
        Unfit::Infobase | Unfit::Encoding(_) => {
            "Give the state a database of its own: CREATE DATABASE onegate OWNER onegate ENCODING 'UTF8' TEMPLATE template0."
        }
    })
}

pub(crate) fn migrations() -> refinery::Runner {
    embedded::migrations::runner().set_grouped(true)
}

/// False if it needs migrating. It is asked again and again, since a newer gateway may migrate while this one runs.
pub(crate) fn is_current(version: i64) -> Result<bool, Unfit> {
    if version > *KNOWN_VERSION { Err(Unfit::Newer(version)) } else { Ok(version == *KNOWN_VERSION) }
}
