//! The v8 container: named entries in chains of blocks. Module rows, ordinary forms and `.cf` files are containers.

use std::borrow::Cow;

use chrono::NaiveDateTime;

use crate::{Error, Result};

/// Where the 64-bit container of a `.cf` starts, after a 32-bit stub for old platforms.
const WIDE_AFTER_STUB: usize = 0x1359;
/// An entry's attributes hold two times and four zero bytes before its name.
const NAME_OFFSET: usize = 20;
/// The platform gives every data document at least this much room.
const MIN_DATA_BLOCK: usize = 512;

/// The sizes that differ between the 32-bit and the 64-bit container.
#[derive(Clone, Copy)]
struct Width {
    word: usize,
    end_of_chain: u64,
}

const NARROW: Width = Width { word: 4, end_of_chain: 0x7fff_ffff };
const WIDE: Width = Width { word: 8, end_of_chain: u64::MAX };

struct Block {
    document_length: u64,
    length: u64,
    next: u64,
}

impl Width {
    fn of(bytes: &[u8]) -> Option<Self> {
        [NARROW, WIDE].into_iter().find(|width| bytes.get(width.file_header()..).and_then(|b| width.block(b)).is_some())
    }

    fn file_header(self) -> usize {
        self.word + 12
    }

    fn block_header(self) -> usize {
        3 * (2 * self.word + 1) + 4
    }

    fn block(self, bytes: &[u8]) -> Option<Block> {
        let fields = bytes.get(..self.block_header())?.strip_prefix(b"\r\n")?.strip_suffix(b" \r\n")?;
        let mut numbers = str::from_utf8(fields).ok()?.split(' ').map(|digits| u64::from_str_radix(digits, 16).ok());
        Some(Block { document_length: numbers.next()??, length: numbers.next()??, next: numbers.next()?? })
    }
}

/// A named file in a container.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: String,
    /// Local time in 1/10,000 s from the year 1; see [`ticks`].
    pub created: u64,
    pub modified: u64,
    /// As stored: the entries of a `.cf` are deflated, those inside a row are not.
    pub data: Cow<'a, [u8]>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Container<'a> {
    pub entries: Vec<Entry<'a>>,
}

/// Whether `bytes` start as a container does.
pub fn is_container(bytes: &[u8]) -> bool {
    Width::of(bytes).is_some()
}

/// A local time as entries record it.
pub fn ticks(time: NaiveDateTime) -> u64 {
    crate::event_log::ticks_of_time(time).try_into().unwrap_or(0)
}

impl<'a> Container<'a> {
    /// Reads a container of either width. Entries borrow `bytes` unless they span several blocks.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let is_wide = |rest: &&[u8]| rest.starts_with(&[0xff; 8]) && Width::of(rest).is_some_and(|w| w.word == 8);
        // A module's own text could hold such bytes at that offset, so the stub must also end there.
        let ends_there = || Container::read(&bytes[..WIDE_AFTER_STUB]).is_ok();
        match bytes.get(WIDE_AFTER_STUB..).filter(is_wide) {
            Some(wide) if ends_there() => Self::read(wide),
            _ => Self::read(bytes),
        }
    }

    fn read(bytes: &'a [u8]) -> Result<Self> {
        let width = Width::of(bytes).ok_or(Error::Container("it does not start with a container header"))?;
        let mut reader = Reader { bytes, width, unread: bytes.len() };
        let directory = reader.document(width.file_header() as u64)?;
        if directory.len() % (3 * width.word) != 0 {
            return Err(Error::Container("the directory ends inside an entry"));
        }
        // A help book has slots that were freed.
        let used =
            directory.chunks(3 * width.word).filter(|slot| little_endian(&slot[..width.word]) != width.end_of_chain);
        let entries = used.map(|slot| reader.entry(slot)).collect::<Result<_>>()?;
        Ok(Self { entries })
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.entries.iter().find(|entry| entry.name == name).map(|entry| &*entry.data)
    }

    /// The 32-bit container, laid out as the platform lays out a module row. Unused room is zeroed.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let end = NARROW.end_of_chain as u32;
        let mut bytes: Vec<u8> = [end, MIN_DATA_BLOCK as u32, 1, 0].into_iter().flat_map(u32::to_le_bytes).collect();
        push_block(&mut bytes, &vec![0; 12 * self.entries.len()], 0);
        let mut directory = Vec::new();
        for entry in &self.entries {
            let mut attributes = [entry.created.to_le_bytes(), entry.modified.to_le_bytes()].concat();
            attributes.extend([0; 4]);
            attributes.extend(entry.name.encode_utf16().chain([0, 0]).flat_map(u16::to_le_bytes));
            let slot =
                [push_block(&mut bytes, &attributes, 0), push_block(&mut bytes, &entry.data, MIN_DATA_BLOCK), end];
            directory.extend(slot.into_iter().flat_map(u32::to_le_bytes));
        }
        if bytes.len() >= end as usize {
            return Err(Error::TooLarge { limit: end as usize });
        }
        bytes[NARROW.file_header() + NARROW.block_header()..][..directory.len()].copy_from_slice(&directory);
        Ok(bytes)
    }
}

