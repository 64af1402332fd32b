//! Loads a structure: the index of each layer, then the descriptors that it lists.

use std::sync::Arc;
use std::time::Instant;

use onegate_formats::registry::Extension;
use onegate_formats::{LayerIndex, service};
use onegate_infobase::{Probe, RootRow, RowStore, Token, layers};
use onegate_metadata::{Address, Configuration, Format, MAIN, Unread};

use super::descriptors::{Descriptors, Found};
use super::{Contents, Depth, files, version_of};
use crate::{Error, Layer, Result, Set, Structure};

const REGISTRY: &str = "_ExtensionsInfo";

/// A set as the probe shows it.
struct Probed<'a> {
    extension: Option<&'a Extension>,
    active: Token,
    saved: Option<Token>,
}

pub async fn load(
    store: &dyn RowStore,
    contents: Contents,
    probe: &Probe,
    known: Option<&Structure>,
    depth: Depth,
) -> Result<Structure> {
    let trusted = known.filter(|_| depth == Depth::Changed);
    let listed = trusted.map_or_else(Instant::now, |known| known.listed);
    let mut descriptors = Descriptors::new(store, known.map(|known| &known.cache), depth);
    let sets = match store.file_sets(depth != Depth::Changed).await? {
        Some(listed) => files::load(&mut descriptors, listed, known).await?,
        None => SetLoader { store, descriptors: &mut descriptors, known, depth }.sets(probe).await?,
    };
    let active_tokens = |sets: &[Set]| sets.iter().map(|set| set.active_token).collect::<Vec<_>>();
    let same_tables = trusted.filter(|known| active_tokens(&known.sets) == active_tokens(&sets));
    let storage = same_tables.map(|known| known.storage.clone()).unwrap_or_default();
    let mut layers: Vec<&Layer> = sets.iter().flat_map(|set| [&*set.active, &*set.working]).collect();
    layers.dedup_by(|working, active| std::ptr::eq(*working, *active));
    let cache = descriptors.into_cache(layers.into_iter());
    Ok(Structure { version: version_of(probe), listed, sets, schemas: Default::default(), cache, contents, storage })
}

struct SetLoader<'a, 'd> {
    store: &'a dyn RowStore,
    descriptors: &'a mut Descriptors<'d>,
    known: Option<&'a Structure>,
    depth: Depth,
}

impl SetLoader<'_, '_> {
    async fn sets(&mut self, probe: &Probe) -> Result<Vec<Set>> {
        let main = Probed { extension: None, active: probe.active, saved: probe.saved };
        let lost =
            |cause: &String| Unread { at: Address::root(MAIN), row: REGISTRY.to_owned(), message: cause.clone() };
        let gaps = probe.unreadable_extensions.iter().map(lost).collect();
        let mut sets = vec![Set { gaps, ..self.set(&main, None).await? }];
        for each in &probe.extensions {
            let probed = Probed { extension: Some(&each.extension), active: each.active, saved: each.saved };
            sets.push(match self.set(&probed, Some(&sets[0])).await {
                Err(Error::Base(cause @ onegate_infobase::Error::Corrupt(_))) => probed.unreadable(cause),
                loaded => loaded?,
            });
        }
        Ok(sets)
    }

    async fn set(&mut self, probed: &Probed<'_>, main: Option<&Set>) -> Result<Set> {
        let known = self.known.and_then(|known| known.sets.iter().find(|set| probed.is(set)));
        let same_active = known.filter(|set| self.depth == Depth::Changed && set.active_token == probed.active);
        let active_rows = match (same_active, probed.extension) {
            (Some(known), _) => known.active.rows.clone(),
            (None, Some(extension)) => layers::active_extension(self.store, extension).await?,
            (None, None) => layers::active_main(self.store).await?,
        };
        let working_rows = match (same_active.filter(|set| set.saved_token == probed.saved), probed.extension) {
            (Some(known), _) => known.working.rows.clone(),
            (None, Some(extension)) => layers::working_extension(self.store, extension, &active_rows).await?,
            (None, None) => layers::working_main(self.store, &active_rows).await?,
        };
        let earlier = known.into_iter().flat_map(|set| [&set.active, &set.working]).collect::<Vec<_>>();
        let active = self.layer(probed.name(), active_rows, main.map(|main| &main.active), &earlier).await?;
        let earlier = [&[&active], &earlier[..]].concat();
        let working = self.layer(probed.name(), working_rows, main.map(|main| &main.working), &earlier).await?;
        Ok(probed.with_layers(active, working))
    }

