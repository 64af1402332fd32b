//! `data.query` through the agent.

use onegate_test_support::{Gateway, PostgresBase};
use serde_json::{Value, json};

use super::{FakeAgent, assert_says, launch, serve};

const ID: &str = "0b1c2d3e-0000-4000-8000-000000000001";

fn start() -> FakeAgent {
    let agent = FakeAgent::start();
    agent.answer(
        "query",
        json!({ "columns": [{ "name": "А", "types": ["boolean"] }], "rows": [[true]], "truncated": false }),
    );
    agent
}

fn via_agent(text: &str) -> Value {
    json!({ "text": text, "via": "agent" })
}

/// Each line is a query, after `+` if 1C may be sent it and `-` if not.
#[track_caller]
fn assert_verdicts(gateway: &Gateway, agent: &FakeAgent, cases: &str) {
    for (verdict, text) in cases.lines().filter_map(|line| line.trim().split_once(' ')) {
        let sent = agent.requests("query").len();
        match verdict {
            "+" => gateway.call("data.query", via_agent(text)),
            _ => gateway.refusal("data.query", via_agent(text), "policy_denied"),
        };
        assert_eq!(agent.requests("query").len() > sent, verdict == "+", "{text}");
    }
}

#[test]
fn parameters_and_cells_keep_their_types_and_digits() {
    let agent = start();
    let typed = |name: &str, value: &str, text: &str| json!({ "type": name, "value": value, "text": text });
    let lines = json!({ "columns": [{ "name": "Н", "types": ["decimal"] }], "rows": [[typed("decimal", "1",
            "1")]], "truncated": false });
    let row = json!([
        typed("decimal", "12345678901234567890.10", ""), typed("dateTime", "2026-01-31T23:59:59", ""),
        typed("CatalogRef.Товары", ID, "Гвозди"), typed("CatalogRef.Сотрудники", ID, "Петров"),
        typed("EnumRef.Ставки", "БезНДС", "Без НДС"), null, { "type": "Undefined" }, { "type": "ValueStorage" }, lines,
    ]);
    let columns: Vec<_> =
        (0..9).map(|index| json!({ "name": format!("К{index}"), "types": ["decimal", "Null"] })).collect();
    agent.answer("query", json!({ "columns": columns, "rows": [row], "truncated": true }));
    let gateway = serve(&agent, "sql.deny_tables = ['Catalog.Сотрудники']");
    let params = r#"{"Сумма": 0.10000000000000000001, "&Дата": "2026-01-31", "Текст": "а\" ИЛИ 1", "Пусто": null,
        "Список": [{"type": "Справочник.товары", "id": "ID"}, {"type": "EnumRef.Ставки", "name": "БезНДС"}]}"#;
    let params: Value = serde_json::from_str(&params.replace("ID", ID)).unwrap();

    // With no database, the agent is the only way, so `via` is not needed.
    let answer = gateway.call("data.query", json!({ "text": "ВЫБРАТЬ\r\n&Сумма", "params": params, "limit": 1 }));
    let cells = answer["rows"][0].as_array().unwrap();
    let rate = gateway.call("metadata.view", json!({ "at": "Enum.Ставки.EnumValue.БезНДС" }))["uuid"].take();
    assert_eq!(cells[0].to_string(), "12345678901234567890.1");
    let expected = json!([
        "2026-01-31T23:59:59", { "type": "CatalogRef.Товары", "id": ID, "text": "Гвозди" },
        { "type": "CatalogRef.Сотрудники", "id": ID, "text": null },
        { "type": "EnumRef.Ставки", "id": rate, "name": "БезНДС", "text": "Без НДС" },
        null, { "type": "Undefined" }, { "type": "ValueStorage" }, [{ "Н": 1 }],
    ]);
    assert_eq!(json!(cells[1..]), expected);
    assert_eq!(
        (&answer["columns"][0]["type"], &answer["truncated"], &answer["via"]),
        (&json!("Number"), &json!(true), &json!("agent"))
    );
    let sent = json!({ "text": "ВЫБРАТЬ\n&Сумма", "limit": 1, "params": [
        { "name": "Сумма", "value": { "type": "decimal", "value": "0.10000000000000000001" } },
        { "name": "Дата", "value": { "type": "dateTime", "value": "2026-01-31T00:00:00" } },
        { "name": "Текст", "value": "а\" ИЛИ 1" },
        { "name": "Пусто", "value": null },
        { "name": "Список", "value": [{ "type": "CatalogRef.Товары",
                "value": ID }, { "type": "EnumRef.Ставки", "value": "БезНДС" }] },
    ]});
    assert_eq!(agent.requests("query"), [sent]);

    gateway.refusal("data.query", json!({ "text": "ВЫБРАТЬ 1", "format": "csv" }), "too_large");
    for unfit in [
        json!(ID),
        json!("2026-01-31T10:00:00Z"),
        json!([{ "Колонка": 1 }]),
        json!({ "type": "CatalogRef.Нет", "id": ID }),
    ] {
        gateway.refusal("data.query", json!({ "text": "ВЫБРАТЬ &П", "params": { "П": unfit } }), "invalid_request");
    }
    agent.answer("query", json!({ "failure": { "code": "query_failed", "message": "Недостаточно прав" } }));
    assert_says(&gateway.refusal("data.query", via_agent("ВЫБРАТЬ 1"), "query_failed"), "Недостаточно прав");
}

