//! Fetches stored rows and decodes them on all cores, with only a few of them in memory at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::TryStreamExt;
use onegate_formats::RowRef;
use onegate_infobase::RowStore;
use tokio::task::JoinSet;

use crate::Result;

/// Stored bytes that one task decodes: enough to make its start-up cost nothing.
const BATCH_BYTES: usize = 256 << 10;

/// A row's stored bytes, or why there are none.
pub type Stored = std::result::Result<Vec<u8>, String>;

/// Runs `decode` over each of `wanted` that the base has. Results come in no order.
pub async fn decode_each<Key: Send + 'static, T: Send + 'static>(
    store: &dyn RowStore,
    wanted: impl IntoIterator<Item = (RowRef, Key)>,
    decode: impl Fn(&Key, Stored) -> T + Send + Sync + 'static,
) -> Result<Vec<(RowRef, T)>> {
    let mut by_table = BTreeMap::<_, HashMap<String, (RowRef, Key)>>::new();
    for (row, key) in wanted {
        by_table.entry(row.table).or_default().insert(row.name.to_lowercase(), (row, key));
    }
    let decode = Arc::new(decode);
    let task = |batch: Vec<(RowRef, Key, Stored)>| {
        let decode = decode.clone();
        move || batch.into_iter().map(|(row, key, stored)| (row, decode(&key, stored))).collect::<Vec<_>>()
    };
    let (mut tasks, mut decoded) = (JoinSet::new(), Vec::new());
    let (mut batch, mut batch_bytes) = (Vec::new(), 0);
    for (table, mut pending) in by_table {
        let names: Vec<String> = pending.values().map(|(row, _)| row.name.to_string()).collect();
        let mut rows = store.read(table, &names);
        while let Some(found) = rows.try_next().await? {
            let Some((row, key)) = pending.remove(&found.name.to_lowercase()) else { continue };
            batch_bytes += found.stored.as_ref().map_or(0, Vec::len);
            batch.push((row, key, found.stored.map_err(|damage| damage.to_string())));
            if batch_bytes < BATCH_BYTES {
                continue;
            }
            tasks.spawn_blocking(task(std::mem::take(&mut batch)));
            batch_bytes = 0;
            if tasks.len() > onegate_work::cores() {
                decoded.extend(tasks.join_next().await.transpose()?.into_iter().flatten());
            }
        }
    }
    tasks.spawn_blocking(task(batch));
    while let Some(done) = tasks.join_next().await {
        decoded.extend(done?);
    }
    Ok(decoded)
}
