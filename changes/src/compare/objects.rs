//! Walks two configurations side by side, pairing objects by kind and name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use onegate_metadata::{Address, Format, Kind, Object};
use uuid::Uuid;

use super::difference::{Differences, PropertyChange};
use super::{Side, facts};
use crate::diff::ChangeKind;

/// The objects from a top-level one down; empty for the root.
pub(super) type Path<'a> = Vec<&'a Object>;

pub(super) struct Walk<'a> {
    pub left: Side<'a>,
    pub right: Side<'a>,
    pub found: Differences,
    /// The objects that both sides have. Their bodies are compared afterwards.
    pub pairs: Vec<(Path<'a>, Path<'a>)>,
    /// The right side's descriptor rows in which the model shows a change.
    pub explained: HashSet<&'a str>,
    /// The top-level objects that can differ; `None` for all.
    touched: Option<HashSet<Uuid>>,
}

/// The UUID that leads a row's name.
pub(super) fn owner_of_row(name: &str) -> Option<Uuid> {
    name.split('.').next()?.parse().ok()
}

fn extended<'a>(path: &[&'a Object], child: &'a Object) -> Path<'a> {
    path.iter().copied().chain([child]).collect()
}

impl<'a> Side<'a> {
    pub(super) fn object(self, path: &[&'a Object]) -> &'a Object {
        path.last().copied().unwrap_or(self.configuration().root())
    }

    fn children(self, path: &[&'a Object]) -> Vec<&'a Object> {
        match path.last() {
            Some(object) => self.configuration().all_children(object).collect(),
            None => self.configuration().objects().collect(),
        }
    }

    /// Why this side lacks an object of the other one, if that is because its descriptor cannot be decoded.
    fn undecoded(self, object: &Object) -> Option<&'a str> {
        let problem =
            self.configuration().problems().iter().find(|problem| owner_of_row(&problem.row) == Some(object.uuid));
        problem.map(|problem| problem.message.as_str())
    }
}

impl<'a> Walk<'a> {
    pub fn new(left: Side<'a>, right: Side<'a>) -> Self {
        Self { left, right, found: Differences::default(), pairs: Vec::new(), explained: HashSet::new(), touched: None }
    }

    /// Whether both sides are stored rows, whose bytes can be compared.
    pub fn has_rows(&self) -> bool {
        [self.left, self.right].iter().all(|side| side.configuration().format() == Format::Rows)
    }

    /// Compares two layers of one set, looking only inside the objects that own these rows.
    pub fn touched_objects(&mut self, rows: &[Arc<str>]) {
        let owners = rows.iter().filter_map(|name| owner_of_row(name));
        let sides = [self.left, self.right];
        let tops =
            |owner| sides.into_iter().filter_map(move |side| Some(side.configuration().path_to(owner)?.first()?.uuid));
        self.touched = Some(owners.flat_map(tops).collect());
        if self.left.configuration().is_empty() {
            self.whole(ChangeKind::Added, &Address::root(self.right.configuration().set()), &[]);
        } else {
            self.pair(Vec::new(), Vec::new());
        }
    }

    pub fn pair(&mut self, old: Path<'a>, new: Path<'a>) {
        let (left, right) = (self.left.configuration(), self.right.configuration());
        let (before, after, at) = (self.left.object(&old), self.right.object(&new), right.address(&new));
        let [mut was, mut is] = [(left, before), (right, after)].map(|(side, object)| facts::of_object(side, object));
        let is_one_base = self.touched.is_some();
        if is_one_base {
            was.insert("Name".into(), before.name.clone());
            is.insert("Name".into(), after.name.clone());
        }
        // An untouched object would otherwise seem changed by the new name of a type that it uses.
        let mut differs = !(is_one_base && before == after) && self.found.facts(&at, Some(&was), Some(&is));
        if is_one_base && before.uuid != after.uuid {
            self.found.note(&at, "It was deleted and made again under the same name, so an apply drops its data.");
            differs = true;
        }
        for (before, after) in left.slots_of(&old).iter().zip(right.slots_of(&new)) {
            self.found.module(
                &after.address,
                after.role.is_sole(),
                self.left.module(before),
                self.right.module(&after),
            );
        }
        if self.children(&at, &old, &new) || differs {
            self.explained.insert(right.descriptor_row(&new));
        }
        self.pairs.push((old, new));
    }

    /// Says whether the list of children differs.
    fn children(&mut self, at: &Address, old: &[&'a Object], new: &[&'a Object]) -> bool {
        let key = |object: &Object| (object.kind, object.name.to_lowercase());
        let earlier = self.left.children(old).into_iter().enumerate();
        let mut unpaired: HashMap<_, _> = earlier.map(|(position, child)| (key(child), (position, child))).collect();
        let (mut differs, mut kept) = (false, Vec::new());
        for child in self.right.children(new) {
            let Some((position, before)) = unpaired.remove(&key(child)) else {
                self.one_sided(ChangeKind::Added, at, &extended(new, child));
                differs = true;
                continue;
            };
            kept.push((position, child));
            if !new.is_empty() || self.touched.as_ref().is_none_or(|touched| touched.contains(&child.uuid)) {
                self.pair(extended(old, before), extended(new, child));
            }
        }
        for (_, child) in unpaired.values() {
            self.one_sided(ChangeKind::Deleted, at, &extended(old, child));
        }
        // The order of top-level objects means nothing; that of dimensions or enum values does.
        (!new.is_empty() && self.order(at, &kept)) || differs || !unpaired.is_empty()
    }

    /// `kept` are the paired children in their new order, each with its old position.
    fn order(&mut self, at: &Address, kept: &[(usize, &Object)]) -> bool {
        let mut differs = false;
        for kind in kept.iter().map(|(_, child)| child.kind).collect::<std::collections::BTreeSet<Kind>>() {
            let mut children: Vec<_> = kept.iter().filter(|(_, child)| child.kind == kind).collect();
            if !children.is_sorted_by_key(|(position, _)| position) {
                let names = |all: &[&(usize, &Object)]| {
                    all.iter().map(|(_, child)| &*child.name).collect::<Vec<_>>().join(", ")
                };
                let after = Some(names(&children));
                children.sort_by_key(|(position, _)| *position);
                let change = PropertyChange { name: format!("{kind} order"), before: Some(names(&children)), after };
                self.found.at(at, ChangeKind::Modified).properties.push(change);
                differs = true;
            }
        }
        differs
    }

    /// A child of `owner` that only one side has.
    fn one_sided(&mut self, change: ChangeKind, owner: &Address, path: &[&'a Object]) {
        let (side, other) = if change == ChangeKind::Added { (self.right, self.left) } else { (self.left, self.right) };
        let object = side.object(path);
        let at = owner.child(object.kind, &object.name);
        if let Some(cause) = other.undecoded(object) {
            return self.found.note(&at, format!("Its descriptor cannot be decoded on one side: {cause}."));
        }
        self.whole(change, &at, path);
        if let Some(namesake) = other.configuration().by_uuid(object.uuid).filter(|same| same.name != object.name) {
            let way = if change == ChangeKind::Added { "from" } else { "to" };
            self.found.note(&at, format!("Renamed {way} {}.", namesake.name));
        }
    }

    /// An added or deleted object, with the code in it.
    fn whole(&mut self, change: ChangeKind, at: &Address, path: &[&'a Object]) {
        let side = if change == ChangeKind::Added { self.right } else { self.left };
        let known = facts::of_object(side.configuration(), side.object(path));
        let is_added = change == ChangeKind::Added;
        self.found.facts(at, (!is_added).then_some(&known), is_added.then_some(&known));
        for slot in side.configuration().slots_of(path) {
            let (before, after) = if is_added { (None, side.module(&slot)) } else { (side.module(&slot), None) };
            self.found.module(&at.module(slot.role), false, before, after);
        }
        for child in side.children(path) {
            self.whole(change, &at.child(child.kind, &child.name), &extended(path, child));
        }
    }
}
