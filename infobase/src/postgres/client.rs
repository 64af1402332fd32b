//! An ordinary client for a database that is no infobase, reached with the same TLS and errors as one that is.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::Client;

use super::endpoint::Endpoint;
use super::session::Settings;
use crate::{Result, Server};

/// Dropping it closes the socket, even while a server that has vanished owes an answer.
pub struct PostgresClient {
    client: Client,
    connection: AbortHandle,
}

impl PostgresClient {
    /// `settings` are the session's names and values, spelled as `pg_settings` shows them.
    pub async fn connect(server: &Server, settings: &Settings<'_>, timeout: Duration) -> Result<Self> {
        let (client, connection) = Endpoint::new(server, timeout)?.client(settings).await?;
        Ok(Self { client, connection })
    }
}

impl Deref for PostgresClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for PostgresClient {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

impl Drop for PostgresClient {
    fn drop(&mut self) {
        self.connection.abort();
    }
}
