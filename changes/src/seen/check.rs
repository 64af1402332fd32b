//! Refuses to replace a module or a routine when that would discard what the caller has not seen.

use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};

use onegate_base::{Checksum, LooseName, Result};
use onegate_infobase::RowStore;
use onegate_metadata::Address;
use onegate_state::Statement;
use serde::{Deserialize, Serialize};
use similar::{DiffOp, DiffTag};

use super::{Author, Extent, FIRST_LOOK};
use crate::edit::{ModuleEdits, Splice};
use crate::journal::{Entry, Journal};
use crate::part::text_in;
use crate::problem::conflict;
use crate::write::live::{SetLayers, id_of};
use crate::{Changes, diff};

/// What an edit replaces as a whole. A plan keeps it for its execution.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Replacement {
    pub(crate) wrote: Vec<Extent>,
    /// It drops unapplied lines, and nothing shows whether its caller has seen them.
    pub(crate) is_unseen: bool,
    /// It drops unapplied lines of a text that its caller never read.
    #[serde(skip)]
    pub(crate) is_unread: bool,
}

impl Replacement {
    pub(crate) fn warning(&self, at: &Address) -> Option<String> {
        (self.is_unread || (self.is_unseen && self.wrote.contains(&Extent::Module))).then(|| {
            format!(
                "This text drops lines of {at} that were saved and not applied. If they were someone else's, \
                 changes.rollback brings them back."
            )
        })
    }
}

/// The checksums that a caller has seen of one module, by routine. The whole module's has no name.
struct Checksums {
    by_routine: HashMap<String, Checksum>,
    /// They are of this very client, and not of whoever shares its name.
    are_own: bool,
}

impl Checksums {
    fn of(&self, extent: &Extent) -> Option<Checksum> {
        let of_routine = match extent {
            Extent::Routine(name) => self.by_routine.get(LooseName::new(name).as_str()),
            _ => None,
        };
        of_routine.or(self.by_routine.get("")).copied()
    }

    fn first_look(&self) -> Option<Checksum> {
        self.by_routine.get(FIRST_LOOK).copied()
    }
}

impl Changes {
    /// `present` is the module's text before the edits. `store` is `None` for a source that has no saved layer.
    pub(crate) async fn require_seen(
        &self,
        author: &Author,
        store: Option<&dyn RowStore>,
        layers: &SetLayers,
        module: &ModuleEdits<'_>,
        present: &str,
    ) -> Result<Replacement> {
        let replacements = onegate_work::compute(|| module.replacements(present));
        let wrote = replacements.iter().map(|(extent, _)| extent.clone()).collect();
        let replacements =
            Vec::from_iter(replacements.into_iter().filter_map(|(extent, splice)| Some((extent, splice?))));
        if module.has_checksum() || replacements.is_empty() || !self.0.settings.test_base {
            return Ok(Replacement { wrote, ..Replacement::default() });
        }
        let journal = self.journal().await?;
        let seen = self.seen_checksums(author, &journal, module).await?;
        let history = journal.history(id_of(module.set), &module.slot.key, true).await?;
        let active = match store {
            Some(store) => text_in(store, &layers.active, &module.slot.key).await?.unwrap_or_default(),
            None => present.to_owned(),
        };
        let (at, checksum) = (&module.slot.address, Checksum::of(present));
        let refusal = |cause: &str| {
            let hint = "Nothing was written. Read it again, make your change on that text, and pass its `checksum`. \
                        An edit with `old` and `new` needs neither.";
            conflict(format!("{at} {cause}, and this text would discard that"), hint)
                .with("at", at)
                .with("checksum", checksum)
        };
        let running = Checksum::of(&active);
        // A gateway may have died between an edit and its record. Another client of the same name is not this one.
        let is_up_to_date =
            |known| known == checksum || (!seen.are_own && leads_by_own_edits(author, &history, known, checksum));
        let mut unapplied = history.iter().take_while(|entry| entry.patches[0].checksum_after != running);
        let has_others_edit = unapplied.any(|entry| entry.author != author.name);
        let is_last_author = history.first().is_some_and(|last| last.author == author.name);
        let (mut is_unseen, mut is_unread) = (false, false);
        let (since_running, mut since_read) = (Missed::between(&active, present), HashMap::new());
        for (extent, splice) in &replacements {
            let read = seen.of(extent);
            if let Some(known) = read.or(seen.first_look()).filter(|known| !is_up_to_date(*known)) {
                if let Slot::Vacant(slot) = since_read.entry(known) {
                    let text = text_with(&journal, &history, &active, known).await?;
                    slot.insert(text.map(|text| Missed::between(&text, present)));
                }
                if since_read[&known].as_ref().is_none_or(|missed| missed.is_undone_by(present, splice)) {
                    return Err(refusal("has changed since you last read it"));
                }
            }
            if !since_running.is_undone_by(present, splice) {
                continue;
            }
            // With no text of theirs to be outdated, a caller means to replace what is there. Only callers are kept apart.
            if read.is_none() && has_others_edit && !leads_by_own_edits(author, &history, running, checksum) {
                return Err(refusal("has another caller's edit that you have not read"));
            }
            is_unread |= read.is_none();
            is_unseen |= read.is_none() || (is_last_author && !seen.are_own);
        }
        Ok(Replacement { wrote, is_unseen, is_unread })
    }

