use onegate_base::Result;
use onegate_snapshots::LayerChoice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{self, AnswerMeta};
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
        let meta = AnswerMeta::new(&snapshot.freshness)
            .without_code(snapshot.sets())
            .without_objects(snapshot.sets(), LayerChoice::Working, |_| true)
            .without_modules(snapshot.modules(LayerChoice::Working))
            .without_files(snapshot.absent_modules());
        Ok(Answer { meta })
    }
}
