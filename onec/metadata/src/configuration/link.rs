//! Joins descriptors that were decoded one by one into a configuration.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use onegate_base::LooseName;
use uuid::Uuid;

use super::{Configuration, Entry};
use crate::{Format, Kind, Listed, Object};

/// A descriptor that could not be read in full. The rest of the configuration is unaffected.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Unread {
    /// The branch that lists it.
    pub at: crate::Address,
    pub row: String,
    pub message: String,
}

/// The descriptor that a configuration is linked from, and what it belongs to.
#[derive(Debug, Clone)]
pub struct RootDescriptor {
    pub set: String,
    pub format: Format,
    /// The row of the root descriptor.
    pub root_key: String,
    pub root: Arc<Object>,
    /// For an extension, the configuration that it extends.
    pub main: Option<Arc<Configuration>>,
}

impl Configuration {
    /// Links the root with all that it lists, at any depth. `descriptor` gives each decoded row or
    /// the reason why it cannot.
    pub fn link(top: RootDescriptor, mut descriptor: impl FnMut(&Listed) -> Result<Arc<Object>, String>) -> Self {
        let (root, inline) = listing_children(top.root, &top.root_key);
        let count = root.listed.len();
        let mut linked = Self {
            set: top.set,
            format: top.format,
            root_key: top.root_key,
            main: top.main,
            entries: Vec::with_capacity(count + 1),
            problems: Vec::new(),
            by_uuid: HashMap::with_capacity_and_hasher(count * 2, Default::default()),
            by_name: HashMap::with_capacity_and_hasher(count, Default::default()),
            by_type_id: HashMap::default(),
            holders: OnceLock::new(),
            slots: OnceLock::new(),
            listings: OnceLock::new(),
        };
        linked.add(root, 0, 0);
        let mut parent = 0;
        while let Some(entry) = linked.entries.get(parent) {
            let (owner, first) = (Arc::clone(&entry.object), linked.entries.len());
            for (position, listed) in owner.listed.iter().enumerate() {
                let held = if parent == 0 { inline.get(position).cloned() } else { None };
                match held.map_or_else(|| descriptor(listed), Ok).map(|object| linked.told_apart(object, listed)) {
                    // This also ends a cycle of subsystems.
                    Ok(object) if linked.by_uuid.contains_key(&object.uuid) => {
                        linked.report(parent, listed, format!("{} repeats the id of another object", object.name));
                    }
                    Ok(object) => {
                        if object.kind == Kind::Unknown {
                            let message = format!("{} is of an unknown class: only its name was read", object.name);
                            linked.report(parent, listed, message);
                        }
                        linked.add(object, parent, position);
                    }
                    Err(message) => linked.report(parent, listed, message),
                }
            }
            linked.entries[parent].children = first..linked.entries.len();
            parent += 1;
        }
        linked
    }

    /// A configuration of whole objects, whose forms and templates are among their `children`.
    pub fn from_objects(set: &str, mut root: Object, objects: Vec<Object>, main: Option<Arc<Self>>) -> Self {
        root.listed =
            objects.iter().map(|each| Listed { kind: each.kind, key: each.uuid.to_string().into() }).collect();
        let root_key = root.uuid.to_string();
        let top = RootDescriptor { set: set.to_owned(), format: Format::Rows, root_key, root: Arc::new(root), main };
        let mut objects = objects.into_iter();
        Self::link(top, |_| objects.next().map(Arc::new).ok_or_else(|| "the source does not have it".to_owned()))
    }

    /// A layer with nothing in it, such as the active one of a base that was never applied.
    pub fn empty(set: &str) -> Self {
        Self::from_objects(set, Object::new(Kind::Configuration, Uuid::nil(), ""), Vec::new(), None)
    }

    /// Whether this is such a layer.
    pub fn is_empty(&self) -> bool {
        self.root().uuid.is_nil() && self.entries.len() == 1
    }

    /// "Save as" copies an external object with all its ids. In a dump ids name no files, so a copy can take others.
    fn told_apart(&self, object: Arc<Object>, listed: &Listed) -> Arc<Object> {
        if self.format.keys_are_ids() || !self.by_uuid.contains_key(&object.uuid) {
            return object;
        }
        let mut copy = Arc::unwrap_or_clone(object);
        let held = copy.children.iter_mut().filter(|child| matches!(child.kind, Kind::Form | Kind::Template));
        for uuid in held.map(|child| &mut child.uuid).chain([&mut copy.uuid]) {
            *uuid = Uuid::new_v5(uuid, listed.key.as_bytes());
        }
        Arc::new(copy)
    }

    fn add(&mut self, object: Arc<Object>, parent: usize, position: usize) {
        let index = self.entries.len();
        self.by_uuid.insert(object.uuid, index);
        self.by_type_id.extend(object.type_ids.iter().map(|(facet, id)| (*id, (index, *facet))));
        if parent == 0 && index != 0 {
            self.by_name.entry((object.kind, LooseName::new(&object.name))).or_default().push(index);
        }
        self.entries.push(Entry { kind: object.kind, object, parent, position, children: 0..0 });
    }

    fn report(&mut self, parent: usize, listed: &Listed, message: String) {
        let owner = self.path_to(self.entries[parent].object.uuid).unwrap_or_default();
        let at = self.address(&owner).branch(listed.kind);
        self.problems.push(Unread { at, row: listed.key.to_string(), message });
    }
}

/// EDT describes languages inside the root. Gives a root that lists them first, as any top-level objects, and them.
fn listing_children(root: Arc<Object>, key: &str) -> (Arc<Object>, Vec<Arc<Object>>) {
    if root.children.is_empty() {
        return (root, Vec::new());
    }
    let mut root = Arc::unwrap_or_clone(root);
    let children = std::mem::take(&mut root.children);
    let first = children.iter().map(|child| Listed { kind: child.kind, key: key.into() });
    root.listed = first.chain(root.listed.iter().cloned()).collect();
    (Arc::new(root), children.into_iter().map(Arc::new).collect())
}
