//! Point queries and bulk answers, against pgbench and beside dbhub.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use onegate_test_support::demo::{self, PART_SIZE};
use onegate_test_support::{Options, PostgresBase};
use serde_json::{Value, json};

use crate::load::{Endpoint, pgbench, wrk};
use crate::measure::{Report, median, onegate};

const CLIENTS: usize = 16;
const ROUNDS: usize = 3;

pub fn run(report: &mut Report) {
    report.section("SQL on PostgreSQL");
    let (base, select) = filled_catalog();
    // The test server has TLS, and not every client here would choose it.
    let url = format!("{}?sslmode=disable", base.reader_url());
    let gateway = onegate().base(&url).serve();
    let scratch = gateway.launch().folder();
    let (point, bulk) = (format!("{select} WHERE _code = '0000%d'"), format!("{select} LIMIT 10000"));
    let script = format!("\\set n random(10000, 99999)\n{select} WHERE _code = '0000' || :n::text;");
    let door = |path, expected| Endpoint { url: format!("{}{path}", gateway.url()), token: gateway.token(), expected };
    let state = PostgresBase::empty();
    let config = format!("[state]\ndatabase = '{}'\n[bases.trade]\nsource = '{url}'", state.admin_url());
    let replica = onegate().config(&config).serve();
    let token = replica.launch().named_token("bot", &["--scopes", "sql", "--personal-data", "show"]);
    let shared = Endpoint {
        url: format!("{}/v1/sql.query", replica.url()), token: &token, expected: "Номенклатура"
    };
    let dbhub = Dbhub::start(&url);
    let round = |_| {
        [
            pgbench(scratch, &url, &script, CLIENTS),
            wrk(scratch, &door("/v1/sql.query", "Номенклатура"), &json!({ "sql": point }), CLIENTS),
            wrk(scratch, &door("/mcp", "Номенклатура"), &tool_call("sql_query", &point), CLIENTS),
            wrk(scratch, &shared, &json!({ "sql": point }), CLIENTS),
            wrk(scratch, &dbhub.door("Номенклатура"), &tool_call("execute_sql", &point), CLIENTS),
            pgbench(scratch, &url, &format!("{bulk};"), 1),
            wrk(scratch, &door("/v1/sql.query", "Номенклатура 10000"), &json!({ "sql": bulk, "limit": 10_000 }), 1),
            wrk(scratch, &dbhub.door("Номенклатура 10000"), &tool_call("execute_sql", &bulk), 1),
        ]
    };
    let rounds: Vec<[f64; 8]> = (0..ROUNDS).map(round).collect();
    let [points, rest, mcp, shared, peer_points, bulks, rest_bulks, peer_bulks] =
        std::array::from_fn(|column| median(rounds.iter().map(|round| round[column])));
    report.note("pgbench: point queries a second", points);
    report.at_least("point queries over REST, of pgbench", rest / points, 0.35);
    report.at_least("point queries over MCP, of REST", mcp / rest, 0.667);
    report.note("point queries over MCP, of pgbench", mcp / points);
    report.note("point queries with a named token and shared state, of pgbench", shared / points);
    report.note("dbhub: point queries, of pgbench", peer_points / points);
    report.note("pgbench: 10,000-row answers a second", bulks);
    report.at_least("10,000-row answers, of pgbench", rest_bulks / bulks, 0.5);
    report.note("dbhub: 10,000-row answers, of pgbench", peer_bulks / bulks);
}

/// A catalog of 100,000 rows and a selection from it. Its strings are of the stock type, because the stand-ins for
/// 1C's own would slow the yardstick down.
fn filled_catalog() -> (PostgresBase, String) {
    let infobase = demo::build(&Options { extra_objects: 1, ..Options::default() });
    let catalog = infobase.table_of("Catalog.Справочник1").unwrap();
    let [sum, date] = ["Сумма", "ДатаНачала"].map(|field| &catalog.columns[catalog.position(field).unwrap()].name);
    let (base, table) = (PostgresBase::load(&infobase, PART_SIZE), &catalog.name);
    base.session().sql(&format!(
        "DROP TABLE {table}; CREATE TABLE {table} AS SELECT decode(md5(n::text), 'hex') _idrref,
         lpad(n::text, 9, '0') _code, 'Номенклатура ' || n _description, false _marked, (n / 7.0)::numeric(15,2) {sum},
         timestamp '2026-01-01' + n * interval '1 minute' {date} FROM generate_series(1, 100000) n;
         CREATE INDEX ON {table} (_code); ANALYZE {table}"
    ));
    (base, format!("SELECT _idrref, _code, _description, _marked, {sum}, {date} FROM {table}"))
}

fn tool_call(tool: &str, sql: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": { "sql": sql } } })
}

struct Dbhub {
    process: Child,
    port: u16,
}

impl Dbhub {
    fn start(database: &str) -> Self {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let mut command = Command::new("dbhub");
        command.args(["--transport", "http", "--host", "127.0.0.1", "--port", &port.to_string(), "--dsn", database]);
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("dbhub is installed");
        let mut dbhub = Self { process, port };
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            assert!(dbhub.process.try_wait().unwrap().is_none(), "{command:?} has ended");
            std::thread::sleep(Duration::from_millis(100));
        }
        dbhub
    }

    fn door(&self, expected: &'static str) -> Endpoint<'static> {
        Endpoint { url: format!("http://127.0.0.1:{}/mcp", self.port), token: "", expected }
    }
}

impl Drop for Dbhub {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
