//! Parameters, limits, formats and `explain`.

use serde_json::{Value, json};

use super::Twins;

#[test]
fn parameters_are_typed_by_their_place() {
    let twins = Twins::start();
    let hammer =
        twins.answer(r#"ВЫБРАТЬ Ссылка ИЗ Справочник.Товары ГДЕ Артикул = "РИ-001""#, json!({}))["rows"][0][0].clone();
    let goods = |condition: &str, value: Value| {
        twins.with(&format!("ВЫБРАТЬ Код ИЗ Справочник.Товары ГДЕ {condition}"), json!({"п": value}))
    };
    assert_eq!(goods("Ссылка = &П", hammer.clone()), ["000000008"]);
    assert_eq!(goods("&П = Ссылка", hammer["id"].clone()), ["000000008"]);
    assert_eq!(goods("Ссылка В (&П)", json!([hammer["id"], hammer])), ["000000008"]);
    assert_eq!(goods("Ссылка В (&П)", json!([])), [""; 0]);
    assert_eq!(goods("ВидТовара = &П", json!("Услуга")), ["000000002"]);
    assert_eq!(goods(r#"Наименование ПОДОБНО "%" + &П + "%""#, json!("ШЕСТЕРЁНКА")), ["000000016"]);
    assert_eq!(goods("Наименование = &П", json!("'; DROP TABLE config; --")), [""; 0]);

    // The field has two types, so the id is looked for in both.
    let details = "ВЫБРАТЬ КОЛИЧЕСТВО(*) ИЗ РегистрСведений.ДополнительныеСведения ГДЕ Объект = &О ИЛИ Значение = &З";
    assert_eq!(twins.with(details, json!({"О": hammer["id"], "З": "2024-02-29"})), ["5"]);
    assert_eq!(twins.with(details, json!({"О": null, "З": {"type": "Undefined"}})), ["1"]);
    let exact = serde_json::from_str(r#"{"Ч": 12345678901234567890.123456789}"#).unwrap();
    assert_eq!(twins.with("ВЫБРАТЬ &Ч + 1", exact), ["12345678901234567891.123456789"]);
}

#[test]
fn an_answer_can_come_back_as_a_table() {
    let twins = Twins::start();
    let earlier = twins.answer("ВЫБРАТЬ Свойство, Значение ИЗ РегистрСведений.ДополнительныеСведения", json!({}));
    let joined = "ВЫБРАТЬ * ПОМЕСТИТЬ ВТ ИЗ &Т КАК Т; ВЫБРАТЬ КОЛИЧЕСТВО(*) ИЗ ВТ СОЕДИНЕНИЕ РегистрСведений.ДополнительныеСведения КАК С \
                  ПО ВТ.Свойство = С.Свойство И ВТ.Значение = С.Значение";
    assert_eq!(twins.with(joined, json!({"Т": earlier})), ["9"]);
    assert_eq!(twins.with(joined, json!({"Т": {"columns": earlier["columns"], "rows": []}})), ["0"]);
    let objects = json!([{"Свойство": "цвет", "Значение": "синий"}, {"Свойство": "Хрупкий", "Значение": true}]);
    assert_eq!(twins.with(joined, json!({"Т": objects})), ["1"]);
}

#[test]
fn a_parameter_that_does_not_fit_is_named() {
    let twins = Twins::start();
    for (condition, value, says) in [
        ("Дата > &П", json!("31.01.2026"), "not a date"),
        ("Дата > &П", json!("2026-01-31T00:00:00Z"), "not a date"),
        ("Склад = &П", json!("Основной склад"), "CatalogRef.Склады is compared with String"),
        ("Склад = &П", json!([1]), "inside В"),
        ("Склад = &П", json!({"type": "CatalogRef.Нет", "id": uuid::Uuid::nil()}), "no reference type"),
        ("Склад = &П", json!({"type": "CatalogRef.Склады", "id": ""}), "not a UUID"),
        ("СуммаДокумента > &П", serde_json::from_str("1e999").unwrap(), "38 digits"),
        ("Склад = &Другой", json!(1), "&Другой has no value"),
    ] {
        let error = twins.refusal(
            &format!("ВЫБРАТЬ 1 ИЗ Документ.РеализацияТоваров ГДЕ {condition}"),
            json!({"П": value}),
            "invalid_request",
        );
        assert!(error["message"].as_str().unwrap().contains(says), "{error}");
    }
}

#[test]
fn limits_formats_and_explain_work_on_the_demo() {
    let gateway = crate::onegate().demo().serve();
    let text = "ВЫБРАТЬ Наименование, Код ИЗ Справочник.ЕдиницыИзмерения ГДЕ Наименование <> &Н УПОРЯДОЧИТЬ ПО Код";
    let request = |more: Value| {
        let mut request = json!({"text": text, "params": {"Н": "тайна"}});
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        request
    };
    let cut = gateway.call("data.query", request(json!({"limit": 2, "format": "objects"})));
    assert_eq!((&cut["rows"][1], &cut["truncated"]), (&json!({"Наименование": "упак", "Код": 778}), &json!(true)));
    assert_eq!(gateway.call("data.query", request(json!({"limit": 3})))["truncated"], false);
    let csv = gateway.post("/v1/data.query").json(&request(json!({"format": "csv"}))).send().unwrap().text().unwrap();
    assert_eq!(csv.lines().skip(1).collect::<Vec<_>>(), ["кг,166", "упак,778", "шт,796"]);

    let explained = gateway.call("data.query", request(json!({"explain": true})));
    let sql = explained["sql"].as_str().unwrap();
    assert!(sql.contains("_description") && !sql.contains("тайна"), "{sql}");
    let rerun = gateway.call("sql.query", json!({"sql": sql, "params": explained["params"]}));
    assert_eq!(rerun["rows"], json!([["кг", 166], ["упак", 778], ["шт", 796]]));
}

#[test]
fn an_export_keeps_its_notes_at_every_door() {
    let launch = crate::onegate().demo();
    let gateway = launch.serve();
    let text = "ВЫБРАТЬ РАЗРЕШЕННЫЕ * ИЗ Справочник.УчетныеЗаписиОбмена";
    let notes = gateway.call("data.query", json!({"text": text}))["notes"].take();
    assert!(notes.to_string().contains("`*` leaves out Пароль"), "{notes}");
    for format in ["csv", "ndjson"] {
        let request = json!({"text": text, "format": format});
        let response = gateway.post("/v1/data.query").json(&request).send().unwrap();
        let header = response.headers()["onegate-notes"].to_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(header).unwrap(), notes);
        assert_eq!(gateway.tool("data_query", request.clone())["structuredContent"]["notes"], notes);
        assert_eq!(launch.call("data.query", request).stderr, format!("notes: {notes}\n").into_bytes());
    }
}

#[test]
fn a_number_has_one_spelling_on_every_engine() {
    let twins = Twins::start();
    let text = "ВЫБРАТЬ ЕСТЬNULL(СУММА(СуммаДокумента), 0), ВЫБОР КОГДА КОЛИЧЕСТВО(*) = 0 ТОГДА 5 ИНАЧЕ 1.25 КОНЕЦ, \
                1.50 * 2, 1 / 4 ИЗ Документ.РеализацияТоваров ГДЕ СуммаДокумента < -1000000000";
    for (_, answer) in twins.both("data.query", &json!({"text": text})) {
        assert_eq!(answer["rows"].to_string(), "[[0,5,3,0.25]]", "{answer}");
    }
}
