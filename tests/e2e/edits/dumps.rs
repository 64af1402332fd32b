//! Edits of a Designer dump: the files, the journal, plans, the handoff and proposals.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use onegate_test_support::Launch;

use super::*;

const GOODS: &str = "main:Catalog.Товары";
const PRICES: &str = "main:CommonModule.Цены";
const PRICES_FILE: &str = "CommonModules/Цены/Ext/Module.bsl";

pub(crate) type Tree = BTreeMap<String, Vec<u8>>;

/// Every file below a folder, the hidden ones too.
pub(crate) fn tree(folder: &Path) -> Tree {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let below = entries.flat_map(|entry| {
        let name = entry.file_name().into_string().unwrap();
        if !entry.path().is_dir() {
            return vec![(name, fs::read(entry.path()).unwrap())];
        }
        tree(&entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)).collect()
    });
    below.collect()
}

fn put(folder: &Path, files: &Tree) {
    for (path, bytes) in files {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), bytes).unwrap();
    }
}

/// The bare configuration of `tests/dumps/shop`, after the ops of `shop.json`.
pub(crate) fn shop_files() -> &'static Tree {
    static FILES: std::sync::LazyLock<Tree> = std::sync::LazyLock::new(|| {
        let (dumps, launch) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/dumps"), crate::onegate());
        let folder = launch.folder().join("dump");
        put(&folder, &tree(&dumps.join("shop")));
        let ops = serde_json::from_slice(&fs::read(dumps.join("shop.json")).unwrap()).unwrap();
        let made = launch.base(&folder).args(["--test-base"]);
        let gateway = made.serve();
        let findings = gateway.call("metadata.write", ops)["findings"].take();
        assert!(findings.as_array().unwrap().iter().all(|it| it["severity"] != "error"), "{findings}");
        tree(&folder)
    });
    &FILES
}

fn shop_as(flags: &[&str]) -> (Launch, PathBuf) {
    let launch = crate::onegate();
    let folder = launch.folder().join("dump");
    put(&folder, shop_files());
    (launch.base(&folder).args(flags.iter().copied()), folder)
}

pub(super) fn shop() -> (Gateway, PathBuf) {
    let (launch, folder) = shop_as(&["--test-base"]);
    (launch.serve(), folder)
}

fn file(folder: &Path, path: &str) -> String {
    fs::read_to_string(folder.join(path)).unwrap()
}

fn ticket() -> Value {
    let form = format!("{GOODS}.Form.ФормаЭлемента");
    json!([
        { "at": format!("{GOODS}.Attribute.Вес"), "types": ["Number(10,3)"] },
        { "at": format!("{form}.Item.Вес"), "kind": "InputField", "data_path": "Объект.Вес" },
        { "op": "bind", "at": format!("{form}.Item.Вес"), "event": "OnChange", "handler": "ВесПриИзменении" },
        { "op": "code", "at": form, "create": true, "routine_text": "&НаКлиенте\nПроцедура ВесПриИзменении(Элемент)\n\tОбъект.Вес = Окр(Объект.Вес);\nКонецПроцедуры" },
    ])
}

fn rename(at: &str, name: &str) -> Value {
    json!({ "ops": [{ "op": "rename", "at": at, "name": name }] })
}

#[test]
fn a_module_keeps_its_bytes_and_a_rollback_restores_them() {
    let (gateway, folder) = shop();
    let mixed = "Процедура А()\r\n\tБ = 1;\nКонецПроцедуры\r\n";
    fs::write(folder.join(PRICES_FILE), mixed).unwrap();
    let before = tree(&folder);
    let edits = json!([{ "at": PRICES, "old": "Б = 1", "new": "Б = 2" }, { "at": format!("{GOODS}.Module.Manager"), "module_text": TWO_ROUTINES }]);
    let edit = gateway.call("code.write", json!({ "edits": edits }));
    assert_eq!(edit["files_to_load"], json!(["Catalogs/Товары/Ext/ManagerModule.bsl", PRICES_FILE]));
    assert!(file(&folder, PRICES_FILE).starts_with("Процедура А()\r\n\tБ = 2;"));
    assert_eq!(edit["modules"][1]["checksum"], gateway.call("code.read", json!({ "at": PRICES }))["checksum"]);
    assert_eq!(fate(&gateway, &edit["edit_id"]), "saved");
    gateway.call("changes.rollback", json!({ "edit_id": edit["edit_id"] }));
    assert!(tree(&folder) == before && fate(&gateway, &edit["edit_id"]) == "rolled_back");
    shop_as(&[]).0.serve().refusal("code.write", json!({ "edits": edits }), "writes_disabled");
}

