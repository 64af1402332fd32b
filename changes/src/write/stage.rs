//! The rows that a save of some parts leaves in a saved table: the same as the platform leaves.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::TryStreamExt;
use onegate_base::{Problem, Result};
use onegate_formats::service::{self, CONFIG_INFO, ConfigInfo, DELETED, ROOT, VERSION, VERSIONS, Versions};
use onegate_formats::{LayerIndex, RowHash, RowRef, RowTable, RowVersion, row};
use onegate_infobase::{RowStore, SavedTable};
use onegate_sources::layers;
use uuid::Uuid;

use super::draft::Draft;
use super::live::SetLayers;
use crate::part::text_in;
use crate::problem::{busy, conflict, corrupt};

/// The rows to write for one set.
pub(super) struct Stage {
    pub table: SavedTable,
    /// Stored bytes by physical name.
    pub rows: BTreeMap<String, Vec<u8>>,
    /// The physical names of staged rows that go.
    pub removed: Vec<String>,
    /// The version that each patched part gets, by logical name.
    pub versions: BTreeMap<String, RowVersion>,
}

/// `drafts` are of one set.
pub(super) async fn stage(store: &dyn RowStore, layers: &SetLayers, drafts: &[&Draft]) -> Result<Stage> {
    let (mut bodies, mut removed) = (BTreeMap::new(), Vec::new());
    for draft in drafts {
        match draft.stored.with(&draft.patch.after)? {
            Some(bytes) => drop(bodies.insert(draft.patch.key.clone(), row::deflate(&bytes))),
            None => removed.push(&*draft.patch.key),
        }
    }
    let left = bodies_left(store, &layers.working, &removed).await?;
    removed.extend(left.iter().map(|name| &**name));
    match &layers.extension {
        Some(extension) => extension_stage(store, &layers.working, &extension.saved_prefix(), bodies, &removed).await,
        None => {
            let descriptors = drafts.iter().map(|draft| draft.descriptor.as_str());
            let descriptors: Vec<_> = descriptors.filter(|name| !removed.contains(name)).collect();
            main_stage(store, &layers.working, &descriptors, bodies, &removed).await
        }
    }
}

/// The modules that later edits wrote for objects that go. They go too if those edits were rolled back.
async fn bodies_left(store: &dyn RowStore, working: &LayerIndex, removed: &[&str]) -> Result<Vec<Arc<str>>> {
    let is_left = |name: &str| name.split_once('.').is_some_and(|(owner, _)| removed.contains(&owner));
    let staged = working.saved().filter(|(name, row)| row.is_some() && is_left(name) && !removed.contains(&&***name));
    let left: Vec<Arc<str>> = staged.map(|(name, _)| name.clone()).collect();
    for name in &left {
        if text_in(store, working, name).await?.is_none_or(|text| !text.is_empty()) {
            return Err(conflict(
                "the object has got a module since that edit",
                "Roll that module's edits back first.",
            ));
        }
    }
    Ok(left)
}

fn required<'a>(layer: &'a LayerIndex, name: &str) -> Result<&'a RowRef> {
    layer.get(name).ok_or_else(|| corrupt(format!("row {name}"), "it is missing"))
}

fn half_saved(table: RowTable, missing: &str) -> Problem {
    busy(format!("{table} has rows but no `{missing}`: a save is running, or one was interrupted"))
}

async fn main_stage(
    store: &dyn RowStore,
    working: &LayerIndex,
    descriptors: &[&str],
    mut rows: BTreeMap<String, Vec<u8>>,
    removed: &[&str],
) -> Result<Stage> {
    let deleted = store.read_one(RowTable::ConfigSave, DELETED).await?;
    let is_staged = |name: &str| working.get(name).is_some_and(RowRef::is_staged);
    let has_rows = deleted.is_some() || working.saved().next().is_some();
    if let Some(missing) = [ROOT, VERSION, VERSIONS].into_iter().find(|name| has_rows && !is_staged(name)) {
        return Err(half_saved(RowTable::ConfigSave, missing));
    }
    let versions: BTreeMap<_, _> = rows.keys().map(|body| (body.clone(), Uuid::new_v4())).collect();
    let renewed: Vec<&str> = versions.keys().map(String::as_str).chain(descriptors.iter().copied()).collect();
    let index = layers::row_content(store, required(working, VERSIONS)?).await?;
    let renew = || {
        let index = if removed.is_empty() { index } else { Versions::without(&index, removed)? };
        let fresh = |name: &str| versions.get(name).copied().unwrap_or_else(Uuid::new_v4);
        Versions::renew(&index, &renewed, fresh).map(|index| row::deflate(&index))
    };
    rows.insert(VERSIONS.into(), onegate_work::compute(renew).map_err(|cause| corrupt(VERSIONS, cause))?);
    // A descriptor that is already staged is someone's unapplied work, and stays.
    for name in descriptors
        .iter()
        .copied()
        .chain([ROOT, VERSION])
        .filter(|name| !is_staged(name) && !versions.contains_key(*name))
    {
        rows.insert(name.into(), layers::row_stored(store, required(working, name)?).await?);
    }
    if let Some(stored) = deleted {
        let list = undeleted(&stored, versions.keys()).map_err(|cause| corrupt(DELETED, cause))?;
        rows.extend(list.map(|list| (DELETED.to_owned(), row::deflate(&list))));
    }
    let versions = versions.into_iter().map(|(name, guid)| (name, RowVersion::Guid(guid))).collect();
    let removed = removed.iter().map(|name| (*name).to_owned()).collect();
    Ok(Stage { table: SavedTable::ConfigSave, rows, removed, versions })
}

