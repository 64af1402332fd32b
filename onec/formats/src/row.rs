//! Rows of the system tables: small named files, raw-deflated and cut into parts.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use chrono::NaiveDateTime;
use flate2::{Compression, Decompress, FlushDecompress, Status};
use sha1::{Digest, Sha1};

use crate::{BOM, Error, Result};

/// The platform cuts a stored value into parts of this many bytes.
pub const PART_SIZE: usize = 10_000_000;

/// The most that [`inflate`] makes of one row.
pub const MAX_INFLATED: usize = 256 << 20;

/// A system table that stores named files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RowTable {
    Config,
    ConfigSave,
    ConfigCas,
    ConfigCasSave,
    Params,
    Files,
    DepotFiles,
}

impl RowTable {
    pub const ALL: [Self; 7] = [
        Self::Config,
        Self::ConfigSave,
        Self::ConfigCas,
        Self::ConfigCasSave,
        Self::Params,
        Self::Files,
        Self::DepotFiles,
    ];

    /// The name as SQL Server spells it. PostgreSQL has it in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Config => "Config",
            Self::ConfigSave => "ConfigSave",
            Self::ConfigCas => "ConfigCAS",
            Self::ConfigCasSave => "ConfigCASSave",
            Self::Params => "Params",
            Self::Files => "Files",
            Self::DepotFiles => "DepotFiles",
        }
    }
}

impl fmt::Display for RowTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A row as a listing shows it, without its bytes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RowInfo {
    pub name: String,
    /// `DataSize`: the stored length of all parts together.
    pub size: u64,
    /// `Modified`, in the writer's local time. `None` is the empty date.
    pub modified: Option<NaiveDateTime>,
}

/// The SHA-1 of a row's stored (deflated) bytes. In lower-case hex it is the row's name in `ConfigCAS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowHash(pub [u8; 20]);

impl RowHash {
    pub fn of(stored: &[u8]) -> Self {
        Self(Sha1::digest(stored).into())
    }
}

impl fmt::Display for RowHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// The content of a stored row, up to [`MAX_INFLATED`] bytes.
pub fn inflate(stored: &[u8]) -> Result<Cow<'_, [u8]>> {
    inflate_within(stored, MAX_INFLATED)
}

/// The content of a stored row. An empty row and one that starts with the BOM are not compressed.
pub fn inflate_within(stored: &[u8], limit: usize) -> Result<Cow<'_, [u8]>> {
    if stored.is_empty() || stored.starts_with(BOM) {
        return Ok(Cow::Borrowed(stored));
    }
    let mut decoder = Decompress::new(false);
    let mut content = Vec::new();
    loop {
        let room = limit.saturating_add(1) - content.len();
        content.reserve_exact(content.len().max(stored.len().saturating_mul(6)).max(1024).min(room));
        let rest = &stored[decoder.total_in() as usize..];
        let status = decoder
            .decompress_vec(rest, &mut content, FlushDecompress::None)
            .map_err(|error| Error::Deflate(error.to_string()))?;
        if content.len() > limit {
            return Err(Error::TooLarge { limit });
        }
        if status == Status::StreamEnd {
            return Ok(Cow::Owned(content));
        }
        if content.len() < content.capacity() {
            return Err(Error::Deflate("the stream is cut short".into()));
        }
    }
}

/// The stored form of `content`: raw deflate, with no zlib header.
pub fn deflate(content: &[u8]) -> Vec<u8> {
    // A large base's `versions` has megabytes of random digits, in which a longer search finds nothing.
    let level = if content.len() < 1 << 20 { Compression::default() } else { Compression::new(2) };
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), level);
    encoder.write_all(content).and_then(|()| encoder.finish()).expect("writing to a vector cannot fail")
}

/// Joins `(PartNo, bytes)` pairs, given in any order, and checks them against the row's `DataSize`.
pub fn join_parts(mut parts: Vec<(u32, Vec<u8>)>, size: u64) -> Result<Vec<u8>> {
    parts.sort_by_key(|(number, _)| *number);
    if let Some((expected, _)) = (0..).zip(&parts).find(|(expected, (number, _))| expected != number) {
        return Err(Error::Parts(format!("part {expected} is missing or repeated")));
    }
    let total: usize = parts.iter().map(|(_, bytes)| bytes.len()).sum();
    if total as u64 != size {
        return Err(Error::Parts(format!("they hold {total} bytes, but DataSize is {size}")));
    }
    let mut parts = parts.into_iter().map(|(_, bytes)| bytes);
    let mut joined = parts.next().unwrap_or_default();
    joined.reserve_exact(total - joined.len());
    parts.for_each(|bytes| joined.extend(bytes));
    Ok(joined)
}

/// The `(PartNo, bytes)` pairs in which the platform would store a value. An empty value has one empty part.
pub fn split_parts(stored: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    (0..).zip(stored.chunks(PART_SIZE).chain(stored.is_empty().then_some(stored)))
}
