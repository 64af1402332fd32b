//! Plans: an edit that is worked out now and written later, if its parts have not changed.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use onegate_base::{Problem, Result};
use onegate_state::Statement;
use sha2::{Digest, Sha256};

use super::draft::{KeptPatch, Request};
use super::live::LiveLayers;
use crate::journal::Cause;
use crate::problem::conflict;
use crate::{Author, Change, Changes, Patch, Written};

pub const PLAN_LIFETIME: TimeDelta = TimeDelta::minutes(5);

#[derive(Debug, Clone)]
pub struct Plan {
    pub token: String,
    pub expires_at: DateTime<Utc>,
    pub patches: Vec<Patch>,
    pub warnings: Vec<String>,
}

/// The state keeps only this, so reading it gives nobody a token.
fn plan_id(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

impl Changes {
    /// Makes every check of a write except the one for an open Designer. It takes no lock and writes nothing.
    pub async fn plan(&self, author: &Author, changes: Vec<Change>) -> Result<Plan> {
        self.require_writable()?;
        let structure = self.fresh_structure().await?;
        let drafts = self
            .drafts(author, &mut LiveLayers::open(self.store()?, &structure).await?, &Request::Changes(changes))
            .await?;
        if self.batch_mode().is_some() {
            super::batch::module_files(&structure, &drafts)?;
        }
        let now = Utc::now().trunc_subsecs(0);
        let plan = Plan {
            token: uuid::Uuid::new_v4().simple().to_string(),
            expires_at: now + PLAN_LIFETIME,
            patches: drafts.iter().map(|draft| draft.patch.clone()).collect(),
            warnings: drafts.iter().flat_map(|draft| draft.warnings.clone()).collect(),
        };
        let planned: Vec<KeptPatch> = drafts
            .into_iter()
            .map(|draft| KeptPatch { replacement: draft.replacement, ..draft.patch.into() })
            .collect();
        let forget = Statement::new("DELETE FROM plans WHERE expires_at < $1").int(now.timestamp());
        let keep = Statement::new("INSERT INTO plans (id, base, expires_at, patches) VALUES ($1, $2, $3, $4)")
            .text(plan_id(&plan.token))
            .text(self.key().await?)
            .int(plan.expires_at.timestamp())
            .text(serde_json::to_string(&planned).map_err(Problem::internal)?);
        self.0.state.batch(vec![forget, keep]).await?;
        Ok(plan)
    }

    /// Writes a plan. A token that was executed before gives that result again, however late it comes.
    pub async fn execute(&self, author: &Author, token: &str) -> Result<Written> {
        self.require_writable()?;
        let cause = Cause::Plan(plan_id(token));
        // This also confirms an edit whose gateway died right after its commit.
        self.overwritten().await?;
        if let Some(earlier) = self.journal().await?.executed(&cause).await? {
            return Ok(earlier);
        }
        let find = Statement::new("SELECT patches FROM plans WHERE id = $1 AND base = $2 AND expires_at >= $3")
            .text(cause.id())
            .text(self.key().await?)
            .int(Utc::now().timestamp());
        let patches: Option<Vec<KeptPatch>> = self.0.state.query(find, |row| row.json()).await?.pop();
        let patches = patches.ok_or_else(|| {
            conflict(
                format!("this base has no such plan; a plan lasts {} minutes", PLAN_LIFETIME.num_minutes()),
                "Plan the edit again.",
            )
        })?;
        self.write_for(author, cause, Request::Kept { patches, since: "the plan was made" }).await
    }
}
