//! The objects of a set as a state shows them, each labelled by its namesake in the other layer.

use std::sync::Arc;

use onegate_base::Checksum;
use onegate_metadata::{Address, Kind, Object};

use crate::{Activation, ChangedBodies, Layer, Set, Side, State};

pub struct Listing<'a> {
    pub layer: &'a Layer,
    /// From the top-level object down to `object`.
    pub path: Vec<&'a Object>,
    pub object: &'a Object,
    pub side: Side,
    pub activation: Activation,
}

impl Listing<'_> {
    pub fn address(&self) -> Address {
        self.layer.configuration.address(&self.path)
    }
}

impl Set {
    /// The objects of `kind` at any depth or, with no kind, the top-level ones. With `both`, saved ones come first.
    pub fn objects(
        &self,
        kind: Option<Kind>,
        state: State,
        changed: &ChangedBodies,
        wanted: impl Fn(&Object) -> bool,
    ) -> Vec<Listing<'_>> {
        let mut listings = Vec::new();
        let layers = [(&self.working, true), (&self.active, false)];
        for (layer, is_working) in layers.into_iter().filter(|(_, is_working)| state.reads(*is_working)) {
            layer.visit(kind, |path| {
                let Some(object) = path.last().filter(|object| wanted(object)) else { return };
                let activation = self.activation_of(path.iter().map(|each| (each.kind, each.name.as_str())));
                let activation = match activation.unwrap_or(Activation::Active) {
                    Activation::Active if changed.contains(&object.uuid) => Activation::SavedOverride,
                    by_descriptor => by_descriptor,
                };
                if if is_working { state.shows_working(activation) } else { state.shows_active(activation) } {
                    let side = if is_working && activation.is_saved() { Side::Saved } else { Side::Active };
                    listings.push(Listing { layer, path: path.to_vec(), object, side, activation });
                }
            });
        }
        listings
    }

    /// How the descriptor of the object at a canonical address stands between the layers; `None` if neither has it.
    pub fn activation(&self, at: &Address) -> Option<Activation> {
        let steps = at.steps.iter().map(|step| (step.kind, step.name.as_deref().unwrap_or_default()));
        Activation::of(self.active.content(steps.clone()), self.working.content(steps))
    }

    fn activation_of<'a>(&self, path: impl Iterator<Item = (Kind, &'a str)> + Clone) -> Option<Activation> {
        if Arc::ptr_eq(&self.active.configuration, &self.working.configuration) {
            return Some(Activation::Active);
        }
        Activation::of(self.active.content(path.clone()), self.working.content(path))
    }
}

/// An object with a descriptor of its own is compared by that whole row, so a property that is not decoded counts.
#[derive(PartialEq)]
enum Content<'a> {
    Row(Checksum),
    Inline(&'a Object),
}

impl Layer {
    fn visit<'a>(&'a self, kind: Option<Kind>, mut visit: impl FnMut(&[&'a Object])) {
        let is_wanted = |object: &Object| kind.is_none_or(|kind| kind == object.kind);
        if kind.is_none_or(|kind| kind.is_top_level() && kind != Kind::Subsystem) {
            self.configuration.objects().filter(|object| is_wanted(object)).for_each(|object| visit(&[object]));
        } else {
            self.configuration.walk(|path| {
                if path.last().is_some_and(|object| is_wanted(object)) {
                    visit(path);
                }
            });
        }
    }

    fn content<'a>(&self, steps: impl Iterator<Item = (Kind, &'a str)>) -> Option<Content<'_>> {
        let configuration = &self.configuration;
        let (mut path, mut object) = (Vec::new(), configuration.root());
        for (kind, name) in steps {
            object = configuration.child(object, kind, name).filter(|child| child.name == name)?;
            path.push(object);
        }
        let row = configuration.descriptor_row(&path);
        match path.split_last() {
            Some((_, owners)) if configuration.descriptor_row(owners) == row => Some(Content::Inline(object)),
            _ => self.descriptors.get(row).copied().map(Content::Row),
        }
    }
}
