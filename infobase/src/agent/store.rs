//! Offers an agent's metadata, from its service or from its snapshot file, through the interface of stored rows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use arc_swap::ArcSwapOption;
use async_trait::async_trait;
use chrono::{DateTime, Utc};
use futures_util::{StreamExt, stream};
use onegate_formats::{RowInfo, RowTable};
use onegate_metadata::agent::StoredTable;
use onegate_metadata::{Format, Property, xml};
use tokio::sync::Mutex;

use super::contents::{Contents, Dump};
use super::faults::{self, Fault, fault};
use super::{Agent, MAX_JSON_BYTES, wire};
use crate::dump::Stamp;
use crate::store::blocking::{failed, file_identity};
use crate::{Backend, Error, FileSet, Identity, Probe, Result, Row, RowStore, RowStream, Source, TableInfo, Token};

/// Objects that one request describes.
const BATCH: usize = 200;
const WRITE_AGAIN: &str = "Open the data processor OnegateСнимок in 1C and write the snapshot into this folder.";

pub(crate) enum Feed {
    Service(Arc<Agent>),
    File(PathBuf),
}

pub(crate) fn open(feed: Feed, dump: Option<&Source>) -> Result<Backend> {
    let dump = match dump {
        Some(source @ (Source::Dump(_) | Source::Project(_))) => Some(crate::dump::open(source).rows),
        Some(other) => return Err(Error::InvalidSource(format!("{other} is not a Designer XML dump"))),
        None => None,
    };
    let store = AgentStore { feed, dump, held: ArcSwapOption::empty(), looked: Mutex::default() };
    Ok(Backend { rows: Arc::new(store), sql: None, writer: None })
}

struct AgentStore {
    feed: Feed,
    dump: Option<Arc<dyn RowStore>>,
    held: ArcSwapOption<Held>,
    /// The file as it was last read, once that stamp can be trusted, and how the reading ended.
    looked: Mutex<Option<(Stamp, Result<()>)>>,
}

struct Held {
    contents: Contents,
    token: Token,
    /// How often the service's metadata has changed while its signals did not.
    unsignalled: u32,
    /// Of a file.
    taken: Option<(DateTime<Utc>, wire::Storage)>,
}

impl AgentStore {
    async fn downloaded(&self, agent: &Agent, again: bool) -> Result<Arc<Held>> {
        let (version, earlier) = (agent.version().await?, self.held.load_full());
        let same_signals = earlier.clone().filter(|held| Token::of(&held.contents.version) == Token::of(&version));
        if let Some(held) = same_signals.clone().filter(|_| !again) {
            return Ok(held);
        }
        let contents = download(agent, version).await?;
        let token = contents.token();
        let moved = same_signals.is_some_and(|held| held.token != token);
        let unsignalled = earlier.map_or(0, |held| held.unsignalled) + u32::from(moved);
        let held = Arc::new(Held { contents, token, unsignalled, taken: None });
        self.held.store(Some(held.clone()));
        Ok(held)
    }

    async fn loaded(&self, path: &Path) -> Result<Arc<Held>> {
        let mut looked = self.looked.lock().await;
        let found = tokio::fs::metadata(path).await.map_err(|error| unreachable_file(path, &error))?;
        let (stamp, now) = (Stamp::of(&found), SystemTime::now());
        match &*looked {
            Some((known, ended)) if *known == stamp => ended.clone()?,
            _ => {
                let path = path.to_owned();
                let read = tokio::task::spawn_blocking(move || read_file(&path)).await.unwrap_or_else(failed);
                let ended = read.map(|held| self.held.store(Some(held.into())));
                let is_passing = matches!(ended, Err(Error::Agent { fault: Fault::Unreachable, .. }));
                *looked = (!stamp.is_recent(now) && !is_passing).then(|| (stamp, ended.clone()));
                ended?;
            }
        }
        self.held.load_full().ok_or_else(|| unreachable_file(path, &"it was not read"))
    }

    async fn dump(&self, version: &wire::Version, rescan: bool) -> Result<Option<Dump>> {
        let Some(store) = &self.dump else { return Ok(None) };
        let files = store.file_sets(rescan).await?.into_iter().flatten().next().map(|set| set.files).transpose()?;
        let root =
            files.as_ref().filter(|files| files.format == Format::Xml).and_then(|files| files.rows.get(xml::ROOT_FILE));
        let (Some(files), Some(root)) = (files.clone(), root) else {
            return Err(Error::InvalidSource("`dump` is not the Designer XML dump of a configuration".into()));
        };
        let root = xml::decode(xml::ROOT_FILE, &crate::layers::row_content(&**store, root).await?);
        let root = root.map_err(|error| Error::BadFile { path: xml::ROOT_FILE.into(), cause: error.to_string() })?;
        let [dumped, running] = [(&*root.name, root.text(Property::Version)), (&version.name, &version.version)];
        let mismatch = (dumped != running).then(|| {
            let [dumped, running] = [dumped, running].map(|(name, version)| format!("{name} {version}"));
            format!("modules come from a dump of {dumped}, but the base runs {running}; dump it again")
        });
        Ok(Some(Dump { files, mismatch }))
    }
}

