//! Edits of a file base. The gateway never writes that file: the Designer's batch mode saves the modules under its own
//! lock, and the gateway reads them back.

use std::sync::Arc;

use onegate_base::{Code, Problem, Result};
use onegate_formats::RowVersion;
use onegate_platform::{ModuleFile, Platform};
use onegate_snapshots::Structure;

use super::draft::{Draft, Request};
use super::live::{LiveLayers, quiet_probe};
use crate::journal::{Cause, Journal, NewEntry, Status};
use crate::part::revision_in;
use crate::problem::busy;
use crate::scratch::module_file;
use crate::{Author, Changes, Written};

impl Changes {
    /// The platform, if edits of this base go through it.
    pub(super) fn batch_mode(&self) -> Option<&Arc<Platform>> {
        self.platform().filter(|platform| platform.saves_into_file_base())
    }

    pub(super) async fn write_in_batch_mode(
        &self,
        platform: &Arc<Platform>,
        author: &Author,
        cause: Cause,
        request: &Request,
    ) -> Result<Written> {
        let mut run = platform.begin_edit().await?;
        let (structure, journal) = (self.fresh_structure().await?, self.journal().await?);
        let overwritten = self.overwritten().await?;
        let mut live = LiveLayers::open(self.store()?, &structure).await?;
        let (mut drafts, mut written) =
            self.work_out(author, &mut live, &journal, &overwritten, &cause, request).await?;
        drafts.retain(|draft| draft.is_due);
        let Some(first) = drafts.first() else { return Ok(written) };
        let extension = first.layers.extension.as_ref().map(|extension| extension.name.as_str());
        let (base, files) = (platform.base()?, module_files(&structure, &drafts)?);

        let prepared = run.prepare_modules(base, extension, &files).await?;
        if quiet_probe(self.store()?).await? != live.probe {
            return Err(busy("its configuration was saved while the edit was being prepared"));
        }
        // The Designer chooses the versions, so they are filled in afterwards.
        let patches = drafts.iter().map(|draft| draft.journaled(RowVersion::Guid(uuid::Uuid::nil()))).collect();
        let edit_id =
            journal.record(NewEntry { author: author.name.clone(), cause, patches, rows: Vec::new() }).await?;
        let saved = run.replace_modules(base, extension, &files, &prepared).await;

        let unsure = |cause: &dyn std::fmt::Display| {
            let message = format!("the Designer has run, but edit {edit_id} may or may not be saved: {cause}");
            let hint = "Read the module again; changes.journal has the edit's texts.";
            Problem::new(Code::PlatformFailed, message, hint).with("edit_id", &edit_id)
        };
        let status = self.read_back(&structure, &journal, &edit_id, &drafts).await.map_err(|cause| unsure(&cause))?;
        match (status, saved) {
            (Status::Committed, saved) => {
                self.note_written(author, &drafts).await;
                written.warnings.extend(saved.err().map(|error| format!("The text is saved, although {error}")));
                written.warnings.extend(run.warnings.iter().map(|warning| format!("The Designer said: {warning}")));
                Ok(Written { edit_id: Some(edit_id), ..written })
            }
            (Status::Failed, Err(error)) => Err(error.into()),
            (Status::Failed, Ok(())) => Err(Problem::new(
                Code::PlatformFailed,
                "the Designer reported success, but the base still has the earlier text",
                "Read its log in the output folder, or use changes.propose.",
            )),
            _ => Err(unsure(&"the base has neither the old texts nor the new ones")),
        }
    }

    /// Only the file can say whether the Designer saved the edit.
    async fn read_back(
        &self,
        structure: &Structure,
        journal: &Journal,
        edit_id: &str,
        drafts: &[Draft],
    ) -> Result<Status> {
        let mut live = LiveLayers::open(self.store()?, structure).await?;
        let (mut is_new, mut is_old, mut versions) = (true, true, Vec::new());
        for draft in drafts {
            let working = live.layers(draft.set).await?.unwrap_or_default().working;
            let patch = &draft.patch;
            let saved = revision_in(self.store()?, &working, &patch.key, patch.is_of_module()).await?;
            is_new &= saved.as_ref() == Some(&patch.after);
            is_old &= saved.as_ref() == Some(&patch.before);
            versions.push(if is_new { working.get(&patch.key).map(|row| row.version) } else { None });
        }
        let status = if is_new {
            Status::Committed
        } else if is_old {
            Status::Failed
        } else {
            Status::Unconfirmed
        };
        journal.conclude(edit_id, status, &versions).await.map(|()| status)
    }
}

/// Refuses what one start of the Designer cannot save.
pub(super) fn module_files(structure: &Structure, drafts: &[Draft]) -> Result<Vec<ModuleFile>> {
    let due: Vec<&Draft> = drafts.iter().filter(|draft| draft.is_due).collect();
    if due.iter().any(|draft| draft.set != due[0].set) {
        return Err(Problem::unsupported(
            "the Designer saves one set at a time, so these edits cannot land together",
            "Edit the configuration and each extension in a call of its own.",
        ));
    }
    due.iter().map(|draft| module_file(structure, &draft.patch)).collect()
}
