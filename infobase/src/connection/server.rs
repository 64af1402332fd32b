//! Database servers, from URLs and ADO.NET connection strings. Errors never quote a value, which could be a password.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use secrecy::SecretString;
use url::Url;

use super::pasted::NAMES_A_CLUSTER;
use super::{Named, Written, ado, invalid, variable};
use crate::{Database, Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Server {
    /// A name or an IP address, without brackets.
    pub host: String,
    pub port: Option<u16>,
    /// A named instance of SQL Server.
    pub instance: Option<String>,
    pub database: String,
    /// `None` means Windows authentication as the current user.
    pub user: Option<String>,
    pub password: Option<SecretString>,
    pub tls: Tls,
    /// A secondary of SQL Server may admit only logins that declare it.
    pub read_only_intent: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Tls {
    /// `None` leaves the choice to the backend's default.
    pub encryption: Option<Encryption>,
    /// PEM certificates of the authorities to trust.
    pub ca_file: Option<PathBuf>,
    /// The explicit opt-out: encrypt, but accept any certificate.
    pub trust_server_certificate: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encryption {
    Off,
    /// Used when the server offers it.
    Preferred,
    Required,
}

impl Server {
    pub(crate) fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(user) = &self.user {
            write!(out, "{user}@")?;
        }
        if self.host.contains(':') { write!(out, "[{}]", self.host) } else { out.write_str(&self.host) }?;
        if let Some(instance) = &self.instance {
            write!(out, "\\{instance}")?;
        }
        if let Some(port) = self.port {
            write!(out, ":{port}")?;
        }
        write!(out, "/{}", self.database)
    }
}

pub(super) fn from_url(text: &str, folder: &Path, written: Written) -> Result<Named> {
    const ESCAPE: &str = "percent-encode @ / ? # \\ in the user and the password";
    let url = Url::parse(text).map_err(|error| invalid(format!("the URL is malformed ({error}); {ESCAPE}")))?;
    // An unescaped / ? or # in a password ends the authority early, and the rest would be shown as the database.
    if url.fragment().is_some() || url.path().contains('@') || url.query_pairs().any(|(key, _)| key.contains('@')) {
        return Err(invalid(format!("the URL is malformed; {ESCAPE}")));
    }
    if matches!(url.scheme(), "http" | "https") {
        return Ok(Named::Web { url, may_hold_password: written == Written::InVariable });
    }
    let mut builder = Builder { server: Server::default(), integrated: false, folder, written };
    if let Some(password) = url.password() {
        builder.set("password", &decode(password)?)?;
    }
    builder.set_host(&decode(url.host_str().unwrap_or_default())?);
    builder.server.port = url.port();
    builder.set("user", &decode(url.username())?)?;
    builder.set("database", &decode(url.path().trim_matches('/'))?)?;
    for (key, value) in url.query_pairs() {
        builder.set(&key, &value)?;
    }
    match url.scheme() {
        "postgres" | "postgresql" => builder.finish_postgres(),
        "mssql" | "sqlserver" => builder.finish().map(Database::MsSql).map(Named::Server),
        _ => Err(invalid("a URL must start with postgres:// or mssql://, or for an agent with https://")),
    }
}

pub(super) fn from_connection_string(text: &str, folder: &Path, written: Written) -> Result<Named> {
    let pairs =
        ado::pairs(text).ok_or_else(|| invalid("the connection string is malformed; quote values that hold ;"))?;
    // 1C's own strings, whose other keys are of no use here.
    for (key, value) in &pairs {
        match key.to_lowercase().as_str() {
            "file" => return Ok(Named::Path(folder.join(value))),
            "ws" => return from_url(value, folder, written),
            "srvr" => return Err(invalid(format!("Srvr=… {NAMES_A_CLUSTER}"))),
            _ => {}
        }
    }
    let mut builder = Builder { server: Server::default(), integrated: false, folder, written };
    for (key, value) in pairs {
        builder.set(key, &value)?;
    }
    builder.finish().map(Database::MsSql).map(Named::Server)
}

struct Builder<'a> {
    server: Server,
    integrated: bool,
    folder: &'a Path,
    written: Written,
}

impl Builder<'_> {
    /// URLs and connection strings share their keys, which ignore case, spaces and underscores.
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let server = &mut self.server;
        match key.to_lowercase().replace([' ', '_'], "").as_str() {
            "server" | "datasource" | "address" | "addr" | "networkaddress" => self.set_address(value)?,
            "instance" | "instancename" => server.instance = Some(value.into()),
            "database" | "initialcatalog" | "dbname" => server.database = value.into(),
            "user" | "userid" | "uid" | "username" => server.user = (!value.is_empty()).then(|| value.into()),
            "password" | "pwd" if self.written == Written::Inline => return Err(Error::InlinePassword),
            "password" | "pwd" => server.password = Some(value.into()),
            "passwordenv" => server.password = Some(variable(value)?.into()),
            "passwordfile" => server.password = Some(read_password(&self.folder.join(value))?),
            "integratedsecurity" | "trustedconnection" => self.integrated = flag(key, value)?,
            "sslmode" | "encrypt" => server.tls.encryption = Some(encryption(key, value)?),
            "cafile" | "sslrootcert" | "trustservercertificateca" | "servercertificate" => {
                server.tls.ca_file = Some(self.folder.join(value));
            }
            "trustservercertificate" => server.tls.trust_server_certificate = flag(key, value)?,
            // Tools add these to the strings that people copy. The gateway sets its own.
            "applicationname"
            | "app"
            | "connecttimeout"
            | "connectiontimeout"
            | "commandtimeout"
            | "pooling"
            | "persistsecurityinfo"
            | "multipleactiveresultsets"
            | "multisubnetfailover"
            | "applicationintent"
            | "minpoolsize"
            | "maxpoolsize"
            | "packetsize"
            | "workstationid"
            | "provider"
            | "driver" => {}
            // After an unquoted semicolon, the rest of a password looks like a key.
            _ if self.written == Written::InVariable => {
                return Err(invalid(format!("it has an unknown setting; {KEYS}")));
            }
            _ => return Err(invalid(format!("`{key}` is not a setting; {KEYS}"))),
        }
        Ok(())
    }

    /// `[tcp:]host[\instance][,port]`
    fn set_address(&mut self, address: &str) -> Result<()> {
        let address = address.strip_prefix("tcp:").unwrap_or(address);
        let (host, port) = address.split_once(',').map_or((address, None), |(host, port)| (host, Some(port)));
        let port = port.map(|port| port.trim().parse()).transpose();
        self.server.port = port.map_err(|_| invalid("the port after the comma is not a number up to 65535"))?;
        self.set_host(host.trim());
        Ok(())
    }

    fn set_host(&mut self, host: &str) {
        let (host, instance) = host.split_once('\\').map_or((host, None), |(host, name)| (host, Some(name)));
        self.server.instance = instance.map(Into::into);
        self.server.host = match host {
            "." | "(local)" => "localhost".into(),
            _ => host.trim_matches(['[', ']']).into(),
        };
    }

    fn finish_postgres(self) -> Result<Named> {
        if self.server.user.is_none() || self.server.instance.is_some() || self.integrated {
            return Err(invalid("PostgreSQL needs a user, and has no named instances or Windows authentication"));
        }
        self.finish().map(Database::Postgres).map(Named::Server)
    }

    fn finish(self) -> Result<Server> {
        let Self { server, integrated, .. } = self;
        let tls = &server.tls;
        Err(invalid(if server.host.is_empty() {
            "it names no server"
        } else if server.database.is_empty() {
            "it names no database"
        } else if server.user.is_none() && !integrated {
            "it names no user; for Windows authentication set Integrated Security=true"
        } else if tls.ca_file.is_some() && (tls.trust_server_certificate || tls.encryption == Some(Encryption::Off)) {
            "ca_file checks the server's certificate, but another setting turns that check or encryption off"
        } else {
            return Ok(server);
        }))
    }
}

