//! Virtual tables of information and accumulation registers, against sums over the demo's own movements.

use std::collections::BTreeMap;

use onegate_metadata::StorageMap;
use onegate_query::{Engine, FullAccess};
use onegate_test_support::demo::{self, Value as Stored};
use serde_json::json;

use super::compiler::Compiler;
use super::{Record, Twins, all_kinds, decimal, summed};

const STOCK: &str = "РегистрНакопления.ТоварыНаСкладах";

fn movements(twins: &Twins) -> Vec<Record<'_>> {
    let all = twins.records("AccumulationRegister.ТоварыНаСкладах");
    assert!(all.iter().any(|record| !record.is("Active")));
    all.into_iter().filter(|record| record.is("Active")).collect()
}

fn signed(record: &Record, resource: &str) -> i64 {
    record.units(resource) * (1 - 2 * record.units("RecordType"))
}

fn product(twins: &Twins, record: &Record) -> String {
    twins.name_of("Catalog.Товары", "Description", record.get("Товар"))
}

fn balances(twins: &Twins, counts: impl Fn(&Record) -> bool) -> Vec<String> {
    let counted = movements(twins).into_iter().filter(counts);
    summed(
        counted.map(|each| (product(twins, &each), [signed(&each, "Количество"), signed(&each, "Стоимость")])),
        [3, 2],
    )
}

fn balances_at(twins: &Twins, moment: serde_json::Value) -> Vec<String> {
    twins.with(
        &format!("ВЫБРАТЬ Товар, КоличествоОстаток, СтоимостьОстаток ИЗ {STOCK}.Остатки(&Д)"),
        json!({"Д": moment}),
    )
}

#[test]
fn a_balance_excludes_its_moment_unless_a_boundary_includes_it() {
    let twins = Twins::start();
    for omitted in [json!(null), json!("0001-01-01"), json!({"type": "Undefined"})] {
        assert_eq!(balances_at(&twins, omitted), balances(&twins, |_| true));
    }
    let moment = movements(&twins)[200].text("Period");
    let (before, through) =
        (balances(&twins, |each| each.text("Period") < moment), balances(&twins, |each| each.text("Period") <= moment));
    assert_ne!(before, through);
    assert_eq!(balances_at(&twins, json!(moment)), before);
    assert_eq!(balances_at(&twins, json!({"type": "Boundary", "value": moment, "including": true})), through);

    // Two documents share this second.
    let position =
        |each: &Record| (each.text("Period"), each.get("_RecorderTRef").clone(), each.get("_RecorderRRef").clone());
    let first = movements(&twins).iter().filter(|each| each.text("Period") == moment).map(position).min().unwrap();
    let with_first = balances(&twins, |each| position(each) <= first);
    assert!(with_first != before && with_first != through);
    let points = format!("ВЫБРАТЬ РАЗЛИЧНЫЕ МоментВремени ИЗ {STOCK} ГДЕ Период = &Д УПОРЯДОЧИТЬ ПО МоментВремени");
    let points = &twins.answer(&points, json!({"Д": moment}))["rows"];
    assert_eq!(balances_at(&twins, points[0][0].clone()), before);
    assert_eq!(balances_at(&twins, json!({"type": "Boundary", "value": points[0][0], "including": true})), with_first);
    assert_eq!(balances_at(&twins, points[1][0].clone()), with_first);
}

#[test]
fn balances_start_from_the_totals_only_while_those_are_kept() {
    let with_emptied_totals = |kept: bool| {
        let mut base = demo::build(&all_kinds());
        for table in &mut base.tables {
            if table.name.starts_with("_AccumRgT") {
                table.rows.clear();
            } else if let (true, Some(flag)) = (table.name.starts_with("_AccumRgOpt"), table.position("_ActualPeriod"))
            {
                table.rows.iter_mut().for_each(|row| row[flag] = Stored::Boolean(kept));
            }
        }
        Twins::of(base, "")
    };
    assert_eq!(balances_at(&with_emptied_totals(true), json!(null)), [""; 0]);
    let twins = with_emptied_totals(false);
    assert_eq!(
        balances_at(&twins, json!("2026-07-01")),
        balances(&twins, |each| each.text("Period").as_str() < "2026-07")
    );
}

