//! One record of each call or refusal, which feeds the audit, the metrics and the log.

pub mod audit;
mod commands;
mod metrics;
mod strangers;
mod subject;
mod trace;

use std::sync::Arc;

pub use onegate_state::audit::Record;
use tokio_util::task::TaskTracker;

use self::audit::Audit;
pub use self::commands::record_command;
pub use self::metrics::{Metrics, only_of_bases};
use self::strangers::Strangers;
pub use self::subject::subject_of;
pub use self::trace::{Arrival, Trace};

pub struct Observers {
    pub audit: Arc<Audit>,
    pub metrics: Metrics,
    strangers: Strangers,
    open_traces: TaskTracker,
}

impl Observers {
    pub fn new(audit: Arc<Audit>, metrics: Metrics) -> Self {
        Self { audit, metrics, strangers: Strangers::default(), open_traces: TaskTracker::new() }
    }

    /// Waits until every call has left its record.
    pub async fn calls_ended(&self) {
        self.open_traces.close();
        self.open_traces.wait().await;
    }

    fn observe(&self, record: Record) {
        self.metrics.count(&record);
        let Some(record) = self.strangers.thin(record) else { return };
        let Record { request_id, caller, method, base, outcome, rows, microseconds, .. } = &record;
        if outcome == trace::OK {
            tracing::debug!(request_id, caller, method, base, outcome, rows, microseconds, "call");
        } else {
            tracing::info!(request_id, caller, method, base, outcome, rows, microseconds, "call");
        }
        self.audit.push(record);
    }
}
