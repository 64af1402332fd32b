//! One reading of an agent's metadata, cut into parts.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::HashSet;
use onegate_formats::row;
use onegate_infobase::Fingerprint;
use onegate_metadata::agent::{self, Described, ROOT_FILE};
use onegate_metadata::xml::path_key;
use onegate_metadata::{Format, MAIN};

use super::wire::{ExtensionFile, Version};
use crate::files::package;
use crate::index::Files;
use crate::part::{File, Kept};
use crate::{Error, PartIndex, Root, SetParts, SetRole};

const NO_EXTENSIONS: &str = "Give the 1C user the right «Администрирование расширений конфигурации». Until then, the \
                             objects of extensions are shown in the main configuration, without their modules.";

pub(super) struct Contents {
    pub version: Version,
    main: Vec<Arc<File>>,
    /// What the root lists.
    mentions: Vec<Described>,
    extensions: Vec<SetParts>,
}

/// The main set of the Designer dump that supplies the bodies.
pub(super) struct Bodies {
    pub files: Arc<Files>,
    /// What is wrong with it, each with the reason.
    pub skipped: Vec<(String, String)>,
}

impl Contents {
    /// Extensions come first: whether they can be read decides where their objects go.
    pub fn new(version: Version, extensions: Vec<ExtensionFile>) -> Self {
        let set = |file: ExtensionFile| {
            let index = unpack(&file).map_err(|cause| {
                Error::unsupported(format!("the agent gave no readable file of extension {}: {cause}", file.name))
            });
            SetParts::of_one_layer(&file.name, SetRole::Extension, index)
        };
        Self { version, main: Vec::new(), mentions: Vec::new(), extensions: extensions.into_iter().map(set).collect() }
    }

    pub fn add(&mut self, objects: Vec<Described>) {
        let read = self.extensions.iter().filter(|set| set.layers.is_ok());
        let read: HashSet<String> = read.map(|set| set.name.clone()).collect();
        let mut batch = Described { children: objects, ..Described::default() };
        batch.leave_to_extensions(&|name| read.contains(name));
        for object in batch.children {
            let mention = agent::split(object, &mut |key, content| self.add_part(key, content));
            self.mentions.push(mention);
        }
    }

    pub fn finish(&mut self, root: Described) {
        let root = Described { children: std::mem::take(&mut self.mentions), ..root };
        self.add_part(ROOT_FILE.to_owned(), &agent::encode(&root));
    }

    /// A part is read once and then only held, so it is worth compressing.
    fn add_part(&mut self, key: String, content: &[u8]) {
        let kept = Kept::Memory(row::deflate(content).into());
        self.main
            .push(File { name: key.into(), version: Fingerprint::of(content), format: Format::Agent, kept }.into());
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of((
            &self.main,
            self.extensions.iter().map(|set| set.active_fingerprint).collect::<Vec<_>>(),
            &self.version,
        ))
    }

    pub fn sets(&self, bodies: Option<Bodies>) -> Vec<SetParts> {
        let (dump, mut skipped) = bodies.map_or((None, Vec::new()), |bodies| (Some(bodies.files), bodies.skipped));
        let unlisted = self.version.extensions_error.iter();
        skipped.extend(unlisted.map(|cause| ("extensions".to_owned(), format!("1C says: {cause}. {NO_EXTENSIONS}"))));
        let mut by_key = dump.as_ref().map(|dump| dump.by_key.clone()).unwrap_or_default();
        by_key.extend(self.main.iter().map(|file| (path_key(&file.name).into(), file.clone())));
        let files = Files {
            format: Format::Agent,
            by_key,
            fingerprint: Fingerprint::of((self.fingerprint(), dump.as_ref().map(|dump| dump.fingerprint))),
            lacking: dump.map_or_else(|| vec![String::new()], |dump| self.missing_from(&dump)),
        };
        let index = PartIndex::of_files(Root::Key(ROOT_FILE.into()), files);
        let main = SetParts { skipped, ..SetParts::of_one_layer(MAIN, SetRole::Main, Ok(index)) };
        [main].into_iter().chain(self.extensions.iter().cloned()).collect()
    }

    /// The folders, sorted, of the objects that the dump does not have.
    fn missing_from(&self, dump: &Files) -> Vec<String> {
        let is_missing = |key: &&str| agent::dumped_descriptor(key).is_some_and(|path| dump.get(&path).is_none());
        let mut folders: Vec<_> =
            self.main.iter().map(|file| &*file.name).filter(is_missing).map(agent::folder_of).collect();
        folders.sort_unstable();
        folders
    }
}

fn unpack(file: &ExtensionFile) -> Result<PartIndex, String> {
    let text = file.base64.as_ref().ok_or_else(|| file.error.clone().unwrap_or_default())?;
    let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|error| error.to_string())?;
    package::index(&bytes, None).map_err(|error| error.to_string())
}
