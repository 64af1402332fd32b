//! How long audit records are kept. Processes with different configs, or none, share one state.

use chrono::TimeDelta;
use onegate_base::Result;
use onegate_state::{Row, StateDb, Statement};

const DEFAULT_DAYS: i64 = 90;

/// A process whose config names no retention must not delete what another was told to keep.
pub(super) async fn settle(state: &StateDb, configured: Option<TimeDelta>) -> Result<TimeDelta> {
    if let Some(retention) = configured {
        let keep =
            "INSERT INTO audit_retention (id, days) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET days = excluded.days";
        state.execute(Statement::new(keep).int(retention.num_days())).await?;
        return Ok(retention);
    }
    let remembered = state.query(Statement::new("SELECT days FROM audit_retention"), Row::int).await?.pop();
    Ok(TimeDelta::try_days(remembered.unwrap_or(DEFAULT_DAYS)).unwrap_or(TimeDelta::MAX))
}
