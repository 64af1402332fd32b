//! Every method through each door, on the demo and on a base of ERP size. The yardstick is `base.status` over REST on the
//! demo, which is one probe of the base.

use std::collections::BTreeSet;
use std::time::Duration;

use onegate_test_support::demo::{self, PART_SIZE};
use onegate_test_support::event_log::{Event, EventLog, Format};
use onegate_test_support::repository::{Payloads, Repository};
use onegate_test_support::{Gateway, Options, PostgresBase};
use serde_json::{Value, json};

use crate::measure::{Report, median, milliseconds, onegate, scaled, wait_for_indexes};

const RUNS: usize = 3;
/// In yardsticks: the slowest call of a running gateway on the large base.
const SLOWEST: f64 = 1000.0;
const NOT_TIMED: [(&str, &str); 4] = [
    ("changes.forward", "waits for 1C"),
    ("platform.run", "waits for 1C"),
    ("changes.approve", "is slow on purpose, to hash a passphrase"),
    ("changes.withdraw", "needs an approval"),
];
const SALES: &str = "ВЫБРАТЬ Товар, СуммаОборот ИЗ РегистрНакопления.Продажи.Обороты";
const MODULE: &str = "CommonModule.Запасы";

#[derive(Clone, Copy, PartialEq)]
enum Door {
    Rest,
    Mcp,
    CommandLine,
}

/// Makes what one call needs, and gives its parameters. The number is another for each call.
type Prepare = Box<dyn Fn(&Gateway, usize) -> Value>;

struct Case {
    /// The method, and after a space what tells this case from its others.
    name: &'static str,
    prepare: Prepare,
}

fn new_routine(number: usize) -> Value {
    json!({ "at": MODULE, "create": true, "routine_text": format!("Процедура Новая{number}()\nКонецПроцедуры") })
}

fn edit(gateway: &Gateway, number: usize) -> Value {
    json!({ "edit_id": gateway.call("code.write", new_routine(number))["edit_id"] })
}

fn proposal(gateway: &Gateway, number: usize) -> Value {
    let made = gateway.call("changes.propose", json!({ "title": "Новая процедура", "edits": [new_routine(number)] }));
    json!({ "proposal_id": made["proposal_id"] })
}

/// One that has ended.
fn job(gateway: &Gateway, _: usize) -> Value {
    let started = gateway.call("code.check", json!({ "text": "А = 1;\n".repeat(50_000), "wait": 0 }));
    gateway.call("job.result", json!({ "job_id": started["job_id"], "wait": 10 }));
    json!({ "job_id": started["job_id"] })
}

