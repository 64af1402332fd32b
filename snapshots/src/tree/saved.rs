//! What the saved layer changes, as a label for any address. It is the diff that `changes.compare` lists.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use onegate_base::ExactName;
use onegate_metadata::tree::{ChangeKind, Nature};
use onegate_metadata::{Address, Configuration, Kind, Object, Step, Uuid};
use parking_lot::Mutex;

use super::compare::BATCH;
use super::{Comparer, Pair};
use crate::{Activation, Body, Result, Set, Structure};

type Labels = Vec<(Address, ChangeKind)>;

/// The labels of each object that was compared. They hold for as long as the set does.
#[derive(Default)]
pub(crate) struct KnownChanges(Mutex<HashMap<Address, Labels>>);

/// A set and steps, in no letter case: a thing that is renamed in case alone is one thing.
type NodePath = (String, Vec<(Kind, ExactName)>);

#[derive(Default)]
pub struct SavedChanges {
    labels: HashMap<NodePath, ChangeKind>,
    /// The top-level objects that may have a label. A listing passes over the others without making their addresses.
    top_level: HashSet<Uuid>,
}

fn key(steps: &[Step]) -> Vec<(Kind, ExactName)> {
    steps.iter().map(|step| (step.kind, ExactName::new(step.name.as_deref().unwrap_or_default()))).collect()
}

impl SavedChanges {
    /// The [`Self::activation`] of the last object of a path.
    pub(crate) fn activation_of(&self, configuration: &Configuration, path: &[&Object]) -> Activation {
        if path.first().is_some_and(|top| !self.top_level.contains(&top.uuid)) {
            return Activation::Active;
        }
        self.activation(&configuration.address(path))
    }

    /// How the thing at a canonical address stands between the layers.
    ///
    /// An object counts as changed when its properties, fields, bodies or list of children change, or its only module.
    /// Its forms, templates and other modules have labels of their own.
    pub fn activation(&self, at: &Address) -> Activation {
        if self.labels.is_empty() {
            return Activation::Active;
        }
        let mut key = (at.set.clone(), key(&at.steps));
        let own = self.labels.get(&key).copied();
        let mut of_owners = std::iter::from_fn(|| key.1.pop().map(|_| self.labels.get(&key).copied()));
        match of_owners.find_map(|change| change.filter(|change| *change != ChangeKind::Modified)).or(own) {
            None => Activation::Active,
            Some(ChangeKind::Added) => Activation::SavedOnly,
            Some(ChangeKind::Modified) => Activation::SavedOverride,
            Some(ChangeKind::Deleted) => Activation::SavedDeleted,
        }
    }

    fn extend<'a>(&mut self, labels: impl IntoIterator<Item = &'a (Address, ChangeKind)>) {
        for (at, change) in labels {
            // Two things may share a name, as the handlers of one event do.
            let known = self.labels.entry((at.set.clone(), key(&at.steps))).or_insert(*change);
            if known != change {
                *known = ChangeKind::Modified;
            }
        }
    }
}

impl Structure {
    /// Compares the objects at or below `within` that have saved rows and that `wanted` accepts by their path.
    /// `wanted` is asked only about objects with trees of their own.
    pub async fn saved_changes(
        &self,
        sets: &[&Set],
        within: &[&Object],
        wanted: impl Fn(&[&Object]) -> bool,
    ) -> SavedChanges {
        let mut saved = SavedChanges::default();
        for set in sets.iter().filter(|set| !Arc::ptr_eq(&set.active, &set.working)) {
            let (comparer, mut unknown) = (Comparer::of_layers(self, set), Vec::new());
            for pair in comparer.pairs(comparer.pair_holding(within)) {
                saved.top_level.extend(pair.paths.iter().flatten().filter_map(|path| path.first()).map(|top| top.uuid));
                if pair.change() != ChangeKind::Modified {
                    saved.extend(&[(pair.at.clone(), pair.change())]);
                } else if pair.paths.iter().flatten().any(|path| wanted(path)) {
                    match set.known_changes.0.lock().get(&pair.at) {
                        Some(labels) => saved.extend(labels),
                        None => unknown.push(pair),
                    }
                }
            }
            for pairs in unknown.chunks(BATCH) {
                let Ok(labels) = comparer.labels(pairs).await else {
                    // A stale snapshot still answers while its base is away. All that is known then is the saved rows.
                    let with_rows = pairs.iter().filter(|pair| comparer.has_saved_rows(pair));
                    saved.extend(&Vec::from_iter(with_rows.map(|pair| (pair.at.clone(), ChangeKind::Modified))));
                    continue;
                };
                saved.extend(labels.iter().flatten());
                set.known_changes.0.lock().extend(pairs.iter().map(|pair| pair.at.clone()).zip(labels));
            }
        }
        saved
    }

