//! The nodes of what a descriptor holds.

use super::{Key, Nature, Node, Setting};
use crate::{Configuration, DeclaredTypes, Kind, Object, Property, Type};

impl Configuration {
    /// An object with its lists of the `wanted` kinds. [`Node::add_body`] adds what its bodies hold.
    pub fn tree(&self, object: &Object, wanted: &dyn Fn(Kind) -> bool) -> Node {
        let mut node = self.node(object);
        let child = |child: &Object| {
            if self.is_separate(child) {
                Node { nature: Nature::Separate, ..self.node(child) }
            } else {
                self.tree(child, &|kind| kind != Kind::StandardAttribute)
            }
        };
        let has_unknown = object.kind != Kind::Configuration && self.children(object, Kind::Unknown).next().is_some();
        let kinds = object.kind.child_kinds().iter().copied().chain(has_unknown.then_some(Kind::Unknown));
        for kind in kinds.filter(|kind| wanted(*kind)) {
            node.lists.push((kind, self.children(object, kind).map(child).collect()));
        }
        if wanted(Kind::StandardAttribute) {
            node.lists.extend(self.standard_nodes(object));
        }
        if wanted(Kind::Content) {
            node.lists.extend(members(&node));
        }
        match node.get(&Key::Property(Property::Source)).or(node.get(&Key::Type)).cloned() {
            Some(Setting::Types { named, .. }) if wanted(Kind::Type) => node.with_type_list(&named),
            _ => node,
        }
    }

    /// Whether a child has a tree of its own. The agent describes forms and templates inside their owners, so the
    /// kind decides too.
    pub fn is_separate(&self, child: &Object) -> bool {
        matches!(child.kind, Kind::Form | Kind::Template | Kind::Subsystem | Kind::Recalculation)
            || self.has_descriptor(child.uuid)
    }

    fn node(&self, object: &Object) -> Node {
        let extended = object.adoption.iter().flat_map(|adoption| &adoption.extended_modules);
        let extended: Vec<_> = extended.map(|role| role.english()).collect();
        let has_type = object.kind.is_field() || !object.types.is_empty();
        let mut node = Node { uuid: Some(object.uuid), ..Node::new(object.kind, &object.name) }
            .with(Key::Synonym, Setting::Localized(object.synonym.clone()))
            .with(Key::Comment, Setting::text(&*object.comment))
            .with(Key::Type, has_type.then(|| self.value_type(object)))
            .with(Key::Adopted, Setting::Flag(object.is_adopted()))
            .with(Key::ExtendedModules, Setting::text(extended.join(", ")));
        let properties = object.properties.iter();
        node.properties.extend(properties.map(|(name, value)| (Key::Property(*name), Setting::of_value(self, value))));
        node
    }

    /// A journal's column has the types of the attributes that it shows.
    fn value_type(&self, object: &Object) -> Setting {
        let mut named = self.types(&object.types);
        if object.kind == Kind::Column {
            named.extend(self.linked(object, Property::References).flat_map(|each| self.types(&each.types)));
            named.sort_by_cached_key(Type::to_string);
            named.dedup_by_key(|each| each.to_string());
        }
        Setting::Types { declared: object.types.clone(), named }
    }

    /// An adopted object shows only what its extension holds, and these belong to the main configuration's.
    fn standard_nodes(&self, object: &Object) -> Option<(Kind, Vec<Node>)> {
        let all = if object.is_adopted() { Vec::new() } else { self.standard_attributes(object) };
        let nodes = all.iter().map(|attribute| {
            let declared = DeclaredTypes::from_iter(attribute.types.iter().cloned());
            Node::derived(Kind::StandardAttribute, attribute.name.english())
                .with(Key::Type, Setting::Types { declared, named: attribute.types.clone() })
                .with_type_list(&attribute.types)
        });
        (!all.is_empty()).then(|| (Kind::StandardAttribute, nodes.collect()))
    }
}

fn members(owner: &Node) -> Option<(Kind, Vec<Node>)> {
    let has_content =
        matches!(owner.kind, Kind::Subsystem | Kind::FunctionalOption | Kind::CommonAttribute | Kind::FilterCriterion);
    let links =
        if let Some(Setting::Links(links)) = owner.get(&Key::Property(Property::Content)) { &links[..] } else { &[] };
    let nodes = links
        .iter()
        .map(|link| Node::derived(Kind::Content, link.path()).with(Key::Object, Setting::Link(link.clone())));
    has_content.then(|| (Kind::Content, nodes.collect()))
}
