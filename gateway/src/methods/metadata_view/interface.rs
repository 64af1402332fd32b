//! What a subsystem offers to other code: the exported routines in its modules' public regions.

use onegate_base::{ExactName, Result};
use onegate_metadata::{Address, Kind, ModuleRole};
use onegate_snapshots::{LayerChoice, Module};
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::{Budget, Call};
use crate::methods::shared::{self, Area, routines};

const PUBLIC_REGIONS: [&str; 2] = ["ПрограммныйИнтерфейс", "Public"];
const OBSOLETE_REGIONS: [&str; 2] = ["УстаревшиеПроцедурыИФункции", "Deprecated"];

#[derive(Default, Serialize, JsonSchema)]
pub struct Interface {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    interface: Vec<Offered>,
    /// When there are more than are listed. code.read with `outline` gives each module's.
    #[serde(skip_serializing_if = "Option::is_none")]
    interface_total: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Offered {
    at: Address,
    #[serde(skip_serializing_if = "String::is_empty")]
    summary: String,
}

/// Also gives the subsystem's modules that have no text to read.
pub async fn of(
    call: &Call,
    subsystem: &Address,
    state: LayerChoice,
    version: Option<u32>,
    budget: Budget,
) -> Result<(Interface, Vec<Module>)> {
    let snapshot = shared::snapshot_at(call, version).await?;
    let state = if state == LayerChoice::Active { state } else { LayerChoice::Working };
    let modules = Area::of_any(&snapshot, Some(&subsystem.to_string()), None, state)?.modules;
    let mut interface = onegate_work::flat_map(&modules, |module| offered(module));
    let total = interface.len();
    interface.truncate(budget.fitting(&interface));
    let unread = modules.into_iter().filter(|module| !module.has_text()).cloned().collect();
    Ok((Interface { interface_total: (total > interface.len()).then_some(total), interface }, unread))
}

/// A module with no regions does not say what is internal, so all that it exports counts.
fn offered(module: &Module) -> Vec<Offered> {
    let is_called_by_name = module.address().kind() == Kind::CommonModule || module.slot().role == ModuleRole::Manager;
    let Some(source) = module.text().filter(|_| is_called_by_name).map(|text| text.source()) else { return Vec::new() };
    let all = routines::listed(&source);
    let has_regions = all.iter().any(|routine| !routine.regions.is_empty());
    let lies_in = |routine: &routines::Listed, names: [&str; 2]| {
        routine.regions.iter().any(|region| names.iter().any(|name| ExactName::same(name, region)))
    };
    let public = all
        .iter()
        .filter(|it| it.head.export && (!has_regions || lies_in(it, PUBLIC_REGIONS) && !lies_in(it, OBSOLETE_REGIONS)));
    let describe = |routine: &routines::Listed| Offered {
        at: module.address().child(Kind::Method, routine.head.name.of(&source)),
        summary: routines::first_sentence(&source, &routine.head),
    };
    public.map(describe).collect()
}
