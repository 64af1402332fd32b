use std::fs;
use std::path::{Path, PathBuf};

use onegate_artifacts::{self as artifact, Artifact, Specification};
use onegate_base::{Problem, Result};
use onegate_changes::operations::{Build, Work};
use onegate_platform::{self as platform, Sources, new_folder};
use onegate_snapshots::Freshness;
use onegate_work::compute;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Scope;
use crate::api::jobs::{self, NewJob, Receipt, Wait};
use crate::api::{Audience, Call, Effect, Method};
use crate::methods::shared;

/// The platform would take a built file beside the sources for one of them.
const SOURCES_FOLDER: &str = "src";

pub struct ArtifactBuild;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    specification: Specification,
    include_text: Option<bool>,
    wait: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// Where the sources are, on the gateway's machine.
    folder: PathBuf,
    files: Vec<File>,
    warnings: Vec<String>,
    checklist: Vec<String>,
    rollback_plan: Vec<String>,
    /// Why there are only sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    not_built: Option<&'static str>,
    freshness: Freshness,
    /// The job that builds the file.
    #[serde(flatten)]
    job: Option<Receipt>,
}

#[derive(Serialize, JsonSchema)]
struct File {
    path: String,
    /// With LF line ends and no BOM. A model gets it only with `include_text`.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Method for ArtifactBuild {
    const NAME: &'static str = "artifact.build";
    const DESCRIPTION: &'static str =
        "Makes an external report from a query, a processor from modules, or an extension from a proposal.";
    const SCOPE: Scope = Scope::Edit;
    const EFFECT: Effect = Effect::Writes;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, Request { specification, include_text, wait }: Request) -> Result<Answer> {
        let (base, wait) = (call.base()?, Wait::at_start(call, wait)?);
        let snapshot = shared::snapshot(call).await?.require_fresh()?;
        let proposal = match &specification.proposal_id {
            Some(id) => Some(base.changes.proposal(id).await?.proposal),
            None => None,
        };
        let made = compute(|| artifact::build(&specification, &snapshot, proposal.as_ref()))?;
        let output = base.changes.platform().map_or(call.gateway.state_dir.as_path(), |platform| platform.output());
        let home = new_folder(&output.join("artifacts"), &specification.name)?;
        let folder = home.join(SOURCES_FOLDER);
        compute(|| write(&made, &folder))?;

        let Artifact { files, root, needs_configuration, warnings, checklist, rollback_plan } = made;
        let platform = if call.caller.may(Scope::Platform) { base.changes.platform().cloned() } else { None };
        let not_built = platform.is_none().then_some(if super::has_platform(base) {
            "This caller lacks the scope platform, so no file is built."
        } else {
            "No platform is configured, so no file is built. The Designer opens these sources."
        });
        let has_text = include_text.unwrap_or(call.audience == Audience::Program);
        let files =
            files.into_iter().map(|file| File { path: file.path, text: has_text.then_some(file.text) }).collect();
        let freshness = snapshot.freshness.clone();
        let answer = Answer { folder, files, warnings, checklist, rollback_plan, not_built, freshness, job: None };
        let Some(platform) = platform else { return Ok(answer) };

        let sources = Sources::at(&answer.folder.join(root))?;
        let work = Work::Build(Build { sources, folder: Some(home), host: None, needs_configuration });
        let (id, known) = (jobs::new_id(), serde_json::to_value(&answer).map_err(Problem::internal)?);
        let job = NewJob { id: id.clone(), operation: Self::NAME, known };
        jobs::start(call, job, |progress| work.run(base.changes.clone(), platform, move |text| progress.set(text)))
            .await?;
        Ok(Answer { job: Some(jobs::follow(call, &id, wait).await?.or_failure()?.without_known()), ..answer })
    }
}

fn write(artifact: &Artifact, folder: &Path) -> platform::Result<()> {
    artifact.files.iter().try_for_each(|file| {
        let path = folder.join(&file.path);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, file.content()));
        written.map_err(platform::Error::file(&path))
    })
}
