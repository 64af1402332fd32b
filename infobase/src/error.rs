//! What can go wrong with an infobase. Messages name the cause and hold no secret; [`Error::hint`] gives the next step.

use std::time::Duration;

use onegate_base::{Code, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the base's source is not usable: {0}")]
    InvalidSource(String),
    #[error("a password is written into the base's source, where process lists and backups would show it")]
    InlinePassword,
    #[error("cannot reach {base}: {cause}")]
    Unreachable { base: String, cause: String },
    #[error("no secure connection to {base}: {cause}")]
    Tls { base: String, cause: String },
    #[error("{base} refused the login: {cause}")]
    Authentication { base: String, cause: String },
    /// The login lacks a privilege.
    #[error("the database refused access: {0}")]
    Permission(String),
    /// A save, an apply or a lock is in the way. The same call can succeed later.
    #[error("the base is busy: {0}")]
    Busy(String),
    #[error("too many queries are waiting for this base")]
    Overloaded,
    #[error("the query did not finish within {} s and was cancelled", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("the base is damaged: {0}")]
    Corrupt(String),
    #[error("this is not a 1C:Enterprise infobase: {0}")]
    NotAnInfobase(String),
    /// The reasons, each a phrase such as "is a superuser".
    #[error("callers' SQL does not run on this login, because it {}", .0.join(", and "))]
    UnsafeLogin(Vec<String>),
    #[error("database {database} has no row versioning, so a query would either block 1C or see uncommitted data")]
    NoRowVersioning { database: String },
    #[error("the writing login reaches another database than the reading one")]
    DifferentDatabase,
    #[error(transparent)]
    Sql(#[from] SqlError),
    #[error("the query's parameters do not fit: {0}")]
    InvalidParameter(String),
    #[error("{what} is larger than the limit of {limit} bytes")]
    TooLarge { what: &'static str, limit: u64 },
    #[error("{0}")]
    Unsupported(String),
    /// One that no code branches on.
    #[error(transparent)]
    Other(#[from] Problem),
}

/// A statement that the database rejected.
#[derive(Debug, Clone, Default, thiserror::Error)]
#[error("{message}")]
pub struct SqlError {
    /// SQLSTATE on PostgreSQL, the error number on SQL Server.
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    /// The character of the statement, counted from 1.
    pub position: Option<u32>,
}

impl Error {
    /// The server, or the gateway, stopped a query at the bound on its temporary files.
    pub(crate) fn fills_disk(cause: impl std::fmt::Display) -> Self {
        let message = format!("the query was stopped before it could fill the server's disk: {cause}");
        let hint = "Check that every join has its condition. Filter before sorting or grouping.";
        Problem::new(Code::TooLarge, message, hint).into()
    }

    /// The next step for the person or agent who sees this error.
    pub fn hint(&self) -> Option<&str> {
        Some(match self {
            Self::InvalidSource(_) => {
                "A source is postgres://USER@HOST/DATABASE, mssql://USER@HOST/DATABASE, an ADO.NET connection string, \
                 an agent at https://USER@HOST/BASE, \
                 the path of a file or folder, or env:NAME for a variable that holds one of these."
            }
            Self::InlinePassword => {
                "Put the whole source into an environment variable and write env:NAME, or replace the password with \
                 password_env=NAME or password_file=PATH."
            }
            Self::Unreachable { .. } => "Check the address and that the base is up; the next call connects again.",
            Self::Tls { .. } => {
                "Name the certificate of the server's authority with ca_file=PATH. To encrypt without checking who \
                 answers, set trust_server_certificate=true."
            }
            Self::Authentication { .. } => {
                "Check the user, the database name and the password (password_env=NAME or password_file=PATH)."
            }
            Self::Permission(_) => "Run `onegate doctor`; `onegate grants` prints the SQL that sets up the login.",
            Self::Busy(_) => "Try again when the save, update or restructuring in 1C has ended.",
            Self::Overloaded => "Try again shortly, send fewer queries at once, or raise the base's concurrency.",
            Self::Timeout(_) => "Narrow the query, or raise this base's query timeout in onegate.toml.",
            Self::Corrupt(_) => "Check the base with 1C's own tools (chdbfl, Verify and repair) or use a backup.",
            Self::NotAnInfobase(_) => "Point the gateway at a 1Cv8.1CD file or at a database that 1C created.",
            Self::UnsafeLogin(_) => "Connect with a login that can only read: `onegate grants` prints the SQL for one.",
            Self::NoRowVersioning { .. } => {
                "Have its administrator run ALTER DATABASE … SET READ_COMMITTED_SNAPSHOT ON, or accept sums that can \
                 be wrong with dirty_reads = true for this base."
            }
            Self::DifferentDatabase => "Give the writer the same server and database as the base, with another user.",
            Self::Sql(error) => return error.hint.as_deref(),
            Self::InvalidParameter(_) => "Pass one value in `params` for each placeholder, in order.",
            Self::TooLarge { .. } => "Select fewer rows or columns, or the length of a large value in its place.",
            Self::Unsupported(_) => return None,
            Self::Other(problem) => &problem.hint,
        })
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Other(problem) => return problem.clone(),
            Error::InvalidSource(_) | Error::InlinePassword | Error::InvalidParameter(_) => Code::InvalidRequest,
            Error::Unreachable { .. } | Error::Tls { .. } | Error::Authentication { .. } => Code::BaseUnreachable,
            Error::Permission(_) => Code::Forbidden,
            Error::Busy(_) | Error::Overloaded => Code::BaseBusy,
            Error::Timeout(_) => Code::Timeout,
            Error::Corrupt(_) | Error::NotAnInfobase(_) => Code::BaseUnreadable,
            Error::UnsafeLogin(_) => Code::UnsafeLogin,
            Error::DifferentDatabase => Code::WritesDisabled,
            Error::Sql(_) => Code::QueryFailed,
            Error::TooLarge { .. } => Code::TooLarge,
            Error::Unsupported(_) | Error::NoRowVersioning { .. } => Code::Unsupported,
        };
        match &error {
            Error::Sql(sql) => Self::new(code, &error, error.hint().unwrap_or("Correct the statement."))
                .with("database_code", &sql.code)
                .with("position", sql.position),
            _ => Self::new(code, &error, error.hint().unwrap_or("base.status shows what this base can do.")),
        }
    }
}
