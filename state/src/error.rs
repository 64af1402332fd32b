//! What a caller reads when the state fails.

use onegate_base::{Code, Problem};

pub(crate) fn unavailable(cause: impl std::fmt::Display, hint: &str) -> Problem {
    Problem::new(Code::StateUnavailable, format!("the gateway's own state cannot be used: {cause}"), hint)
}

/// A stored value that cannot be read back.
pub fn damaged(cause: impl ToString) -> Problem {
    unavailable(format!("a stored value is damaged: {}", cause.to_string()), "Restore the state from a backup.")
}
