//! The jobs that this process runs, each from the insertion of its row to the record of its end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use onegate_base::{Problem, Result};
use onegate_state::jobs::{HEARTBEAT, Insertion, Status, Store};
use onegate_work::{Progress, Running, Stage, Stopped};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// The least time between two writes of a job's row.
const WRITE_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Jobs {
    stopping: CancellationToken,
    tasks: TaskTracker,
    by_id: Arc<Mutex<HashMap<String, OwnJob>>>,
}

/// A job of this process.
#[derive(Clone)]
pub struct OwnJob {
    stages: watch::Receiver<Stage>,
    unwanted: CancellationToken,
    /// Cancelled once the row says how the job ended.
    recorded: CancellationToken,
}

impl Jobs {
    /// Stops this process's jobs and their programs, and records that.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn find(&self, id: &str) -> Option<OwnJob> {
        self.by_id.lock().get(id).cloned()
    }

    /// Returns once the row is there. A job whose id is taken does not begin.
    pub async fn run<T: Serialize + Send + 'static>(
        &self,
        store: Store,
        id: String,
        insertion: Insertion,
        stages: watch::Receiver<Stage>,
        begin: impl FnOnce() -> Running<Result<T>> + Send + 'static,
    ) -> Result<()> {
        let (stopping, by_id, (tell, told)) = (self.stopping.clone(), self.by_id.clone(), oneshot::channel());
        // In a task, so that a caller who leaves cannot leave a row with no work behind it.
        self.tasks.spawn(async move {
            let inserted = store.insert(insertion).await;
            if !matches!(inserted, Ok(true)) {
                return drop(tell.send(inserted));
            }
            let job = OwnJob { stages, unwanted: CancellationToken::new(), recorded: CancellationToken::new() };
            by_id.lock().insert(id.clone(), job.clone());
            drop(tell.send(inserted));
            job.supervise(&store, &id, begin(), &stopping).await;
            by_id.lock().remove(&id);
            job.recorded.cancel();
        });
        told.await.map_err(Problem::internal)?.map(drop)
    }
}

impl OwnJob {
    pub fn cancel(&self) {
        self.unwanted.cancel();
    }

    /// Waits for the job's end, and passes on its progress meanwhile.
    pub async fn ended(mut self, progress: &Progress) {
        let pass_on = async {
            while self.stages.changed().await.is_ok() {
                progress.show(&self.stages.borrow_and_update());
            }
        };
        self.recorded.run_until_cancelled(pass_on).await;
        self.recorded.cancelled().await;
    }

    async fn supervise<T: Serialize>(
        &self,
        store: &Store,
        id: &str,
        mut work: Running<Result<T>>,
        stopping: &CancellationToken,
    ) {
        let (ended, unfinished) = tokio::select! {
            ended = &mut work => (Some(ended), Status::Lost),
            _ = self.unwanted.run_until_cancelled(attend(store, id, self.stages.clone())) => (None, Status::Cancelled),
            () = stopping.cancelled() => (None, Status::Lost),
        };
        work.cancel();
        // The work may have ended just before that, and its result then stands.
        let (status, outcome) = match if let Some(ended) = ended { ended } else { work.await } {
            Err(Stopped::Cancelled) => (unfinished, Value::Null),
            ended => match encoded(ended) {
                Ok(result) => (Status::Completed, result),
                Err(problem) => (Status::Failed, problem.to_json()["error"].take()),
            },
        };
        // A result waits for a state that is away, unless the gateway is stopping.
        while let Err(error) = store.end(id, status, &outcome).await {
            if stopping.is_cancelled() {
                return tracing::warn!(job_id = id, "the job has ended, but that is not recorded: {error}");
            }
            tokio::time::sleep(WRITE_PAUSE).await;
        }
    }
}

fn encoded(ended: Result<Result<impl Serialize>, Stopped>) -> Result<Value> {
    serde_json::to_value(ended??).map_err(Problem::internal)
}

/// Shows that the job lives, until its row says that it is not wanted. A state that is away for a while stops nothing.
async fn attend(store: &Store, id: &str, mut stages: watch::Receiver<Stage>) {
    loop {
        let stage = stages.borrow_and_update().to_string();
        if !store.beat(id, if stage.is_empty() { "starting" } else { &stage }).await.unwrap_or(true) {
            return;
        }
        tokio::time::sleep(WRITE_PAUSE).await;
        tokio::time::timeout(HEARTBEAT - WRITE_PAUSE, stages.changed()).await.ok();
    }
}