/// The list `deleted` without the bodies that are written again; `None` if it names none of them.
fn undeleted<'a>(stored: &[u8], bodies: impl Iterator<Item = &'a String>) -> onegate_formats::Result<Option<Vec<u8>>> {
    let (original, mut edited) = (row::inflate(stored)?, None);
    for body in bodies {
        edited = service::deleted_without(edited.as_deref().unwrap_or(&original), body)?.or(edited);
    }
    Ok(edited)
}

async fn extension_stage(
    store: &dyn RowStore,
    working: &LayerIndex,
    prefix: &str,
    mut rows: BTreeMap<String, Vec<u8>>,
    removed: &[&str],
) -> Result<Stage> {
    let index_row = required(working, CONFIG_INFO)?;
    let is_first_save = !index_row.is_staged();
    if is_first_save && store.list(RowTable::ConfigCasSave).await?.iter().any(|row| row.name.starts_with(prefix)) {
        return Err(half_saved(RowTable::ConfigCasSave, &format!("{prefix}{CONFIG_INFO}")));
    }
    let hashes: Vec<_> = rows.iter().map(|(name, stored)| (name.as_str(), RowHash::of(stored))).collect();
    let index = ConfigInfo::without(&layers::row_content(store, index_row).await?, removed);
    let index = index.and_then(|index| ConfigInfo::with_hashes(&index, &hashes));
    let versions = hashes.into_iter().map(|(name, hash)| (name.to_owned(), RowVersion::Hash(hash))).collect();
    rows.insert(CONFIG_INFO.into(), row::deflate(&index.map_err(|cause| corrupt(CONFIG_INFO, cause))?));
    let others: Vec<_> =
        working.iter().filter(|(name, _)| !rows.contains_key(&***name) && !removed.contains(&&***name)).collect();
    for table in [RowTable::ConfigCas, RowTable::ConfigCasSave] {
        let listed: Vec<_> =
            others.iter().filter(|(_, row)| row.table == table).map(|(name, row)| (&***name, *row)).collect();
        // Only a complete stage is known to be accepted from another writer than the platform.
        rows.extend(verified(store, table, &listed, is_first_save).await?);
    }
    let rows = rows.into_iter().map(|(name, stored)| (format!("{prefix}{name}"), stored)).collect();
    let removed = removed.iter().map(|name| format!("{prefix}{name}")).collect();
    Ok(Stage { table: SavedTable::ConfigCasSave, rows, removed, versions })
}

/// Checks that each row exists and has the hash that `configinfo` lists. With `keep`, gives them by logical name.
async fn verified(
    store: &dyn RowStore,
    table: RowTable,
    listed: &[(&str, &RowRef)],
    keep: bool,
) -> Result<Vec<(String, Vec<u8>)>> {
    // Equal rows share one hash, and so one physical name.
    let mut pending: BTreeMap<String, Vec<(&str, RowVersion)>> = BTreeMap::new();
    for (name, row) in listed {
        pending.entry(row.name.to_string()).or_default().push((name, row.version));
    }
    let names: Vec<String> = pending.keys().cloned().collect();
    let (mut stream, mut kept) = (store.read(table, &names), Vec::new());
    let damaged = |name: &str, cause: &dyn std::fmt::Display| corrupt(format!("row {name} of {table}"), cause);
    while let Some(found) = stream.try_next().await? {
        let stored = found.stored.map_err(|cause| damaged(&found.name, &cause))?;
        for (name, version) in pending.remove(&found.name).unwrap_or_default() {
            if version != RowVersion::Hash(RowHash::of(&stored)) {
                return Err(damaged(&found.name, &"its hash is not the one that the extension lists"));
            }
            kept.extend(keep.then(|| (name.to_owned(), stored.clone())));
        }
    }
    pending
        .keys()
        .next()
        .map_or(Ok(kept), |missing| Err(damaged(missing, &"the extension lists it, but it is missing")))
}
