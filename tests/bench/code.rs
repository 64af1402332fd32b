//! Search, saves, memory and small calls on a generated base of ERP size, against ripgrep over the same text.

use std::path::Path;
use std::time::Instant;

use onegate_test_support::demo::{self, EXTENSION, Infobase, ModuleRow, PART_SIZE};
use onegate_test_support::{Designer, FileTable, Gateway, Options, PostgresBase, rows};
use serde_json::{Value, json};

use crate::measure::{Report, median, milliseconds, onegate, own_megabytes, ripgrep, scaled, timed, wait_for_indexes};

/// From a line of every routine to no line at all.
const PHRASES: [&str; 5] = ["вызватьисключение", "СверитьЛимиты", "Итог12345 ", "резервы склада", "НетТакогоСлова"];
const SMALL_CALL_MS: f64 = 5.0;

pub fn of_erp_size() -> Options {
    Options {
        extra_modules: scaled(22_000),
        extra_forms: scaled(5_000),
        extra_objects: scaled(10_000),
        ..Options::default()
    }
}

pub fn run(report: &mut Report) {
    let options = of_erp_size();
    let launch = onegate();
    let (infobase, folder) = (demo::build(&options), launch.folder().join("modules"));
    let megabytes = write_modules(&infobase, &options, &folder);
    let base = PostgresBase::load(&infobase, PART_SIZE);
    drop(infobase);
    let Options { extra_modules, extra_forms, extra_objects, .. } = options;
    report
        .section(&format!("{extra_modules} modules, {extra_forms} forms, {extra_objects} catalogs, {megabytes:.0} MB"));
    let scan = ripgrep(&folder, &PHRASES);
    report.note("ripgrep: one scan, ms", scan);

    let start = Instant::now();
    let launch = launch.base(base.reader_url()).env("ONEGATE_LOG", "onegate=debug");
    let gateway = launch.serve();
    let found = gateway.call("code.search", json!({ "text": "ИначеЕсли Выборка.Стоимость < 0" }));
    report.at_most(
        "a cold start to the first complete search, scans",
        start.elapsed().as_secs_f64() * 1e3 / scan,
        15.0,
    );
    assert_eq!(found["total"], extra_modules * 24);
    wait_for_indexes(&gateway);
    report.note("a cold start to the end of indexing, scans", start.elapsed().as_secs_f64() * 1e3 / scan);
    for question in ["declaration", "callers_of"] {
        let later = || assert!(launch.call("code.search", json!({ question: "Запасы.Остаток" })).status.success());
        report.note(&format!("a later process, to `{question}`, scans"), timed(3, later) / scan);
    }

    let over_rest = |text| timed(3, || gateway.call("code.search", json!({ "text": text })));
    report.at_most("a text search, scans", median(PHRASES.map(over_rest)) / scan, 0.1);
    let over_mcp = |text| timed(3, || tool(&gateway, "code.search", json!({ "text": text })));
    report.at_most("a text search over MCP, scans", median(PHRASES.map(over_mcp)) / scan, 0.1);

    let in_extension = format!("{EXTENSION}:CommonModule.Дор_Скидки");
    for (what, at) in
        [("a module", "CommonModule.Модуль2"), ("a form", "CommonForm.Форма2"), ("an extension", &in_extension)]
    {
        let after_save = |number| {
            let text = format!("{at} {number}");
            base.save_module(at, &format!("// {text}\n"));
            milliseconds(|| assert_eq!(gateway.call("code.search", json!({ "text": text }))["total"], 1))
        };
        report.at_most(
            &format!("a search right after a save of {what}, scans"),
            median((0..5).map(after_save)) / scan,
            0.4,
        );
    }

    small_calls(&gateway, &options, report);
    let phrase = || gateway.call("modules.search", json!({ "query": "сверить лимиты склада" }));
    report.note("the first search by phrase, scans", milliseconds(phrase) / scan);
    report.note("a search by phrase, scans", timed(5, phrase) / scan);
    gateway.call("code.search", json!({ "uses_of": "Catalog.Склады" }));
    report.at_most("own memory with every index, of the text", own_megabytes(&gateway) / megabytes, 0.5);
}

fn small_calls(gateway: &Gateway, options: &Options, report: &mut Report) {
    let module = format!("CommonModule.Модуль{}", options.extra_modules / 2);
    let outline = gateway.call("code.search", json!({ "at": module, "text": "Экспорт" }));
    let routine = outline["items"][20]["routine"].as_str().unwrap();
    let callers = json!({ "callers_of": "Запасы.Остаток" });
    report.note("the first page of callers, ms", timed(1, || gateway.call("code.search", callers.clone())));
    let calls = [
        ("reading a routine", "code.read", json!({ "at": module, "routine_name": routine })),
        ("finding a declaration", "code.search", json!({ "declaration": routine })),
        ("a page of callers", "code.search", callers),
        (
            "viewing an object",
            "metadata.view",
            json!({ "at": format!("Catalog.Справочник{}", options.extra_objects / 2) }),
        ),
        ("viewing a form", "metadata.view", json!({ "at": format!("CommonForm.Форма{}", options.extra_forms / 2) })),
    ];
    for (what, method, request) in calls {
        assert_ne!(gateway.call(method, request.clone())["total"], 0);
        report.at_most(&format!("{what}, ms"), timed(41, || gateway.call(method, request.clone())), SMALL_CALL_MS);
        report.at_most(
            &format!("{what} over MCP, ms"),
            timed(41, || tool(gateway, method, request.clone())),
            SMALL_CALL_MS,
        );
    }
}

fn tool(gateway: &Gateway, method: &str, request: Value) {
    let result = gateway.tool(&method.replace('.', "_"), request);
    assert_ne!(result["isError"], true, "{result}");
}

/// The generated modules as files for ripgrep, and their size in MB.
fn write_modules(infobase: &Infobase, options: &Options, folder: &Path) -> f64 {
    std::fs::create_dir(folder).unwrap();
    let modules = (1..=options.extra_modules).map(|number| format!("CommonModule.Модуль{number}"));
    let forms = (1..=options.extra_forms).map(|number| format!("CommonForm.Форма{number}"));
    let write = |at: String| {
        let row = ModuleRow::of(&format!("main:{at}")).unwrap().body;
        let text = rows::module_text(&infobase.files[&FileTable::Config][&row]).unwrap().replace("\r\n", "\n");
        std::fs::write(folder.join(format!("{at}.bsl")), &text).unwrap();
        text.len()
    };
    modules.chain(forms).map(write).sum::<usize>() as f64 / 1e6
}
