//! Reads parts: one, or many that are decoded on all cores with only a few in memory at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::TryStreamExt;
use onegate_formats::RowRef;
use tokio::task::{JoinSet, spawn_blocking};

use crate::part::{File, PartLocation};
use crate::{Content, Error, Part, Result, Source, layers};

/// What one task decodes: enough to make its start-up cost nothing.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_FILES: usize = 32;

impl Source {
    /// The plain bytes of a part.
    pub async fn read(&self, part: &Part) -> Result<Vec<u8>> {
        match &part.0 {
            PartLocation::Row(row) => Ok(layers::row_content(&**self.infobase()?.rows(), row).await?),
            PartLocation::File(file) => read_file(file.clone()).await,
        }
    }

    /// Runs `decode` over each of `wanted` that is still there, with what the caller knows of it. Results come in no order.
    /// Two keys may share one row; it is then decoded once, with what is known of either.
    pub async fn read_each<K: Send + 'static, T: Send + 'static>(
        &self,
        wanted: impl IntoIterator<Item = (Part, K)>,
        decode: impl Fn(&K, Content) -> T + Send + Sync + 'static,
    ) -> Result<Vec<(Part, T)>> {
        let (mut by_table, mut files) = (BTreeMap::<_, HashMap<String, (RowRef, K)>>::new(), Vec::new());
        for (part, known) in wanted {
            match part.0 {
                PartLocation::Row(row) => {
                    drop(by_table.entry(row.table).or_default().insert(row.name.to_lowercase(), (row, known)))
                }
                PartLocation::File(file) => files.push((file, known)),
            }
        }
        let mut workers = Workers { decode: Arc::new(decode), tasks: JoinSet::new(), decoded: Vec::new() };
        while !files.is_empty() {
            let batch = files.split_off(files.len().saturating_sub(BATCH_FILES)).into_iter();
            workers.start(batch.filter_map(|(file, known)| Some((known, file.read()?, file.into())))).await?;
        }
        let (mut batch, mut batch_bytes) = (Vec::new(), 0);
        for (table, mut pending) in by_table {
            let names: Vec<String> = pending.values().map(|(row, _)| row.name.to_string()).collect();
            let mut rows = self.infobase()?.rows().read(table, &names);
            while let Some(found) = rows.try_next().await? {
                let Some((row, known)) = pending.remove(&found.name.to_lowercase()) else { continue };
                let content = Content::of_row(found.stored);
                batch_bytes += content.kept_bytes();
                batch.push((known, content, row.into()));
                if batch_bytes >= BATCH_BYTES {
                    workers.start(std::mem::take(&mut batch).into_iter()).await?;
                    batch_bytes = 0;
                }
            }
        }
        if !batch.is_empty() {
            workers.start(batch.into_iter()).await?;
        }
        while let Some(done) = workers.tasks.join_next().await {
            workers.decoded.extend(done?);
        }
        Ok(workers.decoded)
    }
}

pub(crate) async fn read_file(file: Arc<File>) -> Result<Vec<u8>> {
    spawn_blocking(move || {
        let bytes = file.read().map_or(Err("it is gone".to_owned()), |content| content.bytes().map(Vec::from));
        bytes.map_err(|cause| Error::damaged(Part::from(file), cause))
    })
    .await?
}

struct Workers<Decode, T> {
    decode: Arc<Decode>,
    tasks: JoinSet<Vec<(Part, T)>>,
    decoded: Vec<(Part, T)>,
}

impl<Decode: Send + Sync + 'static, T: Send + 'static> Workers<Decode, T> {
    /// `batch` is consumed on another thread. This waits while all cores are taken.
    async fn start<K>(&mut self, batch: impl Iterator<Item = (K, Content, Part)> + Send + 'static) -> Result<()>
    where
        Decode: Fn(&K, Content) -> T,
    {
        let decode = self.decode.clone();
        self.tasks
            .spawn_blocking(move || batch.map(|(known, content, part)| (part, decode(&known, content))).collect());
        if self.tasks.len() > onegate_work::cores() {
            self.decoded.extend(self.tasks.join_next().await.transpose()?.into_iter().flatten());
        }
        Ok(())
    }
}
