//! One layer of one set: its objects, linked and ready for look-up.

mod files;
mod link;
mod resolve;
mod slots;
mod typing;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use onegate_base::{ExactName, LooseName, find_named, nearest_names};
use uuid::Uuid;

pub use self::link::{RootDescriptor, Unread};
pub use self::resolve::{NotFound, Resolved, Target};
use crate::{Address, Choice, Facet, Format, Kind, Link, ModuleSlot, Object, Property};

/// An object with a descriptor of its own. The root is the first.
#[derive(Debug)]
struct Entry {
    object: Arc<Object>,
    /// The object's own, so that a pass over one kind does not visit the rest.
    kind: Kind,
    parent: usize,
    /// Its place in the parent's `listed`.
    position: usize,
    children: Range<usize>,
}

#[derive(Debug)]
pub struct Configuration {
    set: String,
    format: Format,
    root_key: String,
    main: Option<Arc<Configuration>>,
    entries: Vec<Entry>,
    problems: Vec<Unread>,
    by_uuid: HashMap<Uuid, usize>,
    by_name: HashMap<(Kind, LooseName), Vec<usize>>,
    by_type_id: HashMap<Uuid, (usize, Facet)>,
    /// The entry that holds each inline child. Most snapshots never need it.
    holders: OnceLock<HashMap<Uuid, usize>>,
    slots: OnceLock<Vec<ModuleSlot>>,
    /// Each owner, property and member of the lists in `LONG_LISTS`.
    listings: OnceLock<HashSet<(Uuid, Property, Uuid)>>,
}

impl Configuration {
    /// `main`, or the extension's name.
    pub fn set(&self) -> &str {
        &self.set
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The configuration that this extension extends.
    pub fn main(&self) -> Option<&Configuration> {
        self.main.as_deref()
    }

    pub fn root(&self) -> &Object {
        &self.entries[0].object
    }

    /// The descriptors that could not be read, or are of an unknown class.
    pub fn problems(&self) -> &[Unread] {
        &self.problems
    }

    /// Top-level objects, each kind in declared order.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.entries[self.entries[0].children.clone()].iter().map(|entry| &*entry.object)
    }

    pub fn objects_of(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        let entries = self.entries[self.entries[0].children.clone()].iter();
        entries.filter(move |entry| entry.kind == kind).map(|entry| &*entry.object)
    }

    /// A top-level object of this set, by its name in any letter case.
    pub fn object(&self, kind: Kind, name: &str) -> Option<&Object> {
        let namesakes = self.by_name.get(&(kind, LooseName::new(name)))?;
        match namesakes[..] {
            [only] => Some(&self.entries[only].object),
            _ => find_named(namesakes.iter().map(|index| &*self.entries[*index].object), name, |each| &each.name),
        }
    }

    pub fn top_level(&self, uuid: Uuid) -> Option<&Object> {
        let entry = &self.entries[*self.by_uuid.get(&uuid)?];
        (entry.parent == 0).then_some(&entry.object)
    }

    /// The names of top-level objects nearest to one that does not exist.
    pub fn nearest(&self, kind: Kind, name: &str) -> Vec<String> {
        nearest_names(name, self.objects_of(kind).map(|object| &object.name))
    }

