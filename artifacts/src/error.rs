//! What a caller reads when an artifact is not made.

use std::fmt::Display;

use onegate_analysis::Finding;
use onegate_base::{Code, Problem, nearest_names};
use serde_json::json;

const MAX_LISTED: usize = 50;

pub(crate) fn not_found(message: String, nearest: &[String]) -> Problem {
    Problem::not_found(message, nearest, "Correct the specification.")
}

/// `owner` has no `name`, but has `known`.
pub(crate) fn unknown<S: AsRef<str>>(owner: &str, name: &str, known: impl IntoIterator<Item = S>) -> Problem {
    not_found(format!("{owner} `{name}`"), &nearest_names(name, known))
}

pub(crate) fn conflict(message: String, hint: &str) -> Problem {
    Problem::new(Code::Conflict, message, hint)
}

/// `errors` is not empty.
pub(crate) fn wrong_query(errors: Vec<onegate_query::Error>) -> Problem {
    let first = &errors[0];
    let code = Problem::from(first.clone()).code;
    let listed = errors.iter().take(MAX_LISTED).map(|error| {
        let (line, column) = error.position.map(|at| (at.line, at.column)).unzip();
        json!({ "line": line, "column": column, "message": error.message, "nearest": error.nearest })
    });
    let problem = Problem::new(code, format!("the query is wrong: {first}"), "Correct the query.");
    problem.suggesting(&first.nearest).with("errors", listed.collect::<Vec<_>>())
}

/// `findings` is not empty.
pub(crate) fn wrong_code(findings: Vec<Finding>) -> Problem {
    let first = &findings[0];
    let code = if first.code == onegate_analysis::Code::SyntaxError { Code::SyntaxError } else { Code::NotFound };
    Problem::new(code, format!("the code is wrong: line {}: {}", first.line, first.message), "Correct the code.")
        .with("errors", &findings[..findings.len().min(MAX_LISTED)])
}

pub(crate) fn unreadable(path: &str, cause: impl Display) -> Problem {
    Problem::internal(format!("the gateway cannot read back the {path} that it made: {cause}"))
}
