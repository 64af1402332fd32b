//! Why an artifact was not made.

use onegate_analysis::Finding;
use onegate_base::{Problem, nearest_names};
use onegate_metadata::NotFound;
use serde_json::json;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{problem}")]
    Invalid { problem: String, hint: String },
    #[error("{problem}")]
    Unknown { problem: String, nearest: Vec<String> },
    #[error("{problem}")]
    Unsupported { problem: String, hint: &'static str },
    #[error("{problem}")]
    Conflict { problem: String, hint: &'static str },
    #[error(transparent)]
    Address(#[from] Box<NotFound>),
    #[error(transparent)]
    Snapshot(#[from] onegate_snapshots::Error),
    /// Never empty.
    #[error("the query is wrong: {}", .0[0])]
    Query(Vec<onegate_query::Error>),
    /// Never empty.
    #[error("the code is wrong: line {}: {}", .0[0].line, .0[0].message)]
    Code(Vec<Finding>),
    #[error("the gateway cannot read back the {path} that it made: {cause}")]
    Unreadable { path: String, cause: String },
}

impl Error {
    pub(super) fn invalid(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Invalid { problem: problem.into(), hint: hint.into() }
    }

    /// `owner` has no `name`, but has `known`.
    pub(super) fn unknown<S: AsRef<str>>(owner: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        Self::Unknown { problem: format!("{owner} `{name}`"), nearest: nearest_names(name, known) }
    }
}

const MAX_LISTED: usize = 50;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        use Error::*;
        let message = error.to_string();
        match error {
            Invalid { hint, .. } => Self::invalid(message, hint),
            Unknown { nearest, .. } => Self::not_found(message, &nearest, "Correct the specification."),
            Unsupported { hint, .. } => Self::unsupported(message, hint),
            Conflict { hint, .. } => Self::new(onegate_base::Code::Conflict, message, hint),
            Address(error) => error.into(),
            Snapshot(error) => error.into(),
            Query(errors) => {
                let is_name = errors[0].kind == onegate_query::ErrorKind::UnknownName;
                let code = if is_name { onegate_base::Code::NotFound } else { onegate_base::Code::SyntaxError };
                let listed = errors.iter().take(MAX_LISTED).map(|error| {
                    let (line, column) = error.position.map(|at| (at.line, at.column)).unzip();
                    json!({ "line": line, "column": column, "message": error.message, "nearest": error.nearest })
                });
                let error = Self::new(code, message, "Correct the query.").suggesting(&errors[0].nearest);
                error.with("errors", listed.collect::<Vec<_>>())
            }
            Code(findings) => {
                let is_syntax = findings[0].code == onegate_analysis::Code::SyntaxError;
                let code = if is_syntax { onegate_base::Code::SyntaxError } else { onegate_base::Code::NotFound };
                Self::new(code, message, "Correct the code.")
                    .with("errors", &findings[..findings.len().min(MAX_LISTED)])
            }
            Unreadable { .. } => Self::internal(message),
        }
    }
}
