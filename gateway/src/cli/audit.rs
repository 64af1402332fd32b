//! `onegate audit`: prints audit records, newest first, one JSON object a line.

use onegate_base::{Problem, Result};

use super::{StateArgs, print};
use crate::observe::audit::{Audit, Filter};

const PAGE: usize = 10_000;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Only calls to this base
    #[arg(long)]
    base: Vec<String>,
    /// How many records at most
    #[arg(long, default_value_t = 100)]
    limit: usize,
    #[command(flatten)]
    state: StateArgs,
}

pub async fn run(Args { mut filter, base, limit, state }: Args) -> Result<()> {
    let audit = Audit::new(state.open()?.0);
    // Calls that are made meanwhile must not shift the pages.
    filter.until.get_or_insert_with(chrono::Utc::now);
    for start in (0..limit).step_by(PAGE) {
        let (records, total) = audit.list(&filter, &base, start..limit.min(start + PAGE)).await?;
        let lines = records.iter().map(|record| serde_json::to_string(record).map(|line| line + "\n"));
        print(lines.collect::<Result<String, _>>().map_err(Problem::internal)?)?;
        if start + PAGE >= total {
            break;
        }
    }
    Ok(())
}
