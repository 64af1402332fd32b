//! A caller's rules as they hold in one call.

use onegate_base::Result;
use onegate_metadata::Configuration;
use onegate_policy::{DataRules, View};
use onegate_query::MASK;

use super::Masker;
use crate::api::{Audience, Call};
use crate::base::Base;

#[derive(Clone)]
pub struct Lens {
    pub rules: DataRules,
    /// Loaded only if the rules mask anything.
    masker: Option<Masker>,
}

impl Call {
    /// What a model reads goes on to its vendor, so the preset is on for it unless the rights say otherwise.
    pub fn rules_on(&self, base: &Base) -> DataRules {
        self.caller.rights.data_rules(self.audience == Audience::Model && !base.settings.test_base)
    }

    /// `configurations` are the active ones of the call's base.
    pub async fn lens(&self, configurations: &[&Configuration]) -> Result<Lens> {
        let rules = self.rules_on(self.base()?);
        View { rules: &rules, configurations }.require_effective()?;
        let masker = if rules.masks() { Some(self.service.masker().await?.clone()) } else { None };
        Ok(Lens { rules, masker })
    }
}

impl Lens {
    pub fn view<'a>(&'a self, configurations: &'a [&'a Configuration]) -> View<'a> {
        View { rules: &self.rules, configurations }
    }

    pub fn substitute(&self, value: &str) -> String {
        self.masker.as_ref().map_or_else(|| MASK.to_owned(), |masker| masker.substitute(value))
    }
}
