//! Rejecting and withdrawing, the status of proposals, and the handoff in Russian.

use super::approved::{Review, add, adding, handoff, propose, stage};
use super::*;
use crate::column;

const REASON: &str = "Сделайте это в расширении.";

impl Review {
    fn as_admin(&self, method: &str, request: Value) -> Value {
        self.gateway.raw_as(&self.admin, method, request).1
    }

    fn reject(&self, id: &Value) -> Value {
        self.as_admin("changes.reject", json!({ "proposal_id": id, "reason": REASON }))
    }

    /// As the list, the proposal itself and its handoff all give it.
    fn status(&self, id: &Value) -> String {
        let all = self.gateway.call("changes.proposals", json!({}));
        let listed = all["items"].as_array().unwrap().iter().find(|item| item["proposal_id"] == *id).unwrap();
        let whole = self.gateway.call("changes.proposals", json!({ "proposal_id": id }));
        assert_eq!([&whole["items"][0]["status"], &handoff(&self.gateway, id)["status"]], [&listed["status"]; 2]);
        text(&listed["status"]).to_owned()
    }
}

#[test]
fn a_rejected_proposal_goes_nowhere_and_its_author_reads_why() {
    let review = Review::start();
    let gateway = &review.gateway;
    let id = propose(gateway, json!([adding(STOCK, "Наша")]), json!([]));
    review.approve(&id, false);
    for reason in [" ".to_owned(), "я".repeat(onegate_changes::MAX_REASON_CHARS + 1)] {
        let refused = review.as_admin("changes.reject", json!({ "proposal_id": id, "reason": reason }));
        assert_eq!(refused["error"]["code"], "invalid_request");
    }
    assert_eq!(review.status(&id), "approved");

    let rejection = review.reject(&id);
    assert_eq!((&rejection["rejected_by"], &review.reject(&id)), (&json!("anna"), &rejection));
    let other = review.as_admin("changes.reject", json!({ "proposal_id": id, "reason": "Другая причина" }));
    assert!(text(&other["error"]["message"]).contains(REASON), "{other}");
    assert_eq!(review.status(&id), "rejected");
    assert!(gateway.tool("changes_proposals", json!({})).to_string().contains(REASON));
    let shown = handoff(gateway, &id);
    assert_eq!([&shown["ready"], &shown["approval"]["approved"]], [false; 2]);
    assert_eq!(shown["rejection"], rejection);

    let named = json!({ "proposal_id": id });
    let build = json!({ "kind": "extension", "name": "Проба", "proposal_id": id });
    for (method, request) in [("changes.stage", &named), ("changes.export", &named), ("artifact.build", &build)] {
        assert!(gateway.refusal(method, request.clone(), "conflict").to_string().contains(REASON), "{method}");
    }
    assert!(text(&review.approve(&id, true)["error"]["message"]).contains(REASON));
    assert!(staged(&review.base).iter().all(Files::is_empty));
}

#[test]
fn what_is_saved_of_a_rejected_proposal_blocks_until_it_is_undone_and_cannot_come_back() {
    let review = Review::start();
    let gateway = &review.gateway;
    add(gateway, FORM, "Другая");
    let id = propose(gateway, json!([adding(STOCK, "Наша")]), json!([]));
    let edit = json!({ "edit_id": stage(gateway, &id) });
    review.approve(&Value::Null, false);
    review.reject(&id);
    assert_eq!(handoff(gateway, &Value::Null)["ready"], false);
    assert!(text(&review.approve(&Value::Null, false)["error"]["message"]).contains(text(&edit["edit_id"])));

    let undoing = gateway.call("changes.rollback", edit.clone())["edit_id"].take();
    let journal = gateway.call("changes.journal", json!({}))["items"].take();
    assert_eq!((&journal[0]["rollback_of"], &journal[0]["proposal_id"]), (&edit["edit_id"], &Value::Null));
    assert_eq!((&journal[1]["proposal_id"], &journal[1]["proposal_title"]), (&id, &json!("Правка")));
    for (method, request) in [("changes.restore", edit), ("changes.rollback", json!({ "edit_id": undoing }))] {
        assert!(gateway.refusal(method, request, "conflict").to_string().contains(REASON), "{method}");
    }
    assert_eq!(review.approve(&Value::Null, false)["approved"], true);
}

