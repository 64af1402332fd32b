//! Layer resolution: which stored row holds each logical name.

use std::sync::Arc;

use chrono::NaiveDateTime;
use foldhash::{HashMap, HashSet};
use uuid::Uuid;

use crate::service::{self, ConfigInfo, Versions};
use crate::{Error, Result, RowHash, RowInfo, RowTable};

const ALIAS_MARK: &str = "_dynupdate_";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RowVersion {
    /// From `versions`.
    Guid(Uuid),
    /// From `configinfo`.
    Hash(RowHash),
}

/// One state of a stored row. Equal values mean equal content, so it can key a cache of one base.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RowRef {
    pub table: RowTable,
    /// The physical `FileName`.
    pub name: Arc<str>,
    pub version: RowVersion,
    /// The stored size. `ConfigCAS` is never listed, so its rows have none.
    pub size: Option<u64>,
    pub modified: Option<NaiveDateTime>,
}

impl RowRef {
    fn listed(table: RowTable, row: &RowInfo, version: RowVersion) -> Self {
        Self { table, name: row.name.as_str().into(), version, size: Some(row.size), modified: row.modified }
    }

    /// The `ConfigCAS` row with this hash.
    pub fn by_hash(hash: RowHash) -> Self {
        let name = hash.to_string().into();
        Self { table: RowTable::ConfigCas, name, version: RowVersion::Hash(hash), size: None, modified: None }
    }

    /// Whether the row lies in a saved layer. Its content may still equal the active one.
    pub fn is_staged(&self) -> bool {
        matches!(self.table, RowTable::ConfigSave | RowTable::ConfigCasSave)
    }
}

/// The rows of a layer by logical name (`<uuid>`, `<uuid>.<n>`, `root`…). A clone is cheap, and a working layer
/// shares the index of the active one.
#[derive(Debug, Clone, Default)]
pub struct LayerIndex {
    active: Arc<Active>,
    /// What the saved layer replaces or adds, and, as `None`, removes.
    saved: Arc<HashMap<Arc<str>, Option<RowRef>>>,
    generation: Option<RowVersion>,
    descriptor: Option<Uuid>,
}

#[derive(Debug, Default)]
struct Active {
    rows: HashMap<Arc<str>, RowRef>,
    /// Their names, sorted, so that a save's `versions` is compared with them in one pass. Of the main layer alone.
    names: Vec<Arc<str>>,
    /// For each dynamically updated name, all its rows, newest first.
    history: HashMap<Arc<str>, Vec<RowRef>>,
}

/// The physical name of the active `versions` among the rows of `Config`.
pub fn active_versions_row<'a>(config: &'a [RowInfo], generations: &[Uuid]) -> Option<&'a str> {
    let ranks = Ranks::new(generations);
    let candidates = config.iter().filter(|row| row.name.starts_with(service::VERSIONS));
    let ranked = candidates.filter_map(|row| Some((ranks.of(&row.name)?, row.name.as_str())));
    ranked.filter(|((_, name), _)| &**name == service::VERSIONS).max().map(|(_, physical)| physical)
}

/// The position of each dynamic update, counted from 1.
struct Ranks(HashMap<Uuid, usize>);

impl Ranks {
    fn new(generations: &[Uuid]) -> Self {
        Self(generations.iter().copied().zip(1..).collect())
    }

    /// The rank and logical name of a row: 0 for a plain row, `None` for an alias of an unlisted generation.
    fn of(&self, physical: &str) -> Option<(usize, Arc<str>)> {
        let Some((stem, rest)) = physical.split_once(ALIAS_MARK) else { return Some((0, physical.into())) };
        let (generation, suffix) = rest.split_at_checked(uuid::fmt::Hyphenated::LENGTH)?;
        Some((*self.0.get(&generation.parse().ok()?)?, format!("{stem}{suffix}").into()))
    }
}

fn is_service(name: &str) -> bool {
    [service::ROOT, service::VERSION, service::VERSIONS].contains(&name)
}

