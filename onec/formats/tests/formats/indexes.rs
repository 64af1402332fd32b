//! A look-up through a file's own index must find what a scan finds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use chrono::{NaiveDate, TimeDelta};
use onegate_formats::onecd::{Database, Date, Number, Table, Value, Wanted};
use onegate_test_support::demo::{self, ColumnType, Decimal};
use onegate_test_support::onecd::{Format, Writer};
use proptest::prelude::*;

const ANY: usize = usize::MAX;

fn id(number: u32) -> [u8; 16] {
    u128::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_be_bytes()
}

/// Record `n` has `id(n)`, a sum from -3.50 to 3.00, and the hour `n` of 2026. Every tenth has the empty date instead.
fn file(format: Format, count: u32) -> Vec<u8> {
    let number = |digits, scale| ColumnType::Number { digits, scale };
    let columns = [
        ("_Area", number(7, 0)),
        ("_Id", ColumnType::Binary(16)),
        ("_Sum", number(4, 2)),
        ("_At", ColumnType::DateTime),
        ("_Name", ColumnType::VarString(Some(100))),
    ];
    let table = demo::Table::new("_T", columns).with_key(&["_Area", "_Id"]).with_key(&["_Sum", "_Name", "_Id"]);
    let midnight = |year| NaiveDate::from_ymd_opt(year, 1, 1).unwrap().and_hms_opt(0, 0, 0).unwrap();
    let row = |n: u32| {
        let at = if n.is_multiple_of(10) { midnight(1) } else { midnight(2026) + TimeDelta::hours(n.into()) };
        let sum = demo::Value::Number(Decimal { units: i64::from(n % 14) * 50 - 350, scale: 2 });
        vec![demo::Value::Integer(0), id(n)[..].into(), sum, demo::Value::DateTime(at), "я".into()]
    };
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut writer = Writer::create(&path, format);
    writer.add_table(&table.with_key(&["_At", "_Id"]), (1..=count).map(row));
    writer.finish();
    std::fs::read(path).unwrap()
}

fn find(file: &[u8], wanted: &[(usize, Wanted)], limit: usize) -> Option<Vec<u32>> {
    let database = Database::open(Arc::new(file.to_vec())).ok()?;
    let table = database.tables().first()?;
    let of_field = |field| wanted.iter().find(|(each, _)| *each == field).map(|(_, value)| *value);
    database.indexes(table, &database.reader(table).ok()?).find(&of_field, limit)
}

fn number(mantissa: i128, scale: u32) -> Wanted<'static> {
    Wanted::Number(Number { mantissa, scale })
}

#[test]
fn references_numbers_and_dates_are_found_in_trees_of_every_depth() {
    for (format, count) in [(Format::Old, 3000), (Format::CURRENT, 3000), (Format::CURRENT, 100)] {
        let file = file(format, count);
        let find = |wanted: &[(usize, Wanted)]| find(&file, wanted, ANY);
        let by_id = |id: &[u8]| find(&[(0, number(0, 0)), (1, Wanted::Binary(id))]);
        for n in [1, 77, count] {
            assert_eq!(by_id(&id(n)), Some(vec![n]));
        }
        for absent in [[0; 16], id(count + 1), [0xff; 16]] {
            assert_eq!(by_id(&absent), Some(vec![]));
        }
        for (sum, rest) in [(number(-35, 1), 0), (number(-50, 2), 6), (number(3, 0), 13)] {
            assert_eq!(find(&[(2, sum)]), Some((1..=count).filter(|n| n % 14 == rest).collect()));
        }
        let dates =
            |first: Option<u64>, last: Option<u64>| find(&[(3, Wanted::Dates(first.map(Date), last.map(Date)))]);
        assert_eq!(dates(Some(20260101080000), Some(20260101110000)), Some(vec![8, 9, 11]));
        let empty = Some(1_01_01_00_00_00);
        assert_eq!(dates(empty, empty), Some((10..=count).step_by(10).collect()));
        assert_eq!(dates(Some(20270101000000), None), Some(vec![]));
    }
}

#[test]
fn what_an_index_cannot_tell_is_left_to_a_scan() {
    let file = file(Format::CURRENT, 300);
    assert_eq!(find(&file, &[(0, number(0, 0))], ANY), None, "a separator alone");
    assert_eq!(find(&file, &[(1, Wanted::Binary(&id(5)))], ANY), None, "not the first field");
    assert_eq!(find(&file, &[(2, number(1, 3))], ANY), None, "more digits than the field has");
    assert_eq!(find(&file, &[(2, number(3, 0))], 20), None, "more records than the limit");
}