async fn download(agent: &Agent, version: wire::Version) -> Result<Contents> {
    let mut extensions = Vec::new();
    for extension in &version.extensions {
        extensions.push(agent.extension(&extension.name).await?);
    }
    let (mut contents, listing) = (Contents::new(version, extensions), agent.objects().await?);
    for batch in listing.objects.chunks(BATCH) {
        let described = agent.describe(batch).await?.objects;
        if described.len() != batch.len() {
            let message = format!("the agent described {} of {} objects", described.len(), batch.len());
            return Err(fault(Fault::Unreadable, message, "`onegate doctor` runs the agent's self-test."));
        }
        let adding = tokio::task::spawn_blocking(move || {
            contents.add(described);
            Ok(contents)
        });
        contents = adding.await.unwrap_or_else(failed)?;
    }
    contents.finish(listing.configuration);
    Ok(contents)
}

/// JSON that is cut short does not parse, so a half-written file is never taken.
fn read_file(path: &Path) -> Result<Held> {
    if fs::metadata(path).is_ok_and(|found| found.len() > MAX_JSON_BYTES) {
        return Err(Error::TooLarge { what: "the snapshot", limit: MAX_JSON_BYTES });
    }
    let snapshot: wire::Snapshot =
        faults::parse(&fs::read(path).map_err(|error| unreachable_file(path, &error))?, |cause| {
            let message = format!("{} is not a whole snapshot of the agent, in UTF-8: {cause}", path.display());
            fault(Fault::Unreadable, message, WRITE_AGAIN)
        })?;
    let mut contents = Contents::new(snapshot.version, snapshot.extensions);
    contents.add(snapshot.objects);
    contents.finish(snapshot.configuration);
    Ok(Held { token: contents.token(), contents, unsignalled: 0, taken: Some((snapshot.created_at, snapshot.storage)) })
}

fn unreachable_file(path: &Path, cause: &impl ToString) -> Error {
    fault(Fault::Unreachable, format!("cannot read {}: {}", path.display(), cause.to_string()), WRITE_AGAIN)
}

fn no_tables() -> Error {
    Error::Unsupported("this base is known through its 1C-side agent, and its database is not connected".into())
}

#[async_trait]
impl RowStore for AgentStore {
    async fn probe(&self) -> Result<Probe> {
        let (own, is_outdated) = match &self.feed {
            Feed::Service(agent) => {
                let version = agent.version().await?;
                let unsignalled = self.held.load().as_ref().map_or(0, |held| held.unsignalled);
                (Token::of((&version, unsignalled)), version.changed_dynamically)
            }
            Feed::File(path) => (self.loaded(path).await?.token, false),
        };
        let dump = match &self.dump {
            Some(dump) => Some(dump.probe().await?.active),
            None => None,
        };
        let busy =
            is_outdated.then(|| "the agent's 1C session predates a dynamic update, and ends in half a minute".into());
        let active = Token::of((own, dump));
        Ok(Probe { active, saved: None, extensions: Vec::new(), unreadable_extensions: Vec::new(), busy })
    }

    async fn file_sets(&self, rescan: bool) -> Result<Option<Vec<FileSet>>> {
        let held = match &self.feed {
            Feed::Service(agent) => self.downloaded(agent, rescan).await?,
            Feed::File(path) => self.loaded(path).await?,
        };
        Ok(Some(held.contents.sets(self.dump(&held.contents.version, rescan).await?.as_ref())))
    }

    fn taken_at(&self) -> Option<DateTime<Utc>> {
        Some(self.held.load().as_ref()?.taken.as_ref()?.0)
    }

    async fn reported_tables(&self) -> Result<Option<Vec<StoredTable>>> {
        let storage = match &self.feed {
            Feed::Service(agent) => agent.storage().await?,
            Feed::File(path) => self.loaded(path).await?.taken.clone().ok_or_else(no_tables)?.1,
        };
        match storage.error {
            Some(cause) => Err(Error::Unsupported(format!("1C gave its agent no map of tables: {cause}"))),
            None => Ok(Some(storage.tables)),
        }
    }

    fn read<'a>(&'a self, table: RowTable, names: &'a [String]) -> RowStream<'a> {
        let (held, held_too) = (self.held.load_full(), self.held.load_full());
        let own = stream::iter(names).filter_map(move |name| {
            let stored = held.as_ref().and_then(|held| held.contents.stored.get(name.as_str()).cloned());
            std::future::ready(stored.map(|stored| Ok(Row { name: name.clone(), stored: Ok(stored) })))
        });
        let is_own =
            move |row: &Row| held_too.as_ref().is_some_and(|held| held.contents.stored.contains_key(&*row.name));
        let dumped = stream::iter(&self.dump).flat_map(move |dump| dump.read(table, names));
        own.chain(dumped.filter(move |row| std::future::ready(!row.as_ref().is_ok_and(&is_own)))).boxed()
    }

    async fn list(&self, _: RowTable) -> Result<Vec<RowInfo>> {
        Err(no_tables())
    }

    async fn stored_schema(&self) -> Result<Option<Vec<u8>>> {
        Err(no_tables())
    }

    async fn year_offset(&self) -> Result<u16> {
        Ok(0)
    }

    async fn catalogue(&self) -> Result<Vec<TableInfo>> {
        Err(no_tables())
    }

    async fn identity(&self) -> Result<Identity> {
        match &self.feed {
            Feed::Service(agent) => {
                Ok(Identity { key: format!("agent:{}", agent.endpoint()), instance: String::new() })
            }
            Feed::File(path) => file_identity(path),
        }
    }
}
