//! What every form and report schema uses.

use std::sync::Arc;

use onegate_analysis::BodyUses;
use onegate_metadata::{Address, Body, Choice, Format, Property, Uuid};

use super::{Gaps, Indexes};
use crate::{Layer, LayerChoice, Result, Structure};

impl Indexes {
    pub async fn body_uses(
        &self,
        structure: &Structure,
        state: LayerChoice,
    ) -> Result<(Vec<(Address, Arc<BodyUses>)>, Gaps)> {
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
        self.bodies.get(structure, wanted, decode).await
    }
}

fn decode(
    (layer, owner): &(Arc<Layer>, Uuid),
    format: Format,
    content: &[u8],
) -> std::result::Result<BodyUses, String> {
    let uses = match layer.configuration.by_uuid(*owner).filter(|object| object.kind.is_form()) {
        Some(form) => format.form(&layer.configuration, form, content).map(|form| BodyUses::of_form(&form)),
        None => format.composition_schema(content).map(|schema| BodyUses::of_schema(&schema)),
    };
    uses.map_err(|cause| cause.to_string())
}