fn cases() -> Vec<Case> {
    let fixed = [
        ("base.status", json!({})),
        ("base.list", json!({})),
        ("metadata.list", json!({ "kind": "Catalog" })),
        ("metadata.list by name", json!({ "name": "склад" })),
        ("metadata.view", json!({ "at": "Catalog.Товары" })),
        ("metadata.view of the root", json!({ "at": "Configuration" })),
        ("metadata.resolve", json!({ "at": "Catalog.Товары" })),
        ("metadata.resolve_overrides", json!({ "at": "Catalog.Товары.Module.Object" })),
        ("metadata.complete", json!({ "text": "ВЫБРАТЬ * ИЗ Справочник.", "offset": 24 })),
        ("extension.objects.find", json!({})),
        ("modules.search", json!({ "query": "остаток товара на складе" })),
        ("code.search text", json!({ "text": "недостаточно" })),
        ("code.search regex", json!({ "regex": r"Новый\s+Запрос\(" })),
        ("code.search callers_of", json!({ "callers_of": "Запасы.Остаток" })),
        ("code.search callees_of", json!({ "callees_of": "Запасы.Остаток" })),
        ("code.search writers_of", json!({ "writers_of": "Catalog.Товары.Attribute.Артикул" })),
        ("code.search uses_of", json!({ "uses_of": "Catalog.Товары.Attribute.Артикул" })),
        ("code.search rights_to", json!({ "rights_to": "Catalog.Товары" })),
        ("code.search unused", json!({ "unused": true, "at": MODULE })),
        ("code.read", json!({ "at": MODULE })),
        ("code.check", json!({ "at": MODULE })),
        ("docs.search", json!({ "query": "остатки товаров" })),
        ("changes.compare", json!({})),
        ("changes.history", json!({ "at": MODULE })),
        ("changes.captured", json!({})),
        ("data.query", json!({ "text": SALES })),
        ("data.parameters", json!({ "text": format!("{SALES}(&С, &По)") })),
        ("data.sizes", json!({})),
        ("sql.query", json!({ "sql": "SELECT 1" })),
        ("sql.query by 1C's names", json!({ "sql": "SELECT * FROM Справочник.Товары" })),
        ("sql.check", json!({ "sql": "SELECT 1" })),
        ("events.list", json!({})),
        ("queries.list", json!({})),
        ("queries.run", json!({ "name": "sales" })),
        ("task.intake", json!({ "text": "В справочнике Товары не проверяется артикул, и остаток на складе неверен" })),
        ("artifact.build", json!({ "kind": "report", "name": "Продажи", "query": SALES })),
        ("users.list", json!({})),
        ("audit.list", json!({})),
    ];
    let attribute = |n| json!({ "op": "add", "at": format!("Catalog.Товары.Attribute.Вес{n}"), "types": ["Boolean"] });
    let prepared: [(_, Prepare); 16] = [
        ("job.get", Box::new(job)),
        ("job.result", Box::new(job)),
        ("job.cancel", Box::new(job)),
        ("code.write", Box::new(|_, number| new_routine(number))),
        ("metadata.write", Box::new(move |_, number| json!({ "ops": [attribute(number)] }))),
        ("changes.rollback", Box::new(edit)),
        (
            "changes.restore",
            Box::new(|gateway, number| {
                let edit = edit(gateway, number);
                gateway.call("changes.rollback", edit.clone());
                edit
            }),
        ),
        ("changes.journal", Box::new(|_, _| json!({}))),
        ("changes.propose", Box::new(|_, number| json!({ "title": "Процедура", "edits": [new_routine(number)] }))),
        ("changes.export", Box::new(proposal)),
        ("changes.stage", Box::new(proposal)),
        (
            "changes.reject",
            Box::new(|gateway, n| json!({ "proposal_id": proposal(gateway, n)["proposal_id"], "reason": "Не нужно" })),
        ),
        ("changes.proposals", Box::new(|_, _| json!({}))),
        ("changes.handoff", Box::new(|_, _| json!({}))),
        ("snapshot.refresh", Box::new(|_, _| json!({}))),
        ("config.reload", Box::new(|_, _| json!({}))),
    ];
    let fixed =
        fixed.into_iter().map(|(name, request)| (name, Box::new(move |_: &Gateway, _| request.clone()) as Prepare));
    fixed.chain(prepared).map(|(name, prepare)| Case { name, prepare }).collect()
}

impl Case {
    fn method(&self) -> &'static str {
        self.name.split(' ').next().unwrap()
    }

    /// In milliseconds. `None` if the door does not have the method.
    fn time(&self, gateway: &Gateway, admin: &str, door: Door, number: usize) -> Option<f64> {
        // A job belongs to the caller who started it.
        if door == Door::CommandLine && self.method().starts_with("job.") {
            return None;
        }
        let (method, mut request) = (self.method(), (self.prepare)(gateway, number));
        let mut failure = None;
        let time = milliseconds(|| match door {
            Door::Rest => {
                let is_admins = ["users.list", "audit.list", "changes.reject", "config.reload"].contains(&method);
                let (status, answer) = gateway.raw_as(if is_admins { admin } else { gateway.token() }, method, request);
                failure = (status != 200).then(|| answer.to_string());
            }
            Door::Mcp => {
                request["json"] = false.into();
                let answer =
                    gateway.mcp("tools/call", json!({ "name": method.replace('.', "_"), "arguments": request }));
                failure =
                    (answer["error"].is_object() || answer["result"]["isError"] == true).then(|| answer.to_string());
            }
            Door::CommandLine => {
                let output = gateway.launch().call(method, request);
                failure = (!output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned());
            }
        });
        let is_absent =
            |text: &String| door != Door::Rest && ["no tool", "forbidden"].iter().any(|it| text.contains(it));
        assert!(failure.as_ref().is_none_or(is_absent), "{}: {failure:?}", self.name);
        failure.is_none().then_some(time)
    }
}

