//! What became of an edit, judged from the base as it is now. The platform leaves no record of its own.

use std::collections::HashMap;

use onegate_base::{Checksum, Result};
use onegate_formats::LayerIndex;
use onegate_infobase::RowStore;
use onegate_state::Statement;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Entry, EntryModule, Journal, Status, set_text, version_text};
use crate::module::{collides, text_in};
use crate::write::view::{SetId, SetLayers, View};

/// In order of how much it needs a person's attention; an edit of several modules has the greatest of theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// Its transaction never committed.
    NotWritten,
    RolledBack,
    Applied,
    /// A later edit or save has built on it.
    EditedFurther,
    /// It is in the saved layer and waits for an apply.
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

impl EntryModule {
    fn has_its_version(&self, layer: &LayerIndex) -> bool {
        layer.get(&self.row).is_some_and(|row| version_text(row.version) == self.version)
    }

    fn is_its_text(&self, text: Option<&str>) -> bool {
        text.is_some_and(|text| Checksum::of(text).to_string() == self.checksum_after)
    }

    /// What this module shows of the outcome of its pending edit.
    pub(super) async fn outcome(&self, store: &dyn RowStore, layers: &SetLayers) -> Result<Status> {
        if self.has_its_version(&layers.working) || self.has_its_version(&layers.active) {
            return Ok(Status::Committed);
        }
        let checksum = text_in(store, &layers.working, &self.row).await?.map(|text| Checksum::of(&text).to_string());
        Ok(match checksum {
            Some(now) if now == self.checksum_before => Status::Failed,
            Some(now) if now == self.checksum_after => Status::Committed,
            _ => Status::Unconfirmed,
        })
    }
}

/// A transaction lands whole, so one module that shows an outcome shows it for all.
pub(super) fn joint_outcome(outcomes: &[Status]) -> Status {
    [Status::Committed, Status::Failed]
        .into_iter()
        .find(|status| outcomes.contains(status))
        .unwrap_or(Status::Unconfirmed)
}

impl Journal {
    /// Decides every pending entry. `view` holds the writer's lock, so none of their transactions is still open.
    pub async fn settle(&self, view: &mut View<'_>) -> Result<()> {
        for entry in self.entries("e.status = 'pending'", |find| find).await? {
            let mut outcomes = Vec::new();
            for module in &entry.modules {
                if let Some(layers) = view.layers(module.set).await? {
                    outcomes.push(module.outcome(view.store, &layers).await?);
                }
            }
            let settle = Statement::new("UPDATE edits SET status = $1 WHERE id = $2 AND status = 'pending'");
            self.state.execute(settle.text(joint_outcome(&outcomes).name()).text(&entry.id)).await?;
        }
        Ok(())
    }

    /// The committed edits of a module, newest first, each with that module alone.
    pub async fn history(&self, set: SetId, row: &str) -> Result<Vec<Entry>> {
        let condition = "m.row_name = $2 AND m.extension = $3 AND e.status = 'committed'";
        self.entries(condition, |find| find.text(row).text(set_text(set))).await
    }

    /// The text before the unbroken run of unapplied edits that ends with this one. An open Designer still has it.
    pub async fn origin(&self, entry: &Entry, module: &EntryModule) -> Result<String> {
        let history = self.history(module.set, &module.row).await?;
        let mut first = (entry, module);
        for earlier in history.iter().filter(|earlier| earlier.sequence < entry.sequence) {
            let its = &earlier.modules[0];
            if its.checksum_after != first.1.checksum_before || its.final_fate.is_some() {
                break;
            }
            first = (earlier, its);
        }
        Ok(self.texts(first.0, first.1).await?.before)
    }

    /// The fate of one module of a committed edit. `layers` must have been read after `entry` was.
    pub async fn fate(
        &self,
        store: &dyn RowStore,
        layers: &SetLayers,
        entry: &Entry,
        module: &EntryModule,
    ) -> Result<Fate> {
        let history = self.history(module.set, &module.row).await?;
        let later: Vec<&Entry> = history.iter().filter(|later| later.sequence > entry.sequence).collect();
        let is_undone = later.iter().any(|later| later.cause == super::Cause::Rollback(entry.id.clone()));
        if let Some(fate) = is_undone.then_some(Fate::RolledBack).or(module.final_fate) {
            return Ok(fate);
        }
        if module.has_its_version(&layers.active) {
            return self.keep(entry, module, Fate::Applied).await;
        }
        if module.has_its_version(&layers.working) {
            return Ok(Fate::Saved);
        }
        let now = text_in(store, &layers.working, &module.row).await?;
        if module.is_its_text(now.as_deref()) {
            if !layers.working.get(&module.row).is_some_and(|row| row.is_staged()) {
                return self.keep(entry, module, Fate::Applied).await;
            }
            return Ok(if collides(store, &layers.working, &module.row).await? {
                Fate::Overwritten
            } else {
                Fate::Saved
            });
        }
        let undoes_itself = module.checksum_after == Checksum::of(&self.origin(entry, module).await?).to_string();
        if !undoes_itself && module.is_its_text(text_in(store, &layers.active, &module.row).await?.as_deref()) {
            return self.keep(entry, module, Fate::Applied).await;
        }
        if self.is_replaced_unseen(entry, module, &later).await? {
            return Ok(Fate::Overwritten);
        }
        // What came next is the text that the following edit started from or, with none, the present one.
        let next = match later.last() {
            Some(next) if next.modules[0].checksum_before == module.checksum_after => return Ok(Fate::EditedFurther),
            Some(next) => Some(self.texts(next, &next.modules[0]).await?.before),
            None => now,
        };
        let (texts, origin) = (self.texts(entry, module).await?, self.origin(entry, module).await?);
        let is_built_on = |next: String| {
            undoes_itself || [&texts.before, &origin].iter().all(|from| survives(from, &texts.after, &next))
        };
        if next.is_some_and(is_built_on) {
            self.keep(entry, module, Fate::EditedFurther).await
        } else {
            Ok(Fate::Overwritten)
        }
    }

    /// Whether a later edit, before any apply, dropped this one's lines although its caller may not have seen them.
    async fn is_replaced_unseen(&self, entry: &Entry, module: &EntryModule, later: &[&Entry]) -> Result<bool> {
        for next in later.iter().rev() {
            let its = &next.modules[0];
            if its.replaces_unseen {
                let (ours, theirs) = (self.texts(entry, module).await?, self.texts(next, its).await?);
                let has_ours = |text| survives(&ours.before, &ours.after, text);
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

    async fn keep(&self, entry: &Entry, module: &EntryModule, fate: Fate) -> Result<Fate> {
        let name = Fate::FINAL.into_iter().find(|(known, _)| *known == fate).map_or("", |(_, name)| name);
        let keep = Statement::new("UPDATE edit_modules SET final_fate = $1 WHERE edit_id = $2 AND position = $3");
        self.state.execute(keep.text(name).text(&entry.id).int(module.position)).await?;
        Ok(fate)
    }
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
