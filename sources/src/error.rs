//! Why a source gave no answer.

use std::fmt::Display;
use std::path::Path;

use onegate_base::{Code, Problem};
use onegate_infobase::Error as DatabaseError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// One part is at fault, and the rest can still be read.
    #[error("the base is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Failed(#[from] Problem),
}

impl Error {
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Damaged(_))
    }

    pub fn damaged(what: impl Display, cause: impl Display) -> Self {
        Self::Damaged(format!("{what}: {cause}"))
    }

    /// A save or an apply is in the way.
    pub fn busy(cause: impl Into<String>) -> Self {
        DatabaseError::Busy(cause.into()).into()
    }

    pub(crate) fn unreachable_file(path: &Path, cause: impl ToString) -> Self {
        DatabaseError::Unreachable { base: path.display().to_string(), cause: cause.to_string() }.into()
    }

    pub(crate) fn unusable_file(path: &Path, cause: impl Display) -> Self {
        let hint = "Correct the file, or save it from the Designer again; the next call reads it anew.";
        Problem::new(Code::BaseUnreadable, format!("cannot use {}: {cause}", path.display()), hint).into()
    }

    pub(crate) fn too_large(what: &str, limit: u64, hint: &str) -> Self {
        Problem::new(Code::TooLarge, format!("{what} is larger than the limit of {limit} bytes"), hint).into()
    }

    /// Settings that do not go together.
    pub(crate) fn invalid(cause: impl Into<String>) -> Self {
        DatabaseError::InvalidSource(cause.into()).into()
    }

    pub(crate) fn unsupported(message: impl ToString) -> Self {
        Problem::unsupported(message, "base.status shows what this base can do.").into()
    }
}

impl From<DatabaseError> for Error {
    fn from(error: DatabaseError) -> Self {
        match error {
            DatabaseError::Corrupt(cause) => Self::Damaged(cause),
            other => Self::Failed(other.into()),
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Problem::internal(format!("reading the base was interrupted: {error}")).into()
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Damaged(cause) => DatabaseError::Corrupt(cause).into(),
            Error::Failed(problem) => problem,
        }
    }
}
