//! Pools of sessions. Each purpose has its own, so that slow queries never hold up the probe.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Once};
use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, PoolError, RecycleError, RecycleResult};

use super::connection::Connection;
use super::endpoint::Endpoint;
use super::isolation::Isolation;
use super::wire::Bounds;
use crate::{Error, MAX_ROW_BYTES, MAX_STORED_ROW_BYTES, Options, Result};

const OWN_SESSIONS: usize = 8;
/// Even an idle session stands in the way of a restore, and firewalls forget idle connections in silence.
const MAX_IDLE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// The gateway's own reads.
    Rows,
    /// Callers' SQL.
    Queries,
    Writing,
}

#[derive(Clone)]
pub(super) struct Pool {
    sessions: managed::Pool<Manager>,
}

impl Pool {
    pub(super) fn new(endpoint: Arc<Endpoint>, purpose: Purpose, options: &Options) -> Result<Self> {
        let (size, bounds) = match purpose {
            Purpose::Queries => (options.query_connections(), Bounds { silence: None, row_bytes: MAX_ROW_BYTES }),
            Purpose::Rows | Purpose::Writing => {
                let silence = Some(options.read_timeout.max(options.lock_timeout.saturating_mul(2)));
                (OWN_SESSIONS, Bounds { silence, row_bytes: MAX_STORED_ROW_BYTES })
            }
        };
        let manager = Manager { endpoint, purpose, bounds, lock_timeout: options.lock_timeout, sweeper: Once::new() };
        let builder = managed::Pool::builder(manager)
            .max_size(size)
            .queue_mode(managed::QueueMode::Lifo)
            .wait_timeout(bounds.silence)
            .runtime(deadpool::Runtime::Tokio1);
        Ok(Self { sessions: builder.build().map_err(Error::internal)? })
    }

    pub(super) async fn lease(&self) -> Result<Lease> {
        self.sessions.manager().sweeper.call_once(|| drop(tokio::spawn(close_idle(self.sessions.weak()))));
        match self.sessions.get().await {
            Ok(session) => Ok(Lease(Some(session))),
            Err(PoolError::Backend(error)) => Err(error),
            Err(_) => Err(Error::overloaded()),
        }
    }
}

async fn close_idle(sessions: managed::WeakPool<Manager>) {
    loop {
        tokio::time::sleep(MAX_IDLE / 4).await;
        let Some(sessions) = sessions.upgrade() else { return };
        sessions.retain(|_, metrics| metrics.last_used() < MAX_IDLE);
    }
}

struct Manager {
    endpoint: Arc<Endpoint>,
    purpose: Purpose,
    bounds: Bounds,
    lock_timeout: Duration,
    sweeper: Once,
}

impl managed::Manager for Manager {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let mut connection = Connection::open(self.endpoint.clone(), self.bounds, self.lock_timeout).await?;
        let isolation = match self.purpose {
            // A write must see what others commit while it runs, and nothing that they have not.
            Purpose::Writing => Isolation::Committed,
            Purpose::Rows | Purpose::Queries => Isolation::best(&mut connection).await?,
        };
        isolation.apply(&mut connection).await?;
        if self.purpose == Purpose::Queries {
            connection.id = connection.fetch_one("SELECT @@SPID").await?.get(0)?;
        }
        Ok(connection)
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if connection.is_reusable() { Ok(()) } else { Err(RecycleError::message("the server closed it")) }
    }
}

/// A borrowed session. One that is dropped in a request or a transaction is cancelled and closed, which rolls back.
pub(super) struct Lease(Option<Object<Manager>>);

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(session) = self.0.take_if(|session| !session.is_reusable()) else { return };
        let mut connection = Object::take(session);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { connection.cancel().await });
        }
    }
}

impl Deref for Lease {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0.as_ref().expect("only `drop` takes the session")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Connection {
        self.0.as_mut().expect("only `drop` takes the session")
    }
}