#[test]
fn a_file_that_has_changed_since_it_was_read_gives_a_conflict() {
    let (gateway, folder) = shop();
    let touch = |path: &str| fs::write(folder.join(path), file(&folder, path) + "\n").unwrap();
    let plan = gateway.call("metadata.write", json!({ "ops": ticket(), "mode": "plan" }));
    assert!(plan["changed"] == true && tree(&folder) == *shop_files());
    touch("Catalogs/Товары.xml");
    gateway.refusal("metadata.write", json!({ "execution_token": plan["execution_token"] }), "conflict");

    let edit = gateway.call("metadata.write", json!({ "ops": ticket() }));
    touch("Catalogs/Товары/Forms/ФормаЭлемента/Ext/Form.xml");
    read(&gateway, PRICES);
    fs::write(folder.join(PRICES_FILE), file(&folder, PRICES_FILE) + "// чужое\n").unwrap();
    let touched = tree(&folder);
    gateway.refusal("changes.rollback", json!({ "edit_id": edit["edit_id"] }), "conflict");
    gateway.refusal("code.write", json!({ "at": PRICES, "module_text": TWO_ROUTINES }), "conflict");
    assert!(tree(&folder) == touched);
}

#[test]
fn the_answer_and_the_handoff_show_the_changes_the_files_and_the_findings() {
    let (gateway, _) = shop();
    let unwritten = json!(ticket().as_array().unwrap()[..3]);
    let edit = gateway.call("metadata.write", json!({ "ops": unwritten }));
    assert_eq!(edit["findings"][0]["code"], "missing_handler", "{edit}");
    assert_eq!(edit["changes"][0]["at"], format!("{GOODS}.Attribute.Вес"), "{edit}");
    let last = gateway.call("metadata.write", json!({ "ops": [ticket()[3]] }));
    assert_eq!(last["findings"], json!([]));

    let handoff = gateway.call("changes.handoff", json!({}));
    let form = "Catalogs/Товары/Forms/ФормаЭлемента";
    let files = [
        "Catalogs/Товары.xml".into(),
        format!("{form}.xml"),
        format!("{form}/Ext/Form.xml"),
        format!("{form}/Ext/Form/Module.bsl"),
    ];
    assert_eq!(
        (&handoff["files_to_load"], &handoff["blockers"], &handoff["errors"]),
        (&json!(files), &json!([]), &json!(0))
    );
    assert!(handoff["report"].to_string().contains("+Процедура ВесПриИзменении"));
    for (step, edit) in [(1, &last), (2, &edit)] {
        assert!(text(&handoff["rollback_plan"][step]).contains(text(&edit["edit_id"])), "{handoff}");
        gateway.call("changes.rollback", json!({ "edit_id": edit["edit_id"] }));
    }
    let undone = gateway.call("changes.handoff", json!({}));
    assert!(undone["report"] == json!([]) && undone["digest"] != handoff["digest"]);
}

