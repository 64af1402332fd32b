//! The handoff of everything that is saved and not applied.

use std::collections::{BTreeMap, HashMap};

use futures_util::TryStreamExt;
use onegate_base::{Problem, Result};
use onegate_formats::{RowHash, RowTable, RowVersion};
use onegate_snapshots::{Served, Snapshot};
use sha2::{Digest, Sha256};

use super::{Handoff, NotApplied, by_object, steps_around, summary};
use crate::compare::Difference;
use crate::problem::corrupt;
use crate::{Changes, EditReport, Fate};

impl Changes {
    pub(super) async fn of_saved_state(&self, snapshot: &Served<Snapshot>, saved: &[Difference]) -> Result<Handoff> {
        let (digest, mut blockers) = self.saved_digest(snapshot).await?;
        let staged = snapshot.sets().iter().flat_map(|set| set.working.rows.saved()).map(|(name, _)| name.to_string());
        let mut edits = self.open_edits(&staged.collect()).await?;
        let is_in_report =
            |edit: &EditReport| edit.modules.iter().any(|module| saved.iter().any(|item| item.at == module.at));
        edits.retain(|edit| matches!(edit.fate, Fate::Saved | Fate::EditedFurther) && is_in_report(edit));
        let undo = edits
            .iter()
            .filter(|edit| edit.fate == Fate::Saved)
            .map(|edit| format!("To undo edit {}, call changes.rollback with that `edit_id`.", edit.edit_id));
        let discard = "To drop all saved changes before the apply, other people's included, choose \"Revert to database \
                       configuration\" in the Designer.";
        let nothing =
            saved.is_empty().then(|| "Nothing that is saved differs from the running configuration.".to_owned());
        blockers.extend(nothing.clone());
        let statement = "These changes are saved and not applied: the running configuration does not have them.";
        Ok(Handoff {
            title: "Saved changes".into(),
            proposal_id: None,
            ready: false,
            not_applied: NotApplied { confirmed: nothing.is_none(), statement: nothing.unwrap_or(statement.into()) },
            blockers,
            warnings: Vec::new(),
            comparison: summary(snapshot, saved),
            approval: self.approval(&self.subject(None).await?, &digest).await?,
            rollback_plan: steps_around(undo.chain([discard.to_owned()])),
            platform_check: crate::PlatformCheck::not_run(),
            proposed: None,
            report: by_object(saved),
            digest,
            edits,
        })
    }

    /// Hashes the bytes of every saved row as the base has them now, with the state of the layers under them.
    /// Each save renews `versions`, so even a change that is undone gives another digest.
    /// Also names the rows of extensions whose bytes are not the ones that their index lists.
    async fn saved_digest(&self, snapshot: &Snapshot) -> Result<(String, Vec<String>)> {
        let staged = snapshot.sets().iter().flat_map(|set| set.working.rows.saved()).filter_map(|(_, row)| row);
        let listed: HashMap<&str, RowVersion> = staged.map(|row| (&*row.name, row.version)).collect();
        let mut misfiled = Vec::new();
        let active = |set: &onegate_snapshots::Set| {
            (format!("active {}", set.name), set.active.rows.generation().map(crate::journal::version_text))
        };
        let mut parts: BTreeMap<String, Option<String>> = snapshot.sets().iter().map(active).collect();
        for table in [RowTable::ConfigSave, RowTable::ConfigCasSave] {
            let names: Vec<String> = self.store().list(table).await?.into_iter().map(|row| row.name).collect();
            let mut rows = self.store().read(table, &names);
            while let Some(row) = rows.try_next().await? {
                let stored = row.stored.map_err(|cause| corrupt(format!("row {} of {table}", row.name), cause))?;
                if matches!(listed.get(&*row.name), Some(RowVersion::Hash(hash)) if *hash != RowHash::of(&stored)) {
                    misfiled
                        .push(format!("Row {} of {table} does not have the hash that its extension lists.", row.name));
                }
                parts.insert(format!("{table} {}", row.name), Some(hex::encode(Sha256::digest(stored))));
            }
        }
        Ok((hex::encode(Sha256::digest(serde_json::to_vec(&parts).map_err(Problem::internal)?)), misfiled))
    }
}
