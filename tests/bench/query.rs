//! How fast 1C queries are compiled and answered, on a file of over 1 GB and on PostgreSQL.

#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../e2e/query/compiler.rs"]
mod compiler;

use std::path::Path;
use std::time::Instant;

use onegate_query::{Engine, FullAccess};
use onegate_test_support::demo::{self, ColumnType, Infobase, PART_SIZE, Table, Value};
use onegate_test_support::onecd::{Format, Writer};
use onegate_test_support::{Options, PostgresBase};
use serde_json::json;

use crate::measure::{Report, onegate, peak_megabytes, scaled, timed};

const MOVEMENTS: usize = 1_000_000;
const ITEMS: usize = 1_000_000;
/// Attachments fill the file up, as they do in real bases.
const ATTACHED_MEGABYTES: usize = 1000;
const STOCK: &str = "AccumulationRegister.ТоварыНаСкладах";
const TYPICAL: &str = "ВЫБРАТЬ О.Товар, О.Товар.Артикул, СУММА(О.КоличествоОстаток * ЕСТЬNULL(Ц.Цена, 0)) КАК Сумма
    ИЗ РегистрНакопления.ТоварыНаСкладах.Остатки(&Дата, Склад.Наименование <> \"\") КАК О
    ЛЕВОЕ СОЕДИНЕНИЕ РегистрСведений.ЦеныТоваров.СрезПоследних(&Дата) КАК Ц ПО Ц.Товар = О.Товар
    ГДЕ О.Товар.ВидТовара = ЗНАЧЕНИЕ(Перечисление.ВидыТоваров.Товар) СГРУППИРОВАТЬ ПО О.Товар УПОРЯДОЧИТЬ ПО Сумма УБЫВ";

pub fn run(report: &mut Report) {
    let base = demo::build(&Options { extra_movements: scaled(MOVEMENTS), ..Options::default() });
    let (scratch, movements) = (onegate(), base.table_of(STOCK).unwrap().rows.len());
    let path = scratch.folder().join("1Cv8.1CD");
    write_file(&base, &path, scaled(ATTACHED_MEGABYTES));
    report.section(&format!("{movements} movements, in a file of {} MB", path.metadata().unwrap().len() / 1_000_000));
    file_base(&path, movements, report);
    compiling(&path, report);
    balance(&base, report);
    references(report);
}

fn write_file(base: &Infobase, path: &Path, megabytes: usize) {
    let mut writer = Writer::create(path, Format::CURRENT);
    writer.add_base(base, PART_SIZE);
    let row = vec![Value::from(&vec![7_u8; 1 << 20][..])];
    writer.add_table(&Table::new("_Attachments", [("_Data", ColumnType::Blob)]), std::iter::repeat_n(&row, megabytes));
    writer.finish();
}

fn file_base(path: &Path, movements: usize, report: &mut Report) {
    let start = Instant::now();
    let gateway = onegate().base(path).serve();
    gateway.call("metadata.list", json!({}));
    report.at_most("file: from the start to metadata, s", start.elapsed().as_secs_f64(), 2.0);
    let summed = |key: &str| {
        let text = format!("SELECT {key}, SUM(Стоимость), COUNT(*) FROM {STOCK} GROUP BY {key}");
        timed(3, || {
            let answer = gateway.call("data.query", json!({"text": text, "limit": 100_000}));
            assert_eq!(
                answer["rows"].as_array().unwrap().iter().map(|row| row[2].as_u64().unwrap()).sum::<u64>(),
                movements as u64
            );
        })
    };
    report.at_most("file: a sum of all movements by product, s", summed("Товар") / 1e3, 3.0);
    report.note("file: the same by the product's name, through a join, s", summed("Товар.Наименование") / 1e3);
    report.at_most("file: the gateway's peak memory, MB", peak_megabytes(&gateway), 300.0);
}

/// A reference's text costs a look-up in the catalog, which a plain name does not.
fn references(report: &mut Report) {
    let base = demo::build(&Options { extra_items: scaled(ITEMS), ..Options::default() });
    let (launch, rows) = (onegate(), scaled(ITEMS) / 10);
    let path = launch.folder().join("1Cv8.1CD");
    write_file(&base, &path, 0);
    let gateway = launch.base(&path).serve();
    let export = |text: String, rows: usize| {
        let csv = gateway.post("/v1/data.query").json(&json!({"text": text, "format": "csv"})).send().unwrap();
        assert!(csv.text().unwrap().lines().count() > rows);
    };
    let first = |field: &str| timed(3, || export(format!("ВЫБРАТЬ ПЕРВЫЕ {rows} {field} ИЗ Справочник.Товары"), rows));
    let [names, references] = ["Наименование", "Ссылка"].map(first);
    report.note(&format!("file: {rows} references among ten times as many items, ms"), references);
    report.at_most("the same, of their plain names", references / names, 30.0);
    let last = gateway.call("data.query", json!({"text": "ВЫБРАТЬ МАКСИМУМ(Ссылка) ИЗ Справочник.Товары"}));
    let one = json!({"text": "ВЫБРАТЬ Код ИЗ Справочник.Товары ГДЕ Ссылка = &С", "params": {"С": last["rows"][0][0]}});
    report.note("file: one item by its reference, ms", timed(21, || gateway.call("data.query", one.clone())));
    let all = || export("ВЫБРАТЬ Ссылка, Код ИЗ Справочник.Товары".into(), scaled(ITEMS));
    report.note("file: an export of all items with their references, s", timed(1, all) / 1e3);
    report.at_most("file: the gateway's peak memory after that, MB", peak_megabytes(&gateway), 300.0);
}

fn compiling(path: &Path, report: &mut Report) {
    let (compiler, params) = (compiler::Compiler::open(path), compiler::parameters(json!({"Дата": "2026-06-01"})));
    let mut tape = compiler.recorder();
    compiler
        .with(Engine::Embedded, &FullAccess, |base| onegate_query::explain(TYPICAL, &params, base, &mut tape))
        .unwrap();
    let milliseconds = timed(1001, || {
        tape.replayed = Some(Vec::new());
        compiler
            .with(Engine::Postgres, &FullAccess, |base| onegate_query::explain(TYPICAL, &params, base, &mut tape))
            .unwrap();
    });
    report.at_most("compiling a query of two virtual tables and three dots, ms", milliseconds, 1.0);
}

fn balance(base: &Infobase, report: &mut Report) {
    let postgres = PostgresBase::load(base, PART_SIZE);
    postgres.session().sql("ANALYZE");
    let gateway = onegate().base(postgres.reader_url()).serve();
    let totals = base.table_of(&format!("{STOCK}.Totals")).unwrap();
    let [warehouse, cost] = ["Склад", "Стоимость"].map(|field| &totals.columns[totals.position(field).unwrap()].name);
    let plain = |filter: &str| {
        let sql = format!("SELECT {warehouse}, sum({cost}) FROM {} {filter} GROUP BY 1 ORDER BY 1", totals.name);
        ("sql.query", json!({"sql": sql}))
    };
    let text = format!("SELECT Склад, СтоимостьBalance FROM {STOCK}.Balance ORDER BY Склад");
    let calls = [plain(""), plain("WHERE _period = '3999-11-01'"), ("data.query", json!({"text": text}))];
    let [_, stored, computed] =
        calls.clone().map(|(method, request)| gateway.call(method, request)["rows"][0][1].clone());
    assert_eq!(stored, computed);
    let [whole, current, ours] = calls.map(|(method, request)| timed(41, || gateway.call(method, request.clone())));
    report.note("PostgreSQL: the current balance, ms", ours);
    report.at_most("the same, of a plain sum over the totals table", ours / whole, 2.0);
    report.note("the same, of a plain sum over its current rows alone", ours / current);
}