impl LayerIndex {
    /// The active main layer, from the listing of `Config`, its dynamic updates and the row that
    /// [`active_versions_row`] names.
    pub fn active_main(config: &[RowInfo], generations: &[Uuid], versions: Option<&Versions>) -> Result<Self> {
        let Some(versions) = versions else {
            return match config {
                [] => Ok(Self::default()),
                _ => Err(Error::shape("Config", "it has rows but no `versions`")),
            };
        };
        let generation = versions.generation().unwrap_or_default();
        let ranks = Ranks::new(generations);
        let mut active = Active::default();
        active.rows.reserve(config.len());
        let mut aliases = Vec::new();
        for row in config {
            let Some((rank, name)) = ranks.of(&row.name) else { continue };
            let Some(guid) = versions.get(&name).or(is_service(&name).then_some(generation)) else { continue };
            let found = RowRef::listed(RowTable::Config, row, RowVersion::Guid(guid));
            if rank == 0 {
                active.rows.insert(found.name.clone(), found);
            } else {
                aliases.push((rank, name, found));
            }
        }
        aliases.sort_by_key(|(rank, ..)| *rank);
        for (_, name, alias) in aliases {
            let replaced = active.rows.insert(name.clone(), alias.clone());
            active.history.entry(name).or_insert_with(|| Vec::from_iter(replaced)).push(alias);
        }
        active.names =
            versions.iter().filter_map(|(name, _)| Some(active.rows.get_key_value(name)?.0.clone())).collect();
        active.history.values_mut().for_each(|rows| rows.reverse());
        Ok(Self { active: Arc::new(active), generation: Some(RowVersion::Guid(generation)), ..Self::default() })
    }

    /// The working main layer over this active one, from the listing of `ConfigSave` and its two service rows.
    /// Every staged row counts, listed in `versions` or not, because an apply publishes them all.
    pub fn working_main(&self, staged: &[RowInfo], versions: Option<&Versions>, deleted: &[String]) -> Self {
        let mut saved = HashMap::default();
        let deleted: HashSet<&str> = deleted.iter().map(String::as_str).collect();
        // An apply drops the aliases that `deleted` names without folding them into the plain rows.
        let all_aliases_go = deleted.contains(service::DYNAMICALLY_UPDATED);
        if !deleted.is_empty() {
            for (name, rows) in &self.active.history {
                let stays = |row: &&RowRef| !deleted.contains(&*row.name) && (!all_aliases_go || row.name == *name);
                let newest = rows.iter().find(stays);
                if newest != rows.first() {
                    saved.insert(name.clone(), newest.cloned());
                }
            }
        }
        if let Some(mut listed) = versions.map(|versions| versions.iter().map(|(name, _)| name).peekable()) {
            for name in &self.active.names {
                while listed.next_if(|each| *each < &**name).is_some() {}
                if listed.next_if_eq(&&**name).is_none() && !is_service(name) {
                    saved.insert(name.clone(), None);
                }
            }
        }
        saved.extend(deleted.iter().filter_map(|name| Some((self.active.rows.get_key_value(*name)?.0.clone(), None))));
        let generation = versions.and_then(Versions::generation);
        for row in staged {
            if row.name != service::DELETED && !service::is_busy_marker(RowTable::ConfigSave, &row.name) {
                let guid = versions.and_then(|listed| listed.get(&row.name)).or(generation).unwrap_or_default();
                let found = RowRef::listed(RowTable::ConfigSave, row, RowVersion::Guid(guid));
                saved.insert(found.name.clone(), Some(found));
            }
        }
        Self {
            saved: Arc::new(saved),
            generation: generation.map(RowVersion::Guid).or(self.generation),
            ..self.clone()
        }
    }

    /// The active layer of an extension, from the `configinfo` that its root hash names.
    pub fn active_extension(root_hash: RowHash, info: &ConfigInfo) -> Self {
        let rows =
            info.rows.iter().map(|(name, hash)| (name.as_str(), *hash)).chain([(service::CONFIG_INFO, root_hash)]);
        let rows = rows.map(|(name, hash)| (name.into(), RowRef::by_hash(hash))).collect();
        Self {
            active: Arc::new(Active { rows, ..Active::default() }),
            saved: Arc::default(),
            generation: Some(RowVersion::Hash(root_hash)),
            descriptor: Some(info.descriptor),
        }
    }

