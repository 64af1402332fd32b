//! Where async code meets work on the CPU.
#![expect(clippy::disallowed_methods, reason = "this is what the rest of the program uses in their place")]

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::task::{JoinError, JoinHandle, block_in_place};

use crate::step::{Step, Stopped, checkpoint};

const CHECK_WHILE_WAITING: Duration = Duration::from_millis(50);

/// How long a task may compute. What it awaits has limits of its own, and does not count.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Total(Duration),
    /// For each `compute` apart, so that a task which has changed something still gets to say so.
    EachStep(Duration),
}

struct Task {
    cancelled: Arc<AtomicBool>,
    limit: Limit,
    spent: Cell<Duration>,
}

tokio::task_local! {
    static TASK: Task;
}

/// Work that [`spawn`] has started. Dropping this stops it.
pub struct Running<T> {
    task: JoinHandle<T>,
    cancelled: Arc<AtomicBool>,
}

/// Runs `work` as a task of its own, because a future cannot be dropped while it computes.
pub fn spawn<T: Send + 'static>(limit: Limit, work: impl Future<Output = T> + Send + 'static) -> Running<T> {
    let cancelled = Arc::<AtomicBool>::default();
    let task = Task { cancelled: cancelled.clone(), limit, spent: Cell::default() };
    Running { task: tokio::spawn(TASK.scope(task, work)), cancelled }
}

impl<T> Running<T> {
    /// Stops the work at its next checkpoint or `await`. Awaiting this then tells when it has stopped.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
        self.task.abort();
    }
}

impl<T> Future for Running<T> {
    type Output = Result<T, Stopped>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let stopped = |error: JoinError| error.try_into_panic().map_or(Stopped::Cancelled, |cause| reason(&*cause));
        Pin::new(&mut self.task).poll(context).map_err(stopped)
    }
}

impl<T> Drop for Running<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Runs `work` on this thread, while the runtime goes on in another. It starts with a [`checkpoint`].
pub fn compute<T>(work: impl FnOnce() -> T) -> T {
    let work = || {
        checkpoint();
        work()
    };
    if Step::current().is_some() {
        return work();
    }
    let step = TASK.try_with(Task::next_step).ok();
    let result = block_in_place(|| Step::enter(step.clone(), work));
    if let Some(step) = step {
        TASK.with(|task| task.spent.set(step.spent(Instant::now())));
    }
    result
}

/// Like [`compute`], for async code that computes here and there: all but its waits run off the runtime.
pub async fn computing<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|context| compute(|| work.as_mut().poll(context))).await
}

/// Like [`compute`], for a part that the answer can do without: running out of time ends only this part.
pub fn try_compute<T>(work: impl FnOnce() -> T) -> Result<T, Stopped> {
    catch_unwind(AssertUnwindSafe(|| compute(work))).map_err(|cause| match reason(&*cause) {
        timed_out @ Stopped::TimedOut(_) => timed_out,
        _ => resume_unwind(cause),
    })
}

/// Like [`compute`], for short work that must not stop halfway, such as removing a folder.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    block_in_place(|| Step::enter(None, work))
}

/// Waits for `future` from inside [`compute`] or a [`map`](crate::map), and stops as the work around it does.
pub fn wait<T>(runtime: &Handle, future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        match runtime.block_on(async { tokio::time::timeout(CHECK_WHILE_WAITING, &mut future).await }) {
            Ok(result) => return result,
            Err(_) => checkpoint(),
        }
    }
}

impl Task {
    fn next_step(&self) -> Step {
        let (limit, spent_before) = match self.limit {
            Limit::Total(limit) => (limit, self.spent.get()),
            Limit::EachStep(limit) => (limit, Duration::ZERO),
        };
        Step { cancelled: self.cancelled.clone(), started: Instant::now(), spent_before, limit }
    }
}

fn reason(unwinding: &(dyn std::any::Any + Send)) -> Stopped {
    unwinding.downcast_ref().copied().unwrap_or(Stopped::Panicked)
}
