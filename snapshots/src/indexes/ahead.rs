//! Builds the indexes in the background, so that the first question finds them ready.

use std::sync::Arc;
use std::time::Duration;

use onegate_metadata::ModuleRole;
use onegate_work::{Limit, compute};

use super::bodies::BodyIndex;
use super::{Indexes, indexed, modules};
use crate::{LayerChoice, Snapshot, Snapshots};

/// The call that brought a snapshot about gets its answer first, and a process that ends at once builds nothing.
const PAUSE: Duration = Duration::from_secs(1);
/// Of the largest common modules. Interfaces are the process's own memory, so the others wait until they are called.
const MAX_INTERFACES: usize = 5000;

impl Indexes {
    /// Follows each snapshot that a call brings about, for as long as these indexes live.
    pub fn build_ahead(&self, snapshots: &Snapshots) {
        let follow = || follow(snapshots.clone(), self.bodies.clone());
        self.ahead.get_or_init(|| onegate_work::spawn(Limit::EachStep(Duration::MAX), follow()));
    }
}

async fn follow(snapshots: Snapshots, bodies: Arc<BodyIndex>) {
    let mut renewals = snapshots.renewals();
    renewals.mark_changed();
    while renewals.changed().await.is_ok() {
        tokio::time::sleep(PAUSE).await;
        renewals.mark_unchanged();
        let Some(snapshot) = snapshots.held_snapshot() else { continue };
        // The clients of one person start together. One builds, and the others then map what it has built.
        match onegate_work::blocking(|| snapshot.contents.disk.try_turn()) {
            Ok(_turn) => build(&snapshot, &bodies).await,
            Err(()) => renewals.mark_changed(),
        }
    }
}

async fn build(snapshot: &Snapshot, bodies: &BodyIndex) {
    let state = LayerChoice::Working;
    compute(|| {
        let all = indexed(snapshot.modules(state));
        modules::searchable(&all);
        // Any check or question follows calls into these.
        let mut common = Vec::from_iter(all.iter().filter(|each| each.module.slot().role == ModuleRole::Common));
        common.sort_by_cached_key(|each| std::cmp::Reverse(each.text().size()));
        common.truncate(MAX_INTERFACES);
        onegate_work::map(&common, |each| drop(each.text().interface()));
    });
    match onegate_work::computing(bodies.get(snapshot, state)).await {
        Ok(_) => tracing::debug!("the indexes are built"),
        Err(error) => tracing::debug!("forms and schemas are left for the first question: {error}"),
    }
}