#[test]
fn a_condition_filters_before_dimensions_are_summed_away() {
    let twins = Twins::start();
    let text = format!(
        "ВЫБРАТЬ Ссылка ПОМЕСТИТЬ Склады ИЗ Справочник.Склады ГДЕ НЕ Предопределенный; ВЫБРАТЬ О.Товар, О.КоличествоОстаток, О.СтоимостьОстаток \
         ИЗ {STOCK}.Остатки(ДАТАВРЕМЯ(2026, 9, 1), Склад В (ВЫБРАТЬ Ссылка ИЗ Склады) И Товар.Наименование ПОДОБНО \"%о%\") КАК О"
    );
    let counts = |each: &Record| {
        let in_shop = twins.name_of("Catalog.Склады", "Description", each.get("Склад")) == "Торговый зал";
        in_shop && each.text("Period").as_str() < "2026-09" && product(&twins, each).to_lowercase().contains('о')
    };
    assert_eq!(twins.rows(&text), balances(&twins, counts));
}

#[test]
fn turnovers_include_both_ends_and_split_by_periods() {
    let twins = Twins::start();
    let all = movements(&twins);
    let mut periods: Vec<String> = all.iter().map(|each| each.text("Period")).collect();
    periods.sort();
    let (begin, end) = (&periods[100], &periods[400]);
    let within = all.iter().filter(|each| (begin..=end).contains(&&each.text("Period")));
    let by_month = within.map(|each| {
        let (amount, month) = (signed(each, "Стоимость"), format!("{}-01T00:00:00", &each.text("Period")[..7]));
        (month, if each.units("RecordType") == 0 { [amount, 0, amount] } else { [0, -amount, amount] })
    });
    let (expected, params) = (summed(by_month, [2; 3]), json!({"Н": begin, "К": end}));
    let figures = "СтоимостьПриход, СтоимостьРасход, СтоимостьОборот";
    assert_eq!(
        twins.with(&format!("ВЫБРАТЬ Период, {figures} ИЗ {STOCK}.Обороты(&Н, &К, Месяц)"), params.clone()),
        expected
    );
    assert_eq!(
        twins.with(&format!("ВЫБРАТЬ ПериодМесяц, {figures} ИЗ {STOCK}.Обороты(&Н, &К, Авто)"), params),
        expected
    );

    let sales = twins.records("AccumulationRegister.Продажи");
    let by_product =
        sales.iter().filter(|each| each.is("Active")).map(|each| (product(&twins, each), [each.units("Сумма")]));
    assert_eq!(
        twins.rows("SELECT Товар, СуммаTurnover FROM AccumulationRegister.Продажи.Turnovers"),
        summed(by_product, [2])
    );
    assert_eq!(twins.rows(&format!("ВЫБРАТЬ КОЛИЧЕСТВО(*) ИЗ {STOCK}.Обороты(, , Запись)")), [all.len().to_string()]);
}

