//! A `.cf`, `.cfe`, `.epf` or `.erf`: one container whose entries are the rows that a base would hold.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use onegate_formats::container::{Container, is_container};
use onegate_formats::service::{self, ConfigInfo};
use onegate_formats::{LayerIndex, row};
use onegate_metadata::{Format, Listed, rows};
use xxhash_rust::xxh3::xxh3_128;

use super::tree::Stamp;
use super::{Files, LFS_POINTER, RootRow, is_lfs_pointer, unusable};
use crate::store::blocking::unreadable_file;
use crate::{Error, Result, Token};

/// The file is in memory while its directory is read, and not afterwards.
pub const MAX_PACKAGE_BYTES: u64 = 4 << 30;

pub(super) struct Package {
    path: PathBuf,
    stamp: Stamp,
    /// It was written so shortly before it was read that another write could leave the same stamp.
    unsettled: bool,
    entries: HashMap<String, Entry>,
    pub files: Arc<Files>,
}

enum Entry {
    InFile {
        offset: u64,
        length: usize,
        hash: u128,
    },
    /// Its blocks are scattered over the file.
    Held(Vec<u8>),
}

impl Package {
    pub fn open(set: &str, path: &Path) -> Result<Self> {
        let (now, found) = (SystemTime::now(), fs::metadata(path).map_err(|error| unreadable_file(path, error))?);
        if found.len() > MAX_PACKAGE_BYTES {
            return Err(Error::TooLarge { what: "the file", limit: MAX_PACKAGE_BYTES });
        }
        let bytes = fs::read(path).map_err(|error| unreadable_file(path, error))?;
        if !is_container(&bytes) {
            let cause =
                if is_lfs_pointer(&bytes) { LFS_POINTER } else { "it is not a file that 1C:Enterprise 8 saved" };
            return Err(unusable(path, cause));
        }
        let container = Container::parse(&bytes).map_err(|cause| unusable(path, cause))?;
        let root = root_row(&container).map_err(|cause| unusable(path, cause))?;
        let (mut entries, mut rows) = (HashMap::default(), Vec::new());
        for entry in container.entries {
            let hash = xxh3_128(&entry.data);
            rows.push((Arc::from(entry.name.to_lowercase()), super::row(set, &entry.name, hash)));
            let place = match entry.data {
                Cow::Borrowed(data) if !data.is_empty() => Entry::InFile {
                    offset: (data.as_ptr().addr() - bytes.as_ptr().addr()) as u64,
                    length: data.len(),
                    hash,
                },
                data => Entry::Held(data.into_owned()),
            };
            entries.insert(entry.name, place);
        }
        let token = Token::of(&rows);
        let files = Files {
            format: Format::Rows,
            rows: LayerIndex::of_files(rows, None),
            root,
            token,
            skipped: Vec::new(),
            lacking: Vec::new(),
        };
        let stamp = Stamp::of(&found);
        Ok(Self { path: path.to_owned(), unsettled: stamp.is_recent(now), stamp, entries, files: Arc::new(files) })
    }

    pub fn is_current(&self) -> bool {
        !self.unsettled && fs::metadata(&self.path).is_ok_and(|found| Stamp::of(&found) == self.stamp)
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        match self.entries.get(name).ok_or(io::ErrorKind::NotFound)? {
            Entry::Held(stored) => Ok(stored.clone()),
            Entry::InFile { offset, length, hash } => {
                let (mut file, mut stored) = (File::open(&self.path)?, vec![0; *length]);
                file.seek(SeekFrom::Start(*offset))?;
                file.read_exact(&mut stored)?;
                if xxh3_128(&stored) == *hash {
                    Ok(stored)
                } else {
                    Err(io::Error::other("it changed while it was read"))
                }
            }
        }
    }
}

pub(crate) fn root_row(container: &Container<'_>) -> onegate_formats::Result<RootRow> {
    let descriptor = match (container.get(service::ROOT), container.get(service::CONFIG_INFO)) {
        (Some(root), _) => service::root_descriptor(&row::inflate(root)?)?,
        (None, Some(index)) => ConfigInfo::parse(&row::inflate(index)?)?.descriptor,
        (None, None) => return Err(onegate_formats::Error::Container("it has neither `root` nor `configinfo`")),
    };
    let row = descriptor.to_string();
    let content = row::inflate(container.get(&row).unwrap_or_default())?;
    Ok(match rows::external_kind(&content) {
        Some(kind) => RootRow::External(vec![Listed { kind, row: row.into() }]),
        None => RootRow::Named(row),
    })
}
