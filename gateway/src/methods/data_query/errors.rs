//! A query's errors as the API gives them.

use onegate_base::Problem;
use onegate_query::{Error, ErrorKind};
use onegate_snapshots::State;

use super::bridge::Prepared;

pub fn explained(error: Error, query: &Prepared) -> Problem {
    let error = error.suggesting_only(|name| query.access.policy.may_suggest(name));
    let (kind, is_saved_only) = (error.kind, error.kind == ErrorKind::UnknownName && is_saved_only(&error, query));
    let mut problem = Problem::from(error);
    if is_saved_only {
        problem.message += " yet: it is saved in the Designer, but not applied";
        return problem
            .with_hint(
                "Queries read the active configuration. Update the database configuration in the Designer first.",
            )
            .with("activation_state", "saved_only");
    }
    if kind == ErrorKind::Denied
        && let Some(remedies) = query.access.remedies()
    {
        problem.hint += &format!(" {remedies}");
    }
    problem
}

/// Whether the name that the active configuration lacks is in the one that the Designer shows.
fn is_saved_only(error: &Error, query: &Prepared) -> bool {
    let lacks_name = |state| {
        let checked = onegate_query::check(&query.text, query.structure.schema(state), &|_| None);
        checked.errors.iter().any(|each| each.kind == error.kind && each.position == error.position)
    };
    lacks_name(State::Active) && !lacks_name(State::Working)
}
