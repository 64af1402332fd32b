//! Reads every value of every table of a `1Cv8.1CD`.
#![no_main]

use std::hint::black_box;
use std::sync::Arc;

use onegate_formats::onecd::{Database, Result, Table, Value, Wanted};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(database) = Database::open(Arc::new(file.to_vec())) else { return };
    let _ = database.root_stamp();
    for table in database.tables() {
        let _ = (database.table_bytes(table), database.table_stamp(table), read(&database, table, file.len()));
    }
});

fn read(database: &Database, table: &Table, file_length: usize) -> Result<()> {
    let reader = database.reader(table)?;
    let (mut scan, mut buffer) = (reader.scan(), Vec::new());
    let mut indexes = database.indexes(table, &reader);
    while let Some(record) = scan.advance()? {
        let wanted = |field: usize| match record.value(&table.fields[field]).ok()? {
            Value::Binary(bytes) => Some(Wanted::Binary(bytes)),
            Value::Number(number) => Some(Wanted::Number(number)),
            Value::Date(date) => Some(Wanted::Dates(Some(date), None)),
            _ => None,
        };
        assert!(indexes.find(&wanted, 16).is_none_or(|found| found.len() <= 16));
        let by_number = reader.record(record.number, &mut buffer)?.expect("a scanned record is live");
        for field in &table.fields {
            assert_eq!(record.raw(field), by_number.raw(field));
            match record.value(field) {
                Ok(Value::Text(text)) => drop(black_box(text.to_string())),
                Ok(Value::Date(date)) => _ = black_box(date.to_naive()),
                Ok(Value::TextBlob(blob)) => drop(reader.blob_text(blob)),
                Ok(Value::BinaryBlob(blob)) => {
                    let (prefix, Ok(whole)) = (reader.blob_prefix(blob, 16), reader.blob(blob)) else { continue };
                    assert!(whole.len() <= file_length && whole.starts_with(&prefix?));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
