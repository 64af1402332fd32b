//! An open source: what it can do, and the way to its sets, its parts and its data.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use onegate_base::Problem;
use onegate_infobase::{Database, Infobase, Options, Probe};
use onegate_metadata::{Schema, StorageMap};
use onegate_policy::Dialect;

use crate::agent::{Agent, AgentStore, Feed};
use crate::events::EventLog;
use crate::files::FileStore;
use crate::repository::RepositoryStore;
use crate::rows::StoredRows;
use crate::store::Store;
use crate::{Error, KnownSet, Location, Repository, RepositoryState, Result, SetParts};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The agent takes its timeouts from these too.
    pub database: Options,
    /// The 1C-side agent, beside a source that is not the agent itself.
    pub agent: Option<Location>,
    /// Where the modules of a base that is known through its agent come from.
    pub dump: Option<Location>,
    /// The folder of the configuration repository that the base is bound to.
    pub repository: Option<PathBuf>,
    /// The folder of its event log. A file base has one beside itself.
    pub event_log: Option<PathBuf>,
}

/// How an edit reaches a source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// It has no saved layer, and no files that can be edited.
    Never,
    /// Its files are replaced.
    Files,
    /// In a transaction on the saved tables.
    Transaction,
    /// It would, if it had a writing login.
    NeedsLogin,
    /// Only the Designer writes a file base.
    Designer,
    /// It has a saved layer, which nothing can write.
    Backup,
}

pub struct Source {
    location: Location,
    store: Arc<dyn Store>,
    infobase: Option<Arc<Infobase>>,
    agent: Option<Arc<Agent>>,
    repository: Option<Arc<Repository>>,
    event_log: Option<EventLog>,
}

impl Source {
    /// Connects to nothing yet, so it succeeds for a base that is down. It fails only on unusable settings.
    pub fn open(location: Location, settings: Settings) -> Result<Self> {
        let Settings { database: options, agent, dump, repository, event_log } = settings;
        refuse_unused(&location, &options, dump.is_some())?;
        let mut agent = match (&location, agent) {
            (_, None) => None,
            (Location::Agent(_), Some(_)) => {
                return Err(Error::invalid("the source is an agent already, so leave `agent` out"));
            }
            (_, Some(Location::Agent(endpoint))) => Some(Agent::new(endpoint, &options)),
            (_, Some(_)) => {
                return Err(Error::invalid("`agent` must be the https:// address of the base's web publication"));
            }
        };
        if repository.is_some() && matches!(location, Location::Repository(_)) {
            return Err(Error::invalid("the source is a repository already, so leave `repository` out"));
        }
        let event_log = match (event_log, &location) {
            (Some(path), _) => Some(EventLog::named(&path)),
            (None, Location::Database(Database::File(path))) => Some(EventLog::beside(path)),
            (None, _) => None,
        };
        let (mut infobase, mut repository) = (None, repository.as_deref().map(Repository::new));
        let store: Arc<dyn Store> = match &location {
            Location::Database(database) => {
                let opened = infobase.insert(Arc::new(Infobase::open(database.clone(), options)?));
                Arc::new(StoredRows(opened.rows().clone()))
            }
            Location::Dump(path) | Location::Package(path) => Arc::new(FileStore::of_set(path, location.kind())),
            Location::Project(path) | Location::Edt(path) => Arc::new(FileStore::of_project(path, location.kind())),
            Location::Repository(folder) => {
                Arc::new(RepositoryStore::latest(repository.insert(Repository::new(folder)).clone()))
            }
            Location::Agent(endpoint) => {
                let service = agent.insert(Agent::new(endpoint.clone(), &options));
                Arc::new(AgentStore::new(Feed::Service(service.clone()), dump)?)
            }
            Location::AgentFile(path) => Arc::new(AgentStore::new(Feed::File(path.clone()), dump)?),
        };
        Ok(Self { location, store, infobase, agent, repository, event_log })
    }

    /// One version of this source's repository, as a source whose only set is called `set`.
    pub fn at_version(&self, state: &RepositoryState, version: u32, set: &str) -> Result<Self, Problem> {
        let repository = self.require_repository()?;
        let location = Location::Repository(repository.folder().into());
        let store = Arc::new(RepositoryStore::at(repository.clone(), state.clone(), version, set));
        Ok(Self { location, store, infobase: None, agent: None, repository: None, event_log: None })
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn kind(&self) -> &'static str {
        self.location.kind()
    }

    /// Without one, an empty answer about it would wrongly say that nothing is saved.
    pub fn has_saved_layer(&self) -> bool {
        self.infobase.is_some()
    }

    pub fn has_sql(&self) -> bool {
        self.infobase.is_some()
    }

