//! Syntax errors, and which of them an edit brought.

use std::collections::HashMap;

use onegate_base::ExactName;

use crate::{LineIndex, Position, Span, parse};

/// A module gives at most this many errors; the last one then says that there are more.
pub const MAX_ERRORS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct SyntaxError {
    pub span: Span,
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    pub message: String,
    /// The part of the message that does not depend on the code around the fault.
    cause: String,
}

/// An error that has no line number yet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fault {
    span: Span,
    cause: String,
    detail: String,
}

impl Fault {
    pub fn new(span: Span, cause: impl Into<String>) -> Self {
        Self { span, cause: cause.into(), detail: String::new() }
    }

    pub fn with_detail(self, detail: String) -> Self {
        Self { detail, ..self }
    }
}

pub(crate) fn locate(text: &str, mut faults: Vec<Fault>) -> Vec<SyntaxError> {
    if faults.is_empty() {
        return vec![];
    }
    faults.sort();
    faults.dedup_by(|a, b| (a.span, &a.cause) == (b.span, &b.cause));
    faults.truncate(MAX_ERRORS);
    if let Some(last) = faults.get_mut(MAX_ERRORS - 1) {
        *last = Fault::new(last.span, "too many syntax errors: the rest are not listed");
    }
    let lines = LineIndex::new(text);
    let locate = |Fault { span, cause, detail }| {
        let Position { line, column } = lines.position(span.start);
        SyntaxError { span, line, column, message: format!("{cause}{detail}"), cause }
    };
    faults.into_iter().map(locate).collect()
}

/// The syntax errors of `after` that `before` did not have, so that a broken module can still be edited.
/// An error is the same if its cause, its routine and the text of its line are.
pub fn added_errors(before: &str, after: &str) -> Vec<SyntaxError> {
    let errors = identified_errors(after);
    // A cut list may hide new errors, so none of it is excused.
    if errors.is_empty() || errors.len() >= MAX_ERRORS {
        return errors.into_iter().map(|(_, error)| error).collect();
    }
    let mut known = HashMap::new();
    for (identity, _) in identified_errors(before) {
        *known.entry(identity).or_insert(0) += 1;
    }
    let mut is_new = |identity| {
        let left = known.entry(identity).or_insert(0);
        *left -= 1;
        *left < 0
    };
    errors.into_iter().filter_map(|(identity, error)| is_new(identity).then_some(error)).collect()
}

fn identified_errors(text: &str) -> Vec<((String, ExactName, &str), SyntaxError)> {
    let (parsed, lines) = (parse(text), LineIndex::new(text));
    let identify = |error: SyntaxError| {
        let mut heads = parsed.module.routines.iter().map(|routine| &routine.head);
        let routine = heads.find(|head| (head.span.start..=head.span.end).contains(&error.span.start));
        let routine = routine.map(|head| ExactName::new(head.name.of(text))).unwrap_or_default();
        ((error.cause.clone(), routine, lines.text(error.line).trim()), error)
    };
    parsed.errors.iter().cloned().map(identify).collect()
}
