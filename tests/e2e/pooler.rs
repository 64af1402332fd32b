//! PostgreSQL behind PgBouncer. `tests/full/pgbouncer` gets the program and runs these.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::{Child, Command};

use onegate_test_support::{Designer, Launch, PostgresBase, Session};
use reqwest::Url;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{eventually, onegate};

const ENDLESS: &str = "SELECT count(*) FROM generate_series(1, 200000) a, generate_series(1, 200000) b";

struct Pooler {
    process: Child,
    port: u16,
    _folder: TempDir,
}

impl Pooler {
    /// `settings` are lines of its `[pgbouncer]` section.
    fn start(base: &PostgresBase, settings: &str) -> Self {
        let (folder, server) = (TempDir::new().unwrap(), Url::parse(&base.admin_url()).unwrap());
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let [config, users] = ["pgbouncer.ini", "users.txt"].map(|name| folder.path().join(name));
        fs::write(&users, ["reader", "writer", "postgres"].map(|user| format!("\"{user}\" \"\"\n")).concat()).unwrap();
        let text = format!(
            "[databases]\n* = host={} port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = trust\nauth_file = {}\nadmin_users = postgres\n{settings}\n",
            server.host_str().unwrap(),
            server.port().unwrap(),
            users.display()
        );
        fs::write(&config, text).unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = Command::new("pgbouncer");
        if folder.path().metadata().unwrap().uid() == 0 {
            command.args(["--user", "nobody"]);
        }
        let log = File::create(folder.path().join("log")).unwrap();
        let process = command.arg(config).stderr(log).spawn().expect("pgbouncer is on the PATH");
        let pooler = Self { process, port, _folder: folder };
        eventually("the pooler listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        pooler
    }

    fn url(&self, direct: &str) -> String {
        let mut url = Url::parse(direct).unwrap();
        url.set_port(Some(self.port)).unwrap();
        url.into()
    }

    fn console(&self) -> Session {
        Session::connect(&format!("postgres://postgres@127.0.0.1:{}/pgbouncer", self.port))
    }
}

impl Drop for Pooler {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn launch(reader: &str, writer: &str, state: &str) -> Launch {
    onegate().config(&format!(
        "[state]\ndatabase = '{state}'\n[bases.trade]\nsource = '{reader}'\nwriter = '{writer}'\ntest_base = true\n\
         designer_closed = true\nquery_timeout_seconds = 4\n"
    ))
}

fn doctor(launch: &Launch) -> (bool, String) {
    let output = launch.command("doctor").output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Makes every insert into the table fail unless the session has this setting.
fn require_setting(database: &Session, table: &str, name: &str, value: &str) {
    database.sql(&format!("ALTER TABLE {table} ADD CHECK (current_setting('{name}') = '{value}') NOT VALID"));
}

#[test]
#[ignore = "needs PgBouncer; tests/full/pgbouncer runs it"]
fn in_session_mode_every_login_has_its_settings() {
    for settings in ["", "ignore_startup_parameters = options, extra_float_digits"] {
        let (base, state) = (PostgresBase::demo(), PostgresBase::empty());
        base.discard_saved();
        base.sql(&format!("ALTER DATABASE {} SET standard_conforming_strings = off", base.name()));
        let pooler = Pooler::start(&base, &format!("pool_mode = session\n{settings}"));
        let [reader, writer, own] = [base.reader_url(), base.writer_url(), state.admin_url()].map(|it| pooler.url(&it));
        let launch = launch(&reader, &writer, &own);
        let (healthy, report) = doctor(&launch);
        assert!(healthy, "{report}");

        let gateway = launch.serve();
        let sql = r"SELECT 'a\', current_setting('statement_timeout'), current_setting('lock_timeout'), $1::bytea";
        let answer = gateway.call("sql.query", json!({ "sql": sql, "params": ["0x0a"] }));
        assert_eq!(answer["rows"], json!([[r"a\", "5s", "3s", "0x0a"]]));

        require_setting(&base, "configsave", "lock_timeout", "3s");
        require_setting(&state, "tokens", "synchronous_commit", "on");
        gateway.call("code.write", json!({ "at": "CommonModule.Запасы", "module_text": "// Новый текст\n" }));
        launch.named_token("anna", &["--scopes", "sql"]);

        gateway.refusal("sql.query", json!({ "sql": ENDLESS }), "timeout");
        let running = format!("SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query = '{ENDLESS}'");
        eventually("the statement has ended", || base.value(&running) == "0");
    }
}

#[test]
#[ignore = "needs PgBouncer; tests/full/pgbouncer runs it"]
fn a_mode_that_shares_sessions_is_refused_for_every_login() {
    let (base, state) = (PostgresBase::demo(), PostgresBase::empty());
    for settings in
        ["pool_mode = transaction", "pool_mode = transaction\nserver_round_robin = 1", "pool_mode = statement"]
    {
        let pooler = Pooler::start(&base, settings);
        for pooled in 0..3 {
            let mut urls = [base.reader_url(), base.writer_url(), state.admin_url()];
            urls[pooled] = pooler.url(&urls[pooled]);
            let (healthy, report) = doctor(&launch(&urls[0], &urls[1], &urls[2]));
            assert!(!healthy && report.contains("does not keep a session's settings"), "{settings}: {report}");
        }
        let reader = pooler.url(&base.reader_url());
        let error =
            onegate().base(&reader).serve().refusal("sql.query", json!({ "sql": "SELECT 1" }), "base_unreachable");
        assert!(error["hint"].as_str().unwrap().contains("pool_mode = session"), "{error}");
        assert_eq!(Session::connect(&reader).value("SHOW statement_timeout"), "0");
    }
}

#[test]
#[ignore = "needs PgBouncer; tests/full/pgbouncer runs it"]
fn a_query_does_not_run_in_a_session_that_has_changed_hands() {
    let base = PostgresBase::empty();
    let pooler = Pooler::start(&base, "pool_mode = session");
    let reader = pooler.url(&base.reader_url());
    let gateway = onegate().base(&reader).serve();
    let query = || gateway.raw("sql.query", json!({ "sql": "SELECT current_setting('statement_timeout')" })).1;
    assert_eq!(query()["rows"], json!([["31s"]]));

    pooler.console().sql("SET pool_mode = 'transaction'");
    // The gateway's session returns to the pool at the end of its next transaction, as the first to be lent again.
    assert_eq!(query()["rows"], json!([["31s"]]));
    Session::connect(&reader).sql("RESET ALL");
    let answer = query();
    assert_eq!((&answer["rows"], &answer["error"]["code"]), (&Value::Null, &json!("base_unreachable")), "{answer}");
    assert!(answer["error"]["hint"].as_str().unwrap().contains("pool_mode = session"), "{answer}");
}
