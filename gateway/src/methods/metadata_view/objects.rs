//! Describes metadata objects, from their descriptors and their modules.

use onegate_base::{Problem, Result};
use onegate_metadata::{
    Address, Configuration, DeclaredTypes, Kind, Link, ModuleSlot, NotFound, Object, Property, Resolved, Target, Type,
    Value,
};
use onegate_snapshots::{Activation, Body, ChangedBodies, Layer, Set, Structure};

use super::part::{Details, Entry, Part, Setting, Subject, snake_case};

/// Reads one layer of one set.
pub struct Reader<'a> {
    pub structure: &'a Structure,
    pub set: &'a Set,
    pub layer: &'a Layer,
}

pub struct Found {
    pub subject: std::result::Result<Subject, Box<NotFound>>,
    /// Why the object's body is not among its lists.
    pub unread: Option<String>,
}

impl Reader<'_> {
    pub fn configuration(&self) -> &Configuration {
        &self.layer.configuration
    }

    /// `None` when the layer does not have the object that the address names or lies in.
    pub async fn find(&self, at: &Address) -> Result<Option<Found>> {
        let Ok(Resolved { address, path, object, target, module }) = self.configuration().resolve(at) else {
            return Ok(None);
        };
        if let (Target::Routine(_), Some(module)) = (&target, module) {
            let hint = "Pass the same address to code.read.";
            return Err(Problem::invalid(format!("routines of {} are code, not metadata", module.address), hint));
        }
        let (owner, steps) = (self.configuration().address(&path), &address.steps[path.len()..]);
        let wants =
            |kind: Kind| steps.first().map_or(!path.is_empty() || kind == Kind::Module, |step| step.kind == kind);
        let mut part = self.object(&owner, object);
        part.entry.properties.get_or_insert_default();
        part.lists = self.child_lists(&owner, object, wants);
        let is_shown = |other: &[&Object]| match other.split_at_checked(path.len()) {
            Some((owners, below)) if owners.last().map(|last| last.uuid) == path.last().map(|last| last.uuid) => {
                below.len() <= 1 && below.iter().all(|child| wants(child.kind))
            }
            _ => false,
        };
        mark_changed(&mut part, &self.structure.changed_bodies(self.set, is_shown).await?);
        part.lists.extend(self.standard_attributes(object).filter(|_| wants(Kind::StandardAttribute)));
        part.lists.extend(self.content(object).filter(|_| wants(Kind::Content)));
        if wants(Kind::Module) && object.kind.module_roles().next().is_some() {
            part.lists.push((Kind::Module, self.modules(&path).await?));
        }
        let mut unread = None;
        if matches!(target, Target::Object | Target::Inside(_)) {
            match self.add_body(&mut part, &path).await {
                Err(error) if target == Target::Object => unread = Some(error.message),
                read => read?,
            }
        }
        if let Target::Branch(kind) = target
            && !part.lists.iter().any(|(each, _)| *each == kind)
        {
            part.lists.push((kind, Vec::new()));
        }
        Ok(Some(Found { subject: Subject { at: owner, part }.descend(steps), unread }))
    }

    /// An object without its lists.
    fn object(&self, at: &Address, object: &Object) -> Part {
        let listed_apart = |property| matches!(property, Property::Content | Property::Source);
        let shown = object.properties.iter().filter(|(property, _)| !listed_apart(*property));
        let properties = shown.map(|(property, value)| (snake_case(property.name()), self.setting(value)));
        let declared = object.source_types().unwrap_or(&object.types);
        let entry = Entry {
            kind: object.kind.to_string(),
            name: object.name.clone(),
            uuid: Some(object.uuid),
            synonym: object.synonym.text().to_owned(),
            comment: object.comment.to_string(),
            adopted: object.is_adopted(),
            types: (object.kind.is_field() || !declared.is_empty()).then(|| self.types_of(object, declared)),
            properties: (!object.properties.is_empty()).then(|| properties.collect()),
            ..Entry::default()
        };
        let changed = self.set.has_saved_rows() && self.set.activation(at) == Some(Activation::SavedOverride);
        Part { activation: if changed { Activation::SavedOverride } else { Activation::Active }, ..Part::new(entry) }
    }

    /// A journal's column has the types of the attributes that it shows.
    fn types_of(&self, object: &Object, declared: &DeclaredTypes) -> Vec<String> {
        let mut types = self.types(declared);
        if object.kind == Kind::Column {
            types.extend(
                self.configuration().linked(object, Property::References).flat_map(|each| self.types(&each.types)),
            );
            types.sort();
            types.dedup();
        }
        types
    }

    pub fn types(&self, declared: &DeclaredTypes) -> Vec<String> {
        self.configuration().types(declared).iter().map(Type::to_string).collect()
    }

    fn setting(&self, value: &Value) -> Setting {
        let name = |link| self.configuration().link_address(link).map_or_else(|| raw(link), |at| at.to_string());
        match value {
            Value::Flag(flag) => Setting::Flag(*flag),
            Value::Number(number) => Setting::Number(*number),
            Value::Text(text) => Setting::Text(text.to_string()),
            Value::Choice(choice) => Setting::Text(choice.name().to_owned()),
            Value::Link(link) => Setting::Text(name(link)),
            Value::Links(links) => Setting::Texts(links.iter().map(name).collect()),
            Value::Types(types) => Setting::Texts(self.types(types)),
        }
    }

    fn child_lists(&self, at: &Address, owner: &Object, wants: impl Fn(Kind) -> bool) -> Vec<(Kind, Vec<Part>)> {
        let child = |child: &Object| {
            let at = at.child(child.kind, &child.name);
            let mut part = self.object(&at, child);
            if matches!(child.kind, Kind::TabularSection | Kind::URLTemplate | Kind::Operation) {
                part.lists = self.child_lists(&at, child, (|_| true) as fn(Kind) -> bool);
            }
            part
        };
        let children = |kind| self.configuration().children(owner, kind);
        let unknown =
            (owner.kind != Kind::Configuration && children(Kind::Unknown).next().is_some()).then_some(Kind::Unknown);
        let kinds = owner.kind.child_kinds().iter().copied().chain(unknown).filter(|kind| wants(*kind));
        kinds.map(|kind| (kind, children(kind).map(child).collect())).collect()
    }

    /// An adopted object shows only what its extension holds, and these belong to the main configuration's.
    fn standard_attributes(&self, object: &Object) -> Option<(Kind, Vec<Part>)> {
        let all = if object.is_adopted() { Vec::new() } else { self.configuration().standard_attributes(object) };
        let parts = all.iter().map(|attribute| {
            let types = Some(attribute.types.iter().map(Type::to_string).collect());
            Part::new(Entry {
                name: attribute.name.to_string(),
                russian: Some(attribute.name.russian()),
                types,
                ..Entry::default()
            })
        });
        (!all.is_empty()).then(|| (Kind::StandardAttribute, parts.collect()))
    }

    fn content(&self, object: &Object) -> Option<(Kind, Vec<Part>)> {
        let has_content = matches!(
            object.kind,
            Kind::Subsystem | Kind::FunctionalOption | Kind::CommonAttribute | Kind::FilterCriterion
        );
        let member = |link| {
            let at = self.configuration().link_address(link);
            Part::new(Entry { name: at.as_ref().map_or_else(|| raw(link), Address::path), at, ..Entry::default() })
        };
        has_content.then(|| (Kind::Content, object.links(Property::Content).iter().map(member).collect()))
    }

    async fn modules(&self, path: &[&Object]) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for slot in self.configuration().slots_of(path) {
            parts.push(module(&slot, self.structure.module(self.layer, &slot).await?.as_deref()));
        }
        Ok(parts)
    }
}

fn mark_changed(part: &mut Part, changed: &ChangedBodies) {
    if part.entry.uuid.is_some_and(|uuid| changed.contains(&uuid)) {
        part.activation = Activation::SavedOverride;
    }
    part.lists.iter_mut().flat_map(|(_, parts)| parts).for_each(|child| mark_changed(child, changed));
}

fn module(slot: &ModuleSlot, body: Option<&Body>) -> Part {
    let mut details = Details { checksum: body.map(|body| body.checksum().to_string()), ..Details::default() };
    match body {
        None => details.lines = Some(0),
        Some(Body::Text(text)) => details.lines = Some(text.line_count()),
        Some(Body::Protected { reason, .. }) => details.no_text = Some(format!("protected: {reason}")),
        Some(Body::Unreadable(cause)) => details.no_text = Some(format!("unreadable: {cause}")),
    }
    let mut part = Part::named(slot.role.english(), details);
    (part.entry.at, part.unlisted) = (Some(slot.address.clone()), body.is_none());
    part
}

/// A link to an object that is gone.
fn raw(link: &Link) -> String {
    match link {
        Link::Uuid(uuid) => uuid.to_string(),
        Link::Path(path) => path.to_string(),
    }
}
