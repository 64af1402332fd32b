//! The agent and its snapshot file as a base's source.

use std::fs;
use std::path::Path;

use onegate_test_support::{Gateway, demo};
use serde_json::{Value, json};

use super::company::{self, attribute, object};
use super::{FakeAgent, assert_says, fake, launch, serve};
use crate::metadata_view::{each, view};
use crate::{column, eventually};

fn catalogs(gateway: &Gateway) -> (Vec<String>, Value) {
    let mut answer = gateway.call("metadata.list", json!({ "kind": "Catalog", "set": "main" }));
    (column(&answer, "name"), answer["freshness"].take())
}

fn add_catalog(snapshot: &mut Value, name: &str) {
    snapshot["objects"].as_array_mut().unwrap().push(object(
        "Catalogs",
        name,
        json!({}),
        &[attribute("Код2", &["Date"])],
    ));
}

fn write_snapshot(path: &Path, snapshot: &Value) {
    fake::record("file", &Value::Null, snapshot);
    fs::write(path, snapshot.to_string()).unwrap();
}

#[test]
fn the_service_and_the_file_give_the_same_metadata_tables_and_extension() {
    let (agent, from_file) = (FakeAgent::start(), launch());
    write_snapshot(&from_file.folder().join("onegate-snapshot.json"), &agent.state().snapshot);
    for gateway in [serve(&agent, ""), from_file.clone().base(from_file.folder()).serve()] {
        let goods = view(&gateway, "Справочник.товары");
        assert_eq!(each(&goods["attributes"], "name"), ["Артикул", "Вес", "Менеджер"]);
        assert_eq!(goods["attributes"][1]["types"], json!(["Number(10,3)"]));
        assert_eq!(
            (each(&goods["forms"], "name"), each(&goods["commands"], "name")),
            (vec!["ФормаСписка".into()], vec!["Печать".into()])
        );
        assert_eq!(each(&goods["predefined"], "name"), ["Доставка"]);
        for shown in ["HierarchyFoldersAndItems", "main:Catalog.Товары.Form.ФормаСписка"] {
            assert_says(&goods["properties"], shown);
        }
        assert_says(&view(&gateway, "EventSubscription.Контроль"), "main:CommonModule.Цены");
        assert_says(&view(&gateway, "Configuration")["properties"], "8.3.24");

        let resolved = gateway.call("metadata.resolve", json!({ "at": "Catalog.Товары.Attribute.Артикул" }));
        assert_eq!((&resolved["table"], &resolved["column"]), (&json!("_Reference12"), &json!("_Fld25")));
        let resolved = gateway.call("metadata.resolve", json!({ "table": "_Document7_VT30", "column": "_Fld32RRef" }));
        assert_eq!(resolved["at"], "main:Document.РеализацияТоваров.TabularSection.Товары.Attribute.Товар");

        let modules = gateway.call("metadata.list", json!({ "kind": "CommonModule", "set": "main" }));
        assert_eq!(column(&modules, "name"), ["Цены"]);
        let own = gateway.call("code.read", json!({ "at": format!("{}:CommonModule.Дор_Скидки", demo::EXTENSION) }));
        assert_says(&own["text"], "КонецФункции");
        let text = "А = Справочники.Товары.Доставка; Б = Справочники.Товарры.Доставка; Цены.ЧтоУгодно();";
        let findings = gateway.call("code.check", json!({ "text": text }));
        assert_eq!(findings["total"], 1, "{findings}");
    }
}

#[test]
fn what_the_agent_cannot_supply_is_refused_and_never_empty() {
    let agent = FakeAgent::start();
    agent.state().snapshot["objects"][4]["error"] = "Нарушение прав".into();
    let gateway = serve(&agent, "");
    let edit = json!({ "at": "CommonModule.Цены", "module_text": "// Новый\n" });
    for (method, request) in [
        ("code.read", json!({ "at": "CommonModule.Цены" })),
        ("code.search", json!({ "text": "Цена", "set": "main" })),
        ("modules.search", json!({ "at": "Catalog.Товары" })),
        ("changes.propose", json!({ "title": "Правка", "edits": [edit] })),
    ] {
        assert_says(&gateway.refusal(method, request, "unsupported"), "--dump");
    }
    assert_says(&view(&gateway, "Role.Кассир")["not_read"], "--dump");
    gateway.refusal("metadata.list", json!({ "state": "save" }), "unsupported");
    gateway.refusal("sql.query", json!({ "sql": "SELECT 1" }), "unsupported");
    gateway.refusal("code.write", edit, "writes_disabled");
    let found = gateway.call("code.search", json!({ "text": "КонецФункции" }));
    assert!(found["total"].as_u64() > Some(0));
    assert_says(&found["not_read"], "--dump");
    assert_says(&gateway.call("metadata.list", json!({ "kind": "Catalog" }))["not_read"], "Нарушение прав");
}

#[test]
fn a_source_with_no_code_at_all_can_be_read_again() {
    let agent = FakeAgent::start();
    agent.state().snapshot["version"]["extensions"] = json!([]);
    let gateway = serve(&agent, "");
    assert_says(&gateway.call("snapshot.refresh", json!({}))["not_read"], "--dump");
}

#[test]
fn an_extension_that_cannot_be_fetched_leaves_its_objects_in_the_main_set() {
    let agent = FakeAgent::start();
    agent.state().snapshot["extensions"] = json!([{ "name": demo::EXTENSION, "error": "Недостаточно прав" }]);
    let gateway = serve(&agent, "");
    let modules = gateway.call("metadata.list", json!({ "kind": "CommonModule", "set": "main" }));
    assert_eq!(column(&modules, "name").len(), 2);
    assert_says(&gateway.call("base.status", json!({})), "Недостаточно прав");
}

