//! Reaching a server: TCP, TLS and the login. tokio-postgres does the authentication and the cancel request.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::BytesMut;
use onegate_base::Code;
use postgres_protocol::message::frontend;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use secrecy::ExposeSecret;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::NoTlsStream;
use tokio_postgres::{CancelToken, Client, Config, Connection, NoTls};
use tokio_rustls::TlsConnector;

use super::session::{self, DriverResult, Settings};
use super::{errors, tls};
use crate::{Encryption, Error, Result, Server};

const DEFAULT_PORT: u16 = 5432;
const SECOND_CLIENT_WAIT: Duration = Duration::from_millis(500);

pub(super) trait Socket: AsyncRead + AsyncWrite + Unpin + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Socket for T {}

pub(super) struct LoggedIn {
    pub(super) socket: Box<dyn Socket>,
    pub(super) cancel_token: CancelToken,
    /// Behind a pooler: a statement that fails in any session but the one that was set up.
    pub(super) session_check: Option<String>,
}

pub(super) struct Endpoint {
    server: Server,
    tls: Option<Arc<ClientConfig>>,
    tls_required: bool,
    connect_timeout: Duration,
    silences: AtomicU32,
}

impl Endpoint {
    pub(super) fn new(server: &Server, connect_timeout: Duration) -> Result<Self> {
        let encryption = server.tls.encryption.unwrap_or_else(|| default_encryption(server));
        Ok(Self {
            server: server.clone(),
            tls: (encryption != Encryption::Off).then(|| tls::client_config(&server.tls)).transpose()?,
            tls_required: encryption == Encryption::Required,
            connect_timeout,
            silences: AtomicU32::new(0),
        })
    }

    /// A session that awaits its first statement, with the `settings` in force.
    pub(super) async fn log_in(&self, settings: &Settings<'_>) -> Result<LoggedIn> {
        let login = async {
            let mut socket = self.dial().await?;
            let (client, connection) = self.authenticate(&mut socket).await?;
            let session_check = self.driving(connection, self.set_up(&client, settings)).await?;
            Ok(LoggedIn { socket, cancel_token: client.cancel_token(), session_check })
        };
        timeout(self.connect_timeout, login).await.unwrap_or_else(|_| Err(self.silent_for(self.connect_timeout)))
    }

    /// The driver's own client, and the task that runs its connection.
    pub(super) async fn client(&self, settings: &Settings<'_>) -> Result<(Client, AbortHandle)> {
        let login = async {
            let (client, mut connection) = self.authenticate(self.dial().await?).await?;
            self.driving(&mut connection, self.set_up(&client, settings)).await?;
            Ok((client, tokio::spawn(connection).abort_handle()))
        };
        timeout(self.connect_timeout, login).await.unwrap_or_else(|_| Err(self.silent_for(self.connect_timeout)))
    }

    async fn authenticate<S: Socket>(&self, socket: S) -> Result<(Client, Connection<S, NoTlsStream>)> {
        self.config().connect_raw(socket, NoTls).await.map_err(|error| self.refusal(&error))
    }

    /// A client's requests are sent only while its connection is polled.
    async fn driving<T>(
        &self,
        connection: impl Future<Output = DriverResult<()>>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        tokio::select! {
            done = work => done,
            ended = connection => {
                Err(ended.map_or_else(|error| self.refusal(&error), |()| self.unreachable("the server closed it")))
            }
        }
    }

    /// Behind a pooler, gives the statement that checks for this very session.
    async fn set_up(&self, client: &Client, settings: &Settings<'_>) -> Result<Option<String>> {
        let failed = |error| self.refusal(&error);
        let process = session::process(client).await.map_err(failed)?;
        let is_pooled = process != session::process_at_login(client).await.map_err(failed)?;
        // Before anything is set, since the pooler's other clients would inherit it.
        if is_pooled && self.is_shared(client, &process).await? {
            return Err(self.loses_sessions());
        }
        let owner = uuid::Uuid::new_v4().to_string();
        if let Some(sign) = session::pin(client, settings, &owner).await.map_err(failed)? {
            return Err(session::not_kept(&self.name(), &sign));
        }
        Ok(is_pooled.then(|| session::check_sql(&owner)))
    }

