//! The listing of the folder of a dump or an EDT project, kept current by looking again only where something happened.

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use foldhash::HashMap;
use onegate_formats::row;
use onegate_infobase::Fingerprint;
use onegate_metadata::edt::UNKNOWN_FOLDER;
use xxhash_rust::xxh3::xxh3_128;

use super::layout::Layout;
use super::project::folder_of;
use super::watch::{Change, Watcher};
use super::{LFS_POINTER, Stamp, is_lfs_pointer};
use crate::index::Files;
use crate::part::{File, Kept};
use crate::{PartIndex, SetFiles};

#[derive(Clone)]
struct Entry {
    key: Arc<str>,
    file: Arc<File>,
    stamp: Stamp,
    /// The hash of its content, for as long as its stamp is too recent to be trusted.
    unsettled: Option<u128>,
}

#[derive(Default)]
struct Folder {
    files: Vec<Entry>,
    /// Of the files' fingerprints.
    sum: u128,
    folders: Vec<String>,
    skipped: Vec<(String, String)>,
}

/// What a look has found to differ.
#[derive(Default)]
struct Moved {
    /// A file or a folder has come or gone.
    names: bool,
    /// Each with its key.
    files: Vec<(Arc<str>, Arc<File>)>,
}

pub(super) struct Dump {
    root: Arc<Path>,
    /// Goes into versions, since two sets of a project may have a file of the same path, size and time.
    relative: String,
    pub layout: Layout,
    /// The one external object that is served, by the stem of its descriptor.
    only: Option<String>,
    /// By path from the root: empty, or ending in `/`.
    folders: HashMap<String, Folder>,
    /// Of the folders' own sums, so that a change of one does not visit the others.
    sum: u128,
    watcher: Option<Watcher>,
    index: Option<PartIndex>,
    /// The paths that were not looked into, each with the reason.
    pub skipped: Vec<(String, String)>,
}

impl Dump {
    /// Its path is a folder, or the descriptor of one external object.
    pub fn new(SetFiles { path, relative }: &SetFiles, layout: Layout) -> Self {
        let only = path.is_file().then(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let root = if only.is_some() { folder_of(path) } else { path.to_owned() };
        let watcher = Watcher::new(&root);
        Self {
            root: root.into(),
            relative: relative.clone(),
            layout,
            only,
            folders: HashMap::default(),
            sum: 0,
            watcher,
            index: None,
            skipped: Vec::new(),
        }
    }

    /// The files as they are now. `rescan` looks at all of them, whatever the system has reported.
    pub fn parts(&mut self, rescan: bool) -> PartIndex {
        let reported = self.watcher.as_mut().and_then(Watcher::changes);
        let reported = if rescan || self.index.is_none() { None } else { reported };
        let changes = reported.unwrap_or_else(|| vec![Change { folder: String::new(), deep: true }]);
        let mut moved = Moved::default();
        changes.into_iter().for_each(|change| self.look_again(change, &mut moved));
        let index = match &self.index {
            Some(index) if !moved.names && moved.files.is_empty() => return index.clone(),
            Some(index) if !moved.names => index.with_versions(&moved.files, self.fingerprint()),
            _ => {
                self.skipped = self.folders.values().flat_map(|folder| &folder.skipped).cloned().collect();
                self.skipped.sort_unstable();
                self.index()
            }
        };
        self.index.insert(index).clone()
    }

    /// Whether the Designer wrote it in the plain format, with names such as `Language.Русский.xml`.
    pub fn is_flat(&self) -> bool {
        let mut top = self.folders.get("").into_iter().flat_map(|top| &top.files);
        self.layout == Layout::Dump
            && top.any(|file| file.key.starts_with("language.") && file.key.matches('.').count() > 1)
    }

    /// Lists a folder, and below it what is new or, if `deep`, everything.
    fn look_again(&mut self, Change { folder, deep }: Change, moved: &mut Moved) {
        let mut level = vec![folder];
        // A folder that is not among its parent's is no part of the dump, or its parent is looked at next.
        level.retain(|path| path.is_empty() || self.folders.contains_key(path));
        while !level.is_empty() {
            let is_watched = |path: &str| self.watcher.as_ref().is_some_and(|watcher| watcher.watch(path));
            let listed = onegate_work::map(&level, |path| (is_watched(path), self.list(path)));
            for (path, (is_watched, folder)) in std::mem::take(&mut level).into_iter().zip(listed) {
                self.watcher.take_if(|_| !is_watched);
                level.extend(folder.folders.iter().filter(|each| deep || !self.folders.contains_key(*each)).cloned());
                self.replace(path, folder, moved);
            }
        }
    }

    fn replace(&mut self, path: String, folder: Folder, moved: &mut Moved) {
        let earlier = self.take(&path);
        let mut gone =
            Vec::from_iter(earlier.folders.iter().filter(|each| folder.folders.binary_search(each).is_err()).cloned());
        while let Some(path) = gone.pop() {
            gone.extend(self.take(&path).folders);
        }
        let same_names = earlier.files.iter().map(|it| &it.file.name).eq(folder.files.iter().map(|it| &it.file.name));
        moved.names |= !same_names || earlier.folders != folder.folders || earlier.skipped != folder.skipped;
        let edited = earlier.files.iter().zip(&folder.files).filter(|(old, new)| old.file != new.file);
        moved.files.extend(edited.map(|(_, new)| (new.key.clone(), new.file.clone())));
        self.sum = self.sum.wrapping_add(folder.sum);
        self.folders.insert(path, folder);
    }

    fn take(&mut self, path: &str) -> Folder {
        let folder = self.folders.remove(path).unwrap_or_default();
        self.sum = self.sum.wrapping_sub(folder.sum);
        folder
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of((self.sum, &self.skipped))
    }

    fn list(&self, path: &str) -> Folder {
        let mut folder = Folder::default();
        match self.fill(path, &mut folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                folder.skipped.push((path.to_owned(), error.to_string()))
            }
            _ => {}
        }
        folder.files.sort_unstable_by(|left, right| left.file.name.cmp(&right.file.name));
        folder.sum = folder.files.iter().fold(0, |sum, entry| sum.wrapping_add(Fingerprint::of(&entry.file).into()));
        folder.folders.sort_unstable();
        folder.skipped.sort_unstable();
        folder
    }

