//! What goes through a base's 1C-side agent: queries under a 1C user's rights, the event log, and proposals.

mod cells;
mod events;
mod forward;
mod params;
mod query;

use std::sync::Arc;

use onegate_base::{Problem, Result};
use onegate_sources::agent::Agent;

pub use self::events::EventsList;
pub use self::forward::ChangesForward;
pub use self::query::answer as query;
use crate::api::Call;

fn agent(call: &Call) -> Result<&Arc<Agent>> {
    call.base()?.source.agent().ok_or_else(|| {
        let hint = "The operator can install one with `onegate agent export`, and name it with `agent` in the config.";
        Problem::unsupported("this base has no 1C-side agent to call", hint)
    })
}
