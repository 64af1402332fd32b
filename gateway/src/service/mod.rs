//! The running process: the current [`Gateway`], which a reload replaces, and all that outlives a reload.

mod jobs;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arc_swap::ArcSwap;
use onegate_base::{Problem, Result};
use onegate_policy::Masker;

use self::jobs::Jobs;
use crate::access::{Attempts, KnownTokens, Limiter};
use crate::config::Config;
use crate::gateway::Gateway;
use crate::observe::audit::Audit;
use crate::observe::{Metrics, Observers};

/// How long a call that was cut off may take to stop and leave its record.
const LAST_RECORDS: Duration = Duration::from_secs(5);

pub struct Service {
    current: ArcSwap<Gateway>,
    pub observers: Arc<Observers>,
    pub jobs: Jobs,
    pub tokens: KnownTokens,
    pub attempts: Attempts,
    pub intake: onegate_intake::KeptFiles,
    pub limiter: Limiter,
    masker: tokio::sync::OnceCell<Masker>,
    warm: AtomicBool,
}

impl Service {
    pub fn start(gateway: Arc<Gateway>) -> Arc<Self> {
        let audit = Audit::new(gateway.state.clone());
        let observers = Arc::new(Observers::new(audit.clone(), Metrics::new()));
        let service = Arc::new(Self {
            tokens: KnownTokens::new(gateway.state.clone()),
            current: gateway.into(),
            observers,
            jobs: Jobs::default(),
            attempts: Attempts::default(),
            intake: Default::default(),
            limiter: Limiter::default(),
            masker: Default::default(),
            warm: false.into(),
        });
        let current = service.clone();
        tokio::spawn(audit.keep_writing(move || current.gateway().config.audit.retention()));
        service
    }

    pub fn gateway(&self) -> Arc<Gateway> {
        self.current.load_full()
    }

    pub async fn masker(&self) -> Result<&Masker> {
        let load = async || {
            let candidate = crate::access::tokens::random_secret().map_err(Problem::internal)?;
            let key = onegate_state::keys::for_masking(&self.gateway().state, &candidate).await?;
            Masker::new(key.as_bytes()).map_err(Problem::internal)
        };
        self.masker.get_or_try_init(load).await
    }

    /// Reads every base in the background, so that the first call finds it ready.
    pub fn warm_up(self: &Arc<Self>) {
        let service = self.clone();
        tokio::spawn(async move {
            futures_util::future::join_all(service.gateway().bases().iter().map(|base| base.warm_up())).await;
            service.warm.store(true, Ordering::Relaxed);
        });
    }

    /// Whether a balancer should send calls here. A base that is down does not count: no replica would reach it.
    pub async fn is_ready(&self) -> bool {
        self.warm.load(Ordering::Relaxed)
            && self.tokens.are_current()
            && self.observers.audit.require_room().is_ok()
            && self.observers.audit.can_be_written().await
    }

    /// Reads the config file again. If anything in it is wrong, the old one stays. Running calls end on the old one.
    pub fn reload(self: &Arc<Self>) -> Result<Arc<Gateway>> {
        let old = self.gateway();
        let path = old.config.path.as_deref().ok_or_else(|| {
            Problem::unsupported("this gateway was started without a config file", "Start it with --config.")
        })?;
        let new = old.reopen(Config::load(path)?)?;
        self.current.store(new.clone());
        self.warm_up();
        Ok(new)
    }

    /// Stops the jobs and stores the rest of the audit. Call it once the doors have dropped their calls.
    pub async fn finish(&self) -> Result<()> {
        if tokio::time::timeout(LAST_RECORDS, self.observers.calls_ended()).await.is_err() {
            tracing::warn!("a call has not stopped, so the audit lacks its record");
        }
        self.jobs.stop().await;
        for base in self.gateway().bases() {
            base.changes.store_seen_or_warn().await;
        }
        self.observers.audit.flush().await
    }
}
