//! Values: a caller's JSON in, and an answer's JSON or the error out.

#![allow(clippy::unwrap_used)]

use onegate_base::{MASK, Parameters, Value, parse_date};
use serde_json::json;

const ID: &str = "11111111-2222-4333-8444-555555555555";

fn read(text: &str) -> Result<Value, String> {
    Value::from_json(&serde_json::from_str(&text.replace('@', ID)).unwrap()).map_err(|problem| problem.message)
}

#[test]
fn what_is_read_is_written_in_one_spelling() {
    for (given, written) in [
        ("120.50", "120.5"),
        ("-0.00", "0"),
        ("1e3", "1000"),
        ("12345678901234567890.123456789012345678", "12345678901234567890.123456789012345678"),
        (r#"{"type": "String", "value": "2026-01-31"}"#, r#""2026-01-31""#),
        (r#"{"type": "UUID", "value": "@"}"#, r#""@""#),
        (
            r#"{"id": "@", "type": "CatalogRef.Т", "text": "ignored"}"#,
            r#"{"type":"CatalogRef.Т","id":"@","text":null}"#,
        ),
        (r#"{"type": "ВидСчета", "name": "Active"}"#, r#"{"type":"AccountType","name":"Active","text":null}"#),
        (
            r#"{"type": "PointInTime", "date": "2026-01-31", "ref": {"type": "DocumentRef.Д", "id": "@"}}"#,
            r#"{"type":"PointInTime","date":"2026-01-31T00:00:00","ref":{"type":"DocumentRef.Д","id":"@","text":null}}"#,
        ),
        (r#"{"columns": ["А", {"name": "Б", "type": "Number"}], "rows": [[null, 1.0]]}"#, r#"[{"А":null,"Б":1}]"#),
    ] {
        assert_eq!(serde_json::to_string(&read(given).unwrap()).unwrap(), written.replace('@', ID));
    }
    for (stored, written) in [("0.00", "0"), ("100.00", "100"), ("0e2", "0"), ("-0.010", "-0.01")] {
        assert_eq!(Value::Number(stored.parse().unwrap()).plain_text().unwrap(), written);
    }
}

#[test]
fn a_list_of_objects_is_a_table_unless_they_are_values() {
    for list in
        ["[]", r#"[{"type": "CatalogRef.Т", "id": "@"}, "@"]"#, r#"[{"id": "@"}]"#, r#"[{"type": "Undefined"}]"#]
    {
        assert!(matches!(read(list), Ok(Value::List(_))), "{list}");
    }
    for table in [r#"[{"id": 1}]"#, r#"[{"id": "A-1"}]"#, r#"[{"type": "Опт", "name": "х"}]"#, r#"[{"type": "v1.2"}]"#]
    {
        assert!(matches!(read(table), Ok(Value::Table(_))), "{table}");
    }
}

#[test]
fn a_value_that_cannot_be_read_says_why() {
    for (given, cause) in [
        ("1e38", "38 digits"),
        ("10e9223372036854775807", "38 digits"),
        ("[[1]]", "inside a list"),
        (r#"{"type": "CatalogRef.Т", "id": "1"}"#, "not a UUID"),
        (r#"{"type": "Товар", "id": "@"}"#, "no reference type"),
        (r#"{"type": "Boundary", "value": "2026-01-31"}"#, "including"),
        (r#"{"type": "PointInTime", "date": "2026-01-31", "ref": "@"}"#, "with its type"),
        (r#"[{"А": 1}, {"Б": 1}]"#, "not a table"),
        (r#"{"columns": ["А"], "rows": [[1, 2]]}"#, "not a table"),
        (&format!("[0{}]", ",0".repeat(20_000)), "20000 values"),
    ] {
        assert!(read(given).unwrap_err().contains(cause), "{given:.80}");
    }
    for text in ["2026-01-31T00:00:00Z", "2026-01-31T00:00:00.5", "26-01-31", "0000-01-01", "2026-12-31T23:59:60"] {
        assert_eq!(parse_date(text), None, "{text}");
    }
}

#[test]
fn a_parameter_is_found_by_the_nearest_spelling() {
    let parameters = Parameters::from_json(json!({ "&счет": 1, "счёт": 2 }).as_object().unwrap()).unwrap();
    let found = |name| parameters.get(name).map(|value| value.plain_text().unwrap().into_owned());
    assert_eq!(["Счет", "Счёт", "Сумма"].map(found), [Some("1".into()), Some("2".into()), None]);
}

#[test]
fn equal_values_have_one_substitute() {
    let masked = |value: Value| serde_json::to_value(value.masked(|text| format!("<{text}>"))).unwrap();
    assert_eq!(masked(Value::Number("85000.00".parse().unwrap())), "<85000>");
    assert_eq!([Value::String("Иван  ".into()), Value::String("  ".into())].map(masked), ["<Иван>", ""]);
    assert_eq!(masked(read(r#"{"type": "CatalogRef.Т", "id": "@"}"#).unwrap()), format!("<{ID}>"));
    assert_eq!([Value::Boolean(true), Value::Null].map(masked), [json!(MASK), json!(null)]);
}
