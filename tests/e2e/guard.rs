//! The SQL guard as the gateway builds it from a live base.

use std::time::Duration;

use onegate_test_support::demo::{self, SECRET};
use onegate_test_support::{Designer, Gateway, Options, PostgresBase};
use serde_json::{Value, json};

use crate::onegate;

fn serve(base: &PostgresBase, settings: &str) -> Gateway {
    onegate().config(&format!("[bases.trade]\nsource = '{}'\n{settings}", base.reader_url())).serve()
}

fn table_of(options: &Options, object: &str) -> String {
    demo::build(options).table_of(object).unwrap().name.to_lowercase()
}

fn rows(gateway: &Gateway, sql: &str) -> Value {
    gateway.call("sql.query", json!({ "sql": sql }))["rows"].take()
}

#[track_caller]
fn refusal(gateway: &Gateway, sql: &str) -> String {
    gateway.refusal("sql.query", json!({ "sql": sql }), "policy_denied").to_string()
}

#[test]
fn no_column_of_any_table_gives_a_secret_away() {
    let base = PostgresBase::demo();
    let gateway = serve(&base, "");
    let columns = base.sql("SELECT table_name::text, string_agg(column_name::text, ' ') FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1");
    let hex: String = SECRET.bytes().map(|byte| format!("{byte:02x}")).collect();
    let mut refused = String::new();
    for row in &columns {
        let whole = gateway.raw("sql.query", json!({ "sql": format!("SELECT * FROM {}", row[0]) }));
        let columns = if whole.0 == 200 { "" } else { &row[1] };
        let by_column = columns
            .split_whitespace()
            .map(|column| gateway.raw("sql.query", json!({ "sql": format!("SELECT t.{column} FROM {} t", row[0]) })));
        for (status, answer) in by_column.chain([whole.clone()]) {
            let text = answer.to_string();
            assert!(!text.contains(SECRET) && !text.contains(&hex), "{}", row[0]);
            if status != 200 {
                assert_eq!(answer["error"]["code"], "policy_denied", "{text}");
                refused += &text;
            }
        }
    }
    for place in [
        "v8users holds credentials",
        "БезопасноеХранилищеДанных",
        "УчетныеЗаписиОбмена.Attribute.Пароль",
        "Constant.ПарольПочты",
    ] {
        assert!(refused.contains(place), "{place}");
    }
}

#[test]
fn the_allowed_cases_run_on_a_base_with_no_configuration() {
    let base = PostgresBase::empty();
    base.sql(
        "CREATE TABLE _enum3 (_idrref bytea, _enumorder int);
         CREATE TABLE _reference7 (_idrref bytea, _code text, _marked bool, _fld70 bytea);
         CREATE TABLE _document8 (_idrref bytea, _number text, _posted bool, _date_time timestamp, _fld9 numeric);
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC",
    );
    let gateway = serve(&base, "");
    assert!(refusal(&gateway, "SELECT _fld70 FROM _reference7").contains("value storage"));
    let verdict = gateway.call("sql.check", json!({ "sql": "SELECT 1 FROM _inforg5" }));
    assert!(verdict["allowed"] == false && verdict["judged_by_name"].is_string(), "{verdict}");

    base.sql(
        "ALTER TABLE _reference7 DROP _fld70;
         CREATE TABLE IF NOT EXISTS config (filename text, binarydata bytea);
         CREATE TABLE IF NOT EXISTS params (LIKE config);
         CREATE TABLE IF NOT EXISTS files (LIKE config);
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC",
    );
    let gateway = serve(&base, "");
    let cases = include_str!("../../policy/tests/cases/postgres.txt").lines();
    let allowed = cases.skip_while(|line| *line != "== allow").skip(1).take_while(|line| !line.is_empty());
    let answers: Vec<_> = allowed
        .map(|sql| (sql, gateway.raw("sql.query", json!({ "sql": sql.replace('␊', "\n").replace('␍', "\r") }))))
        .collect();
    let failed: Vec<_> = answers.iter().filter(|(_, (status, _))| *status != 200).collect();
    assert!(answers.len() > 40 && failed.is_empty(), "{failed:#?}");
}

#[test]
fn a_function_of_a_row_is_not_called_through_a_dot() {
    let base = PostgresBase::demo();
    base.sql("CREATE FUNCTION export_row(config) RETURNS text LANGUAGE sql AS 'SELECT ''called'''");
    assert_eq!(base.value("SELECT c.export_row FROM config c LIMIT 1"), "called");
    assert!(refusal(&serve(&base, ""), "SELECT c.export_row FROM config c").contains("function export_row"));
}

#[test]
fn a_moved_table_is_refused_with_its_new_name() {
    let base = PostgresBase::with(&Options { extension_tables: true, ..Options::default() });
    let gateway = serve(&base, "");
    let old = base.value(
        "SELECT left(a.tablename, -2) FROM pg_tables a JOIN pg_tables b ON a.tablename = b.tablename || 'x1' LIMIT 1",
    );
    assert!(refusal(&gateway, &format!("SELECT count(*) FROM {old}")).contains(&format!("Read {old}x1")));
    assert_ne!(rows(&gateway, &format!("SELECT count(*) FROM {old}x1")), json!([[0]]));
}

