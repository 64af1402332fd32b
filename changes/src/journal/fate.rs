//! What became of an edit, judged from the base as it is now. The platform leaves no record of its own.

use std::borrow::Cow;
use std::collections::HashMap;

use onegate_base::Result;
use onegate_formats::LayerIndex;
use onegate_infobase::RowStore;
use onegate_snapshots::Structure;
use onegate_state::Statement;
use schemars::JsonSchema;
use serde::Serialize;

use super::history::{History, first_of_run};
use super::{Entry, EntryPatch, Journal, Status, version_text};
use crate::part::collides;
use crate::write::live::{LiveLayers, SetLayers};
use crate::{Patch, Revision};

/// In order of how much it needs a person's attention; an edit of several parts has the greatest of theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Its transaction never committed.
    NotWritten,
    RolledBack,
    Applied,
    /// A later edit or save has built on it.
    EditedFurther,
    /// It is in the saved layer, or in the files, and waits for a person.
    Saved,
    /// The gateway died at the commit, and the module changed again before it could check.
    Unconfirmed,
    /// A save or an edit that was made without it has dropped it, or a save has taken its version away.
    Overwritten,
}

impl Fate {
    const FINAL: [(Self, &str); 2] = [(Self::Applied, "applied"), (Self::EditedFurther, "edited_further")];

    pub(super) fn final_named(name: &str) -> Option<Self> {
        Self::FINAL.into_iter().find(|(_, known)| *known == name).map(|(fate, _)| fate)
    }
}

impl EntryPatch {
    fn has_its_version(&self, layer: &LayerIndex) -> bool {
        layer.get(&self.key).is_some_and(|row| version_text(row.version) == self.version)
    }

    /// What this part shows of the outcome of its pending edit.
    pub(super) async fn outcome(&self, store: &dyn RowStore, layers: &SetLayers) -> Result<Status> {
        if self.has_its_version(&layers.working) || self.has_its_version(&layers.active) {
            return Ok(Status::Committed);
        }
        let checksum = self.revision_in(store, &layers.working).await?.map(|now| now.checksum());
        Ok(match checksum {
            Some(now) if now == self.checksum_before => Status::Failed,
            Some(now) if now == self.checksum_after => Status::Committed,
            _ => Status::Unconfirmed,
        })
    }
}

/// A transaction lands whole, so one part that shows an outcome shows it for all.
pub(super) fn joint_outcome(outcomes: &[Status]) -> Status {
    [Status::Committed, Status::Failed]
        .into_iter()
        .find(|status| outcomes.contains(status))
        .unwrap_or(Status::Unconfirmed)
}

impl Journal {
    /// Decides every pending entry. `live` holds the writer's lock, so none of their transactions is still open.
    pub async fn settle(&self, live: &mut LiveLayers<'_>) -> Result<()> {
        for entry in self.entries("e.status = 'pending'", |find| find).await? {
            let mut outcomes = Vec::new();
            for part in &entry.patches {
                if let Some(layers) = live.layers(part.set).await? {
                    outcomes.push(part.outcome(live.store, &layers).await?);
                }
            }
            let settle = Statement::new("UPDATE edits SET status = $1 WHERE id = $2 AND status = 'pending'");
            self.state.execute(settle.text(joint_outcome(&outcomes).name()).text(&entry.id)).await?;
        }
        Ok(())
    }

    /// The fate of one patch of a committed edit. `layers` must have been read after `entry` was.
    pub(super) async fn fate(
        &self,
        store: &dyn RowStore,
        layers: &SetLayers,
        history: &History,
        entry: &Entry,
        part: &EntryPatch,
    ) -> Result<Fate> {
        if let Some(fate) = known_fate(entry, part, history.after(entry)) {
            return Ok(fate);
        }
        if part.has_its_version(&layers.active) {
            return self.keep(entry, part, Fate::Applied).await;
        }
        if part.has_its_version(&layers.working) {
            return Ok(Fate::Saved);
        }
        let is_its_result =
            |found: Option<&(_, _)>| found.is_some_and(|(_, checksum)| part.checksum_after == *checksum);
        let now = history.working.of(part, store, &layers.working).await?;
        if is_its_result(now) {
            if !layers.working.get(&part.key).is_some_and(|row| row.is_staged()) {
                return self.keep(entry, part, Fate::Applied).await;
            }
            return Ok(if collides(store, &layers.working, &part.key).await? {
                Fate::Overwritten
            } else {
                Fate::Saved
            });
        }
        let undoes_itself = part.checksum_after == first_of_run(&history.entries, entry, part).1.checksum_before;
        if !undoes_itself && is_its_result(history.active.of(part, store, &layers.active).await?) {
            return self.keep(entry, part, Fate::Applied).await;
        }
        if self.is_replaced_unseen(entry, part, history.after(entry)).await? {
            return Ok(Fate::Overwritten);
        }
        self.fate_under(history, entry, part, now.map(|(revision, _)| revision)).await
    }