    /// Whether the base is known only by what its 1C-side agent says.
    pub fn is_agent(&self) -> bool {
        matches!(self.location, Location::Agent(_) | Location::AgentFile(_))
    }

    /// Whether its sets are files: dumps, EDT projects or packages.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.location, Location::Dump(_) | Location::Project(_) | Location::Edt(_) | Location::Package(_))
    }

    pub fn writes(&self) -> Writes {
        match &self.infobase {
            None if self.store.files().is_some() && !matches!(self.location, Location::Package(_)) => Writes::Files,
            None => Writes::Never,
            Some(infobase) if infobase.has_writer() => Writes::Transaction,
            Some(infobase) if matches!(infobase.database(), Database::File(_)) => Writes::Designer,
            Some(infobase) if matches!(infobase.database(), Database::Backup(_)) => Writes::Backup,
            Some(_) => Writes::NeedsLogin,
        }
    }

    /// The way to write a dump or a project.
    pub async fn lock_files(&self) -> Result<crate::LockedFiles> {
        let files = self.store.files();
        files.ok_or_else(|| Error::unsupported(format!("this {} base has no files to edit", self.kind())))?.lock().await
    }

    pub fn database(&self) -> Option<&Database> {
        self.infobase.as_deref().map(Infobase::database)
    }

    /// The way to its tables and its SQL.
    pub fn infobase(&self) -> Result<&Arc<Infobase>, Problem> {
        self.infobase
            .as_ref()
            .ok_or_else(|| Error::unsupported(format!("this {} base runs no SQL", self.kind())).into())
    }

    /// The dialect in which callers write SQL for this base. A source with no database still checks theirs.
    pub fn dialect(&self) -> Dialect {
        self.infobase.as_deref().map_or(Dialect::Postgres, Infobase::dialect)
    }

    pub fn agent(&self) -> Option<&Arc<Agent>> {
        self.agent.as_ref()
    }

    /// The repository that the base is bound to, or that it is.
    pub fn repository(&self) -> Option<&Arc<Repository>> {
        self.repository.as_ref()
    }

    pub fn require_repository(&self) -> Result<&Arc<Repository>, Problem> {
        let hint = "The operator can name its folder with --repository, or with `repository` in the config.";
        self.repository()
            .ok_or_else(|| Problem::unsupported("no configuration repository is named for this base", hint))
    }

    /// The files of its event log, if they were named or lie beside it now.
    pub fn event_log(&self) -> Option<&EventLog> {
        self.event_log.as_ref().filter(|log| log.is_expected())
    }

    /// Has anything changed? It is cheap enough to be asked on each call.
    pub async fn probe(&self) -> Result<Probe> {
        self.store.probe().await
    }

    /// The sets that `probe` showed, the main one first. A layer whose fingerprint is among `known` is not listed again, and
    /// `None` trusts nothing that was listed or reported before. Probe again afterwards to know that they are consistent.
    pub async fn sets(&self, probe: &Probe, known: Option<&[KnownSet<'_>]>) -> Result<Vec<SetParts>> {
        self.store.sets(probe, known).await
    }

    /// Which tables and columns hold the data of `schema`, which is of the active layers.
    pub async fn storage_map(&self, schema: Arc<Schema>) -> Result<StorageMap> {
        self.store.storage_map(schema).await
    }

    /// Names the base in the gateway's own state. It is asked for each time, since another may come to be at the address.
    pub async fn identity(&self) -> Result<String> {
        self.store.identity().await
    }

    /// How many percent of a backup are read, while it is being unpacked.
    pub fn unpacking(&self) -> Option<u8> {
        self.infobase.as_ref()?.rows().unpacking()
    }

    /// When an agent's file was written. Any other source tells its present state.
    pub fn taken_at(&self) -> Option<DateTime<Utc>> {
        self.store.taken_at()
    }

    /// For how long its probe is trusted, unless the config says otherwise.
    pub fn default_ttl(&self) -> Duration {
        self.store.default_ttl()
    }
}

fn refuse_unused(location: &Location, options: &Options, has_dump: bool) -> Result<()> {
    if has_dump && !matches!(location, Location::Agent(_) | Location::AgentFile(_)) {
        return Err(Error::invalid("`dump` goes with an agent or its snapshot; this source has its own modules"));
    }
    if matches!(location, Location::Database(_)) {
        return Ok(());
    }
    if options.writer.is_some() {
        return Err(Error::invalid(format!("this {} base is read-only, so it takes no writer", location.kind())));
    }
    if options.replica.is_some() {
        return Err(Error::invalid("`replica` must be a database server of the same kind as `source`"));
    }
    Ok(())
}
