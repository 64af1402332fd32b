use onegate_base::Result;
use onegate_changes::Handoff;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Scope;
use crate::api::{Call, Method};

pub struct ChangesHandoff;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// Without it, all that is saved
    proposal_id: Option<String>,
    #[serde(default)]
    format: Format,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
    Markdown,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Answer {
    Json(Box<Handoff>),
    Markdown { ready: bool, digest: String, markdown: String },
}

impl Method for ChangesHandoff {
    const NAME: &'static str = "changes.handoff";
    const DESCRIPTION: &'static str =
        "The report and checklist for the person who applies. Only a person approves it: console or `onegate approve`.";
    const SCOPE: Scope = Scope::Code;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let handoff = call.base()?.changes.handoff(request.proposal_id.as_deref()).await?;
        Ok(match request.format {
            Format::Json => Answer::Json(Box::new(handoff)),
            Format::Markdown => {
                Answer::Markdown { ready: handoff.ready, markdown: handoff.markdown(), digest: handoff.digest }
            }
        })
    }
}
