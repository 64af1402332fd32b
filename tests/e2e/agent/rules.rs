//! A token's rules on queries that 1C itself runs, and on the event log.

use onegate_test_support::{Gateway, PostgresBase};
use serde_json::{Value, json};

use super::{FakeAgent, launch, serve};

const ID: &str = "0b1c2d3e-0000-4000-8000-000000000001";

fn answer(agent: &FakeAgent, row: Value) {
    let column = |index| json!({ "name": format!("К{index}"), "types": ["string"] });
    let columns: Vec<_> = (0..row.as_array().unwrap().len()).map(column).collect();
    agent.answer("query", json!({ "columns": columns, "rows": [row], "truncated": false }));
}

fn query(gateway: &Gateway, token: &str, text: &str) -> Value {
    gateway.raw_as(token, "data.query", json!({ "text": text, "via": "agent" })).1
}

#[test]
fn masked_fields_get_the_same_substitutes_as_from_the_database() {
    let (agent, base) = (FakeAgent::start(), PostgresBase::demo());
    let gateway = launch().base(base.reader_url()).args(["--agent", &agent.url()]).serve();
    let options = ["--scopes", "data", "--personal-data", "mask", "--mask", "Catalog.Сотрудники.Attribute.Оклад"];
    let token = gateway.launch().named_token("bot", &options);
    let text = "ВЫБРАТЬ ПЕРВЫЕ 1 С.Телефон, Оклад КАК О, Должность ИЗ Справочник.Сотрудники КАК С УПОРЯДОЧИТЬ ПО Код";
    let plain = gateway.call("data.query", json!({ "text": text }))["rows"][0].take();
    answer(&agent, json!([plain[0], { "type": "decimal", "value": plain[1].to_string() }, plain[2]]));
    let (from_agent, from_database) =
        (query(&gateway, &token, text), gateway.raw_as(&token, "data.query", json!({ "text": text })).1);
    assert_eq!(from_agent["rows"], from_database["rows"]);
    assert_eq!([0, 1, 2].map(|index| from_agent["rows"][0][index] == plain[index]), [false, false, true]);

    let sent = agent.requests("query").len();
    let refused = r#"ВЫБРАТЬ 1 ИЗ Справочник.Сотрудники ГДЕ Телефон ПОДОБНО "+7%"
        ВЫБРАТЬ Телефон ИЗ Справочник.Сотрудники ГДЕ Телефон > "5"
        ВЫБРАТЬ * ИЗ Справочник.Сотрудники
        ВЫБРАТЬ КонтактныеЛица ИЗ Справочник.Контрагенты
        ВЫБРАТЬ ЛЕВ(Ответственный.Паспорт, 4) ИЗ Справочник.Склады
        ВЫБРАТЬ РАЗЛИЧНЫЕ Оклад ИЗ Справочник.Сотрудники
        ВЫБРАТЬ Оклад КАК О ИЗ Справочник.Сотрудники УПОРЯДОЧИТЬ ПО О
        ВЫБРАТЬ Оклад КАК О ИЗ Справочник.Сотрудники УПОРЯДОЧИТЬ ПО 1
        ВЫБРАТЬ Ответственный ИЗ Справочник.Склады АВТОУПОРЯДОЧИВАНИЕ
        ВЫБРАТЬ Оклад КАК О ИЗ Справочник.Сотрудники АВТОУПОРЯДОЧИВАНИЕ
        ВЫБРАТЬ Оклад КАК О ИЗ Справочник.Сотрудники ИТОГИ СУММА(О) ПО ОБЩИЕ
        ВЫБРАТЬ Ответственный.Оклад ИЗ Справочник.Склады УПОРЯДОЧИТЬ ПО ОтветственныйОклад
        ВЫБРАТЬ Оклад ИЗ Справочник.Сотрудники ОБЪЕДИНИТЬ ВСЕ ВЫБРАТЬ 50000
        ВЫБРАТЬ Т.Оклад ИЗ (ВЫБРАТЬ Оклад ИЗ Справочник.Сотрудники) КАК Т
        ВЫБРАТЬ Оклад ПОМЕСТИТЬ ВТ ИЗ Справочник.Сотрудники; ВЫБРАТЬ Оклад ИЗ ВТ
        ВЫБРАТЬ Товар ИЗ РегистрНакопления.Продажи.Обороты(, , , Контрагент.ИНН > "5")
        ВЫБРАТЬ ПРЕДСТАВЛЕНИЕ(Ответственный) ИЗ Справочник.Склады"#;
    for text in refused.lines() {
        assert_eq!(query(&gateway, &token, text)["error"]["code"], "policy_denied", "{text}");
    }
    assert_eq!(agent.requests("query").len(), sent);

    // 1C could take the name for the subquery's column, and a literal's substitute would be a dictionary.
    answer(&agent, json!(["+7 (000) 555-09-01"]));
    let text = r#"ВЫБРАТЬ Ответственный.Телефон ИЗ Справочник.Склады, (ВЫБРАТЬ "1" КАК Телефон) КАК Ответственный"#;
    assert_eq!(query(&gateway, &token, text)["rows"], json!([["***"]]));
    let merged = "ВЫБРАТЬ КонтактныеЛица.ФИО, КонтактныеЛица.Телефон ИЗ Справочник.Контрагенты";
    assert_eq!(query(&gateway, &token, merged)["error"]["code"], "policy_denied");
}

