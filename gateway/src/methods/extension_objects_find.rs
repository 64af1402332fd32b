use onegate_base::{Problem, Result};
use onegate_metadata::{Address, ModuleRole, Uuid};
use onegate_snapshots::{Activation, LayerChoice, Listing, Set, Side, Structure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{self, FoundObjects, ObjectFilter, ObjectSearch};
use crate::access::Scope;
use crate::api::{Call, Method, Paging};

pub struct ExtensionObjectsFind;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// By default, all of them
    extension: Option<String>,
    #[serde(flatten)]
    filter: ObjectFilter,
    #[serde(default)]
    state: LayerChoice,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Item {
    at: Address,
    extension: String,
    kind: &'static str,
    name: String,
    uuid: Uuid,
    #[serde(skip_serializing_if = "String::is_empty")]
    synonym: String,
    /// Taken from the main configuration, and not the extension's own.
    adopted: bool,
    /// What an adopted object was taken from. Absent if the main configuration no longer has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    extends: Option<Address>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extended_modules: Vec<ModuleRole>,
    activation_state: Activation,
    /// With state=both.
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<Side>,
}

impl Method for ExtensionObjectsFind {
    const NAME: &'static str = "extension.objects.find";
    const DESCRIPTION: &'static str = "Lists the objects that extensions add or adopt.";
    const SCOPE: Scope = Scope::Metadata;
    const ALIASES: &'static [(&'static str, &'static str)] = &[("set", "extension")];
    type Request = Request;
    type Answer = FoundObjects<Item>;

    async fn run(call: &Call, request: Request) -> Result<Self::Answer> {
        let structure = shared::structure(call).await?;
        let sets = extensions(&structure, request.extension.as_deref())?;
        let Request { state, paging, .. } = &request;
        let search = ObjectSearch { sets, with_adopted: true, state: *state, paging, structure: &structure };
        search.run(call, &request.filter, |listing| item(listing, *state)).await
    }
}

fn extensions<'a>(structure: &'a Structure, name: Option<&str>) -> Result<Vec<&'a Set>> {
    // A `.cfe` served by itself is its base's only set, and is known by its adopted root.
    let is_extension = |set: &&Set| set.extension.is_some() || set.working.configuration.root().is_adopted();
    let Some(name) = name else {
        let unreadable = structure.sets().iter().filter(|set| set.extension.is_none() && set.failure.is_some());
        return Ok(structure.sets().iter().filter(is_extension).chain(unreadable).collect());
    };
    let set = Some(structure.require_set(name)?).filter(is_extension);
    let not_one = || Problem::invalid(format!("`{name}` is not an extension"), "metadata.list shows its objects.");
    Ok(vec![set.ok_or_else(not_one)?])
}

fn item(listing: &Listing<'_>, state: LayerChoice) -> Item {
    let (configuration, object) = (&listing.layer.configuration, listing.object);
    Item {
        at: listing.address(),
        extension: configuration.set().to_owned(),
        kind: object.kind.english(),
        name: object.name.clone(),
        uuid: object.uuid,
        synonym: object.synonym.text().to_owned(),
        adopted: object.is_adopted(),
        extends: configuration.original_address(object),
        extended_modules: object
            .adoption
            .as_ref()
            .map(|adoption| adoption.extended_modules.clone())
            .unwrap_or_default(),
        activation_state: listing.activation,
        layer: (state == LayerChoice::Both).then_some(listing.side),
    }
}
