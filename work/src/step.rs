//! One stretch of computing, and the checks that end it early.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use onegate_base::{Code, Problem};

use crate::sharing::Share;

/// Why work ended before its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    Cancelled,
    /// With the limit that it reached.
    TimedOut(Duration),
    /// The panic's message has gone to standard error.
    Panicked,
}

impl From<Stopped> for Problem {
    fn from(stopped: Stopped) -> Self {
        match stopped {
            Stopped::TimedOut(limit) => Self::new(
                Code::Timeout,
                format!("the work was stopped at its limit of {} s", limit.as_secs()),
                "Narrow it with `at`, or simplify the pattern. The operator can raise `compute_timeout_seconds`.",
            ),
            Stopped::Cancelled => Self::internal("the call was cancelled"),
            Stopped::Panicked => Self::internal("the call failed inside the gateway"),
        }
    }
}

/// What all the threads of one `compute` have in common.
#[derive(Clone)]
pub(crate) struct Step {
    pub cancelled: Arc<AtomicBool>,
    pub started: Instant,
    /// What the earlier steps took of the limit.
    pub spent_before: Duration,
    pub limit: Duration,
}

thread_local! {
    static CURRENT: RefCell<Option<(Step, Share)>> = const { RefCell::new(None) };
}

impl Step {
    pub fn current() -> Option<Self> {
        CURRENT.with_borrow(|current| current.as_ref().map(|(step, _)| step.clone()))
    }

    /// Runs `work` on this thread as a part of `step`, or of none.
    pub fn enter<T>(step: Option<Self>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<(Step, Share)>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(step.map(|step| (step, Share::default()))));
        work()
    }

    pub fn spent(&self, now: Instant) -> Duration {
        self.spent_before + (now - self.started)
    }

    fn check(&self, share: &mut Share) -> Result<(), Stopped> {
        let now = Instant::now();
        if self.cancelled.load(Relaxed) {
            return Err(Stopped::Cancelled);
        }
        let spent = self.spent(now);
        if spent > self.limit {
            return Err(Stopped::TimedOut(self.limit));
        }
        share.give_way(spent, now);
        Ok(())
    }
}

/// Ends the work here if its caller has left or its time is up, and lets other work have the cores.
///
/// It costs about as much as reading the clock. Whatever is shared must be whole at this point, so it must not stand
/// in the initialiser of a `LazyLock`, which would stay poisoned. A `OnceLock` is simply left empty.
pub fn checkpoint() {
    let checked = CURRENT.with_borrow_mut(|current| current.as_mut().map_or(Ok(()), |(step, share)| step.check(share)));
    if let Err(stopped) = checked {
        // Unlike a panic, this prints nothing.
        std::panic::resume_unwind(Box::new(stopped));
    }
}