#[test]
fn on_a_base_with_only_an_agent_rules_hold_in_references_and_events() {
    let agent = FakeAgent::start();
    let gateway = serve(&agent, "");
    let token = gateway
        .launch()
        .named_token("bot", &["--scopes", "data", "--personal-data", "show", "--deny", "Справочник.Сотрудники"]);
    let reference = |name: &str, text: &str| json!({ "type": format!("CatalogRef.{name}"), "value": ID, "text": text });
    answer(&agent, json!([reference("Товары", "Гвозди"), reference("Сотрудники", "Петров")]));
    let row = query(&gateway, &token, "ВЫБРАТЬ Ссылка, Менеджер ИЗ Справочник.Товары")["rows"][0].take();
    assert_eq!([&row[0]["text"], &row[1]["text"]], [&json!("Гвозди"), &Value::Null]);
    assert_eq!(
        query(&gateway, &token, "ВЫБРАТЬ Менеджер.Оклад ИЗ Справочник.Товары")["error"]["code"],
        "policy_denied"
    );

    let event = |object: &str, data: &str| {
        json!({ "at": "2026-01-31T10:00:00", "level": "information", "event": "_$Data$_.Update", "user": "Анна",
                "metadata": [object], "data": data, "comment": data })
    };
    let events = [event("Справочник.Товары", "Гвозди"), event("Справочник.Сотрудники", "Петров")];
    agent.answer("events", json!({ "since": "2026-01-31T00:00:00", "events": events, "truncated": false }));
    let listed = gateway.raw_as(&token, "events.list", json!({})).1.to_string();
    assert!(listed.contains("Гвозди") && listed.contains("Анна") && !listed.contains("Петров"), "{listed}");

    let masked = gateway.launch().named_token("assistant", &["--scopes", "data"]);
    let mut events = Vec::from(events);
    events.push(json!({ "at": "2026-01-31T10:00:00", "level": "error", "event": "_$Session$_.Authentication",
                        "user": "Анна", "metadata": [], "data": "Имя: Анна", "comment": "Анна: нет лицензии" }));
    agent.answer("events", json!({ "since": "2026-01-31T00:00:00", "events": events, "truncated": false }));
    let listed = gateway.raw_as(&masked, "events.list", json!({})).1.to_string();
    let words = ["Гвозди", "нет лицензии", "--personal-data show", "Петров", "Анна"];
    assert_eq!(words.map(|word| listed.contains(word)), [true, true, true, false, false], "{listed}");
    assert_eq!(gateway.raw_as(&masked, "events.list", json!({ "user": "Анна" })).1["error"]["code"], "policy_denied");
    let answer = query(&gateway, &masked, "ВЫБРАТЬ Ссылка, Менеджер ИЗ Справочник.Товары");
    assert_eq!(answer["rows"][0][0]["text"], "Гвозди");
    assert!(answer["rows"][0][1]["text"].as_str().unwrap().starts_with("***") && answer["notes"].is_array());
}
