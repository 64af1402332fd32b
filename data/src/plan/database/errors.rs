//! What the compiler cannot know about its own errors: the caller's rules, and the saved configuration.

use onegate_base::Problem;
use onegate_query::{Error, ErrorKind};
use onegate_snapshots::LayerChoice;

use super::DatabasePlan;

impl DatabasePlan {
    pub(super) fn explained(&self, error: Error) -> Problem {
        let error = error.suggesting_only(|name| self.access.policy.may_suggest(name));
        let (kind, is_saved_only) = (error.kind, error.kind == ErrorKind::UnknownName && self.is_saved_only(&error));
        let mut problem = Problem::from(error);
        if is_saved_only {
            problem.message += " yet: it is saved in the Designer, but not applied";
            let hint =
                "Queries read the active configuration. Update the database configuration in the Designer first.";
            return problem.with_hint(hint).with("activation_state", "saved_only");
        }
        if kind == ErrorKind::Denied
            && let Some(remedies) = self.access.remedies()
        {
            problem.hint += &format!(" {remedies}");
        }
        problem
    }

    /// Whether the name that the active configuration lacks is in the one that the Designer shows.
    fn is_saved_only(&self, error: &Error) -> bool {
        let lacks_name = |state| {
            let checked = onegate_query::check(&self.text, self.structure.schema(state), &|_| None);
            checked.errors.iter().any(|each| each.kind == error.kind && each.position == error.position)
        };
        lacks_name(LayerChoice::Active) && !lacks_name(LayerChoice::Working)
    }
}
