//! A PostgreSQL server that falls silent in the middle of an answer.

use std::time::Duration;

use futures_util::FutureExt;
use onegate_formats::RowTable;
use onegate_infobase::{Cell, Column, Database, Error, Flow, Infobase, Limits, Options, RowSink};
use onegate_policy::{Dialect, Guard};
use onegate_test_support::PostgresBase;
use serde_json::json;

use super::proxy::{ANY_ANSWER, Proxy};
use super::{STOCK, module_row};
use crate::onegate;

#[test]
fn a_model_is_told_how_far_the_first_read_has_come() {
    let base = PostgresBase::demo();
    let stall = Proxy::holding(&base, &module_row(&base).1);
    let gateway = onegate().base(&stall.url).serve();
    assert_eq!(gateway.tool("metadata_list", json!({}))["isError"], false);
    let search = || gateway.tool("code_search", json!({ "text": "Возврат", "at": STOCK }))["structuredContent"].take();
    let error = &search()["error"];
    assert_eq!((&error["code"], &error["progress"]["stage"]), (&json!("base_busy"), &json!("modules")), "{error}");
    assert!(error["progress"]["read"].as_u64() < error["progress"]["total"].as_u64(), "{error}");
    stall.release();
    assert_eq!(search()["items"][0]["at"], STOCK);
}

#[test]
fn a_query_that_stalls_among_its_rows_ends_at_its_deadline() {
    let base = PostgresBase::empty();
    let stall = Proxy::holding(&base, b"row 500 ");
    let settings = format!("[bases.trade]\nsource = '{}'\nquery_timeout_seconds = 2\nconcurrency = 1", stall.url);
    let gateway = onegate().config(&settings).serve();
    let rows = |count: u32| json!({ "sql": format!("SELECT 'row ' || n || ' ' FROM generate_series(1, {count}) n") });
    gateway.refusal("sql.query", rows(900), "timeout");
    assert_eq!(gateway.call("sql.query", rows(1))["rows"], json!([["row 1 "]]));
    stall.release();
}

/// Through the library, since the binary waits 20 seconds.
#[test]
fn a_stored_row_that_stalls_is_given_up_and_its_session_replaced() {
    let base = PostgresBase::demo();
    let (name, marker) = module_row(&base);
    let stall = Proxy::holding(&base, &marker);
    let options = Options { read_timeout: Duration::from_secs(2), ..Options::default() };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let infobase = Infobase::open(Database::parse_in(&stall.url, ".".as_ref()).unwrap(), options).unwrap();
        let error = infobase.rows().read_one(RowTable::Config, &name).await.unwrap_err();
        assert!(matches!(&error, Error::Unreachable { cause, .. } if cause.contains("2 s")), "{error}");
        infobase.rows().probe().await.unwrap();
    });
    stall.release();
}

/// Through the library, since a listener takes fewer connections than that.
#[test]
fn the_queue_of_a_base_is_bounded() {
    struct Discard;
    impl RowSink for Discard {
        fn columns(&mut self, _: &[Column]) {}

        fn row(&mut self, _: &[Cell<'_>]) -> Flow {
            Flow::Continue
        }
    }
    let base = PostgresBase::empty();
    let proxy = Proxy::holding(&base, ANY_ANSWER);
    let statement = Guard::default().check("SELECT 1", Dialect::Postgres, &[]).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let infobase = Infobase::open(Database::parse(&proxy.url).unwrap(), Options::default()).unwrap();
        let query = || Box::pin(async { infobase.query(&statement, &[], Limits::default(), &mut Discard).await });
        let mut admitted: Vec<_> = (0..8 + 1024).map(|_| query()).collect();
        assert!(admitted.iter_mut().all(|waiting| waiting.now_or_never().is_none()));
        assert!(query().now_or_never().unwrap().unwrap_err().to_string().contains("too many queries are waiting"));
        drop(admitted);
        proxy.release();
        assert_eq!(query().await.unwrap().rows, 1);
    });
}
