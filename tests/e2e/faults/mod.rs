//! Faults around the gateway. In each it answers or refuses clearly, recovers by itself and leaves no transaction open.
//!
//! The ignored tests take a minute or stop the database server; `tests/full/faults` runs them.

mod applies;
mod clients;
mod crowd;
mod long_work;
mod outages;
mod proxy;
mod queries;
mod stalls;
#[cfg(target_os = "linux")]
mod state_disk;

use std::io::Write;
use std::net::TcpStream;

use onegate_test_support::demo::ModuleRow;
use onegate_test_support::{Designer, FileTable, Gateway, PostgresBase, Session};
use serde_json::{Value, json};

use crate::{eventually, onegate};

const STOCK: &str = "main:CommonModule.Запасы";
const ENDLESS: &str = "SELECT count(*) FROM generate_series(1, 200000) a, generate_series(1, 200000) b";
const ENDLESS_EXPORT: &str = "SELECT repeat('x', 1000), generate_series(1, 1000000000)";

fn serve(url: &str, settings: &str) -> Gateway {
    onegate().config(&format!("[bases.trade]\nsource = '{url}'\n{settings}")).serve()
}

fn sessions(database: &Session, condition: &str) -> usize {
    let all =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'onegate'";
    database.value(&format!("{all} AND {condition}")).parse().unwrap()
}

/// Waits until this many of the gateway's sessions are inside a caller's query or its transaction.
#[track_caller]
fn await_queries(database: &Session, count: usize) {
    let running = || sessions(database, "state <> 'idle' AND query LIKE '%generate_series%'");
    eventually(&format!("{count} queries run"), || running() == count);
}

#[track_caller]
fn assert_answers(gateway: &Gateway) {
    assert_eq!(gateway.call("sql.query", json!({ "sql": "SELECT 1" }))["rows"], json!([[1]]));
}

/// Queries and code are served from the base again, and nothing is left open or running.
#[track_caller]
fn assert_recovers(gateway: &Gateway, database: &Session) {
    eventually("the base is confirmed", || {
        let (status, answer) = gateway.raw("code.read", json!({ "at": STOCK }));
        status == 200 && answer["freshness"]["unconfirmed"].is_null()
    });
    assert_answers(gateway);
    eventually("no transaction is open", || sessions(database, "state <> 'idle'") == 0);
    eventually("no call runs", || metric(gateway, "onegate_calls_running") == 0);
    assert!(!gateway.log().contains("panicked"));
}

fn metric(gateway: &Gateway, name: &str) -> u64 {
    let metrics = gateway.get("/metrics").send().unwrap().text().unwrap();
    metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

/// The name of a module's row, and some bytes from the middle of it.
fn module_row(base: &PostgresBase) -> (String, Vec<u8>) {
    let name = ModuleRow::of(STOCK).unwrap().body;
    let stored = base.row(FileTable::Config, &name).unwrap();
    (name, stored[stored.len() / 2..][..16].into())
}

fn connect(gateway: &Gateway) -> TcpStream {
    TcpStream::connect(gateway.url().trim_start_matches("http://")).unwrap()
}

/// A client that has sent the head of a request with a body of this length.
fn send_head(gateway: &Gateway, path: &str, length: usize) -> TcpStream {
    let head = format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {length}\r\n\r\n",
        gateway.token()
    );
    let mut client = connect(gateway);
    client.write_all(head.as_bytes()).unwrap();
    client
}

/// A client that has sent a request, and reads nothing.
fn send(gateway: &Gateway, path: &str, body: &Value) -> TcpStream {
    let body = body.to_string();
    let mut client = send_head(gateway, path, body.len());
    client.write_all(body.as_bytes()).unwrap();
    client
}