    fn fill(&self, path: &str, folder: &mut Folder) -> io::Result<()> {
        let known = self.folders.get(path).into_iter().flat_map(|known| &known.files);
        let known: HashMap<&str, &Entry> = known.map(|entry| (&*entry.file.name, entry)).collect();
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
                        folder.files.push(self.entry(&full, Stamp::of(&found), known.get(&*full).copied(), now))
                    }
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    Err(error) => folder.skipped.push((full, error.to_string())),
                }
            }
        }
        Ok(())
    }

    fn entry(&self, path: &str, stamp: Stamp, known: Option<&Entry>, now: SystemTime) -> Entry {
        let known = known.filter(|known| known.stamp == stamp);
        let in_doubt = known.map_or_else(|| stamp.is_recent(now), |known| known.unsettled.is_some());
        let hash = in_doubt.then(|| read_file(&self.root.join(path)).map_or(0, |content| xxh3_128(&content)));
        let unsettled = if stamp.is_recent(now) { hash } else { None };
        match known.filter(|known| known.unsettled == hash) {
            Some(same) => Entry { unsettled, ..same.clone() },
            None => {
                let (key, format) = self.layout.key_of(path);
                let version = Fingerprint::of((&self.relative, stamp, hash));
                let file = File { name: path.into(), version, format, kept: Kept::Folder(self.root.clone()) };
                Entry { key: key.into(), file: file.into(), stamp, unsettled }
            }
        }
    }

    fn wants_file(&self, folder: &str, name: &str) -> bool {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_chosen = !folder.is_empty() || self.only.as_ref().is_none_or(|only| only == stem);
        is_chosen && self.layout.wants_file(folder, name)
    }

    fn wants_folder(&self, folder: &str, name: &str) -> bool {
        if folder.is_empty() && self.layout == Layout::ExternalDumps {
            return self
                .only
                .as_ref()
                .map_or_else(|| self.root.join(format!("{name}.xml")).exists(), |only| only == name);
        }
        self.layout.wants_folder(folder, name)
    }

    fn index(&self) -> PartIndex {
        let mut entries = Vec::new();
        // By path, so that every process comes to the same.
        let mut pending = vec![""];
        while let Some(path) = pending.pop() {
            let Some(folder) = self.folders.get(path) else { continue };
            entries.extend(&folder.files);
            pending.extend(folder.folders.iter().rev().map(String::as_str));
        }
        let (root, fingerprint) = (self.layout.root(entries.iter().map(|entry| &*entry.file.name)), self.fingerprint());
        // Of two files with one key the later counts, and EDT may leave an old copy among what it did not know.
        if self.layout.is_edt() {
            entries.sort_by_key(|entry| !entry.file.name.starts_with(UNKNOWN_FOLDER));
        }
        let by_key = entries.into_iter().map(|entry| (entry.key.clone(), entry.file.clone())).collect();
        PartIndex::of_files(root, Files { format: self.layout.format(), by_key, fingerprint, lacking: Vec::new() })
    }
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match fs::symlink_metadata(path)? {
        found if !found.is_file() => Err(io::Error::other("it is not a plain file")),
        found if found.len() > row::MAX_INFLATED as u64 => {
            Err(io::Error::other(format!("it is larger than the limit of {} bytes", row::MAX_INFLATED)))
        }
        _ => fs::read(path),
    }
}

pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let content = read_file(path)?;
    if is_lfs_pointer(&content) { Err(io::Error::other(LFS_POINTER)) } else { Ok(content) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Windows and network shares have no watcher, and the end-to-end tests run where there is one.
    #[test]
    fn a_dump_sees_each_change_with_or_without_a_watcher() {
        for watched in [true, false] {
            let folder = tempfile::tempdir().unwrap();
            let mut dump = Dump::new(&SetFiles { path: folder.path().into(), relative: String::new() }, Layout::Dump);
            if !watched {
                dump.watcher = None;
            }
            let name = "CommonModules/Цены/Ext/Module.bsl";
            let module = folder.path().join(name);
            let mut version = || dump.parts(false).get(name);
            assert_eq!(version(), None);

            let mut seen = Vec::new();
            for text in ["А = 1;", "А = 2;", "А = 3;"] {
                fs::create_dir_all(module.parent().unwrap()).unwrap();
                fs::write(&module, text).unwrap();
                let now = version().unwrap();
                assert!(!seen.contains(&now));
                assert_eq!(version(), Some(now.clone()));
                seen.push(now);
                if text == "А = 2;" {
                    fs::remove_dir_all(folder.path().join("CommonModules")).unwrap();
                }
            }
            fs::rename(folder.path().join("CommonModules/Цены"), folder.path().join("CommonModules/Скидки")).unwrap();
            assert_eq!(version(), None);
            assert!(dump.parts(false).get("commonmodules/скидки/Ext/Module.bsl").is_some());
        }
    }
}
