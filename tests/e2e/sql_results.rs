//! `sql.query` on PostgreSQL: cells, parameters, formats and limits.

use std::io::Read;

use onegate_test_support::{Gateway, Options, PostgresBase, demo};
use serde_json::{Value, json};

fn start() -> (PostgresBase, Gateway) {
    let base = PostgresBase::empty();
    let gateway = crate::onegate().base(base.reader_url()).serve();
    (base, gateway)
}

fn export(gateway: &Gateway, request: Value) -> String {
    gateway.post("/v1/sql.query").json(&request).send().unwrap().error_for_status().unwrap().text().unwrap()
}

#[test]
fn every_type_is_rendered_exactly() {
    let (_base, gateway) = start();
    for (expression, type_name, cell) in [
        ("-123456789012345678901234567890.12345678", "numeric", "-123456789012345678901234567890.12345678"),
        ("120.5::numeric(15,2)", "numeric", "120.50"),
        ("0.00000001", "numeric", "0.00000001"),
        ("'NaN'::numeric", "numeric", r#""NaN""#),
        ("9223372036854775807", "bigint", "9223372036854775807"),
        ("0.1::float8 + 0.2::float8", "double precision", "0.30000000000000004"),
        ("'-Infinity'::float4", "real", r#""-Infinity""#),
        ("true", "boolean", "true"),
        ("NULL::int", "integer", "null"),
        (r"'\x0aff'::bytea", "bytea", r#""0x0aff""#),
        ("''::bytea", "bytea", r#""0x""#),
        (r#"('Ёж "\ 😀' || chr(10))::mvarchar"#, "mvarchar", r#""Ёж \"\\ 😀\n""#),
        ("timestamp '0001-01-01'", "timestamp without time zone", r#""0001-01-01T00:00:00""#),
        ("timestamp '4026-12-31 23:59:58.25'", "timestamp without time zone", r#""4026-12-31T23:59:58.250""#),
        ("timestamp 'infinity'", "timestamp without time zone", r#""infinity""#),
        ("date '2026-01-31'", "date", r#""2026-01-31""#),
        ("interval '1 day 2 hours'", "interval", r#""1 day 02:00:00""#),
        (r#"('{"a":' || chr(10) || '[1.50]}')::json"#, "json", r#"{"a":[1.50]}"#),
        ("ARRAY[[1.50, NULL], [3, 4]]", "numeric[]", "[[1.50,null],[3,4]]"),
        (r#"ARRAY['NULL', NULL, '', 'a,"b}\']"#, "text[]", r#"["NULL",null,"","a,\"b}\\"]"#),
        (r"ARRAY['\x01'::bytea]", "bytea[]", r#"["0x01"]"#),
        ("'{}'::int[]", "integer[]", "[]"),
        ("'[0:1]={1,2}'::int[]", "integer[]", r#""[0:1]={1,2}""#),
        ("'pg_class'::regclass", "regclass", r#""pg_class""#),
        ("1259::oid", "oid", "1259"),
        ("ROW(1, 'a')", "record", r#""(1,a)""#),
    ] {
        let answer = gateway.call("sql.query", json!({ "sql": format!("SELECT {expression} AS x") }));
        assert_eq!(answer["columns"], json!([{ "name": "x", "type": type_name }]), "{expression}");
        assert_eq!(answer["rows"][0][0].to_string(), cell, "{expression}");
    }
}

#[test]
fn the_databases_own_settings_change_no_cell() {
    let (base, gateway) = (PostgresBase::empty(), crate::onegate());
    for setting in [
        "DateStyle = German",
        "bytea_output = escape",
        "standard_conforming_strings = off",
        "TimeZone = 'Asia/Kolkata'",
    ] {
        base.sql(&format!("ALTER DATABASE {} SET {setting}", base.name()));
    }
    let sql = r"SELECT timestamp '2026-01-02', '\x00'::bytea, 'a\', timestamptz '2026-01-02 00:00Z'";
    let answer = gateway.base(base.reader_url()).serve().call("sql.query", json!({ "sql": sql }));
    assert_eq!(answer["rows"], json!([["2026-01-02T00:00:00", "0x00", "a\\", "2026-01-02T05:30:00+05:30"]]));
}

#[test]
fn parameters_take_the_type_of_their_placeholder() {
    let (_base, gateway) = start();
    for (expression, param, cell) in [
        ("$1::numeric + 1", "12345678901234567890.10", "12345678901234567891.10"),
        ("NOT $1", "false", "true"),
        ("$1::int IS NULL", "null", "true"),
        ("'КАБЕЛЬ'::mvarchar = $1", r#""кабель""#, "true"),
        ("$1::text", r#""'); DROP TABLE x; --""#, r#""'); DROP TABLE x; --""#),
        (r"'\x0aff'::bytea = $1", r#""0x0AFF""#, "true"),
        ("$1::text", r#""0x0aff""#, r#""0x0aff""#),
        ("timestamp '2026-01-31 10:00' = $1", r#""2026-01-31T10:00:00""#, "true"),
        (r"'\x02'::bytea = ANY($1)", r#"["0x01","0x02"]"#, "true"),
        ("$1::text[]", r#"["a,\"b\\",null,"NULL"]"#, r#"["a,\"b\\",null,"NULL"]"#),
        ("$1::jsonb", r#"[{"a":1}]"#, r#"[{"a":1}]"#),
    ] {
        let params = [serde_json::from_str::<Value>(param).unwrap()];
        let answer = gateway.call("sql.query", json!({ "sql": format!("SELECT {expression}"), "params": params }));
        assert_eq!(answer["rows"][0][0].to_string(), cell, "{expression}");
    }
    for (params, code, cause) in [
        (json!([]), "invalid_request", "supplies 0 parameters"),
        (json!([[1]]), "invalid_request", "ANY($1)"),
        (json!(["много"]), "query_failed", "много"),
    ] {
        let error = gateway.refusal("sql.query", json!({ "sql": "SELECT $1::int", "params": params }), code);
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn errors_and_cut_answers_leave_the_session_clean_and_in_use() {
    let (_base, gateway) = start();
    let session = || gateway.call("sql.query", json!({ "sql": "SELECT pg_backend_pid()" }))["rows"].take();
    let first = session();
    let error = gateway.refusal("sql.query", json!({ "sql": "SELECT 'я', нет" }), "query_failed");
    assert_eq!((&error["database_code"], &error["position"]), (&json!("42703"), &json!(13)));
    let error = gateway.refusal("sql.query", json!({ "sql": "SELECT 'a'::mvarchar = 'a'::text" }), "query_failed");
    assert!(error["hint"].as_str().unwrap().contains("::mvarchar"));
    let numbers = |count: u64, limit: Value| {
        let sql = format!("SELECT generate_series(1, {count})");
        let answer = gateway.call("sql.query", json!({ "sql": sql, "limit": limit }));
        (answer["rows"].as_array().unwrap().len(), answer["truncated"] == true)
    };
    assert_eq!(numbers(0, json!(5)), (0, false));
    assert_eq!(numbers(5, json!(5)), (5, false));
    assert_eq!(numbers(6, json!(5)), (5, true));
    assert_eq!(numbers(1_000_000_000_000, Value::Null), (1000, true));
    assert_eq!(session(), first);
}

#[test]
fn answers_end_at_a_whole_row_when_they_reach_their_size() {
    let (base, gateway) = start();
    let rows = |sql: &str| gateway.tool("sql_query", json!({ "sql": sql }))["structuredContent"].take();
    assert_eq!(rows("SELECT generate_series(1, 500)")["rows"].as_array().unwrap().len(), 100);
    let wide = rows("SELECT repeat('я', 10000) FROM generate_series(1, 50)");
    assert_eq!(wide["rows"], json!(vec![["я".repeat(10_000)]; 3]));
    assert!(wide["truncated"] == true && wide["hint"].as_str().unwrap().contains("max_chars"));

    gateway.refusal("sql.query", json!({ "sql": "SELECT repeat('x', $1)", "params": [12_000_000] }), "policy_denied");
    let config = format!("[bases.a]\nsource = '{}'\nsql.allow_functions = ['repeat']", base.reader_url());
    let gateway = crate::onegate().config(&config).serve();
    let large = export(&gateway, json!({ "sql": "SELECT repeat('x', 12000000) FROM generate_series(1, 9)" }));
    assert!((24_000_000..24_001_000).contains(&large.len()) && large.contains(r#""]],"truncated":true"#));
    gateway.refusal("sql.query", json!({ "sql": "SELECT repeat('x', 34000000)" }), "too_large");
    assert_eq!(gateway.call("sql.query", json!({ "sql": "SELECT 1" }))["rows"], json!([[1]]));
}

#[test]
fn objects_and_ndjson_lose_no_column_to_a_repeated_name() {
    let (_base, gateway) = start();
    let sql = "SELECT n AS a, 1.50 AS a, NULL AS a_2 FROM generate_series(1, 2) n";
    let lines = [r#"{"a":1,"a_3":1.50,"a_2":null}"#, r#"{"a":2,"a_3":1.50,"a_2":null}"#];
    let objects = gateway.call("sql.query", json!({ "sql": sql, "format": "objects" }));
    assert_eq!(objects["rows"].to_string(), format!("[{}]", lines.join(",")));
    assert_eq!(objects["columns"][1]["name"], "a_3");
    assert_eq!(export(&gateway, json!({ "sql": sql, "format": "ndjson" })), lines.join("\n") + "\n");
}

#[test]
fn csv_keeps_text_from_becoming_a_formula() {
    let (_base, gateway) = start();
    let texts = json!(["=1+1", " @SUM(A1)", "-5", "\t+1", "a,\"b\"\nc", "a;b", "", null, "Ёж"]);
    let sql = r#"SELECT unnest($1::text[]) AS "=name", -1.50 AS n"#;
    let fields =
        [r#""'=1+1""#, r#""' @SUM(A1)""#, r#""'-5""#, "\"'\t+1\"", "\"a,\"\"b\"\"\nc\"", r#""a;b""#, r#""""#, "", "Ёж"];
    let expected = format!("\"'=name\",n\r\n{}", fields.map(|field| format!("{field},-1.50\r\n")).concat());
    assert_eq!(export(&gateway, json!({ "sql": sql, "params": [texts], "format": "csv" })), expected);
    assert_eq!(export(&gateway, json!({ "sql": "SELECT NULL AS x", "format": "csv" })), "x\r\n\"\"\r\n");
}

#[test]
fn an_export_is_whole_or_it_fails() {
    let (_base, gateway) = start();
    let dividing = |zero_at: u32| {
        let sql = format!("SELECT n, 1 / (n - {zero_at}) AS share FROM generate_series(1, 100000) n");
        json!({ "sql": sql, "format": "csv" })
    };
    let whole = export(&gateway, dividing(0));
    assert!(whole.lines().count() == 100_001 && whole.ends_with("\n100000,0\r\n"));
    assert_eq!(
        export(&gateway, json!({ "sql": "SELECT generate_series(1, 9) n", "format": "csv", "limit": 2 })),
        "n\r\n1\r\n2\r\n"
    );

    gateway.refusal("sql.query", dividing(10), "query_failed");
    let response = gateway.post("/v1/sql.query").json(&dividing(90_000)).send();
    assert!(response.is_err() || response.is_ok_and(|mut body| body.read_to_end(&mut Vec::new()).is_err()));
    let printed = gateway.launch().call("sql.query", dividing(90_000));
    assert!(!printed.status.success() && String::from_utf8_lossy(&printed.stderr).contains("division by zero"));
}

#[test]
fn columns_carry_their_1c_names_and_the_answer_its_year_offset() {
    let options = Options { year_offset: true, ..Options::default() };
    let (base, table) =
        (PostgresBase::with(&options), demo::build(&options).table_of("Catalog.Товары").unwrap().name.clone());
    let gateway = crate::onegate().base(base.reader_url()).serve();
    let answer =
        gateway.call("sql.query", json!({ "sql": format!("SELECT t._description AS d, 1 AS n FROM {table} t") }));
    let named = json!({ "name": "d", "type": "mvarchar", "object": "main:Catalog.Товары", "field": "Наименование" });
    assert_eq!(answer["columns"], json!([named, { "name": "n", "type": "integer" }]));
    assert_eq!(answer["year_offset"], 2000);
}

#[test]
fn sizes_are_summed_by_object() {
    const SALES: &str = "main:Document.РеализацияТоваров";
    let base = PostgresBase::demo();
    let gateway = crate::onegate().base(base.reader_url()).serve();
    let items =
        |at: Value| gateway.call("data.sizes", json!({ "at": at, "limit": 500 }))["items"].as_array().unwrap().clone();
    let bytes = |item: &Value| item["data_bytes"].as_u64().unwrap() + item["index_bytes"].as_u64().unwrap();
    let table = demo::build(&Options::default()).table_of("Document.РеализацияТоваров").unwrap().name.to_lowercase();

    let documents = items(json!("Документ"));
    assert!(documents.iter().all(|item| item["at"].as_str().unwrap().starts_with("main:Document.")));
    let sales = documents.iter().find(|item| item["at"] == SALES).unwrap();
    assert_eq!(sales["rows"].to_string(), base.value(&format!("SELECT count(*) FROM {table}")));
    let on_disk = format!(
        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^{table}(_|$)'"
    );
    assert_eq!(bytes(sales).to_string(), base.value(&on_disk));

    let tables = items(json!(SALES));
    assert!(tables.iter().any(|item| item["at"] == format!("{SALES}.TabularSection.Товары")));
    assert_eq!(tables.iter().map(bytes).sum::<u64>(), bytes(sales));
    let all = items(Value::Null);
    assert!(all.iter().any(|item| item["table"] == "config") && all.iter().rev().is_sorted_by_key(bytes));
}
