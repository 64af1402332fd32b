//! The handoff: what a person needs before they apply saved changes, or a proposal, by hand.

mod markdown;
mod proposal;
mod saved;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use onegate_metadata::Address;
use onegate_snapshots::{Served, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use crate::compare::{self, Difference, DifferenceReport};
use crate::problem::{busy, conflict};
use crate::write::view::quiet_probe;
use crate::{Approval, Changes, Check, EditReport, PlatformCheck, Verdict};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Handoff {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_id: Option<String>,
    /// Whether all four points of the checklist hold and nothing blocks.
    pub ready: bool,
    /// What must be resolved before anyone approves.
    pub blockers: Vec<String>,
    pub warnings: Vec<String>,
    /// Names the exact content. An approval is of one digest.
    pub digest: String,
    pub comparison: ComparisonSummary,
    pub not_applied: NotApplied,
    pub approval: Approval,
    pub platform_check: PlatformCheck,
    pub rollback_plan: Vec<String>,
    #[serde(flatten)]
    pub proposed: Option<Proposed>,
    /// The gateway's edits that the saved state holds. Other changes were saved by people.
    pub edits: Vec<EditReport>,
    pub report: Vec<ObjectReport>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ComparisonSummary {
    pub config_version: String,
    pub checked_at: DateTime<Utc>,
    /// How many things differ between the saved and the active configuration. Null for a dump.
    pub saved_changes: Option<usize>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NotApplied {
    pub confirmed: bool,
    pub statement: String,
}

/// The parts that only a proposal has.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Proposed {
    pub description: String,
    pub manual_steps: Vec<String>,
    pub checks: Vec<Check>,
    pub test_scenarios: Vec<String>,
    /// Saved changes that are not part of the proposal. The same apply would publish them.
    pub other_saved_changes: Vec<Address>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ObjectReport {
    pub object: Address,
    pub changes: Vec<DifferenceReport>,
}

fn by_object(items: &[Difference]) -> Vec<ObjectReport> {
    let mut objects: BTreeMap<(bool, Address), Vec<DifferenceReport>> = BTreeMap::new();
    for item in items {
        let steps = item.at.steps.iter().take(1).filter(|step| step.kind.is_top_level()).cloned().collect();
        objects.entry((!item.at.is_main(), Address { steps, ..item.at.clone() })).or_default().push(item.report());
    }
    objects.into_iter().map(|((_, object), changes)| ObjectReport { object, changes }).collect()
}

fn steps_around(own: impl IntoIterator<Item = String>) -> Vec<String> {
    let before = "Before the apply, back up the infobase, and save the database configuration and each changed \
                  extension to files.";
    let after = "After the apply, put the earlier state back as above or load those files, and update the \
                 database configuration again. If the apply deleted data, restore the backup.";
    [before.to_owned()].into_iter().chain(own).chain([after.to_owned()]).collect()
}

impl Changes {
    /// The handoff of a proposal or, with none, of everything that is saved and not applied.
    pub async fn handoff(&self, proposal_id: Option<&str>) -> Result<Handoff> {
        let has_saved_layer = self.0.infobase.source().has_saved_layer();
        if proposal_id.is_none() {
            self.require_saved_layer()?;
        }
        let probe = if has_saved_layer { quiet_probe(self.store()).await? } else { self.store().probe().await? };
        let snapshot = self.0.snapshots.snapshot().await?.require_fresh()?;
        let saved = compare::saved_against_active(&snapshot, None).await?;
        let mut handoff = match proposal_id {
            Some(id) => self.of_proposal(id, &snapshot, &saved.items).await?,
            None => self.of_saved_state(&snapshot, &saved.items).await?,
        };
        if self.store().probe().await? != probe {
            return Err(busy("its configuration changed while the handoff was being made"));
        }
        let collides = |item: &Difference| {
            format!(
                "{} is staged under its active version: the Designer does not show it, but an apply would publish it. \
                 Call changes.restore or changes.rollback for its edit, or save it again in the Designer.",
                item.at
            )
        };
        if !has_saved_layer {
            handoff.comparison.saved_changes = None;
            let advice = "Hand the proposal off on the infobase that it is for.";
            handoff.blockers.push(format!("This source cannot show what is saved or applied. {advice}"));
        }
        handoff.blockers.extend(saved.items.iter().filter(|item| item.collision).map(collides));
        handoff.warnings.extend(saved.not_compared.iter().map(|gap| format!("Not compared: {gap}")));
        handoff.warnings.extend(self.overwritten().await?.iter().map(|lost| lost.message.clone()));
        let check = &handoff.platform_check;
        handoff.warnings.extend((check.status == Verdict::Failed).then(|| check.statement.clone()));
        handoff.ready = handoff.blockers.is_empty() && handoff.not_applied.confirmed && handoff.approval.approved;
        Ok(handoff)
    }

    /// Signs `shown`, the handoff that the approver has just read, provided that it is still the same.
    pub async fn approve(&self, shown: &Handoff, approver: &str, passphrase: &str) -> Result<Approval> {
        let now = self.handoff(shown.proposal_id.as_deref()).await?;
        now.require_unblocked()?;
        if now.digest != shown.digest {
            return Err(conflict("the content changed while you were reading it", "Review it again."));
        }
        let subject = self.subject(now.proposal_id.as_deref()).await?;
        self.sign(&subject, &now.digest, approver, passphrase).await?;
        self.approval(&subject, &now.digest).await
    }

    async fn subject(&self, proposal_id: Option<&str>) -> Result<String> {
        match proposal_id {
            Some(id) => Ok(id.to_owned()),
            None => Ok(format!("saved:{}", self.key().await?)),
        }
    }
}

impl Handoff {
    pub fn require_unblocked(&self) -> Result<()> {
        match self.blockers.as_slice() {
            [] => Ok(()),
            blockers => Err(conflict(format!("the handoff is blocked: {}", blockers.join(" ")), "Resolve that first.")),
        }
    }
}

fn summary(snapshot: &Served<Snapshot>, saved: &[Difference]) -> ComparisonSummary {
    let freshness = &snapshot.freshness;
    ComparisonSummary {
        config_version: freshness.config_version.clone(),
        checked_at: freshness.checked_at,
        saved_changes: Some(saved.len()),
    }
}
