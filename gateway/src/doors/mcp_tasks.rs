//! Jobs as MCP tasks. Each request is a call of a job method, so rights and the audit apply as they do to tools.

use rmcp::model::{DetailedTask, Task, TaskPayload, TaskStatus};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::api::jobs::{KEPT_FOR, Status};

const POLL_INTERVAL_MS: u64 = 2_000;

/// The part of an answer that makes it a job's receipt.
#[derive(Deserialize)]
pub struct Receipt {
    job_id: String,
    pub status: Status,
    progress: String,
    created_at: String,
    updated_at: String,
    next: Option<String>,
}

impl Receipt {
    pub fn of(answer: &Value) -> Option<Self> {
        Self::deserialize(answer).ok()
    }

    pub fn task(&self) -> Task {
        Task::new(&self.job_id, TaskStatus::Working, &self.created_at, &self.updated_at)
            .with_status_message(&self.progress)
            .with_ttl_ms(KEPT_FOR.num_milliseconds().unsigned_abs())
            .with_poll_interval_ms(POLL_INTERVAL_MS)
    }

    /// `result` is what the tool would have given. A tool's own error completes a task; only a lost job fails it.
    pub fn detailed(&self, result: Map<String, Value>) -> DetailedTask {
        let payload = match self.status {
            Status::Running => TaskPayload::Working,
            Status::Completed | Status::Failed => TaskPayload::Completed { result },
            Status::Cancelled => TaskPayload::Cancelled,
            Status::Lost => {
                let error = [("code", json!(rmcp::model::ErrorCode::INTERNAL_ERROR)), ("message", json!(self.next))];
                TaskPayload::Failed { error: error.into_iter().map(|(key, value)| (key.to_owned(), value)).collect() }
            }
        };
        DetailedTask::new(self.task(), payload)
    }
}
