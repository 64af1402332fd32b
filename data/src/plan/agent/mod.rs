//! A 1C query that 1C itself runs: the gateway's rules first, then those of the agent's user.

mod cells;
mod parameters;

use std::sync::Arc;

use onegate_base::{Code, Problem, Result};
use onegate_infobase::{Delivery, Outcome};
use onegate_metadata::Schema;
use onegate_policy::{ApprovedQuery, DataAccess};
use onegate_snapshots::{Freshness, LayerChoice, Served, Structure};
use onegate_sources::agent::{Agent, MAX_ROWS, wire};
use onegate_work::compute;

use self::cells::Decoder;
use crate::sink::deliver;
use crate::{Audit, BaseData, DataCaller, OneCQuery, Remarks, Sink, Via};

pub(super) struct AgentPlan {
    agent: Arc<Agent>,
    approved: ApprovedQuery,
    parameters: Vec<wire::Parameter>,
    access: DataAccess,
    schema: Arc<Schema>,
    freshness: Freshness,
}

impl AgentPlan {
    pub async fn new(
        base: &BaseData,
        query: &OneCQuery,
        structure: Served<Structure>,
        caller: &DataCaller,
    ) -> Result<Self> {
        if let Some(binding) = &caller.rules.bound_to {
            return Err(binding.refusal("The agent runs as a user of its own, and").into());
        }
        let agent = base.agent()?.clone();
        // The rules are applied by the metadata, so outdated metadata could miss a hidden field.
        let structure = structure.require_fresh()?;
        let (access, schema) = (base.access(&structure, caller).await?, structure.schema(LayerChoice::Active).clone());
        let (parameters, types) = parameters::encode(&query.parameters, &schema)?;
        let approved = compute(|| access.approve_query(&query.text, &types))?;
        Ok(Self { agent, approved, parameters, access, schema, freshness: structure.freshness })
    }

    pub async fn run(&self, max_rows: Option<u64>, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        audit.reads(&Vec::from_iter(self.approved.objects().iter().map(String::as_str)).join(", "));
        let max_rows = max_rows.filter(|rows| *rows <= MAX_ROWS);
        let table = self.agent.query(&self.approved, &self.parameters, max_rows.unwrap_or(MAX_ROWS)).await?;
        let has_more = table.truncated;
        if has_more && max_rows.is_none() {
            let message = format!("the result has more than the {MAX_ROWS} rows that the agent returns");
            return Err(Problem::new(Code::TooLarge, message, "Narrow the query, or set a `limit` within that."));
        }
        let decoder = Decoder { schema: &self.schema, access: &self.access };
        let table = compute(|| decoder.answer(table, self.approved.columns()))?;
        sink.remarks(Remarks {
            via: Some(Via::Agent),
            notes: Vec::from_iter(self.access.masking_note()),
            freshness: Some(self.freshness.clone()),
            ..Remarks::default()
        });
        sink.columns(&table.columns);
        Ok(deliver(Delivery::new(sink, max_rows), table.rows.into_iter(), has_more).await)
    }
}