#[test]
fn an_index_that_is_not_of_its_description_is_not_used() {
    let file = file(Format::CURRENT, 300);
    let (first, wanted) = (id(5), |at, id| [(0, number(0, 0)), (at, Wanted::Binary(id))]);
    let described_as = |other: &str| {
        let own = br#"{"_AREA",0},{"_ID",16}"#;
        let (mut file, at) = (file.clone(), file.windows(own.len()).position(|it| it == own).unwrap());
        file[at..][..own.len()].copy_from_slice(other.as_bytes());
        find(&file, &wanted(1, &first), ANY)
    };
    assert_eq!(described_as(r#"{"_AREA",0},{"_ID",16}"#), Some(vec![5]));
    assert_eq!(described_as(r#"{"_ID",16},{"_AREA",0}"#), None, "its first key is not that of its record");
    assert_eq!(described_as(r#"{"_ID",16}            "#), None, "its keys have another length");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_damaged_index_ends_in_an_answer_or_a_scan(damage in prop::collection::vec((0..40_usize, 0..40_usize, any::<u8>()), 1..60)) {
        static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| file(Format::Old, 600));
        let mut file = FILE.clone();
        for (page, offset, byte) in damage {
            let at = file.len() - (page + 5) * 4096 + offset;
            file[at] = byte;
        }
        for wanted in [(2, number(3, 0)), (3, Wanted::Dates(None, Some(Date(20270101000000))))] {
            prop_assert!(find(&file, &[wanted], 1000).is_none_or(|found| found.is_sorted() && found.len() <= 1000));
        }
    }
}

/// Looks up every value of every field, alone and with the whole of its record. Gives how many an index answered.
fn compare_with_a_scan(database: &Database, table: &Table) -> usize {
    let Ok(reader) = database.reader(table) else { return 0 };
    let (mut indexes, mut answered) = (database.indexes(table, &reader), 0);
    let (mut scan, mut records) = (reader.scan(), BTreeMap::<(usize, Option<Vec<u8>>), Vec<u32>>::new());
    while let Some(record) = scan.advance().unwrap() {
        for (position, field) in table.fields.iter().enumerate() {
            records.entry((position, record.raw(field).map(Vec::from))).or_default().push(record.number as u32);
        }
    }
    let mut scan = reader.scan();
    while let Some(record) = scan.advance().unwrap() {
        let wanted = |position: usize| match record.value(&table.fields[position]).ok()? {
            Value::Binary(bytes) => Some(Wanted::Binary(bytes)),
            Value::Number(number) => Some(Wanted::Number(number)),
            Value::Date(date) => Some(Wanted::Dates(Some(date), Some(date))),
            _ => None,
        };
        let own = record.number as u32;
        assert!(indexes.find(&wanted, ANY).is_none_or(|found| found.contains(&own)), "{} {own}", table.name);
        for (position, field) in table.fields.iter().enumerate() {
            let expected = &records[&(position, record.raw(field).map(Vec::from))];
            let alone = |each| wanted(position).filter(|_| each == position && expected[0] == own);
            if let Some(found) = indexes.find(&alone, ANY) {
                let is_first_year = matches!(wanted(position), Some(Wanted::Dates(Some(Date(..2_00_00_00_00_00)), _)));
                let is_within = expected.iter().all(|each| found.contains(each));
                assert!(found == *expected || (is_first_year && is_within), "{} {}", table.name, field.name);
                answered += 1;
            }
        }
    }
    answered
}

#[test]
#[ignore = "needs files that 1C wrote; name them in ONEGATE_1CD_FILES, one on each line"]
fn real_indexes_agree_with_a_scan() {
    let mut answered = 0;
    for path in std::env::var("ONEGATE_1CD_FILES").unwrap().lines().map(Path::new) {
        let database = Database::open(Arc::new(std::fs::read(path).unwrap())).unwrap();
        let own: usize = database.tables().iter().map(|table| compare_with_a_scan(&database, table)).sum();
        eprintln!("{}: {own} look-ups", path.display());
        answered += own;
    }
    assert!(answered > 0);
}
