//! The gateway's edits that wait for an apply, and the rollbacks that take them out again.
//!
//! The plan is worked out on checksums, by following it: each step must find the texts that the steps before it leave.

use std::collections::{HashMap, HashSet};

use onegate_base::{Checksum, Result};
use onegate_metadata::Address;
use onegate_snapshots::{Snapshot, State};

use super::{EditReport, Entry, EntryModule, Fate};
use crate::Changes;
use crate::proposal::module_text;

#[derive(Default)]
pub(crate) struct OpenEdits {
    /// Those that the saved layer still holds, newest first.
    pub reports: Vec<EditReport>,
    pub undoing: Undoing,
}

#[derive(Default)]
pub(crate) struct Undoing {
    pub steps: Vec<String>,
    /// The modules that the steps roll back.
    pub modules: HashSet<Address>,
}

/// One edit's change of one module.
struct Transition<'a> {
    at: &'a Address,
    fate: Fate,
    module: &'a EntryModule,
}

/// The checksums of a module: as it runs, and as the steps so far leave it. `None` if it cannot be read.
struct Checksums {
    active: Option<String>,
    now: Option<String>,
}

impl Changes {
    pub(crate) async fn open_edits(&self, snapshot: &Snapshot) -> Result<OpenEdits> {
        if !self.has_saved_layer() {
            return Ok(OpenEdits::default());
        }
        let journal = self.journal().await?;
        // An edit counts while one of its modules has no edit, this or a later one, that is known to be applied.
        let unapplied = "e.status <> 'failed' AND EXISTS (
            SELECT 1 FROM edit_modules o WHERE o.edit_id = e.id AND NOT EXISTS (
            SELECT 1 FROM edit_modules n JOIN edits f ON f.id = n.edit_id WHERE n.row_name = o.row_name
            AND n.extension = o.extension AND f.base = e.base AND n.final_fate = 'applied' AND f.sequence >= e.sequence))";
        let mut entries = journal.entries(unapplied, |find| find).await?;
        let staged: HashSet<&str> = snapshot
            .sets()
            .iter()
            .flat_map(|set| set.working.parts.stored_rows().saved())
            .map(|(name, _)| &**name)
            .collect();
        entries.retain(|entry| entry.modules.iter().any(|module| staged.contains(&*module.row)));
        let mut reports = self.reports(&journal, &entries).await?;

        let mut modules = HashMap::new();
        for at in reports.iter().flat_map(|report| &report.modules).map(|module| &module.at) {
            let checksum = |state| module_text(snapshot, at, state).ok().map(|text| Checksum::of(&text).to_string());
            modules
                .entry(at.clone())
                .or_insert_with(|| Checksums { active: checksum(State::Active), now: checksum(State::Working) });
        }
        let differing: HashSet<Address> =
            modules.iter().filter(|(_, module)| module.now != module.active).map(|(at, _)| at.clone()).collect();
        let undoing = undoing(&entries, &reports, modules);
        reports.retain(|report| {
            report.modules.iter().any(|module| is_held(module.fate) && differing.contains(&module.at))
        });
        Ok(OpenEdits { reports, undoing })
    }
}

fn is_held(fate: Fate) -> bool {
    matches!(fate, Fate::Saved | Fate::EditedFurther)
}

/// `entries` are newest first, and `reports` are theirs.
fn undoing(entries: &[Entry], reports: &[EditReport], mut modules: HashMap<Address, Checksums>) -> Undoing {
    let edits: Vec<Vec<Transition>> = entries
        .iter()
        .zip(reports)
        .map(|(entry, report)| {
            let pairs = entry.modules.iter().zip(&report.modules);
            pairs.map(|(module, judged)| Transition { at: &judged.at, fate: judged.fate, module }).collect()
        })
        .collect();
    let mut plan = Undoing::default();
    for (index, (entry, edit)) in entries.iter().zip(&edits).enumerate() {
        let is_left = |part: &&Transition| !is_past(&modules[part.at], part.at, &edits[index..]);
        let left: Vec<&Transition> = edit.iter().filter(is_left).collect();
        let can_go = |part: &Transition| {
            part.fate != Fate::Applied && modules[part.at].now.as_ref() == Some(&part.module.checksum_after)
        };
        if !left.is_empty() && edit.iter().all(can_go) {
            plan.steps.push(format!("To undo edit {}, call changes.rollback with that `edit_id`.", entry.id));
            for Transition { at, module, .. } in edit {
                modules.entry((*at).clone()).and_modify(|known| known.now = Some(module.checksum_before.clone()));
                plan.modules.insert((*at).clone());
            }
            continue;
        }
        for Transition { at, .. } in left.into_iter().filter(|part| is_held(part.fate)) {
            plan.steps.push(format!(
                "Take the change that {} made at {} out of {at} by hand, since other work stands on it. \
                 changes.journal has its diff.",
                entry.author, entry.created_at
            ));
        }
    }
    plan
}

/// Whether the module is as it runs, or as it was before the first of `edits` or an older unapplied one. Then the edits
/// since that one cancel out, as an edit and its rollback do.
fn is_past(module: &Checksums, at: &Address, edits: &[Vec<Transition>]) -> bool {
    if module.now == module.active {
        return true;
    }
    for Transition { module: edit, .. } in edits.iter().flatten().filter(|part| part.at == at) {
        let (before, after) = (Some(&edit.checksum_before), Some(&edit.checksum_after));
        if after == module.active.as_ref() {
            return false;
        }
        if before == module.now.as_ref() {
            return true;
        }
        if before == module.active.as_ref() {
            return false;
        }
    }
    false
}
