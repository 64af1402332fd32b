//! Proposals: edits that are stored and handed on without touching the base.

mod export;
mod list;
mod order;
mod platform;
mod rejection;
mod steps;
mod stored;

use chrono::{DateTime, SubsecRound, Utc};
use onegate_base::{Code, Problem, Result};
use onegate_metadata::{Address, Format, MAIN};
use onegate_snapshots::{Body, LayerChoice, Snapshot};
use onegate_sources::Writes;
use onegate_sources::agent::{NAME_A_DUMP, NO_MODULES};
use onegate_state::Statement;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::export::DumpFile;
pub use self::export::{Export, ExportedFile, LineEnds, PatchFile};
pub use self::list::{ProposalStatus, ProposalSummary};
pub use self::platform::{PlatformCheck, Verdict};
pub(crate) use self::rejection::checked_reason;
pub use self::rejection::{MAX_REASON_CHARS, Rejection};
pub(crate) use self::steps::StepStatus;
pub use self::steps::{MAX_STEPS, ManualStep, StepRequest};
use crate::edit::{by_module, interceptors};
use crate::journal::Cause;
use crate::language::say;
use crate::planner::Planner;
use crate::problem::{corrupt, protected};
use crate::write::captures::require_captured;
use crate::write::live::SetLayers;
use crate::write::{KeptPatch, Request, locks};
use crate::{Author, Change, Changes, Language, Patch, Revision, Written};

/// What an author asks for.
#[derive(Debug, Clone, Default)]
pub struct ProposalRequest {
    pub title: String,
    pub description: String,
    pub edits: Vec<Change>,
    pub manual_steps: Vec<StepRequest>,
    pub test_scenarios: Vec<String>,
    /// Steps of the author's own, before those that the gateway derives.
    pub rollback_plan: Vec<String>,
}

/// Stored as JSON and never changed, so a new field needs a default, and any other change a new format in `stored`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub id: String,
    pub title: String,
    pub description: String,
    pub author: String,
    pub created_at: DateTime<Utc>,
    /// The version of the base that it was made on.
    pub config_version: String,
    pub modules: Vec<ProposedModule>,
    pub manual_steps: Vec<ManualStep>,
    pub checks: Vec<Check>,
    pub test_scenarios: Vec<String>,
    /// The steps of the rollback plan that cannot be derived.
    pub authors_rollback: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProposedModule {
    #[serde(alias = "change")]
    pub patch: Patch,
    /// Whether its set is the main configuration, which a project of dumps may call by another name.
    is_main: bool,
    file: DumpFile,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub check: String,
    pub passed: bool,
    pub message: String,
}

/// How a proposed module stands in a base now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    /// It has the text that the proposal rests on.
    Fits,
    /// The saved layer has the proposed text.
    Staged,
    Applied,
    /// It has another text, or is gone.
    Outdated,
}

impl Check {
    pub const NO_UNKNOWN_NAMES: &str = "the edits add no unknown names";

    fn new(check: &str, passed: bool, message: impl ToString) -> Self {
        Self { check: check.to_owned(), passed, message: message.to_string() }
    }
}

/// The text of a module in one layer; empty if it was never written.
fn module_text(snapshot: &Snapshot, at: &Address, state: LayerChoice) -> Result<String> {
    let module = if state == LayerChoice::Active { snapshot.active_module(at) } else { snapshot.working_module(at) };
    match module.map(|module| &*module.body) {
        None => Ok(String::new()),
        Some(Body::Text(text)) => Ok(text.source()),
        Some(Body::Protected { reason, .. }) => Err(protected(at, reason)),
        Some(Body::Unreadable(cause)) => Err(corrupt(at, cause)),
    }
}

/// A module that a step changes or moves after its edit would make the proposal outdated once it is staged.
async fn require_kept(planner: &mut Planner<'_>, patch: &Patch) -> Result<()> {
    let unchanged: KeptPatch = Patch { before: patch.after.clone(), ..patch.clone() }.into();
    match planner.put_module(&unchanged, "its edit").await {
        Err(problem) if matches!(problem.code, Code::Conflict | Code::NotFound) => Err(Problem::invalid(
            format!("a step changes or moves {} after its edit", patch.at),
            "Make each edit of it a `code` step after the rename, with the new name.",
        )),
        kept => kept,
    }
}

impl ProposedModule {
    /// Its address in any base.
    pub fn address(&self) -> Address {
        if self.is_main { self.patch.at.in_set(MAIN) } else { self.patch.at.clone() }
    }

    /// Its patch for any base.
    fn portable(&self) -> Patch {
        Patch { at: self.address(), ..self.patch.clone() }
    }

    /// Its canonical address in this base, if it is there.
    pub(crate) fn address_in(&self, snapshot: &Snapshot) -> Option<Address> {
        let at = self.address();
        Some(snapshot.require_set(&at.set).ok()?.working.configuration.resolve(&at).ok()?.module?.address)
    }

