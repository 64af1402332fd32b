//! A listener's copy of the named tokens, renewed in the background, so that a call does not wait for the state.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use onegate_base::{Code, Problem, Result};
use onegate_state::StateDb;
use onegate_work::Refresh;

use super::Caller;
use super::tokens::{self, NamedToken};

const RENEW_EVERY: Duration = Duration::from_millis(300);
/// With no newer copy than this, the state counts as away.
const AWAY_AFTER: Duration = Duration::from_secs(5);

pub struct KnownToken {
    pub token: NamedToken,
    pub caller: Arc<Caller>,
}

pub struct KnownTokens {
    state: StateDb,
    latest: ArcSwapOption<Listing>,
    reading: Refresh<Problem>,
}

struct Listing {
    /// It has every change that was made before this.
    as_of: Instant,
    by_digest: HashMap<String, Result<Arc<KnownToken>>>,
}

impl KnownTokens {
    pub fn new(state: StateDb) -> Self {
        Self { state, latest: ArcSwapOption::empty(), reading: Refresh::default() }
    }

    /// The stored token that `secret` is, be it in force or not.
    pub async fn find(&self, secret: &str) -> Result<Option<Arc<KnownToken>>> {
        if !tokens::looks_named(secret) {
            return Ok(None);
        }
        let (digest, asked) = (tokens::digest(secret), Instant::now());
        let listed = |listing: &Listing| listing.by_digest.get(&digest).cloned();
        let held = self.latest.load().as_deref().and_then(|listing| Some((listing.as_of, listed(listing)?)));
        match held {
            Some((as_of, known)) if asked < as_of + tokens::TRUSTED_FOR => known.map(Some),
            Some(_) => listed(&*self.as_of(asked).await?).transpose(),
            // It may have been made a moment ago. However many strangers ask, one reading runs at a time.
            None => listed(&*self.as_of(asked).await.map_err(|_| for_strangers())?).transpose(),
        }
    }

    /// Whether the state has answered lately.
    pub fn are_current(&self) -> bool {
        self.latest.load().as_deref().is_some_and(|listing| listing.as_of.elapsed() < AWAY_AFTER)
    }

    /// It never returns.
    pub async fn keep_current(&self) {
        let mut logged = None;
        loop {
            match self.as_of(Instant::now()).await {
                Err(error) if logged.as_ref() != Some(&error.message) => {
                    tracing::error!("{}. {}", error.message, error.hint);
                    logged = Some(error.message);
                }
                Ok(_) if logged.take().is_some() => tracing::info!("the gateway's own state can be used again"),
                _ => {}
            }
            tokio::time::sleep(RENEW_EVERY).await;
        }
    }

    async fn as_of(&self, asked: Instant) -> Result<Arc<Listing>> {
        let renew = async {
            if let Some(listing) = self.latest.load_full().filter(|listing| listing.as_of >= asked) {
                return Ok(listing);
            }
            let listing = self.read().await?;
            self.latest.store(Some(listing.clone()));
            Ok(listing)
        };
        self.reading.run(renew).await
    }

    async fn read(&self) -> Result<Arc<Listing>> {
        let as_of = Instant::now();
        let stored = if self.state.exists() { tokens::by_digest(&self.state).await? } else { Vec::new() };
        let known = |token: NamedToken| Arc::new(KnownToken { caller: Arc::new(token.clone().into()), token });
        let by_digest = stored.into_iter().map(|(digest, token)| (digest, token.map(known))).collect();
        Ok(Arc::new(Listing { as_of, by_digest }))
    }
}

/// The cause names the state's server and login.
fn for_strangers() -> Problem {
    let message = "the gateway's own state cannot be used, so the token cannot be checked";
    Problem::new(Code::StateUnavailable, message, "Try again shortly. The gateway's log has the cause.")
}
