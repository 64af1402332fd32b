//! Keeps one caller from loading the database server or starving the others. Limits hold within one process.

use std::collections::HashMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::sync::Arc;
use std::time::{Duration, Instant};

use onegate_base::{Code, Problem, Result};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Caller, Scope};

/// Half of a base's default, so that one token never holds all of its connections.
const DEFAULT_QUERIES: usize = 4;
/// Calls that run no query have a lane of their own, so slow queries do not hold up reading code.
const OTHER_CALLS: usize = 16;
const MAX_WAITING: usize = 256;
const MAX_WAIT: Duration = Duration::from_secs(60);
const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Limiter(Mutex<HashMap<String, Usage>>);

struct Usage {
    limit: Option<NonZeroU16>,
    queries: Lane,
    others: Lane,
    /// When the calls made so far would have been due at the allowed rate.
    paid_until: Instant,
}

#[derive(Clone)]
struct Lane {
    running: Arc<Semaphore>,
    admitted: Arc<Semaphore>,
}

/// A place among the calls that run. Dropping it lets the next one in.
pub struct Turn {
    _running: OwnedSemaphorePermit,
    _admitted: OwnedSemaphorePermit,
}

impl Limiter {
    pub async fn admit(&self, caller: &Caller, scope: Scope) -> Result<Turn> {
        let lane = self.lane(caller, scope)?;
        let crowded = || {
            let message = format!("`{}` has too many calls running and waiting", caller.name);
            Problem::new(Code::TooManyCalls, message, "Send fewer calls at once, or raise the token's concurrency.")
        };
        let admitted = lane.admitted.try_acquire_owned().map_err(|_| crowded())?;
        let running = tokio::time::timeout(MAX_WAIT, lane.running.acquire_owned()).await.map_err(|_| crowded())?;
        Ok(Turn { _running: running.map_err(Problem::internal)?, _admitted: admitted })
    }

    fn lane(&self, caller: &Caller, scope: Scope) -> Result<Lane> {
        let mut callers = self.0.lock();
        let limit = caller.rights.concurrency;
        let usage = callers.entry(caller.name.clone()).or_insert_with(|| Usage::new(limit));
        if usage.limit != limit {
            *usage = Usage::new(limit);
        }
        caller.rights.calls_per_minute.map_or(Ok(()), |rate| usage.pay(rate))?;
        Ok(if scope.runs_queries() { usage.queries.clone() } else { usage.others.clone() })
    }
}

impl Usage {
    fn new(limit: Option<NonZeroU16>) -> Self {
        let queries = Lane::new(limit.map_or(DEFAULT_QUERIES, |limit| limit.get().into()));
        Self { limit, queries, others: Lane::new(OTHER_CALLS), paid_until: Instant::now() }
    }

    /// A minute's calls may come in one burst.
    fn pay(&mut self, rate: NonZeroU32) -> Result<()> {
        let now = Instant::now();
        let paid_until = self.paid_until.max(now) + MINUTE / rate.get();
        if let Some(wait) = (paid_until - now).checked_sub(MINUTE).filter(|wait| !wait.is_zero()) {
            let (message, seconds) = (format!("this caller may make {rate} calls a minute"), wait.as_secs() + 1);
            return Err(
                Problem::new(Code::TooManyCalls, message, format!("Try again in {seconds} s.")).retry_after(seconds)
            );
        }
        self.paid_until = paid_until;
        Ok(())
    }
}

impl Lane {
    fn new(running: usize) -> Self {
        Self { running: Semaphore::new(running).into(), admitted: Semaphore::new(running + MAX_WAITING).into() }
    }
}