/// For each case, its median time through each door.
fn measure(options: &Options, cases: &[Case]) -> Vec<[Option<f64>; 3]> {
    let (base, launch) = (PostgresBase::load(&demo::build(options), PART_SIZE), onegate());
    base.session().sql("ANALYZE");
    let mut log = EventLog::create(launch.folder(), Format::Text);
    (0..100 + options.extra_movements).for_each(|_| log.add(&Event::new("_$Session$_.Start")));
    let mut repository = Repository::new(&launch.folder().join("repository"), Payloads::Packed);
    repository.commit(&base, "Админ", "Первая версия");
    repository.capture(MODULE, "Админ");
    let config = format!(
        "[bases.trade]\nsource = '{}'\nwriter = '{}'\ntest_base = true\ndesigner_closed = true\nevent_log = '{}'\n\
         repository = '{}'\n[queries.sales]\ndescription = 'Sales'\ntext = '{SALES}'\ncache_seconds = 0",
        base.reader_url(),
        base.writer_url(),
        log.folder().display(),
        repository.folder().display()
    );
    let gateway = launch.config(&config).env("ONEGATE_LOG", "onegate=debug").serve();
    let admin = gateway.launch().named_token("admin", &["--scopes", "admin"]);
    wait_for_indexes(&gateway);

    let described: Value = gateway.get("/openapi.json").send().unwrap().json().unwrap();
    let all = described["paths"].as_object().unwrap().keys().filter_map(|path| path.strip_prefix("/v1/"));
    let covered = cases.iter().map(Case::method).chain(NOT_TIMED.map(|(method, _)| method));
    assert_eq!(BTreeSet::from_iter(all), BTreeSet::from_iter(covered), "each method needs a case");

    let mut numbers = 0..;
    let mut time = |case: &Case, door| {
        // A process of its own, or a reading of everything, takes long enough to be timed once.
        let runs = if door == Door::CommandLine || case.name == "snapshot.refresh" { 1 } else { RUNS };
        let times = numbers.by_ref().take(runs).map(|number| case.time(&gateway, &admin, door, number));
        times.collect::<Option<Vec<_>>>().map(median)
    };
    let row = |case| {
        std::thread::sleep(Duration::from_millis(50));
        [Door::Rest, Door::Mcp, Door::CommandLine].map(|door| time(case, door))
    };
    cases.iter().map(row).collect()
}

pub fn run(report: &mut Report) {
    let large = Options { extra_movements: scaled(100_000), ..crate::code::of_erp_size() };
    let cases = cases();
    let [small, large] = [Options::default(), large].map(|options| measure(&options, &cases));
    report.section("every method in ms, over REST, MCP and the command line: on the demo, then at ERP size");
    let shown = |times: &[Option<f64>; 3]| times.map(|time| time.map_or("-".into(), |time| format!("{time:.1}")));
    for (case, (small, large)) in cases.iter().zip(small.iter().zip(&large)) {
        let cells: String = [shown(small), shown(large)].concat().iter().map(|cell| format!("{cell:>9}")).collect();
        println!("{:<30}{cells}", case.name);
    }
    NOT_TIMED.iter().for_each(|(method, reason)| println!("{method:<30}not timed: it {reason}"));
    let usual = cases.iter().zip(&large).filter(|(case, _)| case.name != "snapshot.refresh");
    let slowest = usual.flat_map(|(_, times)| &times[..2]).flatten().copied().fold(0.0, f64::max);
    report.at_most(
        "the slowest call of a running gateway but a refresh, probes",
        slowest / small[0][0].unwrap(),
        SLOWEST,
    );
}
