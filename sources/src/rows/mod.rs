//! A database as a source: its sets and layers, and the tables that hold their data.

pub mod layers;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use onegate_formats::registry::Extension;
use onegate_formats::{LayerIndex, RowTable, row, service};
use onegate_infobase::{Fingerprint, Probe, Row, RowStore, TableInfo};
use onegate_metadata::storage::{DbNames, DbSchema, LiveTable};
use onegate_metadata::{MAIN, Schema, StorageMap};

use crate::store::Store;
use crate::{Error, KnownSet, Layers, PartIndex, Result, Root, SetParts, SetRole};

const REGISTRY: &str = "_ExtensionsInfo";

pub(crate) struct StoredRows(pub Arc<dyn RowStore>);

impl StoredRows {
    async fn set(
        &self,
        extension: Option<&Extension>,
        (active_fingerprint, saved_fingerprint): (Fingerprint, Option<Fingerprint>),
        known: &[KnownSet<'_>],
    ) -> SetParts {
        let id = extension.map(|extension| extension.id);
        let known = known.iter().find(|set| set.extension == id && set.active.0 == active_fingerprint);
        SetParts {
            name: extension.map_or(MAIN, |extension| &extension.name).to_owned(),
            role: if extension.is_some() { SetRole::Extension } else { SetRole::Main },
            registered: extension.cloned(),
            on_disk: None,
            active_fingerprint,
            saved_fingerprint,
            layers: self.layers(extension, saved_fingerprint, known).await,
            skipped: Vec::new(),
        }
    }

    /// `known` has the same active layer.
    async fn layers(
        &self,
        extension: Option<&Extension>,
        saved_fingerprint: Option<Fingerprint>,
        known: Option<&KnownSet<'_>>,
    ) -> Result<Layers> {
        let active = match known {
            Some(known) => known.active.1.clone(),
            None => self.index(layers::active(&*self.0, extension).await?, None).await?,
        };
        let working = match known.filter(|known| known.working.0 == saved_fingerprint) {
            Some(known) => known.working.1.clone(),
            None => {
                self.index(layers::working(&*self.0, extension, active.stored_rows()).await?, Some(&active)).await?
            }
        };
        Ok(Layers { active, working: Some(working) })
    }

    /// Finds the root, unless it is that of the layer `below`.
    async fn index(&self, rows: LayerIndex, below: Option<&PartIndex>) -> Result<PartIndex> {
        if rows.is_empty() {
            return Ok(PartIndex::default());
        }
        if let Some(descriptor) = rows.extension_descriptor() {
            return Ok(PartIndex::of_rows(Root::Key(descriptor.to_string().into()), rows));
        }
        let row = rows.get(service::ROOT).ok_or_else(|| damaged(service::ROOT, "it is missing"))?;
        let same = below.filter(|below| below.stored_rows().get(service::ROOT) == Some(row));
        let root = match same.and_then(PartIndex::root) {
            Some(root) => root.clone(),
            None => {
                let descriptor = service::root_descriptor(&layers::row_content(&*self.0, row).await?);
                Root::Key(descriptor.map_err(|cause| damaged(service::ROOT, cause))?.to_string().into())
            }
        };
        Ok(PartIndex::of_rows(root, rows))
    }
}

#[async_trait]
impl Store for StoredRows {
    async fn probe(&self) -> Result<Probe> {
        Ok(self.0.probe().await?)
    }

    async fn sets(&self, probe: &Probe, known: Option<&[KnownSet<'_>]>) -> Result<Vec<SetParts>> {
        let known = known.unwrap_or_default();
        let main = self.set(None, (probe.active, probe.saved), known).await;
        main.layers.as_ref().map_err(Clone::clone)?;
        let skipped = probe.unreadable_extensions.iter().map(|cause| (REGISTRY.to_owned(), cause.clone())).collect();
        let mut sets = vec![SetParts { skipped, ..main }];
        for each in &probe.extensions {
            let set = self.set(Some(&each.extension), (each.active, each.saved), known).await;
            // A lost connection says nothing of the extension.
            if let Err(failure @ Error::Failed(_)) = set.layers {
                return Err(failure);
            }
            sets.push(set);
        }
        Ok(sets)
    }

    async fn storage_map(&self, schema: Arc<Schema>) -> Result<StorageMap> {
        let params = self.0.list(RowTable::Params).await?.into_iter().map(|row| row.name);
        let names: Vec<String> = params.filter(|name| DbNames::is_row(name)).collect();
        let mut db_names: Vec<_> = self.0.read(RowTable::Params, &names).try_collect().await?;
        db_names.sort_by(|left, right| left.name.cmp(&right.name));
        let (stored, catalogue) = (self.0.stored_schema().await?, self.0.catalogue().await?);
        tokio::task::spawn_blocking(move || {
            let db_names = db_names.into_iter().map(parse_db_names).collect::<Result<Vec<_>>>()?;
            let stored = stored.map(|text| DbSchema::parse(&text)).transpose();
            let schemas = Vec::from_iter(stored.map_err(|cause| damaged("DBSchema", cause))?);
            let live: Vec<_> = catalogue.into_iter().map(live_table).collect();
            Ok(StorageMap::link(&db_names, &schemas, &live, &schema))
        })
        .await?
    }

    async fn identity(&self) -> Result<String> {
        Ok(self.0.identity().await?.key)
    }
}

fn damaged(row: &str, cause: impl std::fmt::Display) -> Error {
    Error::damaged(format_args!("row {row}"), cause)
}

fn parse_db_names(found: Row) -> Result<DbNames> {
    let stored = found.stored.map_err(|cause| damaged(&found.name, cause))?;
    let text = row::inflate(&stored).map_err(|cause| damaged(&found.name, cause))?;
    DbNames::parse(&text).map_err(|cause| damaged(&found.name, cause))
}

fn live_table(table: TableInfo) -> LiveTable {
    LiveTable { name: table.name, columns: table.columns.into_iter().map(|column| column.name).collect() }
}