#[test]
fn a_denied_object_is_not_reached_by_any_route() {
    let cases = "
        + ВЫБРАТЬ Т.Ссылка, Т.Менеджер, Т.Родитель.Наименование ИЗ Справочник.Товары КАК Т
        + ВЫБРАТЬ * ИЗ Документ.РеализацияТоваров ГДЕ Товары.Товар.Артикул = \"Сотрудники\" // Справочник.Сотрудники
        + ВЫБРАТЬ Т.Ссылка КАК С ПОМЕСТИТЬ ВТ ИЗ Справочник.Товары КАК Т; ВЫБРАТЬ ВТ.С.Наименование ИЗ ВТ КАК ВТ
        + ВЫБРАТЬ Т.Менеджер, Т.Наименование ПОМЕСТИТЬ ВТ ИЗ Справочник.Товары КАК Т; ВЫБРАТЬ ВТ.Наименование ИЗ ВТ
        - select Оклад from catalog . СОТРУДНИКИ
        - ВЫБРАТЬ 1 ГДЕ 1 В (ВЫБРАТЬ 1 ОБЪЕДИНИТЬ ВЫБРАТЬ 2 ИЗ Справочник.Сотрудники.Изменения)
        - ВЫБРАТЬ Менеджер.Оклад ИЗ Справочник.Товары
        - SELECT Catalog.Товары.Parent.Менеджер.Description FROM Catalog.Товары
        - ВЫБРАТЬ Т.Менеджер.* ИЗ Справочник.Товары КАК Т
        - ВЫБРАТЬ ПРЕДСТАВЛЕНИЕ(ЕСТЬNULL(Менеджер, 0)) ИЗ Справочник.Товары
        - ВЫБРАТЬ Д.Товары.(Товар.Менеджер.Оклад) ИЗ Документ.РеализацияТоваров КАК Д
        - ВЫБРАТЬ С.Ссылка.Ответственный.Оклад ИЗ Документ.РеализацияТоваров.Товары КАК С
        - ВЫБРАТЬ ВЫРАЗИТЬ(&П КАК Справочник.Сотрудники).Оклад
        - ВЫБРАТЬ Менеджер КАК М ИЗ Справочник.Товары УПОРЯДОЧИТЬ ПО М.Оклад
        - ВЫБРАТЬ Менеджер КАК М ИЗ Справочник.Товары ИТОГИ ПО М ИЕРАРХИЯ
        - ВЫБРАТЬ П.П.Оклад ИЗ (ВЫБРАТЬ ВЫБОР КОГДА ИСТИНА ТОГДА Менеджер КОНЕЦ КАК П ИЗ Справочник.Товары) КАК П
        - ВЫБРАТЬ * ПОМЕСТИТЬ ВТ ИЗ Справочник.Товары; ВЫБРАТЬ 1 ИЗ ВТ ГДЕ Менеджер.Оклад > 5
        - ВЫБРАТЬ 1 ИЗ Справочник.Товары А ЛЕВОЕ СОЕДИНЕНИЕ Справочник.Товары Б ПО Б.Менеджер.Оклад > 5
        - ВЫБРАТЬ 1 ИЗ Справочник.Товары Т ГДЕ 1 В (ВЫБРАТЬ 1 ГДЕ Т.Менеджер.Оклад > 5)";
    for rule in ["Справочник.Сотрудники", "_reference13"] {
        let agent = start();
        let gateway = serve(&agent, &format!("sql.deny_tables = ['{rule}']"));
        assert_verdicts(&gateway, &agent, cases);
        let params = json!({ "П": { "type": "CatalogRef.Сотрудники", "id": ID } });
        let text = "ВЫБРАТЬ Т.С.Оклад ИЗ (ВЫБРАТЬ &П КАК С) КАК Т";
        gateway.refusal("data.query", json!({ "text": text, "params": params }), "policy_denied");
        gateway.refusal("data.query", via_agent("ВЫБРАТЬ 1 // \r\"\nИЗ Справочник.Сотрудники //\""), "invalid_request");
        gateway.refusal("data.query", via_agent("ВЫБРАТЬ 1 ИЗ Справочник.Неизвестный"), "not_found");
        let misspelled = gateway.refusal("data.query", via_agent("ВЫБРАТЬ 1 ИЗ Справочник.Тавары"), "not_found");
        assert_eq!(misspelled["nearest"], json!(["Товары"]));
        gateway.refusal("data.query", via_agent("УДАЛИТЬ ВСЕ"), "syntax_error");
    }
}