    /// The same for a file, which is never known to be applied.
    pub(super) async fn fate_of_file(
        &self,
        structure: &Structure,
        history: &History,
        entry: &Entry,
        part: &EntryPatch,
    ) -> Result<Fate> {
        if let Some(fate) = known_fate(entry, part, history.after(entry)) {
            return Ok(fate);
        }
        match history.working.of_file(part, structure) {
            Some((_, checksum)) if *checksum == part.checksum_after => Ok(Fate::Saved),
            now => self.fate_under(history, entry, part, now.map(|(revision, _)| revision)).await,
        }
    }

    /// Of a patch whose part has changed since, and holds `now`.
    async fn fate_under(
        &self,
        history: &History,
        entry: &Entry,
        part: &EntryPatch,
        now: Option<&Revision>,
    ) -> Result<Fate> {
        // What came next is the text that the following edit started from or, with none, the present one.
        let next = match history.after(entry).last() {
            Some(next) if next.patches[0].checksum_before == part.checksum_after => return Ok(Fate::EditedFurther),
            Some(next) => Some(Cow::Owned(self.patch(next, &next.patches[0]).await?.before)),
            None => now.map(Cow::Borrowed),
        };
        let (first, its) = first_of_run(&history.entries, entry, part);
        let origin = self.patch(first, its).await?.before;
        let Patch { before, after, .. } = self.patch(entry, part).await?;
        let is_built_on = |next: Cow<Revision>| {
            part.checksum_after == its.checksum_before
                || [&before, &origin].iter().all(|from| survives(&from.text(), &after.text(), &next.text()))
        };
        if next.is_some_and(is_built_on) {
            self.keep(entry, part, Fate::EditedFurther).await
        } else {
            Ok(Fate::Overwritten)
        }
    }

    /// Whether a later edit, before any apply, dropped this one's lines although its caller may not have seen them.
    async fn is_replaced_unseen(&self, entry: &Entry, part: &EntryPatch, later: &[Entry]) -> Result<bool> {
        for next in later.iter().rev() {
            let its = &next.patches[0];
            if its.replaces_unseen {
                let (ours, theirs) = (self.patch(entry, part).await?, self.patch(next, its).await?);
                let has_ours = |side: &Revision| survives(&ours.before.text(), &ours.after.text(), &side.text());
                if has_ours(&theirs.before) && !has_ours(&theirs.after) {
                    return Ok(true);
                }
            }
            if its.final_fate == Some(Fate::Applied) {
                break;
            }
        }
        Ok(false)
    }

    async fn keep(&self, entry: &Entry, part: &EntryPatch, fate: Fate) -> Result<Fate> {
        let name = Fate::FINAL.into_iter().find(|(known, _)| *known == fate).map_or("", |(_, name)| name);
        let keep = Statement::new("UPDATE edit_patches SET final_fate = $1 WHERE edit_id = $2 AND position = $3");
        self.state.execute(keep.text(name).text(&entry.id).int(part.position)).await?;
        Ok(fate)
    }
}

/// A fate that the journal knows without a look at the base.
fn known_fate(entry: &Entry, part: &EntryPatch, later: &[Entry]) -> Option<Fate> {
    let is_undone = later.iter().any(|later| matches!(&later.cause, super::Cause::Rollback(id) if *id == entry.id));
    is_undone.then_some(Fate::RolledBack).or(part.final_fate)
}

/// Whether `next` still has the change from `before` to `after`: at least half of the lines that it added, weighed
/// by length so that `КонецЕсли;` proves little, or, for a pure deletion, half of the removals.
fn survives(before: &str, after: &str, next: &str) -> bool {
    let mut counts: HashMap<&str, [i64; 3]> = HashMap::new();
    for (index, text) in [before, after, next].into_iter().enumerate() {
        text.split('\n').for_each(|line| counts.entry(line).or_default()[index] += 1);
    }
    let share = |is_evidence: &dyn Fn(i64, i64) -> bool| {
        let evidence = counts.iter().filter(|(_, [before, after, _])| is_evidence(*before, *after));
        let (kept, total) = evidence.fold((0, 0), |(kept, total), (line, [before, after, next])| {
            let (weight, change) = (line.len() as i64 + 1, after - before);
            let still = ((next - before) * change.signum()).clamp(0, change.abs());
            (kept + weight * still, total + weight * change.abs())
        });
        (total > 0).then_some(2 * kept >= total)
    };
    let new_lines = share(&|before, after| before == 0 && after > 0);
    // An edit that only reorders lines leaves no count to go by.
    new_lines.or_else(|| share(&|before, after| before != after)).unwrap_or(before == after)
}

#[cfg(test)]
mod tests {
    use super::survives;

    #[test]
    fn tells_a_save_on_top_of_an_edit_from_a_save_over_it() {
        let (before, after) = ("one\nend", "one\nend\nour routine\nend");
        assert!(survives(before, after, "changed\nend\nour routine\nend"));
        assert!(!survives(before, after, "one\nend\ntheir routine\nend"));
        assert!(survives("a\nremoved\nb", "a\nb", "a\nb\nc"));
        assert!(!survives("a\nremoved\nb", "a\nb", "a\nremoved\nb\nc"));
        assert!(!survives("a\nb", "b\na", "a\nb\nc"));
    }
}