    /// All children of `object`, those with descriptors of their own included.
    pub fn all_children<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        let listed = self.by_uuid.get(&object.uuid).map_or(0..0, |index| self.entries[*index].children.clone());
        object.children.iter().chain(self.entries[listed].iter().map(|entry| &*entry.object))
    }

    pub fn children<'a>(&'a self, object: &'a Object, kind: Kind) -> impl Iterator<Item = &'a Object> {
        self.all_children(object).filter(move |child| child.kind == kind)
    }

    pub fn child<'a>(&'a self, object: &'a Object, kind: Kind, name: &str) -> Option<&'a Object> {
        if object.kind == Kind::Configuration {
            return self.object(kind, name);
        }
        find_named(self.children(object, kind), name, |child| &child.name)
    }

    /// Whether an object with a descriptor of its own has this id.
    pub fn has_descriptor(&self, uuid: Uuid) -> bool {
        self.by_uuid.contains_key(&uuid)
    }

    /// Calls `visit` for every object below the root, with the path to it from its top-level owner.
    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&[&'a Object])) {
        let mut pending: Vec<(usize, &Object)> = self.objects().map(|object| (0, object)).collect();
        pending.reverse();
        let mut path = Vec::new();
        while let Some((depth, object)) = pending.pop() {
            path.truncate(depth);
            path.push(object);
            visit(&path);
            let first = pending.len();
            pending.extend(self.all_children(object).map(|child| (depth + 1, child)));
            pending[first..].reverse();
        }
    }

    /// The address of the last object of a path that starts at a top-level one.
    pub fn address(&self, path: &[&Object]) -> Address {
        let step = |object: &&Object| crate::Step { kind: object.kind, name: Some(object.name.clone()) };
        Address { set: self.set.clone(), steps: path.iter().map(step).collect(), line: None }
    }

    /// An object of this set at any depth.
    pub fn by_uuid(&self, uuid: Uuid) -> Option<&Object> {
        match self.by_uuid.get(&uuid) {
            Some(index) => Some(&self.entries[*index].object),
            None => self.path_to(uuid)?.pop(),
        }
    }

    pub fn address_of(&self, uuid: Uuid) -> Option<Address> {
        Some(self.address(&self.path_to(uuid)?))
    }

    /// The objects from a top-level one down to this one; empty for the root.
    pub fn path_to(&self, uuid: Uuid) -> Option<Vec<&Object>> {
        let holder = *self.by_uuid.get(&uuid).or_else(|| self.holders().get(&uuid))?;
        let mut path = Vec::new();
        descend(&self.entries[holder].object, uuid, &mut path);
        let owners = std::iter::successors(Some(holder), |index| Some(self.entries[*index].parent));
        path.extend(owners.take_while(|index| *index != 0).map(|index| &*self.entries[index].object));
        path.reverse();
        Some(path)
    }

    fn holders(&self) -> &HashMap<Uuid, usize> {
        self.holders.get_or_init(|| {
            let mut holders = HashMap::default();
            for (index, entry) in self.entries.iter().enumerate() {
                let mut pending: Vec<&Object> = entry.object.children.iter().collect();
                while let Some(child) = pending.pop() {
                    holders.insert(child.uuid, index);
                    pending.extend(&child.children);
                }
            }
            holders
        })
    }

    /// The object that a link names, in this set or else in the main configuration.
    pub fn follow(&self, link: &Link) -> Option<&Object> {
        let own = match link {
            Link::Uuid(uuid) => self.by_uuid(*uuid),
            Link::Path(path) => self.by_path(path),
        };
        own.or_else(|| self.main()?.follow(link))
    }

    fn by_path(&self, path: &str) -> Option<&Object> {
        let mut words = path.split('.');
        let mut object = self.root();
        while let Some(word) = words.next() {
            let (kind, name) = (Kind::parse(word)?, words.next()?);
            if kind != Kind::Configuration {
                object = self.child(object, kind, name)?;
            }
        }
        Some(object)
    }

    /// The address of what a link names.
    pub fn link_address(&self, link: &Link) -> Option<Address> {
        let uuid = self.follow(link)?.uuid;
        self.address_of(uuid).or_else(|| self.main()?.address_of(uuid))
    }

    /// The objects that a property names: a catalog's owners, a document's registers.
    pub fn linked<'a>(&'a self, object: &'a Object, property: Property) -> impl Iterator<Item = &'a Object> {
        object.links(property).iter().filter_map(|link| self.follow(link))
    }

    /// The child of `owner` that an extension's `adopted` stands for. Old formats store no id, and match by name.
    pub(crate) fn adopted_child<'a>(&'a self, owner: &'a Object, adopted: &Object) -> Option<&'a Object> {
        let by_id = adopted.adoption.as_ref()?.base.and_then(|id| match owner.kind {
            Kind::Configuration => self.top_level(id),
            _ => self.all_children(owner).find(|child| child.uuid == id),
        });
        let by_name = || self.child(owner, adopted.kind, &adopted.name);
        by_id.or_else(|| by_name().filter(|found| ExactName::same(&found.name, &adopted.name)))
    }

    /// The main configuration's object behind an adopted one.
    pub fn original(&self, adopted: &Object) -> Option<&Object> {
        let main = adopted.adoption.as_ref().and(self.main())?;
        self.path_to(adopted.uuid)?.into_iter().try_fold(main.root(), |owner, step| main.adopted_child(owner, step))
    }

    pub fn original_address(&self, adopted: &Object) -> Option<Address> {
        self.main()?.address_of(self.original(adopted)?.uuid)
    }

    /// Whether one of the `LONG_LISTS` has `member`.
    pub(crate) fn lists(&self, owner: &Object, property: Property, member: &Object) -> bool {
        let listings = self.listings.get_or_init(|| {
            let lists =
                LONG_LISTS.iter().flat_map(|&(kind, list)| self.objects_of(kind).map(move |owner| (owner, list)));
            lists
                .flat_map(|(owner, list)| self.linked(owner, list).map(move |each| (owner.uuid, list, each.uuid)))
                .collect()
        });
        listings.contains(&(owner.uuid, property, member.uuid))
    }

    /// The common attributes that `object` has.
    pub fn common_attributes<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        let stored = object.kind.is_register() || (object.kind.is_reference() && object.kind != Kind::Enum);
        self.objects_of(Kind::CommonAttribute).filter(move |attribute| {
            let names = |property| self.lists(attribute, property, object);
            names(Property::Content)
                || (stored && attribute.is(Property::AutoUse, Choice::Use) && !names(Property::ExcludedContent))
        })
    }
}

/// The lists that are asked about from their members' side, for each table that code or a query touches.
const LONG_LISTS: [(Kind, Property); 3] = [
    (Kind::CommonAttribute, Property::Content),
    (Kind::CommonAttribute, Property::ExcludedContent),
    (Kind::Document, Property::RegisterRecords),
];

/// Pushes the inline children that lead from `object` to `uuid`, deepest first.
fn descend<'a>(object: &'a Object, uuid: Uuid, path: &mut Vec<&'a Object>) -> bool {
    if object.uuid == uuid {
        return true;
    }
    let child = object.children.iter().find(|child| descend(child, uuid, path));
    path.extend(child);
    child.is_some()
}
