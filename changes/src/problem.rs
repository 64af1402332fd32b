//! What a caller reads when a change is refused.

use onegate_base::{Code, Problem, nearest_names};
use onegate_bsl::edit::EditError;
use onegate_metadata::{Address, Kind};
use serde_json::json;

use crate::Error;

const MAX_LISTED_ERRORS: usize = 20;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let new = |code, hint: &str| Self::new(code, &message, hint);
        match error {
            Error::Problem(problem) => problem,
            Error::Base(error) => error.into(),
            Error::Snapshot(error) => error.into(),
            Error::Platform(error) => error.into(),
            Error::Address(error) => error.into(),
            Error::Unknown { nearest, hint, .. } => Self::not_found(message, &nearest, hint),
            Error::Invalid { hint, .. } => Self::invalid(message, hint),
            Error::Unsupported { hint, .. } => Self::unsupported(message, hint),
            Error::WritesDisabled(_) => new(
                Code::WritesDisabled,
                "Use changes.propose, which stores the edit for a person. Writing needs a test base and a writing login, or --platform for a file base.",
            ),
            Error::Edit { at, cause } => of_edit(&message, &at, cause).with("at", at),
            Error::AlreadyMade { at } => new(
                Code::FragmentNotFound,
                "Nothing was written. To make the edit once more, pass the module's `checksum` from code.read.",
            )
            .with("at", at)
            .with("already_made", true),
            Error::Syntax { at, errors } => {
                let listed = errors.iter().take(MAX_LISTED_ERRORS);
                let listed: Vec<_> =
                    listed.map(|e| json!({ "line": e.line, "column": e.column, "message": e.message })).collect();
                new(Code::SyntaxError, "Nothing was written. Lines count in the module as it would be.")
                    .with("at", at)
                    .with("errors", listed)
            }
            Error::Outdated { at, checksum, .. } => {
                new(Code::Conflict, "Read the module again, and make the edit on its present text.")
                    .with("at", at)
                    .with("checksum", checksum)
            }
            Error::Conflict { hint, .. } => new(Code::Conflict, hint),
            Error::LockedByVendor { .. } => new(
                Code::LockedByVendor,
                "Make the change in an extension, or have a person change the support settings.",
            ),
            Error::LockedByRepository => new(
                Code::LockedByRepository,
                "Use changes.propose, or edit a copy that is not bound to the repository.",
            ),
            Error::Protected { .. } => new(Code::ProtectedModule, "Only its vendor has the source."),
            Error::WrongPassphrase => new(Code::Forbidden, "Nothing was approved. Try again."),
            Error::CommitUnknown { edit_id, .. } => {
                new(Code::BaseUnreachable, "When the base is back, changes.journal tells the edit's fate.")
                    .with("edit_id", edit_id)
            }
            Error::NotSaved => new(Code::PlatformFailed, "Read its log in the output folder, or use changes.propose."),
            Error::SaveUnknown { edit_id, .. } => {
                new(Code::PlatformFailed, "Read the module again; changes.journal has the edit's texts.")
                    .with("edit_id", edit_id)
            }
            Error::Internal(_) => Self::internal(message),
        }
    }
}

fn of_edit(message: &str, at: &Address, cause: EditError) -> Problem {
    let scope = |routine: Option<String>| routine.map_or_else(|| at.clone(), |name| at.child(Kind::Method, name));
    match cause {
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
    }
}
