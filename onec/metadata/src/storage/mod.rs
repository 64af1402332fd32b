//! From metadata to tables and columns, and back.

mod db_names;
mod link;
mod meaning;
mod reported;
mod schema;
mod table;

use foldhash::HashMap;
use uuid::Uuid;

pub use self::db_names::DbNames;
pub use self::schema::DbSchema;
pub use self::table::{Column, Field, LiveTable, Meaning, Part, Side, Stored, Table, TableRole};

/// The tables of one infobase, tied to its active configuration and extensions.
#[derive(Debug, Default)]
pub struct StorageMap {
    tables: Vec<Table>,
    by_name: HashMap<String, usize>,
    by_object: HashMap<Uuid, Vec<usize>>,
    type_numbers: HashMap<Uuid, u32>,
    numbered_objects: HashMap<u32, Uuid>,
    route_point_numbers: HashMap<Uuid, u32>,
}

impl StorageMap {
    /// A map of ready tables and of the type numbers of objects.
    pub fn from_tables(tables: Vec<Table>, type_numbers: impl IntoIterator<Item = (Uuid, u32)>) -> Self {
        let mut map = Self { type_numbers: type_numbers.into_iter().collect(), ..Self::default() };
        map.numbered_objects = map.type_numbers.iter().map(|(object, number)| (*number, *object)).collect();
        for (index, table) in tables.iter().enumerate() {
            map.by_name.insert(table.name.to_ascii_lowercase(), index);
            if let Some(object) = table.object {
                map.by_object.entry(object).or_default().push(index);
            }
        }
        Self { tables, ..map }
    }

    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Finds a table by its physical name, in any letter case.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.by_name.get(&name.to_ascii_lowercase()).map(|index| &self.tables[*index])
    }

    /// Every table of a top-level object, those left behind by an extension included. For an adopted
    /// object, pass the id of the main configuration's one.
    pub fn tables_of(&self, object: Uuid) -> impl Iterator<Item = &Table> {
        self.by_object.get(&object).into_iter().flatten().map(|index| &self.tables[*index])
    }

    /// The table that holds an object's rows today: the `X1` twin, if there is one. For a constant of
    /// an old base, the `Main` table is the shared one.
    pub fn table_of(&self, object: Uuid, role: &TableRole) -> Option<&Table> {
        let own = self.tables_of(object).find(|table| table.role == *role && table.moved_to.is_none());
        own.or_else(|| {
            let shared = self.table("_Consts")?;
            (*role == TableRole::Main && shared.declared(object).is_some()).then_some(shared)
        })
    }

    /// What `…TRef` columns hold for references to this object.
    pub fn type_number(&self, object: Uuid) -> Option<u32> {
        self.type_numbers.get(&object).copied()
    }

    /// What `…TRef` columns hold for the route points of this business process.
    pub fn route_point_type_number(&self, process: Uuid) -> Option<u32> {
        self.route_point_numbers.get(&process).copied()
    }

    pub fn object_of_type_number(&self, number: u32) -> Option<Uuid> {
        self.numbered_objects.get(&number).copied()
    }
}