    /// `earlier` are layers of the same set, whose configuration is reused if no descriptor differs.
    async fn layer(
        &mut self,
        set: &str,
        rows: LayerIndex,
        main: Option<&Arc<Layer>>,
        earlier: &[&Arc<Layer>],
    ) -> Result<Arc<Layer>> {
        if rows.is_empty() {
            return Ok(empty_layer(set));
        }
        let main = main.map(|main| &main.configuration);
        let earlier: Vec<_> = earlier.iter().copied().filter(|layer| layer.extends(main)).collect();
        let compared = earlier.iter().map(|layer| (*layer, layer.rows.changed_names(&rows)));
        let nearest = compared.min_by_key(|(_, changed)| changed.len());
        if let Some((same, _)) =
            nearest.as_ref().filter(|(_, changed)| changed.is_empty() && self.depth == Depth::Changed)
        {
            return Ok(Arc::clone(same));
        }
        let root = self.root_row(&rows).await?;
        if let Some((near, changed)) = nearest.filter(|(near, _)| near.configuration.descriptor_row(&[]) == root)
            && self.descriptors.are_those_of(near, &rows, &changed).await?
        {
            let (configuration, descriptors) = (near.configuration.clone(), near.descriptors.clone());
            return Ok(Arc::new(Layer { configuration, rows, descriptors, lacking: Vec::new() }));
        }
        let found = self.descriptors.read(&rows, Format::Rows, &RootRow::Named(root)).await?;
        Ok(link_layer(set, rows, found, main, earlier).into())
    }

    async fn root_row(&self, rows: &LayerIndex) -> Result<String> {
        if let Some(descriptor) = rows.extension_descriptor() {
            return Ok(descriptor.to_string());
        }
        let root = rows.get(service::ROOT).ok_or_else(|| Error::corrupt(service::ROOT, "it is missing"))?;
        let descriptor = service::root_descriptor(&layers::row_content(self.store, root).await?);
        Ok(descriptor.map_err(|cause| Error::corrupt(service::ROOT, cause))?.to_string())
    }
}

impl Probed<'_> {
    fn name(&self) -> &str {
        self.extension.map_or(MAIN, |extension| &extension.name)
    }

    fn is(&self, set: &Set) -> bool {
        let same_id = set.extension.as_ref().map(|known| known.id) == self.extension.map(|probed| probed.id);
        same_id && set.name == self.name() && set.failure.is_none()
    }

    fn with_layers(&self, active: Arc<Layer>, working: Arc<Layer>) -> Set {
        Set { extension: self.extension.cloned(), ..Set::new(self.name(), active, working, self.active, self.saved) }
    }

    fn unreadable(&self, cause: onegate_infobase::Error) -> Set {
        self.with_layers(empty_layer(self.name()), empty_layer(self.name())).failed(service::CONFIG_INFO, cause)
    }
}

/// A layer that shares the configuration of one of `earlier`, if none of its descriptors differs.
pub(super) fn link_layer<'a>(
    set: &str,
    rows: LayerIndex,
    found: Found,
    main: Option<&Arc<Configuration>>,
    earlier: impl IntoIterator<Item = &'a Arc<Layer>>,
) -> Layer {
    let (configuration, descriptors) = match earlier.into_iter().find(|layer| *layer.descriptors == found.checksums) {
        Some(same) => (same.configuration.clone(), same.descriptors.clone()),
        None => (found.link(set, main.cloned()), found.checksums.into()),
    };
    Layer { configuration, rows, descriptors, lacking: Vec::new() }
}

pub(super) fn empty_layer(set: &str) -> Arc<Layer> {
    let configuration = Arc::new(Configuration::empty(set));
    Arc::new(Layer { configuration, rows: LayerIndex::default(), descriptors: Arc::default(), lacking: Vec::new() })
}
