//! Staging a text from the journal: the one before an edit, or the edit's own after a Designer overwrote it.

use onegate_base::{Checksum, Result};
use onegate_metadata::Address;
use onegate_snapshots::Structure;

use super::view::id_of;
use crate::journal::{Cause, Entry, EntryModule, Status};
use crate::module::{slot_of_row, text_in};
use crate::problem::conflict;
use crate::{Author, Changes, Edit, ModuleChange, Operation, Written};

impl Changes {
    /// Stages the texts from before an edit, provided that its modules still have the edit's own.
    pub async fn rollback(&self, author: &Author, edit_id: &str) -> Result<Written> {
        self.require_writable()?;
        let (journal, structure) = (self.journal().await?, self.fresh_structure().await?);
        let entry = journal.entry(edit_id).await?;
        if entry.status == Status::Failed {
            return Err(conflict(format!("edit {edit_id} was never written"), "There is nothing to undo."));
        }
        let mut edits = Vec::new();
        for module in &entry.modules {
            let ModuleChange { before, after, .. } = journal.texts(&entry, module).await?;
            let at = present_address(&structure, &entry, module)?;
            edits.push(ModuleChange { at, before: after, after: before }.into_edit("that edit"));
        }
        self.write_for(author, Cause::Rollback(entry.id), edits).await
    }

    /// Stages an edit's texts again. So that nobody's work is replaced unseen, each module must have a text that the
    /// edit started from or left, or one whose checksum is among `replace`.
    pub async fn restore(&self, author: &Author, edit_id: &str, replace: &[String]) -> Result<Written> {
        self.require_writable()?;
        let (journal, structure) = (self.journal().await?, self.fresh_structure().await?);
        let entry = journal.entry(edit_id).await?;
        let mut edits = Vec::new();
        for module in &entry.modules {
            let at = present_address(&structure, &entry, module)?;
            let working = crate::edit::find_set(&structure, &at.set)?.working.parts.stored_rows();
            let now = text_in(self.store()?, working, &module.row).await?.map(|text| Checksum::of(&text).to_string());
            let origin = Checksum::of(&journal.origin(&entry, module).await?).to_string();
            let is_known = |now: &String| [&module.checksum_after, &origin].contains(&now) || replace.contains(now);
            let checksum = now.filter(is_known).unwrap_or_else(|| module.checksum_before.clone());
            let operation = Operation::Kept {
                text: journal.texts(&entry, module).await?.after,
                since: "that edit",
                replacement: Default::default(),
            };
            edits.push(Edit { at, operation, checksum: Some(checksum) });
        }
        self.write_for(author, Cause::Restore(entry.id), edits).await
    }
}

/// Where the edited module is now: its owner may have been renamed.
pub(crate) fn current_address(structure: &Structure, module: &EntryModule) -> Option<Address> {
    let configuration = &structure.sets().iter().find(|set| id_of(set) == module.set)?.working.configuration;
    slot_of_row(configuration, &module.row).map(|slot| slot.address)
}

fn present_address(structure: &Structure, entry: &Entry, module: &EntryModule) -> Result<Address> {
    current_address(structure, module).ok_or_else(|| {
        conflict(
            format!("{} has been deleted since edit {}", module.at, entry.id),
            "changes.journal with `edit_id` still gives its texts.",
        )
    })
}
