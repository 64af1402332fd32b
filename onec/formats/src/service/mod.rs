//! The service rows that index a layer or govern it. Parsers take a row's content, that is, its inflated bytes.

mod configinfo;
mod support;
mod versions;

use std::collections::BTreeMap;

use uuid::Uuid;

pub use configinfo::ConfigInfo;
pub use support::{Support, SupportRule, Vendor};
pub use versions::Versions;

use crate::braces::{self, Node};
use crate::{BOM, Error, Result, RowTable};

pub const ROOT: &str = "root";
pub const VERSION: &str = "version";
pub const VERSIONS: &str = "versions";
pub const DELETED: &str = "deleted";
pub const CONFIG_INFO: &str = "configinfo";
pub const DYNAMICALLY_UPDATED: &str = "DynamicallyUpdated";
/// The row of `Files` that binds a base to a configuration repository.
pub const REPOSITORY_BINDING: &str = "depot.nfo";

/// Rows that exist in `Config` only while an apply runs, or after one has crashed.
pub const APPLY_MARKERS: [&str; 5] = ["commit", "dynamicCommit", "dbStruFinal", "convertPhase", "erase_save"];
/// `SchemaStorage.Status` of schema 0 when no restructuring runs.
pub const SCHEMA_IDLE: i64 = 100;

/// Whether a row of this name shows a save or an apply in progress.
pub fn is_busy_marker(table: RowTable, name: &str) -> bool {
    match table {
        RowTable::Config => name.ends_with(".new") || APPLY_MARKERS.contains(&name),
        RowTable::ConfigSave => name.ends_with(".new") || name == "commit",
        RowTable::ConfigCas => name.contains(".new"),
        RowTable::ConfigCasSave => name.ends_with(".new") || name.ends_with("__commit"),
        RowTable::Params | RowTable::Files | RowTable::DepotFiles => false,
    }
}

/// The UUID that names the configuration's descriptor, from the row `root`.
pub fn root_descriptor(content: &[u8]) -> Result<Uuid> {
    let descriptor = braces::parse(content)?.root().get(1).and_then(Node::uuid);
    descriptor.ok_or_else(|| Error::shape(ROOT, "it names no descriptor"))
}

/// The generations of dynamic updates, oldest first, from `Config.DynamicallyUpdated`.
pub fn dynamic_generations(content: &[u8]) -> Result<Vec<Uuid>> {
    let document = braces::parse(content)?;
    let generations: Option<Vec<Uuid>> = document.root().items().skip(2).map(Node::uuid).collect();
    let count = document.root().get(1).and_then(Node::number);
    (generations.filter(|generations| Some(generations.len()) == count))
        .ok_or_else(|| Error::shape(DYNAMICALLY_UPDATED, "it is not a counted list of GUIDs"))
}

/// The names that the row `deleted` lists.
pub fn deleted_names(content: &[u8]) -> Result<Vec<String>> {
    let document = braces::parse_sequence(content)?;
    let names = document.root().items().skip(1).step_by(2).map(|name| name.text().map(Into::into));
    names.collect::<Option<_>>().ok_or_else(|| Error::shape(DELETED, "it is not a list of names"))
}

/// The row `deleted` without `name`, or `None` if it does not list it.
pub fn deleted_without(content: &[u8], name: &str) -> Result<Option<Vec<u8>>> {
    let document = braces::parse_sequence(content)?;
    let items: Vec<Node> = document.root().items().skip(1).collect();
    let kept: Vec<&[Node]> = items.chunks(2).filter(|pair| pair[0].text().as_deref() != Some(name)).collect();
    if kept.len() == items.len().div_ceil(2) {
        return Ok(None);
    }
    let mut edited = [BOM, kept.len().to_string().as_bytes()].concat();
    for item in kept.into_iter().flatten() {
        edited.push(b',');
        edited.extend(item.raw().bytes());
    }
    Ok(Some(edited))
}

/// A counted list of `"name",value` pairs, which `versions` and `configinfo` both end with.
struct Pairs<'a> {
    count: Node<'a>,
    pairs: Vec<(&'a str, Node<'a>, Node<'a>)>,
}

impl<'a> Pairs<'a> {
    /// `count_at` is the position of the count in `list`.
    fn read(list: Node<'a>, count_at: usize, what: &'static str) -> Result<Self> {
        let malformed = || Error::shape(what, "it is not a counted list of names and versions");
        let mut items = list.items().skip(count_at);
        let count = items.next().filter(|count| count.number::<usize>().is_some()).ok_or_else(malformed)?;
        let mut pairs = Vec::with_capacity(items.len() / 2);
        while let Some(name) = items.next() {
            if !name.is_text() {
                return Err(malformed());
            }
            let value = items.next().ok_or_else(malformed)?;
            pairs.push((&name.raw()[1..name.raw().len() - 1], name, value));
        }
        Ok(Self { count, pairs })
    }

    /// `content` without the pairs of these names.
    fn without(&self, content: &[u8], names: &[&str]) -> Vec<u8> {
        let kept = self.pairs.iter().filter(|(name, ..)| !names.contains(name)).count();
        let mut edited = [&content[..self.count.span().start], kept.to_string().as_bytes()].concat();
        let mut copied = self.count.span().end;
        for (name, _, value) in &self.pairs {
            if !names.contains(name) {
                edited.extend(&content[copied..value.span().end]);
            }
            copied = value.span().end;
        }
        edited.extend(&content[copied..]);
        edited
    }

    /// `content` with these values set. A new name goes to its sorted position; all other bytes stay.
    fn set(&self, content: &[u8], mut values: BTreeMap<&str, String>) -> Vec<u8> {
        let mut splices = Vec::new();
        for (name, _, value) in &self.pairs {
            splices.extend(values.remove(*name).map(|new| (value.span(), new)));
        }
        splices.push((self.count.span(), (self.pairs.len() + values.len()).to_string()));
        for (name, value) in values {
            let before = self.pairs.iter().take_while(|(listed, ..)| *listed < name).last();
            let at = before.map_or(self.count, |(.., value)| *value).span().end;
            splices.push((at..at, format!(",{},{value}", braces::quote(name))));
        }
        splices.sort_by_key(|(span, _)| span.start);
        let mut edited = Vec::with_capacity(content.len() + 128);
        let mut copied = 0;
        for (span, text) in splices {
            edited.extend(&content[copied..span.start]);
            edited.extend(text.bytes());
            copied = span.end;
        }
        edited.extend(&content[copied..]);
        edited
    }
}
