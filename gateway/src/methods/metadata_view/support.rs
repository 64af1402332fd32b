//! What a vendor lets the owner of the configuration do with an object.

use onegate_base::{Problem, Result};
use onegate_metadata::Target;
use onegate_snapshots::Structure;
use schemars::JsonSchema;
use serde::Serialize;

use crate::methods::shared::Located;

#[derive(Serialize, JsonSchema)]
pub struct Support {
    /// `locked`, `editable` (with support kept) or `off_support`. With several vendors, the strictest.
    rule: &'static str,
    /// False while the whole configuration is locked, whatever the rules of its objects say.
    changes_enabled: bool,
    vendor: String,
    configuration: String,
    version: String,
}

/// Of the object that the place is, or lies in; `None` if no vendor has a rule for it.
pub async fn of(structure: &Structure, place: &Located<'_>) -> Result<Option<Support>> {
    let (configuration, found) = (&place.layer.configuration, &place.resolved);
    if !matches!(found.target, Target::Object | Target::Module(_)) {
        return Ok(None);
    }
    let Some(support) = structure.support(place.layer).await? else { return Ok(None) };
    let mut id = found.object.uuid;
    if found.path.is_empty() {
        let row = configuration.descriptor_key(&[]);
        let descriptor = structure.content(place.layer, row).await?.unwrap_or_default();
        id = configuration.format().root_id(row, &descriptor).map_err(Problem::internal)?;
    }
    Ok(support.rule(id).map(|(vendor, rule)| Support {
        rule: rule.word(),
        changes_enabled: !support.all_locked,
        vendor: vendor.name.clone(),
        configuration: vendor.configuration.clone(),
        version: vendor.version.clone(),
    }))
}
