//! Objects, the internal files of a 1CD, and the chains of blocks inside a blob object.

use std::io;
use std::sync::Arc;

use super::{Error, Format, ReadAt, Result, corrupt};

/// An object's page list starts after this many bytes of its header page.
const OBJECT_HEADER: usize = 24;
const BLOCK: usize = 256;
const BLOCK_HEADER: usize = 6;
/// A chain is read ahead by a window that doubles while its blocks follow one another.
const MIN_WINDOW: usize = 16 * BLOCK;
const MAX_WINDOW: usize = 4096 * BLOCK;

pub(super) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

fn page_numbers(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

#[derive(Clone)]
pub(super) struct Pages {
    pub source: Arc<dyn ReadAt>,
    pub format: Format,
    pub page_size: usize,
}

impl Pages {
    fn read(&self, page: u32, offset: usize, buffer: &mut [u8]) -> Result<()> {
        if page == 0 {
            return Err(corrupt("an object has fewer pages than its length needs"));
        }
        let position = u64::from(page) * self.page_size as u64 + offset as u64;
        self.source.read_exact_at(buffer, position).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => corrupt(format!("page {page} lies past the end of the file")),
            _ => Error::Io(error),
        })
    }

    fn page(&self, page: u32) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.page_size];
        self.read(page, 0, &mut bytes)?;
        Ok(bytes)
    }

    pub fn object_header(&self, page: u32) -> Result<[u8; OBJECT_HEADER]> {
        let mut header = [0; OBJECT_HEADER];
        if page != 0 {
            self.read(page, 0, &mut header)?;
        }
        Ok(header)
    }
}

#[derive(Clone)]
pub(super) struct Object {
    pub pages: Pages,
    data_pages: Arc<[u32]>,
    pub length: u64,
}

impl Object {
    /// Page 0 stands for an empty object.
    pub fn open(pages: &Pages, header_page: u32) -> Result<Self> {
        if header_page == 0 {
            return Ok(Self { pages: pages.clone(), data_pages: Arc::default(), length: 0 });
        }
        let header = pages.page(header_page)?;
        // An allocation page of the old format starts with the count of its entries.
        let (length, is_indirect, skip) = match (pages.format, header.as_slice()) {
            (Format::V8_2_14, bytes) if bytes.starts_with(b"1CDBOBV8") => (u64::from(u32_at(bytes, 8)), true, 4),
            (Format::V8_3_8, [0x1c, 0xfd, level @ (0 | 1), 0, ..]) => {
                (u64::from(u32_at(&header, 16)) | u64::from(u32_at(&header, 20)) << 32, *level == 1, 0)
            }
            _ => return Err(corrupt(format!("page {header_page} is not the header of an object"))),
        };
        if length > pages.source.size()? {
            return Err(corrupt(format!("the object at page {header_page} is longer than the file")));
        }
        let needed = length.div_ceil(pages.page_size as u64) as usize;
        let mut data_pages = Vec::with_capacity(needed);
        for page in page_numbers(&header[OBJECT_HEADER..]) {
            match needed - data_pages.len() {
                0 => break,
                missing if is_indirect => data_pages.extend(page_numbers(&pages.page(page)?[skip..]).take(missing)),
                _ => data_pages.push(page),
            }
        }
        if data_pages.len() < needed {
            return Err(corrupt(format!("the object at page {header_page} has fewer pages than its length needs")));
        }
        Ok(Self { pages: pages.clone(), data_pages: data_pages.into(), length })
    }

    /// Fills `buffer` from `offset`, with one read for each run of adjacent pages.
    pub fn read(&self, mut offset: u64, mut buffer: &mut [u8]) -> Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.length {
            return Err(corrupt("a read passes the end of an object"));
        }
        let page_size = self.pages.page_size;
        while !buffer.is_empty() {
            let within = (offset % page_size as u64) as usize;
            let pages = &self.data_pages[(offset / page_size as u64) as usize..];
            let pages = &pages[..(within + buffer.len()).div_ceil(page_size)];
            let run = 1 + pages.windows(2).take_while(|pair| pair[0].checked_add(1) == Some(pair[1])).count();
            let (head, tail) = buffer.split_at_mut(buffer.len().min(run * page_size - within));
            self.pages.read(pages[0], within, head)?;
            offset += head.len() as u64;
            buffer = tail;
        }
        Ok(())
    }

    pub fn read_all(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length as usize];
        self.read(0, &mut bytes)?;
        Ok(bytes)
    }

    /// The bytes of the chain that starts at block `first`: all of them, or at least `enough`.
    pub fn read_chain(&self, first: u32, enough: Option<usize>) -> Result<Vec<u8>> {
        let mut value = Vec::new();
        let mut window = Window::default();
        // Brent's method finds a cycle without remembering the blocks.
        let (mut marked, mut steps) = (0, 0_u64);
        let mut number = first;
        while number != 0 && enough.is_none_or(|enough| value.len() < enough) {
            if number == marked {
                return Err(corrupt(format!("the chain of blob blocks from block {first} is cyclic")));
            }
            steps += 1;
            if steps.is_power_of_two() {
                marked = number;
            }
            let block = window.block(self, number)?;
            let data = block[BLOCK_HEADER..].get(..u16::from_le_bytes([block[4], block[5]]).into());
            value.extend_from_slice(data.ok_or_else(|| corrupt(format!("blob block {number} is overfull")))?);
            number = u32_at(block, 0);
        }
        Ok(value)
    }
}

#[derive(Default)]
struct Window {
    start: u64,
    bytes: Vec<u8>,
}

impl Window {
    fn block(&mut self, object: &Object, number: u32) -> Result<&[u8]> {
        let offset = u64::from(number) * BLOCK as u64;
        let end = self.start + self.bytes.len() as u64;
        if !(self.start..end).contains(&offset) {
            let wanted = if offset == end { (2 * self.bytes.len()).min(MAX_WINDOW) } else { MIN_WINDOW };
            let length = object.length.saturating_sub(offset).min(wanted as u64) as usize / BLOCK * BLOCK;
            if length == 0 {
                return Err(corrupt(format!("blob block {number} lies past the end of its object")));
            }
            self.bytes.resize(length, 0);
            self.start = offset;
            object.read(offset, &mut self.bytes)?;
        }
        Ok(&self.bytes[(offset - self.start) as usize..][..BLOCK])
    }
}
