//! Reads a layer's descriptors in waves: the root, what it lists, and what those list.

use std::sync::Arc;

use foldhash::HashMap;
use onegate_base::Checksum;
use onegate_metadata::{Configuration, Format, Kind, Listed, Object, RootDescriptor, Uuid};
use onegate_sources::{Content, Error, Part, PartIndex, Root, Source};
use onegate_work::compute;
use serde::{Deserialize, Serialize};

use super::Depth;
use crate::cache::Transaction;
use crate::{Layer, Result};

const MISSING: &str = "its row is missing";
/// More parts than this have moved only in an apply or a full save, where some descriptor is likely to differ.
const MAX_COMPARED_PARTS: usize = 256;

pub type DescriptorCache = HashMap<Part, Descriptor>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Descriptor {
    /// Of the plain bytes, since two compressors store the same content differently.
    #[serde(deserialize_with = "parsed")]
    checksum: Checksum,
    object: std::result::Result<Arc<Object>, Arc<str>>,
}

fn parsed<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Checksum, D::Error> {
    <&str>::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

pub struct Descriptors<'a> {
    source: &'a Source,
    known: Option<&'a Arc<DescriptorCache>>,
    trusts_known: bool,
    cached: &'a Transaction,
    read: DescriptorCache,
}

/// The descriptors of one layer, by key.
pub struct Found {
    format: Format,
    root_key: String,
    root: Arc<Object>,
    objects: HashMap<Box<str>, Descriptor>,
    pub checksums: HashMap<Box<str>, Checksum>,
}

impl<'a> Descriptors<'a> {
    pub fn new(
        source: &'a Source,
        known: Option<&'a Arc<DescriptorCache>>,
        depth: Depth,
        cached: &'a Transaction,
    ) -> Self {
        Self { source, known, trusts_known: depth != Depth::Everything, cached, read: HashMap::default() }
    }

    pub async fn read(&mut self, parts: &PartIndex, root: &Root) -> Result<Found> {
        let mut objects = HashMap::<Box<str>, Descriptor>::default();
        let first: Vec<Listed> = match root {
            Root::Key(key) => vec![Listed { kind: Kind::Configuration, key: (**key).into() }],
            Root::External(objects) => objects.to_vec(),
        };
        let mut wave = first.clone();
        while !wave.is_empty() {
            let found = compute(|| onegate_work::map(&wave, |listed| parts.get(&listed.key)));
            let present =
                Vec::from_iter(wave.into_iter().zip(found).filter_map(|(listed, part)| Some((listed, part?))));
            self.fetch(&present).await?;
            let mut next = Vec::new();
            for (listed, part) in present {
                let Some(descriptor) = self.get(&part) else { continue };
                // A subsystem that lists itself must not make the waves endless.
                if objects.insert(listed.key, descriptor.clone()).is_none() {
                    next.extend(descriptor.object.iter().flat_map(|object| object.listed.iter().cloned()));
                }
            }
            wave = next;
        }
        let (root_key, root) = match root {
            Root::Key(key) => (
                key.to_string(),
                object(&objects, key).map_err(|cause| Error::damaged(format_args!("root descriptor {key}"), cause))?,
            ),
            Root::External(_) => {
                let bare = Object::new(Kind::Configuration, Uuid::nil(), "");
                (String::new(), Arc::new(Object { listed: first.into(), ..bare }))
            }
        };
        let checksums = objects.iter().map(|(row, descriptor)| (row.clone(), descriptor.checksum)).collect();
        Ok(Found { format: parts.format(), root_key, root, objects, checksums })
    }

    /// Whether `parts` has the very descriptors of `layer`, from which it differs in the `changed` names alone. A save of
    /// a module stages its owner's descriptor unchanged, and this spares it a pass over all the others.
    pub async fn are_those_of(&self, layer: &Layer, parts: &PartIndex, changed: &[Arc<str>]) -> Result<bool> {
        let was_missing = |name: &str| layer.configuration.problems().iter().any(|problem| problem.row == name);
        if !self.trusts_known || changed.len() > MAX_COMPARED_PARTS || changed.iter().any(|name| was_missing(name)) {
            return Ok(false);
        }
        let known = changed.iter().filter_map(|name| Some((name, *layer.descriptors.get(&**name)?)));
        let wanted = known.map(|(name, checksum)| Some((parts.get(name)?, checksum)));
        let Some(wanted) = wanted.collect::<Option<Vec<_>>>() else { return Ok(false) };
        let is_same = |known: &Checksum, content: Content| {
            content.bytes().is_ok_and(|bytes| Checksum::of_bytes(&bytes) == *known)
        };
        let count = wanted.len();
        Ok(self.source.read_each(wanted, is_same).await?.iter().filter(|(_, same)| *same).count() == count)
    }

    /// What the next load can reuse: the descriptors of `layers`, and no others.
    pub fn into_cache<'l>(self, layers: impl Iterator<Item = &'l Layer>) -> Arc<DescriptorCache> {
        if self.read.is_empty()
            && let Some(known) = self.known
        {
            return known.clone();
        }
        let keys = Vec::from_iter(layers.flat_map(|layer| layer.descriptors.keys().map(|key| (&layer.parts, &**key))));
        let entry = |(parts, key): &(&PartIndex, &str)| {
            let part = parts.get(key)?;
            self.get(&part).cloned().map(|descriptor| (part, descriptor))
        };
        Arc::new(compute(|| onegate_work::flat_map(&keys, entry)).into_iter().collect())
    }

    fn get(&self, part: &Part) -> Option<&Descriptor> {
        self.read.get(part).or_else(|| if self.trusts_known { self.known?.get(part) } else { None })
    }

    async fn fetch(&mut self, wave: &[(Listed, Part)]) -> Result<()> {
        let wanted = wave.iter().filter(|(_, part)| self.get(part).is_none()).map(|(listed, part)| {
            let earlier = self.known.and_then(|known| known.get(part)).cloned();
            (part.clone(), (listed.clone(), earlier))
        });
        let read = self.cached.read_each(self.source, "descriptor", Vec::from_iter(wanted), decode).await?;
        self.read.extend(read);
        Ok(())
    }
}

/// `earlier` is kept if the part still has its content, so that reading everything again takes no second copy.
fn decode((listed, earlier): &(Listed, Option<Descriptor>), content: Content) -> Descriptor {
    let bytes = content.bytes();
    let checksum = bytes.as_ref().map_or_else(|cause| Checksum::of(cause), |bytes| Checksum::of_bytes(bytes));
    earlier.clone().filter(|earlier| earlier.checksum == checksum).unwrap_or_else(|| {
        let object =
            bytes.and_then(|bytes| content.format().descriptor(listed, &bytes).map_err(|cause| cause.to_string()));
        Descriptor { checksum, object: object.map(Arc::new).map_err(Into::into) }
    })
}

fn object(objects: &HashMap<Box<str>, Descriptor>, row: &str) -> std::result::Result<Arc<Object>, String> {
    objects.get(row).ok_or(MISSING)?.object.clone().map_err(|cause| cause.to_string())
}

impl Found {
    pub fn link(&self, set: &str, main: Option<Arc<Configuration>>) -> Arc<Configuration> {
        let (root_key, root) = (self.root_key.clone(), self.root.clone());
        let top = RootDescriptor { set: set.to_owned(), format: self.format, root_key, root, main };
        Arc::new(Configuration::link(top, |listed| object(&self.objects, &listed.key)))
    }
}
