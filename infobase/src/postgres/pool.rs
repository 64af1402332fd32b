//! Sessions by purpose. Each purpose has its own pool, so a probe never waits behind callers' queries.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleError, RecycleResult};

use super::connection::Connection;
use super::endpoint::Endpoint;
use super::values::Types;
use crate::{Error, Options, Result};

const ROW_SESSIONS: usize = 6;
const WRITER_SESSIONS: usize = 2;
/// Firewalls drop idle connections in silence, so one that has rested this long is replaced.
const MAX_IDLE: Duration = Duration::from_secs(240);
/// The server's own limit on the gateway's statements and transactions, in case the gateway stops responding.
const OWN_WORK_LIMIT: Duration = Duration::from_secs(300);
/// The gateway's deadline comes first; the server's is for a gateway that has died.
const SERVER_DEADLINE_MARGIN: Duration = Duration::from_secs(1);

/// The guard ends strings where the first two do, and `values` reads the other formats.
const PINNED_SETTINGS: [(&str, &str); 8] = [
    ("standard_conforming_strings", "on"),
    ("client_encoding", "UTF8"),
    ("search_path", "pg_catalog,public"),
    ("DateStyle", "ISO, DMY"),
    ("IntervalStyle", "postgres"),
    ("bytea_output", "hex"),
    ("extra_float_digits", "3"),
    ("default_transaction_isolation", "read committed"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Rows,
    Queries,
    Writing,
}

pub(super) struct Pool {
    sessions: managed::Pool<Sessions>,
}

impl Pool {
    pub(super) fn new(endpoint: Arc<Endpoint>, purpose: Purpose, options: &Options) -> Result<Self> {
        let (size, limit) = match purpose {
            Purpose::Rows => (ROW_SESSIONS, OWN_WORK_LIMIT),
            Purpose::Queries => {
                (options.query_connections(), options.query_timeout.saturating_add(SERVER_DEADLINE_MARGIN))
            }
            Purpose::Writing => (WRITER_SESSIONS, OWN_WORK_LIMIT),
        };
        let milliseconds = |time: Duration| time.as_millis().clamp(1, i32::MAX as u128).to_string();
        let settings = [
            ("default_transaction_read_only", if purpose == Purpose::Writing { "off" } else { "on" }.to_owned()),
            ("lock_timeout", milliseconds(options.lock_timeout)),
            ("statement_timeout", milliseconds(limit)),
            ("idle_in_transaction_session_timeout", milliseconds(limit)),
        ];
        let manager = Sessions { endpoint, purpose, settings, read_timeout: options.read_timeout };
        // The gate bounds the wait of queries.
        let wait = (purpose != Purpose::Queries).then_some(options.read_timeout);
        let builder = managed::Pool::builder(manager).max_size(size).queue_mode(QueueMode::Lifo);
        let sessions = builder.runtime(deadpool::Runtime::Tokio1).wait_timeout(wait).build();
        Ok(Self { sessions: sessions.map_err(Error::internal)? })
    }

    pub(super) async fn lease(&self) -> Result<Lease> {
        match self.sessions.get().await {
            Ok(session) => Ok(Lease(Some(session))),
            Err(PoolError::Backend(error)) => Err(error),
            Err(_) => Err(Error::Busy("all of the gateway's connections to it are in use".into())),
        }
    }
}

struct Sessions {
    endpoint: Arc<Endpoint>,
    purpose: Purpose,
    /// Beside the pinned ones.
    settings: [(&'static str, String); 4],
    read_timeout: Duration,
}

impl managed::Manager for Sessions {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let own = self.settings.iter().map(|(name, value)| (*name, value.as_str()));
        let settings: Vec<_> = PINNED_SETTINGS.into_iter().chain(own).collect();
        let mut connection = Connection::open(self.endpoint.clone(), &settings, self.read_timeout).await?;
        if self.purpose == Purpose::Queries {
            connection.types = Arc::new(Types::load(&mut connection).await?);
            super::query::prepare(&mut connection).await?;
        }
        Ok(connection)
    }

    async fn recycle(&self, connection: &mut Connection, metrics: &Metrics) -> RecycleResult<Error> {
        let usable = metrics.last_used() < MAX_IDLE && connection.is_alive();
        usable.then_some(()).ok_or_else(|| RecycleError::message("closed or idle for too long"))
    }
}

/// A session on loan. It returns to the pool only if it is clean, so a late cancel cannot hit the next caller.
pub(super) struct Lease(Option<Object<Sessions>>);

impl Deref for Lease {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0.as_ref().expect("taken only on drop")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Connection {
        self.0.as_mut().expect("taken only on drop")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut session) = self.0.take() else { return };
        if session.is_clean() {
            return session.release_large_buffers();
        }
        let connection = Object::take(session);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(connection.abandon());
        }
    }
}
