//! Limits on queries that the tests of the parser do not reach.

use onegate_base::{Code, Problem};
use onegate_query::Engine;
use onegate_test_support::{Gateway, Options, PostgresBase, demo};
use serde_json::json;

use super::compiler::{Compiler, parameters};
use super::write_file;
use crate::limits::assert_refused;
use crate::onegate;

const IN_LIST: &str = "ВЫБРАТЬ 1 ИЗ РегистрНакопления.ТоварыНаСкладах ГДЕ Количество В (&С)";

#[test]
fn a_query_with_too_many_values_or_look_ups_is_refused() {
    let base = PostgresBase::with(&Options { extra_movements: 3000, ..Options::default() });
    let gateway = onegate().base(base.reader_url()).serve();
    let refused = |text: &str, params, limit| {
        assert_refused(&gateway, "data.query", json!({ "text": text, "params": params }), "too_large", limit);
    };
    refused(IN_LIST, json!({ "С": Vec::from_iter(0..20_001) }), "20000 values");
    refused(&format!("ВЫБРАТЬ 1 ГДЕ 1 В (1{})", ",1".repeat(300_000)), json!({}), "300000 expressions");
    refused(
        &format!("ВЫБРАТЬ 1 ГДЕ {}", ["ДЕНЬ(&Д) = 1"; 1].repeat(40_000).join(" И ")),
        json!({ "Д": "2026-01-01" }),
        "SQL would be longer",
    );
    let recorders =
        json!({ "text": "ВЫБРАТЬ РАЗЛИЧНЫЕ Регистратор ИЗ РегистрНакопления.ТоварыНаСкладах", "limit": 201 });
    let recorders = gateway.call("data.query", recorders)["rows"].take();
    let ids = recorders.as_array().unwrap().iter().map(|row| row[0]["id"].clone());
    let conditions: Vec<_> = (0..201).map(|number| format!("Регистратор = &П{number}")).collect();
    let text = format!("ВЫБРАТЬ 1 ИЗ РегистрНакопления.ТоварыНаСкладах ГДЕ {}", conditions.join(" ИЛИ "));
    refused(&text, ids.enumerate().map(|(number, id)| (format!("П{number}"), id)).collect(), "200 look-ups");
}

#[test]
fn sql_server_gets_no_more_values_than_it_can_bind() {
    let launch = onegate();
    let compiler = Compiler::open(&write_file(&demo::build(&Options::default()), launch.folder()));
    let compile = |count| {
        let params = parameters(json!({ "С": Vec::from_iter((0..count).map(|number| format!("к{number}"))) }));
        compiler.statements("ВЫБРАТЬ 1 ИЗ Справочник.Товары ГДЕ Артикул В (&С)", &params, Engine::MsSql)
    };
    assert!(compile(2000).is_ok());
    assert_eq!(Problem::from(compile(2001).unwrap_err()).code, Code::TooLarge);
}

#[test]
fn a_result_too_large_to_hold_is_refused() {
    let base = PostgresBase::demo();
    let gateway =
        onegate().config(&format!("[bases.a]\nsource = '{}'\nquery_timeout_seconds = 100", base.reader_url())).serve();
    let export = |fields: &str| {
        let params =
            json!({ "Т": Vec::from_iter((0..710).map(|number| json!({ "Н": number }))), "С": "a".repeat(100_000) });
        let text = format!("ВЫБРАТЬ Т.Н ПОМЕСТИТЬ Ч ИЗ &Т КАК Т; ВЫБРАТЬ {fields} ИЗ Ч КАК А, Ч КАК Б ИТОГИ ПО ОБЩИЕ");
        json!({ "text": text, "params": params, "format": "csv" })
    };
    assert_refused(&gateway, "data.query", export("1"), "too_large", "500000");
    assert_refused(&gateway, "data.query", export("&С"), "too_large", "268435456");
}

#[test]
fn sql_on_a_file_base_has_limits_of_its_own() {
    let gateway = onegate().demo().serve();
    let tables: Vec<_> = (0..65).map(|number| format!("_yearoffset t{number}")).collect();
    let longer = format!("SELECT length(replace(a, 'a', b)) FROM (SELECT '{0}' AS a, '{0}' AS b) t", "a".repeat(6000));
    for (sql, code, limit) in [
        (format!("SELECT 1{}", " + 1".repeat(401)), "query_failed", "400 levels"),
        (format!("SELECT 1 FROM {}", tables.join(", ")), "query_failed", "64 tables"),
        (format!("SELECT {0} * {0}", "9".repeat(61)), "query_failed", "120 digits"),
        (longer, "query_failed", "33554432"),
        ("SELECT 'a' ~ '(.{1000}){100}'".to_owned(), "query_failed", "1048576"),
    ] {
        assert_refused(&gateway, "sql.query", json!({ "sql": sql }), code, limit);
    }
}

#[test]
fn endless_folders_and_too_many_accounts_are_refused() {
    let (infobase, base) = (demo::build(&super::all_kinds()), PostgresBase::with(&super::all_kinds()));
    let [goods, accounts] =
        ["Catalog.Товары", "ChartOfAccounts.Основной"].map(|at| &infobase.table_of(at).unwrap().name);
    base.session().sql(&format!(
        "UPDATE {goods} SET _parentidrref = _idrref WHERE _idrref IN (SELECT _parentidrref FROM {goods});
         CREATE TABLE copies AS SELECT one.*, n FROM (SELECT * FROM {accounts} LIMIT 1) one, generate_series(1, 20000) n;
         UPDATE copies SET _idrref = decode(md5(n::text), 'hex'); ALTER TABLE copies DROP n;
         DROP TABLE {accounts}; ALTER TABLE copies RENAME TO {accounts};
         INSERT INTO {accounts} SELECT * FROM {accounts} LIMIT 1"
    ));
    let gateway = onegate().base(base.reader_url()).serve();
    for (text, limit) in [
        ("ВЫБРАТЬ Ссылка ИЗ Справочник.Товары ИТОГИ ПО Ссылка ИЕРАРХИЯ", "100 levels"),
        ("ВЫБРАТЬ Счет, СуммаОстатокДт ИЗ РегистрБухгалтерии.Хозрасчетный.Остатки", "20000 rows"),
    ] {
        assert_refused(&gateway, "data.query", json!({ "text": text }), "too_large", limit);
    }
}

