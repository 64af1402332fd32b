//! A [`Problem`] as PostgreSQL's clients read it: with a SQLSTATE.

use onegate_base::{Code, Problem};
use onegate_data::{ROUTINE, sqlstate};
use pgwire::messages::response::ErrorResponse;

const SQLSTATE: &str = "sqlstate";

/// The conditions that this door raises itself, by PostgreSQL's names.
#[derive(Clone, Copy, Debug)]
pub enum State {
    ProtocolViolation,
    FeatureNotSupported,
    CharacterNotInRepertoire,
    DivisionByZero,
    InvalidParameterValue,
    InvalidText,
    InvalidBinary,
    ReadOnlyTransaction,
    NoActiveTransaction,
    InFailedTransaction,
    InvalidStatementName,
    InvalidAuthorization,
    InvalidCursorName,
    InvalidSavepoint,
    InvalidCatalogName,
    SyntaxError,
    AmbiguousColumn,
    UndefinedColumn,
    UndefinedObject,
    UndefinedFunction,
    UndefinedTable,
    DuplicateCursor,
    DuplicateStatement,
    TooManyConnections,
    LimitExceeded,
    QueryCanceled,
    AdminShutdown,
    IdleTimeout,
}

impl State {
    fn codes(self) -> (&'static str, Code) {
        match self {
            Self::ProtocolViolation => ("08P01", Code::InvalidRequest),
            Self::FeatureNotSupported => ("0A000", Code::Unsupported),
            Self::CharacterNotInRepertoire => ("22021", Code::InvalidRequest),
            Self::DivisionByZero => ("22012", Code::InvalidRequest),
            Self::InvalidParameterValue => ("22023", Code::InvalidRequest),
            Self::InvalidText => ("22P02", Code::InvalidRequest),
            Self::InvalidBinary => ("22P03", Code::InvalidRequest),
            Self::ReadOnlyTransaction => ("25006", Code::PolicyDenied),
            Self::NoActiveTransaction => ("25P01", Code::InvalidRequest),
            Self::InFailedTransaction => ("25P02", Code::InvalidRequest),
            Self::InvalidStatementName => ("26000", Code::NotFound),
            Self::InvalidAuthorization => ("28000", Code::Unauthorized),
            Self::InvalidCursorName => ("34000", Code::NotFound),
            Self::InvalidSavepoint => ("3B001", Code::NotFound),
            Self::InvalidCatalogName => ("3D000", Code::NotFound),
            Self::SyntaxError => ("42601", Code::SyntaxError),
            Self::AmbiguousColumn => ("42702", Code::InvalidRequest),
            Self::UndefinedColumn => ("42703", Code::NotFound),
            Self::UndefinedObject => ("42704", Code::NotFound),
            Self::UndefinedFunction => ("42883", Code::Unsupported),
            Self::UndefinedTable => ("42P01", Code::NotFound),
            Self::DuplicateCursor => ("42P03", Code::Conflict),
            Self::DuplicateStatement => ("42P05", Code::Conflict),
            Self::TooManyConnections => ("53300", Code::TooManyCalls),
            Self::LimitExceeded => ("54000", Code::TooLarge),
            Self::QueryCanceled => ("57014", Code::Timeout),
            Self::AdminShutdown => ("57P01", Code::BaseBusy),
            Self::IdleTimeout => ("57P05", Code::Timeout),
        }
    }

    pub fn refuse(self, message: impl ToString, hint: impl ToString) -> Problem {
        self.mark(Problem::new(self.codes().1, message, hint))
    }

    pub fn mark(self, problem: Problem) -> Problem {
        problem.with(SQLSTATE, self.codes().0)
    }
}

/// The fields of an error or a notice. A zero byte would end one early, and start another.
pub(crate) fn fields(severity: &str, state: &str, message: &str) -> Vec<(u8, String)> {
    let all = [(b'S', severity), (b'V', severity), (b'C', state), (b'M', message)];
    all.map(|(field, text)| (field, text.replace('\0', " "))).into()
}

pub(crate) fn response(severity: &str, problem: &Problem) -> ErrorResponse {
    let mut fields = fields(severity, sqlstate(problem), &problem.message);
    fields.push((b'H', problem.hint.replace('\0', " ")));
    fields.extend(problem.details.get(ROUTINE).and_then(|name| Some((b'R', name.as_str()?.to_owned()))));
    ErrorResponse::new(fields)
}
