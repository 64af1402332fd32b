//! What the stores of both database servers share.

use std::sync::Arc;

use onegate_formats::RowInfo;
use parking_lot::Mutex;

use crate::Result;

/// Which system tables a base has, as last seen. Every probe checks it against the base.
pub(crate) struct KnownLayout<L>(Mutex<Option<Arc<L>>>);

impl<L> KnownLayout<L> {
    pub(crate) fn new(layout: Option<L>) -> Self {
        Self(Mutex::new(layout.map(Arc::new)))
    }

    pub(crate) async fn or_load(&self, load: impl Future<Output = Result<L>>) -> Result<Arc<L>> {
        let known = self.0.lock().clone();
        match known {
            Some(layout) => Ok(layout),
            None => Ok(self.replace(load.await?)),
        }
    }

    pub(crate) fn replace(&self, layout: L) -> Arc<L> {
        self.0.lock().insert(Arc::new(layout)).clone()
    }
}

/// The rows that these parts belong to. Every part is listed, so that a row which has lost its first one still is.
pub(crate) fn rows_of_parts(mut parts: Vec<RowInfo>) -> Vec<RowInfo> {
    parts.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    parts.dedup_by(|left, right| left.name == right.name);
    parts
}
