//! Walks two layers side by side, and gives each pair of objects to the tree's `diff`.

use foldhash::{HashMap, HashSet};
use onegate_metadata::tree::{self, ChangeKind, Node, NodeChange, Pairing, pair_by_name};
use onegate_metadata::{Address, Body, Format, Kind, ModuleSlot, Object, Uuid};
use onegate_sources::Part;

use crate::{Layer, Result, Set, Structure};

const BODIES: [Body; 5] = [Body::Form, Body::Predefined, Body::Template, Body::Rights, Body::Help];
/// How many objects have their parts in memory at once.
pub(super) const BATCH: usize = 128;

/// Two layers, as before and after.
#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub sides: [(&'a Structure, &'a Layer); 2],
    pub pairing: Pairing,
}

/// An object with a tree of its own, as each side has it.
#[derive(Clone)]
pub struct Pair<'a> {
    pub at: Address,
    /// From the top-level object down; empty for the root.
    pub paths: [Option<Vec<&'a Object>>; 2],
}

pub struct ModulePair {
    /// The object, form or command whose module it is.
    pub owner: Address,
    pub slots: [Option<ModuleSlot>; 2],
}

#[derive(Default)]
pub struct PairDiff {
    pub changes: Vec<NodeChange>,
    /// Why a part could not be compared by its nodes, in sentences.
    pub unread: Vec<String>,
}

/// A descriptor or, with a `body`, one of those.
struct PartPair {
    body: Option<Body>,
    sides: [Option<Part>; 2],
    /// Whether its stored text says anything: ids and formats would make all of it differ.
    keeps_text: bool,
}

pub(super) type Contents<T> = HashMap<Part, std::result::Result<T, String>>;

impl Pair<'_> {
    pub fn change(&self) -> ChangeKind {
        ChangeKind::of(self.paths[0].is_some(), self.paths[1].is_some())
    }
}

impl ModulePair {
    pub fn slot(&self) -> Option<&ModuleSlot> {
        self.slots.iter().rev().flatten().next()
    }
}

impl<'a> Comparer<'a> {
    /// From the active layer to the working one.
    pub fn of_layers(structure: &'a Structure, set: &'a Set) -> Self {
        Self { sides: [(structure, &set.active), (structure, &set.working)], pairing: Pairing::Layers }
    }

