use onegate_test_support::demo::{ModuleRow, id, stored};
use onegate_test_support::rows;

use super::*;

/// Saves a row of brace text with a piece of it replaced.
pub fn change_row(base: &PostgresBase, name: &str, old: &str, new: &str) {
    let row = rows::text(&base.main_row(Layer::Working, name).unwrap());
    // The platform breaks lines around braces, and means nothing by it.
    let row = row.replace("\r\n{", "{").replace("}\r\n", "}");
    assert!(row.contains(old), "{row}");
    base.save_row(name, &stored::deflate(format!("\u{feff}{}", row.replacen(old, new, 1)).as_bytes()));
}

pub fn descriptor(at: &str) -> String {
    id(&format!("main:{at}")).to_string()
}

#[test]
fn the_demos_saved_changes_by_object_and_routine() {
    let gateway = crate::onegate().demo().serve();
    let all = ["modified main:CommonModule.Цены", "added main:Catalog.Товары.Attribute.Штрихкод"];
    assert_eq!(differences(&gateway, json!({})), all);
    assert_eq!(differences(&gateway, json!({ "at": "справочник.товары" })), all[1..]);
    assert_eq!(
        gateway.call("changes.compare", json!({}))["items"][0]["routines"],
        json!([{ "name": "ОкруглитьЦену", "change": "modified" }, { "name": "ЦенаСоСкидкой", "change": "added" }])
    );
    let routine = |name| json!({ "at": format!("CommonModule.Цены.Method.{name}") });
    assert_eq!(differences(&gateway, routine("ценасоскидкой")), ["added main:CommonModule.Цены.Method.ЦенаСоСкидкой"]);
    assert!(differences(&gateway, routine("Рассчитать")).is_empty());
    gateway.refusal("changes.compare", routine("НетТакой"), "not_found");
}

#[test]
fn a_row_staged_unchanged_is_no_change() {
    let (base, gateway) = editable();
    for at in [STOCK, FORM, DISCOUNTS] {
        base.save_module(at, &working(&base, at));
    }
    base.save_module(UNWRITTEN, "\n");
    assert!(differences(&gateway, json!({})).is_empty());
}

#[test]
fn properties_fields_form_items_and_commands() {
    let (base, gateway) = editable();
    change_row(&base, &descriptor("Catalog.Товары"), r#"{1,"ru","Артикул"}"#, r#"{1,"ru","Код поставщика"}"#);
    change_row(&base, &descriptor("Catalog.Склады"), r#","Склады","#, r#","Места","#);
    let form = ModuleRow::of(FORM).unwrap().body;
    change_row(&base, &form, r#""АртикулПриИзменении""#, r#""Другой""#);
    let answer = gateway.call("changes.compare", json!({ "at": "Catalog.Товары" }));
    assert_eq!(answer["items"][0]["diff"], "-Synonym: Артикул (ru)\n+Synonym: Код поставщика (ru)\n");
    assert_eq!(answer["items"][1]["at"], format!("{FORM}.Item.Артикул"));
    assert_eq!(answer["items"][1]["diff"], "-OnChange: АртикулПриИзменении\n+OnChange: Другой\n");
    assert_eq!(answer["total"], 2);
    let renamed = gateway.call("changes.compare", json!({ "at": "Catalog.Места" }))["items"][0].take();
    assert_eq!((&renamed["change"], &renamed["notes"]), (&json!("added"), &json!(["Renamed from Склады."])));
    assert_eq!(differences(&gateway, json!({ "at": "Catalog.Склады" }))[0], "deleted main:Catalog.Склады");

    let layout =
        rows::text(&base.main_row(Layer::Working, &form).unwrap()).replace(r#""ОбновитьОстаток""#, r#""Обновить""#);
    base.save_row(&form, &stored::deflate(format!("\u{feff}{layout}").as_bytes()));
    let commands = differences(&gateway, json!({ "at": format!("{FORM}.Command") }));
    assert_eq!(commands, [format!("added {FORM}.Command.Обновить"), format!("deleted {FORM}.Command.ОбновитьОстаток")]);
}

#[test]
fn a_changed_row_that_cannot_be_decoded_is_still_listed() {
    let (base, gateway) = editable();
    base.save_row(&descriptor("Catalog.Склады"), &stored::braces("{1,{"));
    base.save_row(&ModuleRow::of(STOCK).unwrap().body, b"\xff\xff");
    base.save_row(&format!("{}.77", descriptor("Catalog.Товары")), &stored::braces("{0}"));
    base.save_row("stray", &stored::braces("{0}"));
    let expected = ["Configuration", "CommonModule.Запасы", "Catalog.Склады", "Catalog.Товары"];
    assert_eq!(differences(&gateway, json!({})), expected.map(|at| format!("modified main:{at}")));
    let answer = gateway.call("changes.compare", json!({}));
    assert!(answer["items"].as_array().unwrap().iter().all(|item| item["notes"][0].is_string()), "{answer}");
}

#[test]
fn any_two_addresses_across_sets_layers_and_bases() {
    let (live, dev) = (PostgresBase::demo(), PostgresBase::demo());
    live.discard_saved();
    let config =
        format!("[bases.live]\nsource = '{}'\n[bases.dev]\nsource = '{}'", live.reader_url(), dev.reader_url());
    let gateway = crate::onegate().config(&config).serve();
    let bases = json!({ "left": "Configuration", "left_base": "live", "right": "Configuration", "right_base": "dev" });
    assert_eq!(differences(&gateway, bases.clone()), differences(&gateway, json!({ "base": "dev" })));
    let mut running = bases;
    running["right_state"] = json!("active");
    assert!(differences(&gateway, running).is_empty());

    let two = |left, right| json!({ "base": "dev", "left": left, "right": right });
    assert!(
        differences(&gateway, two("CommonModule.Цены", "Доработки:CommonModule.Цены"))
            .contains(&"modified Доработки:CommonModule.Цены".into())
    );
    assert!(
        differences(&gateway, two("Catalog.Склады", "Catalog.Товары"))
            .contains(&"added main:Catalog.Товары.Attribute.Артикул".into())
    );
    let routines = gateway
        .call("changes.compare", two("CommonModule.Запасы.Method.Остаток", "CommonModule.Цены.Method.Рассчитать"));
    assert!(text(&routines["items"][0]["diff"]).contains("\n+Функция Рассчитать("));
    gateway.refusal("changes.compare", two("Catalog.Товары", "CommonModule.Цены"), "invalid_request");
}