#[test]
fn a_vendor_locks_an_object_and_what_a_rename_would_reach() {
    let (gateway, folder) = shop();
    let module = gateway.call("metadata.view", json!({ "at": PRICES }))["uuid"].take();
    let (id, nil) = (text(&module), "00000000-0000-0000-0000-000000000000");
    let lock = |all: u8| {
        let rules = format!(r#"{{6,{all},1,{nil},0,{nil},"1.0","Поставщик","Магазин",1,0,0,{id},{id},0,0}}"#);
        put(&folder, &Tree::from([("Ext/ParentConfigurations.bin".to_owned(), rules.into_bytes())]));
    };
    lock(0);
    let before = tree(&folder);
    gateway.refusal("code.write", json!({ "at": PRICES, "module_text": "" }), "locked_by_vendor");
    gateway.refusal("metadata.write", rename(&format!("{GOODS}.Attribute.Артикул"), "Шифр"), "locked_by_vendor");
    assert!(tree(&folder) == before);
    gateway.call("metadata.write", json!({ "ops": ticket() }));
    lock(1);
    gateway.refusal("metadata.write", json!({ "ops": [{ "at": "CommonModule.Новый" }] }), "locked_by_vendor");
}

#[test]
fn a_rename_reaches_code_lists_and_restrictions_and_names_what_it_left() {
    let (gateway, folder) = shop();
    let edit = gateway.call("metadata.write", rename(&format!("{GOODS}.Attribute.Артикул"), "Шифр"));
    assert_eq!(edit["findings"], json!([]), "{edit}");
    let untyped =
        json!({ "at": PRICES, "line": 17, "text": "Если ПустаяСтрока(Источник.Артикул) Тогда", "likely": true });
    assert!(edit["unsure"].as_array().unwrap().contains(&untyped), "{edit}");
    for (path, expected) in [
        (PRICES_FILE, "Т.Шифр КАК Артикул,"),
        (PRICES_FILE, "Т.Шифр = &Артикул"),
        ("Catalogs/Товары/Ext/ObjectModule.bsl", "ЦенаПоАртикулу(Шифр)"),
        ("Catalogs/Товары/Forms/ФормаЭлемента/Ext/Form/Module.bsl", "Объект.Шифр = СокрЛП(Объект.Шифр)"),
        ("Catalogs/Товары/Forms/ФормаСписка/Ext/Form.xml", "Т.Шифр КАК Артикул"),
        ("Catalogs/Товары/Forms/ФормаСписка/Ext/Form.xml", "<DataPath>Список.Артикул<"),
        ("Roles/Продавец/Ext/Rights.xml", "ГДЕ Шифр &lt;&gt;"),
    ] {
        assert!(file(&folder, path).contains(expected), "{path} lacks {expected}");
    }
    gateway.call("changes.rollback", json!({ "edit_id": edit["edit_id"] }));

    for (at, name, path, expected) in [
        (GOODS.to_owned(), "Номенклатура", PRICES_FILE, "Справочник.Номенклатура КАК Т"),
        (GOODS.to_owned(), "ТОВАРЫ", "Catalogs/ТОВАРЫ/Ext/ObjectModule.bsl", "Процедура"),
        (PRICES.to_owned(), "Прайс", "Catalogs/Товары/Ext/ObjectModule.bsl", "Прайс.ЦенаПоАртикулу"),
        (
            format!("{PRICES}.Method.ПроверитьТовар"),
            "Сверить",
            "EventSubscriptions/ПроверкаТовара.xml",
            "Цены.Сверить<",
        ),
    ] {
        let edit = gateway.call("metadata.write", rename(&at, name));
        assert!(edit["findings"] == json!([]) && file(&folder, path).contains(expected), "{name}: {edit}");
        gateway.call("changes.rollback", json!({ "edit_id": edit["edit_id"] }));
        assert!(tree(&folder) == *shop_files(), "{name}");
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_all_files_or_none() {
    let (launch, folder) = shop_as(&["--test-base"]);
    let pictures = (0..400).map(|number| (format!("Catalogs/Товары/Ext/Help/{number}.png"), vec![number as u8; 9]));
    put(&folder, &pictures.collect());
    let (before, request) = (tree(&folder), rename(GOODS, "Номенклатура").to_string());
    let mut interrupted = 0;
    for sign in [".onegate-edit/9.old", ".onegate-edit/files.json", "Catalogs/Номенклатура/Ext/Help/1.png"]
    {
        let mut call = launch.command("call").args(["metadata.write", &request]).stdout(Stdio::null()).spawn().unwrap();
        while !folder.join(sign).exists() && call.try_wait().unwrap().is_none() {
            std::hint::spin_loop();
        }
        call.kill().unwrap();
        call.wait().unwrap();
        interrupted += usize::from(folder.join(".onegate-edit").exists());
        let gateway = launch.serve();
        let last = gateway.call("changes.journal", json!({}))["items"][0].take();
        if last["fate"] == "saved" {
            gateway.call("changes.rollback", json!({ "edit_id": last["edit_id"] }));
        } else {
            assert_eq!(last["fate"], "not_written");
        }
        // The gateway's first reading may still be clearing the work folder.
        let began = std::time::Instant::now();
        while folder.join(".onegate-edit").exists() && began.elapsed().as_secs() < 60 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let now = tree(&folder);
        let differs = now.keys().chain(before.keys()).find(|path| now.get(*path) != before.get(*path));
        assert_eq!(differs, None, "after a kill at {sign}");
    }
    assert!(interrupted > 0, "no kill came in time");
}

#[test]
fn a_proposal_of_ops_is_exported_as_a_patch_and_staged() {
    let (launch, folder) = shop_as(&[]);
    let mut steps = ticket().as_array().unwrap().clone();
    steps.extend([
        json!({ "at": "CommonModule.Весы" }),
        json!({ "op": "code", "at": "CommonModule.Весы", "module_text": TWO_ROUTINES }),
        json!({ "op": "rename", "at": "Document.Заказ", "name": "Заявка" }),
        json!({ "at": PRICES, "note": "Сверить с поставщиком." }),
    ]);
    let production = launch.serve();
    let made = production.call("changes.propose", json!({ "title": "Вес", "manual_steps": steps }));
    let instructions = crate::column(&json!({ "items": made["manual_steps"] }), "instruction");
    assert_eq!(instructions[0], "Добавьте Справочник.Товары.Реквизит.Вес (тип Число(10,3)).");
    assert_eq!(instructions[6], "ОбщийМодуль.Цены: Сверить с поставщиком.");
    let id = json!({ "proposal_id": made["proposal_id"] });
    let patch = production.call("changes.export", id.clone())["patches"][0]["text"].take();
    assert!(tree(&folder) == *shop_files());

    let (test, staged_folder) = shop_as(&["--test-base"]);
    let gateway = test.env("ONEGATE_STATE_DIR", launch.state_dir()).serve();
    let staged = gateway.call("changes.stage", id.clone());
    assert_eq!(staged["warnings"], json!([format!("Still to do in the Designer: {}", instructions[6])]));
    assert_eq!(gateway.call("changes.stage", id.clone())["changed"], false);
    let late = gateway.call("changes.export", id.clone());
    assert!(late["patches"][0].is_object() && late["notes"].to_string().contains("not in the patch"), "{late}");
    let handoff = gateway.call("changes.handoff", id);
    assert_eq!((&handoff["blockers"], &handoff["not_applied"]["confirmed"]), (&json!([]), &json!(true)), "{handoff}");

    fs::write(launch.folder().join("main.patch"), text(&patch)).unwrap();
    let Ok(git) = Command::new("git").args(["apply", "../main.patch"]).current_dir(&folder).output() else {
        return eprintln!("skipped applying the patch: git is not installed");
    };
    assert!(git.status.success(), "{git:?}");
    let sizes = |folder: &Path| Vec::from_iter(tree(folder).into_iter().map(|(path, bytes)| (path, bytes.len())));
    assert_eq!(sizes(&folder), sizes(&staged_folder));
}

#[test]
fn a_step_may_not_hide_whether_an_earlier_change_is_made() {
    let (gateway, _) = shop();
    let price = "Document.Заказ.TabularSection.Товары.Attribute.Цена";
    let renaming = json!({ "op": "rename", "at": price, "name": "Прежняя" });
    let module = json!({ "op": "code", "at": PRICES, "create": true, "routine_text": "Процедура Я()\nКонецПроцедуры" });
    for (steps, said) in [
        (json!([renaming, { "at": price, "types": ["Boolean"] }]), "nothing would show"),
        (json!([{ "op": "set", "at": price, "comment": "Новый" }, renaming]), "nothing would show"),
        (json!([module, { "op": "rename", "at": PRICES, "name": "Расценки" }]), "after its edit"),
    ] {
        let request = json!({ "title": "Цена", "manual_steps": steps });
        let refusal = gateway.refusal("changes.propose", request, "invalid_request");
        assert!(refusal.to_string().contains(said), "{refusal}");
    }
}

#[test]
fn an_extension_puts_its_column_into_the_table_and_keeps_its_name() {
    let (gateway, _) = shop();
    let weight = json!({ "at": "Document.Заказ.TabularSection.Товары.Attribute.Р_Вес", "types": ["Number(10,3)"] });
    let column = json!({ "at": "Document.Заказ.Form.ФормаДокумента.Item.Р_Вес", "data_path": "Объект.Товары.Р_Вес" });
    let proposal = gateway.call("changes.propose", json!({ "title": "Вес", "manual_steps": [weight, column] }));
    let request = json!({ "kind": "extension", "name": "Весы", "proposal_id": proposal["proposal_id"] });
    let built = PathBuf::from(gateway.call("artifact.build", request)["folder"].as_str().unwrap());
    let form = file(&built, "Documents/Заказ/Forms/ФормаДокумента/Ext/Form.xml");
    assert!(form.find("Объект.Товары.Р_Вес").unwrap() < form.find("</Table>").unwrap(), "{form}");
    assert_eq!(form.matches("<DataPath>Объект.Товары</DataPath>").count(), 2, "{form}");

    let launch = crate::onegate();
    let folder = launch.folder().join("project");
    put(&folder.join("cf"), shop_files());
    put(&folder.join("cfe/Весы"), &tree(&built));
    let project = launch.base(&folder).args(["--test-base"]).serve();
    let price = rename("Document.Заказ.TabularSection.Товары.Attribute.Цена", "Р_Вес");
    for request in [json!({ "ops": [weight] }), price] {
        let refusal = project.refusal("metadata.write", request, "conflict");
        assert!(refusal.to_string().contains("Весы:Document.Заказ"), "{refusal}");
    }
}
