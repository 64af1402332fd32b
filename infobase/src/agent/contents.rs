//! One reading of an agent's metadata, as the rows of sets of files.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::{HashMap, HashSet};
use onegate_formats::container::Container;
use onegate_formats::{LayerIndex, RowRef, row};
use onegate_metadata::agent::{self, Described, ROOT_FILE};
use onegate_metadata::xml::path_key;
use onegate_metadata::{Format, MAIN};
use xxhash_rust::xxh3::xxh3_128;

use super::wire::{ExtensionFile, Version};
use crate::dump::{self, root_row};
use crate::{Error, FileSet, Files, Result, RootRow, SetRole, Token};

const NO_EXTENSIONS: &str = "Give the 1C user the right «Администрирование расширений конфигурации». Until then, the \
                             objects of extensions are shown in the main configuration, without their modules.";

pub(super) struct Contents {
    pub version: Version,
    /// As rows are stored, by row name.
    pub stored: HashMap<Arc<str>, Vec<u8>>,
    /// The main configuration's files, by path.
    main: Vec<(String, RowRef)>,
    /// What the root lists.
    mentions: Vec<Described>,
    extensions: Vec<FileSet>,
}

/// The main set of a Designer dump, and how its root differs from the agent's.
pub(super) struct Dump {
    pub files: Arc<Files>,
    pub mismatch: Option<String>,
}

impl Contents {
    /// Extensions come first: whether they can be read decides where their objects go.
    pub fn new(version: Version, extensions: Vec<ExtensionFile>) -> Self {
        let (stored, main, mentions) = Default::default();
        let mut contents = Self { version, stored, main, mentions, extensions: Vec::new() };
        for file in extensions {
            let files = contents.unpack(&file).map(Arc::new).map_err(|cause| {
                Error::Unsupported(format!("the agent gave no readable file of extension {}: {cause}", file.name))
            });
            contents.extensions.push(FileSet {
                name: file.name,
                role: SetRole::Extension,
                location: String::new(),
                files,
            });
        }
        contents
    }

    fn unpack(&mut self, file: &ExtensionFile) -> Result<Files, String> {
        let text = file.base64.as_ref().ok_or_else(|| file.error.clone().unwrap_or_default())?;
        let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|error| error.to_string())?;
        let container = Container::parse(&bytes).map_err(|error| error.to_string())?;
        let root = root_row(&container).map_err(|error| error.to_string())?;
        let mut rows = Vec::new();
        for entry in container.entries {
            let row = dump::row(&file.name, &entry.name, xxh3_128(&entry.data));
            self.stored.insert(row.name.clone(), entry.data.into_owned());
            rows.push((Arc::from(entry.name.to_lowercase()), row));
        }
        let (token, rows) = (Token::of(&rows), LayerIndex::of_files(rows, None));
        Ok(Files { format: Format::Rows, rows, root, token, skipped: Vec::new(), lacking: Vec::new() })
    }

    pub fn add(&mut self, objects: Vec<Described>) {
        let read = self.extensions.iter().filter(|set| set.files.is_ok());
        let read: HashSet<String> = read.map(|set| set.name.clone()).collect();
        let mut batch = Described { children: objects, ..Described::default() };
        batch.leave_to_extensions(&|name| read.contains(name));
        for object in batch.children {
            let mention = agent::split(object, &mut |path, content| self.add_file(path, content));
            self.mentions.push(mention);
        }
    }

    pub fn finish(&mut self, root: Described) {
        let root = Described { children: std::mem::take(&mut self.mentions), ..root };
        self.add_file(ROOT_FILE.to_owned(), &agent::encode(&root));
    }

    fn add_file(&mut self, path: String, content: &[u8]) {
        let row = dump::row(MAIN, &path, xxh3_128(content));
        self.stored.insert(row.name.clone(), row::deflate(content));
        self.main.push((path, row));
    }

    pub fn token(&self) -> Token {
        let state = |set: &FileSet| set.files.as_ref().map(|files| files.token).map_err(ToString::to_string);
        Token::of((&self.main, self.extensions.iter().map(state).collect::<Vec<_>>(), &self.version))
    }

    /// The agent's files lie over the dump's, which then supplies the bodies.
    pub fn sets(&self, dump: Option<&Dump>) -> Vec<FileSet> {
        let dumped = dump.iter().flat_map(|dump| dump.files.rows.iter()).map(|(key, row)| (key.clone(), row.clone()));
        let own = self.main.iter().map(|(path, row)| (path_key(path).into(), row.clone()));
        let (lacking, mut skipped) = match dump {
            Some(dump) => self.missing_from(dump),
            None => (vec![String::new()], Vec::new()),
        };
        let unlisted = self.version.extensions_error.iter();
        skipped.extend(unlisted.map(|cause| ("extensions".to_owned(), format!("1C says: {cause}. {NO_EXTENSIONS}"))));
        let files = Files {
            format: Format::Agent,
            rows: LayerIndex::of_files(dumped.chain(own), Some(path_key)),
            root: RootRow::Named(ROOT_FILE.to_owned()),
            token: Token::of((self.token(), dump.map(|dump| dump.files.token))),
            skipped,
            lacking,
        };
        let main =
            FileSet { name: MAIN.to_owned(), role: SetRole::Main, location: String::new(), files: Ok(files.into()) };
        [main].into_iter().chain(self.extensions.iter().cloned()).collect()
    }

    /// The folders of the objects that the dump does not have, and what else is wrong with it.
    fn missing_from(&self, dump: &Dump) -> (Vec<String>, Vec<(String, String)>) {
        let is_missing =
            |key: &&String| agent::dumped_descriptor(key).is_some_and(|path| dump.files.rows.get(&path).is_none());
        let lacking =
            self.main.iter().map(|(key, _)| key).filter(is_missing).map(|key| agent::folder_of(key)).collect();
        let mismatch = dump.mismatch.iter().map(|cause| ("dump".to_owned(), cause.clone()));
        (lacking, dump.files.skipped.iter().cloned().chain(mismatch).collect())
    }
}