    pub fn layer(&self, side: usize) -> &'a Layer {
        self.sides[side].1
    }

    pub fn object(&self, pair: &Pair<'a>, side: usize) -> Option<&'a Object> {
        Some(pair.paths[side].as_ref()?.last().copied().unwrap_or(self.layer(side).configuration.root()))
    }

    /// The roots. A layer that was never applied has none.
    pub fn roots(&self) -> Pair<'a> {
        let paths = self.sides.map(|(_, layer)| (!layer.configuration.is_empty()).then(Vec::new));
        Pair { at: Address::root(self.layer(1).configuration.set()), paths }
    }

    /// `start` and the pairs below it that may differ, each before its children.
    pub fn pairs(&self, start: Pair<'a>) -> Vec<Pair<'a>> {
        let touched = (self.pairing == Pairing::Layers).then(|| self.touched());
        let may_differ = |objects: [Option<&Object>; 2]| match (&touched, objects) {
            (Some(touched), [Some(old), Some(new)]) => old.uuid != new.uuid || touched.contains(&new.uuid),
            _ => true,
        };
        let (mut pairs, mut pending) = (Vec::new(), vec![start]);
        while let Some(pair) = pending.pop() {
            let [old, new] = [0, 1].map(|side| {
                let configuration = &self.layer(side).configuration;
                let all = self.object(&pair, side).into_iter().flat_map(|object| configuration.all_children(object));
                Vec::from_iter(all.filter(|child| pair.at.steps.is_empty() || configuration.is_separate(child)))
            });
            for [was, is] in pair_by_name(&old, &new, |child| (child.kind, &child.name)).into_iter().rev() {
                let objects = [was.map(|place| old[place]), is.map(|place| new[place])];
                pending.extend(may_differ(objects).then(|| pair.below(objects)).flatten());
            }
            pairs.push(pair);
        }
        pairs
    }

    /// The objects that own a row in which two layers of one set differ, and their owners.
    fn touched(&self) -> HashSet<Uuid> {
        let changed = self.layer(1).parts.stored_rows().changed_names(self.layer(0).parts.stored_rows());
        let path = |name: &str, layer: &'a Layer| {
            let (owner, suffix) = name.split_once('.').unwrap_or((name, ""));
            let owner = owner.parse().ok()?;
            // Only a command's module has an owner with no descriptor, and finding that takes an index of all fields.
            let may_be_command = Kind::Command.has_module_suffix(suffix);
            (may_be_command || layer.configuration.has_descriptor(owner)).then(|| layer.configuration.path_to(owner))?
        };
        let paths = changed.iter().flat_map(|name| self.sides.map(|(_, layer)| path(name, layer)));
        paths.flatten().flatten().map(|object| object.uuid).collect()
    }

    /// The modules of an object and of its commands.
    pub fn modules(&self, pair: &Pair<'a>) -> Vec<ModulePair> {
        let [old, new] = [0, 1].map(|side| {
            Vec::from_iter(self.object(pair, side).into_iter().flat_map(|object| object.children_of(Kind::Command)))
        });
        let commands = pair_by_name(&old, &new, |command| ((), &command.name)).into_iter();
        let commands = commands.filter_map(|[was, is]| pair.below([was.map(|at| old[at]), is.map(|at| new[at])]));
        let of_owner = |owner: Pair<'a>| {
            let [old, new] = [0, 1].map(|side| {
                owner.paths[side].as_ref().map(|path| self.layer(side).configuration.slots_of(path)).unwrap_or_default()
            });
            let module = move |place| ModulePair {
                owner: owner.at.clone(),
                slots: [&old, &new].map(|slots: &Vec<ModuleSlot>| slots.get(place).cloned()),
            };
            (0..).map(module).take_while(|module| module.slot().is_some())
        };
        std::iter::once(pair.clone()).chain(commands).flat_map(of_owner).collect()
    }

    /// The keys of all that `diff` and `modules` cover of a pair.
    pub fn covered_keys(&self, pair: &Pair<'a>) -> Vec<String> {
        let parts = [None].into_iter().chain(BODIES.map(Some));
        let keys = parts.flat_map(|body| [0, 1].map(|side| self.key(pair, side, body))).flatten();
        keys.chain(self.modules(pair).into_iter().flat_map(|module| module.slots).flatten().map(|slot| slot.row))
            .collect()
    }

    fn key(&self, pair: &Pair<'a>, side: usize, body: Option<Body>) -> Option<String> {
        let (configuration, path) = (&self.layer(side).configuration, pair.paths[side].as_ref()?);
        let Some(body) = body else {
            let row = configuration.descriptor_row(path);
            let is_own = path.split_last().is_none_or(|(_, owners)| configuration.descriptor_row(owners) != row);
            return is_own.then(|| row.to_owned());
        };
        configuration.body_row(path, body)
    }

    /// Known from the load, with nothing read.
    pub(super) fn has_same_descriptor(&self, pair: &Pair<'a>) -> bool {
        let checksum = |side| self.layer(side).descriptors.get(&*self.key(pair, side, None)?);
        checksum(0).is_some() && checksum(0) == checksum(1)
    }

    /// Whether the versions alone prove equal content. Those of two dumps' files do not.
    pub fn is_plainly_same(&self, parts: &[Option<Part>; 2]) -> bool {
        let are_rows = self.sides.iter().all(|(_, layer)| layer.configuration.format() == Format::Rows);
        match parts {
            [Some(old), Some(new)] => are_rows && old.is_surely_same(new),
            _ => *parts == [None, None],
        }
    }

    /// The part with one key on each side.
    pub fn parts_at(&self, key: &str) -> [Option<Part>; 2] {
        self.sides.map(|(_, layer)| layer.parts.get(key))
    }

    /// The parts that must be read. What is deleted goes whole, so its descriptor in the model says enough.
    fn parts(&self, pair: &Pair<'a>) -> Vec<PartPair> {
        let (old, Some(new)) = (self.object(pair, 0), self.object(pair, 1)) else { return Vec::new() };
        let part = |body: Option<Body>| {
            let key = self.key(pair, 1, body)?;
            let rows =
                [self.key(pair, 0, body).and_then(|key| self.layer(0).parts.get(&key)), self.layer(1).parts.get(&key)];
            let [before, after] = rows.each_ref().map(|part| part.as_ref().map(Part::format));
            let format = after.or(before)?;
            let [old_keys, new_keys] = self.sides.map(|(_, layer)| layer.parts.format().keys_are_ids());
            let are_alike = old_keys == new_keys && before.is_none_or(|before| before == format);
            let has_ids = format == Format::Rows && matches!(body, None | Some(Body::Form | Body::Predefined));
            let keeps_text =
                format != Format::Agent && old.is_none_or(|old| are_alike && (!has_ids || old.uuid == new.uuid));
            let is_same = self.is_plainly_same(&rows)
                || (body.is_none() && self.has_same_descriptor(pair))
                // A renamed object is listed as added, and keeps its bodies.
                || (self.pairing == Pairing::Layers && old.is_none() && self.is_plainly_same(&self.parts_at(&key)));
            let is_decoded = body.is_some() && body == new.decoded_body();
            (!is_same && (keeps_text || is_decoded)).then_some(PartPair { body, sides: rows, keeps_text })
        };
        [None].into_iter().chain(BODIES.map(Some)).filter_map(part).collect()
    }

    /// Reads parts of one side in bulk.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        side: usize,
        rows: impl Iterator<Item = &Part>,
        decode: fn(Format, &[u8]) -> T,
    ) -> Result<Contents<T>> {
        let rows = Vec::from_iter(HashSet::from_iter(rows.cloned()));
        if rows.is_empty() {
            return Ok(Contents::default());
        }
        Ok(self.sides[side].0.decode_parts(rows, decode).await?.into_iter().collect())
    }

    /// How the trees of each pair differ. Modules are not in trees.
    pub async fn diff(&self, pairs: &[Pair<'a>]) -> Result<Vec<PairDiff>> {
        let mut diffs = Vec::with_capacity(pairs.len());
        for pairs in pairs.chunks(BATCH) {
            let parts: Vec<_> = pairs.iter().map(|pair| self.parts(pair)).collect();
            let rows =
                |side: usize| Vec::from_iter(parts.iter().flatten().filter_map(|part| part.sides[side].as_ref()));
            let contents = [
                self.read(0, rows(0).into_iter(), |_, bytes| bytes.to_vec()).await?,
                self.read(1, rows(1).into_iter(), |_, bytes| bytes.to_vec()).await?,
            ];
            onegate_work::compute(|| {
                diffs.extend(pairs.iter().zip(&parts).map(|(pair, parts)| self.diff_pair(pair, parts, &contents)));
            });
        }
        Ok(diffs)
    }

    fn diff_pair(&self, pair: &Pair<'a>, parts: &[PartPair], contents: &[Contents<Vec<u8>>; 2]) -> PairDiff {
        onegate_work::checkpoint();
        if self.pairing == Pairing::Layers && parts.is_empty() && self.has_same_descriptor(pair) {
            return PairDiff::default();
        }
        let objects = [0, 1].map(|side| self.object(pair, side));
        let mut trees = [0, 1].map(|side| Some(self.layer(side).configuration.tree(objects[side]?, &|_| true)));
        let mut unread = Vec::new();
        for part in parts {
            let read = |side: usize| {
                part.sides[side]
                    .as_ref()
                    .and_then(|row| contents[side].get(row))
                    .map(|content| content.as_deref())
                    .transpose()
            };
            let done = match (read(0), read(1)) {
                (Ok(old), Ok(new)) if old == new => Ok(()),
                (Ok(old), Ok(new)) => self.add_part(pair, part, [old, new], &mut trees),
                (_, Err(cause)) | (Err(cause), _) => Err(format!("A changed row cannot be read: {cause}.")),
            };
            unread.extend(done.err());
        }
        PairDiff { changes: tree::diff(trees[0].as_ref(), trees[1].as_ref(), self.pairing), unread }
    }

    /// A body that one side cannot decode gets nodes on neither, and is compared as text.
    fn add_part(
        &self,
        pair: &Pair<'a>,
        part: &PartPair,
        contents: [Option<&[u8]>; 2],
        trees: &mut [Option<Node>; 2],
    ) -> std::result::Result<(), String> {
        let contents = [0, 1].map(|side| Some((part.sides[side].as_ref()?.format(), contents[side]?)));
        let Some(body) = part.body else {
            for (side, tree) in trees.iter_mut().enumerate() {
                if let (Some(tree), Some((format, content))) = (tree, contents[side]) {
                    tree.keep_descriptor(format, content);
                }
            }
            return Ok(());
        };
        let lacks = |side: usize| pair.paths[side].as_ref().is_some_and(|path| self.layer(side).lacks(path, body));
        if lacks(0) || lacks(1) {
            return if body == Body::Form {
                Err("One side does not have the form's layout.".to_owned())
            } else {
                Ok(())
            };
        }
        let mut decoded = trees.clone();
        let added: onegate_metadata::Result<()> = decoded.iter_mut().enumerate().try_for_each(|(side, tree)| {
            let (Some(tree), Some(object)) = (tree, self.object(pair, side)) else { return Ok(()) };
            let layer = self.layer(side);
            if object.decoded_body() == part.body {
                tree.add_body(&layer.configuration, object, contents[side])?;
            }
            if let Some((format, content)) = contents[side].filter(|_| part.keeps_text) {
                tree.keep_body(&layer.configuration, object, body, format, content);
            }
            Ok(())
        });
        let Err(cause) = added else {
            *trees = decoded;
            return Ok(());
        };
        for (tree, content) in trees.iter_mut().zip(contents).filter(|_| part.keeps_text) {
            if let (Some(tree), Some((_, content))) = (tree, content) {
                tree.keep_undecoded(&format!("{body:?}"), content);
            }
        }
        Err(format!("It cannot be decoded: {cause}."))
    }

    /// How the parts with these keys differ as texts, where they belong to no tree.
    pub async fn diff_parts(&self, keys: &[&str], significant: fn(&str, &[u8]) -> Vec<u8>) -> Result<Vec<PairDiff>> {
        let mut diffs = Vec::with_capacity(keys.len());
        for key in keys {
            let rows = self.parts_at(key);
            let mut nodes = Vec::new();
            for (side, row) in rows.iter().enumerate().filter(|_| !self.is_plainly_same(&rows)) {
                let content = self.read(side, row.iter(), |_, bytes| bytes.to_vec()).await?.into_values().next();
                let node = |content: Vec<u8>| Node::of_part(&format!("Row {key}"), &significant(key, &content));
                nodes.push(onegate_work::compute(|| content.transpose().map(|content| content.map(node))));
            }
            diffs.push(match &nodes[..] {
                [Ok(old), Ok(new)] => {
                    let changes = onegate_work::compute(|| tree::diff(old.as_ref(), new.as_ref(), self.pairing));
                    PairDiff { changes, unread: Vec::new() }
                }
                [_, Err(cause)] | [Err(cause), _] => {
                    PairDiff { changes: Vec::new(), unread: vec![format!("Row {key} cannot be read: {cause}.")] }
                }
                _ => PairDiff::default(),
            });
        }
        Ok(diffs)
    }
}

impl<'a> Pair<'a> {
    /// `None` if neither side has the child.
    pub(super) fn below(&self, children: [Option<&'a Object>; 2]) -> Option<Self> {
        let child = children[1].or(children[0])?;
        let path = |side: usize| Some([self.paths[side].as_deref()?, &[children[side]?]].concat());
        Some(Self { at: self.at.child(child.kind, &child.name), paths: [0, 1].map(path) })
    }
}
