//! Reads the modules of a structure, layer by layer. A layer takes each body whose part has not moved from an earlier one.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use foldhash::HashMap;
use onegate_analysis::record::FromRecord;
use onegate_metadata::{Address, Format, Kind, ModuleRole};
use onegate_sources::{Content, Part, Source};

use super::{Counter, Depth};
use crate::body::ModuleSummary;
use crate::cache::{Batch, Cache, Key, Transaction};
use crate::code::SetModules;
use crate::{Body, Layer, Module, Result, Snapshot, Structure, memory};

/// The sort of the record that a part's version leads to. It holds the key of the body.
const CONTENT: &str = "content";
/// Up to this many parts are decoded sooner than all earlier bodies are listed by their content.
const FEW_PARTS: usize = 8;

/// What a layer's module parts hold.
pub struct LayerBodies {
    layer: Arc<Layer>,
    /// In the order of the configuration's module slots. `None` where the layer has no part.
    by_slot: Vec<Option<StoredBody>>,
    /// The positions of the slots, sorted by address.
    order: Arc<[usize]>,
    /// The positions of the slots by their keys, from the first save on.
    positions: Arc<OnceLock<HashMap<String, Vec<usize>>>>,
    /// Whether each part gave bytes.
    is_whole: bool,
    /// The common modules that a source of files has no file for, sorted.
    pub(crate) absent: Vec<Address>,
}

#[derive(Clone)]
struct StoredBody {
    /// Of the content, if any was read. An apply or a full save moves parts without changing them, and those are not
    /// decoded twice.
    key: Option<Key>,
    body: Arc<Body>,
    summary: ModuleSummary,
}

pub async fn load(
    source: &Source,
    structure: Arc<Structure>,
    known: Option<&Snapshot>,
    depth: Depth,
    cached: &Transaction,
    counter: &Arc<Counter>,
) -> Result<Snapshot> {
    let mut sets = Vec::new();
    for set in structure.sets() {
        let known = known.and_then(|known| known.bodies_of(&set.name)).into_iter().flatten().cloned();
        let mut reader = Reader { source, cached, counter, trusted: Vec::new(), earlier: known.collect() };
        if depth != Depth::Everything {
            reader.trusted.clone_from(&reader.earlier);
        }
        sets.push([reader.layer(&set.active).await?, reader.layer(&set.working).await?]);
    }
    let pair = |bodies: [Arc<LayerBodies>; 2]| SetModules::pair(bodies[0].modules(), bodies[1].modules(), bodies);
    Ok(tokio::task::spawn_blocking(move || Snapshot::new(structure, sets.into_iter().map(pair).collect())).await?)
}

/// Reads the layers of one set.
struct Reader<'a> {
    source: &'a Source,
    cached: &'a Transaction,
    counter: &'a Arc<Counter>,
    /// Layers whose bodies are taken by a part's version, without reading it.
    trusted: Vec<Arc<LayerBodies>>,
    /// Layers whose bodies are taken by a part's bytes, without decoding them.
    earlier: Vec<Arc<LayerBodies>>,
}

