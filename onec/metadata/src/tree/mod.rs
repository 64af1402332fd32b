//! One tree over objects and what their bodies hold, and the one comparison of two such trees.
//!
//! A [`Node`] is made from the model when someone asks, one descriptor at a time, and is never kept. It names other
//! things and never holds their ids alone, so nodes of different bases and formats compare. What the decoders have no
//! name for stays on the node as its stored text, so [`diff`] misses nothing.

mod bodies;
mod diff;
mod objects;
mod resolve;
mod setting;
pub(crate) mod stored;

use uuid::Uuid;

pub use self::diff::{ChangeKind, NodeChange, Pairing, PropertyChange, diff, pair_by_name};
pub use self::resolve::Found;
pub use self::setting::{Key, Reference, Setting};
use self::stored::StoredText;
use crate::{Kind, Type};

/// An object, a field, a form's item, a role's rights to one object: anything that an address names, but code.
#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub uuid: Option<Uuid>,
    pub nature: Nature,
    pub properties: Vec<(Key, Setting)>,
    /// The children of each kind that it can have, in declared order. Form items, predefined items and data sets have
    /// unique names, so each of those lists is flat, and [`Key::Parent`] gives the nesting.
    pub lists: Vec<(Kind, Vec<Node>)>,
    stored: Vec<StoredText>,
}

/// What a node is to its owner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Declared,
    /// It has a descriptor and a tree of its own. Here it is only listed.
    Separate,
    /// The platform made it along with its parent: a context menu, a tooltip, a command bar.
    Automatic {
        /// No one has given it a title, a handler or an item.
        is_empty: bool,
    },
    /// It follows from its owner's properties: a standard attribute, a type, a form's event, a subsystem's member.
    Derived,
}

impl Node {
    pub fn new(kind: Kind, name: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            uuid: None,
            nature: Nature::Declared,
            properties: Vec::new(),
            lists: Vec::new(),
            stored: Vec::new(),
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Setting> {
        self.properties.iter().find(|(each, _)| each == key).map(|(_, setting)| setting)
    }

    /// Of a text in several languages, the Russian one or else the first.
    pub fn text(&self, key: &Key) -> Option<&str> {
        match self.get(key)? {
            Setting::Text(text) => Some(text),
            Setting::Localized(texts) => Some(texts.text()),
            _ => None,
        }
    }

    /// False when absent.
    pub fn flag(&self, key: &Key) -> bool {
        matches!(self.get(key), Some(Setting::Flag(true)))
    }

    /// Its value type, in declared order.
    pub fn types(&self) -> &[Type] {
        if let Some(Setting::Types { named, .. }) = self.get(&Key::Type) { named } else { &[] }
    }

    pub fn list(&self, kind: Kind) -> Option<&[Self]> {
        self.lists.iter().find(|(each, _)| *each == kind).map(|(_, nodes)| &nodes[..])
    }

    fn with(mut self, key: Key, setting: impl Into<Option<Setting>>) -> Self {
        self.properties.extend(setting.into().map(|setting| (key, setting)));
        self
    }

    fn derived(kind: Kind, name: impl Into<String>) -> Self {
        Self { nature: Nature::Derived, ..Self::new(kind, name) }
    }

    /// Gives a node with a value type the branch `Type`, through which a long one is paged.
    fn with_type_list(mut self, types: &[Type]) -> Self {
        let member = |each: &Type| {
            Self::derived(Kind::Type, each.to_string()).with(Key::Description, Setting::text(format!("{each:#}")))
        };
        self.lists.push((Kind::Type, types.iter().map(member).collect()));
        self
    }
}
