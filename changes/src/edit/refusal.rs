//! Why an edit does not apply to a module's text.

use onegate_base::{Checksum, Code, Problem, nearest_names};
use onegate_bsl::SyntaxError;
use onegate_bsl::edit::EditError;
use onegate_metadata::{Address, Kind};
use serde_json::json;

use crate::problem::conflict;

const MAX_LISTED_ERRORS: usize = 20;

pub(crate) fn outdated(at: &Address, since: &str, checksum: Checksum) -> Problem {
    conflict(format!("{at} has changed since {since}"), "Read the module again, and make the edit on its present text.")
        .with("at", at)
        .with("checksum", checksum)
}

pub(super) fn already_made(at: &Address) -> Problem {
    let message = format!("{at}: the fragment now stands only inside the new text, so this edit has already been made");
    let hint = "Nothing was written. To make the edit once more, pass the module's `checksum` from code.read.";
    Problem::new(Code::FragmentNotFound, message, hint).with("at", at).with("already_made", true)
}

pub(super) fn syntax(at: &Address, errors: &[SyntaxError]) -> Problem {
    let added = match errors {
        [] => "a syntax error".to_owned(),
        [only] => format!("a syntax error ({only})"),
        [first, ..] => format!("{} syntax errors (first at {first})", errors.len()),
    };
    let listed = errors.iter().take(MAX_LISTED_ERRORS);
    let listed: Vec<_> = listed.map(|e| json!({ "line": e.line, "column": e.column, "message": e.message })).collect();
    let hint = "Nothing was written. Lines count in the module as it would be.";
    Problem::new(Code::SyntaxError, format!("the edit would add {added} to {at}"), hint)
        .with("at", at)
        .with("errors", listed)
}

pub(super) fn misplaced(at: &Address, cause: EditError) -> Problem {
    let message = format!("{at}: {cause}");
    let scope = |routine: Option<String>| routine.map_or_else(|| at.clone(), |name| at.child(Kind::Method, name));
    let problem = match cause {
        EditError::RoutineNotFound { name, routines } => {
            Problem::not_found(message, &nearest_names(&name, routines), "To add a routine, pass `create: true`.")
        }
        EditError::AmbiguousRoutine { lines, .. } => {
            let error = Problem::new(Code::AmbiguousFragment, message, "Edit one of them with `old` and `new`.");
            error.with("scope", at).with("counts", json!({ "occurrences": lines.len() })).with("lines", lines)
        }
        EditError::RoutineExists { .. } => Problem::new(Code::Conflict, message, "Leave `create` out to replace it."),
        EditError::FragmentNotFound { routine, similar } => {
            let hint = match similar.first() {
                Some(line) => format!(
                    "Line {line} has it outside the scope, or with other blanks or case. Copy it from code.read."
                ),
                None => "It may have been replaced already. Read the text again with code.read.".to_owned(),
            };
            Problem::new(Code::FragmentNotFound, message, hint)
                .with("scope", scope(routine))
                .with("similar_lines", similar)
        }
        EditError::AmbiguousFragment { routine, occurrences, lines } => {
            let error =
                Problem::new(Code::AmbiguousFragment, message, "Add neighbouring lines to `old`, or name the routine.");
            error
                .with("scope", scope(routine))
                .with("counts", json!({ "occurrences": occurrences }))
                .with("lines", lines)
        }
        EditError::EmptyFragment => {
            Problem::invalid(message, "To insert text, put a neighbouring line into both `old` and `new`.")
        }
        _ => Problem::invalid(message, "`routine_text` is one whole routine of that name. For more, use `edits`."),
    };
    problem.with("at", at)
}
