//! The parts of one layer of one set, by key.

use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use onegate_formats::LayerIndex;
use onegate_infobase::Fingerprint;
use onegate_metadata::xml::path_key;
use onegate_metadata::{Format, Listed};

use crate::Part;
use crate::part::File;

/// A clone is cheap. The default is a layer with nothing in it.
#[derive(Debug, Clone, Default)]
pub struct PartIndex {
    root: Option<Root>,
    entries: Entries,
}

/// The descriptor from which all others are found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Root {
    Key(Arc<str>),
    /// External reports and data processors have no root; these are their descriptors.
    External(Arc<[Listed]>),
}

#[derive(Debug, Clone)]
enum Entries {
    Rows(LayerIndex),
    Files(Arc<Files>),
}

#[derive(Debug)]
pub(crate) struct Files {
    /// Of the descriptors, and so of the keys.
    pub format: Format,
    /// Paths are in the form of `path_key`, and the names of a container's entries in lower case.
    pub by_key: HashMap<Arc<str>, Arc<File>>,
    /// Moves when any of the files does.
    pub fingerprint: Fingerprint,
    /// The folders, sorted, whose modules and other bodies the source cannot supply. An empty one is all of them.
    pub lacking: Vec<String>,
}

impl Default for Entries {
    fn default() -> Self {
        Self::Rows(LayerIndex::default())
    }
}

impl PartIndex {
    pub(crate) fn of_rows(root: Root, rows: LayerIndex) -> Self {
        Self { root: Some(root), entries: Entries::Rows(rows) }
    }

    pub(crate) fn of_files(root: Root, files: Files) -> Self {
        Self { root: Some(root), entries: Entries::Files(files.into()) }
    }

    /// The format that makes its keys. A part may be in another, as a dump's module is under the agent's descriptors.
    pub fn format(&self) -> Format {
        self.files().map_or(Format::Rows, |files| files.format)
    }

    /// `None` for a layer that was never applied or saved.
    pub fn root(&self) -> Option<&Root> {
        self.root.as_ref()
    }

    pub fn get(&self, key: &str) -> Option<Part> {
        match &self.entries {
            Entries::Rows(rows) => rows.get(key).cloned().map(Part::from),
            Entries::Files(files) => files.get(key).cloned().map(Part::from),
        }
    }

    /// Whether `key` gives the same version in both, or none in either.
    pub fn has_same_part(&self, other: &Self, key: &str) -> bool {
        match (&self.entries, &other.entries) {
            (Entries::Rows(own), Entries::Rows(other)) => own.has_same_row(other, key),
            (Entries::Files(own), Entries::Files(other)) => {
                own.fingerprint == other.fingerprint || own.get(key) == other.get(key)
            }
            _ => false,
        }
    }

    /// The keys that give another version in `other`, sorted; `None` where only a pass over all parts could tell.
    pub fn changed_keys(&self, other: &Self) -> Option<Vec<Arc<str>>> {
        match (&self.entries, &other.entries) {
            (Entries::Rows(own), Entries::Rows(other)) => Some(own.changed_names(other)),
            (Entries::Files(own), Entries::Files(other)) if own.fingerprint == other.fingerprint => Some(Vec::new()),
            _ => None,
        }
    }

    /// Whether the source would have this part if it existed. If not, its absence says nothing.
    pub fn supplies(&self, key: &str) -> bool {
        let Some(lacking) = self.files().map(|files| &files.lacking).filter(|lacking| !lacking.is_empty()) else {
            return true;
        };
        let mut folders = [0].into_iter().chain(key.match_indices('/').map(|(at, _)| at + 1)).map(|end| &key[..end]);
        !folders.any(|folder| lacking.binary_search_by(|each| (**each).cmp(folder)).is_ok())
    }

    /// The database rows behind it, for the writer and for what is staged. A layer of files has none.
    pub fn stored_rows(&self) -> &LayerIndex {
        static NONE: LazyLock<LayerIndex> = LazyLock::new(LayerIndex::default);
        match &self.entries {
            Entries::Rows(rows) => rows,
            Entries::Files(_) => &NONE,
        }
    }

    pub(crate) fn files(&self) -> Option<&Arc<Files>> {
        if let Entries::Files(files) = &self.entries { Some(files) } else { None }
    }

    /// A database's layers have their fingerprints in its probe.
    pub(crate) fn fingerprint(&self) -> Option<Fingerprint> {
        self.files().map(|files| files.fingerprint)
    }
}

impl Files {
    pub fn get(&self, key: &str) -> Option<&Arc<File>> {
        if self.format.keys_are_ids() { self.by_key.get(key) } else { self.by_key.get(path_key(key).as_str()) }
    }
}
