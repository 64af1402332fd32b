use chrono::NaiveDateTime;
use onegate_base::{Code, Problem, Result, parse_date};
use onegate_policy::{DataAccess, Policy};
use onegate_sources::agent::{MAX_EVENTS, wire};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Scope;
use crate::api::{Audience, ByAudience, Call, Method};
use crate::base::Base;
use crate::gateway::Gateway;
use crate::methods::shared;

const HIDDEN: &str = "<hidden by the gateway's rules>";
/// Room kept in a sized answer for what stands beside the events.
const ENVELOPE_CHARS: usize = 700;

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

impl Method for EventsList {
    const NAME: &'static str = "events.list";
    const DESCRIPTION: &'static str = "1C's event log, newest first; by default the last day.";
    const SCOPE: Scope = Scope::Data;
    type Request = Request;
    type Answer = Answer;

    fn is_offered(_: &Gateway, base: &Base) -> bool {
        base.source.agent().is_some()
    }

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let (agent, request) = (call.base()?.data.agent()?, request.checked(call.audience)?);
        let access = access(call).await?;
        // A filter would tell whether a guess is right.
        if request.user.as_deref().is_some_and(|user| access.masked_user(user).is_some()) {
            let remedies = access.remedies().unwrap_or_default();
            let hint = format!("Leave `user` out: all of one user's events have the same substitute. {remedies}");
            return Err(Problem::new(Code::PolicyDenied, "users' names are masked as personal data", hint));
        }
        let wire::Events { since, events: mut items, truncated } = agent.events(&request).await?;
        items.iter_mut().for_each(|event| apply_rules(event, &access));
        let found = items.len();
        items.truncate(call.budget.less(ENVELOPE_CHARS).fitting(&items));
        call.trace.rows(items.len() as u64);
        Ok(Answer {
            truncated: truncated || items.len() < found,
            items,
            since,
            notes: Vec::from_iter(access.masking_note()),
        })
    }
}

/// With no rules to apply, the log can be read even when the configuration cannot.
async fn access(call: &Call) -> Result<DataAccess> {
    let base = call.base()?;
    if call.rules().is_empty() && !base.settings.sql.denies_data() {
        return Ok(DataAccess::new(Policy::without_configuration(&base.settings.sql).into(), None));
    }
    let structure = shared::structure(call).await?.require_fresh()?;
    base.data.access(&structure, &call.data_caller().await?).await
}

fn apply_rules(event: &mut wire::Event, access: &DataAccess) {
    let shown = access.event(&event.metadata);
    if let Some(substitute) = access.masked_user(&event.user) {
        event.comment = event.comment.replace(&event.user, &substitute);
        event.user = substitute;
    }
    for (text, is_shown) in [(&mut event.data, shown.data), (&mut event.comment, shown.comment)] {
        if !is_shown && !text.is_empty() {
            *text = HIDDEN.to_owned();
        }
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
                parse_date(&text).ok_or_else(|| Problem::invalid(format!("`{name}` is not a time"), hint))
            };
            text.map(parse).transpose()
        };
        let (since, until) = (moment("since", self.since)?, moment("until", self.until)?);
        // The agent's own default is the day before now.
        let since = since.or(until.and_then(|until| until.checked_sub_days(chrono::Days::new(1))));
        Ok(wire::EventsRequest { since, until, level: self.level, user: self.user, event: self.event, limit })
    }
}