#[test]
fn beside_a_database_only_via_goes_to_the_agent_and_secrets_stay_hidden() {
    let (agent, base) = (start(), PostgresBase::demo());
    let gateway = launch().base(base.reader_url()).args(["--agent", &agent.url()]).serve();
    assert_eq!(gateway.call("data.query", json!({ "text": "ВЫБРАТЬ 7" }))["rows"], json!([[7]]));
    assert!(agent.state().requests.is_empty());
    let cases = "
        + ВЫБРАТЬ Наименование ИЗ Справочник.УчетныеЗаписиОбмена
        + ВЫБРАТЬ Товар.Код, КоличествоОстаток ИЗ РегистрНакопления.ТоварыНаСкладах.Остатки(&Д, Склад.Код = 1)
        - ВЫБРАТЬ * ИЗ Справочник.УчетныеЗаписиОбмена
        - ВЫБРАТЬ 1 ИЗ Справочник.УчетныеЗаписиОбмена ГДЕ Пароль ПОДОБНО \"а%\"
        - ВЫБРАТЬ Значение ИЗ Константа.ПарольПочты
        - ВЫБРАТЬ К.ПарольПочты ИЗ Константы КАК К
        - ВЫБРАТЬ * ИЗ Константы
        - ВЫБРАТЬ 1 ИЗ РегистрСведений.БезопасноеХранилищеДанных";
    assert_verdicts(&gateway, &agent, cases);
    let mut explain = via_agent("ВЫБРАТЬ 1");
    explain["explain"] = true.into();
    gateway.refusal("data.query", explain, "invalid_request");
}

#[test]
fn a_query_that_timed_out_keeps_its_lane_and_metadata_has_another() {
    let agent = start();
    agent.state().holds_queries = true;
    let gateway = serve(&agent, "query_timeout_seconds = 1");
    for _ in 0..2 {
        gateway.refusal("data.query", via_agent("ВЫБРАТЬ 1"), "timeout");
    }
    assert_eq!(agent.requests("query").len(), 1);
    assert_eq!(gateway.call("metadata.list", json!({}))["freshness"].get("unconfirmed"), None);
    agent.state().holds_queries = false;
    crate::eventually("queries run again", || gateway.raw("data.query", via_agent("ВЫБРАТЬ 1")).0 == 200);
}

