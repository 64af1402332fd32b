//! Why a query was not compiled or answered.

use onegate_base::{Code, Problem};

/// What kind of fault an [`Error`] is; the gateway maps it to an API code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text is not a query.
    Syntax,
    /// No such table, field, value or function.
    UnknownName,
    /// The names exist, but the query misuses them.
    Invalid,
    /// A parameter is missing or does not fit where it is used.
    Parameter,
    /// Legal in 1C or PostgreSQL, but it cannot be run exactly here.
    Unsupported,
    /// The caller may not read this.
    Denied,
    /// Past one of the caps.
    Limit,
    /// The database failed or returned something that cannot be decoded.
    Database,
}

/// A place in the query text. Both numbers count from 1, the column in characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .position.map(|at| format!("line {}, column {}: ", at.line, at.column)).unwrap_or_default())]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub position: Option<Position>,
    /// The next step, where there is one.
    pub hint: Option<String>,
    /// For [`ErrorKind::UnknownName`]: the real names that are closest.
    pub nearest: Vec<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let kind = match problem.code {
            Code::TooLarge => ErrorKind::Limit,
            Code::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, problem.message).hint(problem.hint)
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), position: None, hint: None, nearest: Vec::new() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn unsupported(construct: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("{construct} is not supported"))
    }

    /// `message` says what was not found; `known` are the names that could have stood there.
    pub(crate) fn unknown<S: AsRef<str>>(message: String, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let mut nearest = onegate_base::nearest_names(name, known);
        // Most names exist in two languages, and the writer's own comes first.
        let has_latin = |name: &str| name.bytes().any(|byte| byte.is_ascii_alphabetic());
        nearest.sort_by_key(|each| has_latin(each) != has_latin(name));
        Self::new(ErrorKind::UnknownName, message).suggesting(nearest)
    }

    fn suggesting(self, nearest: Vec<String>) -> Self {
        let hint = (!nearest.is_empty()).then(|| format!("Nearest names: {}.", nearest.join(", ")));
        Self { hint, nearest, ..self }
    }

    /// Drops the other names from `nearest` and the hint.
    pub fn suggesting_only(self, is_offered: impl Fn(&str) -> bool) -> Self {
        let offered: Vec<String> = self.nearest.iter().filter(|name| is_offered(name)).cloned().collect();
        if offered.len() == self.nearest.len() { self } else { self.suggesting(offered) }
    }

    /// Keeps a position that is already there, since the innermost one is the most exact.
    pub(crate) fn at(mut self, position: Position) -> Self {
        self.position.get_or_insert(position);
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}
