//! What every query passes before its engine: the bounded queue, the deadline and the check of the login.

use std::sync::Arc;
use std::time::Duration;

use onegate_base::Code;
use onegate_policy::ApprovedSql;
use serde_json::Value;
use tokio::sync::{RwLock, Semaphore};
use tokio::time::Instant;

use super::{Delivery, Limits, Outcome, RowSink, SPARE_CONNECTIONS, SqlEngine};
use crate::{Error, Options, Result};

/// How long a login that was found safe is trusted. Checking walks every table of the base.
const SAFE_FOR: Duration = Duration::from_secs(60);
/// Shorter, so that fixing the grants soon shows.
const UNSAFE_FOR: Duration = Duration::from_secs(1);

pub(crate) struct Gate {
    pub(crate) engine: Arc<dyn SqlEngine>,
    admitted: Semaphore,
    running: Semaphore,
    spare: Semaphore,
    pub(crate) timeout: Duration,
    verdict: RwLock<Option<Verdict>>,
}

struct Verdict {
    until: Instant,
    result: Result<()>,
}

impl Gate {
    pub(crate) fn new(engine: Arc<dyn SqlEngine>, options: &Options) -> Self {
        let permits = |count: usize| Semaphore::new(count.min(Semaphore::MAX_PERMITS));
        Self {
            engine,
            admitted: permits(options.concurrency.saturating_add(options.queue)),
            running: permits(options.concurrency),
            spare: permits(SPARE_CONNECTIONS),
            timeout: options.query_timeout,
            verdict: RwLock::new(None),
        }
    }

    pub(crate) async fn query(
        &self,
        statement: &ApprovedSql,
        params: &[Value],
        limits: Limits,
        sink: &mut dyn RowSink,
    ) -> Result<Outcome> {
        if statement.dialect() != self.engine.dialect() {
            return Err(Error::internal("the statement was checked for another SQL dialect"));
        }
        // A follow-up's query has been admitted already.
        let place = (!limits.is_follow_up).then(|| self.admitted.try_acquire()).transpose();
        let _place = place.map_err(|_| Error::overloaded())?;
        let deadline = limits.started.unwrap_or_else(Instant::now) + self.timeout;
        let mut started = false;
        let work = async {
            let turn = tokio::select! {
                biased;
                turn = self.running.acquire() => turn,
                turn = self.spare.acquire(), if limits.is_follow_up => turn,
            };
            let _turn = turn.map_err(|_| Error::overloaded())?;
            started = true;
            self.check_login().await?;
            let mut delivery = Delivery::new(sink, limits.rows);
            self.engine.run(statement, params, &mut delivery).await?;
            Ok(delivery.outcome())
        };
        let finished = tokio::time::timeout_at(deadline, work).await;
        finished.unwrap_or(Err(if started { Error::timeout(self.timeout) } else { Error::overloaded() }))
    }

    async fn check_login(&self) -> Result<()> {
        let current = |verdict: &Option<Verdict>| {
            verdict.as_ref().filter(|verdict| Instant::now() < verdict.until).map(|verdict| verdict.result.clone())
        };
        if let Some(result) = current(&*self.verdict.read().await) {
            return result;
        }
        let mut verdict = self.verdict.write().await;
        if let Some(result) = current(&verdict) {
            return result;
        }
        let reasons = self.engine.privileges().await?.unsafe_because;
        let (result, lifetime) =
            if reasons.is_empty() { (Ok(()), SAFE_FOR) } else { (Err(unsafe_login(&reasons)), UNSAFE_FOR) };
        *verdict = Some(Verdict { until: Instant::now() + lifetime, result: result.clone() });
        result
    }
}

fn unsafe_login(reasons: &[String]) -> Error {
    let message = format!("callers' SQL does not run on this login, because it {}", reasons.join(", and "));
    let hint = "Connect with a login that can only read: `onegate grants` prints the SQL for one.";
    Error::new(Code::UnsafeLogin, message, hint)
}