#[test]
fn balances_run_through_the_periods_of_each_key() {
    let twins = Twins::start();
    let (begin, end) = ("2026-03-10T00:00:00", "2026-05-20T23:59:59");
    // By product: the opening balance, and the receipts and expenses of each day.
    let mut ledgers: BTreeMap<String, (i64, BTreeMap<String, [i64; 2]>)> = BTreeMap::new();
    for record in movements(&twins).iter().filter(|each| each.text("Period").as_str() <= end) {
        let (opening, days) = ledgers.entry(product(&twins, record)).or_default();
        match record.text("Period") {
            period if period.as_str() < begin => *opening += signed(record, "Количество"),
            period => {
                days.entry(period[..10].to_owned()).or_default()[record.units("RecordType") as usize] +=
                    record.units("Количество")
            }
        }
    }
    let expected = |boundaries: &[&str]| {
        let mut rows = Vec::new();
        for (product, (mut balance, mut days)) in ledgers.clone() {
            boundaries.iter().for_each(|day| days.entry(day[..10].to_owned()).or_default()[0] += 0);
            for (day, [receipt, expense]) in days {
                rows.push((
                    format!("{product} | {day}T00:00:00"),
                    [balance, receipt, expense, balance + receipt - expense],
                ));
                balance += receipt - expense;
            }
        }
        summed(rows, [3; 4])
    };
    let figures = "КоличествоНачальныйОстаток, КоличествоПриход, КоличествоРасход, КоличествоКонечныйОстаток";
    let query = |fields: &str, rest: &str| {
        twins.with(
            &format!("ВЫБРАТЬ {fields}, {figures} ИЗ {STOCK}.ОстаткиИОбороты(&Н, &К{rest}"),
            json!({"Н": begin, "К": end}),
        )
    };
    assert_eq!(query("Товар, Период", ", День, Движения)"), expected(&[]));
    assert_eq!(query("Товар, Период", ", День)"), expected(&[begin, end]));

    let whole = ledgers.iter().map(|(product, (opening, days))| {
        let [receipt, expense] = [0, 1].map(|kind| days.values().map(|day| day[kind]).sum::<i64>());
        (product.clone(), [*opening, receipt, expense, opening + receipt - expense])
    });
    assert_eq!(query("Товар", ")"), summed(whole, [3; 4]));

    let by_recorder = query("Период, Регистратор", ", Регистратор) УПОРЯДОЧИТЬ ПО Период, Регистратор");
    let opening = decimal(ledgers.values().map(|(opening, _)| opening).sum(), 3);
    assert_eq!(by_recorder[0], format!("{begin} | Undefined | {opening} | 0 | 0 | {opening}"));
    assert!(by_recorder.len() > 10 && by_recorder.last().unwrap().starts_with(&format!("{end} | Undefined")));
    let cell = |row: &str, index| row.split(" | ").nth(index).unwrap().to_owned();
    assert!(by_recorder.windows(2).all(|pair| cell(&pair[0], 5) == cell(&pair[1], 2)), "{by_recorder:#?}");
}

/// The demo has no information register with a recorder, so the prices are pointed at the stock's table.
#[test]
fn a_slice_breaks_ties_by_recorder_and_skips_inactive_records() {
    let twins = Twins::start();
    let mut compiler = Compiler::open(&twins.gateway.launch().folder().join("1Cv8.1CD"));
    let table = |object| compiler.storage.table(&twins.base.table_of(object).unwrap().name).unwrap().clone();
    let (prices, mut stock) = (table("InformationRegister.ЦеныТоваров"), table("AccumulationRegister.ТоварыНаСкладах"));
    for (own, price) in [("Склад", "ВидЦены"), ("Товар", "Товар"), ("Стоимость", "Цена")]
    {
        let meaning = prices.fields.iter().find(|field| field.name == price).unwrap().meaning.clone();
        stock.fields.iter_mut().find(|field| field.name == own).unwrap().meaning = meaning;
    }
    stock.object = prices.object;
    let all = compiler.storage.tables();
    let numbers = all.iter().filter_map(|table| Some((table.object?, compiler.storage.type_number(table.object?)?)));
    let tables = all.iter().filter(|table| table.name != prices.name && table.name != stock.name).cloned();
    compiler.storage = StorageMap::from_tables(tables.chain([stock.clone()]).collect(), numbers).into();

    let all = twins.records("AccumulationRegister.ТоварыНаСкладах");
    let moment = all.iter().find(|record| !record.is("Active")).unwrap().text("Period");
    let mut records: Vec<Record> = movements(&twins).into_iter().filter(|each| each.text("Period") <= moment).collect();
    records.sort_by_key(|each| ["Period", "_RecorderTRef", "_RecorderRRef", "_LineNo"].map(|field| each.get(field)));
    let last: BTreeMap<_, _> =
        records.iter().map(|each| ([each.get("Склад"), each.get("Товар")], each.units("Стоимость"))).collect();
    let text = "ВЫБРАТЬ КОЛИЧЕСТВО(*), СУММА(Цена) ИЗ РегистрСведений.ЦеныТоваров.СрезПоследних(&Д)";
    let params = super::compiler::parameters(json!({"Д": moment}));
    let answer = compiler.with(Engine::Embedded, &FullAccess, |base| {
        onegate_query::run(text, &params, None, base, &mut compiler.recorder())
    });
    let rows = json!({"rows": answer.unwrap().rows});
    assert_eq!(super::lines(&rows, &json!(text)), [format!("{} | {}", last.len(), decimal(last.values().sum(), 2))]);
}

