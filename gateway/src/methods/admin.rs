//! What only an administrator's token may do.

use onegate_base::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Scope;
use crate::api::{Call, Effect, Method, Page, Paging};
use crate::observe::Record;
use crate::observe::audit::Filter;

pub struct AuditList;

#[derive(Deserialize, JsonSchema)]
pub struct AuditRequest {
    #[serde(flatten)]
    filter: Filter,
    #[serde(flatten)]
    paging: Paging,
}

impl Method for AuditList {
    const NAME: &'static str = "audit.list";
    const DESCRIPTION: &'static str = "Calls and refusals, newest first. Set `until` to page through a busy audit.";
    const SCOPE: Scope = Scope::Admin;
    const ON_MCP: bool = false;
    type Request = AuditRequest;
    type Answer = Page<Record>;

    async fn run(call: &Call, request: AuditRequest) -> Result<Page<Record>> {
        let rights = &call.caller.rights;
        let bases = match &call.base_name {
            Some(_) => vec![call.base()?.name.clone()],
            None if rights.bases.is_empty() => Vec::new(),
            None => call.bases().map(|base| &base.name).chain(&rights.bases).cloned().collect(),
        };
        let window = request.paging.window(call)?;
        let (records, total) = call.service.observers.audit.list(&request.filter, &bases, window.clone()).await?;
        Ok(Page::new(call, window.start, records, total))
    }
}

pub struct ConfigReload;

#[derive(Deserialize, JsonSchema)]
pub struct ReloadRequest {}

#[derive(Serialize, JsonSchema)]
pub struct Reloaded {
    bases: Vec<String>,
}

impl Method for ConfigReload {
    const NAME: &'static str = "config.reload";
    const DESCRIPTION: &'static str =
        "Reads onegate.toml and the certificate again. If they are bad, the old ones stay.";
    const SCOPE: Scope = Scope::Admin;
    const EFFECT: Effect = Effect::Writes;
    const ON_MCP: bool = false;
    type Request = ReloadRequest;
    type Answer = Reloaded;

    async fn run(call: &Call, _: ReloadRequest) -> Result<Reloaded> {
        let gateway = call.service.reload()?;
        Ok(Reloaded { bases: gateway.bases_within(&call.caller.rights).map(|base| base.name.clone()).collect() })
    }
}
