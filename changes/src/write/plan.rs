//! Plans: an edit that is worked out now and written later, if its modules have not changed.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use onegate_base::{Checksum, Problem, Result};
use onegate_state::Statement;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::draft::{self, Draft};
use super::view::View;
use crate::journal::Cause;
use crate::problem::conflict;
use crate::seen::Replacement;
use crate::{Author, Changes, Edit, ModuleChange, Operation, Written};

pub const PLAN_LIFETIME: TimeDelta = TimeDelta::minutes(5);

#[derive(Debug, Clone)]
pub struct Plan {
    pub token: String,
    pub expires_at: DateTime<Utc>,
    pub modules: Vec<ModuleChange>,
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct PlannedModule {
    #[serde(flatten)]
    change: ModuleChange,
    #[serde(default)]
    replacement: Replacement,
}

/// The state keeps only this, so reading it gives nobody a token.
fn plan_id(token: &str) -> String {
    hex::encode(Sha256::digest(token.trim()))
}

impl ModuleChange {
    /// The edit that makes this change of a module whose text is still `before`.
    pub(crate) fn into_edit(self, since: &'static str) -> Edit {
        PlannedModule { change: self, replacement: Replacement::default() }.into_edit(since)
    }
}

impl PlannedModule {
    fn into_edit(self, since: &'static str) -> Edit {
        let Self { change, replacement } = self;
        let checksum = Some(Checksum::of(&change.before).to_string());
        Edit { at: change.at, operation: Operation::Kept { text: change.after, since, replacement }, checksum }
    }
}

impl Changes {
    /// Makes every check of a write except the one for an open Designer. It takes no lock and writes nothing.
    pub async fn plan(&self, author: &Author, edits: &[Edit]) -> Result<Plan> {
        self.require_writable()?;
        let structure = self.fresh_structure().await?;
        let drafts =
            draft::drafts(self, author, &mut View::open(self.store()?, &structure).await?, &structure, edits).await?;
        if self.batch_mode().is_some() {
            super::batch::module_files(&structure, &drafts)?;
        }
        let now = Utc::now().trunc_subsecs(0);
        let planned = |draft: &Draft| PlannedModule { change: draft.change(), replacement: draft.replacement.clone() };
        let planned: Vec<_> = drafts.iter().map(planned).collect();
        let plan = Plan {
            token: uuid::Uuid::new_v4().simple().to_string(),
            expires_at: now + PLAN_LIFETIME,
            modules: drafts.iter().map(Draft::change).collect(),
            warnings: drafts.into_iter().flat_map(|draft| draft.warnings).collect(),
        };
        let forget = Statement::new("DELETE FROM plans WHERE expires_at < $1").int(now.timestamp());
        let keep = Statement::new("INSERT INTO plans (id, base, expires_at, modules) VALUES ($1, $2, $3, $4)")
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
        let find = Statement::new("SELECT modules FROM plans WHERE id = $1 AND base = $2 AND expires_at >= $3")
            .text(cause.id())
            .text(self.key().await?)
            .int(Utc::now().timestamp());
        let modules: Option<Vec<PlannedModule>> = self.0.state.query(find, |row| row.json()).await?.pop();
        let modules = modules.ok_or_else(|| {
            conflict(
                format!("this base has no such plan; a plan lasts {} minutes", PLAN_LIFETIME.num_minutes()),
                "Plan the edit again.",
            )
        })?;
        self.write_for(author, cause, modules.into_iter().map(|module| module.into_edit("the plan was made")).collect())
            .await
    }
}
