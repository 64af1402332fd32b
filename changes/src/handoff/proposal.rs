//! The handoff of a proposal, as it stands against one base.

use onegate_base::Result;
use onegate_metadata::Address;
use onegate_snapshots::{Served, Snapshot};

use super::{Handoff, NotApplied, Proposed, by_object, steps_around, summary};
use crate::compare::Difference;
use crate::{Changes, Fit, Proposal, StoredProposal};

impl Changes {
    pub(super) async fn of_proposal(
        &self,
        id: &str,
        snapshot: &Served<Snapshot>,
        saved: &[Difference],
    ) -> Result<Handoff> {
        let StoredProposal { proposal, digest, is_of_this_base } = self.proposal(id).await?;
        let outdated = modules_that(Fit::Outdated, &proposal, snapshot);
        let changes = proposal.modules.iter().filter_map(|module| Difference::of_module(&module.change));
        Ok(Handoff {
            ready: false,
            blockers: outdated.iter().map(|at| format!("{at} has changed since the proposal was made.")).collect(),
            warnings: Vec::from_iter((!is_of_this_base).then(|| "The proposal was made on another base.".to_owned())),
            comparison: summary(snapshot, saved),
            not_applied: not_applied(&proposal, snapshot).await?,
            approval: self.approval(&proposal.id, &digest).await?,
            platform_check: self.platform_check(&proposal.id, &snapshot.freshness.config_version).await?,
            proposed: Some(proposed(&proposal, snapshot, saved).await?),
            edits: Vec::new(),
            report: by_object(&changes.collect::<Vec<_>>()),
            rollback_plan: steps_around(proposal.rollback_plan),
            title: proposal.title,
            proposal_id: Some(proposal.id),
            digest,
        })
    }
}

fn modules_that<'a>(fit: Fit, proposal: &'a Proposal, snapshot: &'a Snapshot) -> Vec<&'a Address> {
    let fitting = proposal.modules.iter().filter(|module| module.fit(snapshot) == fit);
    fitting.map(|module| &module.change.at).collect()
}

async fn not_applied(proposal: &Proposal, snapshot: &Snapshot) -> Result<NotApplied> {
    let mut applied: Vec<String> =
        modules_that(Fit::Applied, proposal, snapshot).into_iter().map(Address::to_string).collect();
    for step in &proposal.manual_steps {
        if step.is_done(snapshot, false).await? == Some(true) {
            applied.extend(step.at.as_ref().map(Address::to_string));
        }
    }
    let statement = match &applied[..] {
        [] => "The proposal is not applied: the running configuration has none of its texts or additions.".to_owned(),
        _ => format!("The running configuration already has what is proposed for {}.", applied.join(", ")),
    };
    Ok(NotApplied { confirmed: applied.is_empty(), statement })
}

async fn proposed(proposal: &Proposal, snapshot: &Snapshot, saved: &[Difference]) -> Result<Proposed> {
    let mut manual_steps = Vec::new();
    for step in &proposal.manual_steps {
        let state = match step.is_done(snapshot, true).await? {
            Some(true) => " (done)",
            Some(false) => "",
            None => " (not checked)",
        };
        manual_steps.push(format!("{}{state}", step.instruction));
    }
    let staged = modules_that(Fit::Staged, proposal, snapshot);
    let added = || proposal.manual_steps.iter().filter_map(|step| step.at.as_ref());
    let others =
        saved.iter().map(|item| &item.at).filter(|at| !staged.contains(at) && !added().any(|new| new.contains(at)));
    Ok(Proposed {
        description: proposal.description.clone(),
        manual_steps,
        checks: proposal.checks.clone(),
        test_scenarios: proposal.test_scenarios.clone(),
        other_saved_changes: others.cloned().collect(),
    })
}