#[test]
fn a_dump_supplies_the_modules_of_the_objects_that_it_has() {
    let (agent, launch) = (FakeAgent::start(), launch());
    let write = |path: &str, text: &str| {
        let path = launch.folder().join("dump").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let root = |version: &str| {
        let properties = format!("<Properties><Name>Магазин</Name><Version>{version}</Version></Properties>");
        format!(
            "<MetaDataObject><Configuration uuid=\"{}\">{properties}</Configuration></MetaDataObject>",
            demo::id("root")
        )
    };
    write("Configuration.xml", &root("1.2"));
    write("CommonModules/Цены.xml", "");
    write("CommonModules/Цены/Ext/Module.bsl", "А = 1;");
    let gateway = launch.clone().base(agent.url()).args(["--dump", "dump"]).serve();
    let text = || gateway.call("code.read", json!({ "at": "CommonModule.Цены" }))["text"].take();
    assert_eq!(text(), "А = 1;");
    write("CommonModules/Цены/Ext/Module.bsl", "А = 22;");
    assert_eq!(text(), "А = 22;");
    assert_eq!(agent.requests("objects").len(), 1);
    gateway.refusal("code.read", json!({ "at": "Catalog.Товары.Module.Object" }), "unsupported");

    write("Configuration.xml", &root("1.1"));
    assert_says(&gateway.call("base.status", json!({})), "a dump of Магазин 1.1, but the base runs Магазин 1.2");
}

#[test]
fn a_signal_renews_the_metadata_at_once_and_an_outdated_session_is_stale() {
    let agent = FakeAgent::start();
    (0..450).for_each(|number| add_catalog(&mut agent.state().snapshot, &format!("С{number}")));
    let gateway = serve(&agent, "");
    let total = || gateway.call("metadata.list", json!({ "kind": "Catalog", "set": "main" }))["total"].take();
    assert_eq!([total(), total()], [452, 452]);
    assert_eq!((agent.requests("objects").len(), agent.requests("describe").len()), (1, 3));

    add_catalog(&mut agent.state().snapshot, "Склады");
    agent.state().snapshot["version"]["id"] = "second".into();
    assert_eq!(total(), 453);
    // Only what has been read can be stale.
    gateway.call("code.check", json!({ "text": "А = 1;" }));

    agent.state().snapshot["version"]["changed_dynamically"] = true.into();
    let freshness = catalogs(&gateway).1;
    assert_eq!(freshness["stale"], true);
    assert_says(&freshness, "dynamic update");
    let asked = agent.requests("version").len();
    gateway.refusal("code.check", json!({ "text": "А = 1;" }), "snapshot_stale");
    assert_eq!(agent.requests("version").len(), asked, "the session must be left to end");
}

#[test]
fn the_ttl_finds_an_unsignalled_change_and_bounds_serving_without_the_agent() {
    let agent = FakeAgent::start();
    let gateway = serve(&agent, "snapshot_ttl_seconds = 1");
    let before = catalogs(&gateway).1;
    add_catalog(&mut agent.state().snapshot, "Склады");
    eventually("the new catalog is seen", || catalogs(&gateway).0.len() == 3);
    assert_ne!(catalogs(&gateway).1["config_version"], before["config_version"]);

    agent.state().page = Some((503, String::new()));
    eventually("it is stale", || catalogs(&gateway).1["stale"] == true);
    assert_eq!(catalogs(&gateway).0.len(), 3);
}

#[test]
fn a_half_written_snapshot_is_never_loaded_and_an_old_one_is_stale() {
    let (launch, mut snapshot) = (launch(), company::snapshot());
    let path = launch.folder().join("Снимок.JSON");
    let gateway = launch.base(&path).serve();
    assert_says(&gateway.refusal("metadata.list", json!({}), "base_unreachable"), "OnegateСнимок");
    write_snapshot(&path, &snapshot);
    assert_eq!(catalogs(&gateway).1["stale"], false);

    add_catalog(&mut snapshot, "Склады");
    let whole = snapshot.to_string().into_bytes();
    let preallocated = [&whole[..100], &vec![0; whole.len() - 100]].concat();
    for part in [&[][..], &whole[..whole.len() / 2], &whole[..whole.len() - 1], &preallocated] {
        fs::write(&path, part).unwrap();
        let (names, freshness) = catalogs(&gateway);
        assert_eq!(names.len(), 2);
        assert_says(&freshness["unconfirmed"], "is not a whole snapshot");
    }
    fs::write(&path, [b"\xef\xbb\xbf", &whole[..]].concat()).unwrap();
    assert_eq!(catalogs(&gateway).0.len(), 3);

    snapshot["created_at"] = "2020-05-06T07:08:09Z".into();
    write_snapshot(&path, &snapshot);
    let (names, freshness) = catalogs(&gateway);
    assert_eq!(
        (names.len(), &freshness["stale"], &freshness["checked_at"]),
        (3, &json!(true), &snapshot["created_at"])
    );
    assert_says(&freshness["hint"], "OnegateСнимок");
    gateway.refusal("code.check", json!({ "text": "А = 1;" }), "snapshot_stale");

    fs::write(&path, r#"{"format": 2}"#).unwrap();
    assert_says(&catalogs(&gateway).1, "format 2");
}
