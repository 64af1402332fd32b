//! Decodes what the 1C-side agent says of a configuration.
//!
//! The agent repeats the platform's run-time `Метаданные`. [`split`] cuts that into parts, whose keys follow the paths of
//! a dump so that a real dump can supply the modules.

mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, Kind, Listed, Object, PredefinedItem, Result, layout};

pub const ROOT_FILE: &str = "Configuration.json";
pub(crate) const EXTENSION: &str = ".json";
pub(crate) const PREDEFINED_FILE: &str = "Predefined.json";

/// The configuration, an object, or a child at any depth.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Described {
    /// The English name of the collection that holds it, such as `Catalogs` or `Attributes`.
    pub collection: String,
    pub name: String,
    #[serde(default)]
    pub synonym: String,
    #[serde(default)]
    pub comment: String,
    /// By their English names. `Type` lists the members of the value type.
    #[serde(default)]
    pub properties: BTreeMap<String, Setting>,
    #[serde(default)]
    pub children: Vec<Described>,
    /// The names of its predefined items.
    #[serde(default)]
    pub predefined: Vec<String>,
    /// The extension that adds it.
    pub extension: Option<String>,
    /// Why it could not be described.
    pub error: Option<String>,
}

/// Objects are given by their full names, and choices by their names, in Russian or English.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Setting {
    Flag(bool),
    Number(u32),
    Text(String),
    List(Vec<String>),
}

/// A table of the database, as `ПолучитьСтруктуруХраненияБазыДанных` gives it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StoredTable {
    pub name: String,
    /// The full name of the object or tabular section; empty for a table of the platform.
    pub metadata: String,
    pub columns: Vec<StoredColumn>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StoredColumn {
    pub name: String,
    /// The full name of the attribute, dimension or resource; empty for a standard field.
    pub metadata: String,
}

impl Described {
    pub fn kind(&self) -> Kind {
        Kind::parse_plural(&self.collection).unwrap_or(Kind::Unknown)
    }

    fn mention(&self) -> Self {
        Self { collection: self.collection.clone(), name: self.name.clone(), ..Self::default() }
    }

    /// Drops the children that extensions add, where `is_read` says that the extension itself is at hand.
    pub fn leave_to_extensions(&mut self, is_read: &impl Fn(&str) -> bool) {
        self.children.retain(|child| !child.extension.as_deref().is_some_and(is_read));
        self.children.iter_mut().for_each(|child| child.leave_to_extensions(is_read));
    }
}

/// The file that describes the same object in a dump; `None` for a part that is not a descriptor.
pub fn dumped_descriptor(key: &str) -> Option<String> {
    let stem = key.strip_suffix(EXTENSION)?;
    (!key.ends_with(&format!("/Ext/{PREDEFINED_FILE}"))).then(|| format!("{stem}.xml"))
}

/// The folder of a descriptor's bodies and children, with its slash.
pub fn folder_of(path: &str) -> String {
    if path == ROOT_FILE { String::new() } else { format!("{}/", path.trim_end_matches(EXTENSION)) }
}

/// Passes `emit` the parts of a top-level object, each with its key, and gives what the root lists it by.
pub fn split(object: Described, emit: &mut impl FnMut(String, &[u8])) -> Described {
    split_in("", object, emit)
}

fn split_in(folder: &str, mut object: Described, emit: &mut impl FnMut(String, &[u8])) -> Described {
    let path = path_in(folder, &object);
    let folder = folder_of(&path);
    for child in object.children.iter_mut().filter(|child| has_own_file(child.kind())) {
        *child = split_in(&folder, std::mem::take(child), emit);
    }
    let names = std::mem::take(&mut object.predefined);
    if object.kind().has_predefined_items() {
        emit(format!("{folder}Ext/{PREDEFINED_FILE}"), &serde_json::to_vec(&names).unwrap_or_default());
    }
    emit(path, &encode(&object));
    object.mention()
}

/// The content of a descriptor.
pub fn encode(object: &Described) -> Vec<u8> {
    serde_json::to_vec(object).unwrap_or_default()
}

fn path_in(folder: &str, object: &Described) -> String {
    format!("{folder}{}/{}{EXTENSION}", object.collection, object.name)
}

fn has_own_file(kind: Kind) -> bool {
    use Kind::*;
    kind.is_top_level() || matches!(kind, Form | Template | Recalculation | Table | Cube | DimensionTable)
}

pub(crate) fn decode_predefined(part: &[u8]) -> Result<Vec<PredefinedItem>> {
    let names: Vec<String> = serde_json::from_slice(part).map_err(|error| Error::layout(error.to_string()))?;
    Ok(names.into_iter().map(|name| PredefinedItem { name, ..PredefinedItem::default() }).collect())
}

pub(crate) fn decode(path: &str, file: &[u8]) -> Result<Object> {
    let described: Described = serde_json::from_slice(file).map_err(|error| Error::layout(error.to_string()))?;
    match &described.error {
        Some(cause) => Err(Error::layout(format!("the agent could not describe {}: {cause}", described.name))),
        None => Ok(object(Kind::Configuration, &described, &folder_of(path))),
    }
}

/// Code that runs in 1C cannot see an object's id, so one is made from its place.
fn object(owner: Kind, described: &Described, folder: &str) -> Object {
    let kind = described.kind();
    let mut object = Object::new(kind, Uuid::new_v5(&Uuid::NAMESPACE_URL, folder.as_bytes()), &described.name);
    object.synonym = [("ru", &described.synonym)].into_iter().collect();
    object.comment = described.comment.as_str().into();
    object.types = values::types(described.properties.get("Type"));
    let mut listed = Vec::new();
    for child in described.children.iter().filter(|child| kind.child_kinds().contains(&child.kind())) {
        let path = path_in(folder, child);
        if has_own_file(child.kind()) {
            listed.push(Listed { kind: child.kind(), key: path.into() });
        } else {
            object.children.push(self::object(kind, child, &folder_of(&path)));
        }
    }
    object.listed = listed.into();
    let slots = layout::slots(owner, kind).iter().chain(layout::field_body(kind));
    let value = |&(property, shape, _): &layout::Slot| Some((property, values::value(described, property, shape)?));
    layout::normalize(&mut object, slots.filter_map(value).collect());
    object
}
