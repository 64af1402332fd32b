//! Reaches a server and logs in: the SQL Server Browser, TLS and authentication.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use onegate_base::Code;
use secrecy::ExposeSecret;
use tiberius::error::Error as DriverError;
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use super::errors::network_cause;
use super::wire::{Bounds, Socket, Wire};
use crate::{Encryption, Error, Result, Server};

const DEFAULT_PORT: u16 = 1433;
const PACKET_BYTES: u32 = 8000;

pub(super) type Client = tiberius::Client<Compat<Wire>>;

pub(super) struct Endpoint {
    server: Server,
    encryption: Encryption,
    config: Config,
    timeout: Duration,
}

impl Endpoint {
    pub(super) fn new(server: &Server, timeout: Duration) -> Result<Self> {
        let encryption = encryption(server);
        let mut config = Config::new();
        config.host(&server.host);
        config.database(&server.database);
        config.application_name("onegate");
        config.readonly(server.read_only_intent);
        config.packet_size(PACKET_BYTES);
        config.authentication(authentication(server)?);
        // After its own timeout the driver refuses to cancel, so the deadlines are ours.
        config.command_timeout(None);
        config.handshake_timeout(None);
        if let Some(path) = &server.tls.ca_file {
            let unreadable = |error| Error::InvalidSource(format!("ca_file {}: {error}", path.display()));
            config.trust_cert_ca_bundle(std::fs::read(path).map_err(unreadable)?);
        } else if server.tls.trust_server_certificate || encryption == Encryption::Preferred {
            config.trust_cert();
        }
        Ok(Self { server: server.clone(), encryption, config, timeout })
    }

    pub(super) fn database(&self) -> &str {
        &self.server.database
    }

    pub(super) async fn connect(&self, bounds: Bounds) -> Result<(Client, Arc<Socket>)> {
        let attempts = async {
            if self.encryption != Encryption::Off {
                match self.log_in(EncryptionLevel::Required, bounds).await? {
                    Err(error) if self.encryption == Encryption::Preferred && offers_no_tls(&error) => {}
                    finished => return Ok(finished),
                }
            }
            self.log_in(EncryptionLevel::NotSupported, bounds).await
        };
        let late = |_| self.unreachable(format!("no answer within {} s", self.timeout.as_secs_f64()));
        tokio::time::timeout(self.timeout, attempts).await.map_err(late)??.map_err(|error| self.login_error(error))
    }

    pub(super) fn unreachable(&self, cause: impl Display) -> Error {
        Error::Unreachable { base: self.name(), cause: cause.to_string() }
    }

    fn name(&self) -> String {
        format!("mssql://{}", self.server)
    }

    /// The outer error is the network's, and the inner one the handshake's.
    async fn log_in(&self, level: EncryptionLevel, bounds: Bounds) -> Result<tiberius::Result<(Client, Arc<Socket>)>> {
        let stream = self.dial().await?;
        let address = stream.set_nodelay(true).and_then(|()| stream.peer_addr());
        let mut config = self.config.clone();
        // Windows authentication names the service by the port that it really listens on.
        config.port(address.map_err(|error| self.unreachable(error))?.port());
        config.encryption(level);
        let wire = Wire::new(stream, bounds);
        let socket = wire.socket.clone();
        Ok(Client::connect(config, wire.compat_write()).await.map(|client| (client, socket)))
    }

    /// As in Microsoft's clients, a port wins over an instance name.
    async fn dial(&self) -> Result<TcpStream> {
        let Server { host, port, instance, .. } = &self.server;
        let (None, Some(instance)) = (port, instance) else {
            let address = (host.as_str(), port.unwrap_or(DEFAULT_PORT));
            return TcpStream::connect(address).await.map_err(|error| self.unreachable(error));
        };
        let mut browser = Config::new();
        browser.host(host);
        browser.instance_name(instance);
        TcpStream::connect_named(&browser).await.map_err(|error| match error {
            DriverError::Io { message, .. } => self.unreachable(message),
            _ => self.unreachable(format!(
                "the SQL Server Browser (UDP port 1434) gave no TCP port for the instance {instance}; start that \
                 service and enable TCP/IP for the instance, or name the instance's port"
            )),
        })
    }

    fn shares_no_cipher(&self, sign: &str) -> Error {
        let message = format!(
            "no secure connection to {}: {sign}. The server must support TLS 1.2 with ECDHE and AES-GCM; Windows Server \
             2012 R2 and older share no cipher with the gateway",
            self.name()
        );
        let hint = "Move SQL Server to Windows Server 2016 or later. Or add encrypt=disable, which sends the password \
                    and the data unencrypted: do that on the server's own machine, or through an SSH or VPN tunnel.";
        Error::new(Code::BaseUnreachable, message, hint)
    }

    fn login_error(&self, error: DriverError) -> Error {
        let insecure = |cause: &str| Error::tls(&self.name(), cause);
        match error {
            DriverError::Server(refusal) => Error::login_refused(&self.name(), refusal.message()),
            DriverError::Tls(cause) | DriverError::Io { message: cause, .. } if is_handshake_refusal(&cause) => {
                self.shares_no_cipher("the server refused the TLS handshake")
            }
            // The driver goes on with advice on its own API.
            DriverError::Tls(cause) => insecure(cause.split(" To connect anyway").next().unwrap_or_default()),
            error if offers_no_tls(&error) => insecure("the server offers no TLS; encrypt=disable connects without it"),
            DriverError::Routing { host, port } => {
                self.unreachable(format!("the server redirects to {host},{port}; name that address in the source"))
            }
            DriverError::Io { kind, message } => {
                let broke = format!("the login broke off ({})", network_cause(kind, &message));
                if self.encryption == Encryption::Off {
                    return self.unreachable(format!("{broke}; the server may demand encryption"));
                }
                // Windows answers a list of ciphers that it lacks by closing the connection.
                self.shares_no_cipher(&broke)
            }
            error => self.unreachable(format!("it does not answer as SQL Server does ({error})")),
        }
    }
}

/// The driver keeps only the text of the TLS library's error.
fn is_handshake_refusal(cause: &str) -> bool {
    ["HandshakeFailure", "InsufficientSecurity", "ProtocolVersion", "peer is incompatible"]
        .iter()
        .any(|it| cause.contains(it))
}

/// The driver has no variant for this.
fn offers_no_tls(error: &DriverError) -> bool {
    matches!(error, DriverError::Protocol(message) if message.contains("requested encryption level"))
}

/// Traffic on loopback stays on the machine, and a fresh SQL Server has only a certificate that it made itself.
fn encryption(server: &Server) -> Encryption {
    match server.tls.encryption {
        _ if server.tls.ca_file.is_some() => Encryption::Required,
        Some(chosen) => chosen,
        None if server.is_loopback() && !server.tls.trust_server_certificate => Encryption::Preferred,
        None => Encryption::Required,
    }
}

fn authentication(server: &Server) -> Result<AuthMethod> {
    let password = server.password.as_ref().map_or("", ExposeSecret::expose_secret);
    match &server.user {
        // The name of a SQL login cannot hold a backslash.
        Some(user) if !user.contains('\\') => Ok(AuthMethod::sql_server(user, password)),
        #[cfg(windows)]
        Some(user) => Ok(AuthMethod::windows(user, password)),
        #[cfg(windows)]
        None => Ok(AuthMethod::Integrated),
        #[cfg(not(windows))]
        _ => Err(Error::InvalidSource(
            "Windows authentication needs the gateway to run on Windows; here, name a SQL Server login".into(),
        )),
    }
}