    /// The working layer of an extension over this active one. `staged` lists its `ConfigCASSave` rows, whose names
    /// start with `prefix`, and `info_hash` is the hash of the staged `configinfo`.
    pub fn working_extension(&self, prefix: &str, staged: &[RowInfo], info_hash: RowHash, info: &ConfigInfo) -> Self {
        let staged: HashMap<&str, &RowInfo> =
            staged.iter().filter_map(|row| Some((row.name.strip_prefix(prefix)?, row))).collect();
        let mut saved: HashMap<_, _> = self.active.rows.keys().map(|name| (name.clone(), None)).collect();
        let listed = info.rows.iter().map(|(name, hash)| (name.as_str(), *hash));
        for (name, hash) in listed.chain([(service::CONFIG_INFO, info_hash)]) {
            let found = match staged.get(name) {
                Some(row) => RowRef::listed(RowTable::ConfigCasSave, row, RowVersion::Hash(hash)),
                None => RowRef::by_hash(hash),
            };
            if self.active.rows.get(name) == Some(&found) {
                saved.remove(name);
            } else {
                saved.insert(name.into(), Some(found));
            }
        }
        Self {
            active: self.active.clone(),
            saved: Arc::new(saved),
            generation: Some(RowVersion::Hash(info_hash)),
            descriptor: Some(info.descriptor),
        }
    }

    pub fn get(&self, name: &str) -> Option<&RowRef> {
        self.saved.get(name).map_or_else(|| self.active.rows.get(name), Option::as_ref)
    }

    /// Whether `name` resolves alike in both. Over the same active index, only the saved rows are looked at.
    pub fn has_same_row(&self, other: &Self, name: &str) -> bool {
        let is_untouched = |layer: &Self| !layer.saved.contains_key(name);
        (Arc::ptr_eq(&self.active, &other.active) && is_untouched(self) && is_untouched(other))
            || self.get(name) == other.get(name)
    }

    /// Every logical name with its row, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&Arc<str>, &RowRef)> {
        let kept = self.active.rows.iter().filter(|(name, _)| !self.saved.contains_key(*name));
        kept.chain(self.saved.iter().filter_map(|(name, row)| Some((name, row.as_ref()?))))
    }

    /// True for a base or an extension that was never applied or, in a working layer, never saved.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// What the saved layer stages (a row) or removes (`None`), in no order. Nothing for an active layer.
    pub fn saved(&self) -> impl Iterator<Item = (&Arc<str>, Option<&RowRef>)> {
        self.saved.iter().map(|(name, row)| (name, row.as_ref()))
    }

    /// Identifies the layer's state: the generation of `versions`, or the hash of `configinfo`.
    pub fn generation(&self) -> Option<RowVersion> {
        self.generation
    }

    /// The descriptor of an extension's root object. In the main configuration the row `root` names it.
    pub fn extension_descriptor(&self) -> Option<Uuid> {
        self.descriptor
    }

    /// The names that resolve differently in `other`, sorted. Between two layers over the same active index this
    /// takes time in proportion to their saved rows alone.
    pub fn changed_names(&self, other: &Self) -> Vec<Arc<str>> {
        let differs = |name: &&Arc<str>| self.get(name) != other.get(name);
        let mut names: Vec<_> = self.saved.keys().chain(other.saved.keys()).filter(differs).cloned().collect();
        if !Arc::ptr_eq(&self.active, &other.active) {
            names.extend(self.active.rows.keys().chain(other.active.rows.keys()).filter(differs).cloned());
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The staged rows that still have the version of their active row, sorted. The platform never leaves such a
    /// row: a Designer that was open has saved its own index over someone else's write.
    pub fn collisions(&self) -> Vec<Arc<str>> {
        let collides = |name: &str, row: &RowRef| {
            let active = self.active.rows.get(name).map(|active| active.version);
            row.table == RowTable::ConfigSave && !is_service(name) && active == Some(row.version)
        };
        let staged = self.saved().filter(|(name, row)| row.is_some_and(|row| collides(name, row)));
        let mut names: Vec<_> = staged.map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        names
    }
}
