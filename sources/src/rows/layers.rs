//! Reads the index of each layer from a [`RowStore`]. Snapshots and the writer share it.
//!
//! Each function makes several reads. For a consistent result, probe before and after or hold the writer's lock.

use onegate_formats::registry::Extension;
use onegate_formats::service::{self, ConfigInfo, Versions};
use onegate_formats::{LayerIndex, RowHash, RowRef, RowTable, layer, row};

use onegate_infobase::{Error, Result, RowStore};

/// Other calls do not wait while a larger row is inflated.
const INLINE_BYTES: usize = 64 << 10;

/// A set as it runs: an extension or, for `None`, the main configuration. Empty if it was never applied.
pub async fn active(store: &dyn RowStore, extension: Option<&Extension>) -> Result<LayerIndex> {
    match extension {
        Some(extension) => active_extension(store, extension).await,
        None => active_main(store).await,
    }
}

/// What the Designer shows of a set: its saved rows over `active`.
pub async fn working(store: &dyn RowStore, extension: Option<&Extension>, active: &LayerIndex) -> Result<LayerIndex> {
    match extension {
        Some(extension) => working_extension(store, extension, active).await,
        None => working_main(store, active).await,
    }
}

/// The running main configuration, with its dynamic updates. Empty if it was never applied.
async fn active_main(store: &dyn RowStore) -> Result<LayerIndex> {
    let table = RowTable::Config;
    let rows = store.list(table).await?;
    let generations = match content(store, table, service::DYNAMICALLY_UPDATED).await? {
        Some(list) => service::dynamic_generations(&list).map_err(damaged(table, service::DYNAMICALLY_UPDATED))?,
        None => Vec::new(),
    };
    let text = match layer::active_versions_row(&rows, &generations) {
        Some(name) => content(store, table, name).await?,
        None => None,
    };
    let versions = text.as_deref().map(Versions::parse).transpose().map_err(damaged(table, service::VERSIONS))?;
    LayerIndex::active_main(&rows, &generations, versions.as_ref()).map_err(damaged(table, service::VERSIONS))
}

/// What the Designer shows: `ConfigSave` over `active`. `Config` is not read.
async fn working_main(store: &dyn RowStore, active: &LayerIndex) -> Result<LayerIndex> {
    let table = RowTable::ConfigSave;
    let staged = store.list(table).await?;
    if staged.is_empty() {
        return Ok(active.clone());
    }
    let deleted = match content(store, table, service::DELETED).await? {
        Some(list) => service::deleted_names(&list).map_err(damaged(table, service::DELETED))?,
        None => Vec::new(),
    };
    let text = content(store, table, service::VERSIONS).await?;
    let versions = text.as_deref().map(Versions::parse).transpose().map_err(damaged(table, service::VERSIONS))?;
    Ok(active.working_main(&staged, versions.as_ref(), &deleted))
}

/// An extension as it runs. Empty if it was never applied.
async fn active_extension(store: &dyn RowStore, extension: &Extension) -> Result<LayerIndex> {
    let Some(root_hash) = extension.root_hash else { return Ok(LayerIndex::default()) };
    let row = RowRef::by_hash(root_hash);
    let info = ConfigInfo::parse(&row_content(store, &row).await?).map_err(damaged(row.table, &row.name))?;
    Ok(LayerIndex::active_extension(root_hash, &info))
}

/// What the Designer shows of an extension: its rows in `ConfigCASSave` over `active`.
async fn working_extension(store: &dyn RowStore, extension: &Extension, active: &LayerIndex) -> Result<LayerIndex> {
    let table = RowTable::ConfigCasSave;
    let prefix = extension.saved_prefix();
    let name = format!("{prefix}{}", service::CONFIG_INFO);
    let Some(stored) = store.read_one(table, &name).await? else { return Ok(active.clone()) };
    let info = row::inflate(&stored).and_then(|text| ConfigInfo::parse(&text)).map_err(damaged(table, &name))?;
    Ok(active.working_extension(&prefix, &store.list(table).await?, RowHash::of(&stored), &info))
}

/// The stored bytes of a row that an index names.
pub async fn row_stored(store: &dyn RowStore, row: &RowRef) -> Result<Vec<u8>> {
    let stored = store.read_one(row.table, &row.name).await?;
    stored.ok_or_else(|| {
        Error::Corrupt(format!("row {} of {} is in the layer's index but not in the table", row.name, row.table))
    })
}

/// The inflated bytes of a row that an index names.
pub async fn row_content(store: &dyn RowStore, row: &RowRef) -> Result<Vec<u8>> {
    inflate(row.table, &row.name, &row_stored(store, row).await?)
}

async fn content(store: &dyn RowStore, table: RowTable, name: &str) -> Result<Option<Vec<u8>>> {
    store.read_one(table, name).await?.map(|stored| inflate(table, name, &stored)).transpose()
}

fn inflate(table: RowTable, name: &str, stored: &[u8]) -> Result<Vec<u8>> {
    let inflate = || row::inflate(stored).map(Into::into).map_err(damaged(table, name));
    if stored.len() <= INLINE_BYTES { inflate() } else { onegate_work::compute(inflate) }
}

fn damaged(table: RowTable, name: &str) -> impl Fn(onegate_formats::Error) -> Error {
    move |error| Error::Corrupt(format!("row {name} of {table}: {error}"))
}
