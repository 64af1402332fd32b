//! What every form and report schema uses.

use std::sync::Arc;

use onegate_analysis::BodyUses;
use onegate_metadata::{Address, Body, Choice, Property, Uuid};
use onegate_sources::Content;

use super::part_cache::{Made, PartCache};
use super::{Gaps, Indexes};
use crate::cache::Transaction;
use crate::load::version_of;
use crate::{Layer, LayerChoice, Result, Structure};

type Found = (Vec<(Address, Arc<BodyUses>)>, Gaps);

#[derive(Default)]
pub(super) struct BodyIndex(PartCache<BodyUses>);

impl Indexes {
    pub async fn body_uses(&self, structure: &Structure, state: LayerChoice) -> Result<Found> {
        self.bodies.get(structure, state).await
    }
}

impl BodyIndex {
    pub async fn get(&self, structure: &Structure, state: LayerChoice) -> Result<Found> {
        let mut wanted = Vec::new();
        for layer in structure.sets().iter().filter_map(|set| set.layers(state).next()) {
            layer.configuration.walk(|path| {
                let Some(object) = path.last() else { return };
                let is_form = object.kind.is_form() && !object.is(Property::FormType, Choice::Ordinary);
                let is_schema = object.is(Property::TemplateType, Choice::DataCompositionSchema);
                let body = [(is_form, Body::Form), (is_schema, Body::Template)].into_iter().find(|(is, _)| *is);
                if let Some(part) = body.and_then(|(_, body)| layer.body(path, body)) {
                    wanted.push((layer.configuration.address(path), part, (layer.clone(), object.uuid)));
                }
            });
        }
        let read = |missing, trusts_versions: bool| async move {
            let (source, cached) =
                (&structure.contents.source, Transaction::new(structure.contents.disk.clone(), trusts_versions));
            let read = cached.read_each(source, "uses", missing, decode).await?;
            if !cached.is_empty()
                && source
                    .probe()
                    .await
                    .is_ok_and(|probe| probe.busy.is_none() && version_of(&probe) == structure.version)
            {
                cached.commit().await?;
            }
            Ok(read)
        };
        self.0.get(structure.contents.rereads(), wanted, |_, _| true, read).await
    }
}

fn decode((layer, owner): &(Arc<Layer>, Uuid), content: Content) -> Made<BodyUses> {
    let (format, content) = (content.format(), &*content.bytes()?);
    let uses = match layer.configuration.by_uuid(*owner).filter(|object| object.kind.is_form()) {
        Some(form) => format.form(&layer.configuration, form, content).map(|form| BodyUses::of_form(&form)),
        None => format.composition_schema(content).map(|schema| BodyUses::of_schema(&schema)),
    };
    uses.map(Arc::new).map_err(|cause| cause.to_string())
}
