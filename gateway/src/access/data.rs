//! Gives a call the policy under which it reads a base's data.

use std::sync::Arc;

use onegate_base::Result;
use onegate_policy::{CallerRules, DataAccess, Policy};
use onegate_snapshots::{State, Structure};

use crate::api::{Audience, Call};
use crate::base::Base;

impl Call {
    /// What a model reads goes on to its vendor, so the preset is on for it unless the rights say otherwise.
    pub fn rules(&self) -> CallerRules {
        self.caller.rights.rules(self.audience == Audience::Model)
    }

    /// `base` is the policy of the call's base.
    pub async fn data_access(&self, base: &Policy) -> Result<DataAccess> {
        let rules = self.rules();
        let masker = if rules.masks() { Some(self.service.masker().await?.clone()) } else { None };
        Ok(DataAccess::new(base.for_caller(&rules)?, masker))
    }
}

impl Base {
    /// The base's own policy, which keeps those of its callers. It is built anew when a configuration is applied.
    pub async fn policy(&self, structure: &Structure) -> Result<Arc<Policy>> {
        let (schema, rules) = (structure.schema(State::Active), &self.settings.sql);
        if let Some(known) = self.latest_policy.load_full().filter(|known| known.is_for(schema)) {
            return Ok(known);
        }
        let storage = if Policy::needs_storage(rules) { Some(&**structure.storage().await?) } else { None };
        let policy = Arc::new(Policy::new(schema.clone(), storage, rules)?);
        self.latest_policy.store(Some(policy.clone()));
        Ok(policy)
    }
}
