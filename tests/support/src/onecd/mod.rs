//! Writes file infobases for tests. Their indexes lack the keys of strings, so the platform could not use them.

mod indexes;
mod pages;
mod records;

use std::borrow::Borrow;
use std::fs::File;
use std::path::Path;

use onegate_demo::{Infobase, Row, Table};

use indexes::Keys;
use pages::{Object, Pages, blocks, numbers};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// 8.2.14.
    Old,
    /// 8.3.8. An object gets a second level of pages past 4 MB with 4 KB pages, and past 16 MB with 8 KB pages.
    New { page_size: usize },
}

impl Format {
    pub const CURRENT: Self = Self::New { page_size: 8192 };
}

/// Streams tables to a file, and holds only their keys in memory.
pub struct Writer {
    pages: Pages,
    format: Format,
    descriptions: Vec<String>,
}

impl Writer {
    pub fn create(path: &Path, format: Format) -> Self {
        let file = File::create(path).expect("the file can be created");
        Self { pages: Pages::new(file, format), format, descriptions: Vec::new() }
    }

    /// Adds every table that a file base has, with stored rows cut into parts of this size.
    pub fn add_base(&mut self, base: &Infobase, part_size: usize) {
        for table in base.file_tables(part_size).iter().chain(&base.tables).filter(|table| table.name != "_YearOffset")
        {
            self.add_table(table, &table.rows);
        }
    }

    /// Adds a table with these rows in place of its own.
    pub fn add_table(&mut self, table: &Table, rows: impl IntoIterator<Item = impl Borrow<Row>>) {
        let (mut records, mut blobs) = (Object::default(), Object::default());
        let mut indexes = Vec::from_iter(table.indexes.iter().filter_map(|index| Keys::of(index, &table.columns)));
        for row in rows {
            indexes.iter_mut().for_each(|index| index.add(row.borrow()));
            let record =
                records::encode(&table.columns, row.borrow(), |value| blobs.write_blob(&mut self.pages, value));
            if records.is_empty() {
                // Record 0 heads the list of free records.
                records.write(&mut self.pages, &[vec![1], vec![0; record.len() - 1]].concat());
            }
            records.write(&mut self.pages, &record);
        }
        let records = records.finish(&mut self.pages);
        let blobs = if blobs.is_empty() { 0 } else { blobs.finish(&mut self.pages) };
        let listed: String = indexes.iter().map(Keys::description).collect();
        let indexes = if indexes.is_empty() { 0 } else { indexes::write(indexes, &mut self.pages) };
        let fields: Vec<_> = table.columns.iter().map(records::description).collect();
        self.descriptions.push(format!(
            "{{\"{}\",0,\n{{\"Fields\",\n{}\n}},\n{{\"Indexes\"{listed}}},\n{{\"Recordlock\",\"0\"}},\n{{\"Files\",{records},{blobs},{indexes}}}\n}}",
            table.name.to_uppercase(),
            fields.join(",\n"),
        ));
    }

    pub fn finish(mut self) {
        let mut content = b"ru_RU".to_vec();
        content.resize(32, 0);
        content.extend(numbers(&[self.descriptions.len() as u32]));
        let mut root = Object::default();
        if self.format == Format::Old {
            for description in &self.descriptions {
                let mut object = Object::default();
                object.write(&mut self.pages, &records::utf16(description));
                content.extend(numbers(&[object.finish(&mut self.pages)]));
            }
            root.write(&mut self.pages, &content);
        } else {
            // The list of tables must start at block 1, so the places of the descriptions are worked out ahead.
            let mut block = 1 + blocks(content.len() + 4 * self.descriptions.len());
            for description in &self.descriptions {
                content.extend(numbers(&[block]));
                block += blocks(description.len());
            }
            for value in [content.as_slice()].into_iter().chain(self.descriptions.iter().map(String::as_bytes)) {
                root.write_blob(&mut self.pages, value);
            }
        }
        let header = root.into_header(&mut self.pages);
        self.pages.finish(&header);
    }
}
