//! An index that the engine builds for itself, at eight bytes a record.

use std::hash::Hasher;
use std::sync::Arc;

use moka::sync::Cache;
use onegate_sql::embedded::text;
use rusqlite::types::ValueRef;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// What the indexes that one backup keeps may take.
const KEPT_BYTES: u64 = 128 << 20;

/// Hashes of the key with record numbers, sorted.
#[derive(Clone)]
pub(super) struct HashIndex(Arc<Vec<(u32, u32)>>);

impl HashIndex {
    pub const ENTRY_BYTES: u64 = size_of::<(u32, u32)>() as u64;

    pub fn new(mut entries: Vec<(u32, u32)>) -> Self {
        entries.sort_unstable();
        Self(entries.into())
    }

    /// The records whose key has this hash.
    pub fn find(&self, hash: u32) -> Found {
        Found { index: self.clone(), next: self.0.partition_point(|(each, _)| *each < hash), hash }
    }
}

pub(super) struct Found {
    index: HashIndex,
    next: usize,
    hash: u32,
}

impl Iterator for Found {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let (_, record) = self.index.0.get(self.next).filter(|(hash, _)| *hash == self.hash)?;
        self.next += 1;
        Some(*record)
    }
}

/// The hash of a key, after one more of its values. Strings that compare as equal give the same.
pub(super) fn mix(hash: u64, value: ValueRef) -> u64 {
    let seeded = |bytes: &[u8]| xxh3_64_with_seed(bytes, hash);
    match value {
        ValueRef::Blob(bytes) => seeded(bytes),
        ValueRef::Integer(number) => seeded(&number.to_le_bytes()),
        ValueRef::Text(stored) => {
            let mut hasher = Xxh3Default::new();
            text::hash(&String::from_utf8_lossy(stored), &mut hasher);
            seeded(&hasher.finish().to_le_bytes())
        }
        ValueRef::Null | ValueRef::Real(_) => hash,
    }
}

/// A backup has no indexes of its own, so those that were built last serve later statements too.
#[derive(Clone)]
pub(crate) struct KeptIndexes(Cache<(String, Vec<usize>), HashIndex>);

impl Default for KeptIndexes {
    fn default() -> Self {
        let bytes = |_: &_, index: &HashIndex| size_of_val(&index.0[..]).try_into().unwrap_or(u32::MAX);
        let cache = Cache::builder().eviction_policy(moka::policy::EvictionPolicy::lru());
        Self(cache.weigher(bytes).max_capacity(KEPT_BYTES).build())
    }
}

impl KeptIndexes {
    pub(super) fn get(&self, table: &str, columns: &[usize]) -> Option<HashIndex> {
        self.0.get(&(table.to_owned(), columns.to_vec()))
    }

    pub(super) fn insert(&self, table: &str, columns: &[usize], index: &HashIndex) {
        self.0.insert((table.to_owned(), columns.to_vec()), index.clone());
    }
}
