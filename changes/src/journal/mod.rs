//! The journal of edits. An entry is on disk before its transaction commits, so no saved edit is ever missing from it.

mod fate;
mod files;
mod history;
mod report;
mod undoing;

use chrono::{DateTime, Utc};
use onegate_base::{Checksum, Code, Problem, Result};
use onegate_formats::{LayerIndex, RowVersion, row};
use onegate_infobase::RowStore;
use onegate_metadata::{Address, owner_of_row};
use onegate_snapshots::{Set, Structure};
use onegate_state::{Row, StateDb, Statement, damaged};

pub use self::fate::Fate;
pub use self::report::{EditDetails, EditReport, ModuleFate, Overwritten};
pub(crate) use self::undoing::{OpenEdits, Undoing};
use crate::part::revision_in;
use crate::write::live::{SetId, SetLayers, id_of};
use crate::{Patch, Revision, Written};

/// The replaced rows are kept for this many of a base's latest edits, since `versions` alone can be megabytes.
/// Texts are kept for all.
pub const KEPT_ROW_BACKUPS: i64 = 100;

/// What an edit came from, with that thing's id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Cause {
    Write,
    Plan(String),
    Rollback(String),
    Restore(String),
    Proposal(String),
}

impl Cause {
    fn name(&self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Plan(_) => "plan",
            Self::Rollback(_) => "rollback",
            Self::Restore(_) => "restore",
            Self::Proposal(_) => "proposal",
        }
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Write => "",
            Self::Plan(id) | Self::Rollback(id) | Self::Restore(id) | Self::Proposal(id) => id,
        }
    }

    fn read(row: &mut Row) -> Result<Self> {
        let (name, id) = (row.text()?, row.text()?);
        let causes = [Self::Plan, Self::Rollback, Self::Restore, Self::Proposal].map(|cause| cause(id.clone()));
        Ok(causes.into_iter().find(|cause| cause.name() == name).unwrap_or(Self::Write))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    /// The commit is under way, or whoever made it died before hearing its outcome.
    Pending,
    Committed,
    Failed,
    /// It was pending, and someone else changed its parts before the gateway could look.
    Unconfirmed,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Committed => "committed",
            Self::Failed => "failed",
            Self::Unconfirmed => "unconfirmed",
        }
    }

    fn named(name: &str) -> Self {
        [Self::Committed, Self::Failed, Self::Unconfirmed]
            .into_iter()
            .find(|status| status.name() == name)
            .unwrap_or(Self::Pending)
    }
}

pub(crate) struct NewEntry {
    pub author: String,
    pub cause: Cause,
    pub patches: Vec<NewPatch>,
    pub rows: Vec<StoredRow>,
}

pub(crate) struct NewPatch {
    pub patch: Patch,
    pub set: SetId,
    pub version: RowVersion,
    pub replaces_unseen: bool,
}

/// A row that an edit wrote, and what the saved table held under its name before.
#[derive(Debug, Clone)]
pub struct StoredRow {
    pub table: String,
    pub name: String,
    pub previous: Option<Vec<u8>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub id: String,
    pub sequence: i64,
    pub created_at: DateTime<Utc>,
    pub author: String,
    pub status: Status,
    pub cause: Cause,
    pub patches: Vec<EntryPatch>,
}

/// A patch without its contents, which [`Journal::patch`] reads.
#[derive(Debug, Clone)]
pub(crate) struct EntryPatch {
    position: i64,
    pub at: Address,
    pub set: SetId,
    pub key: String,
    is_of_module: bool,
    version: String,
    pub checksum_before: Checksum,
    pub checksum_after: Checksum,
    final_fate: Option<Fate>,
    /// It dropped unapplied lines that its caller is not known to have seen.
    replaces_unseen: bool,
}

impl EntryPatch {
    fn set_in<'a>(&self, structure: &'a Structure) -> Option<&'a Set> {
        structure.sets().iter().find(|set| id_of(set) == self.set)
    }

    fn layers_in(&self, structure: &Structure) -> SetLayers {
        self.set_in(structure).map(SetLayers::of).unwrap_or_default()
    }

    /// Where its part is now: the owner may have been renamed.
    pub fn address_in(&self, structure: &Structure) -> Option<Address> {
        let configuration = &self.set_in(structure)?.working.configuration;
        if self.is_of_module {
            return configuration.slot_of_row(&self.key).map(|slot| slot.address);
        }
        let owner = owner_of_row(&self.key).and_then(|_| crate::planner::address_of_part(configuration, &self.key));
        Some(owner.unwrap_or_else(|| self.at.clone()))
    }

    /// What a layer has now in what this patch changed; `None` if that cannot be read.
    async fn revision_in(&self, store: &dyn RowStore, layer: &LayerIndex) -> Result<Option<Revision>> {
        revision_in(store, layer, &self.key, self.is_of_module).await
    }
}