/// Appends a document of one block and gives its offset.
fn push_block(bytes: &mut Vec<u8>, data: &[u8], min_length: usize) -> u32 {
    let offset = bytes.len() as u32;
    let length = data.len().max(min_length);
    bytes.extend(format!("\r\n{:08x} {length:08x} 7fffffff \r\n", data.len()).bytes());
    bytes.extend(data);
    bytes.resize(bytes.len() + length - data.len(), 0);
    offset
}

struct Reader<'a> {
    bytes: &'a [u8],
    width: Width,
    /// Sound blocks never share bytes, so all of them fit in the file. This bounds cycles and overlaps.
    unread: usize,
}

impl<'a> Reader<'a> {
    fn entry(&mut self, slot: &[u8]) -> Result<Entry<'a>> {
        let word = self.width.word;
        let attributes = self.document(little_endian(&slot[..word]))?;
        let name = attributes.get(NAME_OFFSET..).ok_or(Error::Container("an entry has no name"))?;
        let units = name.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit)).take_while(|unit| *unit != 0);
        let data = little_endian(&slot[word..2 * word]);
        Ok(Entry {
            name: String::from_utf16_lossy(&units.collect::<Vec<_>>()),
            created: little_endian(&attributes[..8]),
            modified: little_endian(&attributes[8..16]),
            data: if data == self.width.end_of_chain { Cow::Borrowed(&[]) } else { self.document(data)? },
        })
    }

    fn document(&mut self, offset: u64) -> Result<Cow<'a, [u8]>> {
        let (mut block, first) = self.block(offset, None)?;
        let length = block.document_length;
        let mut document = Cow::Borrowed(first);
        while (document.len() as u64) < length {
            if block.next == self.width.end_of_chain {
                return Err(Error::Container("a chain of blocks ends early"));
            }
            let (next, data) = self.block(block.next, Some(length - document.len() as u64))?;
            document.to_mut().extend(data);
            block = next;
        }
        Ok(document)
    }

    /// A block and its used bytes. The rest of a block is left-over memory of the platform and is never returned.
    fn block(&mut self, offset: u64, wanted: Option<u64>) -> Result<(Block, &'a [u8])> {
        const CUT: Error = Error::Container("a block lies past the end; the file may be truncated");
        let header = self.width.block_header();
        let rest = usize::try_from(offset).ok().and_then(|offset| self.bytes.get(offset..));
        let rest = rest.filter(|rest| rest.len() >= header).ok_or(CUT)?;
        let block = self.width.block(rest).ok_or(Error::Container("a block header is malformed"))?;
        let used = usize::try_from(block.length.min(wanted.unwrap_or(block.document_length))).ok();
        let data = used.and_then(|used| rest[header..].get(..used)).ok_or(CUT)?;
        self.unread = (self.unread.checked_sub(header + data.len()))
            .ok_or(Error::Container("its blocks overlap or form a cycle"))?;
        Ok((block, data))
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
