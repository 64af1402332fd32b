//! Finds what an address names in one layer, and labels it by what the saved layer does to it.

use onegate_base::{Problem, Result};
use onegate_metadata::tree::{Found, Nature, Node};
use onegate_metadata::{Address, Kind, ModuleSlot, NotFound, Resolved, Target};
use onegate_snapshots::{Activation, Body, Layer, SavedChanges, Structure};

use super::entry::{Details, Entry};

/// An entry with its lists, before they are cut to fit an answer.
#[derive(Clone)]
pub struct EntryTree {
    pub entry: Entry,
    pub lists: Vec<(Kind, Vec<EntryTree>)>,
    /// It has an address but is left out of lists: a blank module, an automatic item with nothing in it.
    pub unlisted: bool,
    pub activation: Activation,
}

/// What an address names in one layer.
#[derive(Clone)]
pub struct Subject {
    pub at: Address,
    /// For a branch, a part with that one list.
    pub part: EntryTree,
}

#[derive(Clone)]
pub struct Reading {
    pub subject: std::result::Result<Subject, Box<NotFound>>,
    /// Why the object's body is not among its lists.
    pub unread: Option<String>,
}

/// Reads one layer of one set.
pub struct LayerReader<'a> {
    pub structure: &'a Structure,
    pub layer: &'a Layer,
    pub is_working: bool,
    pub saved: &'a SavedChanges,
}

impl EntryTree {
    fn new(entry: Entry, activation: Activation) -> Self {
        Self { entry, lists: Vec::new(), unlisted: false, activation }
    }

    fn branch(kind: Kind, parts: Vec<Self>) -> Self {
        Self { lists: vec![(kind, parts)], ..Self::new(Entry::default(), Activation::Active) }
    }

    /// Whether this part or anything in its lists has such a label.
    pub fn holds(&self, wanted: &impl Fn(Activation) -> bool) -> bool {
        wanted(self.activation) || self.lists.iter().flat_map(|(_, parts)| parts).any(|part| part.holds(wanted))
    }
}

/// Whether the answer about `found` has its object's list of this kind. The root's lists are too long to show.
pub fn shows_list(found: &Resolved<'_>, kind: Kind) -> bool {
    let step = found.address.steps.get(found.path.len());
    step.map_or(!found.path.is_empty() || kind == Kind::Module, |step| step.kind == kind)
}

