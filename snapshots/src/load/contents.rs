//! What a structure reads only when asked: forms, predefined items, templates, and the map of tables.

use std::sync::Arc;

use futures_util::TryStreamExt;
use moka::sync::Cache;
use onegate_formats::service::Support;
use onegate_formats::{RowRef, RowTable, row};
use onegate_infobase::{RowStore, layers};
use onegate_metadata::storage::{DbNames, DbSchema, LiveTable};
use onegate_metadata::{Configuration, StorageMap};

use super::rows::{Stored, decode_each};
use crate::body::is_plain_text;
use crate::{Body, Error, Result};

const CACHED_BYTES: u64 = 8 << 20;
/// One for each layer.
const CACHED_SUPPORTS: u64 = 2;

#[derive(Clone)]
pub struct Contents {
    store: Arc<dyn RowStore>,
    cache: Cache<RowRef, Arc<[u8]>>,
    /// Each with the size of its row.
    modules: Cache<RowRef, (Arc<Body>, usize)>,
    supports: Cache<RowRef, Arc<Support>>,
}

impl Contents {
    pub fn new(store: Arc<dyn RowStore>) -> Self {
        let (cache, modules) = (sized_cache(|content: &Arc<[u8]>| content.len()), sized_cache(|(_, bytes)| *bytes));
        Self { store, cache, modules, supports: Cache::new(CACHED_SUPPORTS) }
    }

    pub fn forget(&self) {
        self.cache.invalidate_all();
        self.modules.invalidate_all();
        self.supports.invalidate_all();
    }

    pub async fn get(&self, row: &RowRef) -> Result<Arc<[u8]>> {
        if let Some(content) = self.cache.get(row) {
            return Ok(content);
        }
        let content: Arc<[u8]> = layers::row_content(&*self.store, row).await?.into();
        self.cache.insert(row.clone(), content.clone());
        Ok(content)
    }

    pub async fn module(&self, row: &RowRef) -> Result<Arc<Body>> {
        if let Some((body, _)) = self.modules.get(row) {
            return Ok(body);
        }
        let content = match layers::row_content(&*self.store, row).await {
            Err(onegate_infobase::Error::Corrupt(cause)) => return Ok(Body::Unreadable(cause).into()),
            content => content?,
        };
        let body = Arc::new(onegate_work::compute(|| Body::decode(is_plain_text(row), &content)));
        self.modules.insert(row.clone(), (body.clone(), content.len()));
        Ok(body)
    }

    /// A vendor's rules list every object and field, so they are parsed once.
    pub async fn support(&self, row: &RowRef) -> Result<Arc<Support>> {
        if let Some(support) = self.supports.get(row) {
            return Ok(support);
        }
        let content = layers::row_content(&*self.store, row).await?;
        let support = onegate_work::compute(|| Support::parse(&content));
        let support = Arc::new(support.map_err(|cause| Error::corrupt(&row.name, cause))?);
        self.supports.insert(row.clone(), support.clone());
        Ok(support)
    }

    pub async fn decode_each<T: Send + 'static>(
        &self,
        rows: Vec<RowRef>,
        decode: impl Fn(std::result::Result<&[u8], String>) -> T + Send + Sync + 'static,
    ) -> Result<Vec<(RowRef, T)>> {
        self.decode_keyed(rows.into_iter().map(|row| (row, ())).collect(), move |(), content| decode(content)).await
    }

    /// Like `decode_each`, where decoding needs to know something of each row.
    pub async fn decode_keyed<K: Send + 'static, T: Send + 'static>(
        &self,
        rows: Vec<(RowRef, K)>,
        decode: impl Fn(&K, std::result::Result<&[u8], String>) -> T + Send + Sync + 'static,
    ) -> Result<Vec<(RowRef, T)>> {
        let inflate = move |key: &K, stored: Stored| match stored {
            Ok(stored) => decode(key, row::inflate(&stored).as_deref().map_err(ToString::to_string)),
            Err(cause) => decode(key, Err(cause)),
        };
        decode_each(&*self.store, rows, inflate).await
    }

    /// `configurations` are the active ones, the main one first.
    pub async fn storage_map(&self, configurations: Vec<Arc<Configuration>>) -> Result<Arc<StorageMap>> {
        if let Some(tables) = self.store.reported_tables().await? {
            let link =
                move || StorageMap::from_report(&tables, &Vec::from_iter(configurations.iter().map(Arc::as_ref)));
            return Ok(Arc::new(tokio::task::spawn_blocking(link).await?));
        }
        let params = self.store.list(RowTable::Params).await?.into_iter().map(|row| row.name);
        let names: Vec<String> = params.filter(|name| DbNames::is_row(name)).collect();
        let mut db_names: Vec<_> = self.store.read(RowTable::Params, &names).try_collect().await?;
        db_names.sort_by(|left, right| left.name.cmp(&right.name));
        let (schema, catalogue) = (self.store.stored_schema().await?, self.store.catalogue().await?);
        tokio::task::spawn_blocking(move || {
            let db_names = db_names.into_iter().map(parse_db_names).collect::<Result<Vec<_>>>()?;
            let schema = schema.map(|text| DbSchema::parse(&text)).transpose();
            let schemas = Vec::from_iter(schema.map_err(|cause| Error::corrupt("DBSchema", cause))?);
            let live: Vec<_> = catalogue.into_iter().map(live_table).collect();
            let configurations: Vec<&Configuration> = configurations.iter().map(Arc::as_ref).collect();
            Ok(Arc::new(StorageMap::link(&db_names, &schemas, &live, &configurations)))
        })
        .await?
    }
}

fn sized_cache<T: Clone + Send + Sync + 'static>(bytes: fn(&T) -> usize) -> Cache<RowRef, T> {
    let weigh = move |_: &RowRef, value: &T| u32::try_from(bytes(value)).unwrap_or(u32::MAX);
    Cache::builder().weigher(weigh).max_capacity(CACHED_BYTES).build()
}

fn parse_db_names(found: onegate_infobase::Row) -> Result<DbNames> {
    let stored = found.stored.map_err(|cause| Error::corrupt(&found.name, cause))?;
    let text = row::inflate(&stored).map_err(|cause| Error::corrupt(&found.name, cause))?;
    DbNames::parse(&text).map_err(|cause| Error::corrupt(&found.name, cause))
}

fn live_table(table: onegate_infobase::TableInfo) -> LiveTable {
    LiveTable { name: table.name, columns: table.columns.into_iter().map(|column| column.name).collect() }
}
