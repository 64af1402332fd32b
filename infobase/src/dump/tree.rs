//! The listing of a dump's folder, kept current by looking again only where something happened.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use onegate_formats::{BOM, LayerIndex, RowRef, row};
use onegate_metadata::xml::{ROOT_FILE, path_key};
use onegate_metadata::{Format, Kind, Listed};
use xxhash_rust::xxh3::xxh3_128;

use super::project::folder_of;
use super::watch::{Change, Watcher};
use super::{Files, LFS_POINTER, RootRow, is_lfs_pointer};
use crate::Token;

/// File systems round times, FAT to two seconds, so two writes within this span can leave the same stamp.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

/// What tells that a file changed without reading it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// On Unix, the inode and the time of its last change, which a copy that keeps dates cannot keep.
    inode: (u64, i64, i64),
}

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (found.ino(), found.ctime(), found.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = Default::default();
        Self { length: found.len(), modified: found.modified().ok(), inode }
    }

    pub fn is_recent(&self, now: SystemTime) -> bool {
        let distance = |modified| now.duration_since(modified).unwrap_or_else(|ahead| ahead.duration());
        self.modified.is_some_and(|modified| distance(modified) < CLOCK_GRAIN)
    }
}

#[derive(Clone)]
struct File {
    key: Arc<str>,
    row: RowRef,
    stamp: Stamp,
    /// The hash of its content, for as long as its stamp is too recent to be trusted.
    unsettled: Option<u128>,
}

#[derive(Default)]
struct Folder {
    files: Vec<File>,
    folders: Vec<String>,
    skipped: Vec<(String, String)>,
}

pub(super) struct Tree {
    set: String,
    pub root: PathBuf,
    /// It holds external objects, so its top level is their descriptors and folders.
    external: bool,
    /// The one external object that is served, by the stem of its descriptor.
    only: Option<String>,
    /// By path from the root: empty, or ending in `/`.
    folders: BTreeMap<String, Folder>,
    watcher: Option<Watcher>,
    files: Option<Arc<Files>>,
}

impl Tree {
    /// `path` is a folder, or the descriptor of one external object.
    pub fn new(set: &str, path: &Path, external: bool) -> Self {
        let only = path.file_stem().filter(|_| path.is_file()).map(|stem| stem.to_string_lossy().into_owned());
        let root = if only.is_some() { folder_of(path) } else { path.to_owned() };
        let watcher = Watcher::new(&root);
        Self { set: set.to_owned(), root, external, only, folders: BTreeMap::new(), watcher, files: None }
    }

    /// The files as they are now. `rescan` looks at all of them, whatever the system has reported.
    pub fn files(&mut self, rescan: bool) -> Arc<Files> {
        let reported = self.watcher.as_mut().and_then(Watcher::changes).filter(|_| !rescan && self.files.is_some());
        let changes = reported.unwrap_or_else(|| vec![Change { folder: String::new(), deep: true }]);
        let mut moved = false;
        for change in changes {
            moved |= self.look_again(change);
        }
        let kept = self.files.take().filter(|_| !moved);
        let files = kept.unwrap_or_else(|| Arc::new(self.index()));
        self.files.insert(files).clone()
    }

    /// Whether the Designer wrote it in the plain format, with names such as `Language.Русский.xml`.
    pub fn is_flat(&self) -> bool {
        let mut top = self.folders.get("").into_iter().flat_map(|top| &top.files);
        !self.external && top.any(|file| file.key.starts_with("language.") && file.key.matches('.').count() > 1)
    }

    /// Lists a folder, and below it what is new or, if `deep`, everything. Answers whether anything differs.
    fn look_again(&mut self, Change { folder, deep }: Change) -> bool {
        let (mut level, mut moved) = (vec![folder], false);
        // A folder that is not among its parent's is no part of the dump, or its parent is looked at next.
        level.retain(|path| path.is_empty() || self.folders.contains_key(path));
        while !level.is_empty() {
            if self.watcher.as_mut().is_some_and(|watcher| !level.iter().all(|path| watcher.watch(path))) {
                self.watcher = None;
            }
            let listed = onegate_work::map(&level, |path| self.list(path));
            for (path, folder) in std::mem::take(&mut level).into_iter().zip(listed) {
                level.extend(folder.folders.iter().filter(|each| deep || !self.folders.contains_key(*each)).cloned());
                moved |= self.replace(path, folder);
            }
        }
        moved
    }