    /// Whether the running configuration has the proposed text, whatever is saved over it.
    pub(crate) fn is_running(&self, snapshot: &Snapshot) -> bool {
        self.text_in(snapshot, LayerChoice::Active).as_ref() == Some(&self.patch.after)
    }

    pub fn fit(&self, snapshot: &Snapshot) -> Fit {
        match self.text_in(snapshot, LayerChoice::Working) {
            Some(now) if now == self.patch.after && self.is_running(snapshot) => Fit::Applied,
            Some(now) if now == self.patch.after => Fit::Staged,
            Some(now) if now == self.patch.before => Fit::Fits,
            _ => Fit::Outdated,
        }
    }

    fn text_in(&self, snapshot: &Snapshot, state: LayerChoice) -> Option<Revision> {
        module_text(snapshot, &self.address_in(snapshot)?, state).ok().map(Revision::Module)
    }

    pub(crate) fn undoing(&self, language: Language) -> String {
        let at = language.address(&self.patch.at);
        if self.patch.before.bytes().is_empty() {
            return say!(language, "Clear {at}.", "Очистите {at}.");
        }
        say!(
            language,
            "Put back the earlier text of {at}; the export has it under `rollback/`.",
            "Верните прежний текст {at}: он есть в выгрузке предложения, в папке rollback."
        )
    }
}

impl Proposal {
    fn request(&self) -> Request {
        let kept = |module: &ProposedModule| KeptPatch {
            also_over: vec![module.patch.after.checksum()],
            ..module.portable().into()
        };
        Request::Proposal { modules: self.modules.iter().map(kept).collect(), steps: self.manual_steps.clone() }
    }

    /// How to undo it in a base that has all of it and nothing else.
    pub fn rollback_plan(&self) -> Vec<String> {
        let texts = self.modules.iter().map(|module| module.undoing(Language::English));
        let steps = self.manual_steps.iter().rev().map(ManualStep::undoing);
        self.authors_rollback.iter().cloned().chain(texts).chain(steps).collect()
    }
}

/// A stored proposal with the digest of its stored bytes, which is a part of what an approval signs.
#[derive(Debug, Clone)]
pub struct StoredProposal {
    pub proposal: Proposal,
    pub digest: String,
    /// Whether it was made on the base that is asked, and not on another one of the same gateway.
    pub is_of_this_base: bool,
    pub rejection: Option<Rejection>,
}

impl Changes {
    /// Works the edits out and checks them. Nothing is stored until [`Self::keep_proposal`].
    pub async fn draft_proposal(&self, author: &Author, request: ProposalRequest) -> Result<Proposal> {
        if request.title.trim().is_empty() {
            return Err(Problem::invalid("a proposal needs a `title`", "Say in one line what it does."));
        }
        let snapshot = self.0.snapshots.snapshot().await?.require_fresh()?;
        let (edits, steps) = order::sorted(&snapshot, request.edits, request.manual_steps)?;
        let (mut modules, mut checks) = (Vec::new(), Vec::new());
        for module in by_module(&snapshot, &edits)? {
            if !module.set.working.supplies(&module.slot.key) {
                let problem = format!("{NO_MODULES}, and no dump has {}", module.slot.address);
                return Err(Problem::unsupported(problem, NAME_A_DUMP));
            }
            let before = module_text(&snapshot, &module.slot.address, LayerChoice::Working)?;
            let after = onegate_work::compute(|| module.apply(&before))?;
            self.require_seen(author, self.store().ok(), &SetLayers::of(module.set), &module, &before).await?;
            let extended = interceptors::extended_slot(module.set, &module.slot)
                .and_then(|slot| module_text(&snapshot, &slot.address, LayerChoice::Working).ok());
            let warnings = interceptors::warnings(&module.slot, &before, &after, extended.as_deref());
            checks.extend(warnings.into_iter().map(|warning| Check::new("interceptors", false, warning)));
            if after != before {
                let file = DumpFile::of(&snapshot, &module.set.working, &module.slot, !before.is_empty()).await?;
                let patch = Patch::of_module(&module.slot, before, after);
                modules.push(ProposedModule { patch, is_main: std::ptr::eq(module.set, snapshot.main()), file });
            }
        }
        if modules.is_empty() && steps.is_empty() {
            return Err(Problem::invalid(
                "the proposal changes nothing",
                "Give `edits` that change a text, or `manual_steps`.",
            ));
        }
        let mut planner = None;
        if self.has_dump(&snapshot) {
            let exact = planner.insert(Planner::new(self, author, snapshot.value.clone()));
            for module in &modules {
                exact.put_module(&module.patch.clone().into(), "it was read").await?;
            }
        }
        let manual_steps = steps::check(&snapshot, &mut planner, steps).await?;
        if let Some(exact) = &mut planner {
            for module in &modules {
                require_kept(exact, &module.patch).await?;
            }
        }
        let places = modules.iter().map(|it| &it.patch.at).chain(manual_steps.iter().filter_map(ManualStep::at));
        let places: Vec<&Address> = places.collect();
        checks.insert(0, Check::new("syntax", true, "The edits add no syntax error."));
        checks.extend(self.lock_checks(&snapshot, &places).await?);
        checks.extend(order::unwritten_handlers(&snapshot, &modules, &manual_steps));
        Ok(Proposal {
            id: uuid::Uuid::new_v4().to_string(),
            title: request.title.trim().to_owned(),
            description: request.description,
            author: author.name.clone(),
            created_at: Utc::now().trunc_subsecs(0),
            config_version: snapshot.freshness.config_version.clone(),
            authors_rollback: request.rollback_plan,
            test_scenarios: request.test_scenarios,
            modules,
            manual_steps,
            checks,
        })
    }

