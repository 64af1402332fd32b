//! Names as numbers, so that comparing and indexing them allocates nothing.

use foldhash::HashMap;
use onegate_base::ExactName;
use serde::{Deserialize, Serialize};

/// A hash of a name that ignores letter case, as the platform does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(pub u64);

impl Key {
    pub fn of(name: &str) -> Self {
        // Three letters fill a word, and each mixing waits for the one before.
        let (hash, rest) = ExactName::letters(name).fold((0, 1), |(hash, word): (u64, u64), letter| {
            let word = word << 21 | u64::from(letter);
            if word >> 63 == 1 { (mix(hash, word), 1) } else { (hash, word) }
        });
        Self(mix(hash, rest))
    }

    pub fn with(self, other: Self) -> Self {
        Self(mix(mix(self.0, 1), other.0))
    }
}

fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ value ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// A table from each spelling in `rows` to its row's value. Spellings are parted by blanks.
pub(crate) fn table<T: Copy>(rows: &[(&str, T)]) -> HashMap<Key, T> {
    rows.iter().flat_map(|(words, value)| words.split_whitespace().map(|word| (Key::of(word), *value))).collect()
}

/// Whether `name` is one of the words.
pub(crate) fn is_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| ExactName::same(name, word))
}
