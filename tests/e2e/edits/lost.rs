//! A write that was made from an old text does not discard later work.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use onegate_test_support::Launch;

use super::*;

fn with_routine(text: &str, name: &str) -> String {
    format!("{text}\nПроцедура {name}()\nКонецПроцедуры\n")
}

/// A named token of one gateway.
struct Caller<'a>(&'a Gateway, String);

impl<'a> Caller<'a> {
    fn new(gateway: &'a Gateway, name: &str) -> Self {
        Self(gateway, gateway.launch().named_token(name, &["--scopes", "code,edit"]))
    }

    fn call(&self, method: &str, mut request: Value) -> Value {
        request["at"] = json!(STOCK);
        self.0.raw_as(&self.1, method, request).1
    }

    fn read(&self) -> String {
        text(&self.call("code.read", json!({}))["text"]).to_owned()
    }

    fn write(&self, text: &str) -> Value {
        self.call("code.write", json!({ "module_text": text }))
    }
}

#[track_caller]
fn assert_conflict(answer: &Value) {
    assert_eq!(answer["error"]["code"], "conflict", "{answer}");
}

#[track_caller]
fn assert_saved(answer: &Value) {
    assert_eq!(answer["changed"], true, "{answer}");
}

#[test]
fn the_later_of_two_whole_texts_is_refused_until_it_has_both() {
    let (base, gateway) = editable();
    let [first, second, blind] = ["first", "second", "blind"].map(|name| Caller::new(&gateway, name));
    let (read, _) = (first.read(), second.read());
    let edit = first.write(&with_routine(&read, "Первая"))["edit_id"].take();
    let late = with_routine(&read, "Вторая");
    assert_conflict(&second.write(&late));
    assert_conflict(&blind.write(&late));
    blind.call("code.read", json!({ "outline": true }));
    assert_conflict(&blind.write(&late));
    assert_saved(&blind.call("code.write", json!({ "create": true, "routine_text": with_routine("", "Своя") })));
    assert_conflict(&blind.write(&late));
    assert_conflict(&second.call("code.write", json!({ "module_text": late, "mode": "plan" })));
    let proposal = json!({ "title": "Поздно", "edits": [{ "at": STOCK, "module_text": late }] });
    assert_conflict(&gateway.raw_as(&second.1, "changes.propose", proposal).1);

    // Neither a look at another part nor an edit of one shows the first caller's routine.
    second.call("code.read", json!({ "routine_name": "Остаток" }));
    second.call("code.read", json!({ "outline": true }));
    second.call("code.read", json!({ "state": "active" }));
    assert_saved(
        &second.call("code.write", json!({ "old": "Функция Остаток(", "new": "// Пометка\nФункция Остаток(" })),
    );
    assert_conflict(&second.write(&late));

    assert_saved(&second.write(&with_routine(&working(&base, STOCK), "Вторая")));
    first.read();
    assert_saved(&first.write("// Всё заново\n"));
    assert_eq!(fate(&gateway, &edit), "edited_further");
}

#[test]
fn a_routine_is_not_replaced_from_an_old_read_either() {
    let (_base, gateway) = editable();
    let [first, second] = ["first", "second"].map(|name| Caller::new(&gateway, name));
    let routine = |name: &str, step: u8| json!({ "routine_text": format!("Процедура {name}()\n\tШаг = {step};\nКонецПроцедуры") });
    first.write(TWO_ROUTINES);
    second.read();
    assert_saved(&first.call("code.write", routine("Одна", 2)));
    assert_conflict(&second.call("code.write", routine("Одна", 3)));
    for step in [4, 5] {
        assert_saved(&second.call("code.write", routine("Другая", step)));
    }
    second.call("code.read", json!({ "routine_name": "одна" }));
    let third = second.call("code.write", routine("Одна", 3))["edit_id"].take();
    // It may be another client with the same token.
    assert_saved(&second.call("code.write", routine("Одна", 6)));
    assert_eq!(fate(&gateway, &third), "overwritten");
}

#[test]
fn a_module_that_was_never_read_is_replaced_with_a_warning_of_what_a_designer_had_saved() {
    let (base, gateway) = editable();
    let (blind, glancing) = (Caller::new(&gateway, "blind"), Caller::new(&gateway, "glancing"));
    glancing.call("code.read", json!({ "outline": true }));
    let theirs = with_routine(&working(&base, STOCK), "Чужая");
    base.save_module(STOCK, &theirs);
    assert_conflict(&glancing.write(TWO_ROUTINES));
    let written = blind.write(TWO_ROUTINES);
    assert!(text(&written["warnings"][0]).contains("drops lines"), "{written}");
    gateway.call("changes.rollback", json!({ "edit_id": written["edit_id"] }));
    assert_eq!(working(&base, STOCK), theirs);
}

