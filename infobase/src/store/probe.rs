//! Has a layer changed? Backends fetch a few small rows, and this turns them into one fingerprint for each layer.
//!
//! Every save gives `versions` a new generation GUID, which lies within the row's first stored bytes. A dynamic
//! update may leave `versions` alone, but it lengthens `DynamicallyUpdated`.

use std::fmt;
use std::hash::Hash;

use onegate_formats::registry::{Extension, RegistryRow};
use onegate_formats::service::{
    APPLY_MARKERS, CONFIG_INFO, DYNAMICALLY_UPDATED, SCHEMA_IDLE, VERSIONS, is_busy_marker,
};
use onegate_formats::{RowInfo, RowTable, reference};
use xxhash_rust::xxh3::Xxh3;

/// How much of a probed row a backend fetches.
pub const PROBE_PREFIX_BYTES: usize = 512;

/// The rows that a backend fetches from `Config` or `ConfigSave`: the layer's index, then markers of work in progress.
pub fn probed_names(table: RowTable) -> Vec<&'static str> {
    match table {
        RowTable::Config => [VERSIONS, DYNAMICALLY_UPDATED].into_iter().chain(APPLY_MARKERS).collect(),
        RowTable::ConfigSave => vec![VERSIONS, "commit"],
        _ => Vec::new(),
    }
}

/// The name in `ConfigCASSave` of the index of this extension's saved layer.
pub fn saved_index_name(row: &RegistryRow) -> String {
    format!("{}__{CONFIG_INFO}", reference::to_uuid(row.id.as_slice().try_into().unwrap_or_default()))
}

/// The tables whose row names can show work in progress.
pub const BUSY_TABLES: [RowTable; 4] =
    [RowTable::ConfigSave, RowTable::Config, RowTable::ConfigCasSave, RowTable::ConfigCas];

/// The busy sign, if a row of this name is one.
pub fn busy_sign(table: RowTable, name: &str) -> Option<String> {
    is_busy_marker(table, name).then(|| format!("a save or an update is running or has crashed ({table} holds {name})"))
}

/// What a backend fetches for a probe.
#[derive(Debug, Default)]
pub struct Findings {
    /// The rows of [`probed_names`] that exist, in any order.
    pub config: Vec<ProbeRow>,
    pub config_save: Vec<ProbeRow>,
    /// Each row of `_ExtensionsInfo`, with all of its `<id>__configinfo` in `ConfigCASSave`, whose start may not change.
    pub registry: Vec<(RegistryRow, Option<Vec<u8>>)>,
    /// `SchemaStorage.Status` of schema 0.
    pub schema_status: Option<i64>,
    /// `_ExtensionsInfoNGS` has a row.
    pub extension_update: bool,
}

/// Part 0 of a row, cut to [`PROBE_PREFIX_BYTES`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ProbeRow {
    pub info: RowInfo,
    pub prefix: Vec<u8>,
}

/// Equal fingerprints mean an unchanged layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(value: impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        value.hash(&mut hasher);
        Self(hasher.digest128())
    }
}

impl From<Fingerprint> for u128 {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.0
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    pub active: Fingerprint,
    /// `None` when nothing is saved. It also moves when the active layer under it does.
    pub saved: Option<Fingerprint>,
    /// In the order in which the platform applies them.
    pub extensions: Vec<ExtensionProbe>,
    /// Why each registry row that is not among `extensions` could not be read.
    pub unreadable_extensions: Vec<String>,
    /// A sign of a save or an apply in progress, among those that key seeks can see.
    pub busy: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExtensionProbe {
    pub extension: Extension,
    pub active: Fingerprint,
    /// `None` when nothing is saved. It also moves when the active layer under it does.
    pub saved: Option<Fingerprint>,
}

impl Probe {
    pub fn new(mut findings: Findings) -> Self {
        for rows in [&mut findings.config, &mut findings.config_save] {
            rows.sort_by(|left, right| left.info.name.cmp(&right.info.name));
        }
        let busy = findings.busy();
        findings.config.retain(|row| !is_busy_marker(RowTable::Config, &row.info.name));
        let active = Fingerprint::of(&findings.config);
        let saved = findings.config_save.iter().find(|row| row.info.name == VERSIONS);
        let (mut extensions, mut unreadable_extensions) = (Vec::new(), Vec::new());
        for (row, saved_index) in findings.registry {
            match Extension::decode(&row) {
                Ok(extension) => {
                    let active = Fingerprint::of((extension.id, extension.root_hash));
                    let saved = saved_index.map(|index| Fingerprint::of((active, index)));
                    extensions.push(ExtensionProbe { extension, active, saved });
                }
                Err(error) => unreadable_extensions.push(error.to_string()),
            }
        }
        extensions.sort_by_key(|probed| probed.extension.rank());
        unreadable_extensions.sort();
        Self { active, saved: saved.map(|row| Fingerprint::of((active, row))), extensions, unreadable_extensions, busy }
    }
}

impl Findings {
    fn busy(&self) -> Option<String> {
        let marker = |table, rows: &[ProbeRow]| rows.iter().find_map(|row| busy_sign(table, &row.info.name));
        let restructuring = self.schema_status.filter(|status| *status != SCHEMA_IDLE);
        marker(RowTable::Config, &self.config)
            .or_else(|| marker(RowTable::ConfigSave, &self.config_save))
            .or(restructuring.map(|status| format!("a restructuring is running or has crashed (status {status})")))
            .or(self.extension_update.then(|| "an extension is being updated (_ExtensionsInfoNGS has rows)".into()))
    }
}
