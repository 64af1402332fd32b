//! Keeps what was made of each part for as long as the part is unchanged.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use onegate_metadata::{Address, Format};
use onegate_sources::{Content, Part};
use tokio::sync::Mutex;

use super::Gaps;
use crate::{Result, Structure};

type Made<T> = std::result::Result<Arc<T>, String>;

pub(super) struct PartCache<T>(Mutex<HashMap<Part, Made<T>>>);

impl<T> Default for PartCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Send + Sync + 'static> PartCache<T> {
    /// What `make` gives for each wanted part, in order, reading only parts that it has not seen.
    /// Parts that are not wanted are forgotten.
    pub async fn get<K: Send + 'static>(
        &self,
        structure: &Structure,
        wanted: Vec<(Address, Part, K)>,
        make: impl Fn(&K, Format, &[u8]) -> std::result::Result<T, String> + Send + Sync + 'static,
    ) -> Result<(Vec<(Address, Arc<T>)>, Gaps)> {
        let mut known = self.0.lock().await;
        let (mut places, mut missing) = (Vec::new(), Vec::new());
        for (at, part, key) in wanted {
            if !known.contains_key(&part) {
                missing.push((part.clone(), key));
            }
            places.push((at, part));
        }
        if !missing.is_empty() {
            let live: HashSet<&Part> = places.iter().map(|(_, part)| part).collect();
            known.retain(|part, _| live.contains(part));
            let make = move |key: &K, content: Content| make(key, content.format(), &content.bytes()?).map(Arc::new);
            known.extend(structure.contents.source.read_each(missing, make).await?);
        }
        let (mut made, mut gaps) = (Vec::new(), Gaps::new());
        for (at, part) in places {
            match known.get(&part) {
                Some(Ok(value)) => made.push((at, value.clone())),
                Some(Err(cause)) => gaps.push((at, format!("unreadable: {cause}"))),
                None => gaps.push((at, format!("{part} is missing"))),
            }
        }
        Ok((made, gaps))
    }
}