const KEYS: &str = "the settings are password_env, password_file, sslmode (or encrypt), ca_file, \
                    trust_server_certificate, instance and integrated_security";

pub fn decode(text: &str) -> Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.map(Into::into).map_err(|_| invalid("the URL's percent-encoding is not UTF-8"))
}

pub fn flag(key: &str, value: &str) -> Result<bool> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "1" | "sspi" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        _ => Err(invalid(format!("{key} must be true or false"))),
    }
}

fn encryption(key: &str, value: &str) -> Result<Encryption> {
    match value.to_lowercase().as_str() {
        "disable" => Ok(Encryption::Off),
        "allow" | "prefer" | "optional" | "false" | "no" => Ok(Encryption::Preferred),
        "require" | "verify-ca" | "verify-full" | "mandatory" | "strict" | "true" | "yes" => Ok(Encryption::Required),
        _ => Err(invalid(format!("{key} must be require, prefer or disable"))),
    }
}

/// Editors add a BOM and a line end, and Windows's `echo` a space. None is part of the password.
pub fn read_password(path: &Path) -> Result<SecretString> {
    let unreadable =
        |cause: &dyn fmt::Display| invalid(format!("cannot read the password file {}: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    match onegate_formats::text::unicode(&bytes).map_err(|cause| unreadable(&cause))?.trim() {
        "" => Err(invalid(format!("the password file {} is empty", path.display()))),
        password => Ok(password.into()),
    }
}
