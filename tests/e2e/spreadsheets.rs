//! Results for a spreadsheet: references as text in CSV, workbooks, and the token as Power Query sends it.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use onegate_test_support::{Gateway, PostgresBase};
use reqwest::Method;
use serde_json::{Value, json};

use crate::limits::assert_refused;
use crate::onegate;

const STOCK: &str = "ВЫБРАТЬ ПЕРВЫЕ 1 Склад, ВидДвижения, Товар.ВидТовара КАК Вид, НЕОПРЕДЕЛЕНО КАК Нет \
                     ИЗ РегистрНакопления.ТоварыНаСкладах УПОРЯДОЧИТЬ ПО Период, Склад.Код, Товар.Код";

fn download(gateway: &Gateway, method: &str, request: Value) -> Vec<u8> {
    let response = gateway.post(&format!("/v1/{method}")).json(&request).send().unwrap();
    assert!(response.status().is_success(), "{}", response.text().unwrap());
    response.bytes().unwrap().into()
}

fn rows(workbook: Vec<u8>) -> Vec<Vec<Data>> {
    let mut workbook = Xlsx::new(Cursor::new(workbook)).unwrap();
    let name = workbook.sheet_names()[0].clone();
    assert!(workbook.worksheet_formula(&name).unwrap().is_empty());
    workbook.worksheet_range(&name).unwrap().rows().map(<[Data]>::to_vec).collect()
}

#[test]
fn csv_has_the_text_of_a_reference_and_its_id_on_request() {
    let gateway = onegate().demo().serve();
    let row = gateway.call("data.query", json!({ "text": STOCK }))["rows"][0].take();
    let [store, kind] = [0, 2].map(|column| ["text", "id"].map(|key| row[column][key].as_str().unwrap()));
    let csv = |format| String::from_utf8(download(&gateway, "data.query", json!({ "text": STOCK, "format": format })));
    assert_eq!(csv("csv").unwrap(), format!("Склад,ВидДвижения,Вид,Нет\r\n{},Приход,{},\r\n", store[0], kind[0]));
    let heading = "Склад,Склад.id,ВидДвижения,Вид,Вид.id,Нет";
    assert_eq!(csv("csv_ids").unwrap(), format!("{heading}\r\n{},Приход,{},\r\n", store.join(","), kind.join(",")));
    let sheet = rows(download(&gateway, "data.query", json!({ "text": STOCK, "format": "xlsx_ids" })));
    assert_eq!(sheet[1][..3], [store[0], store[1], "Приход"].map(|text| Data::String(text.into())));
}

#[test]
fn a_workbook_has_real_numbers_and_dates_and_its_text_stays_text() {
    let text = "ВЫБРАТЬ 1250.50, 1 / 4, 12345678901234567.89, ДАТАВРЕМЯ(2026, 7, 1, 9, 30, 0), ДАТАВРЕМЯ(1, 1, 1), \
                ДАТАВРЕМЯ(1812, 9, 7), ИСТИНА, \"=1+1\", \"007 <b>\"";
    let base = PostgresBase::demo();
    let launch =
        onegate().config(&format!("[bases.trade]\nsource = '{}'\n[queries.all]\ntext = '{text}'", base.reader_url()));
    let gateway = launch.serve();
    let direct = rows(download(&gateway, "data.query", json!({ "text": text, "format": "xlsx" })));
    let Data::DateTime(date) = &direct[1][3] else { panic!("{direct:?}") };
    assert_eq!(date.as_datetime().unwrap().to_string(), "2026-07-01 09:30:00");
    let string = |text: &str| Data::String(text.into());
    assert_eq!(direct[1][..3], [Data::Float(1250.5), Data::Float(0.25), string("12345678901234567.89")]);
    let rest = [Data::Empty, string("1812-09-07 00:00:00"), Data::Bool(true), string("=1+1"), string("007 <b>")];
    assert_eq!(direct[1][4..], rest);
    let sql = r#"SELECT "Период"::date FROM "РегистрНакопления"."Продажи" LIMIT 1"#;
    let days = rows(download(&gateway, "sql.query", json!({ "sql": sql, "format": "xlsx" })));
    assert!(matches!(days[1][0], Data::DateTime(_)), "{days:?}");

    assert_eq!(rows(gateway.get("/queries/all?format=xlsx").send().unwrap().bytes().unwrap().into()), direct);
    assert_eq!(rows(launch.call("data.query", json!({ "text": text, "format": "xlsx" })).stdout), direct);
    assert!(gateway.text("data_query", json!({ "text": text, "format": "xlsx" })).contains("over REST"));
}

#[test]
fn a_workbook_is_whole_or_an_error() {
    let base = PostgresBase::demo();
    let gateway = onegate().config(&format!("[bases.trade]\nsource = '{}'", base.reader_url())).serve();
    let many = json!({ "sql": "SELECT n, md5(n::text) FROM generate_series(1, 20000) n", "format": "xlsx" });
    let sheet = rows(download(&gateway, "sql.query", many));
    assert_eq!((sheet.len(), &sheet[20_000][0]), (20_001, &Data::Float(20_000.0)));
    let none = json!({ "sql": "SELECT 1 AS n WHERE false", "format": "xlsx" });
    assert_eq!(rows(download(&gateway, "sql.query", none)), [[Data::String("n".into())]]);

    let long = json!({ "sql": "SELECT $1::text", "params": ["я".repeat(32_768)], "format": "xlsx" });
    assert_refused(&gateway, "sql.query", long, "too_large", "32,767");
    let sql = "SELECT CASE WHEN n = 1048576 THEN n END FROM generate_series(1, 1048576) n";
    assert_refused(&gateway, "sql.query", json!({ "sql": sql, "format": "xlsx" }), "too_large", "1,048,576");
}

#[test]
fn the_token_is_taken_as_a_basic_password_and_never_asked_for_so() {
    let gateway = onegate().demo().serve();
    let send =
        |user, password| gateway.anonymous(Method::GET, "/v1/base.status").basic_auth(user, password).send().unwrap();
    for user in ["", "Бухгалтер"] {
        assert_eq!(send(user, Some(gateway.token())).status(), 200);
    }
    for refused in [send("board", Some("wrong")), send(gateway.token(), None)] {
        assert_eq!(refused.status(), 401);
        assert_eq!(refused.headers()["www-authenticate"], "Bearer");
    }
}