#[test]
fn an_approver_signs_once_and_a_withdrawal_cannot_be_erased() {
    let review = Review::start();
    let gateway = &review.gateway;
    add(gateway, STOCK, "Наша");
    let withdraw = || review.as_admin("changes.withdraw", json!({ "approver": "LEAD", "reason": "Рано" }));
    assert_eq!(withdraw()["error"]["code"], "conflict");
    assert_eq!(review.approve(&Value::Null, false), review.approve(&Value::Null, false));
    let count = |row: &rusqlite::Row| row.get::<_, i64>(0);
    assert_eq!(state(gateway).query_row("SELECT count(*) FROM approvals", [], count).unwrap(), 1);
    // As two gateways would leave it, signing at once.
    state(gateway).execute("INSERT INTO approvals SELECT * FROM approvals", []).unwrap();
    assert_eq!(handoff(gateway, &Value::Null)["approval"]["by"].as_array().unwrap().len(), 1);

    let left = withdraw();
    assert_eq!((&left["approved"], &left["voided"]), (&json!(false), &json!(0)), "{left}");
    assert_eq!([&left["withdrawn"][0]["withdrawn_by"], &left["withdrawn"][0]["reason"]], ["anna", "Рано"]);
    assert_eq!(handoff(gateway, &Value::Null)["approval"], left);
    state(gateway).execute("UPDATE approvals SET withdrawn_at = 0", []).unwrap();
    assert_eq!(handoff(gateway, &Value::Null)["ready"], false);
    review.approve(&Value::Null, false);
    assert_eq!(handoff(gateway, &Value::Null)["ready"], true);
}

#[test]
fn a_proposals_status_follows_it_to_the_apply_and_stays() {
    let review = Review::start();
    let Review { base, gateway, .. } = &review;
    let [id, rival] = ["Наша", "Чужая"].map(|name| propose(gateway, json!([adding(STOCK, name)]), json!([])));
    assert_eq!(review.status(&id), "waiting");
    review.approve(&id, false);
    assert_eq!(review.status(&id), "approved");
    stage(gateway, &id);
    assert_eq!([review.status(&id), review.status(&rival)], ["staged", "outdated"]);
    assert_eq!(review.as_admin("changes.withdraw", json!({ "proposal_id": id }))["voided"], 0);
    review.approve(&id, false);
    review.as_admin("changes.withdraw", json!({ "proposal_id": id }));
    assert_eq!(review.status(&id), "staged");
    base.apply();
    assert_eq!(review.status(&id), "applied");
    add(gateway, STOCK, "Поздняя");
    base.apply();
    assert_eq!(review.status(&id), "applied");
    assert_eq!(handoff(gateway, &id)["not_applied"]["confirmed"], false);
    assert_eq!(review.reject(&id)["error"]["code"], "conflict");
}

#[test]
fn pages_neither_repeat_nor_skip_a_row_while_new_ones_arrive() {
    let review = Review::start();
    let gateway = &review.gateway;
    let made = std::cell::Cell::new(0);
    let arrive = || {
        let name = format!("Новая{}", made.replace(made.get() + 1));
        add(gateway, UNWRITTEN, &name);
        gateway.call("changes.propose", json!({ "title": name, "manual_steps": [{ "note": "Шаг" }] }));
    };
    (0..5).for_each(|_| arrive());
    let titles = column(&gateway.call("changes.proposals", json!({ "limit": 3 })), "title");
    assert_eq!(titles, ["Новая4", "Новая3", "Новая2"]);
    for (method, key, filter) in [
        ("changes.journal", "edit_id", json!({})),
        ("changes.proposals", "proposal_id", json!({})),
        ("audit.list", "request_id", json!({ "method": "code.write" })),
    ] {
        let whole = column(&review.as_admin(method, filter.clone()), key);
        let (mut request, mut paged) = (filter, Vec::new());
        request["limit"] = 4.into();
        while request.get("cursor") != Some(&Value::Null) {
            let page = review.as_admin(method, request.clone());
            paged.extend(column(&page, key));
            request["cursor"] = page["next_cursor"].clone();
            arrive();
        }
        assert!(whole.len() > 4 && paged == whole, "{method}: {paged:?} of {whole:?}");
        assert_eq!(review.as_admin(method, json!({ "cursor": "4" }))["error"]["code"], "invalid_request");
    }
}

