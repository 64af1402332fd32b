//! Plans: an edit that is worked out now and written later, if its parts have not changed.

use chrono::{DateTime, Utc};
use onegate_base::Result;
use onegate_state::Pending;

use super::draft::{KeptPatch, Request};
use super::live::LiveLayers;
use crate::journal::Cause;
use crate::{Author, Change, Changes, Patch, Written};

#[derive(Debug, Clone)]
pub struct EditPlan {
    pub token: String,
    pub expires_at: DateTime<Utc>,
    pub patches: Vec<Patch>,
    pub warnings: Vec<String>,
}

impl Changes {
    /// Makes every check of a write except the one for an open Designer. It takes no lock and writes nothing.
    pub async fn plan(&self, author: &Author, changes: Vec<Change>) -> Result<EditPlan> {
        self.require_writable()?;
        let structure = self.fresh_structure().await?;
        let drafts = self
            .drafts(author, &mut LiveLayers::open(self.store()?, &structure).await?, &Request::Changes(changes))
            .await?;
        if self.batch_mode().is_some() {
            super::batch::module_files(&structure, &drafts)?;
        }
        let patches = drafts.iter().map(|draft| draft.patch.clone()).collect();
        let warnings = drafts.iter().flat_map(|draft| draft.warnings.clone()).collect();
        let planned: Vec<KeptPatch> = drafts
            .into_iter()
            .map(|draft| KeptPatch { replacement: draft.replacement, ..draft.patch.into() })
            .collect();
        let token = Pending::Plan { base: &self.key().await? }.keep(&self.0.state, &planned).await?;
        Ok(EditPlan { token: token.secret, expires_at: token.expires_at, patches, warnings })
    }

    /// Writes a plan. A token that was executed before gives that result again, however late it comes.
    pub async fn execute(&self, author: &Author, token: &str) -> Result<Written> {
        self.require_writable()?;
        let base = self.key().await?;
        let plan = Pending::Plan { base: &base };
        let cause = Cause::Plan(plan.id(token));
        // This also confirms an edit whose gateway died right after its commit.
        self.overwritten().await?;
        if let Some(earlier) = self.journal().await?.executed(&cause).await? {
            return Ok(earlier);
        }
        let patches = plan.find(&self.0.state, token).await?;
        self.write_for(author, cause, Request::Kept { patches, since: "the plan was made" }).await
    }
}
