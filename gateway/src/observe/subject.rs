//! What a record may say of a call: names and addresses, never a value.

use std::collections::BTreeSet;

use onegate_base::{Code, Problem};
use serde_json::{Map, Value};

/// Parameters that say what a call is about and cannot hold data.
const SUBJECTS: [&str; 12] = [
    "at",
    "callers_of",
    "callees_of",
    "writers_of",
    "uses_of",
    "rights_to",
    "about",
    "proposal_id",
    "edit_id",
    "job_id",
    "operation",
    "set",
];
/// Parameters that list changes, each with an `at` of its own.
const CHANGE_LISTS: [&str; 3] = ["edits", "ops", "manual_steps"];

/// It is taken before the method runs, so that a call which is refused at once has it too.
pub fn subject_of(method: &str, params: &Map<String, Value>) -> String {
    let name = (method == "queries.run").then_some("name");
    let own = SUBJECTS.into_iter().chain(name).find_map(|name| params.get(name)?.as_str());
    let changes = CHANGE_LISTS.iter().filter_map(|name| params.get(*name)?.as_array()).flatten();
    let places: BTreeSet<&str> = own.into_iter().chain(changes.filter_map(|change| change["at"].as_str())).collect();
    Vec::from_iter(places).join(", ")
}

/// Whether an error is a refusal that names what was closed. Other errors, the guard's among them, may quote a value.
pub(super) fn names_what_is_closed(error: &Problem) -> bool {
    match error.code {
        Code::PolicyDenied => error.details.get("rule").is_none_or(|rule| rule == "table" || rule == "column"),
        Code::Unauthorized
        | Code::Forbidden
        | Code::WritesDisabled
        | Code::LockedByVendor
        | Code::LockedByRepository
        | Code::ProtectedModule => true,
        _ => false,
    }
}
