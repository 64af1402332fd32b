use onegate_base::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{self, AnswerMeta, Area};
use crate::access::Scope;
use crate::api::{Call, Method};

pub struct SnapshotRefresh;

#[derive(Deserialize, JsonSchema)]
pub struct Request {}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    meta: AnswerMeta,
}

impl Method for SnapshotRefresh {
    const NAME: &'static str = "snapshot.refresh";
    const DESCRIPTION: &'static str =
        "Reads the whole configuration again. Saves are seen without it; call it when an answer says stale.";
    const SCOPE: Scope = Scope::Metadata;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, _: Request) -> Result<Answer> {
        call.base()?.data.forget_tables();
        let snapshot = shared::snapshot_or_reread(call, true).await?;
        Ok(Answer { meta: Area::new(&snapshot, None, None, Default::default())?.meta() })
    }
}
