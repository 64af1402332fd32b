//! The config's named queries.

use onegate_base::{Problem, Result, find_named, nearest_names};
use onegate_data::{NamedQuery, Parameter, ResultFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::shared::Table;
use crate::access::Scope;
use crate::api::{Call, Method, Page, Paging};
use crate::base::Base;
use crate::gateway::Gateway;

fn has_queries(gateway: &Gateway, base: &Base) -> bool {
    gateway.config.queries.values().any(|query| query.base == base.name)
}

fn within_rights(call: &Call) -> Result<Vec<(&String, &NamedQuery)>> {
    let base = call.base_name.as_ref().map(|_| call.base()).transpose()?;
    let open = call.gateway.queries_within(&call.caller.rights);
    Ok(open.filter(|(_, query)| base.is_none_or(|base| base.name == query.base)).collect())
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
    const TAKES_BOUND_CALLERS: bool = true;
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
    params: Map<String, Value>,
    format: Option<ResultFormat>,
}

impl Method for QueriesRun {
    const NAME: &'static str = "queries.run";
    const DESCRIPTION: &'static str = "Runs a query that queries.list names.";
    const SCOPE: Scope = Scope::Queries;
    const TAKES_BOUND_CALLERS: bool = true;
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
        call.trace.base(&query.base);
        call.trace.subject(name);
        let base = call.gateway.base(Some(&query.base), &call.caller.rights)?;
        let caller = if query.is_physical() { call.sql_caller() } else { call.data_caller().await? };
        let format = Table::checked_format(call, request.format.unwrap_or(ResultFormat::Objects))?;
        let result = call.gateway.results.run(&base.data, (name, query), &request.params, format, caller).await?;
        call.trace.rows(result.rows);
        Ok(result.into_response().into())
    }
}