    async fn seen_checksums(&self, author: &Author, journal: &Journal, module: &ModuleEdits<'_>) -> Result<Checksums> {
        self.store_seen().await?;
        let of = async |caller: &str| {
            let find = "SELECT routine, checksum FROM seen_modules WHERE base = $1 AND address = $2 AND caller = $3";
            let find = Statement::new(find).text(&journal.base).text(&module.slot.address).text(caller);
            self.0.state.query(find, |row| Ok((row.text()?, row.parsed()?))).await.map(HashMap::from_iter)
        };
        if let Some(name) = author.own_name() {
            let by_routine: HashMap<String, Checksum> = of(&name).await?;
            if !by_routine.is_empty() {
                return Ok(Checksums { by_routine, are_own: true });
            }
        }
        Ok(Checksums { by_routine: of(&author.name).await?, are_own: false })
    }
}

/// Whether the author's own edits, and nothing else, lead from one text to the present one.
fn leads_by_own_edits(author: &Author, history: &[Entry], from: Checksum, mut text: Checksum) -> bool {
    for entry in history {
        let patch = &entry.patches[0];
        if text == from || entry.author != author.name || patch.checksum_after != text {
            break;
        }
        text = patch.checksum_before;
    }
    text == from
}

/// The module's text that had this checksum, if it runs or the journal has it.
async fn text_with(journal: &Journal, history: &[Entry], active: &str, checksum: Checksum) -> Result<Option<String>> {
    if Checksum::of(active) == checksum {
        return Ok(Some(active.to_owned()));
    }
    for entry in history {
        let module = &entry.patches[0];
        if module.checksum_after == checksum {
            return Ok(Some(journal.patch(entry, module).await?.after.text().into()));
        }
        if module.checksum_before == checksum {
            return Ok(Some(journal.patch(entry, module).await?.before.text().into()));
        }
    }
    Ok(None)
}

/// The change from a text that a caller knows to the present one.
#[derive(Default)]
struct Missed {
    /// Where each added line starts in the present text.
    added: HashSet<usize>,
    removed: HashSet<String>,
}

impl Missed {
    fn between(seen: &str, present: &str) -> Self {
        let mut missed = Self::default();
        if seen != present {
            let [seen, present] = [seen, present].map(diff::lines);
            let starts = line_starts(0, &present);
            for op in changes(&seen, &present) {
                missed.added.extend(&starts[op.new_range()]);
                missed.removed.extend(seen[op.old_range()].iter().map(|line| (*line).to_owned()));
            }
        }
        missed
    }

    /// Whether `splice` drops a line that was added, or brings back one that was removed.
    fn is_undone_by(&self, present: &str, splice: &Splice) -> bool {
        if self.added.is_empty() && self.removed.is_empty() {
            return false;
        }
        let [old, new] = [&present[splice.range.clone()], &splice.text].map(diff::lines);
        let starts = line_starts(splice.range.start, &old);
        changes(&old, &new).any(|op| {
            starts[op.old_range()].iter().any(|start| self.added.contains(start))
                || new[op.new_range()].iter().any(|line| !line.trim().is_empty() && self.removed.contains(*line))
        })
    }
}

fn changes(before: &[&str], after: &[&str]) -> impl Iterator<Item = DiffOp> + use<> {
    diff::operations(before, after).into_iter().filter(|op| op.tag() != DiffTag::Equal)
}

fn line_starts(first: usize, lines: &[&str]) -> Vec<usize> {
    lines.iter().scan(first, |next, line| Some(std::mem::replace(next, *next + line.len()))).collect()
}

#[cfg(test)]
mod tests {
    use super::{Missed, Splice};

    #[test]
    fn a_text_discards_a_change_that_it_undoes_in_any_part() {
        for (seen, present, new, expected) in [
            ("a b", "a theirs b", "a b ours", true),
            ("a b", "a theirs b", "a theirs b ours", false),
            ("a b", "a one two b", "a one b", true),
            ("a gone b", "a b", "a gone b ours", true),
            ("a gone b", "a b", "a b ours", false),
            ("a old b", "a new b", "a old b", true),
            ("a b c", "c a b", "a b c ours", true),
            ("a b", "a b", "ours", false),
        ] {
            let [seen, present, new] = [seen, present, new].map(|words| words.replace(' ', "\n") + "\n");
            let splice = Splice { range: 0..present.len(), text: new.clone() };
            assert_eq!(
                Missed::between(&seen, &present).is_undone_by(&present, &splice),
                expected,
                "{seen:?} {present:?} {new:?}"
            );
        }
    }
}