#[test]
fn several_data_areas_need_a_choice_and_then_a_filter() {
    let options = Options { areas: vec![0, 7], ..Options::default() };
    let base = PostgresBase::with(&options);
    let goods = table_of(&options, "Catalog.Товары");
    let count = format!("SELECT count(*) FROM {goods} g");

    let undecided = serve(&base, "");
    assert!(refusal(&undecided, &count).contains("data_area"));
    assert_eq!(rows(&undecided, "SELECT 1 FROM config LIMIT 1"), json!([[1]]));

    let chosen = serve(&base, "data_area = 7");
    let said = refusal(&chosen, &count);
    let filter = said.split_once("Add AND ").and_then(|(_, rest)| rest.split_once(" to ")).unwrap().0;
    let in_area = format!("{count} WHERE {filter}");
    assert_eq!(rows(&chosen, &in_area)[0][0].to_string(), base.value(&in_area));
    assert_ne!(base.value(&in_area), base.value(&count));
    refusal(&chosen, &in_area.replace("= 7", "= 0"));

    base.sql(&format!("DELETE FROM {goods} g WHERE {filter}"));
    assert_eq!(rows(&serve(&base, ""), &count)[0][0].to_string(), base.value(&count));
}

#[test]
fn a_calendar_date_is_refused_where_dates_are_stored_ahead() {
    let options = Options { year_offset: true, ..Options::default() };
    let base = PostgresBase::with(&options);
    let gateway = serve(&base, "");
    let sql =
        format!("SELECT 1 FROM {} WHERE _Period >= @P1", table_of(&options, "AccumulationRegister.ТоварыНаСкладах"));
    let check = |date| gateway.call("sql.check", json!({ "sql": sql, "dialect": "mssql", "params": [date] }));
    assert!(check("2026-01-01")["reason"].as_str().unwrap().contains("'4026-01-01'"));
    assert_eq!(check("4026-01-01")["allowed"], true);
}

#[test]
fn the_operators_rules_apply_and_a_misspelled_one_stops_sql() {
    let base = PostgresBase::demo();
    let goods = format!("SELECT 1 FROM {}", table_of(&Options::default(), "Catalog.Товары"));
    let hidden = serve(&base, "sql.deny_tables = ['Справочник.Товары']");
    assert!(refusal(&hidden, &goods).contains("hidden by the operator"));
    assert_eq!(rows(&hidden, "SELECT 1"), json!([[1]]));
    let misspelled = serve(&base, "sql.deny_tables = ['Справочник.Товар']");
    assert!(refusal(&misspelled, &goods).contains("Справочник.Товар,"));
    let doctor = misspelled.launch().command("doctor").output().unwrap();
    assert!(!doctor.status.success() && String::from_utf8_lossy(&doctor.stdout).contains("Справочник.Товар,"));
}

#[test]
fn any_text_gets_a_verdict_even_when_the_base_is_gone() {
    let base = PostgresBase::empty();
    let gateway = onegate().base(base.reader_url().replace(base.name(), "no_such_base")).serve();
    for (sql, allowed) in [("SELECT 1", true), ("", false), ("\0", false), (&"(".repeat(100_000), false)] {
        for dialect in ["postgres", "mssql"] {
            let verdict = gateway.call("sql.check", json!({ "sql": sql, "dialect": dialect }));
            assert_eq!((&verdict["allowed"], verdict["reason"].is_null()), (&json!(allowed), allowed));
        }
    }
}

#[test]
fn the_guard_follows_an_apply_without_a_restart() {
    let base = PostgresBase::demo();
    let goods = table_of(&Options::default(), "Catalog.Товары");
    let gateway = serve(&base, "");
    let read = json!({ "sql": format!("SELECT 1 FROM {goods}") });
    gateway.call("sql.query", read.clone());
    base.sql(&format!("CREATE TABLE {goods}x1 (LIKE {goods}); GRANT SELECT ON {goods}x1 TO PUBLIC"));
    base.apply();
    std::thread::sleep(Duration::from_millis(1100));
    assert_eq!(gateway.refusal("sql.query", read, "policy_denied")["rule"], "moved_table");
}

#[test]
fn too_many_columns_over_too_many_tables_are_refused() {
    let tables: Vec<_> = (0..1900).map(|number| format!("config t{number}")).collect();
    let sql = format!("SELECT 1 FROM {} WHERE 1 IN (1{})", tables.join(", "), ", datasize".repeat(2200));
    let verdict = onegate().demo().serve().call("sql.check", json!({ "sql": sql }));
    assert!(verdict["reason"].to_string().contains("too many columns of too many tables"), "{verdict}");
}

#[test]
fn the_texts_of_an_object_that_cannot_be_read_are_closed() {
    let base = PostgresBase::demo();
    let (whole, accounts) = (serve(&base, ""), "Catalog.УчетныеЗаписиОбмена");
    let place = whole.call("metadata.resolve", json!({ "at": format!("{accounts}.Attribute.Пароль") }));
    let row = whole.call("metadata.view", json!({ "at": accounts }))["uuid"].take();
    base.sql(&format!(
        "UPDATE config SET binarydata = '\\x00', datasize = 1 WHERE filename = '{}'",
        row.as_str().unwrap()
    ));
    let [table, column] = ["table", "column"].map(|key| place[key].as_str().unwrap());
    let gateway = serve(&base, "");
    assert!(refusal(&gateway, &format!("SELECT {column} FROM {table}")).contains("may hold a secret"));
    gateway.call("sql.query", json!({ "sql": format!("SELECT _description FROM {table}") }));
}
