//! The rows of jobs, as one caller may see them.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use onegate_base::{Code, Problem, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Row, StateDb, Statement};

pub const KEPT_FOR: TimeDelta = TimeDelta::days(7);
/// A running job renews its row at least this often.
pub const HEARTBEAT: Duration = Duration::from_secs(2);
/// The silence after which a job's gateway counts as dead. It allows for clocks that differ a little.
const LOST_AFTER: TimeDelta = TimeDelta::seconds(30);
const MAX_RUNNING_PER_CALLER: i64 = 8;

pub struct NewJob<'a> {
    /// A job whose id is taken is not started again.
    pub id: String,
    pub operation: &'a str,
    /// Fields that every answer about the job repeats.
    pub known: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Completed,
    Failed,
    Cancelled,
    /// Its gateway stopped or died.
    Lost,
}

impl Status {
    const ALL: [Self; 5] = [Self::Running, Self::Completed, Self::Failed, Self::Cancelled, Self::Lost];

    fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Lost => "lost",
        }
    }

    fn next(self) -> Option<&'static str> {
        match self {
            Self::Running => Some("Call job.result with this job_id; it waits for the end."),
            Self::Lost => Some("The gateway that ran this job stopped before its end. Start the work again."),
            _ => None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    pub job_id: String,
    operation: String,
    pub status: Status,
    /// What it is doing, or did last.
    progress: String,
    created_at: DateTime<Utc>,
    updated_at: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
    #[serde(skip_serializing_if = "Value::is_null")]
    result: Value,
    #[serde(flatten)]
    known: Map<String, Value>,
}

impl Receipt {
    pub fn without_result(self) -> Self {
        Self { result: Value::Null, ..self.without_known() }
    }

    pub fn without_known(self) -> Self {
        Self { known: Map::new(), ..self }
    }

    /// A failed job gives the error that its call would have given.
    pub fn or_failure(self) -> Result<Self> {
        if self.status != Status::Failed {
            return Ok(self);
        }
        let mut error: Problem = serde_json::from_value(self.result).map_err(Problem::internal)?;
        error.details.extend(self.known);
        Err(error.with("job_id", self.job_id))
    }

    /// With the name of its base.
    fn read(row: &mut Row) -> Result<(String, Self)> {
        let (base, job_id, operation, status) = (row.text()?, row.text()?, row.text()?, row.text()?);
        let status = Status::ALL.into_iter().find(|known| known.name() == status).unwrap_or(Status::Lost);
        let (progress, created_at, updated_at) = (row.text()?, row.time()?, row.time()?);
        let (known, result) = (row.json::<Option<_>>()?.unwrap_or_default(), row.json()?);
        Ok((
            base,
            Self { job_id, operation, status, progress, created_at, updated_at, next: status.next(), result, known },
        ))
    }
}

/// A job that may be added.
pub struct Insertion(Statement);

pub struct Store {
    state: StateDb,
    caller: String,
    /// Whether the caller may still use a base.
    may_use: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Store {
    pub fn new(state: StateDb, caller: String, may_use: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { state, caller, may_use: Box::new(may_use) }
    }

    /// Refuses a caller who has too many jobs. Old jobs are forgotten here.
    pub async fn insertion(&self, base: &str, job: &NewJob<'_>) -> Result<Insertion> {
        let now = Utc::now();
        self.state
            .execute(Statement::new("DELETE FROM jobs WHERE updated_at < $1").int((now - KEPT_FOR).timestamp()))
            .await?;
        let count = Statement::new(
            "SELECT count(*) FROM jobs WHERE caller = $1 AND status = 'running' AND updated_at >= $2 AND id <> $3",
        );
        let count = count.text(&self.caller).int((now - LOST_AFTER).timestamp()).text(&job.id);
        if self.state.query(count, Row::int).await?.pop() >= Some(MAX_RUNNING_PER_CALLER) {
            let message = format!("this caller already has {MAX_RUNNING_PER_CALLER} running jobs");
            return Err(Problem::new(Code::TooManyCalls, message, "Wait for one to end, or cancel it."));
        }
        let insert = Statement::new(
            "INSERT INTO jobs (id, caller, base, operation, status, progress, created_at, updated_at, cancel_requested,
             known, outcome) VALUES ($1, $2, $3, $4, 'running', 'starting', $5, $5, 0, $6, 'null')
             ON CONFLICT (id) DO NOTHING",
        );
        Ok(Insertion(
            insert
                .text(&job.id)
                .text(&self.caller)
                .text(base)
                .text(job.operation)
                .int(now.timestamp())
                .text(&job.known),
        ))
    }

    /// False if the job was there already.
    pub async fn insert(&self, Insertion(insertion): Insertion) -> Result<bool> {
        Ok(self.state.execute(insertion).await? > 0)
    }

    /// Someone else's job is as if it did not exist.
    pub async fn receipt(&self, id: &str) -> Result<Receipt> {
        let receipt = self.find(id).await?;
        let dead_before = Utc::now() - LOST_AFTER;
        if receipt.status != Status::Running || receipt.updated_at >= dead_before {
            return Ok(receipt);
        }
        // The state itself may have been away, and then the job's gateway speaks up as soon as it is back.
        tokio::time::sleep(HEARTBEAT).await;
        // It is final: a gateway that was only suspended finds this and stops the work.
        let lose =
            Statement::new("UPDATE jobs SET status = 'lost' WHERE id = $1 AND status = 'running' AND updated_at < $2");
        self.state.execute(lose.text(&receipt.job_id).int(dead_before.timestamp())).await?;
        self.find(id).await
    }

    async fn find(&self, id: &str) -> Result<Receipt> {
        let find = Statement::new(
            "SELECT base, id, operation, status, progress, created_at, updated_at, known, outcome
             FROM jobs WHERE id = $1 AND caller = $2",
        );
        let found = self.state.query(find.text(id.trim()).text(&self.caller), Receipt::read).await?.pop();
        found.filter(|(base, _)| (self.may_use)(base)).map(|(_, receipt)| receipt).ok_or_else(|| {
            let hint = format!("Use the token that started it. A job is kept for {} days.", KEPT_FOR.num_days());
            Problem::new(Code::NotFound, "this caller has no such job", hint)
        })
    }

    /// False if the job is no longer wanted.
    pub async fn beat(&self, id: &str, progress: &str) -> Result<bool> {
        let beat = Statement::new(
            "UPDATE jobs SET progress = $2, updated_at = $3 WHERE id = $1 AND status = 'running' AND cancel_requested = 0",
        );
        Ok(self.state.execute(beat.text(id).text(progress).int(Utc::now().timestamp())).await? > 0)
    }

    pub async fn request_cancel(&self, id: &str) -> Result<()> {
        self.update(Statement::new("UPDATE jobs SET cancel_requested = 1 WHERE id = $1").text(id)).await
    }

    pub async fn end(&self, id: &str, status: Status, outcome: &Value) -> Result<()> {
        let end = Statement::new(
            "UPDATE jobs SET status = $2, outcome = $3, updated_at = $4 WHERE id = $1 AND status = 'running'",
        );
        self.update(end.text(id).text(status.name()).text(outcome).int(Utc::now().timestamp())).await
    }

    async fn update(&self, statement: Statement) -> Result<()> {
        self.state.execute(statement).await.map(drop)
    }
}
