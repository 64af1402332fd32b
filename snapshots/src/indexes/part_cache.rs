//! Keeps what was made of each part for as long as the part is unchanged.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use onegate_metadata::Address;
use onegate_sources::Part;
use tokio::sync::Mutex;

use super::Gaps;
use crate::Result;

pub(super) type Made<T> = std::result::Result<Arc<T>, String>;

/// With the number of rereads of the base that it has followed.
pub(super) struct PartCache<T>(Mutex<(u64, HashMap<Part, Made<T>>)>);

impl<T> Default for PartCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Send + Sync + 'static> PartCache<T> {
    /// What was made of each wanted part, in order. `make` gets the parts that were not seen before, or whose value no
    /// longer `fits`. After a reread it gets all of them, and is told not to trust their versions.
    pub async fn get<K, Making: Future<Output = Result<Vec<(Part, Made<T>)>>>>(
        &self,
        rereads: u64,
        wanted: Vec<(Address, Part, K)>,
        fits: fn(&T, &K) -> bool,
        make: impl FnOnce(Vec<(Part, K)>, bool) -> Making,
    ) -> Result<(Vec<(Address, Arc<T>)>, Gaps)> {
        let mut held = self.0.lock().await;
        let (followed, known) = &mut *held;
        let trusts_versions = rereads <= *followed;
        if !trusts_versions {
            known.clear();
        }
        let (mut places, mut missing) = (Vec::new(), Vec::new());
        for (at, part, key) in wanted {
            if known.get(&part).is_none_or(|made| made.as_ref().is_ok_and(|value| !fits(value, &key))) {
                missing.push((part.clone(), key));
            }
            places.push((at, part));
        }
        if !missing.is_empty() {
            let live: HashSet<&Part> = places.iter().map(|(_, part)| part).collect();
            known.retain(|part, _| live.contains(part));
            known.extend(make(missing, trusts_versions).await?);
        }
        *followed = rereads.max(*followed);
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use onegate_formats::{RowHash, RowRef};

    use super::*;

    #[test]
    fn a_part_is_read_again_after_a_reread_or_when_its_value_no_longer_fits() {
        let (cache, part) = (PartCache::<u8>::default(), Part::from(RowRef::by_hash(RowHash([0; 20]))));
        let read = |rereads: u64, key: u8| {
            let mut trusted = None;
            let make = |missing: Vec<(Part, u8)>, trusts_versions: bool| {
                trusted = Some(trusts_versions);
                std::future::ready(Ok(Vec::from_iter(missing.into_iter().map(|(part, key)| (part, Ok(Arc::new(key)))))))
            };
            let wanted = vec![(Address::root("main"), part.clone(), key)];
            cache.get(rereads, wanted, |value: &u8, key: &u8| value == key, make).now_or_never().unwrap().unwrap();
            trusted
        };
        assert_eq!([read(0, 1), read(0, 1), read(0, 2)], [Some(true), None, Some(true)]);
        assert_eq!([read(1, 2), read(1, 2)], [Some(false), None]);
    }
}
