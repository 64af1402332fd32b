//! Why an edit, a comparison or a handoff was refused. Nothing is written unless the message says otherwise.

use onegate_base::Checksum;
use onegate_bsl::SyntaxError;
use onegate_bsl::edit::EditError;
use onegate_metadata::{Address, NotFound};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Problem(#[from] onegate_base::Problem),
    #[error(transparent)]
    Base(#[from] onegate_infobase::Error),
    #[error(transparent)]
    Snapshot(#[from] onegate_snapshots::Error),
    #[error(transparent)]
    Platform(#[from] onegate_platform::Error),
    #[error(transparent)]
    Address(#[from] Box<NotFound>),
    #[error("there is no {what}")]
    Unknown { what: String, nearest: Vec<String>, hint: &'static str },
    #[error("{problem}")]
    Invalid { problem: String, hint: String },
    #[error("{problem}")]
    Unsupported { problem: String, hint: &'static str },
    #[error("this base cannot be edited: {0}")]
    WritesDisabled(&'static str),
    #[error("{at}: {cause}")]
    Edit { at: Address, cause: EditError },
    #[error("{at}: the fragment now stands only inside the new text, so this edit has already been made")]
    AlreadyMade { at: Address },
    #[error("the edit would add {} to {at}", first_of(errors))]
    Syntax { at: Address, errors: Vec<SyntaxError> },
    #[error("{at} has changed since {since}")]
    Outdated { at: Address, since: &'static str, checksum: Checksum },
    #[error("{problem}")]
    Conflict { problem: String, hint: &'static str },
    #[error("{at} is locked by vendor support: {reason}")]
    LockedByVendor { at: Address, reason: String },
    #[error("the base is bound to a configuration repository, and the gateway cannot capture objects in it")]
    LockedByRepository,
    #[error("{at} is protected: {reason}")]
    Protected { at: Address, reason: &'static str },
    #[error("the passphrase is not this approver's")]
    WrongPassphrase,
    #[error("the connection broke during the commit, so edit {edit_id} may or may not be saved: {cause}")]
    CommitUnknown { edit_id: String, cause: onegate_infobase::Error },
    #[error("the Designer reported success, but the base still has the earlier text")]
    NotSaved,
    #[error("the Designer has run, but edit {edit_id} may or may not be saved: {cause}")]
    SaveUnknown { edit_id: String, cause: String },
    #[error("{0}")]
    Internal(String),
}

fn first_of(errors: &[SyntaxError]) -> String {
    match errors {
        [] => "a syntax error".to_owned(),
        [only] => format!("a syntax error ({only})"),
        [first, ..] => format!("{} syntax errors (first at {first})", errors.len()),
    }
}

impl Error {
    pub(crate) fn invalid(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into(), hint: hint.into() }
    }

    pub(crate) fn unknown(what: impl Into<String>, hint: &'static str) -> Self {
        Self::Unknown { what: what.into(), nearest: Vec::new(), hint }
    }

    pub(crate) fn busy(sign: impl Into<String>) -> Self {
        onegate_infobase::Error::Busy(sign.into()).into()
    }

    pub(crate) fn corrupt(what: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        onegate_infobase::Error::Corrupt(format!("{what}: {cause}")).into()
    }

    pub(crate) fn damaged_state(cause: impl ToString) -> Self {
        onegate_state::damaged(cause).into()
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
