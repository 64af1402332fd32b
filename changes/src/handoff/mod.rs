//! The handoff: all that an apply would publish, for the person who approves it and applies it by hand.

mod blockers;
mod digest;
mod files;
mod markdown;
mod planned;
mod proposal;
mod report;
mod status;

use chrono::{DateTime, Utc};
use onegate_analysis::{Finding, Severity};
use onegate_base::Result;
use onegate_metadata::Address;
use onegate_snapshots::{Served, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::markdown::{has_invisible, visible};

use self::files::EditedFiles;
use self::planned::PlannedItem;
use self::proposal::ProposalInBase;
use self::report::{MadeBy, ObjectReport};
use crate::approval::Terms;
use crate::compare::{self, Comparison};
use crate::language::say;
use crate::problem::{busy, conflict};
use crate::proposal::checked_reason;
use crate::write::live::quiet_probe;
use crate::{
    AddedFindings, Approval, ChangedFiles, Changes, Check, EditReport, Language, PlatformCheck, ProposalStatus,
    Rejection, Wording,
};

/// English and Russian.
type Advice = (&'static str, &'static str);

const BEFORE_THE_APPLY: Advice = (
    "Before the apply, back up the infobase, and save the database configuration and each changed extension to files.",
    "Перед обновлением сделайте резервную копию базы и сохраните в файлы конфигурацию базы данных и каждое изменённое \
     расширение.",
);
const REVERT: Advice = (
    "To drop all saved changes before the apply, other people's included, choose \"Revert to database configuration\" \
     in the Designer.",
    "Чтобы до обновления отказаться от всех сохранённых изменений, в том числе чужих, выберите в Конфигураторе \
     «Вернуться к конфигурации БД».",
);
const AFTER_THE_APPLY: Advice = (
    "After the apply, put the earlier state back as above or load those files, and update the database configuration \
     again. If the apply deleted data, restore the backup.",
    "После обновления верните прежнее состояние, как описано выше, или загрузите сохранённые файлы и снова обновите \
     конфигурацию базы данных. Если обновление удалило данные, восстановите резервную копию.",
);

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Handoff {
    pub title: String,
    /// The base's name in the config.
    pub base: String,
    /// The name of its configuration.
    pub configuration: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal_id: Option<String>,
    /// Who made the proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Whether all four points of the checklist hold and nothing blocks.
    pub ready: bool,
    /// How many errors `findings` and `platform_check` have. An approver must accept them.
    pub errors: usize,
    /// What code.check would find after the apply and does not find in what runs. Errors come first.
    pub findings: Vec<Finding>,
    /// What must be resolved before anyone approves.
    pub blockers: Vec<String>,
    pub warnings: Vec<String>,
    /// Names all that is saved, the proposal and the errors. An approval is of one digest.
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
    /// Of a dump.
    #[serde(flatten)]
    pub files: ChangedFiles,
    /// Everything that an apply would publish.
    pub report: Vec<ObjectReport>,
    #[serde(skip)]
    language: Language,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ComparisonSummary {
    pub config_version: String,
    pub checked_at: DateTime<Utc>,
    /// How many things differ between the saved and the active configuration. Null for a dump that is no test base.
    pub saved_changes: Option<usize>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct NotApplied {
    pub confirmed: bool,
    /// The running configuration has some of the proposal, and not the rest.
    pub partly_applied: bool,
    pub statement: String,
}

/// The parts that only a proposal has.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Proposed {
    pub created_at: DateTime<Utc>,
    pub status: ProposalStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejection: Option<Rejection>,
    pub description: String,
    pub manual_steps: Vec<String>,
    /// With `list_properties`: the items of forms that the steps have yet to change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub planned_items: Vec<PlannedItem>,
    /// As they were when the proposal was made.
    pub checks: Vec<Check>,
    pub test_scenarios: Vec<String>,
    /// Where `report` has saved changes that are not the proposal's. The same apply would publish them.
    pub other_saved_changes: Vec<Address>,
}

/// What an approver says.
#[derive(Clone, Copy)]
pub struct Consent<'a> {
    pub approver: &'a str,
    pub passphrase: &'a str,
    pub accepts_errors: bool,
}

impl NotApplied {
    fn of_saved(saved: &Comparison, language: Language) -> Self {
        let statement = if saved.items.is_empty() {
            language.pick(
                "Nothing that is saved differs from the running configuration.",
                "Сохранённая конфигурация не отличается от конфигурации базы данных.",
            )
        } else {
            language.pick(
                "These changes are saved and not applied: the running configuration does not have them.",
                "Изменения сохранены, но не применены: в конфигурации базы данных их нет.",
            )
        };
        Self { confirmed: !saved.items.is_empty(), partly_applied: false, statement: statement.into() }
    }
}

impl Changes {
    /// The handoff of everything that is saved and not applied, with a proposal on top of it if one is named.
    pub async fn handoff(&self, proposal_id: Option<&str>, wording: Wording) -> Result<Handoff> {
        if proposal_id.is_none() && !self.edits_files() {
            self.require_saved_layer()?;
        }
        let probe =
            if self.has_saved_layer() { quiet_probe(self.store()?).await? } else { self.0.source.probe().await? };
        let mut snapshot = self.snapshot_of_saved_rows().await?;
        let files = self.edited_files(&mut snapshot).await?;
        let proposal = match proposal_id {
            Some(id) => Some(ProposalInBase::new(self.proposal(id).await?, &snapshot, wording.language).await?),
            None => None,
        };
        let handoff = self.handoff_of(&snapshot, proposal.as_ref(), files, wording).await?;
        if self.0.source.probe().await? != probe {
            return Err(busy("its configuration changed while the handoff was being made"));
        }
        Ok(handoff)
    }

    /// The same, in the configuration's language unless another is named.
    pub async fn handoff_for_person(&self, proposal_id: Option<&str>, mut wording: Wording) -> Result<Handoff> {
        if wording.language.is_none() {
            let structure = self.0.snapshots.structure().await?;
            wording.language = Some(Language::of(&structure.main().working.configuration));
        }
        self.handoff(proposal_id, wording).await
    }

    async fn handoff_of(
        &self,
        snapshot: &Served<Snapshot>,
        proposal: Option<&ProposalInBase>,
        files: Option<EditedFiles>,
        wording: Wording,
    ) -> Result<Handoff> {
        let language = wording.language.unwrap_or_default();
        let advice = |(english, russian): Advice| language.pick(english, russian).to_owned();
        let saved = compare::saved_against_active(snapshot, None).await?;
        let (unsaved, awaited) = proposal.map(|it| (it.unsaved_texts(), it.awaited())).unwrap_or_default();
        let AddedFindings { findings, gaps } = AddedFindings::of_apply(snapshot, &saved.items, unsaved, &awaited)?;
        let platform_check = match proposal {
            Some(proposal) => {
                self.platform_check(&proposal.stored.proposal, &snapshot.freshness.config_version, language).await?
            }
            None => PlatformCheck::not_run(language),
        };
        let errors = errors(&findings, &platform_check);
        let saved_rows = match &files {
            Some(files) => files.saved_rows()?,
            None => self.saved_rows(snapshot).await?,
        };
        let digest = self.digest(&saved_rows, proposal.map(|it| &*it.stored.digest), &errors).await?;
        let subject = self.subject(proposal.map(ProposalInBase::id)).await?;
        let approval =
            self.approval(&Terms { subject: &subject, digest: &digest, accepted_errors: errors.len() }).await?;

        let mut not_applied =
            proposal.map_or_else(|| NotApplied::of_saved(&saved, language), ProposalInBase::not_applied);
        if files.is_some() && proposal.is_none() {
            not_applied.statement = files::statement(&saved, language).into();
        }
        let mut blockers = self.unseen_changes(snapshot, &saved, language);
        blockers.extend(saved_rows.misfiled.iter().map(|row| row.text(language)));
        match proposal {
            Some(proposal) => blockers.extend(proposal.blockers()),
            None if saved.items.is_empty() => blockers.push(not_applied.statement.clone()),
            None => {}
        }
        let mut warnings = Vec::from_iter(proposal.and_then(ProposalInBase::warning));
        warnings.extend(
            saved.not_compared.iter().map(|gap| say!(language, "Not compared: {gap}", "Не сравнивалось: {gap}")),
        );
        warnings.extend(gaps.iter().map(|gap| say!(language, "Names not checked: {gap}", "Имена не проверены: {gap}")));
        warnings.extend(self.overwritten().await?.iter().map(|lost| lost.phrase.text(language)));

        let (open, files) = match files {
            Some(EditedFiles { open, patches }) => {
                warnings.push(files::only_edits(language).into());
                (open, ChangedFiles::of(snapshot, &patches))
            }
            None => (self.open_edits(snapshot).await?, ChangedFiles::default()),
        };
        let (still_saved, built_on) = self.rejected_edits(&open.reports, language).await?;
        blockers.extend(still_saved);
        warnings.extend(built_on);
        let mut rollback_plan = vec![advice(BEFORE_THE_APPLY)];
        let of_journal = || open.undoing.steps.iter().map(|step| step.text(language)).collect();
        rollback_plan.extend(proposal.map_or_else(of_journal, |it| it.undoing(&open.undoing)));
        rollback_plan.extend((!saved.items.is_empty() && self.has_saved_layer()).then(|| advice(REVERT)));
        rollback_plan.push(advice(AFTER_THE_APPLY));

        let changes = report::changes(snapshot, &saved.items, proposal, wording);
        let cut = changes.iter().map(|change| &change.difference).filter(|difference| difference.is_cut());
        warnings.extend(cut.map(|it| language.address(&it.at)).map(|at| {
            say!(
                language,
                "The change of {at} is too long to show whole. Compare it in the Designer.",
                "Изменение {at} слишком велико, чтобы показать его целиком. Сравните его в Конфигураторе."
            )
        }));
        let others = changes.iter().filter(|change| change.made_by == Some(MadeBy::Other));
        let others = others.map(|change| change.difference.at.clone()).collect();
        let mut proposed = None;
        if let Some(proposal) = proposal {
            let status = self.status_of(proposal, approval.approved).await?;
            if status == ProposalStatus::Applied && (not_applied.confirmed || not_applied.partly_applied) {
                let statement = say!(
                    language,
                    "The proposal was applied, and the running configuration has changed since.",
                    "Предложение было применено, и с тех пор конфигурация базы данных изменилась."
                );
                not_applied = NotApplied { confirmed: false, partly_applied: false, statement };
            }
            proposed = Some(proposal.proposed(others, status, wording));
        }
        Ok(Handoff {
            title: proposal
                .map_or(language.pick("Saved changes", "Сохранённые изменения"), |it| {
                    &it.stored.proposal.title
                })
                .to_owned(),
            base: self.0.settings.name.clone(),
            configuration: snapshot.main().working.configuration.root().name.clone(),
            proposal_id: proposal.map(|it| it.id().to_owned()),
            author: proposal.map(|it| it.stored.proposal.author.clone()),
            // An approval of content with errors is signed only together with their acceptance.
            ready: blockers.is_empty() && not_applied.confirmed && approval.approved,
            errors: errors.len(),
            comparison: ComparisonSummary {
                config_version: snapshot.freshness.config_version.clone(),
                checked_at: snapshot.freshness.checked_at,
                saved_changes: (self.has_saved_layer() || self.edits_files()).then_some(saved.items.len()),
            },
            proposed,
            report: report::by_object(changes),
            edits: open.reports,
            files,
            findings: findings.into_iter().map(|finding| language.finding(finding)).collect(),
            blockers,
            warnings,
            digest,
            not_applied,
            approval,
            platform_check,
            rollback_plan,
            language,
        })
    }

    /// Signs `shown`, the handoff that the approver has just read, provided that it is still the same.
    pub async fn approve(&self, shown: &Handoff, consent: Consent<'_>) -> Result<Approval> {
        let now = self.handoff(shown.proposal_id.as_deref(), Wording::default()).await?;
        if now.digest != shown.digest {
            return Err(conflict("the content changed while you were reading it", "Review it again."));
        }
        now.require_approvable(consent.accepts_errors)?;
        let subject = self.subject(now.proposal_id.as_deref()).await?;
        let terms = Terms { subject: &subject, digest: &now.digest, accepted_errors: now.errors };
        self.sign(&terms, consent.approver, consent.passphrase).await?;
        self.approval(&terms).await
    }

    /// Takes back one approver's approvals, or all: of a proposal on every base, or else of what is saved now.
    /// `by` is who does so.
    pub async fn withdraw(
        &self,
        proposal_id: Option<&str>,
        approver: Option<&str>,
        by: &str,
        reason: &str,
    ) -> Result<Approval> {
        let reason = checked_reason(reason)?;
        let now = self.handoff(proposal_id, Wording::default()).await?;
        let subject = self.subject(now.proposal_id.as_deref()).await?;
        let terms = Terms { subject: &subject, digest: &now.digest, accepted_errors: now.errors };
        self.unsign(&terms, proposal_id.is_some(), approver, by, reason).await?;
        self.approval(&terms).await
    }

    async fn subject(&self, proposal_id: Option<&str>) -> Result<String> {
        match proposal_id {
            Some(id) => Ok(id.to_owned()),
            None => Ok(format!("saved:{}", self.key().await?)),
        }
    }
}

impl Handoff {
    pub fn require_approvable(&self, accepts_errors: bool) -> Result<()> {
        if let Some(rejection) = self.proposed.as_ref().and_then(|it| it.rejection.as_ref()) {
            return Err(rejection.refusal());
        }
        if !self.blockers.is_empty() {
            return Err(conflict(
                format!("the handoff is blocked: {}", visible(&self.blockers.join(" "))),
                "Resolve that first.",
            ));
        }
        if self.errors > 0 && !accepts_errors {
            let hint = "Nothing was approved. Have them fixed, or accept them: `--accept-errors` at the terminal, \
                        `accept_errors` in changes.approve.";
            return Err(conflict(format!("the changes add errors ({})", self.errors), hint).with("errors", self.errors));
        }
        Ok(())
    }
}

/// One line for each error of either check.
fn errors(findings: &[Finding], platform_check: &PlatformCheck) -> Vec<String> {
    let of_names = findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .map(|finding| Language::English.finding_line(finding));
    let of_platform = platform_check.findings.iter().filter(|finding| finding.is_error()).map(ToString::to_string);
    of_names.chain(of_platform).collect()
}