    /// A lock does not stop a proposal: the person who takes it on can lift the lock.
    async fn lock_checks(&self, snapshot: &Snapshot, places: &[&Address]) -> Result<Vec<Check>> {
        if self.0.source.is_agent() {
            let message = "Vendor support and the repository are not checked on this source.";
            return Ok(vec![Check::new("locks", false, message)]);
        }
        let mut results = Vec::new();
        if self.has_saved_layer() {
            results.push(require_captured(self.store()?, self.0.source.repository(), snapshot, places).await);
        }
        for at in places {
            results.push(locks::require_editable(snapshot, &[at]).await);
        }
        let failed = results.into_iter().filter_map(Result::err).map(|error| match error.code {
            Code::LockedByRepository => Ok(Check::new(
                "locks",
                false,
                format!("Capture the objects in the configuration repository first: {}.", error.message),
            )),
            Code::LockedByVendor => Ok(Check::new("locks", false, error)),
            _ => Err(error),
        });
        let mut failed: Vec<Check> = failed.collect::<Result<_>>()?;
        failed.dedup_by(|one, other| one.message == other.message);
        let locks = if self.has_saved_layer() { "vendor or repository lock" } else { "vendor lock" };
        Ok(if failed.is_empty() {
            vec![Check::new("locks", true, format!("No {locks} is in the way."))]
        } else {
            failed
        })
    }

    /// Whether ops can be worked out in this base's own files, test base or not.
    fn has_dump(&self, snapshot: &Snapshot) -> bool {
        self.0.source.writes() == Writes::Files && snapshot.main().working.parts.format() == Format::Xml
    }

    pub async fn keep_proposal(&self, proposal: &Proposal) -> Result<()> {
        let insert = Statement::new(
            "INSERT INTO proposals (id, base, created_at, author, title, content, stored_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        );
        let insert = insert.text(&proposal.id).text(self.key().await?).int(proposal.created_at.timestamp());
        let content = stored::write(proposal)?;
        let insert = insert.text(&proposal.author).text(&proposal.title).text(content);
        self.0.state.execute(insert.int(Utc::now().timestamp_micros())).await?;
        Ok(())
    }

    /// A proposal of any base. Its id is random, so only someone who was given it can ask.
    pub async fn proposal(&self, id: &str) -> Result<StoredProposal> {
        let find = Statement::new("SELECT base, content FROM proposals WHERE id = $1").text(id.trim());
        let found = self.0.state.query(find, |row| Ok((row.text()?, row.text()?))).await?.pop();
        let (base, content) = found.ok_or_else(|| {
            Problem::new(Code::NotFound, format!("there is no proposal `{id}`"), "changes.proposals lists them.")
        })?;
        Ok(StoredProposal {
            proposal: stored::read(&content)?,
            digest: hex::encode(Sha256::digest(&content)),
            is_of_this_base: base == self.key().await?,
            rejection: self.rejection(id.trim()).await?,
        })
    }

    /// Writes a proposal's modules, if they still have the texts that it rests on, and the steps that this base takes.
    pub async fn stage_proposal(&self, author: &Author, id: &str) -> Result<Written> {
        self.require_writable()?;
        let proposal = self.unrejected_proposal(id).await?;
        let request = proposal.request();
        if proposal.modules.is_empty() && !request.has_ops() {
            return Err(Problem::invalid("the proposal has only notes", "A person follows them in the Designer."));
        }
        let mut written = self.write_for(author, Cause::Proposal(proposal.id.clone()), request).await?;
        if !self.edits_files() && !proposal.request().has_ops() {
            written.warnings.extend(proposal.manual_steps.iter().filter_map(|it| it.reminder(&StepStatus::NotChecked)));
        }
        Ok(written)
    }
}
