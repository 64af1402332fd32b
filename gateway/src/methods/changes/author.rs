//! The caller, as the journal and the check for lost edits know it.

use onegate_base::Checksum;
use onegate_changes::{Author, Extent};
use onegate_metadata::Address;
use onegate_snapshots::Freshness;

use crate::access::Scope;
use crate::api::Call;

pub(super) fn author(call: &Call) -> Author {
    Author { name: call.caller.name.clone(), is_only_client: call.is_only_client }
}

/// Remembers what a caller who may edit has read, for their next write of that module.
pub async fn note_read(call: &Call, seen: &Freshness, at: &Address, extent: Extent, checksum: Checksum) {
    if let Ok(base) = call.base()
        && call.caller.may(Scope::Edit)
    {
        base.changes.note_read(author(call), seen, at, extent, checksum).await;
    }
}
