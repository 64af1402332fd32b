//! The demo's configuration and tables, for the targets that resolve names.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use onegate_formats::onecd::{Database, Value};
use onegate_formats::{row, service};
use onegate_metadata::storage::{DbNames, DbSchema, LiveTable};
use onegate_metadata::{Configuration, Format, Listed, MAIN, RootDescriptor, Schema, StorageMap, rows};

pub struct Demo {
    pub schema: Schema,
    pub storage: StorageMap,
}

/// Read from the file that `run` puts in the working folder.
pub static DEMO: LazyLock<Demo> = LazyLock::new(|| {
    let database = Database::open(Arc::new(std::fs::read("seeds/demo.1CD").unwrap())).unwrap();
    let config = blobs(&database, "Config");
    let root_key = service::root_descriptor(&config[service::ROOT]).unwrap().to_string();
    let root = Arc::new(rows::decode_root(&config[&root_key]).unwrap());
    let top = RootDescriptor { set: MAIN.into(), format: Format::Rows, root_key, root, main: None };
    let decode = |listed: &Listed| Ok(Arc::new(rows::decode(listed.kind, &config[&*listed.key]).unwrap()));
    let configuration = Configuration::link(top, decode);

    let names = DbNames::parse(&blobs(&database, "Params")["DBNames"]).unwrap();
    let tables = DbSchema::parse(&blobs(&database, "DBSchema")[""]).unwrap();
    let live = database.tables().iter().map(|table| LiveTable {
        name: table.name.clone(),
        columns: table.fields.iter().map(|field| field.name.clone()).collect(),
    });
    let schema = Schema::new([Arc::new(configuration)]);
    let storage = StorageMap::link(&[names], &[tables], &Vec::from_iter(live), &schema);
    Demo { schema, storage }
});

/// The content of each record's binary value, by the record's file name if it has one.
fn blobs(database: &Database, table: &str) -> HashMap<String, Vec<u8>> {
    let table = database.table(table).unwrap();
    let reader = database.reader(table).unwrap();
    let (mut scan, mut found) = (reader.scan(), HashMap::new());
    while let Some(record) = scan.advance().unwrap() {
        let mut name = String::new();
        for field in &table.fields {
            match record.value(field).unwrap() {
                Value::Text(text) => name = text.to_string(),
                Value::BinaryBlob(blob) => {
                    found.insert(name.clone(), row::inflate(&reader.blob(blob).unwrap()).unwrap().into_owned());
                }
                _ => {}
            }
        }
    }
    found
}
