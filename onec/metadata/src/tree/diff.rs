//! What would turn one tree into another.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use foldhash::{HashMap, HashSet};
use onegate_base::ExactName;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Key, Nature, Node, Setting, stored};
use crate::{Kind, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
}

impl ChangeKind {
    /// From whether the thing exists before and after.
    pub fn of(before: bool, after: bool) -> Self {
        match (before, after) {
            (false, _) => Self::Added,
            (_, false) => Self::Deleted,
            _ => Self::Modified,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PropertyChange {
    /// A key; or, for a value that has no name yet, its place in the stored text, such as `Descriptor[1][6]`.
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// A node that differs. A change of a child is not a change of its owner.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NodeChange {
    /// From the root of the trees.
    pub steps: Vec<Step>,
    pub change: ChangeKind,
    pub nature: Nature,
    /// The node's id before and after.
    pub ids: [Option<Uuid>; 2],
    pub properties: Vec<PropertyChange>,
}

/// What two trees are to each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// Two layers of one set. Ids count: a new id is a new thing, and a new name of a type changes none of its users.
    Layers,
    /// Any two things. Only names count, and the two themselves may be called differently.
    Names,
}

/// The nodes that differ, each before its children. A tree that is `None` is a thing that is not there.
///
/// Of a [`Nature::Separate`] child only its place in the list is compared.
pub fn diff(before: Option<&Node>, after: Option<&Node>, pairing: Pairing) -> Vec<NodeChange> {
    let mut differ = Differ { pairing, steps: Vec::new(), changes: Vec::new() };
    differ.node(before, after, Vec::new());
    differ.changes
}

/// Pairs the places of namesakes, in the order of `after` and then of what only `before` has. Letter case does not
/// count. Things that share a name are paired in turn.
pub fn pair_by_name<'a, T, K: Hash + Eq>(
    before: &'a [T],
    after: &'a [T],
    name: impl Fn(&'a T) -> (K, &'a str),
) -> Vec<[Option<usize>; 2]> {
    if before.iter().map(&name).eq(after.iter().map(&name)) {
        return (0..after.len()).map(|place| [Some(place); 2]).collect();
    }
    let key = |thing| {
        let (kind, name) = name(thing);
        (kind, ExactName::new(name))
    };
    let mut unpaired: HashMap<_, VecDeque<usize>> = HashMap::default();
    for (place, thing) in before.iter().enumerate() {
        unpaired.entry(key(thing)).or_default().push_back(place);
    }
    let pair = |(place, thing)| [unpaired.get_mut(&key(thing)).and_then(VecDeque::pop_front), Some(place)];
    let mut pairs: Vec<_> = after.iter().enumerate().map(pair).collect();
    let mut gone: Vec<usize> = unpaired.into_values().flatten().collect();
    gone.sort_unstable();
    pairs.extend(gone.into_iter().map(|place| [Some(place), None]));
    pairs
}

struct Differ {
    pairing: Pairing,
    steps: Vec<Step>,
    changes: Vec<NodeChange>,
}

/// The lists of one kind that two nodes have.
struct Lists<'a> {
    kind: Kind,
    nodes: [&'a [Node]; 2],
    pairs: Vec<[Option<usize>; 2]>,
}

impl Differ {
    /// `of_place` are the changes that only the list around the node shows.
    fn node(&mut self, before: Option<&Node>, after: Option<&Node>, of_place: Vec<PropertyChange>) {
        let Some(node) = after.or(before) else { return };
        let mut properties = self.properties(before, after);
        properties.extend(of_place);
        let lists = Lists::of(before, after);
        let mut reordered: Vec<_> = lists.iter().map(|list| list.reordered(self.pairing)).collect();
        properties.extend(reordered.iter_mut().filter_map(|by_parent| by_parent.remove(&None)));
        let ids = [before, after].map(|node| node?.uuid);
        let change = ChangeKind::of(before.is_some(), after.is_some());
        if change != ChangeKind::Modified
            || !properties.is_empty()
            || (self.pairing == Pairing::Layers && ids[0] != ids[1])
        {
            self.changes.push(NodeChange { steps: self.steps.clone(), change, nature: node.nature, ids, properties });
        }
        for (list, mut reordered) in lists.iter().zip(reordered) {
            let mut inserted = list.inserted();
            for places in &list.pairs {
                let [old, new] = [0, 1].map(|side| places[side].map(|place| &list.nodes[side][place]));
                let Some(child) = new.or(old).filter(|child| child.nature != Nature::Separate) else { continue };
                let of_place =
                    [reordered.remove(&Some(&*child.name)), places[1].and_then(|place| inserted.remove(&place))];
                self.steps.push(Step { kind: list.kind, name: Some(child.name.clone()) });
                self.node(old, new, of_place.into_iter().flatten().collect());
                self.steps.pop();
            }
        }
    }

