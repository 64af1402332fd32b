//! Sources that are files and not infobases: Designer dumps, `v8project.yaml`, and `.cf`, `.cfe`, `.epf`, `.erf`.
//!
//! They have no tables. Each of their sets offers its files as the rows of one layer, so that snapshots cache and
//! refresh them as they do a base's.

mod package;
mod project;
mod store;
mod tree;
mod watch;

use std::path::Path;
use std::sync::Arc;

use onegate_formats::{LayerIndex, RowRef, RowTable, RowVersion};
use onegate_metadata::{Format, Listed};
use uuid::Uuid;

pub(crate) use self::package::root_row;
pub(crate) use self::project::recognise;
pub(crate) use self::store::open;
pub(crate) use self::tree::Stamp;
use crate::{Error, Result, Token};

/// One set of a source of files, as it is now.
#[derive(Debug, Clone)]
pub struct FileSet {
    pub name: String,
    pub role: SetRole,
    /// The set's folder or file from the source's own folder, with `/`; empty when that is the folder itself.
    pub location: String,
    pub files: Result<Arc<Files>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SetRole {
    Main,
    Extension,
    /// External reports and data processors.
    External,
}

#[derive(Debug)]
pub struct Files {
    pub format: Format,
    pub rows: LayerIndex,
    pub root: RootRow,
    /// Moves when any of the files does.
    pub token: Token,
    /// Paths that were not looked into, each with the reason.
    pub skipped: Vec<(String, String)>,
    /// The folders whose modules and other bodies the source cannot supply. An empty one is all of them.
    pub lacking: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RootRow {
    Named(String),
    /// External reports and data processors have no root; these are their descriptors.
    External(Vec<Listed>),
}

/// The row for a file. Its name leads back to the set.
pub(crate) fn row(set: &str, path: &str, version: u128) -> RowRef {
    let (name, version) = (format!("{set}:{path}").into(), RowVersion::Guid(Uuid::from_u128(version)));
    RowRef { table: RowTable::Config, name, version, size: None, modified: None }
}

/// A repository that was cloned without Git LFS has such a stub in place of each binary file.
fn is_lfs_pointer(content: &[u8]) -> bool {
    content.starts_with(b"version https://git-lfs.")
}

const LFS_POINTER: &str = "it is a Git LFS pointer; run `git lfs pull`";

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::BadFile { path: path.display().to_string(), cause: cause.to_string() }
}