#[test]
fn a_person_reads_the_handoff_in_the_configurations_language_or_their_own() {
    let (_base, gateway) = editable();
    let broken =
        json!({ "at": STOCK, "create": true, "routine_text": "Процедура А()\n\tЦены.НетТакой();\nКонецПроцедуры" });
    let steps = json!([{ "at": "Catalog.Товары.Attribute.Штрихкод", "types": ["String(8)"] }]);
    let id = propose(&gateway, json!([broken]), steps);
    let other = json!({ "at": "Catalog.Товары.Attribute.Штрихкод", "types": ["String(13)"] });
    gateway.call("metadata.write", json!({ "ops": [other] }));
    let read = |more: Value| {
        let mut request = json!({ "proposal_id": id });
        request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        gateway.call("changes.handoff", request)
    };
    let russian = read(json!({ "format": "markdown" }));
    let mut rest = text(&russian["markdown"]);
    for next in [
        "**Не готово к обновлению.**",
        "Справочник.Товары.Реквизит.Штрихкод расходится со своим шагом: Тип: Строка(13), а нужно Строка(8).",
        "Ошибка в ОбщийМодуль.Запасы(",
        "Проверка платформой не выполнялась.",
        "## Проверки, не пройденные",
        "- [ ] Ошибок: 1, не пройдено проверок: 1.",
        "Добавьте Справочник.Товары.Реквизит.Штрихкод (тип Строка(8)).",
        "+Тип: Строка(13)",
        "Верните прежний текст ОбщийМодуль.Запасы",
    ] {
        rest = rest.split_once(next).unwrap_or_else(|| panic!("no `{next}` in {rest}")).1;
    }
    let english = read(json!({ "language": "en" }));
    assert!(
        text(&english["manual_steps"][0]).starts_with("Add main:Catalog.Товары.Attribute.Штрихкод (type String(8)).")
    );
    assert_eq!(english["digest"], russian["digest"]);

    let listed = read(json!({ "language": "ru", "list_properties": true, "include_markdown": true }));
    assert!(text(&listed["markdown"]).contains("+Тип: Строка(13)"));
    let changes = listed["report"].as_array().unwrap().iter().flat_map(|object| object["changes"].as_array().unwrap());
    let barcode = changes.into_iter().find(|change| text(&change["at"]).ends_with("Штрихкод")).unwrap();
    assert_eq!(barcode["diff"], "");
    assert!(barcode["properties"].as_array().unwrap().contains(&json!({ "name": "Тип", "after": "Строка(13)" })));

    let edit = gateway.call("changes.journal", json!({}))["items"][0]["edit_id"].take();
    let details =
        gateway.call("changes.journal", json!({ "edit_id": edit, "language": "ru", "list_properties": true }));
    assert_eq!(details["items"][0]["changes"][0]["properties"], barcode["properties"]);
}

#[test]
fn a_property_beside_a_proposals_own_code_is_shown_when_properties_are_listed() {
    let (base, gateway) = editable();
    let id = propose(&gateway, json!([adding(STOCK, "Наша")]), json!([]));
    stage(&gateway, &id);
    let descriptor = onegate_test_support::demo::ModuleRow::of(STOCK).unwrap().descriptor;
    replace_in_row(&base, &descriptor, r#""ru","Запасы""#, r#""ru","Чужой синоним""#);
    let shown = gateway.call("changes.handoff", json!({ "proposal_id": id, "list_properties": true }));
    assert!(shown["report"].to_string().contains("Чужой синоним"), "{shown}");
}
