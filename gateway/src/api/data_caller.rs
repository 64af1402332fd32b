//! A call's caller, as the routes to a base's data know it.

use onegate_base::Result;
use onegate_data::DataCaller;
use onegate_policy::CallerRules;

use super::{Audience, Call};
use crate::access::Scope;

impl Call {
    /// What a model reads goes on to its vendor, so the preset is on for it unless the rights say otherwise.
    pub fn rules(&self) -> CallerRules {
        self.caller.rights.rules(self.audience == Audience::Model)
    }

    /// SQL gives no substitutes, so it does not wait for their key, which is in the gateway's state.
    pub fn sql_caller(&self) -> DataCaller {
        DataCaller { rules: self.rules(), reads_code: self.caller.may(Scope::Code), masker: None }
    }

    pub async fn data_caller(&self) -> Result<DataCaller> {
        let mut caller = self.sql_caller();
        if caller.rules.masks() {
            caller.masker = Some(self.service.masker().await?.clone());
        }
        Ok(caller)
    }
}