impl LayerReader<'_> {
    /// `None` when the layer does not have the object that the address names or lies in.
    pub async fn read(&self, at: &Address) -> Result<Option<Reading>> {
        let configuration = &self.layer.configuration;
        let Ok(found) = configuration.resolve(at) else { return Ok(None) };
        if let (Target::Routine(_), Some(module)) = (&found.target, &found.module) {
            let hint = "Pass the same address to code.read.";
            return Err(Problem::invalid(format!("routines of {} are code, not metadata", module.address), hint));
        }
        let (owner, mut unread) = (configuration.address(&found.path), None);
        let mut tree = configuration.tree(found.object, &|kind| shows_list(&found, kind));
        if matches!(found.target, Target::Object | Target::Inside(_)) {
            match self.structure.add_body(self.layer, &found.path, &mut tree).await {
                Err(error) if found.target == Target::Object => unread = Some(error.message),
                added => added?,
            }
        }
        let part = match (&found.target, &found.module) {
            (Target::Object, _) => {
                let mut part = self.part(&owner, &tree);
                part.entry.properties.get_or_insert_default();
                if found.object.kind.module_roles().next().is_some() {
                    part.lists.push((Kind::Module, self.modules(&found).await?));
                }
                part
            }
            (Target::Module(_), Some(slot)) => self.module(&owner, slot).await?,
            (Target::Branch(Kind::Module), _) => EntryTree::branch(Kind::Module, self.modules(&found).await?),
            (Target::Branch(kind), _) if tree.list(*kind).is_none() => EntryTree::branch(*kind, Vec::new()),
            _ => {
                let inside = tree.resolve(&owner, &found.address.steps[found.path.len()..]);
                let subject = inside.map(|(at, inside)| Subject { part: self.inside(&owner, &tree, &at, inside), at });
                return Ok(Some(Reading { subject, unread }));
            }
        };
        Ok(Some(Reading { subject: Ok(Subject { at: found.address, part }), unread }))
    }

    /// What lies at `at` in the tree of the object at `owner`.
    fn inside(&self, owner: &Address, tree: &Node, at: &Address, found: Found<'_>) -> EntryTree {
        // Items of every depth have addresses directly below their form.
        let parts = |holder: &Address, nodes: Vec<&Node>| {
            let at = |node: &Node| if node.kind == Kind::Item { owner } else { holder }.child(node.kind, &node.name);
            nodes.into_iter().map(|node| self.part(&at(node), node)).collect()
        };
        let holder = at.parent().unwrap_or_else(|| at.clone());
        match found {
            Found::Node(node) => {
                let mut part = self.part(at, node);
                if node.kind == Kind::Item {
                    part.lists.push((Kind::Item, parts(at, tree.items_in(node).collect())));
                }
                part
            }
            Found::Branch(kind, nodes) => EntryTree::branch(kind, parts(&holder, nodes)),
            Found::Query(node) => {
                let details = Box::new(Details { text: node.query(), ..Details::default() });
                EntryTree::new(Entry { details, ..Entry::default() }, self.activation(&holder))
            }
        }
    }

    fn part(&self, at: &Address, node: &Node) -> EntryTree {
        // Types are in the entry itself.
        let lists = node.lists.iter().filter(|(kind, _)| *kind != Kind::Type).map(|(kind, nodes)| {
            (*kind, nodes.iter().map(|child| self.part(&at.child(*kind, &child.name), child)).collect())
        });
        let activation = self.activation(at);
        // A menu that is empty may still have been changed, and then it is listed.
        let unlisted = node.nature == (Nature::Automatic { is_empty: true }) && activation != Activation::SavedOverride;
        EntryTree { lists: lists.collect(), unlisted, ..EntryTree::new(Entry::of(node), activation) }
    }

    /// A module that was emptied is deleted, yet the working layer still has its place.
    fn activation(&self, at: &Address) -> Activation {
        match self.saved.activation(at) {
            Activation::SavedDeleted if self.is_working => Activation::SavedOverride,
            activation => activation,
        }
    }

    async fn modules(&self, found: &Resolved<'_>) -> Result<Vec<EntryTree>> {
        let (configuration, mut parts) = (&self.layer.configuration, Vec::new());
        for slot in configuration.slots_of(&found.path) {
            parts.push(self.module(&configuration.address(&found.path), &slot).await?);
        }
        Ok(parts)
    }

    async fn module(&self, owner: &Address, slot: &ModuleSlot) -> Result<EntryTree> {
        let body = self.structure.module(self.layer, slot).await?;
        let mut details =
            Details { checksum: body.as_ref().map(|body| body.checksum().to_string()), ..Details::default() };
        match body.as_deref() {
            None => details.lines = Some(0),
            Some(Body::Text(text)) => details.lines = Some(text.line_count()),
            Some(Body::Protected { reason, .. }) => details.no_text = Some(format!("protected: {reason}")),
            Some(Body::Unreadable(cause)) => details.no_text = Some(format!("unreadable: {cause}")),
        }
        let (kind, name) = (Kind::Module.to_string(), slot.role.english().to_owned());
        let activation = self.activation(&owner.child(Kind::Module, &name));
        let entry =
            Entry { at: Some(slot.address.clone()), kind, name, details: Box::new(details), ..Entry::default() };
        Ok(EntryTree { unlisted: body.is_none(), ..EntryTree::new(entry, activation) })
    }
}
