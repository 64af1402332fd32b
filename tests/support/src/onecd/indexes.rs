//! The indexes of a 1CD table. The key of a string is left as zeros, since its collation is the platform's own.

use onegate_demo::{Column, Index, Value};

use super::Format;
use super::pages::{Object, Pages, numbers};
use super::records;

const NO_PAGE: u32 = u32::MAX;
const LEAF_HEADER: usize = 30;
/// A record number of 24 bits, and two counts of bytes of 12 bits each.
const ENTRY_SIZE: usize = 6;

/// A key with its record's number.
type Entry = (Vec<u8>, u32);

pub struct Keys<'a> {
    name: &'a str,
    /// With their positions in a row.
    columns: Vec<(usize, &'a Column)>,
    entries: Vec<Entry>,
}

impl<'a> Keys<'a> {
    /// `None` for an index that a file base cannot have.
    pub fn of(index: &'a Index, columns: &'a [Column]) -> Option<Self> {
        let column = |name: &String| columns.iter().enumerate().find(|(_, it)| it.name.eq_ignore_ascii_case(name));
        let keys = Self {
            name: &index.name,
            columns: index.columns.iter().map(column).collect::<Option<_>>()?,
            entries: Vec::new(),
        };
        keys.length().filter(|length| *length < 1000).map(|_| keys)
    }

    fn length(&self) -> Option<usize> {
        self.columns.iter().map(|(_, column)| Some(records::key(column, &Value::Null)?.len())).sum()
    }

    pub fn add(&mut self, row: &[Value]) {
        let key = self.columns.iter().flat_map(|(position, column)| records::key(column, &row[*position])).flatten();
        self.entries.push((key.collect(), self.entries.len() as u32 + 1));
    }

    pub fn description(&self) -> String {
        let fields = self.columns.iter().map(|(_, column)| records::key_description(column));
        format!(",\n{{\"{}\",0,{}}}", self.name.to_uppercase(), Vec::from_iter(fields).join(","))
    }
}

/// Writes the index object, and gives its header page.
pub fn write(indexes: Vec<Keys>, pages: &mut Pages) -> u32 {
    let unit = if pages.format == Format::Old { pages.size() as u32 } else { 1 };
    let mut tree = Tree { pages: vec![vec![0; 4]], size: pages.size(), unit };
    for mut keys in indexes {
        keys.entries.sort_unstable();
        let length = keys.length().expect("`Keys::of` has checked it");
        let root = tree.add(&keys.entries, length);
        let head = tree.push([&root.to_le_bytes()[..], &(length as u16).to_le_bytes()].concat());
        tree.pages[0].extend(head.to_le_bytes());
    }
    let mut object = Object::default();
    for mut page in tree.pages {
        page.resize(tree.size, 0);
        object.write(pages, &page);
    }
    object.finish(pages)
}

struct Tree {
    pages: Vec<Vec<u8>>,
    size: usize,
    /// What a pointer grows by with each page.
    unit: u32,
}

impl Tree {
    fn push(&mut self, page: Vec<u8>) -> u32 {
        self.pages.push(page);
        (self.pages.len() as u32 - 1) * self.unit
    }

    /// Gives the pointer to the root.
    fn add(&mut self, mut entries: &[Entry], length: usize) -> u32 {
        let mut level = Vec::new();
        while level.is_empty() || !entries.is_empty() {
            let (page, count) = self.leaf(entries, length);
            let last = entries[..count].last().cloned().unwrap_or_default();
            entries = &entries[count..];
            level.push((last, self.push(page)));
        }
        while level.len() > 1 {
            let children = std::mem::take(&mut level);
            for children in children.chunks((self.size - 12) / (length + 8)) {
                let mut page = [&[0, 0][..], &(children.len() as u16).to_le_bytes(), &numbers(&[NO_PAGE; 2])].concat();
                for ((key, record), child) in children {
                    page.extend([key, &record.to_be_bytes()[..], &child.to_be_bytes()].concat());
                }
                level.push((children[children.len() - 1].0.clone(), self.push(page)));
            }
        }
        self.pages[(level[0].1 / self.unit) as usize][0] |= 1;
        level[0].1
    }

    /// The next page with as many entries as fit, and their count.
    fn leaf(&self, entries: &[Entry], length: usize) -> (Vec<u8>, usize) {
        let (mut page, mut start, mut end, mut count) = (vec![0; self.size], LEAF_HEADER, self.size, 0);
        let mut previous = &[][..];
        for (key, record) in entries {
            let left = key.iter().zip(previous).take_while(|(a, b)| a == b).count();
            let right = key[left..].iter().rev().take_while(|byte| **byte == 0).count();
            let stored = &key[left..length - right];
            if start + ENTRY_SIZE + stored.len() > end {
                break;
            }
            let bits = u64::from(*record) | (left as u64) << 24 | (right as u64) << 36;
            page[start..][..ENTRY_SIZE].copy_from_slice(&bits.to_le_bytes()[..ENTRY_SIZE]);
            (start, end, count, previous) = (start + ENTRY_SIZE, end - stored.len(), count + 1, key);
            page[end..][..stored.len()].copy_from_slice(stored);
        }
        let next = if count < entries.len() { (self.pages.len() as u32 + 1) * self.unit } else { NO_PAGE };
        let short = |numbers: &[usize]| Vec::from_iter(numbers.iter().flat_map(|it| (*it as u16).to_le_bytes()));
        let sizes = [short(&[end - start]), numbers(&[0xff_ffff]), short(&[0xfff, 0xfff, 24, 12, 12, ENTRY_SIZE])];
        page[..LEAF_HEADER].copy_from_slice(&[short(&[2, count]), numbers(&[NO_PAGE, next]), sizes.concat()].concat());
        (page, count)
    }
}
