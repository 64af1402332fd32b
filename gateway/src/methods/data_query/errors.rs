//! A query's errors as the API gives them.

use onegate_base::{Code, Problem};
use onegate_metadata::Configuration;
use onegate_query::{Error, ErrorKind, check_names};
use onegate_snapshots::{Layer, Set};

use super::bridge::Prepared;

pub fn explained(error: Error, query: &Prepared) -> Problem {
    let error = error.suggesting_only(|name| query.access.policy.may_suggest(name));
    let (code, usual_hint) = match error.kind {
        ErrorKind::Syntax => (Code::SyntaxError, "Fix the text there; docs/query-language.md has the grammar."),
        ErrorKind::UnknownName => (Code::NotFound, "metadata.list and metadata.view show what exists."),
        ErrorKind::Invalid | ErrorKind::Parameter => (Code::InvalidRequest, "See docs/query-language.md."),
        ErrorKind::Unsupported => (Code::Unsupported, "docs/query-language.md lists what is refused, and why."),
        ErrorKind::Denied => (Code::PolicyDenied, "Ask the gateway's operator to allow it."),
        ErrorKind::Limit => (Code::TooLarge, "Split the query, or use temporary tables."),
        ErrorKind::Database => (Code::QueryFailed, "Try again."),
    };
    let mut explained = match error.kind == ErrorKind::UnknownName && is_saved_only(&error, query) {
        true => Problem::new(
            code,
            format!("{error} yet: it is saved in the Designer, but not applied"),
            "Queries read the active configuration. Update the database configuration in the Designer first.",
        )
        .with("activation_state", "saved_only"),
        false => Problem::new(code, &error, error.hint.as_deref().unwrap_or(usual_hint)),
    };
    if error.kind == ErrorKind::Denied
        && let Some(remedies) = query.access.remedies()
    {
        explained.hint += &format!(" {remedies}");
    }
    if !error.nearest.is_empty() {
        explained = explained.with("nearest", &error.nearest);
    }
    match error.position {
        Some(at) => explained.with("line", at.line).with("column", at.column),
        None => explained,
    }
}

/// Whether the name that the active configuration lacks is in the one that the Designer shows.
fn is_saved_only(error: &Error, query: &Prepared) -> bool {
    let lacks_name = |layer: fn(&Set) -> &Layer| {
        let configurations: Vec<&Configuration> =
            query.structure.sets().iter().map(|set| &*layer(set).configuration).collect();
        check_names(&query.text, &configurations, &|_| None).errors.iter().any(|each| each.position == error.position)
    };
    lacks_name(|set| &set.active) && !lacks_name(|set| &set.working)
}