#[test]
fn a_slice_takes_one_record_for_each_key() {
    let twins = Twins::start();
    // The hammer costs 420 in January and 3% more each quarter.
    let price = |slice: &str, filter: &str| {
        let key = r#"Товар.Артикул = "РИ-001" И ВидЦены = ЗНАЧЕНИЕ(Справочник.ВидыЦен.Закупочная)"#;
        twins.rows(&format!("ВЫБРАТЬ Цена ИЗ РегистрСведений.ЦеныТоваров.{slice} ГДЕ {key} {filter}"))
    };
    assert_eq!(price("СрезПоследних", ""), ["457.8"]);
    assert_eq!(price("СрезПоследних(ДАТАВРЕМЯ(2026, 4, 1))", ""), ["432.6"]);
    assert_eq!(price("СрезПервых(ДАТАВРЕМЯ(2026, 4, 2), )", ""), ["445.2"]);
    assert_eq!(price("СрезПоследних(, Цена < 450)", ""), ["445.2"]);
    assert_eq!(price("СрезПоследних", "И Цена < 450"), [""; 0]);
    let joined = "ВЫБРАТЬ КОЛИЧЕСТВО(*), КОЛИЧЕСТВО(Ц.Цена) ИЗ Справочник.Товары КАК Т \
                  ЛЕВОЕ СОЕДИНЕНИЕ РегистрСведений.ЦеныТоваров.СрезПоследних КАК Ц ПО Ц.Товар = Т.Ссылка";
    assert_eq!(twins.rows(joined), [format!("{} | {}", 17 * 3 + 7, 17 * 3)]);
}

#[test]
fn a_computed_period_that_is_empty_is_no_bound() {
    let twins = Twins::start();
    for period in [
        "НАЧАЛОПЕРИОДА(&Д, ДЕНЬ)",
        "ВЫБОР КОГДА &Д = ДАТАВРЕМЯ(1, 1, 1) ТОГДА &Д ИНАЧЕ НАЧАЛОПЕРИОДА(&Д, ДЕНЬ) КОНЕЦ",
        "ВЫБОР КОГДА &Д = ДАТАВРЕМЯ(1, 1, 1) ТОГДА НЕОПРЕДЕЛЕНО ИНАЧЕ НАЧАЛОПЕРИОДА(&Д, ДЕНЬ) КОНЕЦ",
        "ВЫБОР КОГДА &Д > ДАТАВРЕМЯ(1, 1, 1) ТОГДА НАЧАЛОПЕРИОДА(&Д, ДЕНЬ) КОНЕЦ",
    ] {
        let text = format!("ВЫБРАТЬ Товар, КоличествоОстаток, СтоимостьОстаток ИЗ {STOCK}.Остатки({period})");
        assert_eq!(twins.with(&text, json!({"Д": "0001-01-01"})), balances(&twins, |_| true), "{period}");
        let before_may = balances(&twins, |each| each.text("Period").as_str() < "2026-05-01");
        assert_eq!(twins.with(&text, json!({"Д": "2026-05-01T12:00:00"})), before_may, "{period}");
    }
    let reversed = format!("ВЫБРАТЬ КоличествоКонечныйОстаток ИЗ {STOCK}.ОстаткиИОбороты(&Н, &К)");
    let error = twins.refusal(&reversed, json!({"Н": "2026-05-01", "К": "2026-02-01"}), "invalid_request");
    assert!(error["message"].as_str().unwrap().contains("after its end"), "{error}");
}