impl Revision {
    const MODULE: &str = "module";

    fn kind(&self) -> &'static str {
        match self {
            Self::Module(_) => Self::MODULE,
            Self::Whole { .. } => "whole",
            Self::Absent => "absent",
        }
    }

    fn read(row: &mut Row) -> Result<Self> {
        let (kind, stored) = (row.text()?, row.bytes()?.unwrap_or_default());
        let bytes: Vec<u8> = row::inflate(&stored).map_err(damaged)?.into();
        match &*kind {
            Self::MODULE => String::from_utf8(bytes).map(Self::Module).map_err(damaged),
            "whole" => Ok(Self::Whole { bytes }),
            "absent" => Ok(Self::Absent),
            _ => Err(damaged(format!("a patch is of the unknown kind `{kind}`"))),
        }
    }
}

/// One base's part of the journal.
pub(crate) struct Journal {
    pub state: StateDb,
    pub base: String,
}

pub(crate) fn version_text(version: RowVersion) -> String {
    match version {
        RowVersion::Guid(guid) => guid.to_string(),
        RowVersion::Hash(hash) => hash.to_string(),
    }
}

fn set_text(set: SetId) -> String {
    set.map(|id| id.to_string()).unwrap_or_default()
}

impl Journal {
    /// Stores the entry as pending and gives its id. The caller holds the writer's lock, which orders the entries.
    pub async fn record(&self, entry: NewEntry) -> Result<String> {
        let id = uuid::Uuid::now_v7().to_string();
        let head = Statement::new(
            "INSERT INTO edits (id, base, sequence, created_at, author, status, cause, cause_id)
             SELECT $1, $2, coalesce(max(sequence), 0) + 1, $3, $4, 'pending', $5, $6 FROM edits WHERE base = $2",
        );
        let head = head.text(&id).text(&self.base).int(Utc::now().timestamp()).text(entry.author);
        let mut statements = vec![head.text(entry.cause.name()).text(entry.cause.id())];
        statements.extend(insert_patches(&id, entry.patches));
        for row in entry.rows {
            let insert = "INSERT INTO edit_rows (edit_id, table_name, row_name, previous) VALUES ($1, $2, $3, $4)";
            statements.push(Statement::new(insert).text(&id).text(row.table).text(row.name).bytes(row.previous));
        }
        let prune = Statement::new(
            "DELETE FROM edit_rows WHERE edit_id IN
             (SELECT id FROM edits WHERE base = $1 AND sequence = (SELECT sequence - $2 FROM edits WHERE id = $3))",
        );
        statements.push(prune.text(&self.base).int(KEPT_ROW_BACKUPS).text(&id));
        self.state.batch(statements).await?;
        Ok(id)
    }

    pub async fn confirm(&self, id: &str) -> Result<()> {
        self.state.execute(Statement::new("UPDATE edits SET status = 'committed' WHERE id = $1").text(id)).await?;
        Ok(())
    }

    /// Ends an edit that another program wrote, with the version that it gave each part.
    pub async fn conclude(&self, id: &str, status: Status, versions: &[Option<RowVersion>]) -> Result<()> {
        let mut statements =
            vec![Statement::new("UPDATE edits SET status = $1 WHERE id = $2").text(status.name()).text(id)];
        for (position, version) in (0..).zip(versions) {
            let keep = Statement::new("UPDATE edit_patches SET part_version = $1 WHERE edit_id = $2 AND position = $3");
            statements.extend(version.map(|version| keep.text(version_text(version)).text(id).int(position)));
        }
        self.state.batch(statements).await?;
        Ok(())
    }

    /// Records that a patch has replaced something other than what it was made from.
    pub async fn correct_before(&self, id: &str, position: i64, before: &Revision) -> Result<()> {
        let correct = Statement::new(
            "UPDATE edit_patches SET kind_before = $1, checksum_before = $2, content_before = $3
             WHERE edit_id = $4 AND position = $5",
        );
        let correct = correct.text(before.kind()).text(before.checksum()).bytes(row::deflate(before.bytes()));
        self.state.execute(correct.text(id).int(position)).await.map(drop)
    }

    pub async fn entry(&self, id: &str) -> Result<Entry> {
        let found = self.entries("e.id = $2", |find| find.text(id.trim())).await?.pop();
        found.ok_or_else(|| {
            Problem::new(
                Code::NotFound,
                format!("there is no edit `{id}` of this base"),
                "changes.journal lists the edits.",
            )
        })
    }

    /// The proposal that an edit goes back to through rollbacks and restores, and whether the edit puts it in.
    pub async fn proposal_behind(&self, entry: &Entry) -> Result<Option<(String, bool)>> {
        let (mut cause, mut stages) = (entry.cause.clone(), true);
        loop {
            stages ^= matches!(cause, Cause::Rollback(_));
            cause = match cause {
                Cause::Proposal(id) => return Ok(Some((id, stages))),
                Cause::Rollback(id) | Cause::Restore(id) => self.entry(&id).await?.cause,
                Cause::Write | Cause::Plan(_) => return Ok(None),
            };
        }
    }

