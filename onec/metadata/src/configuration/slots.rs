//! Where the modules and other bodies of objects are kept.

use super::Configuration;
use crate::{Body, Kind, ModuleRole, ModuleSlot, Object};

impl Configuration {
    /// Every place for a module, written or not: the root's first, then in the order of `walk`.
    pub fn module_slots(&self) -> &[ModuleSlot] {
        self.slots.get_or_init(|| {
            let mut slots = if self.root().uuid.is_nil() { Vec::new() } else { self.slots_of(&[]) };
            self.walk(|path| slots.extend(self.slots_of(path)));
            slots
        })
    }

    /// The modules of the last object of a path; of the root, for an empty one.
    pub fn slots_of(&self, path: &[&Object]) -> Vec<ModuleSlot> {
        let owner = path.last().copied().unwrap_or(self.root());
        let slot = |&(role, suffix): &(ModuleRole, &str)| ModuleSlot {
            address: self.address(path).module(role),
            role,
            key: self.format.module_key(self, path, (role, suffix)),
            descriptor_key: self.descriptor_key(path).to_owned(),
            owner: owner.uuid,
            top_owner: path.first().map_or(owner.uuid, |top| top.uuid),
            adopted: owner.is_adopted(),
            extended: owner.adoption.as_ref().is_some_and(|adoption| adoption.extended_modules.contains(&role)),
            row_is_assumed: matches!(
                owner.kind,
                Kind::Recalculation | Kind::WebSocketClient | Kind::Table | Kind::DimensionTable
            ),
        };
        owner.kind.module_rows().iter().map(slot).collect()
    }

    /// The row, or in a dump the file, that describes the last object of a path.
    pub fn descriptor_key(&self, path: &[&Object]) -> &str {
        let entry = path.iter().rev().find_map(|object| self.by_uuid.get(&object.uuid));
        match entry.map(|index| &self.entries[*index]) {
            Some(entry) => &self.entries[entry.parent].object.listed[entry.position].key,
            None => &self.root_key,
        }
    }

    /// The row or file for a body of the last object of a path, if its kind can have that body.
    /// A body that was never filled has no row.
    pub fn body_key(&self, path: &[&Object], body: Body) -> Option<String> {
        self.format.body_key(self, path, body)
    }

    /// The row or file for the vendors' support rules. A configuration that was never on support has none.
    pub fn support_key(&self) -> String {
        self.format().support_key(self)
    }

    /// The rows or files that may hold the help of the last object of a path. Their content decides.
    pub fn help_keys(&self, path: &[&Object]) -> Vec<String> {
        self.format.help_keys(self, path)
    }
}
