//! `data.query` with `via: "agent"`: the gateway's rules first, then 1C runs the text under its user's rights.

use std::collections::BTreeSet;
use std::sync::Arc;

use onegate_base::{Code, Problem, Result};
use onegate_infobase::agent::{Agent, MAX_ROWS, wire};
use onegate_infobase::{Delivery, Limits, Outcome, RowSink};
use onegate_metadata::Address;
use onegate_query::{ErrorKind, Parameters};
use onegate_snapshots::Freshness;
use onegate_work::compute;
use serde::Serialize;

use super::rules::{Rules, Treatment};
use super::{cells, params};
use crate::api::Call;
use crate::methods::shared;
use crate::table::{self, Format, RowSource, Table};

pub async fn answer(
    call: &Call,
    text: &str,
    params: &Parameters,
    format: Option<Format>,
    limit: Option<u64>,
) -> Result<Table> {
    let (agent, text) = (super::agent(call)?.clone(), plain_lines(text)?);
    // The rules are applied by the metadata, so outdated metadata could miss a hidden field.
    let (structure, rules) = (shared::structure(call).await?.require_fresh()?, Rules::of(call).await?);
    let active = shared::active(&structure);
    let (params, types) = params::convert(params, &active)?;
    let reach = compute(|| onegate_query::reach(&text, &active, &types))
        .map_err(|error| unchecked(error.suggesting_only(|name| rules.caller.rules.may_suggest(name))))?;
    let treatments = compute(|| rules.admit(&reach, &active))?;
    let object = |at: &Address| Address { steps: at.steps.iter().take(1).cloned().collect(), ..at.clone() }.path();
    let objects = reach
        .used
        .iter()
        .chain(reach.columns.iter().flat_map(|column| &column.fields))
        .map(|place| object(&place.at))
        .collect();
    let freshness = structure.freshness.clone();
    table::answer(call, format, limit, Query { agent, text, params, rules, treatments, objects, freshness }).await
}

/// 1C might end a comment elsewhere than the gateway does, and so run what the gateway did not see.
fn plain_lines(text: &str) -> Result<String> {
    let text = text.replace("\r\n", "\n").trim_start_matches('\u{feff}').to_owned();
    let is_odd = |letter: &char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t')) || matches!(letter, '\u{2028}' | '\u{2029}')
    };
    match text.chars().find(is_odd) {
        Some(odd) => Err(Problem::invalid(
            format!("the text holds the control character U+{:04X}", u32::from(odd)),
            "End lines with LF or CRLF, and pass such characters in `params`.",
        )),
        None => Ok(text),
    }
}

fn unchecked(error: onegate_query::Error) -> Problem {
    let code = match error.kind {
        ErrorKind::Syntax => Code::SyntaxError,
        ErrorKind::UnknownName => Code::NotFound,
        ErrorKind::Limit => Code::TooLarge,
        _ => Code::Unsupported,
    };
    let hint = error.hint.as_deref().unwrap_or("1C is sent only what the gateway can check against its own rules.");
    let refusal = Problem::new(code, &error, hint);
    error.position.into_iter().fold(refusal, |refusal, at| refusal.with("line", at.line).with("column", at.column))
}

struct Query {
    agent: Arc<Agent>,
    text: String,
    params: Vec<wire::Parameter>,
    rules: Rules,
    treatments: Vec<Treatment>,
    objects: BTreeSet<String>,
    freshness: Freshness,
}

#[derive(Serialize)]
struct Notes<'a> {
    via: &'static str,
    freshness: &'a Freshness,
}

impl RowSource for Query {
    async fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        let limit = limits.rows.filter(|rows| *rows <= MAX_ROWS);
        let request = wire::QueryRequest { text: &self.text, params: &self.params, limit: limit.unwrap_or(MAX_ROWS) };
        let table = self.agent.query(&request).await?;
        if table.truncated && limit.is_none() {
            let message = format!("the result has more than the {MAX_ROWS} rows that the agent returns");
            return Err(Problem::new(Code::TooLarge, message, "Narrow the query, or set a `limit` within that."));
        }
        let columns = cells::columns(&table, &self.treatments)?;
        let rows = cells::rows(table.rows, columns.len(), &self.rules, &self.treatments)?;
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
        self.objects.iter().cloned().collect()
    }

    fn notes(&self) -> impl Serialize {
        Notes { via: "agent", freshness: &self.freshness }
    }
}
