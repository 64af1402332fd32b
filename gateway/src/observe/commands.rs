//! Records of what the operator does to the state from the command line, with no gateway running the call.

use chrono::Utc;
use onegate_base::{Problem, Result};
use onegate_state::StateDb;

use super::audit::Audit;
use super::trace::OK;
use super::{Arrival, Record};
use crate::access::COMMAND_LINE;

pub async fn record_command(state: &StateDb, method: &str, subject: &str, failure: Option<&Problem>) -> Result<()> {
    let audit = Audit::new(state.clone());
    audit.push(Record {
        started_at: Utc::now(),
        request_id: Arrival::new(None).request_id.to_string(),
        caller: COMMAND_LINE.to_owned(),
        door: COMMAND_LINE.to_owned(),
        method: method.to_owned(),
        subject: subject.replace(char::is_control, ""),
        outcome: failure.map_or_else(|| OK.to_owned(), |error| error.code.to_string()),
        ..Record::default()
    });
    audit.flush().await
}
