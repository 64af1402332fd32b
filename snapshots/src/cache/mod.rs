//! What was decoded of one base, kept on disk for every process of this build.
//!
//! It maps keys to records. A key is made of the content that a record was made from, or of a part's version; see
//! [`Transaction`] for those. Records lie in [packs](pack), which never change, so no process waits for another.
//! Whatever goes wrong here is a miss, and the caller makes the record again.

mod folder;
mod pack;
mod transaction;

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use onegate_infobase::Fingerprint;
use onegate_sources::Source;
use parking_lot::{Mutex, RwLock};

pub use self::folder::CacheSettings;
use self::folder::Folder;
use self::pack::Pack;
pub(crate) use self::transaction::Transaction;

/// A pack is written when this much has gathered.
const PACK_BYTES: usize = 8 << 20;
/// Each save leaves a few small packs, which are joined when there are this many.
const MAX_SMALL_PACKS: usize = 32;
const SMALL_PACK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u128);

impl Key {
    /// `sort` tells apart the records that are made of one thing.
    pub fn new(sort: &str, made_of: impl Hash) -> Self {
        Self(Fingerprint::of((sort, made_of)).into())
    }

    pub fn to_record(self) -> Bytes {
        Bytes::copy_from_slice(&self.0.to_le_bytes())
    }

    pub fn from_record(record: &[u8]) -> Option<Self> {
        Some(Self(u128::from_le_bytes(record.try_into().ok()?)))
    }
}

/// The default keeps nothing.
#[derive(Default)]
pub(crate) struct Cache {
    settings: CacheSettings,
    folder: OnceLock<Folder>,
    /// Oldest first. It is locked while the folder is listed or changed.
    packs: Mutex<Vec<Arc<Pack>>>,
    /// The newest pack that has each key, and the record's position there.
    records: RwLock<HashMap<Key, (Arc<Pack>, u32)>>,
    /// The turn to build the indexes of many modules.
    pub indexing: Mutex<()>,
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.settings.fmt(out)
    }
}

impl Cache {
    pub fn new(settings: CacheSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Until this has succeeded, nothing is found or kept.
    pub async fn open(&self, source: &Source) {
        if self.settings.limit > 0
            && self.folder.get().is_none()
            && let Ok(base) = source.identity().await
        {
            match onegate_work::blocking(|| Folder::open(&self.settings, &base)) {
                Ok(folder) => drop(self.folder.set(folder)),
                Err(error) => tracing::warn!("{} cannot hold the cache: {error}", self.settings.folder.display()),
            }
        }
    }

    /// Finds the packs that other processes have written or removed. It blocks.
    pub fn refresh(&self) {
        let Some(folder) = self.folder.get() else { return };
        let (mut packs, listed) = (self.packs.lock(), folder.packs());
        if packs.iter().map(|pack| &pack.path).eq(&listed) {
            return;
        }
        let known: HashMap<_, _> = packs.iter().map(|pack| (&pack.path, pack)).collect();
        let open = |path| known.get(&path).copied().cloned().or_else(|| folder.read(path).map(Arc::new));
        *packs = listed.into_iter().filter_map(open).collect();
        let mut records = HashMap::default();
        records.reserve(packs.iter().map(|pack| pack.keys().len()).sum());
        records.extend(packs.iter().flat_map(places));
        *self.records.write() = records;
    }

    /// It reads the whole record, to check it.
    pub fn get(&self, key: Key) -> Option<Bytes> {
        let (pack, position) = self.records.read().get(&key).cloned()?;
        pack.take(position)
    }

    /// Gives the records back in order: mapped, or as they were if they cannot be kept. It blocks.
    pub fn put(&self, mut records: Vec<(Key, Bytes)>) -> Vec<(Key, Bytes)> {
        let (Some(folder), count @ 1..) = (self.folder.get(), records.len()) else { return records };
        let mut packs = self.packs.lock();
        let mut joined = Vec::from_iter(packs.iter().filter(|pack| pack.size() < SMALL_PACK_BYTES).cloned());
        if joined.len() < MAX_SMALL_PACKS {
            joined.clear();
        }
        let given: HashSet<Key> = records.iter().map(|(key, _)| *key).collect();
        let others = joined.iter().flat_map(|pack| pack.keys()).filter(|key| !given.contains(key));
        records.extend(others.filter_map(|key| Some((key, self.get(key)?))));
        let in_use = packs.iter().filter(|pack| pack.is_used()).map(|pack| &*pack.path).collect();
        match folder.write(&records, &in_use) {
            Ok(pack) => {
                (0..).zip(&mut records).for_each(|(position, (_, record))| *record = pack.unchecked(position));
                let pack = Arc::new(pack);
                self.records.write().extend(places(&pack));
                joined.iter().for_each(|old| old.remove());
                packs.retain(|each| !joined.iter().any(|old| Arc::ptr_eq(old, each)));
                packs.push(pack);
            }
            Err(error) => folder.warn_once(&error),
        }
        records.truncate(count);
        records
    }

    fn clear(&self) {
        self.folder.get().iter().flat_map(|folder| folder.packs()).for_each(|path| drop(std::fs::remove_file(path)));
        self.refresh();
    }

    /// The turn among processes to build indexes ahead, which lasts as long as the file. `Err` while another has it.
    pub fn try_turn(&self) -> Result<Option<std::fs::File>, ()> {
        self.folder.get().map_or(Ok(None), Folder::try_turn)
    }
}

fn places(pack: &Arc<Pack>) -> impl Iterator<Item = (Key, (Arc<Pack>, u32))> {
    pack.keys().zip(0..).map(|(key, position)| (key, (pack.clone(), position)))
}

/// Keeps records that many threads make, with only a few of them in memory at a time.
pub(crate) struct Batch {
    cache: Arc<Cache>,
    /// With their size.
    waiting: Mutex<(Vec<(Key, Bytes)>, usize)>,
    kept: Mutex<HashMap<Key, Bytes>>,
}

impl Batch {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, waiting: Mutex::default(), kept: Mutex::default() }
    }

    pub fn add(&self, key: Key, record: Bytes) {
        let mut waiting = self.waiting.lock();
        waiting.1 += record.len();
        waiting.0.push((key, record));
        if waiting.1 >= PACK_BYTES {
            let (full, _) = std::mem::take(&mut *waiting);
            drop(waiting);
            self.keep(full);
        }
    }

    /// All that were added, as [`Cache::put`] gives them.
    pub fn finish(&self) -> HashMap<Key, Bytes> {
        self.keep(std::mem::take(&mut *self.waiting.lock()).0);
        std::mem::take(&mut self.kept.lock())
    }

    fn keep(&self, records: Vec<(Key, Bytes)>) {
        let records = self.cache.put(records);
        self.kept.lock().extend(records);
    }
}
