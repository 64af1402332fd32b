//! What the binary reaches only slowly or never: a server that falls silent, huge rows and a misused transaction.

use std::time::Duration;

use onegate_formats::RowTable;
use onegate_infobase::{Database, Error, Infobase, Options, SavedTable};
use onegate_test_support::demo::PART_SIZE;
use onegate_test_support::tds::{PASSWORD, READER, Request, SqlServer, Step, WRITER};

use super::demo_base;

fn open(server: &SqlServer, options: Options) -> Infobase {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("password"), PASSWORD).unwrap();
    let source =
        |user| Database::parse_in(&format!("{}?password_file=password", server.url(user)), folder.path()).unwrap();
    Infobase::open(source(READER), Options { writer: Some(source(WRITER)), ..options }).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_falls_silent_is_given_up_and_cancelled() {
    let server = SqlServer::start(demo_base());
    let second = Duration::from_secs(1);
    let base = open(&server, Options { read_timeout: 2 * second, lock_timeout: second, ..Options::default() });
    server.script_once("SELECT FileName", [Step::Wait]);
    let error = base.rows().probe().await.unwrap_err();
    assert!(matches!(&error, Error::Unreachable { cause, .. } if cause == "the server was silent for 2 s"), "{error}");
    server.wait_until("Attention", |server| server.requests().ends_with(&[Request::Attention, Request::Closed]));
    base.rows().probe().await.unwrap();
}

#[tokio::test]
async fn a_huge_row_is_written_in_parts_and_read_back_whole() {
    let server = SqlServer::start(demo_base());
    let base = open(&server, Options::default());
    let huge = [vec![1; PART_SIZE], vec![2; 5]].concat();
    for (stored, parts) in [(huge, 2), (Vec::new(), 1)] {
        let mut transaction = base.begin_write().await.unwrap();
        transaction.put(SavedTable::ConfigCasSave, "big", &stored).await.unwrap();
        transaction.commit().await.unwrap();
        assert_eq!(server.database().table_mut("ConfigCASSave").rows.len(), parts);
        assert!(base.rows().read_one(RowTable::ConfigCasSave, "BIG").await.unwrap() == Some(stored));
    }
}

#[tokio::test]
async fn nothing_is_written_after_an_error_has_ended_the_transaction() {
    let server = SqlServer::start(demo_base());
    let base = open(&server, Options::default());
    let mut transaction = base.begin_write().await.unwrap();
    server.script_once("INSERT", [Step::Error(1205, "Deadlock victim.")]);
    for _ in 0..2 {
        assert!(matches!(transaction.put(SavedTable::ConfigSave, "row", b"x").await, Err(Error::Busy(_))));
    }
    assert!(transaction.commit().await.is_err());
    assert!(server.session_of("INSERT").last().and_then(Request::sql).is_none_or(|sql| sql.starts_with("INSERT")));
}
