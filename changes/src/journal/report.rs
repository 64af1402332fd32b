//! The journal as callers see it: each edit with its fate.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};
use onegate_base::{Checksum, Code, Result};
use onegate_metadata::Address;
use onegate_snapshots::{Freshness, Structure};
use onegate_state::Statement;
use schemars::JsonSchema;
use serde::Serialize;

use super::fate::joint_outcome;
use super::history::Histories;
use super::{Cause, Entry, Fate, Journal, Status, StoredRow};
use crate::language::{Phrase, say};
use crate::part::collides;
use crate::problem::unknown_cursor;
use crate::{Changes, Patch};

/// An overwritten edit is announced for this long, or until the gateway edits that module again.
const ANNOUNCED_FOR: TimeDelta = TimeDelta::days(14);

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct EditReport {
    pub edit_id: String,
    pub created_at: DateTime<Utc>,
    pub author: String,
    pub fate: Fate,
    pub modules: Vec<ModuleFate>,
    /// The edit that this one undid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollback_of: Option<String>,
    /// The edit that this one saved again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore_of: Option<String>,
    /// The proposal that this edit staged, or brought back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_title: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ModuleFate {
    pub at: Address,
    /// In a dump.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub fate: Fate,
    /// Of the module, or else of the whole row or file, as the edit left it.
    pub checksum: Checksum,
}

#[derive(Debug, Clone)]
pub struct EditDetails {
    pub report: EditReport,
    pub patches: Vec<Patch>,
    /// Empty for an old edit: see `KEPT_ROW_BACKUPS`.
    pub rows: Vec<StoredRow>,
}

/// An edit that a Designer has saved over.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Overwritten {
    pub edit_id: String,
    pub at: Address,
    pub message: String,
    #[serde(skip)]
    pub(crate) phrase: Phrase,
}

impl Changes {
    /// Up to `limit` of the base's edits that are older than `after`, newest first, and the number of all.
    pub async fn edits(&self, after: Option<&str>, limit: usize) -> Result<(Vec<EditReport>, usize)> {
        if !self.0.state.exists() {
            return Ok((Vec::new(), 0));
        }
        let journal = self.journal().await?;
        let count = Statement::new("SELECT count(*) FROM edits WHERE base = $1").text(&journal.base);
        let total = self.0.state.query(count, |row| row.int()).await?.pop().unwrap_or(0);
        let newest = match after {
            Some(id) => match journal.entry(id).await {
                Err(problem) if problem.code == Code::NotFound => return Err(unknown_cursor()),
                entry => entry?.sequence - 1,
            },
            None => total,
        };
        let bounds = |find: Statement| find.int(newest - limit as i64).int(newest);
        let entries = journal.entries("e.sequence > $2 AND e.sequence <= $3", bounds).await?;
        Ok((self.reports(&journal, &entries).await?, total as usize))
    }

    pub async fn edit(&self, edit_id: &str) -> Result<EditDetails> {
        let journal = self.journal().await?;
        let entry = journal.entry(edit_id).await?;
        let patches = journal.patches(&entry).await?;
        let report = self.report(&journal, &*self.fresh_structure().await?, &mut Histories::default(), &entry).await?;
        Ok(EditDetails { report, patches, rows: journal.rows(&entry.id).await? })
    }

    /// Recent edits that a Designer has saved over. It costs one probe while the base is unchanged.
    pub async fn overwritten(&self) -> Result<Arc<[Overwritten]>> {
        if !self.0.state.exists() {
            return Ok(Arc::default());
        }
        self.overwritten_as_of(&self.0.snapshots.structure().await?.freshness).await
    }

