//! The writer's cases in `cases.toml`: a base's rows and an edit in, the rows written or the refusal out.

use std::collections::BTreeMap;

use onegate_test_support::demo::{EXTENSION, ModuleRow, extension_id, stored};
use onegate_test_support::{Support, rows};
use serde::Deserialize;

use super::*;

/// The modules that cases name. A row is named by its module's key, and its descriptor by `key.descriptor`.
const MODULES: [(&str, &str); 6] = [
    ("stock", STOCK),
    ("unwritten", UNWRITTEN),
    ("form", FORM),
    ("ordinary", "main:DataProcessor.ПересчетЦен.Form.Форма"),
    ("discounts", DISCOUNTS),
    ("adopted", "Доработки:CommonModule.Цены"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    given: Vec<Given>,
    edit: toml::Table,
    /// Each saved row that is new or has other bytes, by name.
    #[serde(default)]
    rows: BTreeMap<String, String>,
    /// The code, a colon, and words of the message.
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Given {
    /// The Designer saves a module's exact text.
    Saved(String, String),
    /// A row of `ConfigSave` gets this text.
    Row(String, String),
    Without(String),
    AllLocked,
    Repository,
}

fn labels() -> Vec<(String, String)> {
    let of_module = |(key, at): (&str, &str)| {
        let ModuleRow { body, descriptor, .. } = ModuleRow::of(at).unwrap();
        [(body, key.to_owned()), (descriptor, format!("{key}.descriptor"))]
    };
    MODULES.into_iter().flat_map(of_module).collect()
}

fn labelled(text: &str) -> String {
    labels().iter().fold(text.to_owned(), |text, (row, label)| text.replace(row, label))
}

fn address(key: &str) -> &str {
    MODULES.iter().find(|(known, _)| *known == key).map_or(key, |(_, at)| at)
}

impl Given {
    fn read(&self, gateway: &Gateway, token: &str) {
        if let Self::Saved(key, _) = self {
            gateway.raw_as(token, "code.read", json!({ "at": address(key) }));
        }
    }

    fn set_up(&self, base: &PostgresBase) {
        match self {
            Self::Saved(key, text) => {
                base.save_module(address(key), text);
                if ["stock", "unwritten"].contains(&&**key) {
                    let entries = [("info", "\u{feff}{3,1,0,\"\",0}".as_bytes()), ("text", text.as_bytes())];
                    base.save_row(&ModuleRow::of(address(key)).unwrap().body, &stored::container(&entries));
                }
            }
            Self::Row(name, text) => {
                let text = text.replace("stock", &ModuleRow::of(STOCK).unwrap().body);
                base.put_row(FileTable::ConfigSave, name, &stored::deflate(format!("\u{feff}{text}").as_bytes()));
            }
            Self::Without(name) => base.delete_row(FileTable::ConfigSave, name),
            Self::AllLocked => base.put_on_support(Support::AllLocked),
            Self::Repository => base.bind_to_repository(),
        }
    }
}

/// The names whose values differ.
fn renewed<T: PartialEq>(before: BTreeMap<String, T>, after: BTreeMap<String, T>) -> String {
    let names = after.iter().filter(|(name, value)| before.get(*name) != Some(value));
    let mut names: Vec<_> =
        names.map(|(name, _)| if name.is_empty() { "*".to_owned() } else { labelled(name) }).collect();
    names.sort();
    format!("renews {}", names.join(" "))
}

/// What each written row is. Copies of an extension's other rows are listed as one.
fn written(base: &PostgresBase, [main_before, extension_before]: &[Files; 2]) -> BTreeMap<String, String> {
    let [main, extension] = staged(base);
    let (mut found, running) = (BTreeMap::new(), base.rows(FileTable::Config));
    for (name, row) in main.iter().filter(|(name, row)| main_before.get(*name) != Some(row)) {
        let earlier = main_before.get(name).or(running.get(name));
        let what = match &**name {
            "versions" => renewed(rows::versions(earlier.unwrap()), rows::versions(row)),
            "deleted" => labelled(&rows::text(row)),
            _ if earlier == Some(row) => "copy".to_owned(),
            _ => rows::module_text(row).unwrap(),
        };
        found.insert(labelled(name), what);
    }
    let (prefix, running) = (format!("{}__", extension_id(EXTENSION)), base.rows(FileTable::ConfigCas));
    for (name, row) in extension.iter().filter(|(name, row)| extension_before.get(*name) != Some(row)) {
        let label = labelled(name.strip_prefix(&prefix).unwrap());
        if label == "configinfo" {
            let earlier = extension_before.get(name).unwrap_or(&running[&hex::encode(base.extension_root())]);
            found.insert(label, renewed(rows::hashes(earlier), rows::hashes(row)));
        } else if running.contains_key(&hex::encode(stored::sha1(row))) {
            found.insert("others".to_owned(), "copy".to_owned());
        } else {
            found.insert(label, rows::module_text(row).unwrap());
        }
    }
    found
}

/// The request, with the keys of modules turned into addresses.
fn request(edit: &toml::Table) -> Value {
    let mut request = json!(edit);
    let resolve = |edit: &mut Value| {
        if let Some(at) = edit.get_mut("at") {
            *at = json!(address(text(at)));
        }
    };
    resolve(&mut request);
    request.get_mut("edits").and_then(Value::as_array_mut).into_iter().flatten().for_each(resolve);
    request
}

#[test]
fn each_edit_writes_its_rows_or_is_refused() {
    let cases: BTreeMap<String, Case> = toml::from_str(include_str!("cases.toml")).unwrap();
    let (shared, mut failures) = (editable(), Vec::new());
    for (name, case) in &cases {
        // Locks outlast `discard_saved`.
        let own = case.given.iter().any(|given| matches!(given, Given::AllLocked | Given::Repository)).then(editable);
        let (base, gateway) = own.as_ref().unwrap_or(&shared);
        base.discard_saved();
        // A case does not depend on what the earlier ones have shown to its caller.
        let token = gateway.launch().named_token(name, &["--scopes", "code,edit"]);
        case.given.iter().for_each(|given| given.set_up(base));
        case.given.iter().for_each(|given| given.read(gateway, &token));
        let before = staged(base);
        let error = gateway.raw_as(&token, "code.write", request(&case.edit)).1["error"].take();
        let is_expected = match case.refusal.as_deref().and_then(|refusal| refusal.split_once(": ")) {
            Some((code, words)) => error["code"] == code && text(&error["message"]).contains(words),
            None => error.is_null(),
        };
        let rows = written(base, &before);
        if !is_expected || rows != case.rows {
            failures.push(format!("{name}: {error} {rows:#?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