    fn properties(&self, before: Option<&Node>, after: Option<&Node>) -> Vec<PropertyChange> {
        let [old, new] = [before, after].map(|node| node.map_or(&[][..], |node| &node.properties));
        let is_new = |key: &&Key| old.iter().all(|(each, _)| each != *key);
        let mut keys: Vec<&Key> =
            old.iter().map(|(key, _)| key).chain(new.iter().map(|(key, _)| key).filter(is_new)).collect();
        keys.dedup();
        let (mut changes, mut shown) = (Vec::new(), HashSet::default());
        for key in keys {
            let [was, is] = [old, new].map(|all| settings(all, key));
            let has_same_ids = || was.len() == is.len() && was.iter().zip(&is).all(|(was, is)| was.has_ids_of(is));
            let is_same = match self.pairing {
                Pairing::Layers => has_same_ids(),
                // Older dumps do not record this, and the modules themselves are compared anyway.
                Pairing::Names => *key == Key::ExtendedModules,
            };
            if was == is || is_same {
                continue;
            }
            let [before, after] = [was, is]
                .map(|all| (!all.is_empty()).then(|| Vec::from_iter(all.iter().map(ToString::to_string)).join(", ")));
            let is_path = self.pairing == Pairing::Names && matches!(key, Key::DataPath | Key::Command);
            if before != after && !(is_path && before.as_deref().zip(after.as_deref()).is_some_and(may_be_one_path)) {
                changes.push(PropertyChange { name: key.to_string(), before, after });
                shown.insert(key.slot());
            }
        }
        if let (Some(before), Some(after)) = (before, after)
            && before.name != after.name
            && (self.pairing == Pairing::Layers || ExactName::same(&before.name, &after.name))
        {
            let (before, after) = (Some(before.name.clone()), Some(after.name.clone()));
            changes.push(PropertyChange { name: "Name".to_owned(), before, after });
        }
        changes.sort_by(|left, right| left.name.cmp(&right.name));
        let [old, new] = [before, after].map(|node| node.map_or(&[][..], |node| &node.stored));
        changes.extend(stored::diff(old, new, &shown));
        changes
    }
}

/// A row has ids where a dump has names, and a step whose id is not known is `#` and that id. It may be any name.
fn may_be_one_path((one, other): (&str, &str)) -> bool {
    // A dump marks a path that leads nowhere with `~`.
    let [one, other] = [one, other].map(|path| Vec::from_iter(path.trim_start_matches('~').split(['.', '['])));
    let may_be_one = |(one, other): (&&str, &&str)| one == other || one.starts_with('#') != other.starts_with('#');
    match [&one[..], &other[..]] {
        // A command with no name is one step, and its name would have several.
        [[id], name] | [name, [id]] if id.starts_with('#') && id.contains(':') && name.len() > 1 => true,
        _ => one.len() == other.len() && one.iter().zip(&other).all(may_be_one),
    }
}

/// An adopted form may bind several routines to an event in one way.
fn settings<'a>(properties: &'a [(Key, Setting)], key: &Key) -> Vec<&'a Setting> {
    let of_key = properties.iter().filter(|(each, _)| each == key).map(|(_, setting)| setting);
    of_key.filter(|setting| !setting.is_default_of(key)).collect()
}

impl<'a> Lists<'a> {
    fn of(before: Option<&'a Node>, after: Option<&'a Node>) -> Vec<Self> {
        let mut lists: Vec<Self> = Vec::new();
        for &(kind, _) in after.into_iter().chain(before).flat_map(|node| &node.lists) {
            if lists.iter().all(|list| list.kind != kind) {
                let nodes = [before, after].map(|node| node.and_then(|node| node.list(kind)).unwrap_or_default());
                lists.push(Self { kind, nodes, pairs: pair_by_name(nodes[0], nodes[1], |node| ((), &node.name)) });
            }
        }
        lists
    }

    /// The places, before and after, of the nodes that stay under their parent, in their new order.
    fn kept(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.pairs.iter().filter_map(|[old, new]| old.zip(*new));
        pairs.filter(|&(old, new)| {
            let [old, new] = [&self.nodes[0][old], &self.nodes[1][new]];
            // The platform sorts rights, and formats put automatic items in different places.
            let has_place = self.kind != Kind::Right && matches!(new.nature, Nature::Declared | Nature::Separate);
            has_place && self.parent(old) == self.parent(new)
        })
    }

    /// The node of this list that holds another.
    fn parent(&self, node: &'a Node) -> Option<&'a str> {
        if self.kind == Kind::Column { None } else { node.text(&Key::Parent) }
    }

    /// The stretch of siblings whose order has changed, by their parent.
    fn reordered(&self, pairing: Pairing) -> BTreeMap<Option<&'a str>, PropertyChange> {
        // Two bases that got the same objects at different times list them differently, and that means nothing.
        if self.kind.is_top_level() && self.kind != Kind::Subsystem && pairing == Pairing::Names {
            return BTreeMap::new();
        }
        let mut siblings: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (old, new) in self.kept() {
            siblings.entry(self.parent(&self.nodes[1][new])).or_default().push(old);
        }
        let change = |(parent, is): (_, Vec<usize>)| {
            let mut was = is.clone();
            was.sort_unstable();
            let is_moved = |place: &usize| was[*place] != is[*place];
            let moved = (0..is.len()).find(is_moved)?..=(0..is.len()).rfind(is_moved)?;
            let [before, after] = [&was, &is].map(|places| {
                let names: Vec<_> = places[moved.clone()].iter().map(|place| &*self.nodes[0][*place].name).collect();
                Some(names.join(", "))
            });
            Some((parent, PropertyChange { name: format!("{} order", self.kind), before, after }))
        };
        siblings.into_iter().filter_map(change).collect()
    }

    /// Where each node stands that came in among older siblings, by its new place.
    fn inserted(&self) -> HashMap<usize, PropertyChange> {
        let kept: HashSet<usize> = self.kept().map(|(_, new)| new).collect();
        let (mut next, mut inserted) = (HashMap::default(), HashMap::default());
        for (place, node) in self.nodes[1].iter().enumerate().rev() {
            if kept.contains(&place) {
                next.insert(self.parent(node), &node.name);
            } else if node.nature == Nature::Declared
                && let Some(next) = next.get(&self.parent(node))
            {
                let after = Some(format!("before {next}"));
                inserted.insert(place, PropertyChange { name: "Position".to_owned(), before: None, after });
            }
        }
        inserted
    }
}
