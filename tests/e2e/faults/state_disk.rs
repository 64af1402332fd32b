//! The disk with the gateway's state and its log takes no more bytes. A limit on the size of files stands in for that.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use onegate_test_support::{Designer, FileTable, Gateway, Launch, PostgresBase};
use serde_json::json;

use super::{STOCK, assert_answers, assert_recovers, connect, metric};
use crate::eventually;

/// The limit also sends a signal, which a full disk does not, so the gateway starts with that ignored.
fn serve(base: &PostgresBase) -> Gateway {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("onegate");
    std::fs::write(&script, format!("#!/bin/sh\ntrap '' XFSZ\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_onegate")))
        .unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let launch = Launch::new(&script).editable(base);
    // A process that another test is starting may still hold the script open for writing.
    eventually("the script runs", || launch.command("--help").output().is_ok());
    launch.serve()
}

fn limit_files(gateway: &Gateway, bytes: &str) {
    let limit = [format!("--pid={}", gateway.process_id()), format!("--fsize={bytes}:")];
    assert!(Command::new("prlimit").args(limit).status().expect("util-linux has prlimit").success());
}

#[test]
fn reads_go_on_edits_are_refused_and_the_audit_catches_up() {
    let base = PostgresBase::demo();
    let gateway = serve(&base);
    assert_recovers(&gateway, &base);
    let (saved, edit) = (base.rows(FileTable::ConfigSave), json!({ "at": STOCK, "module_text": "// новое\n" }));
    limit_files(&gateway, "0");

    (0..5).for_each(|_| drop(gateway.call("metadata.list", json!({}))));
    gateway.refusal("code.write", edit.clone(), "state_unavailable");
    gateway.refusal("changes.propose", json!({ "title": "Правка", "edits": [edit] }), "state_unavailable");
    assert_eq!(base.rows(FileTable::ConfigSave), saved);
    assert_recovers(&gateway, &base);

    limit_files(&gateway, "unlimited");
    let recorded = || {
        let mut audit = Command::new(env!("CARGO_BIN_EXE_onegate"));
        audit.args(["audit", "--method", "metadata.list"]).env("ONEGATE_STATE_DIR", gateway.launch().state_dir());
        String::from_utf8(audit.output().unwrap().stdout).unwrap().lines().count()
    };
    eventually("the audit has every call", || recorded() == 5);
    assert_eq!(gateway.call("code.write", edit)["changed"], true);
    assert_eq!(gateway.call("changes.journal", json!({}))["total"], 1);
}

#[test]
fn an_idle_gateway_is_not_ready_while_its_state_cannot_be_written() {
    let base = PostgresBase::demo();
    let gateway = serve(&base);
    let readiness = || gateway.get("/readyz").send().unwrap().status();
    eventually("it is ready", || readiness() == 200);
    limit_files(&gateway, "0");
    eventually("it is not ready", || readiness() == 503);
    limit_files(&gateway, "unlimited");
    eventually("it is ready again", || readiness() == 200);
}

#[test]
fn an_empty_state_file_is_not_taken_for_a_new_one() {
    let launch = crate::onegate().demo();
    let token = launch.named_token("bot", &["--scopes", "metadata"]);
    let file = launch.state_dir().join("state.sqlite");
    let whole = std::fs::read(&file).unwrap();
    std::fs::write(&file, "").unwrap();

    let listed = launch.manage(&["token", "list"]);
    assert!(String::from_utf8_lossy(&listed.stderr).contains("state.sqlite: the file is empty"), "{listed:?}");
    let gateway = launch.serve();
    assert_eq!(gateway.raw_as(&token, "base.status", json!({})).1["error"]["code"], "state_unavailable");
    assert_eq!(gateway.get("/readyz").send().unwrap().status(), 503);
    assert_eq!(std::fs::metadata(&file).unwrap().len(), 0);

    let restored = file.with_extension("restored");
    std::fs::write(&restored, whole).unwrap();
    std::fs::rename(restored, &file).unwrap();
    eventually("the restored token works", || gateway.raw_as(&token, "base.status", json!({})).0 == 200);
    std::fs::remove_file(&file).unwrap();
    eventually("the loss is reported", || gateway.log().contains("the file is gone"));
}

/// Requests with the wrong verb are the quickest that each leave a record.
fn fill_audit(gateway: &Gateway, records: usize) {
    let client = connect(gateway);
    let request =
        &format!("GET /v1/code.write HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n", gateway.token());
    let requests = format!("{request}\r\n").repeat(records - 1) + request + "Connection: close\r\n\r\n";
    std::thread::scope(|scope| {
        scope.spawn(|| (&client).write_all(requests.as_bytes()).unwrap());
        std::io::copy(&mut &client, &mut std::io::sink()).unwrap();
    });
}

#[test]
#[ignore = "makes 100,000 requests"]
fn calls_are_refused_rather_than_left_out_of_the_audit() {
    let base = PostgresBase::demo();
    let gateway = serve(&base);
    assert_recovers(&gateway, &base);
    let check = || gateway.raw("sql.check", json!({ "sql": "SELECT 1" }));
    let readiness = || gateway.get("/readyz").send().unwrap().status();
    limit_files(&gateway, "0");

    fill_audit(&gateway, 99_000);
    let answered = (0..1100).take_while(|_| check().0 == 200).count();
    assert!((900..=1000).contains(&answered), "{answered}");
    // Also while the gateway tries again to store them.
    for _ in 0..2000 {
        assert_eq!(check().1["error"]["code"], "state_unavailable");
    }
    assert_eq!(readiness(), 503);

    limit_files(&gateway, "unlimited");
    eventually("the audit is stored", || metric(&gateway, "onegate_audit_unwritten") == 0);
    assert_answers(&gateway);
    assert_eq!(readiness(), 200);
}
