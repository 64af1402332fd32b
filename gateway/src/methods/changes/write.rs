use onegate_base::{Problem, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::author::author;
use super::edits::{self, EditParams, ListedEdit};
use super::written::Answer;
use crate::access::Scope;
use crate::api::{Call, Effect, Method};
use crate::base::Base;
use crate::gateway::Gateway;

pub struct CodeWrite;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    edit: EditParams,
    /// Several such edits, which land together or not at all
    edits: Option<Vec<ListedEdit>>,
    /// `plan` only gives the diff and a token
    #[serde(default)]
    mode: Mode,
    /// Alone, executes a plan
    execution_token: Option<String>,
    #[serde(default)]
    include_storage: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    #[default]
    Apply,
    Plan,
}

impl Method for CodeWrite {
    const NAME: &'static str = "code.write";
    const DESCRIPTION: &'static str =
        "Edits a fragment, a routine or a module in the saved configuration of a test base. A person applies it.";
    const SCOPE: Scope = Scope::Edit;
    const EFFECT: Effect = Effect::Writes;
    const ALIASES: &'static [(&'static str, &'static str)] = &[("full_text", "module_text"), ("code", "module_text")];
    type Request = Request;
    type Answer = Answer;

    fn is_offered(_: &Gateway, base: &Base) -> bool {
        base.changes.writes_disabled().is_none()
    }

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let Request { edit, edits, mode, execution_token, include_storage } = request;
        let (changes, author) = (&call.base()?.changes, &author(call));
        let edits = match (execution_token, edits) {
            (Some(token), None) if edit.is_empty() && mode == Mode::Apply => {
                return Ok(Answer::of_write(call, changes.execute(author, &token).await?, include_storage).await);
            }
            (Some(_), _) => {
                return Err(Problem::invalid(
                    "`execution_token` comes with an edit or a plan",
                    "Pass the token alone.",
                ));
            }
            (None, None) => vec![edit.into_change()?],
            (None, Some(list)) if edit.is_empty() && !list.is_empty() => edits::listed(list)?,
            (None, Some(_)) => {
                return Err(Problem::invalid(
                    "`edits` is empty, or another edit stands beside it",
                    "Put every edit into `edits`.",
                ));
            }
        };
        Ok(match mode {
            Mode::Plan => Answer::of_plan(call, changes.plan(author, edits).await?).await,
            Mode::Apply => Answer::of_write(call, changes.write(author, edits).await?, include_storage).await,
        })
    }
}