impl Reader<'_> {
    async fn layer(&mut self, layer: &Arc<Layer>) -> Result<Arc<LayerBodies>> {
        let same = self.trusted.iter().find(|known| Arc::ptr_eq(&known.layer, layer) && known.is_whole);
        let bodies = match same {
            Some(same) => same.clone(),
            None => Arc::new(self.build(layer).await?),
        };
        self.trusted.push(bodies.clone());
        self.earlier.push(bodies.clone());
        Ok(bodies)
    }

    async fn build(&self, layer: &Arc<Layer>) -> Result<LayerBodies> {
        let slots = layer.configuration.module_slots();
        // After a save of a module the slots are the same, so bodies are found by position and nothing is sorted.
        let (twins, others): (Vec<_>, Vec<_>) =
            self.trusted.iter().rev().partition(|known| Arc::ptr_eq(&known.layer.configuration, &layer.configuration));
        let near = twins.iter().filter(|twin| twin.is_whole).filter_map(|twin| Some((twin, twin.moved_in(layer)?)));
        let (mut by_slot, unknown) = match near.min_by_key(|(_, moved)| moved.len()) {
            Some((twin, moved)) => (twin.by_slot.clone(), moved),
            None => (vec![None; slots.len()], Vec::from_iter(0..slots.len())),
        };
        let mut lacking = Vec::new();
        for position in unknown {
            let key = &slots[position].key;
            let twin = twins.iter().find(|twin| twin.layer.parts.has_same_part(&layer.parts, key));
            let found = twin.map(|twin| &twin.by_slot[position]).filter(|it| it.iter().all(StoredBody::was_read));
            by_slot[position] = found.cloned().flatten();
            lacking.extend(found.is_none().then_some(position));
        }
        let with_part = |position: &usize| Some((*position, layer.parts.get(&slots[*position].key)?));
        let moved = onegate_work::compute(|| onegate_work::flat_map(&lacking, with_part));
        let others = if moved.is_empty() { &[][..] } else { &others };
        let by_part: HashMap<_, _> = others.iter().flat_map(|other| other.by_part()).collect();
        let unread = moved.iter().map(|(_, part)| part).filter(|part| !by_part.contains_key(*part)).cloned().collect();
        let read = self.read(unread).await?;
        for (position, part) in moved {
            let found = by_part.get(&part).copied().or_else(|| read.get(&part)).cloned();
            let missing = || Body::Unreadable(format!("its {part} is in the layer's index but is missing"));
            by_slot[position] = Some(found.unwrap_or_else(|| StoredBody::new(None, missing())));
        }
        let sorted = || {
            let mut order: Vec<usize> = (0..slots.len()).collect();
            order.sort_unstable_by_key(|position| &slots[*position].address.steps);
            order.into()
        };
        let mut absent = Vec::new();
        // In rows only an empty module has no part. An adopted one has a file only if it is extended.
        if matches!(layer.configuration.format(), Format::Xml | Format::Edt) {
            let common = slots.iter().zip(&by_slot).filter(|(slot, _)| slot.role == ModuleRole::Common);
            let common = common.filter(|(slot, stored)| stored.is_none() && slot.address.kind() == Kind::CommonModule);
            let lacking = common.filter(|(slot, _)| slot.extended || !slot.adopted);
            absent.extend(lacking.map(|(slot, _)| slot.address.clone()));
            absent.sort();
        }
        Ok(LayerBodies {
            absent,
            layer: layer.clone(),
            is_whole: by_slot.iter().flatten().all(StoredBody::was_read),
            by_slot,
            positions: twins.first().map(|twin| twin.positions.clone()).unwrap_or_default(),
            order: twins.first().map_or_else(sorted, |twin| twin.order.clone()),
        })
    }

    async fn read(&self, parts: Vec<Part>) -> Result<HashMap<Part, StoredBody>> {
        if parts.is_empty() {
            return Ok(HashMap::default());
        }
        let earlier = if parts.len() <= FEW_PARTS { &[][..] } else { &self.earlier };
        let earlier = earlier.iter().flat_map(|layer| layer.by_slot.iter().flatten());
        let earlier: HashMap<_, _> = earlier.filter_map(|stored| Some((stored.key?, stored.clone()))).collect();
        let cache = self.cached.cache.clone();
        let known = Arc::new(move |key: Key| {
            earlier.get(&key).cloned().or_else(|| StoredBody::of_record(key, cache.get(key)?, &cache))
        });
        let (wanted, by_key) = (parts.into_iter().map(|part| (part, ())).collect(), known.clone());
        let (found, missing) = self.cached.find(CONTENT, wanted, move |key| by_key(Key::from_record(&key)?)).await?;
        Ok(found.into_iter().chain(self.decode(missing, move |key| known(key)).await?).collect())
    }

    /// Reads these parts, and decodes those whose content is not `known`.
    async fn decode(
        &self,
        parts: Vec<(Part, ())>,
        known: impl Fn(Key) -> Option<StoredBody> + Send + Sync + 'static,
    ) -> Result<Vec<(Part, StoredBody)>> {
        let batch = Arc::new(Batch::new(self.cached.cache.clone()));
        let (counter, added) = (self.counter.clone(), batch.clone());
        // `Err` is the key of a body that the batch will give.
        let decode = move |(): &(), content: Content| {
            counter.module_read();
            let record = || Body::record(content.format(), content.bytes().as_deref());
            let Some(key) = content.fingerprint().map(|fingerprint| Key::new("body", fingerprint)) else {
                return Ok(StoredBody::new(None, Body::from_new_record(record())));
            };
            known(key).ok_or(key).inspect_err(|key| added.add(*key, record()))
        };
        self.counter.expect_modules(parts.len());
        let read = self.source.read_each(parts, decode).await;
        self.counter.expect_modules(0);
        let (read, cached) = (read?, self.cached.clone());
        let finish = move || {
            let records = batch.finish().into_iter();
            let body = |(key, record)| Some((key, StoredBody::of_record(key, record, &cached.cache)?));
            let made: HashMap<Key, StoredBody> = records.filter_map(body).collect();
            memory::release_after(made.len());
            let bodies = read.into_iter().filter_map(|(part, body)| {
                let body = body.map_or_else(|key| made.get(&key).cloned(), Some)?;
                body.key.into_iter().for_each(|key| cached.add(CONTENT, &part, key.to_record()));
                Some((part, body))
            });
            bodies.collect()
        };
        Ok(tokio::task::spawn_blocking(finish).await?)
    }
}