    fn replace(&mut self, path: String, folder: Folder) -> bool {
        let earlier = self.folders.remove(&path).unwrap_or_default();
        for gone in earlier.folders.iter().filter(|each| folder.folders.binary_search(each).is_err()) {
            let below = self.folders.range(gone.clone()..).map(|(path, _)| path);
            let below: Vec<String> = below.take_while(|path| path.starts_with(gone)).cloned().collect();
            below.iter().for_each(|path| drop(self.folders.remove(path)));
        }
        let same_files = earlier.files.iter().map(|file| &file.row).eq(folder.files.iter().map(|file| &file.row));
        let moved = !same_files || earlier.folders != folder.folders || earlier.skipped != folder.skipped;
        self.folders.insert(path, folder);
        moved
    }

    fn list(&self, path: &str) -> Folder {
        let mut folder = Folder::default();
        match self.fill(path, &mut folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                folder.skipped.push((path.to_owned(), error.to_string()))
            }
            _ => {}
        }
        folder.files.sort_unstable_by(|left, right| left.row.name.cmp(&right.row.name));
        folder.folders.sort_unstable();
        folder.skipped.sort_unstable();
        folder
    }

    fn fill(&self, path: &str, folder: &mut Folder) -> io::Result<()> {
        let known = self.folders.get(path).into_iter().flat_map(|known| &known.files);
        let known: HashMap<&str, &File> = known.map(|file| (&file.row.name[self.set.len() + 1..], file)).collect();
        let now = SystemTime::now();
        for entry in fs::read_dir(self.root.join(path))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
            let (as_file, as_folder) = (self.wants_file(path, &name), self.wants_folder(path, &name));
            let full = format!("{path}{name}");
            if kind.is_symlink() && (as_file || as_folder) {
                // A link in someone's repository could lead to any file of this machine.
                folder.skipped.push((full, "it is a symbolic link, and those are not followed".to_owned()));
            } else if kind.is_dir() && as_folder {
                folder.folders.push(full + "/");
            } else if kind.is_file() && as_file {
                match entry.metadata() {
                    Ok(found) => {
                        folder.files.push(self.file(&full, Stamp::of(&found), known.get(&*full).copied(), now))
                    }
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => folder.skipped.push((full, error.to_string())),
                }
            }
        }
        Ok(())
    }

    fn file(&self, path: &str, stamp: Stamp, known: Option<&File>, now: SystemTime) -> File {
        let known = known.filter(|known| known.stamp == stamp);
        let in_doubt = known.map_or_else(|| stamp.is_recent(now), |known| known.unsettled.is_some());
        let hash = in_doubt.then(|| read_file(&self.root.join(path)).map_or(0, |content| xxh3_128(&content)));
        let unsettled = hash.filter(|_| stamp.is_recent(now));
        match known.filter(|known| known.unsettled == hash) {
            Some(same) => File { unsettled, ..same.clone() },
            None => {
                // A module without source is `Module.bin`, in the place of `Module.bsl`.
                let logical = path.strip_suffix("Module.bin").map(|head| format!("{head}Module.bsl"));
                let key = path_key(logical.as_deref().unwrap_or(path)).into();
                File { key, row: super::row(&self.set, path, Token::of((stamp, hash)).into()), stamp, unsettled }
            }
        }
    }

    fn wants_file(&self, folder: &str, name: &str) -> bool {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_read = match extension.to_ascii_lowercase().as_str() {
            "xml" | "bsl" | "html" => {
                !matches!(stem, "ConfigDumpInfo" | "CommandInterface" | "Picture") || self.names_objects(folder)
            }
            "bin" => matches!(stem, "Form" | "ParentConfigurations") || stem.ends_with("Module"),
            _ => false,
        };
        let is_chosen = !folder.is_empty() || self.only.as_ref().is_none_or(|only| only == stem);
        is_read && is_chosen && !name.starts_with('.')
    }

    /// Levels take turns: one has kinds and `Ext`, the next has the names of objects.
    fn names_objects(&self, folder: &str) -> bool {
        let on_odd_level = folder.matches('/').count() % 2 == 1;
        on_odd_level != self.external && folder != "Ext/" && !folder.ends_with("/Ext/")
    }

    fn wants_folder(&self, folder: &str, name: &str) -> bool {
        if folder.is_empty() && self.external {
            return self
                .only
                .as_ref()
                .map_or_else(|| self.root.join(format!("{name}.xml")).exists(), |only| only == name);
        }
        if self.names_objects(folder) {
            return !name.starts_with('.');
        }
        matches!(name, "Ext" | "Form" | "Help") || Kind::parse_plural(name).is_some_and(|kind| kind != Kind::Item)
    }

    fn index(&self) -> Files {
        let files = || self.folders.values().flat_map(|folder| &folder.files);
        let skipped: Vec<_> = self.folders.values().flat_map(|folder| &folder.skipped).cloned().collect();
        let top = self
            .folders
            .get("")
            .into_iter()
            .flat_map(|top| &top.files)
            .map(|file| &file.row.name[self.set.len() + 1..]);
        let descriptors = top.filter(|name| name.ends_with(".xml") && *name != "ConfigDumpInfo.xml");
        // A descriptor file names its own kind, whatever it is listed as.
        let listed = |name: &str| Listed { kind: Kind::ExternalDataProcessor, row: name.into() };
        Files {
            format: Format::Xml,
            root: if self.external {
                RootRow::External(descriptors.map(listed).collect())
            } else {
                RootRow::Named(ROOT_FILE.into())
            },
            token: Token::of((files().map(|file| &file.row).collect::<Vec<_>>(), &skipped)),
            rows: LayerIndex::of_files(files().map(|file| (file.key.clone(), file.row.clone())), Some(path_key)),
            skipped,
            lacking: Vec::new(),
        }
    }
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match fs::symlink_metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not a plain file")),
        found if found.len() > row::MAX_INFLATED as u64 => {
            Err(io::Error::other(format!("it is larger than the limit of {} bytes", row::MAX_INFLATED)))
        }
        _ => fs::read(path),
    }
}

