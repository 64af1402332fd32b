mod files;
mod tables;

use onegate_base::{Problem, Result};
use onegate_metadata::{Address, Uuid};
use onegate_snapshots::{Activation, LayerChoice};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::files::Files;
use self::tables::Storage;
use super::shared::{self, AnswerMeta, Located};
use crate::access::Scope;
use crate::api::{Call, Method, Paging};

pub struct MetadataResolve;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    at: Option<Address>,
    /// Such as _Reference12
    table: Option<String>,
    /// With `table`
    column: Option<String>,
    /// A file of a Designer dump
    path: Option<String>,
    #[serde(default)]
    state: LayerChoice,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// Null for what belongs to the platform and to no object.
    at: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uuid: Option<Uuid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    activation_state: Option<Activation>,
    #[serde(flatten)]
    storage: Option<Storage>,
    #[serde(flatten)]
    files: Option<Files>,
    #[serde(flatten)]
    meta: AnswerMeta,
}

impl Method for MetadataResolve {
    const NAME: &'static str = "metadata.resolve";
    const DESCRIPTION: &'static str = "Gives the SQL tables and columns of an address, or its file in a dump; or the address of a table, column or path.";
    const SCOPE: Scope = Scope::Metadata;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let structure = shared::structure(call).await?;
        let meta = AnswerMeta::new(&structure.freshness);
        let at = match (&request.at, &request.table, &request.column, &request.path) {
            (Some(at), None, None, None) => at.clone(),
            (None, None, None, Some(path)) => files::address_of(&structure, path)?,
            (None, Some(table), column, None) => {
                let found = tables::Tables::of(call, &structure, &request.paging).await?;
                let (at, storage) = found.by_name(table, column.as_deref())?;
                return Ok(Answer {
                    at,
                    uuid: None,
                    activation_state: None,
                    storage: Some(storage),
                    files: None,
                    meta,
                });
            }
            _ => {
                return Err(Problem::invalid(
                    "give exactly one of `at`, `table` and `path`",
                    "`column` goes with `table`.",
                ));
            }
        };
        let place = Located::find(&structure, &at, request.state)?;
        let path = &place.resolved.path;
        let saved = structure.saved_changes(&[place.set], path, |other| other.len() <= path.len()).await;
        let activation = saved.activation(&place.layer.configuration.address(path));
        let (storage, files) = match &place.set.on_disk {
            Some(set) => (None, Some(files::of(&place, &set.relative))),
            None => (Some(tables::Tables::of(call, &structure, &request.paging).await?.by_place(&place)?), None),
        };
        Ok(Answer {
            at: Some(place.resolved.address.clone()),
            uuid: Some(place.resolved.object.uuid),
            activation_state: Some(activation),
            storage,
            files,
            meta: meta.holding_saved(request.state != LayerChoice::Active && activation.is_saved()),
        })
    }
}
