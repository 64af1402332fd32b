//! Recent results of named queries, and the runs that callers are waiting for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use onegate_base::Result;
use onegate_policy::CallerRules;
use tokio::sync::OnceCell;

use crate::api::Caveats;

const MAX_KEPT_BYTES: usize = 128 << 20;
const MAX_KEPT_RESULTS: usize = 1024;

/// All that decides an answer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub query: String,
    /// A digest of the parameters and the format.
    pub request: [u8; 32],
    pub rules: CallerRules,
}

#[derive(Clone)]
pub struct Outcome {
    pub body: Bytes,
    /// The content type and the caveats, unless it is one JSON object.
    pub export: Option<(&'static str, Caveats)>,
    pub rows: u64,
}

struct Finished {
    outcome: Result<Outcome>,
    until: Instant,
}

type Slot = Arc<OnceCell<Finished>>;

#[derive(Default)]
pub struct Cache(Mutex<HashMap<Key, Slot>>);

impl Cache {
    /// Callers who come during a run share its end, be it a failure. If the one who runs it leaves, another takes over.
    pub async fn get(&self, key: Key, keep: Duration, run: impl Future<Output = Result<Outcome>>) -> Result<Outcome> {
        let slot = self.slot(key);
        let finish = || async {
            let outcome = run.await;
            let is_kept = outcome.as_ref().is_ok_and(|outcome| self.has_room_for(outcome.body.len()));
            Finished { outcome, until: Instant::now() + if is_kept { keep } else { Duration::ZERO } }
        };
        slot.get_or_init(finish).await.outcome.clone()
    }

    fn slot(&self, key: Key) -> Slot {
        let (mut slots, now) = (self.slots(), Instant::now());
        let is_live = |slot: &Slot| slot.get().map_or(Arc::strong_count(slot) > 1, |finished| now < finished.until);
        if !slots.get(&key).is_some_and(is_live) {
            slots.retain(|_, slot| is_live(slot));
        }
        slots.entry(key).or_default().clone()
    }

    fn has_room_for(&self, bytes: usize) -> bool {
        let slots = self.slots();
        let kept = slots.values().filter_map(|slot| Some(slot.get()?.outcome.as_ref().ok()?.body.len()));
        slots.len() <= MAX_KEPT_RESULTS && kept.sum::<usize>() + bytes <= MAX_KEPT_BYTES
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<Key, Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
