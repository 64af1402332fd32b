//! The file infobase `1Cv8.1CD`, formats 8.2.14 and 8.3.8, read through positioned reads.
//!
//! The platform may write while we read, so every page number and length is checked. A caller that needs a
//! consistent view compares [`Database::table_stamp`] before and after.

mod indexes;
mod named;
mod object;
mod reader;
mod table;
mod tree;
mod value;

use std::io;
use std::sync::Arc;

use foldhash::HashMap;

pub use indexes::{Indexes, Wanted};
pub use named::{Fields, NamedValues};
use object::{Object, Pages, u32_at};
pub use reader::{Record, Scan, TableReader};
pub use table::{Field, FieldType, Table};
pub use value::{BlobRef, Date, Number, Utf16, Value};

const SIGNATURE: &[u8] = b"1CDBMSV8";
const HEADER_LENGTH: usize = 24;
const ROOT_PAGE: u32 = 2;
const LOCALE_LENGTH: usize = 32;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the file is not a 1C file infobase: it does not start with 1CDBMSV8")]
    Foreign,
    #[error("the file has format {0}, and only 8.2.14 and 8.3.8 are read; convert it with the platform's cnvdbfl")]
    Format(String),
    #[error("the file is truncated: it has {actual} bytes of {expected}")]
    Truncated { actual: u64, expected: u64 },
    #[error("the file is corrupt: {0}")]
    Corrupt(String),
    #[error("table {table} cannot be read: {problem}")]
    Table { table: String, problem: String },
    #[error("cannot read the file: {0}")]
    Io(#[from] io::Error),
}

fn corrupt(problem: impl Into<String>) -> Error {
    Error::Corrupt(problem.into())
}

/// Bytes that can be read at any offset, from several threads.
pub trait ReadAt: Send + Sync {
    /// Fills `buffer`, or fails with [`io::ErrorKind::UnexpectedEof`].
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    /// The present length in bytes.
    fn size(&self) -> io::Result<u64>;
}

impl ReadAt for Vec<u8> {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let bytes = usize::try_from(offset).ok().and_then(|offset| self.get(offset..)?.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    V8_2_14,
    V8_3_8,
}

/// An open file with the descriptions of its tables. They change only when the base is restructured.
pub struct Database {
    pages: Pages,
    locale: String,
    tables: Vec<Table>,
    by_name: HashMap<String, usize>,
}

impl Database {
    pub fn open(source: Arc<dyn ReadAt>) -> Result<Self> {
        let pages = read_header(source)?;
        let root = Object::open(&pages, ROOT_PAGE)?;
        let content = match pages.format {
            Format::V8_2_14 => root.read_all()?,
            Format::V8_3_8 => root.read_chain(1, None)?,
        };
        let cut = || corrupt("the list of tables is cut short");
        let (head, pointers) = content.split_at_checked(LOCALE_LENGTH + 4).ok_or_else(cut)?;
        let pointers = pointers.as_chunks::<4>().0.get(..u32_at(head, LOCALE_LENGTH) as usize).ok_or_else(cut)?;
        let mut unread = pages.source.size()?;
        let mut tables = Vec::new();
        for pointer in pointers.iter().copied().map(u32::from_le_bytes) {
            let description = match pages.format {
                Format::V8_2_14 => Utf16(&Object::open(&pages, pointer)?.read_all()?).to_string().into_bytes(),
                Format::V8_3_8 => root.read_chain(pointer, None)?,
            };
            unread =
                unread.checked_sub(description.len() as u64).ok_or_else(|| corrupt("table descriptions overlap"))?;
            tables.push(Table::parse(&description)?);
        }
        let locale = String::from_utf8_lossy(&head[..LOCALE_LENGTH]).trim_end_matches('\0').to_owned();
        let by_name = tables.iter().map(|table| table.name.to_ascii_uppercase()).zip(0..).collect();
        Ok(Self { pages, locale, tables, by_name })
    }

    pub fn format(&self) -> Format {
        self.pages.format
    }

    pub fn locale(&self) -> &str {
        &self.locale
    }

    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Finds a table whatever the letter case.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.by_name.get(&name.to_ascii_uppercase()).map(|index| &self.tables[*index])
    }

    /// Reads the table's page lists as they are now. Take a new reader to see records added later.
    pub fn reader(&self, table: &Table) -> Result<TableReader> {
        TableReader::open(&self.pages, table)
    }

    /// The indexes of the table that `reader` reads.
    pub fn indexes(&self, table: &Table, reader: &TableReader) -> Indexes {
        Indexes::new(&self.pages, table, reader.clone())
    }

    /// The bytes that the table's records with their blobs take, and those of its indexes. Free room counts.
    pub fn table_bytes(&self, table: &Table) -> Result<(u64, u64)> {
        let length = |page| Object::open(&self.pages, page).map(|object| object.length);
        Ok((length(table.records_page)? + length(table.blobs_page)?, length(table.indexes_page)?))
    }

    /// The headers of the table's record, blob and index objects. Their lengths and counters move when it is written.
    pub fn table_stamp(&self, table: &Table) -> Result<Vec<u8>> {
        let header = |page| self.pages.object_header(page);
        // A damaged index must not keep the table from being read.
        let indexes = header(table.indexes_page).unwrap_or_default();
        Ok([header(table.records_page)?, header(table.blobs_page)?, indexes].concat())
    }

    /// The header of the root object, which moves when tables are added or replaced. Open the file again then.
    pub fn root_stamp(&self) -> Result<Vec<u8>> {
        Ok(self.pages.object_header(ROOT_PAGE)?.to_vec())
    }
}

fn read_header(source: Arc<dyn ReadAt>) -> Result<Pages> {
    let actual = source.size()?;
    let mut header = [0; HEADER_LENGTH];
    source.read_exact_at(&mut header[..actual.min(HEADER_LENGTH as u64) as usize], 0)?;
    if !header.starts_with(SIGNATURE) {
        return Err(Error::Foreign);
    }
    if actual < HEADER_LENGTH as u64 {
        return Err(Error::Truncated { actual, expected: HEADER_LENGTH as u64 });
    }
    let (format, page_size) = match [header[8], header[9], header[10]] {
        [8, 2, 14] => (Format::V8_2_14, 4096),
        [8, 3, 8] => (Format::V8_3_8, u32_at(&header, 20)),
        [major, minor, release] => return Err(Error::Format(format!("{major}.{minor}.{release}"))),
    };
    if !page_size.is_power_of_two() || !(4096..=65536).contains(&page_size) {
        return Err(corrupt(format!("its page size is {page_size}")));
    }
    let expected = u64::from(u32_at(&header, 12)) * u64::from(page_size);
    if actual < expected {
        return Err(Error::Truncated { actual, expected });
    }
    Ok(Pages { source, format, page_size: page_size as usize })
}
