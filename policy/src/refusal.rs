//! Why a statement is not run.

use onegate_base::{Code, Problem};

/// `message` names the construct, and `hint` the next step.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub message: String,
    pub hint: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    /// Empty text, or text past a limit.
    Input,
    /// Text that the guard cannot read with certainty.
    Syntax,
    /// Anything but exactly one read.
    Statement,
    Lock,
    Function,
    Table,
    Column,
    /// An extension has moved the table's rows.
    MovedTable,
    DataArea,
    YearOffset,
}

impl Refusal {
    pub(crate) fn new(kind: RefusalKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self::new(Code::PolicyDenied, refusal.message, refusal.hint).with("rule", refusal.kind)
    }
}

/// The caller's text, cut short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    text.char_indices().nth(MAX_CHARS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
