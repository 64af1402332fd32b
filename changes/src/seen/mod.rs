//! What each caller has seen of each module, so that a write made from an old text cannot discard later work.
//!
//! It is kept in the state, where other processes and replicas find it. A read only queues its record.

mod check;

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use onegate_base::{Checksum, LooseName, Result};
use onegate_metadata::Address;
use onegate_snapshots::Freshness;
use onegate_state::Statement;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub(crate) use self::check::Replacement;
use crate::{Changes, Patch};

pub const SEEN_LIFETIME: TimeDelta = TimeDelta::days(90);
/// The most records that wait for a state that cannot be written, and the most that are known to be stored.
const MAX_RECORDS: usize = 20_000;
/// The caller's next call may reach another replica, so a read waits this long for a shared state.
const SHARED_STATE_WAIT: Duration = Duration::from_millis(100);

/// In place of a routine's name: the module when the caller first saw any of it. Later changes are surely unseen.
const FIRST_LOOK: &str = "?";

static PROCESS: LazyLock<Uuid> = LazyLock::new(Uuid::new_v4);

/// Who reads or edits.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Author {
    pub name: String,
    /// This process serves that one client, so it can be told from others of the same name.
    pub is_only_client: bool,
}

/// How much of a module a caller has read or written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Module,
    Routine(String),
    /// Some lines, the outline, or the text of another layer. It counts only as a first look.
    Excerpt,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Record {
    author: Author,
    at: Address,
    extent: Extent,
    checksum: Checksum,
    /// Of a write: whatever the author had seen of this text, they now have with their own change.
    replaces: Option<Checksum>,
}

pub(crate) struct Seen {
    /// Reads that are already recorded, with the version of the configuration that they were made in.
    recorded: moka::sync::Cache<(Record, String), ()>,
    waiting: parking_lot::Mutex<Vec<Record>>,
    /// Keeps the records in order.
    storing: tokio::sync::Mutex<()>,
}

impl Default for Seen {
    fn default() -> Self {
        let recorded = moka::sync::Cache::builder().max_capacity(MAX_RECORDS as u64);
        let recorded = recorded.time_to_live(Duration::from_secs(3600)).build();
        Self { recorded, waiting: Default::default(), storing: Default::default() }
    }
}

impl Author {
    /// The name of this client alone, if it has one.
    fn own_name(&self) -> Option<String> {
        self.is_only_client.then(|| format!("{} {}", self.name, *PROCESS))
    }
}

impl Record {
    fn statements(&self, base: &str) -> Vec<Statement> {
        const ROWS: &str = "base = $1 AND address = $2 AND caller = $3";
        let mut statements = Vec::new();
        for caller in self.author.own_name().iter().chain([&self.author.name]) {
            let of_module = |sql: String| Statement::new(sql).text(base).text(&self.at).text(caller);
            let insert = |routine: &str, on_conflict: &str| {
                let sql = format!(
                    "INSERT INTO seen_modules (base, address, caller, routine, checksum, seen_at)
                     VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (base, address, caller, routine) DO {on_conflict}"
                );
                of_module(sql).text(routine).text(self.checksum).int(Utc::now().timestamp())
            };
            if let Some(earlier) = self.replaces {
                let renew =
                    format!("UPDATE seen_modules SET checksum = $4, seen_at = $5 WHERE {ROWS} AND checksum = $6");
                statements.push(of_module(renew).text(self.checksum).int(Utc::now().timestamp()).text(earlier));
            }
            match &self.extent {
                Extent::Module => {
                    statements.push(of_module(format!("DELETE FROM seen_modules WHERE {ROWS}")));
                    statements.push(insert("", "UPDATE SET checksum = $5, seen_at = $6"));
                }
                Extent::Routine(name) => {
                    statements.push(insert(FIRST_LOOK, "NOTHING"));
                    statements.push(insert(&LooseName::new(name), "UPDATE SET checksum = $5, seen_at = $6"));
                }
                Extent::Excerpt => statements.push(insert(FIRST_LOOK, "NOTHING")),
            }
        }
        statements
    }
}

impl Changes {
    /// Records that `author` has read a module whose text has this checksum.
    pub async fn note_read(&self, author: Author, seen: &Freshness, at: &Address, extent: Extent, checksum: Checksum) {
        if !self.0.settings.test_base {
            return;
        }
        let record = Record { author, at: at.clone(), extent, checksum, replaces: None };
        if !self.0.seen.recorded.entry((record.clone(), seen.config_version.clone())).or_insert(()).is_fresh() {
            return;
        }
        self.queue([record]);
        let changes = self.clone();
        let stored = tokio::spawn(async move { changes.store_seen_or_warn().await });
        if self.0.state.is_shared() {
            tokio::time::timeout(SHARED_STATE_WAIT, stored).await.ok();
        }
    }

    /// Records that `author` has written a patch of a module.
    pub(crate) fn note_write(&self, author: &Author, patch: &Patch, wrote: &[Extent]) {
        let (at, before, after) = (&patch.at, patch.before.checksum(), patch.after.checksum());
        self.queue(wrote.iter().chain([&Extent::Excerpt]).map(|extent| Record {
            author: author.clone(),
            at: at.clone(),
            extent: extent.clone(),
            checksum: after,
            replaces: Some(before),
        }));
    }

    fn queue(&self, records: impl IntoIterator<Item = Record>) {
        let mut waiting = self.0.seen.waiting.lock();
        let room = MAX_RECORDS.saturating_sub(waiting.len());
        waiting.extend(records.into_iter().take(room));
    }

    /// Stores the records that wait. Call it before the process ends.
    pub async fn store_seen_or_warn(&self) {
        if let Err(problem) = self.store_seen().await {
            tracing::warn!(base = self.0.settings.name, "what callers have read is not stored yet: {problem}");
        }
    }

    async fn store_seen(&self) -> Result<()> {
        let _turn = self.0.seen.storing.lock().await;
        let records = self.0.seen.waiting.lock().clone();
        if records.is_empty() {
            return Ok(());
        }
        let base = self.key().await?;
        let forget = Statement::new("DELETE FROM seen_modules WHERE seen_at < $1");
        let mut statements = vec![forget.int((Utc::now() - SEEN_LIFETIME).timestamp())];
        statements.extend(records.iter().flat_map(|record| record.statements(&base)));
        self.0.state.batch(statements).await?;
        self.0.seen.waiting.lock().drain(..records.len());
        Ok(())
    }
}