/// A file in the form of a stored row, where text that starts with the BOM is not compressed.
pub(super) fn read_as_row(path: &Path) -> io::Result<Vec<u8>> {
    let content = read_file(path)?;
    if is_lfs_pointer(&content) {
        return Err(io::Error::other(LFS_POINTER));
    }
    Ok(match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("bin") => row::deflate(&content),
        _ if content.starts_with(BOM) => content,
        _ => [BOM, &content].concat(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Windows and network shares have no watcher, and the end-to-end tests run where there is one.
    #[test]
    fn a_tree_sees_each_change_with_or_without_a_watcher() {
        for watched in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let mut tree = Tree::new("main", folder.path(), false);
            tree.watcher = tree.watcher.take().filter(|_| watched);
            let name = "CommonModules/Цены/Ext/Module.bsl";
            let module = folder.path().join(name);
            let mut version = || tree.files(false).rows.get(name).map(|row| row.version);
            assert_eq!(version(), None);

            let mut seen = Vec::new();
            for text in ["А = 1;", "А = 2;", "А = 3;"] {
                fs::create_dir_all(module.parent().unwrap()).unwrap();
                fs::write(&module, text).unwrap();
                let now = version().unwrap();
                assert!(!seen.contains(&now));
                assert_eq!(version(), Some(now));
                seen.push(now);
                if text == "А = 2;" {
                    fs::remove_dir_all(folder.path().join("CommonModules")).unwrap();
                }
            }
            fs::rename(folder.path().join("CommonModules/Цены"), folder.path().join("CommonModules/Скидки")).unwrap();
            assert_eq!(version(), None);
            assert!(tree.files(false).rows.get("commonmodules/скидки/Ext/Module.bsl").is_some());
        }
    }
}