    /// How many top-level objects are added or deleted, or have another descriptor. Nothing is read for it.
    pub fn changed_descriptors(&self, set: &Set) -> usize {
        if Arc::ptr_eq(&set.active, &set.working) {
            return 0;
        }
        let comparer = Comparer::of_layers(self, set);
        let pairs = comparer.pairs(comparer.roots());
        pairs.iter().filter(|pair| pair.at.steps.len() == 1 && !comparer.has_same_descriptor(pair)).count()
    }
}

impl<'a> Comparer<'a> {
    /// The namesakes of the object whose tree holds the last one of `path`, which may be of either layer.
    fn pair_holding(&self, path: &[&Object]) -> Pair<'a> {
        let mut pair = self.roots();
        for step in path {
            let children = [0, 1].map(|side| {
                let configuration = &self.layer(side).configuration;
                let child = configuration.child(self.object(&pair, side)?, step.kind, &step.name)?;
                (ExactName::same(&child.name, &step.name) && configuration.is_separate(child)).then_some(child)
            });
            let Some(below) = pair.below(children) else { break };
            pair = below;
        }
        pair
    }

    fn has_saved_rows(&self, pair: &Pair<'a>) -> bool {
        self.covered_keys(pair).iter().any(|key| !self.is_plainly_same(&self.parts_at(key)))
    }

    async fn labels(&self, pairs: &[Pair<'a>]) -> Result<Vec<Labels>> {
        let mut all = self.module_labels(pairs).await?;
        for ((pair, diff), labels) in pairs.iter().zip(self.diff(pairs).await?).zip(&mut all) {
            let at = |steps: &[Step]| Address { steps: [&pair.at.steps, steps].concat(), ..pair.at.clone() };
            for change in &diff.changes {
                labels.push((at(&change.steps), change.change));
                if change.nature != Nature::Derived {
                    let owners = (0..change.steps.len()).map(|depth| at(&change.steps[..depth]));
                    labels.extend(owners.map(|owner| (owner, ChangeKind::Modified)));
                }
            }
            // A new form is a pair of its own, and changes its owner's list too.
            let [old, new] = [0, 1].map(|side| self.object(pair, side).map(|object| &object.listed));
            if !diff.unread.is_empty() || old != new {
                labels.push((pair.at.clone(), ChangeKind::Modified));
            }
            // What is added or deleted whole is not also changed by what it holds.
            let whole: Labels = labels.iter().filter(|(_, change)| *change != ChangeKind::Modified).cloned().collect();
            let whole: HashSet<&Address> = whole.iter().map(|(at, _)| at).collect();
            labels.retain(|(at, change)| *change != ChangeKind::Modified || !whole.contains(at));
        }
        Ok(all)
    }

    async fn module_labels(&self, pairs: &[Pair<'a>]) -> Result<Vec<Labels>> {
        let staged = |pair| {
            let with_rows = self.modules(pair).into_iter().map(|module| {
                let rows = [0, 1].map(|side| self.layer(side).parts.get(&module.slots[side].as_ref()?.key));
                (module, rows)
            });
            Vec::from_iter(with_rows.filter(|(_, rows)| !self.is_plainly_same(rows)))
        };
        let modules: Vec<_> = pairs.iter().map(staged).collect();
        let checksum = |format, content: &[u8]| {
            Some(Body::decode(format, content)).filter(|body| !body.is_blank()).map(|body| body.checksum())
        };
        let mut checksums = Vec::new();
        for side in [0, 1] {
            let rows = Vec::from_iter(modules.iter().flatten().filter_map(|(_, rows)| rows[side].as_ref()));
            checksums.push(self.read(side, rows.into_iter(), checksum).await?);
        }
        let mut all = vec![Labels::new(); pairs.len()];
        for (labels, modules) in all.iter_mut().zip(&modules) {
            for (module, rows) in modules {
                let [old, new] =
                    [0, 1].map(|side| checksums[side].get(rows[side].as_ref()?).filter(|read| **read != Ok(None)));
                if old == new && old.is_none_or(|read| read.is_ok()) {
                    continue;
                }
                let Some(slot) = module.slot() else { continue };
                labels.push((
                    module.owner.child(Kind::Module, slot.role.english()),
                    ChangeKind::of(old.is_some(), new.is_some()),
                ));
                labels.extend(slot.role.is_sole().then(|| (module.owner.clone(), ChangeKind::Modified)));
            }
        }
        Ok(all)
    }
}