    /// The result of a plan that has already been written.
    pub async fn executed(&self, cause: &Cause) -> Result<Option<Written>> {
        let Cause::Plan(plan) = cause else { return Ok(None) };
        let found = self.entries("e.cause_id = $2 AND e.status = 'committed'", |find| find.text(plan)).await?;
        let Some(entry) = found.first() else { return Ok(None) };
        let patches = self.patches(entry).await?;
        let rows = self.rows(&entry.id).await?.into_iter().map(|row| (row.table, row.name)).collect();
        Ok(Some(Written { edit_id: Some(entry.id.clone()), patches, rows, ..Written::default() }))
    }

    pub async fn patch(&self, entry: &Entry, part: &EntryPatch) -> Result<Patch> {
        let find = Statement::new(
            "SELECT kind_before, content_before, kind_after, content_after FROM edit_patches
             WHERE edit_id = $1 AND position = $2",
        );
        let read = |row: &mut Row| {
            Ok(Patch {
                at: part.at.clone(),
                key: part.key.clone(),
                before: Revision::read(row)?,
                after: Revision::read(row)?,
            })
        };
        let found = self.state.query(find.text(&entry.id).int(part.position), read).await?.pop();
        found.ok_or_else(|| damaged("an edit has no contents"))
    }

    async fn patches(&self, entry: &Entry) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        for part in &entry.patches {
            patches.push(self.patch(entry, part).await?);
        }
        Ok(patches)
    }

    async fn rows(&self, id: &str) -> Result<Vec<StoredRow>> {
        let find =
            Statement::new("SELECT table_name, row_name, previous FROM edit_rows WHERE edit_id = $1 ORDER BY 1, 2");
        self.state
            .query(find.text(id), |row| Ok(StoredRow { table: row.text()?, name: row.text()?, previous: row.bytes()? }))
            .await
    }

    /// The entries that meet a condition on `edits e` and `edit_patches m`, newest first, each with the patches that
    /// meet it. `bind` adds the condition's parameters, from `$2` on.
    async fn entries(&self, condition: &str, bind: impl FnOnce(Statement) -> Statement) -> Result<Vec<Entry>> {
        let find = Statement::new(format!(
            "SELECT e.id, e.sequence, e.created_at, e.author, e.status, e.cause, e.cause_id, m.position, m.address,
                    m.extension, m.part_key, m.kind_after, m.part_version, m.checksum_before, m.checksum_after,
                    m.final_fate, m.replaces_unseen
             FROM edits e JOIN edit_patches m ON m.edit_id = e.id
             WHERE e.base = $1 AND ({condition}) ORDER BY e.sequence DESC, m.position"
        ));
        let mut entries: Vec<Entry> = Vec::new();
        for entry in self.state.query(bind(find.text(&self.base)), read_entry).await? {
            match entries.last_mut().filter(|last| last.id == entry.id) {
                Some(last) => last.patches.extend(entry.patches),
                None => entries.push(entry),
            }
        }
        Ok(entries)
    }
}

fn insert_patches(id: &str, patches: Vec<NewPatch>) -> impl Iterator<Item = Statement> {
    (0..).zip(patches).map(move |(position, NewPatch { patch, set, version, replaces_unseen })| {
        let insert = Statement::new(
            "INSERT INTO edit_patches (edit_id, position, address, extension, part_key, part_version,
             replaces_unseen, kind_before, checksum_before, content_before, kind_after, checksum_after, content_after)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        );
        let insert = insert.text(id).int(position).text(patch.at).text(set_text(set)).text(patch.key);
        let insert = insert.text(version_text(version)).int(replaces_unseen.into());
        let with = |insert: Statement, side: &Revision| {
            insert.text(side.kind()).text(side.checksum()).bytes(row::deflate(side.bytes()))
        };
        with(with(insert, &patch.before), &patch.after)
    })
}

fn read_entry(row: &mut Row) -> Result<Entry> {
    Ok(Entry {
        id: row.text()?,
        sequence: row.int()?,
        created_at: row.time()?,
        author: row.text()?,
        status: Status::named(&row.text()?),
        cause: Cause::read(row)?,
        patches: vec![EntryPatch {
            position: row.int()?,
            at: row.parsed()?,
            set: row.text()?.parse().ok(),
            key: row.text()?,
            is_of_module: row.text()? == Revision::MODULE,
            version: row.text()?,
            checksum_before: row.parsed()?,
            checksum_after: row.parsed()?,
            final_fate: Fate::final_named(&row.text()?),
            replaces_unseen: row.int()? != 0,
        }],
    })
}
