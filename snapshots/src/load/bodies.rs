//! Reads the modules of a structure, layer by layer. A layer takes each body whose row has not moved from an earlier one.

use std::sync::Arc;

use foldhash::HashMap;
use onegate_base::Checksum;
use onegate_formats::{RowRef, row};
use onegate_infobase::RowStore;

use super::rows::{Stored, decode_each};
use super::{Counter, Depth};
use crate::body::{Glance, is_plain_text};
use crate::code::SetModules;
use crate::{Body, Layer, Module, Result, Snapshot, Structure};

/// What a layer's module rows hold.
pub struct LayerBodies {
    layer: Arc<Layer>,
    /// In the order of the configuration's module slots. `None` where the layer has no row.
    by_slot: Vec<Option<StoredBody>>,
    /// The positions of the slots, sorted by address.
    order: Arc<[usize]>,
}

#[derive(Clone)]
struct StoredBody {
    /// Of the stored bytes, if there were any. An apply or a full save moves rows without changing them, and those are
    /// not decoded twice.
    checksum: Option<Checksum>,
    body: Arc<Body>,
    glance: Glance,
}

pub async fn load(
    store: &dyn RowStore,
    structure: Arc<Structure>,
    known: Option<&Snapshot>,
    depth: Depth,
    counter: &Arc<Counter>,
) -> Result<Snapshot> {
    let mut sets = Vec::new();
    for set in structure.sets() {
        let known = known.and_then(|known| known.bodies_of(&set.name)).into_iter().flatten().cloned();
        let mut reader = Reader { store, counter, trusted: Vec::new(), earlier: known.collect() };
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
    store: &'a dyn RowStore,
    counter: &'a Arc<Counter>,
    /// Layers whose bodies are taken by a row's version, without reading it.
    trusted: Vec<Arc<LayerBodies>>,
    /// Layers whose bodies are taken by a row's bytes, without decoding them.
    earlier: Vec<Arc<LayerBodies>>,
}

impl Reader<'_> {
    async fn layer(&mut self, layer: &Arc<Layer>) -> Result<Arc<LayerBodies>> {
        let same = self.trusted.iter().find(|known| Arc::ptr_eq(&known.layer, layer) && known.is_whole());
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
        let (mut by_slot, mut moved) = (vec![None; slots.len()], Vec::new());
        for (position, slot) in slots.iter().enumerate() {
            let twin = twins.iter().find(|twin| twin.layer.rows.has_same_row(&layer.rows, &slot.row));
            match twin.map(|twin| &twin.by_slot[position]).filter(|found| found.iter().all(StoredBody::was_read)) {
                Some(found) => by_slot[position].clone_from(found),
                None => moved.extend(layer.rows.get(&slot.row).map(|row| (position, row))),
            }
        }
        let by_row: HashMap<_, _> = others.iter().flat_map(|other| other.by_row()).collect();
        let unread = moved.iter().map(|(_, row)| *row).filter(|row| !by_row.contains_key(row)).cloned().collect();
        let read = self.read(unread).await?;
        for (position, row) in moved {
            let found = by_row.get(row).copied().or_else(|| read.get(row)).cloned();
            let missing = || Body::Unreadable("its row is in the layer's index but not in the table".into());
            by_slot[position] = Some(found.unwrap_or_else(|| StoredBody::new(None, missing())));
        }
        let sorted = || {
            let mut order: Vec<usize> = (0..slots.len()).collect();
            order.sort_unstable_by_key(|position| &slots[*position].address.steps);
            order.into()
        };
        Ok(LayerBodies {
            layer: layer.clone(),
            by_slot,
            order: twins.first().map_or_else(sorted, |twin| twin.order.clone()),
        })
    }

    async fn read(&self, rows: Vec<RowRef>) -> Result<HashMap<RowRef, StoredBody>> {
        if rows.is_empty() {
            return Ok(HashMap::default());
        }
        let (earlier, counter) = (self.earlier.clone(), self.counter.clone());
        let mut places = HashMap::default();
        for (layer, bodies) in earlier.iter().enumerate() {
            let checksums = bodies.by_slot.iter().map(|stored| stored.as_ref()?.checksum).enumerate();
            places.extend(checksums.filter_map(|(slot, checksum)| Some((checksum?, (layer, slot)))));
        }
        let decode = move |is_plain_text: &bool, stored: Stored| {
            counter.module_read();
            let checksum = stored.as_deref().ok().map(Checksum::of_bytes);
            let place = checksum.and_then(|checksum| places.get(&checksum));
            let same = place.and_then(|(layer, slot)| earlier[*layer].by_slot[*slot].clone());
            same.unwrap_or_else(|| StoredBody::new(checksum, decode(*is_plain_text, stored)))
        };
        self.counter.expect_modules(rows.len());
        let read = decode_each(self.store, rows.iter().map(|row| (row.clone(), is_plain_text(row))), decode).await;
        self.counter.expect_modules(0);
        Ok(read?.into_iter().collect())
    }
}

fn decode(is_plain_text: bool, stored: Stored) -> Body {
    match stored.as_deref().map(row::inflate) {
        Ok(Ok(content)) => Body::decode(is_plain_text, &content),
        Ok(Err(cause)) => Body::Unreadable(cause.to_string()),
        Err(cause) => Body::Unreadable(cause.clone()),
    }
}

impl StoredBody {
    fn new(checksum: Option<Checksum>, body: Body) -> Self {
        Self { checksum, glance: Glance::at(&body), body: Arc::new(body) }
    }

    /// A row that gave no bytes is tried again by the next load.
    fn was_read(&self) -> bool {
        self.checksum.is_some()
    }
}

impl LayerBodies {
    fn is_whole(&self) -> bool {
        self.by_slot.iter().flatten().all(StoredBody::was_read)
    }

    fn by_row(&self) -> impl Iterator<Item = (&RowRef, &StoredBody)> {
        self.layer.configuration.module_slots().iter().zip(&self.by_slot).filter_map(|(slot, stored)| {
            let stored = stored.as_ref().filter(|stored| stored.was_read())?;
            Some((self.layer.rows.get(&slot.row)?, stored))
        })
    }

    /// Those that are not blank, sorted by address.
    fn modules(&self) -> Vec<Module> {
        let configuration = &self.layer.configuration;
        let (slots, not_supplied) = (configuration.module_slots(), StoredBody::new(None, Body::not_supplied()));
        let module = |&slot: &usize| {
            let is_supplied = self.layer.lacking.is_empty() || self.layer.supplies(&slots[slot].row);
            let stored = if is_supplied { self.by_slot[slot].as_ref()? } else { &not_supplied };
            (!stored.glance.is_blank)
                .then(|| Module::new(configuration.clone(), slot, stored.body.clone(), stored.glance))
        };
        self.order.iter().filter_map(module).collect()
    }
}
