//! `data.query` with `via: "agent"`: the gateway's rules first, then 1C runs the text under its user's rights.

use std::sync::Arc;

use onegate_base::{Code, Problem, Result};
use onegate_infobase::{Delivery, Limits, Outcome, RowSink};
use onegate_policy::{ApprovedQuery, DataAccess};
use onegate_snapshots::Freshness;
use onegate_sources::agent::{Agent, MAX_ROWS, wire};
use onegate_work::compute;
use serde::Serialize;

use super::{cells, params};
use crate::api::Call;
use crate::methods::shared;
use crate::named_queries::Parameters;
use crate::table::{self, Format, RowSource, Table};

pub async fn answer(
    call: &Call,
    text: &str,
    params: &Parameters,
    format: Option<Format>,
    limit: Option<u64>,
) -> Result<Table> {
    let agent = super::agent(call)?.clone();
    // The rules are applied by the metadata, so outdated metadata could miss a hidden field.
    let structure = shared::structure(call).await?.require_fresh()?;
    let access = call.data_access(&*call.base()?.policy(&structure).await?).await?;
    let (params, types) = params::convert(params, &shared::active(&structure))?;
    let approved = compute(|| access.approve_query(text, &types))?;
    let freshness = structure.freshness.clone();
    table::answer(call, format, limit, Query { agent, approved, params, access, freshness }).await
}

struct Query {
    agent: Arc<Agent>,
    approved: ApprovedQuery,
    params: Vec<wire::Parameter>,
    access: DataAccess,
    freshness: Freshness,
}

#[derive(Serialize)]
struct Notes<'a> {
    via: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    freshness: &'a Freshness,
}

impl RowSource for Query {
    async fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        let limit = limits.rows.filter(|rows| *rows <= MAX_ROWS);
        let table = self.agent.query(&self.approved, &self.params, limit.unwrap_or(MAX_ROWS)).await?;
        if table.truncated && limit.is_none() {
            let message = format!("the result has more than the {MAX_ROWS} rows that the agent returns");
            return Err(Problem::new(Code::TooLarge, message, "Narrow the query, or set a `limit` within that."));
        }
        let columns = cells::columns(&table, self.approved.columns())?;
        let rows = cells::rows(table.rows, columns.len(), &self.access, self.approved.columns())?;
        let mut out = Delivery::new(sink, limit);
        out.columns(&columns);
        for row in rows {
            if !out.row(&row).await {
                break;
            }
        }
        Ok(Outcome { truncated: out.outcome().truncated || table.truncated, ..out.outcome() })
    }

    fn tables(&self) -> Vec<String> {
        self.approved.objects().iter().cloned().collect()
    }

    fn notes(&self) -> impl Serialize {
        Notes { via: "agent", notes: Vec::from_iter(self.access.masking_note()), freshness: &self.freshness }
    }
}
