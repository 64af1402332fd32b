//! Why there is no snapshot to answer from.

use chrono::{DateTime, Utc};
use onegate_base::{Code, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Base(#[from] onegate_sources::Error),
    #[error("the snapshot was last confirmed at {checked_at} and is stale: {cause}")]
    Stale { checked_at: DateTime<Utc>, cause: String },
    /// A background task of the load panicked or was stopped.
    #[error("reading the base was interrupted: {0}")]
    Interrupted(String),
}

impl Error {
    /// Whether one row is at fault, and the rest of the base can still be read.
    pub(crate) fn is_damage(&self) -> bool {
        match self {
            Self::Base(onegate_sources::Error::Failed(problem)) => problem.code == Code::TooLarge,
            other => matches!(other, Self::Base(cause) if cause.is_damage()),
        }
    }

    pub(crate) fn busy(cause: impl Into<String>) -> Self {
        Self::Base(onegate_infobase::Error::Busy(cause.into()).into())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Interrupted(error.to_string())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Base(error) => error.into(),
            Error::Stale { .. } => {
                Self::new(Code::SnapshotStale, error, "Remove the cause, call snapshot.refresh, then try again.")
            }
            Error::Interrupted(_) => Self::internal(error),
        }
    }
}