#[test]
fn a_routine_that_was_never_read_is_replaced_with_the_same_warning() {
    let (base, gateway) = editable();
    base.save_module(STOCK, "Процедура А()\n\tЧужое = 1;\nКонецПроцедуры\n");
    let edit = json!({ "at": STOCK, "routine_text": "Процедура А()\nКонецПроцедуры" });
    let written = gateway.call("code.write", edit);
    assert!(text(&written["warnings"][0]).contains("drops lines"), "{written}");
}

#[test]
fn a_designers_save_is_kept_across_processes() {
    let (base, gateway) = editable();
    let launch = gateway.launch();
    let call = |method, request| -> Value { serde_json::from_slice(&launch.call(method, request).stdout).unwrap() };
    let write = |text: &str| call("code.write", json!({ "at": STOCK, "module_text": text }));
    let read = text(&call("code.read", json!({ "at": STOCK }))["text"]).to_owned();
    base.save_module(STOCK, &with_routine(&read, "Чужая"));
    let refused = write(&with_routine(&read, "Наша"));
    assert_conflict(&refused);

    let meant = json!({ "at": STOCK, "module_text": "// один\n", "checksum": refused["error"]["checksum"] });
    assert_saved(&call("code.write", meant));
    assert_saved(&write("// один\n// два\n"));
    base.save_module(STOCK, "// один\n");
    assert_conflict(&write("// один\n// два\n// три\n"));
}

#[test]
fn a_read_on_one_replica_counts_on_another() {
    let (base, state) = (PostgresBase::demo(), PostgresBase::empty());
    let config = format!(
        "[state]\ndatabase = '{}'\n[bases.dev]\nsource = '{}'\nwriter = '{}'\ntest_base = true\ndesigner_closed = true",
        state.admin_url(),
        base.reader_url(),
        base.writer_url()
    );
    let [one, other] = [(); 2].map(|()| crate::onegate().config(&config).serve());
    let read = text(&one.call("code.read", json!({ "at": STOCK }))["text"]).to_owned();
    crate::eventually("the read is stored", || state.value("SELECT count(*) FROM seen_modules") == "1");
    base.save_module(STOCK, &with_routine(&read, "Чужая"));
    other.refusal("code.write", json!({ "at": STOCK, "module_text": with_routine(&read, "Наша") }), "conflict");
    other.call("code.read", json!({ "at": STOCK }));
    write(&other, STOCK, "// заново\n");
}

#[test]
fn callers_who_share_a_token_leave_the_fate_overwritten() {
    let (base, gateway) = editable();
    let read = text(&gateway.call("code.read", json!({ "at": STOCK }))["text"]).to_owned();
    let first = write(&gateway, STOCK, &with_routine(&read, "Первая"));
    let next = write(&gateway, STOCK, &with_routine(&working(&base, STOCK), "Следующая"));
    assert_eq!(fate(&gateway, &first), "edited_further");

    let plan = json!({ "at": STOCK, "module_text": with_routine(&read, "Вторая"), "mode": "plan" });
    let plan = gateway.call("code.write", plan);
    assert!(text(&plan["warnings"][0]).contains("drops lines"));
    gateway.call("code.write", json!({ "execution_token": plan["execution_token"] }));
    assert_eq!([&first, &next].map(|edit| fate(&gateway, edit)), ["overwritten"; 2]);
}

#[test]
fn what_a_caller_has_seen_is_forgotten_after_90_days() {
    let (_base, gateway) = editable();
    for (at, days) in [(STOCK, 91), (FORM, 89), (DISCOUNTS, 0)] {
        write(&gateway, at, "// правка\n");
        let age = "UPDATE seen_modules SET seen_at = seen_at - ?1 * 86400 WHERE address = ?2";
        assert_ne!(state(&gateway).execute(age, (days, at)).unwrap(), 0);
    }
    let kept = "SELECT group_concat(DISTINCT address ORDER BY address) FROM seen_modules";
    let kept: String = state(&gateway).query_row(kept, [], |row| row.get(0)).unwrap();
    assert_eq!(kept, format!("{FORM},{DISCOUNTS}"));
}

/// `onegate mcp`, with its client.
struct Session(Child, BufReader<ChildStdout>);

impl Session {
    fn start(launch: &Launch) -> Self {
        let mut process = launch.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut session = Self(process, output);
        let client = json!({ "name": "test", "version": "1" });
        session.ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }));
        session.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({ "name": name, "arguments": arguments }))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn two_stdio_clients_are_told_apart() {
    let base = PostgresBase::demo();
    let launch = crate::onegate().editable(&base);
    let mut sessions = [(); 2].map(|()| Session::start(&launch));
    sessions.iter_mut().for_each(|session| drop(session.tool("code_read", json!({ "at": STOCK }))));
    let read = working(&base, STOCK);
    let [first, second] = sessions.each_mut().map(|session| {
        let text = with_routine(&read, &format!("Своя{}", session.0.id()));
        session.tool("code_write", json!({ "at": STOCK, "module_text": text }))
    });
    assert!(first["isError"] != true && second.to_string().contains("conflict"), "{first} {second}");
}
