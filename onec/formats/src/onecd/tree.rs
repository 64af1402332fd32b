//! One index of a table: a B-tree of keys with record numbers, in the pages of the table's index object.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashMap;

use super::Format;
use super::object::{Object, u32_at};

const NO_PAGE: u32 = u32::MAX;
const IS_LEAF: u8 = 2;
const BRANCH_HEADER: usize = 12;
const LEAF_HEADER: usize = 30;
const MAX_DEPTH: usize = 16;
/// Enough for the branches of a large index, and for the leaves that look-ups in order come back to.
const KEPT_BYTES: usize = 1 << 20;

/// Each method gives `None` for pages that cannot be read or are not as expected.
pub(super) struct Tree {
    object: Object,
    root: u32,
    pub key_length: usize,
    pages: HashMap<u32, Arc<[u8]>>,
}

fn u16_at(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

fn offset_of(object: &Object, pointer: u32) -> u64 {
    u64::from(pointer) * if object.pages.format == Format::V8_2_14 { 1 } else { object.pages.page_size as u64 }
}

impl Tree {
    /// The index that the table's description lists at `position`.
    pub fn open(object: &Object, position: usize) -> Option<Self> {
        let (mut pointer, mut head) = ([0; 4], [0; 6]);
        object.read(4 + 4 * position as u64, &mut pointer).ok()?;
        object.read(offset_of(object, u32::from_le_bytes(pointer)), &mut head).ok()?;
        let (root, key_length) = (u32_at(&head, 0), u16_at(&head, 4));
        Some(Self { object: object.clone(), root, key_length, pages: HashMap::default() })
    }

    /// Shows `each` the keys from `start` on, in order and with their records, until it breaks.
    pub fn walk(&mut self, start: &[u8], mut each: impl FnMut(&[u8], u32) -> ControlFlow<()>) -> Option<()> {
        let mut pointer = self.leaf_of(start)?;
        let (mut key, mut has_started) = (vec![0; self.key_length], false);
        // A longer chain has a cycle.
        for _ in 0..=self.object.length / self.object.pages.page_size as u64 {
            if pointer == NO_PAGE {
                return Some(());
            }
            let page = self.page(pointer).filter(|page| page[0] & IS_LEAF != 0)?;
            let mut leaf = Leaf::open(&page)?;
            for _ in 0..u16_at(&page, 2) {
                let record = leaf.next(&mut key)?;
                has_started = has_started || *key >= *start;
                if has_started && each(&key, record).is_break() {
                    return Some(());
                }
            }
            pointer = u32_at(&page, 8);
        }
        None
    }

    /// The leaf with the first key that is not below `start`, or else the last one.
    fn leaf_of(&mut self, start: &[u8]) -> Option<u32> {
        let mut pointer = self.root;
        for _ in 0..MAX_DEPTH {
            let page = self.page(pointer)?;
            if page[0] & IS_LEAF != 0 {
                return Some(pointer);
            }
            // Each entry has its child's last key, a record number and the child.
            let size = self.key_length + 8;
            let mut entries = page[BRANCH_HEADER..].get(..size * u16_at(&page, 2))?.chunks_exact(size);
            let last = entries.next_back()?;
            let entry = entries.find(|entry| entry[..self.key_length] >= *start).unwrap_or(last);
            pointer = u32::from_be_bytes(*entry.last_chunk()?);
        }
        None
    }

    fn page(&mut self, pointer: u32) -> Option<Arc<[u8]>> {
        if let Some(page) = self.pages.get(&pointer) {
            return Some(page.clone());
        }
        let mut page = vec![0; self.object.pages.page_size];
        self.object.read(offset_of(&self.object, pointer), &mut page).ok()?;
        if self.pages.len() * page.len() >= KEPT_BYTES {
            self.pages.clear();
        }
        Some(self.pages.entry(pointer).or_insert(page.into()).clone())
    }
}

/// A leaf has packed entries from its start, and from its end what each key does not share with the one before.
struct Leaf<'a> {
    /// What lies between the entries and the bytes of keys that have been taken.
    rest: &'a [u8],
    entry_size: usize,
    /// Of the record number, of the count of shared bytes, and of the count of closing zeros.
    widths: [usize; 3],
}

impl<'a> Leaf<'a> {
    fn open(page: &'a [u8]) -> Option<Self> {
        let (widths, entry_size) = ([22, 24, 26].map(|at| u16_at(page, at)), u16_at(page, 28));
        let fits = (1..=8).contains(&entry_size) && widths.iter().sum::<usize>() <= 8 * entry_size;
        (fits && widths.iter().all(|width| *width <= 32)).then(|| Self {
            rest: &page[LEAF_HEADER..],
            entry_size,
            widths,
        })
    }

    /// Turns `key` into the next one, and gives its record.
    fn next(&mut self, key: &mut [u8]) -> Option<u32> {
        let (entry, rest) = self.rest.split_at_checked(self.entry_size)?;
        let mut bits = entry.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        let [record, shared, zeros] = self.widths.map(|width| {
            let value = bits & ((1 << width) - 1);
            bits >>= width;
            value as usize
        });
        let own = key.get_mut(shared..)?;
        let (stored, zeros) = own.split_at_mut(own.len().checked_sub(zeros)?);
        let (rest, bytes) = rest.split_at(rest.len().checked_sub(stored.len())?);
        stored.copy_from_slice(bytes);
        zeros.fill(0);
        self.rest = rest;
        Some(record as u32)
    }
}
