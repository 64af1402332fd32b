//! Finds a routine's name among many modules.

use onegate_base::LooseName;
use xxhash_rust::xxh3::xxh3_64;

/// A routine's name, prepared once for a look-up in many modules.
pub struct RoutineName {
    pub(super) folded: LooseName,
    pub(super) hash: u32,
}

/// A Bloom filter of one module's routine names: two bits of 256 for each.
#[derive(Clone, Copy, Default)]
pub(crate) struct NameFilter([u8; 32]);

impl RoutineName {
    pub fn new(name: &str) -> Self {
        let folded = LooseName::new(name);
        Self { hash: xxh3_64(folded.as_bytes()) as u32, folded }
    }
}

impl NameFilter {
    pub(super) fn of(hashes: &[u32]) -> Self {
        let mut filter = Self::default();
        hashes.iter().flat_map(|hash| bits(*hash)).for_each(|(byte, bit)| filter.0[byte] |= bit);
        filter
    }

    #[inline]
    pub(crate) fn may_have(&self, name: &RoutineName) -> bool {
        bits(name.hash).into_iter().all(|(byte, bit)| self.0[byte] & bit != 0)
    }
}

#[inline]
fn bits(hash: u32) -> [(usize, u8); 2] {
    [hash as u8, (hash >> 8) as u8].map(|place| (usize::from(place / 8), 1 << (place % 8)))
}
