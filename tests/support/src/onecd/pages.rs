//! The pages of a 1CD file and the objects that they make up.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};

use super::Format;

const PAGE_LIST_OFFSET: usize = 24;
const BLOCK_SIZE: usize = 256;
const BLOCK_PAYLOAD: usize = 250;
const ROOT_PAGE: u32 = 2;

pub struct Pages {
    file: BufWriter<File>,
    pub format: Format,
    count: u32,
}

impl Pages {
    /// Leaves room for the file header, the list of free pages and the root's header.
    pub fn new(file: File, format: Format) -> Self {
        let mut pages = Self { file: BufWriter::with_capacity(1 << 20, file), format, count: 0 };
        pages.append(&[]);
        pages.append(if format == Format::Old { b"1CDBOBV8" } else { b"\x1c\xff" });
        pages.append(&[]);
        pages
    }

    pub fn size(&self) -> usize {
        match self.format {
            Format::Old => 4096,
            Format::New { page_size } => page_size,
        }
    }

    pub fn append(&mut self, content: &[u8]) -> u32 {
        let padding = vec![0; self.size().checked_sub(content.len()).expect("the object is too large for the format")];
        self.file.write_all(content).and_then(|()| self.file.write_all(&padding)).expect("the file can be written");
        self.count += 1;
        self.count - 1
    }

    pub fn finish(mut self, root_header: &[u8]) {
        let (version, page_size) =
            if self.format == Format::Old { ([8, 2, 14, 0], 0) } else { ([8, 3, 8, 0], self.size()) };
        let header = [b"1CDBMSV8".as_slice(), &version, &numbers(&[self.count, 1, page_size as u32])].concat();
        for (page, content) in [(0, header.as_slice()), (ROOT_PAGE, root_header)] {
            let written = self.file.seek(SeekFrom::Start(u64::from(page) * self.size() as u64));
            written.and_then(|_| self.file.write_all(content)).expect("the file can be written");
        }
        self.file.flush().expect("the file can be written");
    }
}

pub fn numbers(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// An internal file. It holds one page in memory, so several can grow side by side.
#[derive(Default)]
pub struct Object {
    pending: Vec<u8>,
    data_pages: Vec<u32>,
    length: u64,
}

impl Object {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn write(&mut self, pages: &mut Pages, mut bytes: &[u8]) {
        self.length += bytes.len() as u64;
        while let Some((head, rest)) = bytes.split_at_checked(pages.size() - self.pending.len()) {
            self.pending.extend(head);
            self.data_pages.push(pages.append(&self.pending));
            self.pending.clear();
            bytes = rest;
        }
        self.pending.extend(bytes);
    }

    /// Writes a value as a chain of blob blocks and gives its first block.
    pub fn write_blob(&mut self, pages: &mut Pages, value: &[u8]) -> u32 {
        if self.is_empty() {
            self.write(pages, &[0; BLOCK_SIZE]);
        }
        let first = (self.length / BLOCK_SIZE as u64) as u32;
        let end = first + blocks(value.len());
        for (next, part) in (first + 1..).zip(value.chunks(BLOCK_PAYLOAD)) {
            let mut block = [0; BLOCK_SIZE];
            block[..4].copy_from_slice(&if next == end { 0 } else { next }.to_le_bytes());
            block[4] = part.len() as u8;
            block[6..][..part.len()].copy_from_slice(part);
            self.write(pages, &block);
        }
        first
    }

    /// Writes the rest of the object and gives its header page.
    pub fn finish(self, pages: &mut Pages) -> u32 {
        let header = self.into_header(pages);
        pages.append(&header)
    }

    /// Writes the rest of the object but for its header.
    pub fn into_header(mut self, pages: &mut Pages) -> Vec<u8> {
        if !self.pending.is_empty() {
            self.data_pages.push(pages.append(&self.pending));
        }
        let per_page = pages.size() / 4;
        if pages.format == Format::Old {
            let allocate = |list: &[u32]| pages.append(&numbers(&[&[list.len() as u32], list].concat()));
            let list: Vec<_> = self.data_pages.chunks(per_page - 1).map(allocate).collect();
            return [b"1CDBOBV8".as_slice(), &numbers(&[self.length as u32, 1, 0, 0]), &numbers(&list)].concat();
        }
        let is_indirect = self.data_pages.len() > per_page - PAGE_LIST_OFFSET / 4;
        if is_indirect {
            self.data_pages = self.data_pages.chunks(per_page).map(|list| pages.append(&numbers(list))).collect();
        }
        let signature = [0x1c, 0xfd, u8::from(is_indirect), 0];
        [signature.as_slice(), &numbers(&[1, 0, 0]), &self.length.to_le_bytes(), &numbers(&self.data_pages)].concat()
    }
}

/// How many blob blocks a value of this length takes.
pub fn blocks(length: usize) -> u32 {
    length.div_ceil(BLOCK_PAYLOAD) as u32
}
