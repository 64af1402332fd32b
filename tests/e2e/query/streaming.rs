//! An answer is passed on while its statement runs.

use onegate_test_support::onecd::Format;
use onegate_test_support::{Gateway, MemoryBase, PostgresBase};
use serde_json::{Value, json};

use crate::onegate;

/// Each item with `side` × `side` pairs of numbers.
fn request(fields: &str, ending: &str, side: usize, format: &str) -> Value {
    let numbers = Vec::from_iter((0..side).map(|number| json!({ "Н": number })));
    let text = format!(
        "ВЫБРАТЬ Т.Н ПОМЕСТИТЬ Ч ИЗ &Т КАК Т; ВЫБРАТЬ {fields} ИЗ Справочник.Товары КАК Т, Ч КАК А, Ч КАК Б {ending}"
    );
    json!({ "text": text, "params": { "Т": numbers }, "format": format })
}

fn export(gateway: &Gateway, request: &Value) -> Result<String, String> {
    let response = gateway.post("/v1/data.query").json(request).send().and_then(|it| it.error_for_status());
    response.and_then(|it| it.text()).map_err(|error| error.to_string())
}

fn items(gateway: &Gateway) -> usize {
    let count = gateway.call("data.query", json!({ "text": "ВЫБРАТЬ КОЛИЧЕСТВО(*) ИЗ Справочник.Товары" }));
    count["rows"][0][0].as_u64().unwrap() as usize
}

fn serving(base: &PostgresBase, settings: &str) -> Gateway {
    let source = base.reader_url();
    onegate().config(&format!("[bases.a]\nsource = '{source}'\nquery_timeout_seconds = 100\n{settings}")).serve()
}

#[test]
fn an_export_has_no_limit_of_rows() {
    let base = PostgresBase::demo();
    let gateway = serving(&base, "");
    let side = (500_000 / items(&gateway)).isqrt() + 1;
    let csv = export(&gateway, &request("ИСТИНА", "", side, "csv")).unwrap();
    assert_eq!(csv.lines().count(), 1 + items(&gateway) * side * side);
}

#[test]
fn every_part_has_its_texts_even_with_one_connection() {
    let (base, folder) = (PostgresBase::demo(), tempfile::tempdir().unwrap());
    let file = MemoryBase::demo().write_1cd(folder.path(), Format::CURRENT);
    for gateway in [serving(&base, "concurrency = 1"), onegate().base(file).serve()] {
        // By this order, each part meets items that the earlier ones did not have.
        let side = (45_000 / items(&gateway)).isqrt();
        let fields = "Т.Ссылка КАК Ссылка, Т.Наименование КАК Имя";
        let lines = export(&gateway, &request(fields, "УПОРЯДОЧИТЬ ПО Ссылка", side, "ndjson")).unwrap();
        let rows = Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        assert_eq!(rows.len(), items(&gateway) * side * side);
        assert!(rows.iter().all(|row| row["Ссылка"]["text"] == row["Имя"]), "{}", rows[0]);
    }
}

#[test]
fn a_limit_holds_when_nested_tables_end_the_parts() {
    let base = PostgresBase::demo();
    let gateway = serving(&base, "");
    let fields = Vec::from_iter((0..40).map(|number| format!("НомерСтроки КАК П{number}"))).join(", ");
    let mut request = request(&format!("Д.Товары.({fields})"), ", Документ.РеализацияТоваров КАК Д", 10, "ndjson");
    request["limit"] = 2_000.into();
    assert_eq!(export(&gateway, &request).unwrap().lines().count(), 2_000);
}

#[test]
fn a_limit_holds_wherever_the_parts_end() {
    let base = PostgresBase::demo();
    let gateway = serving(&base, "");
    let union = "ВЫБРАТЬ 1 ИЗ Справочник.Товары КАК Т, Ч КАК А, Ч КАК Б";
    for ending in ["", &format!("ОБЪЕДИНИТЬ ВСЕ {union}"), "ИТОГИ ПО ОБЩИЕ"] {
        for limit in [9_999, 10_000, 10_001] {
            let mut request = request("1", ending, (12_000 / items(&gateway)).isqrt() + 1, "table");
            request["limit"] = limit.into();
            let answer = gateway.call("data.query", request);
            assert_eq!((answer["rows"].as_array().unwrap().len(), &answer["truncated"]), (limit, &json!(true)));
        }
    }
}

#[test]
fn a_failure_after_the_first_rows_is_never_a_whole_answer() {
    let base = PostgresBase::demo();
    let gateway = serving(&base, "");
    // Only the last pair of numbers divides by zero.
    let mut failing = request(
        "1 / (А.Н + Б.Н - 598), Т.Наименование",
        "ГДЕ Т.Ссылка В (ВЫБРАТЬ ПЕРВЫЕ 1 Ссылка ИЗ Справочник.Товары)",
        300,
        "csv",
    );
    assert!(export(&gateway, &failing).is_err());
    (failing["format"], failing["limit"]) = ("table".into(), 100_000.into());
    gateway.refusal("data.query", failing, "query_failed");
}
