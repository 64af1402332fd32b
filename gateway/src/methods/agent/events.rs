use chrono::NaiveDateTime;
use onegate_base::{Problem, Result};
use onegate_infobase::agent::{MAX_EVENTS, wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::params;
use super::rules::Rules;
use crate::access::Scope;
use crate::api::{Audience, ByAudience, Call, Method};
use crate::base::Base;
use crate::gateway::Gateway;

const HIDDEN: &str = "<hidden by the gateway's rules>";
/// Room kept in a sized answer for what stands beside the events.
const ENVELOPE_CHARS: usize = 500;

pub struct EventsList;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    since: Option<String>,
    until: Option<String>,
    level: Option<wire::Level>,
    user: Option<String>,
    event: Option<String>,
    limit: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// Newest first, in the 1C server's time.
    items: Vec<wire::Event>,
    since: NaiveDateTime,
    /// There are older ones. Ask for them with `until`.
    truncated: bool,
}

impl Method for EventsList {
    const NAME: &'static str = "events.list";
    const DESCRIPTION: &'static str = "1C's event log, newest first; by default the last day.";
    const SCOPE: Scope = Scope::Data;
    type Request = Request;
    type Answer = Answer;

    fn is_offered(_: &Gateway, base: &Base) -> bool {
        base.infobase.agent().is_some()
    }

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let (agent, request) = (super::agent(call)?, request.checked(call.audience)?);
        let rules = Rules::of(call).await?;
        let wire::Events { since, events: mut items, truncated } = agent.events(&request).await?;
        for event in items.iter_mut().filter(|event| !rules.shows_event(&event.metadata)) {
            (event.data, event.comment) = (HIDDEN.to_owned(), HIDDEN.to_owned());
        }
        let found = items.len();
        items.truncate(call.budget.less(ENVELOPE_CHARS).fitting(&items));
        call.trace.rows(items.len() as u64);
        Ok(Answer { truncated: truncated || items.len() < found, items, since })
    }
}

impl Request {
    fn checked(self, audience: Audience) -> Result<wire::EventsRequest> {
        let limit = self.limit.unwrap_or(audience.choose(ByAudience { model: 20, program: 50 }));
        if !(1..=MAX_EVENTS).contains(&limit) {
            return Err(Problem::invalid(format!("`limit` must be from 1 to {MAX_EVENTS}"), "Page with `until`."));
        }
        let moment = |name: &str, text: Option<String>| {
            let hint = "Write 2026-01-31 or 2026-01-31T23:59:59, in the 1C server's time.";
            let parse = |text: String| {
                params::moment(&text).ok_or_else(|| Problem::invalid(format!("`{name}` is not a time"), hint))
            };
            text.map(parse).transpose()
        };
        let (since, until) = (moment("since", self.since)?, moment("until", self.until)?);
        // The agent's own default is the day before now.
        let since = since.or(until.and_then(|until| until.checked_sub_days(chrono::Days::new(1))));
        Ok(wire::EventsRequest { since, until, level: self.level, user: self.user, event: self.event, limit })
    }
}