/// `long` has one string of 2^`doublings` bytes, and `n` the numbers from 1 to `count`.
fn with_long_string(doublings: u32, count: u32, select: &str) -> serde_json::Value {
    let literal = format!("'{}'", "x".repeat(1024));
    let long = (10..doublings).fold(literal, |text, _| format!("(SELECT max(s || s) FROM (SELECT {text} AS s) t)"));
    let sql = format!(
        "WITH RECURSIVE long(s) AS (SELECT {long}), n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) \
         {select}"
    );
    json!({ "sql": sql })
}

/// The demo as a `1Cv8.1CD` named `file`, and in SQLite as `demo`.
fn embedded_bases() -> Gateway {
    let launch = onegate();
    let path = json!(write_file(&demo::build(&Options::default()), launch.folder()));
    assert!(launch.clone().demo().call("base.status", json!({})).status.success());
    let mut files = std::fs::read_dir(launch.state_dir()).unwrap().map(|entry| entry.unwrap().path());
    let is_demo = |name: &str| name.starts_with("demo") && name.ends_with(".sqlite");
    let demo = json!(files.find(|file| is_demo(file.file_name().unwrap().to_str().unwrap())).unwrap());
    let slow = "query_timeout_seconds = 110";
    launch.config(&format!("[bases.file]\nsource = {path}\n{slow}\n[bases.demo]\nsource = {demo}\n{slow}")).serve()
}

#[test]
fn a_query_on_a_file_has_one_budget_of_memory() {
    let gateway = embedded_bases();
    let columns = |column: fn(u32) -> String| (0..80).map(column).collect::<Vec<_>>().join(", ");
    let memory = "256 MiB of memory";
    for (select, limit) in [
        (format!("SELECT {} FROM long", columns(|n| format!("s || '{n}'"))), memory),
        (format!("SELECT {} FROM long, n", columns(|n| format!("length(string_agg(s, '{n}'))"))), memory),
        (format!("SELECT {} FROM long, n ORDER BY i DESC", columns(|_| "s".into())), memory),
        ("SELECT s, s, s, s, s, s, s, s, s FROM long".to_owned(), "33554432"),
    ] {
        for base in ["file", "demo"] {
            let mut request = with_long_string(22, 2, &select);
            request["base"] = base.into();
            assert_refused(&gateway, "sql.query", request, "too_large", limit);
        }
    }
    let mut request = with_long_string(22, 2, "SELECT octet_length(string_agg(s, '')) FROM long, n");
    request["base"] = "file".into();
    assert_eq!(gateway.call("sql.query", request)["rows"], json!([[8 << 20]]));
}

#[test]
fn a_query_on_a_file_has_one_budget_of_temporary_files() {
    let gateway = embedded_bases();
    let on_file = |count, select| {
        let mut request = with_long_string(20, count, select);
        request["base"] = "file".into();
        request
    };
    let sorted = "SELECT max(place) FROM (SELECT row_number() OVER (ORDER BY -i) AS place, s FROM long, n) t WHERE s IS NOT NULL";
    let queue =
        ", r(s, i) AS (SELECT s, i FROM long, n UNION ALL SELECT s, i FROM r WHERE i < 0) SELECT count(s) FROM r";
    for select in [sorted, queue] {
        assert_refused(&gateway, "sql.query", on_file(5000, select), "too_large", "1024 MiB of temporary files");
    }
    assert_eq!(gateway.call("sql.query", on_file(60, sorted))["rows"], json!([[60]]));
}

#[test]
fn queries_on_files_share_a_budget_and_a_small_one_still_runs() {
    let gateway = embedded_bases();
    // An export that nobody reads holds about 160 MiB for its row, so the fourth does not fit.
    let columns: Vec<_> = (0..18).map(|n| format!("octet_length(s || '{n}')")).collect();
    let mut request = with_long_string(22, 1000, &format!("SELECT s, {} FROM long, n", columns.join(", ")));
    (request["base"], request["format"]) = ("file".into(), "csv".into());
    let mut downloads = Vec::new();
    let refused = loop {
        let response = gateway.post("/v1/sql.query").json(&request).send().unwrap();
        if !response.status().is_success() {
            break response.text().unwrap();
        }
        downloads.push(response);
        // An earlier export that has not stalled yet may be the one that runs out, which makes room again.
        assert!(downloads.len() < 15);
        std::thread::sleep(std::time::Duration::from_millis(300));
    };
    assert!(downloads.len() > 1 && refused.contains("base_busy") && refused.contains("512 MiB of memory"), "{refused}");
    let small = json!({ "base": "file", "text": "ВЫБРАТЬ Ссылка ИЗ Справочник.Товары УПОРЯДОЧИТЬ ПО Наименование" });
    assert!(gateway.call("data.query", small)["rows"][0].is_array());
    drop(downloads);
    crate::eventually("the memory is given back", || {
        gateway.post("/v1/sql.query").json(&request).send().unwrap().status().is_success()
    });
}
