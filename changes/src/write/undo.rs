//! Staging patches from the journal: an edit's in reverse, or its own again after they were overwritten.

use onegate_base::{Checksum, Result};
use onegate_snapshots::Structure;

use super::{KeptPatch, Request};
use crate::journal::{Cause, Entry, EntryPatch, Journal, Status};
use crate::problem::conflict;
use crate::{Author, Changes, Patch, Written};

impl Changes {
    /// Stages what was there before an edit, provided that its parts are still as it left them.
    pub async fn rollback(&self, author: &Author, edit_id: &str) -> Result<Written> {
        self.require_writable()?;
        let (journal, structure) = (self.journal().await?, self.fresh_structure().await?);
        let entry = journal.entry(edit_id).await?;
        if entry.status == Status::Failed {
            return Err(conflict(format!("edit {edit_id} was never written"), "There is nothing to undo."));
        }
        self.require_unrejected(&journal, &entry, false).await?;
        let mut patches = Vec::new();
        for part in &entry.patches {
            patches.push(present_patch(&journal, &structure, &entry, part).await?.reversed().into());
        }
        let files =
            journal.loaded_files(&entry.id).await?.map(|files| files.into_iter().map(Patch::reversed).collect());
        self.write_for(author, Cause::Rollback(entry.id), request(patches, files)).await
    }

    /// Stages an edit's patches again. So that nobody's work is replaced unseen, each part must be as the edit found or
    /// left it, or have a checksum that is among `replace`.
    pub async fn restore(&self, author: &Author, edit_id: &str, replace: &[String]) -> Result<Written> {
        self.require_writable()?;
        let (journal, structure) = (self.journal().await?, self.fresh_structure().await?);
        let entry = journal.entry(edit_id).await?;
        self.require_unrejected(&journal, &entry, true).await?;
        let mut patches = Vec::new();
        for part in &entry.patches {
            let mut also_over = vec![part.checksum_after, journal.origin(&entry, part).await?];
            also_over.extend(replace.iter().filter_map(|checksum| checksum.parse::<Checksum>().ok()));
            patches.push(KeptPatch { also_over, ..present_patch(&journal, &structure, &entry, part).await?.into() });
        }
        let files = journal.loaded_files(&entry.id).await?;
        self.write_for(author, Cause::Restore(entry.id), request(patches, files)).await
    }

    /// Refuses to bring a rejected proposal back, by repeating an edit or else by undoing it.
    async fn require_unrejected(&self, journal: &Journal, entry: &Entry, repeats: bool) -> Result<()> {
        match journal.proposal_behind(entry).await? {
            Some((id, stages)) if stages == repeats => self.unrejected_proposal(&id).await.map(drop),
            _ => Ok(()),
        }
    }
}

fn request(patches: Vec<KeptPatch>, loaded_files: Option<Vec<Patch>>) -> Request {
    match loaded_files {
        Some(files) => Request::Loaded { files, rows: patches },
        None => Request::Kept { patches, since: "that edit" },
    }
}

/// The patch, at the address that its part has now.
async fn present_patch(journal: &Journal, structure: &Structure, entry: &Entry, part: &EntryPatch) -> Result<Patch> {
    let at = part.address_in(structure).ok_or_else(|| {
        let message = format!("{} has been deleted since edit {}", part.at, entry.id);
        conflict(message, "changes.journal with `edit_id` still gives its texts.")
    })?;
    Ok(Patch { at, ..journal.patch(entry, part).await? })
}
