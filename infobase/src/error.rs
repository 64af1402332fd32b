//! What can go wrong with a database. Messages name the cause and hold no secret.
//!
//! A variant exists only where code branches on it. Any other fault is a [`Problem`] from the start.

use std::fmt::Display;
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
    /// The login lacks a privilege.
    #[error("the database refused access: {0}")]
    Permission(String),
    /// A save, an apply or a lock is in the way. The same call can succeed later.
    #[error("the base is busy: {0}")]
    Busy(String),
    #[error("the base is damaged: {0}")]
    Corrupt(String),
    #[error(transparent)]
    Sql(#[from] SqlError),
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

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (code, hint) = match error {
            Error::Other(problem) => return problem,
            Error::Sql(SqlError { code, message, hint, position }) => {
                let problem =
                    Self::new(Code::QueryFailed, message, hint.as_deref().unwrap_or("Correct the statement."));
                return problem.with("database_code", code).with("position", position);
            }
            Error::InvalidSource(_) => (
                Code::InvalidRequest,
                "A source is postgres://USER@HOST/DATABASE, mssql://USER@HOST/DATABASE, an ADO.NET connection string, \
                 an agent at https://USER@HOST/BASE, \
                 the path of a file or folder, or env:NAME for a variable that holds one of these.",
            ),
            Error::InlinePassword => (
                Code::InvalidRequest,
                "Put the whole source into an environment variable and write env:NAME, or replace the password with \
                 password_env=NAME or password_file=PATH.",
            ),
            Error::Unreachable { .. } => {
                (Code::BaseUnreachable, "Check the address and that the base is up; the next call connects again.")
            }
            Error::Permission(_) => {
                (Code::Forbidden, "Run `onegate doctor`; `onegate grants` prints the SQL that sets up the login.")
            }
            Error::Busy(_) => (Code::BaseBusy, "Try again when the save, update or restructuring in 1C has ended."),
            Error::Corrupt(_) => (
                Code::BaseUnreadable,
                "Check the base with 1C's own tools (chdbfl, Verify and repair) or use a backup.",
            ),
        };
        Self::new(code, error, hint)
    }
}

/// The faults that more than one backend has.
impl Error {
    pub(crate) fn new(code: Code, message: impl ToString, hint: &str) -> Self {
        Problem::new(code, message, hint).into()
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Problem::internal(cause).into()
    }

    pub(crate) fn tls(base: &str, cause: impl Display) -> Self {
        let hint = "Name the certificate of the server's authority with ca_file=PATH. To encrypt without checking who \
                    answers, set trust_server_certificate=true.";
        Self::new(Code::BaseUnreachable, format!("no secure connection to {base}: {cause}"), hint)
    }

    pub(crate) fn login_refused(base: &str, cause: impl Display) -> Self {
        let hint = "Check the user, the database name and the password (password_env=NAME or password_file=PATH).";
        Self::new(Code::BaseUnreachable, format!("{base} refused the login: {cause}"), hint)
    }

    pub(crate) fn overloaded() -> Self {
        let hint = "Try again shortly, send fewer queries at once, or raise the base's concurrency.";
        Self::new(Code::BaseBusy, "too many queries are waiting for this base", hint)
    }

    pub(crate) fn timeout(limit: Duration) -> Self {
        let message = format!("the query did not finish within {} s and was cancelled", limit.as_secs_f64());
        Self::new(Code::Timeout, message, "Narrow the query, or raise this base's query timeout in onegate.toml.")
    }

    pub(crate) fn not_an_infobase(sign: impl Display) -> Self {
        let hint = "Point the gateway at a 1Cv8.1CD file or at a database that 1C created.";
        Self::new(Code::BaseUnreadable, format!("this is not a 1C:Enterprise infobase: {sign}"), hint)
    }

    pub(crate) fn different_database() -> Self {
        let hint = "Give the writer the same server and database as the base, with another user.";
        Self::new(Code::WritesDisabled, "the writing login reaches another database than the reading one", hint)
    }

    pub(crate) fn unfit_parameters(cause: impl Display) -> Self {
        let hint = "Pass one value in `params` for each placeholder, in order.";
        Self::new(Code::InvalidRequest, format!("the query's parameters do not fit: {cause}"), hint)
    }

    pub(crate) fn too_large(what: &str, limit: u64) -> Self {
        let hint = "Select fewer rows or columns, or the length of a large value in its place.";
        Self::new(Code::TooLarge, format!("{what} is larger than the limit of {limit} bytes"), hint)
    }

    /// The server, or the gateway, stopped a query at the bound on its temporary files.
    pub(crate) fn fills_disk(cause: impl Display) -> Self {
        let message = format!("the query was stopped before it could fill the server's disk: {cause}");
        Self::new(
            Code::TooLarge,
            message,
            "Check that every join has its condition. Filter before sorting or grouping.",
        )
    }

    pub(crate) fn unsupported(message: impl ToString) -> Self {
        Self::new(Code::Unsupported, message, "base.status shows what this base can do.")
    }
}
