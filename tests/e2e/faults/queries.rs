//! Queries that run too long, callers who leave, and servers that drop connections or hang.

use std::io::Read;
use std::net::TcpListener;

use onegate_test_support::PostgresBase;
use serde_json::json;

use super::{ENDLESS, ENDLESS_EXPORT, assert_answers, await_queries, send, serve};

#[test]
fn each_base_has_its_own_timeout() {
    let base = PostgresBase::empty();
    let other = format!(
        "query_timeout_seconds = 1\n[bases.reports]\nsource = '{}'\nquery_timeout_seconds = 2",
        base.reader_url()
    );
    let gateway = serve(&base.reader_url(), &other);
    for (name, limit) in [("trade", "within 1 s"), ("reports", "within 2 s")] {
        let error = gateway.refusal("sql.query", json!({ "base": name, "sql": ENDLESS }), "timeout");
        assert!(error["message"].as_str().unwrap().contains(limit), "{error}");
        await_queries(&base, 0);
    }
}

#[test]
fn a_caller_who_leaves_cancels_the_query_and_frees_its_place() {
    let base = PostgresBase::empty();
    let gateway = serve(&base.reader_url(), "query_timeout_seconds = 600\nconcurrency = 1");
    for format in ["table", "csv"] {
        let caller = send(&gateway, "/v1/sql.query", &json!({ "sql": ENDLESS, "format": format }));
        await_queries(&base, 1);
        drop(caller);
        await_queries(&base, 0);
        assert_answers(&gateway);
    }
}

#[test]
fn a_stalled_download_loses_its_transaction_at_the_deadline() {
    let base = PostgresBase::empty();
    let gateway = serve(&base.reader_url(), "query_timeout_seconds = 2");
    let request = json!({ "sql": ENDLESS_EXPORT, "format": "ndjson" });
    let mut download = gateway.post("/v1/sql.query").json(&request).send().unwrap().error_for_status().unwrap();
    await_queries(&base, 0);
    assert!(download.read_to_end(&mut Vec::new()).is_err());
    assert_answers(&gateway);
}

#[test]
fn dropped_connections_fail_only_the_calls_in_flight() {
    let base = PostgresBase::demo();
    let gateway = serve(&base.reader_url(), "");
    let objects = || gateway.call("metadata.list", json!({}))["total"].take();
    let before = objects();
    std::thread::scope(|scope| {
        scope.spawn(|| gateway.refusal("sql.query", json!({ "sql": ENDLESS }), "base_unreachable"));
        await_queries(&base, 1);
        assert_answers(&gateway);
        base.sql(
            "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity \
             WHERE datname = current_database() AND application_name = 'onegate'",
        );
    });
    assert_answers(&gateway);
    assert_eq!(objects(), before);
}

#[test]
fn a_table_that_is_being_restructured_makes_the_base_busy() {
    let base = PostgresBase::empty();
    base.sql("CREATE TABLE _reference1 (n int)");
    base.sql("BEGIN; LOCK TABLE _reference1");
    serve(&base.reader_url(), "").refusal("sql.query", json!({ "sql": "SELECT n FROM _reference1" }), "base_busy");
}

#[test]
fn a_server_that_is_down_or_silent_is_named_and_the_gateway_still_serves() {
    let address = |listener: &TcpListener| listener.local_addr().unwrap();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closing = TcpListener::bind("127.0.0.1:0").unwrap();
    let cases = [(address(&silent), "no answer within 5 s"), (address(&closing), "is this a PostgreSQL port?")];
    std::thread::spawn(move || closing.incoming().for_each(drop));
    for (address, cause) in cases {
        let gateway = crate::onegate().base(format!("postgres://reader@{address}/trade")).serve();
        assert_eq!(gateway.get("/healthz").send().unwrap().status(), 200);
        let message =
            gateway.refusal("sql.query", json!({ "sql": "SELECT 1" }), "base_unreachable")["message"].to_string();
        assert!(message.contains(&address.to_string()) && message.contains(cause), "{message}");
    }
}

#[test]
fn a_1c_query_has_one_deadline_for_all_of_its_statements() {
    let base = PostgresBase::demo();
    let gateway = serve(&base.reader_url(), "query_timeout_seconds = 3");
    // The main statement and the two that read presentations each take two seconds.
    for at in ["Document.РеализацияТоваров", "Catalog.Склады", "Catalog.Контрагенты"]
    {
        let table = gateway.call("metadata.resolve", json!({ "at": at }))["table"].as_str().unwrap().to_owned();
        base.sql(&format!(
            "ALTER TABLE {table} ENABLE ROW LEVEL SECURITY; \
             CREATE POLICY slow ON {table} USING ((SELECT pg_sleep(2)) IS NOT NULL)"
        ));
    }
    let text = "ВЫБРАТЬ Склад, Контрагент ИЗ Документ.РеализацияТоваров";
    for format in ["table", "csv"] {
        let error = gateway.refusal("data.query", json!({ "text": text, "format": format }), "timeout");
        assert!(error["message"].as_str().unwrap().contains("within 3 s"), "{error}");
    }
}

#[test]
fn an_export_over_http_1_0_is_whole_or_an_error() {
    let base = PostgresBase::empty();
    let gateway = serve(&base.reader_url(), "");
    let export = |sql: &str| {
        let request = gateway.post("/v1/sql.query").version(reqwest::Version::HTTP_10);
        request.json(&json!({ "sql": sql, "format": "csv" })).send().unwrap()
    };
    let whole = export("SELECT n FROM generate_series(100001, 200000) n");
    assert_eq!((whole.status().as_u16(), whole.content_length()), (200, Some(800_003)));
    let cut = export("SELECT n, 1 / (200000 - n) FROM generate_series(100001, 200000) n");
    assert_eq!(cut.json::<serde_json::Value>().unwrap()["error"]["code"], "query_failed");
    let long = export(ENDLESS_EXPORT).text().unwrap();
    assert!(long.contains("too_large") && long.contains("proxy_http_version"), "{long:.300}");
}
