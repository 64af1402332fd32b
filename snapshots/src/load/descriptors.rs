//! Reads a layer's descriptors in waves: the root, what it lists, and what those list.

use std::sync::Arc;

use foldhash::HashMap;
use onegate_base::Checksum;
use onegate_formats::{LayerIndex, RowRef, row};
use onegate_infobase::{RootRow, RowStore};
use onegate_metadata::{Configuration, Format, Kind, Listed, Object, RootDescriptor, Uuid};

use super::Depth;
use super::rows::{Stored, decode_each};
use crate::{Error, Layer, Result};

const MISSING: &str = "its row is missing";
/// More rows than this have moved only in an apply or a full save, where some descriptor is likely to differ.
const MAX_COMPARED_ROWS: usize = 256;

pub type DescriptorCache = HashMap<RowRef, Descriptor>;

#[derive(Clone)]
pub struct Descriptor {
    /// Of the inflated row, since two compressors store the same content differently.
    checksum: Checksum,
    object: std::result::Result<Arc<Object>, Arc<str>>,
}

pub struct Descriptors<'a> {
    store: &'a dyn RowStore,
    known: Option<&'a Arc<DescriptorCache>>,
    trusts_known: bool,
    read: DescriptorCache,
}

/// The descriptors of one layer, by logical row name.
pub struct Found {
    format: Format,
    root_row: String,
    root: Arc<Object>,
    objects: HashMap<Box<str>, Descriptor>,
    pub checksums: HashMap<Box<str>, Checksum>,
}

impl<'a> Descriptors<'a> {
    pub fn new(store: &'a dyn RowStore, known: Option<&'a Arc<DescriptorCache>>, depth: Depth) -> Self {
        Self { store, known, trusts_known: depth != Depth::Everything, read: HashMap::default() }
    }

    pub fn trusts_known(&self) -> bool {
        self.trusts_known
    }

    pub async fn read(&mut self, rows: &LayerIndex, format: Format, root: &RootRow) -> Result<Found> {
        let mut objects = HashMap::<Box<str>, Descriptor>::default();
        let first: Vec<Listed> = match root {
            RootRow::Named(row) => vec![Listed { kind: Kind::Configuration, row: row.as_str().into() }],
            RootRow::External(objects) => objects.clone(),
        };
        let mut wave = first.clone();
        while !wave.is_empty() {
            self.fetch(rows, format, &wave).await?;
            let mut next = Vec::new();
            for listed in wave {
                let Some(descriptor) = rows.get(&listed.row).and_then(|row| self.get(row)) else { continue };
                // A subsystem that lists itself must not make the waves endless.
                if objects.insert(listed.row, descriptor.clone()).is_none() {
                    next.extend(descriptor.object.iter().flat_map(|object| object.listed.iter().cloned()));
                }
            }
            wave = next;
        }
        let (root_row, root) = match root {
            RootRow::Named(row) => (row.clone(), object(&objects, row).map_err(|cause| Error::corrupt(row, cause))?),
            RootRow::External(_) => {
                let bare = Object::new(Kind::Configuration, Uuid::nil(), "");
                (String::new(), Arc::new(Object { listed: first.into(), ..bare }))
            }
        };
        let checksums = objects.iter().map(|(row, descriptor)| (row.clone(), descriptor.checksum)).collect();
        Ok(Found { format, root_row, root, objects, checksums })
    }

    /// Whether `rows` has the very descriptors of `layer`, from which it differs in the `changed` names alone. A save of
    /// a module stages its owner's descriptor unchanged, and this spares it a pass over all the others.
    pub async fn are_those_of(&self, layer: &Layer, rows: &LayerIndex, changed: &[Arc<str>]) -> Result<bool> {
        let was_missing = |name: &str| layer.configuration.problems().iter().any(|problem| problem.row == name);
        if !self.trusts_known || changed.len() > MAX_COMPARED_ROWS || changed.iter().any(|name| was_missing(name)) {
            return Ok(false);
        }
        let known = changed.iter().filter_map(|name| Some((name, *layer.descriptors.get(&**name)?)));
        let wanted = known.map(|(name, checksum)| Some((rows.get(name)?.clone(), checksum)));
        let Some(wanted) = wanted.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let is_same = |known: &Checksum, stored: Stored| {
            stored.is_ok_and(|stored| row::inflate(&stored).is_ok_and(|content| Checksum::of_bytes(&content) == *known))
        };
        let count = wanted.len();
        Ok(decode_each(self.store, wanted, is_same).await?.iter().filter(|(_, same)| *same).count() == count)
    }

    /// What the next load can reuse: the descriptors of `layers`, and no others.
    pub fn into_cache<'l>(self, layers: impl Iterator<Item = &'l Layer>) -> Arc<DescriptorCache> {
        if let Some(known) = self.known.filter(|_| self.read.is_empty()) {
            return known.clone();
        }
        let rows = layers.flat_map(|layer| layer.descriptors.keys().filter_map(|name| layer.rows.get(name)));
        Arc::new(rows.filter_map(|row| Some((row.clone(), self.get(row)?.clone()))).collect())
    }

    fn get(&self, row: &RowRef) -> Option<&Descriptor> {
        self.read.get(row).or_else(|| self.known.filter(|_| self.trusts_known)?.get(row))
    }

    async fn fetch(&mut self, rows: &LayerIndex, format: Format, wave: &[Listed]) -> Result<()> {
        let wanted = wave.iter().filter_map(|listed| Some((rows.get(&listed.row)?, listed)));
        let wanted: Vec<_> = wanted
            .filter(|(row, _)| self.get(row).is_none())
            .map(|(row, listed)| (row.clone(), (listed.clone(), self.known.and_then(|known| known.get(row)).cloned())))
            .collect();
        self.read.extend(decode_each(self.store, wanted, move |key, stored| decode(format, key, stored)).await?);
        Ok(())
    }
}

/// `earlier` is kept if the row still has its content, so that reading everything again takes no second copy.
fn decode(format: Format, (listed, earlier): &(Listed, Option<Descriptor>), stored: Stored) -> Descriptor {
    let content = stored.and_then(|stored| row::inflate(&stored).map(Vec::from).map_err(|cause| cause.to_string()));
    let checksum = content.as_ref().map_or_else(|cause| Checksum::of(cause), |content| Checksum::of_bytes(content));
    earlier.clone().filter(|earlier| earlier.checksum == checksum).unwrap_or_else(|| {
        let object = content.and_then(|content| format.descriptor(listed, &content).map_err(|cause| cause.to_string()));
        Descriptor { checksum, object: object.map(Arc::new).map_err(Into::into) }
    })
}

fn object(objects: &HashMap<Box<str>, Descriptor>, row: &str) -> std::result::Result<Arc<Object>, String> {
    objects.get(row).ok_or(MISSING)?.object.clone().map_err(|cause| cause.to_string())
}

impl Found {
    pub fn link(&self, set: &str, main: Option<Arc<Configuration>>) -> Arc<Configuration> {
        let (root_row, root) = (self.root_row.clone(), self.root.clone());
        let source = RootDescriptor { set: set.to_owned(), format: self.format, root_row, root, main };
        Arc::new(Configuration::link(source, |listed| object(&self.objects, &listed.row)))
    }
}