#[test]
fn a_query_too_long_to_check_against_the_rules_is_not_sent() {
    let agent = start();
    let tables: Vec<_> = (0..120).map(|number| format!("Справочник.Товары КАК Т{number}")).collect();
    let one = format!("ВЫБРАТЬ {} ИЗ {}", ["Код"; 1400].join(", "), tables.join(", "));
    let request = via_agent(&[one.as_str(); 3].join("; "));
    crate::limits::assert_refused(&serve(&agent, ""), "data.query", request, "too_large", "too many tables");
    assert!(agent.requests("query").is_empty());
}

#[test]
fn the_agent_and_the_database_spell_a_cell_alike() {
    let (agent, base) = (start(), PostgresBase::demo());
    let gateway = launch().base(base.reader_url()).args(["--agent", &agent.url()]).serve();
    let text = "ВЫБРАТЬ ВЫРАЗИТЬ(120.5 КАК ЧИСЛО(15, 2)) КАК Ч, ДАТАВРЕМЯ(2026, 1, 31) КАК Д, \
                ЗНАЧЕНИЕ(Перечисление.ВидыТоваров.Услуга) КАК П, ЗНАЧЕНИЕ(Перечисление.ВидыТоваров.ПустаяСсылка) КАК Н, \
                ЗНАЧЕНИЕ(ВидСчета.АктивноПассивный) КАК В, ТИП(Дата) КАК Т, &Удаленный КАК У";
    let params = json!({ "Удаленный": { "type": "CatalogRef.Товары", "id": ID } });
    let cells = [
        ("decimal", "120.5", "120,5"),
        ("dateTime", "2026-01-31T00:00:00", "31.01.2026 0:00:00"),
        ("EnumRef.ВидыТоваров", "Услуга", "Услуга"),
        ("EnumRef.ВидыТоваров", "", ""),
        ("AccountType", "ActivePassive", "Активный/Пассивный"),
        ("Type", "dateTime", "Дата"),
        ("CatalogRef.Товары", ID, "<Объект не найден> (12:80000000000000014000000001b1c2d3e)"),
    ];
    let column = |(name, (kind, ..)): (char, (&str, &str, &str))| json!({ "name": name, "types": ["Null", kind] });
    let columns: Vec<_> = "ЧДПНВТУ".chars().zip(cells).map(column).collect();
    let row = cells.map(|(kind, value, text)| json!({ "type": kind, "value": value, "text": text }));
    agent.answer("query", json!({ "columns": columns, "rows": [row], "truncated": false }));
    let answer = |via: &str, format: &str| {
        let request = json!({ "text": text, "params": params, "via": via, "format": format });
        let body = gateway.post("/v1/data.query").json(&request).send().unwrap().error_for_status().unwrap().text();
        body.unwrap().split(r#","truncated""#).next().unwrap().to_owned()
    };
    for format in ["table", "csv"] {
        assert_eq!(answer("agent", format), answer("database", format));
    }

    // What one route gives, the other takes.
    let mut service = gateway.call("data.query", json!({ "text": text, "params": params }))["rows"][0][2].take();
    service.as_object_mut().unwrap().remove("name");
    gateway.call("data.query", json!({ "text": "ВЫБРАТЬ &П", "params": { "П": service }, "via": "agent" }));
    let sent = agent.requests("query").pop().unwrap();
    assert_eq!(sent["params"][0]["value"], json!({ "type": "EnumRef.ВидыТоваров", "value": "Услуга" }));
}

#[test]
fn a_named_querys_string_reaches_the_agent_as_a_string() {
    let agent = start();
    let gateway = serve(&agent, "[queries.echo]\ntext = 'ВЫБРАТЬ &С'\nparams = [{ name = 'С', type = 'String' }]");
    for text in ["2026-01-31", ID] {
        gateway.call("queries.run", json!({ "name": "echo", "params": { "С": text } }));
        assert_eq!(agent.requests("query").pop().unwrap()["params"][0]["value"], text);
    }
}
