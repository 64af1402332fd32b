//! What every backend owes to [`RowStore`] and to its writer.

#![allow(clippy::unwrap_used)]

use futures_util::{StreamExt, TryStreamExt};
use onegate_formats::RowTable;
use onegate_formats::row::PART_SIZE;
use onegate_infobase::{Database, Error, Infobase, Options, Row, SavedTable};
use onegate_test_support::onecd::{self, Format};
use onegate_test_support::{Designer, FileTable, PostgresBase, demo};
use tokio::runtime::Runtime;

fn open(source: &str, writer: Option<&str>) -> Infobase {
    let writer = writer.map(|writer| Database::parse(writer).unwrap());
    let options = Options { writer, lock_timeout: std::time::Duration::from_millis(500), ..Options::default() };
    Infobase::open(Database::parse(source).unwrap(), options).unwrap()
}

fn read(runtime: &Runtime, base: &Infobase, names: &[String]) -> Vec<Row> {
    let mut rows: Vec<Row> = runtime.block_on(base.rows().read(RowTable::Config, names).try_collect()).unwrap();
    rows.sort_by(|left, right| left.name.cmp(&right.name));
    rows
}

#[test]
fn rows_come_whole_from_every_backend() {
    let (runtime, folder) = (Runtime::new().unwrap(), tempfile::tempdir().unwrap());
    let mut content = demo::build(&demo::Options::default());
    content.files_mut(FileTable::Config).extend([("Empty".into(), Vec::new()), (r#"odd "\,{name"#.into(), vec![1])]);
    let postgres = PostgresBase::load(&content, 300);
    postgres.sql("UPDATE config SET attributes = 0 WHERE partno = 0"); // Moves first parts behind the others.
    let (file, sqlite) = (folder.path().join("1Cv8.1CD"), folder.path().join("demo"));
    let mut writer = onecd::Writer::create(&file, Format::CURRENT);
    writer.add_base(&content, 300);
    writer.finish();
    content.write_sqlite(&sqlite).unwrap();

    let all = &content.files[&FileTable::Config];
    for source in [&postgres.reader_url(), file.to_str().unwrap(), sqlite.to_str().unwrap()] {
        let base = open(source, None);
        assert_eq!(runtime.block_on(base.rows().list(RowTable::Config)).unwrap().len(), all.len(), "{source}");
        for count in [8, all.len()] {
            let wanted = || all.iter().skip(all.len() - count);
            let names = wanted().flat_map(|(name, _)| [name.to_uppercase(), format!("{name}?"), name.to_uppercase()]);
            let expected: Vec<_> =
                wanted().map(|(name, bytes)| Row { name: name.clone(), stored: Ok(bytes.clone()) }).collect();
            assert!(read(&runtime, &base, &names.collect::<Vec<_>>()) == expected, "{count} rows of {source}");
        }
    }
}

#[test]
fn a_lost_part_fails_its_own_row_alone() {
    let (runtime, postgres) =
        (Runtime::new().unwrap(), PostgresBase::load(&demo::build(&demo::Options::default()), 300));
    postgres.sql("DELETE FROM config WHERE filename = 'versions' AND partno = 1");
    let rows = read(&runtime, &open(&postgres.reader_url(), None), &["root".into(), "versions".into()]);
    assert!(rows[0].stored.is_ok());
    assert!(rows[1].stored.as_ref().unwrap_err().to_string().contains("part 1 is missing"));
}

#[test]
fn each_fingerprint_moves_with_its_own_layer() {
    let (runtime, postgres) = (Runtime::new().unwrap(), PostgresBase::demo());
    postgres.discard_saved();
    let base = open(&postgres.reader_url(), None);
    let fingerprints = || {
        let probe = runtime.block_on(base.rows().probe()).unwrap();
        [Some(probe.active), probe.saved, Some(probe.extensions[0].active), probe.extensions[0].saved]
    };
    let moved_by = |change: &dyn Fn()| {
        let before = fingerprints();
        change();
        std::iter::zip(before, fingerprints()).map(|(before, after)| before != after).collect::<Vec<_>>()
    };
    let in_extension = format!("{}:CommonModule.Цены", demo::EXTENSION);
    for text in ["// 1", "// 2"] {
        assert_eq!(moved_by(&|| postgres.save_module("CommonModule.Цены", text)), [false, true, false, false]);
        assert_eq!(moved_by(&|| postgres.save_module(&in_extension, text)), [false, false, false, true]);
    }
    assert_eq!(moved_by(&|| postgres.apply()), [true; 4]);
    postgres.save_module("CommonModule.Цены", "// 3");
    assert_eq!(moved_by(&|| postgres.update_dynamically()), [true, true, false, false]);
}

#[test]
fn every_sign_of_work_in_progress_is_seen() {
    let (runtime, postgres) = (Runtime::new().unwrap(), PostgresBase::demo());
    let base = open(&postgres.reader_url(), None);
    let busy = || runtime.block_on(base.rows().busy()).unwrap();
    for (table, name, is_sign) in [
        (FileTable::Config, "dbStruFinal", true),
        (FileTable::Config, "root.new", true),
        (FileTable::ConfigSave, "commit", true),
        (FileTable::ConfigCas, "0a.new1b", true),
        (FileTable::ConfigCas, "dbStruFinal1b", false),
    ] {
        postgres.put_row(table, name, &[]);
        assert_eq!(busy().is_some_and(|sign| sign.contains(name)), is_sign, "{name}");
        postgres.delete_row(table, name);
    }
    postgres.sql("DROP TABLE IF EXISTS _extensionsinfongs; CREATE TABLE _extensionsinfongs AS TABLE _extensionsinfo");
    assert!(busy().unwrap().contains("_ExtensionsInfoNGS"));
    postgres.sql("DROP TABLE _extensionsinfongs; UPDATE schemastorage SET status = 400");
    assert!(busy().unwrap().contains("restructuring"));
}

#[test]
fn system_tables_and_columns_are_looked_for_not_assumed() {
    let (runtime, postgres) = (Runtime::new().unwrap(), PostgresBase::demo());
    let base = open(&postgres.reader_url(), Some(&postgres.writer_url()));
    let schema = runtime.block_on(base.rows().stored_schema()).unwrap();
    postgres.sql(
        "DROP TABLE configcas, configcassave, _extensionsinfo, schemastorage, _yearoffset; \
         ALTER TABLE config DROP partno; ALTER TABLE configsave DROP partno",
    );
    runtime.block_on(async {
        assert_eq!(base.rows().probe().await.unwrap().extensions, []);
        assert_eq!(base.rows().list(RowTable::ConfigCas).await.unwrap(), []);
        assert!(schema.is_some() && base.rows().stored_schema().await.unwrap() == schema);
        let mut transaction = base.begin_write().await.unwrap();
        transaction.put(SavedTable::ConfigSave, "row", b"old").await.unwrap();
        transaction.commit().await.unwrap();
        assert_eq!(base.rows().read_one(RowTable::ConfigSave, "row").await.unwrap().unwrap(), b"old");
    });
    postgres.sql("DROP TABLE config");
    assert!(runtime.block_on(base.rows().probe()).unwrap_err().to_string().contains("not a 1C:Enterprise infobase"));
}

async fn check_writer(base: &Infobase, rival: &Infobase, large: &[u8]) {
    let table = RowTable::ConfigSave;
    let mut dropped = base.begin_write().await.unwrap();
    dropped.put(SavedTable::ConfigSave, "row", b"dropped").await.unwrap();
    assert!(matches!(rival.begin_write().await, Err(Error::Busy(_))));
    assert!(dropped.read(table, &["root".into(), "versions".into()]).next().await.is_some());
    assert_eq!(dropped.read_one(table, "row").await.unwrap().unwrap(), b"dropped");
    assert_eq!(rival.rows().read_one(table, "row").await.unwrap(), None);
    drop(dropped);

    let mut kept = rival.begin_write().await.unwrap();
    assert_eq!(kept.read_one(table, "row").await.unwrap(), None);
    kept.put(SavedTable::ConfigSave, "row", b"replaced").await.unwrap();
    kept.put(SavedTable::ConfigSave, "row", large).await.unwrap();
    kept.commit().await.unwrap();
    assert!(base.rows().read_one(table, "row").await.unwrap().unwrap() == large);
}

#[test]
fn a_write_excludes_other_writers_and_lands_only_on_commit() {
    let (runtime, folder) = (Runtime::new().unwrap(), tempfile::tempdir().unwrap());
    let options = demo::Options { year_offset: true, ..demo::Options::default() };
    let (postgres, sqlite) = (PostgresBase::with(&options), folder.path().join("demo"));
    demo::build(&options).write_sqlite(&sqlite).unwrap();
    let large = [vec![1; PART_SIZE], vec![2; 5]].concat();
    for (source, writer) in [(&*postgres.reader_url(), Some(&*postgres.writer_url())), (sqlite.to_str().unwrap(), None)]
    {
        runtime.block_on(check_writer(&open(source, writer), &open(source, writer), &large));
    }
    let parts = "SELECT partno, datasize, length(binarydata), creation = modified, \
                        extract(year FROM age(modified, localtimestamp - interval '2 days')) \
                 FROM configsave WHERE filename = 'row' ORDER BY 1";
    assert_eq!(postgres.sql(parts), [["0", "10000005", "10000000", "t", "2000"], ["1", "10000005", "5", "t", "2000"]]);
}
