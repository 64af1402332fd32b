//! What a structure reads only when asked: forms, predefined items, templates and single modules.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use moka::sync::Cache;
use onegate_formats::service::Support;
use onegate_sources::{Error, Part, Source};

use crate::indexes::{ReviewCache, SyntaxHelper};
use crate::roles::RoleCache;
use crate::{Body, CacheSettings, Result};

const CACHED_BYTES: u64 = 8 << 20;
/// One for each layer.
const CACHED_SUPPORTS: u64 = 2;

#[derive(Clone)]
pub struct Contents {
    pub source: Arc<Source>,
    pub disk: Arc<crate::cache::Cache>,
    cache: Cache<Part, Arc<[u8]>>,
    /// Each with the size of its part.
    modules: Cache<Part, (Arc<Body>, usize)>,
    supports: Cache<Part, Arc<Support>>,
    /// For the active layers, and for the working ones.
    pub roles: Arc<[RoleCache; 2]>,
    pub(crate) reviews: Arc<[ReviewCache; 2]>,
    pub syntax_helper: Arc<SyntaxHelper>,
    rereads: Arc<AtomicU64>,
}

impl Contents {
    pub fn new(source: Arc<Source>, syntax_helper: Arc<SyntaxHelper>, disk: CacheSettings) -> Self {
        let (cache, modules) = (sized_cache(|content: &Arc<[u8]>| content.len()), sized_cache(|(_, bytes)| *bytes));
        let (disk, supports) = (crate::cache::Cache::new(disk).into(), Cache::new(CACHED_SUPPORTS));
        let (roles, reviews, rereads) = Default::default();
        Self { source, disk, cache, modules, supports, roles, reviews, syntax_helper, rereads }
    }

    /// How often everything was forgotten. The indexes that are kept elsewhere follow it.
    pub fn rereads(&self) -> u64 {
        self.rereads.load(Relaxed)
    }

    pub fn forget(&self) {
        self.rereads.fetch_add(1, Relaxed);
        self.cache.invalidate_all();
        self.modules.invalidate_all();
        self.supports.invalidate_all();
        self.roles.iter().for_each(RoleCache::forget);
        self.reviews.iter().for_each(ReviewCache::forget);
    }

    pub async fn get(&self, part: &Part) -> Result<Arc<[u8]>> {
        if let Some(content) = self.cache.get(part) {
            return Ok(content);
        }
        let content: Arc<[u8]> = self.source.read(part).await?.into();
        self.cache.insert(part.clone(), content.clone());
        Ok(content)
    }

    pub async fn module(&self, part: &Part) -> Result<Arc<Body>> {
        if let Some((body, _)) = self.modules.get(part) {
            return Ok(body);
        }
        let content = match self.source.read(part).await {
            Err(Error::Damaged(cause)) => return Ok(Body::Unreadable(cause).into()),
            content => content?,
        };
        let body = Arc::new(onegate_work::compute(|| Body::decode(part.format(), &content)));
        self.modules.insert(part.clone(), (body.clone(), content.len()));
        Ok(body)
    }

    /// A vendor's rules list every object and field, so they are parsed once.
    pub async fn support(&self, part: &Part) -> Result<Arc<Support>> {
        if let Some(support) = self.supports.get(part) {
            return Ok(support);
        }
        let content = self.source.read(part).await?;
        let support = onegate_work::compute(|| Support::parse(&content));
        let support = Arc::new(support.map_err(|cause| Error::damaged(part, cause))?);
        self.supports.insert(part.clone(), support.clone());
        Ok(support)
    }
}

fn sized_cache<T: Clone + Send + Sync + 'static>(bytes: fn(&T) -> usize) -> Cache<Part, T> {
    let weigh = move |_: &Part, value: &T| u32::try_from(bytes(value)).unwrap_or(u32::MAX);
    Cache::builder().weigher(weigh).max_capacity(CACHED_BYTES).build()
}
