//! One infobase as the gateway serves it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use onegate_base::{LooseName, Problem, Result};
use onegate_changes::{Approvers, Changes};
use onegate_infobase::{Infobase, Options, Source};
use onegate_platform::Designer;
use onegate_platform::Platform;
use onegate_policy::Policy;
use onegate_snapshots::Snapshots;
use onegate_snapshots::indexes::Indexes;
use onegate_state::StateDb;
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};

use crate::config::BaseSettings;
use crate::sql_guard::GuardKeeper;

pub const DEFAULT_COMPUTE_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_SNAPSHOT_TTL: Duration = Duration::from_secs(300);
/// When the TTL ends, 1C describes its whole configuration again, which is slow.
const DEFAULT_AGENT_TTL: Duration = Duration::from_secs(3600);
/// A person writes that file.
const DEFAULT_SNAPSHOT_FILE_TTL: Duration = Duration::from_secs(86_400);

pub struct Base {
    pub name: String,
    pub settings: BaseSettings,
    pub infobase: Arc<Infobase>,
    pub snapshots: Snapshots,
    pub indexes: Indexes,
    pub guards: GuardKeeper,
    pub latest_policy: ArcSwapOption<Policy>,
    pub changes: Changes,
    passwords: [u8; 32],
}

impl Base {
    /// Connects to nothing yet. Relative paths start at `folder`.
    pub fn open(
        name: String,
        settings: BaseSettings,
        folder: &Path,
        state: &StateDb,
        approvers: &Approvers,
    ) -> Result<Self> {
        let named = |error: Problem| Problem { message: format!("base `{name}`: {}", error.message), ..error };
        let (infobase, passwords) = open_infobase(&settings, folder).map_err(|error| named(error.into()))?;
        let platform = settings.platform.clone().map(|it| Platform::open(it, folder, Some(infobase.source())));
        let editing = editing(&name, &settings, approvers, platform.transpose().map_err(|error| named(error.into()))?);
        let ttl = settings.snapshot_ttl_seconds.map_or(default_ttl(infobase.source()), seconds);
        let (snapshots, infobase) = (Snapshots::new(infobase.rows().clone(), ttl), Arc::new(infobase));
        let changes = Changes::new(infobase.clone(), snapshots.clone(), state.clone(), editing);
        let indexes = Indexes::new(folder, &settings.docs);
        let (guards, latest_policy) = Default::default();
        Ok(Self { name, settings, infobase, snapshots, indexes, guards, latest_policy, changes, passwords })
    }

    pub fn compute_timeout(&self) -> Duration {
        self.settings.compute_timeout_seconds.map_or(DEFAULT_COMPUTE_TIMEOUT, seconds)
    }

    pub fn is_named(&self, name: &str) -> bool {
        LooseName::same(&self.name, name)
    }

    /// Whether both would log in alike. A password may change in its file while the settings stay the same.
    pub fn logs_in_like(&self, other: &Self) -> bool {
        self.passwords == other.passwords
    }

    pub async fn warm_up(&self) {
        match self.snapshots.snapshot().await {
            Ok(_) => tracing::info!(base = self.name, "the configuration is read"),
            Err(error) => tracing::warn!(base = self.name, "{error}"),
        }
    }
}

fn default_ttl(source: &Source) -> Duration {
    match source {
        Source::Agent(_) => DEFAULT_AGENT_TTL,
        Source::Snapshot(_) => DEFAULT_SNAPSHOT_FILE_TTL,
        _ => DEFAULT_SNAPSHOT_TTL,
    }
}

fn password_digest(sources: &[&Source]) -> [u8; 32] {
    let password = |source: &&Source| match source {
        Source::Postgres(server) | Source::MsSql(server) => server.password.clone(),
        Source::Agent(endpoint) => endpoint.password.clone(),
        _ => None,
    };
    let passwords = sources.iter().filter_map(password);
    passwords.fold(Sha256::new(), |digest, password| digest.chain_update(password.expose_secret())).finalize().into()
}

fn open_infobase(settings: &BaseSettings, folder: &Path) -> onegate_infobase::Result<(Infobase, [u8; 32])> {
    let defaults = Options::default();
    let parse = |source: &Option<String>| source.as_deref().map(|text| Source::parse_in(text, folder)).transpose();
    let options = Options {
        writer: parse(&settings.writer)?,
        replica: parse(&settings.replica)?,
        agent: parse(&settings.agent)?,
        dump: parse(&settings.dump)?,
        query_timeout: settings.query_timeout_seconds.map_or(defaults.query_timeout, seconds),
        concurrency: settings.concurrency.map_or(defaults.concurrency, |queries| queries.get().into()),
        dirty_reads: settings.dirty_reads,
        ..defaults
    };
    let source = Source::parse_in(&settings.source, folder)?;
    let others = [&options.writer, &options.replica, &options.agent].into_iter().flatten();
    let passwords = password_digest(&Vec::from_iter(others.chain([&source])));
    Ok((Infobase::open(source, options)?, passwords))
}

/// What `rac` shows outweighs the operator's word.
fn editing(
    name: &str,
    settings: &BaseSettings,
    approvers: &Approvers,
    platform: Option<Arc<Platform>>,
) -> onegate_changes::Settings {
    let declared = if settings.designer_closed { Designer::Closed } else { Designer::Unknown };
    let designer = settings.rac.clone().map_or(declared, Designer::Rac);
    onegate_changes::Settings {
        name: name.to_owned(),
        test_base: settings.test_base,
        designer,
        approvers: approvers.clone(),
        platform,
    }
}

fn seconds(count: std::num::NonZeroU32) -> Duration {
    Duration::from_secs(count.get().into())
}