impl StoredBody {
    fn new(key: Option<Key>, body: Body) -> Self {
        Self { key, summary: ModuleSummary::of(&body), body: Arc::new(body) }
    }

    fn of_record(key: Key, record: Bytes, cache: &Arc<Cache>) -> Option<Self> {
        let mut body = Body::from_record(record)?;
        if let Body::Text(text) = &mut body {
            text.indexes.cache = Some(cache.clone());
        }
        Some(Self::new(Some(key), body))
    }

    /// A part that gave no bytes is tried again by the next load.
    fn was_read(&self) -> bool {
        self.key.is_some()
    }
}

impl LayerBodies {
    /// The slots whose parts are others in a layer of the same configuration, if that can be told quickly.
    fn moved_in(&self, other: &Layer) -> Option<Vec<usize>> {
        let changed = self.layer.parts.changed_keys(&other.parts)?;
        let list = || {
            let mut positions = HashMap::<_, Vec<_>>::default();
            for (position, slot) in other.configuration.module_slots().iter().enumerate() {
                positions.entry(other.parts.spelled(&slot.key)).or_default().push(position);
            }
            positions
        };
        Some(changed.iter().filter_map(|key| self.positions.get_or_init(list).get(&**key)).flatten().copied().collect())
    }

    fn by_part(&self) -> impl Iterator<Item = (Part, &StoredBody)> {
        self.layer.configuration.module_slots().iter().zip(&self.by_slot).filter_map(|(slot, stored)| {
            let stored = stored.as_ref().filter(|stored| stored.was_read())?;
            Some((self.layer.parts.get(&slot.key)?, stored))
        })
    }

    /// Those that are not blank, sorted by address.
    fn modules(&self) -> Vec<Module> {
        let configuration = &self.layer.configuration;
        let (slots, not_supplied) = (configuration.module_slots(), StoredBody::new(None, Body::not_supplied()));
        let module = |&slot: &usize| {
            let is_supplied = self.layer.supplies(&slots[slot].key);
            let stored = if is_supplied { self.by_slot[slot].as_ref()? } else { &not_supplied };
            (!stored.summary.is_blank)
                .then(|| Module::new(configuration.clone(), slot, stored.body.clone(), stored.summary))
        };
        let mut modules = Vec::with_capacity(self.by_slot.iter().flatten().count());
        modules.extend(self.order.iter().filter_map(module));
        modules
    }
}