    /// The same, with no probe, for a caller that has just seen the base.
    pub async fn overwritten_as_of(&self, seen: &Freshness) -> Result<Arc<[Overwritten]>> {
        // Files change with every checkout of a branch, and their own history shows that.
        if !self.has_saved_layer() {
            return Ok(Arc::default());
        }
        let mut known = self.0.overwritten.lock().await;
        if known.0 == seen.config_version || seen.unconfirmed.is_some() || !self.0.state.exists() {
            return Ok(known.1.clone());
        }
        let journal = self.journal().await?;
        let latest = "e.created_at >= $2 AND e.status <> 'failed' AND m.final_fate = '' AND NOT EXISTS (
            SELECT 1 FROM edit_patches n JOIN edits f ON f.id = n.edit_id WHERE n.part_key = m.part_key
            AND n.extension = m.extension AND f.base = e.base AND f.status = 'committed' AND f.sequence > e.sequence)";
        let entries = journal.entries(latest, |find| find.int((Utc::now() - ANNOUNCED_FOR).timestamp())).await?;
        if entries.is_empty() {
            *known = (seen.config_version.clone(), Arc::default());
            return Ok(known.1.clone());
        }
        let structure = self.0.snapshots.structure().await?;
        if structure.freshness.unconfirmed.is_some() {
            return Ok(known.1.clone());
        }
        let (mut found, mut histories) = (Vec::new(), Histories::default());
        for entry in &entries {
            let fates = self.report(&journal, &structure, &mut histories, entry).await?.modules;
            let lost = entry.patches.iter().zip(fates).filter(|(_, fate)| fate.fate == Fate::Overwritten);
            for (part, fate) in lost {
                let is_staged = collides(self.store()?, &part.layers_in(&structure).working, &part.key).await?;
                found.push(announce(entry, fate.at, is_staged));
            }
        }
        *known = (structure.freshness.config_version, found.into());
        Ok(known.1.clone())
    }

    /// The base is probed after the entries were read, so an edit is never judged by an older view.
    pub(super) async fn reports(&self, journal: &Journal, entries: &[Entry]) -> Result<Vec<EditReport>> {
        let structure = self.fresh_structure().await?;
        if structure.freshness.unconfirmed.is_some() {
            return Err(structure.freshness.refusal());
        }
        let (mut reports, mut histories) = (Vec::new(), Histories::default());
        for entry in entries {
            reports.push(self.report(journal, &structure, &mut histories, entry).await?);
        }
        Ok(reports)
    }

    async fn report(
        &self,
        journal: &Journal,
        structure: &Structure,
        histories: &mut Histories,
        entry: &Entry,
    ) -> Result<EditReport> {
        let status = self.status(journal, structure, entry).await?;
        if status != entry.status {
            // It may have just joined them.
            *histories = Histories::default();
        }
        let mut modules = Vec::new();
        for part in &entry.patches {
            let fate = match status {
                Status::Committed => {
                    let history = histories.of(journal, part).await?;
                    let fate = if self.has_saved_layer() {
                        journal.fate(self.store()?, &part.layers_in(structure), history, entry, part).await?
                    } else {
                        journal.fate_of_file(structure, history, entry, part).await?
                    };
                    if fate == Fate::Applied {
                        history.note_applied(entry);
                    }
                    fate
                }
                Status::Failed => Fate::NotWritten,
                Status::Pending | Status::Unconfirmed => Fate::Unconfirmed,
            };
            let at = part.address_in(structure).unwrap_or_else(|| part.at.clone());
            let file = part.set_in(structure).and_then(|set| set.on_disk.as_ref()).map(|_| part.key.clone());
            modules.push(ModuleFate { at, file, fate, checksum: part.checksum_after });
        }
        let proposal_id = journal.proposal_behind(entry).await?.filter(|(_, stages)| *stages).map(|(id, _)| id);
        let proposal_title = match &proposal_id {
            Some(id) => {
                let find = Statement::new("SELECT title FROM proposals WHERE id = $1").text(id);
                self.0.state.query(find, |row| row.text()).await?.pop()
            }
            None => None,
        };
        Ok(EditReport {
            edit_id: entry.id.clone(),
            created_at: entry.created_at,
            author: entry.author.clone(),
            fate: modules.iter().map(|part| part.fate).max().unwrap_or(Fate::NotWritten),
            modules,
            rollback_of: matches!(entry.cause, Cause::Rollback(_)).then(|| entry.cause.id().to_owned()),
            restore_of: matches!(entry.cause, Cause::Restore(_)).then(|| entry.cause.id().to_owned()),
            proposal_id,
            proposal_title,
        })
    }

    /// Without the writer's lock only a commit is certain: a pending edit that has not landed may still do so.
    async fn status(&self, journal: &Journal, structure: &Structure, entry: &Entry) -> Result<Status> {
        if entry.status != Status::Pending {
            return Ok(entry.status);
        }
        let mut outcomes = Vec::new();
        if self.has_saved_layer() {
            for part in &entry.patches {
                outcomes.push(part.outcome(self.store()?, &part.layers_in(structure)).await?);
            }
        } else {
            outcomes.push(super::files::outcome_in_files(structure, entry));
        }
        let status = joint_outcome(&outcomes);
        if status == Status::Committed {
            journal.confirm(&entry.id).await?;
        }
        Ok(status)
    }
}

fn announce(entry: &Entry, at: Address, is_staged: bool) -> Overwritten {
    let phrase = Phrase::new(|language| {
        let (id, at) = (&entry.id, language.address(&at));
        let what = if is_staged {
            language.pick(
                "is still staged, but a Designer that was open has saved over its version and does not show it",
                "ещё сохранена, но открытый Конфигуратор записал поверх её версии и не показывает её",
            )
        } else {
            language.pick(
                "is gone: a Designer has saved over it or discarded it",
                "пропала: Конфигуратор записал поверх нее или отменил её",
            )
        };
        say!(
            language,
            "Edit {id} of {at} {what}; changes.journal gives its text, and changes.restore stages it again.",
            "Правка {id} в {at} {what}. Её текст есть в журнале правок, откуда её можно восстановить."
        )
    });
    Overwritten { edit_id: entry.id.clone(), message: phrase.text(crate::Language::English), phrase, at }
}
