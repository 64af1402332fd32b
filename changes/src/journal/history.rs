//! The committed edits of one part, read once for all the edits that are judged together.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::OnceLock;

use onegate_base::{Checksum, Result};
use onegate_formats::LayerIndex;
use onegate_infobase::RowStore;
use onegate_snapshots::Structure;

use super::{Entry, EntryPatch, Fate, Journal, set_text};
use crate::Revision;
use crate::write::live::SetId;

/// They hold for one view of the base.
#[derive(Default)]
pub(super) struct Histories(HashMap<(SetId, String, bool), History>);

pub(super) struct History {
    /// Newest first, each with this part's patch alone.
    pub entries: Vec<Entry>,
    pub working: Content,
    pub active: Content,
}

/// What the part holds in one layer. It is read when first needed.
#[derive(Default)]
pub(super) struct Content(OnceLock<Option<(Revision, Checksum)>>);

impl Histories {
    pub async fn of(&mut self, journal: &Journal, part: &EntryPatch) -> Result<&mut History> {
        Ok(match self.0.entry((part.set, part.key.clone(), part.is_of_module)) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => {
                let entries = journal.history(part.set, &part.key, part.is_of_module).await?;
                slot.insert(History { entries, working: Content::default(), active: Content::default() })
            }
        })
    }
}

impl History {
    /// The edits that came after this one, newest first.
    pub fn after(&self, entry: &Entry) -> &[Entry] {
        &self.entries[..self.entries.partition_point(|later| later.sequence > entry.sequence)]
    }

    /// Older edits are judged by this.
    pub fn note_applied(&mut self, entry: &Entry) {
        let position = self.after(entry).len();
        if let Some(own) = self.entries.get_mut(position).filter(|own| own.id == entry.id) {
            own.patches[0].final_fate = Some(Fate::Applied);
        }
    }
}

impl Content {
    pub async fn of(
        &self,
        part: &EntryPatch,
        store: &dyn RowStore,
        layer: &LayerIndex,
    ) -> Result<Option<&(Revision, Checksum)>> {
        if let Some(known) = self.0.get() {
            return Ok(known.as_ref());
        }
        let found = part.revision_in(store, layer).await?;
        Ok(self.0.get_or_init(|| found.map(with_checksum)).as_ref())
    }

    pub fn of_file(&self, part: &EntryPatch, structure: &Structure) -> Option<&(Revision, Checksum)> {
        self.0.get_or_init(|| part.file_in(structure).map(with_checksum)).as_ref()
    }
}

fn with_checksum(revision: Revision) -> (Revision, Checksum) {
    let checksum = revision.checksum();
    (revision, checksum)
}

/// The first of the unbroken run of unapplied edits that ends with this one. An open Designer still has what it replaced.
pub(super) fn first_of_run<'a>(
    history: &'a [Entry],
    entry: &'a Entry,
    part: &'a EntryPatch,
) -> (&'a Entry, &'a EntryPatch) {
    let mut first = (entry, part);
    for earlier in &history[history.partition_point(|each| each.sequence >= entry.sequence)..] {
        let its = &earlier.patches[0];
        if its.checksum_after != first.1.checksum_before || its.final_fate.is_some() {
            break;
        }
        first = (earlier, its);
    }
    first
}

impl Journal {
    /// The committed edits of a whole part or of the module in it, newest first, each with that patch alone.
    pub async fn history(&self, set: SetId, key: &str, of_module: bool) -> Result<Vec<Entry>> {
        let condition = "m.part_key = $2 AND m.extension = $3 AND e.status = 'committed'";
        let mut entries = self.entries(condition, |find| find.text(key).text(set_text(set))).await?;
        entries.retain(|entry| entry.patches[0].is_of_module == of_module);
        Ok(entries)
    }

    /// The checksum of what was there before the unbroken run of unapplied edits that ends with this one.
    pub async fn origin(&self, entry: &Entry, part: &EntryPatch) -> Result<Checksum> {
        let history = self.history(part.set, &part.key, part.is_of_module).await?;
        Ok(first_of_run(&history, entry, part).1.checksum_before)
    }
}
