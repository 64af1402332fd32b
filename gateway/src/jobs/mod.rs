//! Long work. A job runs in the gateway that started it, and all that anyone knows of it is its row in the state, so
//! every gateway that shares the state can follow it and cancel it.

mod store;

use std::sync::Arc;
use std::time::{Duration, Instant};

use onegate_base::{Problem, Result};
use serde::Serialize;
use tokio::sync::{RwLock, watch};
use tokio_util::sync::CancellationToken;

use self::store::Store;
pub use self::store::{KEPT_FOR, Receipt, Status};
use crate::access::COMMAND_LINE;
use crate::api::Call;

pub const MAX_WAIT_SECONDS: u64 = 50;
const LOOK_EVERY: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(2);

/// The jobs of this process.
#[derive(Default)]
pub struct Jobs {
    stopping: CancellationToken,
    /// Each job holds it for reading.
    running: Arc<RwLock<()>>,
}

pub struct NewJob<'a> {
    /// A job whose id is taken is not started again.
    pub id: String,
    pub operation: &'a str,
    /// Fields that every answer about the job repeats.
    pub known: serde_json::Value,
}

/// What a job says that it is doing.
#[derive(Clone)]
pub struct Progress(watch::Sender<String>);

impl Progress {
    pub fn set(&self, text: &str) {
        self.0.send_replace(text.to_owned());
    }
}

/// How long a call waits for its job.
#[derive(Clone, Copy)]
pub struct Wait(Duration);

impl Wait {
    pub fn of(seconds: u64) -> Result<Self> {
        if seconds > MAX_WAIT_SECONDS {
            return Err(Problem::invalid(
                format!("`wait` is at most {MAX_WAIT_SECONDS}"),
                "Call again to wait longer.",
            ));
        }
        Ok(Self(Duration::from_secs(seconds)))
    }

    /// For the call that starts a job. `onegate call` ends with its answer, which would end the job.
    pub fn at_start(call: &Call, seconds: Option<u64>) -> Result<Self> {
        const DEFAULT_SECONDS: u64 = 5;
        let wait = Self::of(seconds.unwrap_or(DEFAULT_SECONDS))?;
        Ok(if call.caller.name == COMMAND_LINE { Self(Duration::MAX) } else { wait })
    }
}

impl Jobs {
    /// Stops this process's jobs and their programs, and records that.
    pub async fn stop(&self) {
        self.stopping.cancel();
        drop(self.running.write().await);
    }
}

/// Starts `work`, which is dropped if the job is cancelled.
pub async fn start<T, F>(call: &Call, job: NewJob<'_>, work: impl FnOnce(Progress) -> F) -> Result<()>
where
    T: Serialize,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let (store, jobs) = (Store::of(call), &call.service.jobs);
    let (insert, id) = (store.insertion(&call.base()?.name, &job).await?, job.id);
    let (progress, reported) = watch::channel(String::new());
    let work = work(Progress(progress));
    let work = async move { serde_json::to_value(work.await?).map_err(Problem::internal) };
    let (stopping, held) = (jobs.stopping.clone(), jobs.running.clone().read_owned().await);
    // In a task, so that a caller who leaves cannot leave a row with no work behind it.
    let launch = tokio::spawn(async move {
        if store.insert(insert).await? {
            tokio::spawn(async move {
                supervise(&store, &id, tokio::spawn(work), reported, stopping).await;
                drop(held);
            });
        }
        Ok(())
    });
    launch.await.map_err(Problem::internal)?
}

async fn supervise(
    store: &Store,
    id: &str,
    mut work: tokio::task::JoinHandle<Result<serde_json::Value>>,
    progress: watch::Receiver<String>,
    stopping: CancellationToken,
) {
    let (ended, unfinished) = tokio::select! {
        ended = &mut work => (Some(ended), Status::Failed),
        () = attend(store, id, progress) => (None, Status::Cancelled),
        () = stopping.cancelled() => (None, Status::Lost),
    };
    work.abort();
    // The work may have ended just before the abort, and its result then stands.
    let (status, outcome) = match if let Some(ended) = ended { ended } else { work.await } {
        Ok(Ok(result)) => (Status::Completed, result),
        Ok(Err(error)) => (Status::Failed, error.to_json()["error"].take()),
        Err(cause) if cause.is_cancelled() => (unfinished, serde_json::Value::Null),
        Err(cause) => (Status::Failed, Problem::internal(cause).to_json()["error"].take()),
    };
    // A result waits for a state that is away, unless the gateway is stopping.
    while let Err(error) = store.end(id, status, &outcome).await {
        if stopping.is_cancelled() {
            return tracing::warn!(job_id = id, "the job has ended, but that is not recorded: {error}");
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// Shows that the job lives until someone no longer wants it. A state that is away for a while stops nothing.
async fn attend(store: &Store, id: &str, progress: watch::Receiver<String>) {
    let (mut shown, mut beaten) = (String::new(), Instant::now());
    while store.is_wanted(id).await.unwrap_or(true) {
        let now = progress.borrow().clone();
        if (now != shown || beaten.elapsed() >= HEARTBEAT) && store.beat(id, &now).await.is_ok() {
            (shown, beaten) = (now, Instant::now());
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

/// The caller's job, when it has ended or the wait has.
pub async fn follow(call: &Call, id: &str, Wait(wait): Wait) -> Result<Receipt> {
    let (store, started) = (Store::of(call), Instant::now());
    loop {
        let receipt = store.receipt(id).await?;
        if receipt.status != Status::Running || started.elapsed() >= wait {
            return Ok(receipt);
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

pub async fn cancel(call: &Call, id: &str) -> Result<Receipt> {
    const PATIENCE: Wait = Wait(Duration::from_secs(5));
    let store = Store::of(call);
    store.request_cancel(&store.receipt(id).await?.job_id).await?;
    follow(call, id, PATIENCE).await
}
