//! The config's named queries.

use std::sync::Arc;
use std::time::Duration;

use chrono::{SubsecRound, Utc};
use futures_util::{StreamExt, TryStreamExt, stream};
use onegate_base::{Code, Problem, Result, find_named, nearest_names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::access::{Caller, PersonalData, Scope};
use crate::api::{Audience, Budget, Call, Method, Page, Paging, Params, Reply};
use crate::base::Base;
use crate::gateway::Gateway;
use crate::named_queries::Parameters;
use crate::named_queries::{FORMAT, Key, NamedQuery, Outcome, Parameter};
use crate::table::{Format, MAX_ANSWER_BYTES, Table};

/// In place of a JSON answer's default limit. The limit in bytes comes first.
const ALL_ROWS: u64 = 100_000_000;

fn has_queries(gateway: &Gateway, base: &Base) -> bool {
    gateway.config.queries.values().any(|query| query.base == base.name)
}

/// Those beyond the caller's rights are as if they did not exist.
fn within_rights(call: &Call) -> Result<Vec<(&String, &NamedQuery)>> {
    let base = call.base_name.as_ref().map(|_| call.base()).transpose()?;
    let rights = &call.caller.rights;
    let is_open = |(name, query): &(&String, &NamedQuery)| {
        rights.may_run(name) && rights.reach(&query.base) && base.is_none_or(|base| base.name == query.base)
    };
    Ok(call.gateway.config.queries.iter().filter(is_open).collect())
}

pub struct QueriesList;

#[derive(Deserialize, JsonSchema)]
pub struct ListRequest {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    name: String,
    base: String,
    description: String,
    params: Vec<Parameter>,
    cache_seconds: u16,
}

impl Method for QueriesList {
    const NAME: &'static str = "queries.list";
    const DESCRIPTION: &'static str = "The operator's ready queries, with their parameters.";
    const SCOPE: Scope = Scope::Queries;
    type Request = ListRequest;
    type Answer = Page<Listed>;

    fn is_offered(gateway: &Gateway, base: &Base) -> bool {
        has_queries(gateway, base)
    }

    async fn run(call: &Call, request: ListRequest) -> Result<Page<Listed>> {
        request.paging.page(call, within_rights(call)?, |(name, query)| Listed {
            name: name.clone(),
            base: query.base.clone(),
            description: query.description.clone(),
            params: query.params.clone(),
            cache_seconds: query.cache_seconds,
        })
    }
}

pub struct QueriesRun;

#[derive(Deserialize, JsonSchema)]
pub struct RunRequest {
    name: String,
    #[serde(default)]
    params: Parameters,
    format: Option<Format>,
}

impl Method for QueriesRun {
    const NAME: &'static str = "queries.run";
    const DESCRIPTION: &'static str = "Runs a query that queries.list names.";
    const SCOPE: Scope = Scope::Queries;
    type Request = RunRequest;
    type Answer = Table;

    fn is_offered(gateway: &Gateway, base: &Base) -> bool {
        has_queries(gateway, base)
    }

    async fn run(call: &Call, request: RunRequest) -> Result<Table> {
        let open = within_rights(call)?;
        let &(name, query) = find_named(&open, &request.name, |(name, _)| name).ok_or_else(|| {
            let nearest = nearest_names(&request.name, open.iter().map(|(name, _)| name));
            let message = format!("there is no query `{}`", request.name.chars().take(80).collect::<String>());
            Problem::not_found(message, &nearest, "queries.list shows those that this caller may run.")
        })?;
        let call = on_behalf_of(call, query)?;
        call.trace.base(&query.base);
        call.trace.subject(name);
        let (method, mut params) = query.request(&request.params)?;
        let format = request.format.unwrap_or(Format::Objects);
        params.0.insert(FORMAT.to_owned(), json!(format));
        params.0.extend((!format.is_export()).then(|| ("limit".to_owned(), ALL_ROWS.into())));
        let request = Sha256::digest(serde_json::to_vec(&params.0).map_err(Problem::internal)?).into();
        let key = Key { query: name.clone(), request, rules: call.rules() };
        let keep = Duration::from_secs(query.cache_seconds.into());
        let outcome = call.gateway.results.get(key, keep, whole_result(&call, method, params)).await;
        // A run has put the tables in its place.
        call.trace.subject(name);
        let Outcome { body, export, rows } = outcome?;
        call.trace.rows(rows);
        Ok(Table(match export {
            Some((content_type, caveats)) => {
                Reply::Stream { content_type, caveats, chunks: stream::iter([Ok(body)]).boxed() }
            }
            None => Reply::Json(body),
        }))
    }
}

/// A call whose answer depends on the caller's rules on data, and on nothing else about the caller or the door.
fn on_behalf_of(call: &Call, query: &NamedQuery) -> Result<Call> {
    let call = Call { base_name: Some(query.base.clone()), ..call.clone() };
    let masks = call.rules().masks_personal_data;
    let mut rights = call.caller.rights.clone();
    rights.personal_data = Some(if masks { PersonalData::Mask } else { PersonalData::Show });
    // The operator wrote the text, so it may read the configuration's tables.
    rights.scopes = vec![Scope::Code];
    let caller = Arc::new(Caller { name: call.caller.name.clone(), rights });
    Ok(Call { caller, audience: Audience::Program, budget: Budget::UNLIMITED, ..call })
}

/// A chart of a part of the rows would be wrong without looking so.
async fn whole_result(call: &Call, method: &str, params: Params) -> Result<Outcome> {
    #[derive(Deserialize)]
    struct Summary {
        truncated: bool,
    }
    let too_large = || {
        let message = format!("the result is larger than {} MiB", MAX_ANSWER_BYTES >> 20);
        Problem::new(Code::TooLarge, message, "Narrow its parameters, or ask the operator to group its rows.")
    };
    let computed_at = json!(Utc::now().trunc_subsecs(0));
    let (body, export) = match super::find(method)?.run(call, params).await? {
        Reply::Json(body) => {
            if serde_json::from_slice::<Summary>(&body).map_err(Problem::internal)?.truncated {
                return Err(too_large());
            }
            let opened = body.strip_suffix(b"}").unwrap_or(&body);
            ([opened, format!(r#","computed_at":{computed_at}}}"#).as_bytes()].concat(), None)
        }
        Reply::Stream { content_type, mut caveats, mut chunks } => {
            let mut body = Vec::new();
            while let Some(chunk) = chunks.try_next().await? {
                body.extend_from_slice(&chunk);
                if body.len() > MAX_ANSWER_BYTES {
                    return Err(too_large());
                }
            }
            caveats.push(("computed_at", computed_at));
            (body, Some((content_type, caveats)))
        }
    };
    Ok(Outcome { body: body.into(), export, rows: call.trace.rows_so_far() })
}