    /// Whether a pooler takes the server's session back between transactions. It then lends the idle session to a
    /// second client, or gives the first client another.
    async fn is_shared(&self, client: &Client, process: &str) -> Result<bool> {
        let failed = |error| self.refusal(&error);
        let of_second_client = async {
            let (second, connection) = self.authenticate(self.dial().await?).await?;
            self.driving(connection, async { session::process(&second).await.map_err(failed) }).await
        };
        // A second client that must wait, or is turned away, has not got the idle session.
        if matches!(timeout(SECOND_CLIENT_WAIT, of_second_client).await, Ok(Ok(its)) if its == process) {
            return Ok(true);
        }
        for _ in 0..2 {
            if session::process(client).await.map_err(failed)? != process {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn loses_sessions(&self) -> Error {
        session::not_kept(&self.name(), "a pooler that is not in session mode passes it from client to client")
    }

    fn config(&self) -> Config {
        let mut config = Config::new();
        config.dbname(&self.server.database).application_name("onegate").ssl_mode(SslMode::Disable);
        config.user(self.server.user.as_deref().unwrap_or_default());
        if let Some(password) = &self.server.password {
            config.password(password.expose_secret());
        }
        config
    }

    pub(super) async fn cancel(&self, token: &CancelToken) {
        let request = async { token.cancel_query_raw(self.dial().await.ok()?, NoTls).await.ok() };
        if !matches!(timeout(self.connect_timeout, request).await, Ok(Some(()))) {
            tracing::debug!(server = %self.server, "the cancel request did not reach the server");
        }
    }

    pub(super) fn unreachable(&self, cause: impl ToString) -> Error {
        Error::Unreachable { base: self.name(), cause: cause.to_string() }
    }

    /// After a failover or a firewall's reset every older session is silent too, so none is used once this has moved.
    pub(super) fn silences(&self) -> u32 {
        self.silences.load(Ordering::Relaxed)
    }

    pub(super) fn note_silence(&self) {
        self.silences.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn silent_for(&self, time: Duration) -> Error {
        self.unreachable(format!("the server gave no answer within {} s", time.as_secs_f64()))
    }

    fn name(&self) -> String {
        format!("postgres://{}", self.server)
    }

    async fn dial(&self) -> Result<Box<dyn Socket>> {
        let address = (self.server.host.as_str(), self.server.port.unwrap_or(DEFAULT_PORT));
        let mut tcp = TcpStream::connect(address).await.map_err(|error| self.unreachable(error))?;
        tcp.set_nodelay(true).map_err(|error| self.unreachable(error))?;
        let Some(config) = &self.tls else { return Ok(Box::new(tcp)) };
        let insecure = |cause: String| Error::tls(&self.name(), cause);
        if offers_tls(&mut tcp).await.map_err(|error| self.unreachable(error))? {
            let name = ServerName::try_from(self.server.host.clone()).map_err(|error| insecure(error.to_string()))?;
            let secured = TlsConnector::from(config.clone()).connect(name, tcp).await;
            return Ok(Box::new(secured.map_err(|error| insecure(error.to_string()))?));
        }
        if self.tls_required {
            let message = format!("no secure connection to {}: the server does not offer TLS", self.name());
            let hint = "Turn on `ssl` in the server. To send the data unencrypted over a network that you trust, add \
                        sslmode=disable to the URL.";
            return Err(Error::new(Code::BaseUnreachable, message, hint));
        }
        Ok(Box::new(tcp))
    }

    fn refusal(&self, error: &tokio_postgres::Error) -> Error {
        let denied = |cause: String| Error::login_refused(&self.name(), cause);
        let source = std::error::Error::source(error);
        match error.as_db_error() {
            // A wrong login, a missing database, or no right to connect to it.
            Some(refusal) if matches!(refusal.code().code().get(..2), Some("28" | "3D" | "42")) => {
                denied(errors::of_login(refusal))
            }
            Some(refusal) => self.unreachable(errors::of_login(refusal)),
            None if error.is_closed() || source.is_some_and(|source| source.is::<io::Error>()) => {
                self.unreachable("the connection broke during the login; is this a PostgreSQL port?")
            }
            None => denied(source.map_or_else(|| error.to_string(), ToString::to_string)),
        }
    }
}

/// Loopback needs none, and servers there often have a makeshift certificate. A setting about certificates asks for TLS.
fn default_encryption(server: &Server) -> Encryption {
    let names_certificate = server.tls.ca_file.is_some() || server.tls.trust_server_certificate;
    if server.is_loopback() && !names_certificate { Encryption::Off } else { Encryption::Required }
}

async fn offers_tls(tcp: &mut TcpStream) -> io::Result<bool> {
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    tcp.write_all(&request).await?;
    Ok(tcp.read_u8().await? == b'S')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Database;

    #[test]
    fn another_machine_is_reached_over_tls_unless_the_url_says_otherwise() {
        for (rest, is_required) in [
            ("db.example/trade", true),
            ("10.0.0.5/trade", true),
            ("db.example/trade?sslmode=prefer", false),
            ("db.example/trade?sslmode=disable", false),
            ("localhost/trade", false),
            ("[::1]/trade", false),
            ("127.0.0.1/trade?trust_server_certificate=true", true),
        ] {
            let Ok(Database::Postgres(server)) = Database::parse(&format!("postgres://reader@{rest}")) else {
                panic!("{rest} is not read");
            };
            let encryption = server.tls.encryption.unwrap_or_else(|| default_encryption(&server));
            assert_eq!(encryption == Encryption::Required, is_required, "{rest}");
        }
    }
}
