//! What a policy decides about places: the presets, how rules match names, and what repeats a document.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use onegate_metadata::Visibility::{self, Hidden, Masked, Open};
use onegate_metadata::{Address, Configuration, Kind, Link, Object, Place, PlacePart, Property, Schema, Standard};
use onegate_metadata::{Type, Uuid, Value};
use onegate_policy::{CallerRules, Policy, Rule, Sensitivity, SqlRules, sensitivity_of_columns};

/// A configuration that grows by the addresses of its fields.
#[derive(Default)]
struct Draft {
    objects: Vec<Object>,
    ids: u128,
}

impl Draft {
    /// Adds all that the address names and the draft lacks.
    fn add(&mut self, at: &str, held: &str) -> (Place, &mut Object) {
        let at: Address = at.parse().unwrap();
        let (standard, steps): (Vec<_>, Vec<_>) =
            at.steps.iter().partition(|step| step.kind == Kind::StandardAttribute);
        let (mut siblings, mut place) = (&mut self.objects, Place::rows(Uuid::nil()));
        for (depth, step) in steps.iter().enumerate() {
            let name = step.name.as_deref().unwrap();
            let index = siblings.iter().position(|it| it.kind == step.kind && it.name == name).unwrap_or_else(|| {
                self.ids += 1;
                siblings.push(Object::new(step.kind, Uuid::from_u128(self.ids), name));
                siblings.len() - 1
            });
            let object = &mut siblings[index];
            if depth == 0 {
                place.object = object.uuid;
                object.set(Property::DescriptionLength, Value::Number(50));
            }
            if step.kind == Kind::TabularSection {
                place.section = Some(object.uuid);
            }
            if step.kind.is_field() || step.kind == Kind::Constant {
                (place.part, object.types) =
                    (PlacePart::Declared(object.uuid), [Type::parse(held)].into_iter().collect());
            }
            if depth + 1 == steps.len() {
                let standard = standard.first().and_then(|step| Standard::parse(step.name.as_deref()?));
                return (place.with(standard.map_or(place.part, PlacePart::Standard)), object);
            }
            siblings = &mut object.children;
        }
        unreachable!("{at} names no object")
    }

    fn text(&mut self, at: &str) -> Place {
        self.add(at, "String(50)").0
    }

    fn link(&mut self, at: &str, property: Property, target: &str) -> Place {
        let (place, object) = self.add(at, "String(50)");
        object.set(property, Value::Links([Link::Path(target.into())].into()));
        place
    }

    fn policy(&self, base: &SqlRules, caller: &CallerRules) -> Arc<Policy> {
        let root = Object::new(Kind::Configuration, Uuid::max(), "Тест");
        let schema = Schema::new([Arc::new(Configuration::from_objects("main", root, self.objects.clone(), None))]);
        Policy::new(schema.into(), None, base).unwrap().for_caller(caller).unwrap()
    }
}

fn rules(entry: &str) -> Vec<Rule> {
    vec![entry.parse().unwrap()]
}

fn preset() -> CallerRules {
    CallerRules { masks_personal_data: true, ..CallerRules::default() }
}

#[test]
fn the_presets_close_people_and_secrets_and_leave_trade_open() {
    let (mut draft, mut object, mut cases) = (Draft::default(), "", Vec::new());
    for line in include_str!("cases/places.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [only] => object = only,
            [expected, part, ref held @ ..] => {
                let at = if part == "Value" { object.to_owned() } else { format!("{object}.{part}") };
                cases.push((draft.add(&at, held.first().unwrap_or(&"String(50)")).0, at, expected));
            }
            [] => {}
        }
    }
    let [masked, unmasked] = [preset(), CallerRules::default()].map(|rules| draft.policy(&SqlRules::default(), &rules));
    let wrong: Vec<_> = (cases.iter())
        .filter(|(place, _, expected)| {
            let expected = match *expected {
                "open" => [Open, Open],
                "masked" => [Masked, Open],
                _ => [Hidden, Hidden],
            };
            [masked.visibility(*place), unmasked.visibility(*place)] != expected
        })
        .map(|(place, at, expected)| format!("{at} is {:?}, not {expected}", masked.visibility(*place)))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn what_opens_a_field_names_it_exactly_and_what_closes_it_takes_both_spellings() {
    let mut draft = Draft::default();
    let mut pair = |name: &str| {
        let at = format!("Catalog.Договоры.Attribute.{name}");
        let places = [draft.text(&at), draft.text(&at.replace("Счет", "Счёт"))];
        (at.to_lowercase(), places)
    };
    let ((account, accounts), (number, numbers), (secret, secrets)) =
        (pair("Счет"), pair("РасчетныйСчет"), pair("СчетПароль"));
    let (base, caller) = (SqlRules::default, CallerRules::default);
    let cases: [(SqlRules, CallerRules, [Place; 2], [Visibility; 2]); 6] = [
        (base(), CallerRules { allow: rules(&account), ..caller() }, accounts, [Open, Hidden]),
        (base(), CallerRules { unmask: rules(&number), ..preset() }, numbers, [Open, Masked]),
        (SqlRules { allow_fields: vec![secret], ..base() }, caller(), secrets, [Open, Hidden]),
        (base(), CallerRules { deny: rules(&account), ..caller() }, accounts, [Hidden, Hidden]),
        (base(), CallerRules { mask: rules(&account), ..caller() }, accounts, [Masked, Masked]),
        (SqlRules { deny_tables: vec![account.clone()], ..base() }, caller(), accounts, [Hidden, Hidden]),
    ];
    for (base, caller, places, expected) in cases {
        let policy = draft.policy(&base, &caller);
        assert_eq!(places.map(|place| policy.visibility(place)), expected, "{base:?} {caller:?}");
    }
}

#[test]
fn journals_and_sequences_show_no_more_than_their_documents() {
    let mut draft = Draft::default();
    ["Пароль", "Телефон", "Метка"].iter().for_each(|name| _ = draft.text(&format!("Document.Заказ.Attribute.{name}")));
    let journal = draft.link("DocumentJournal.Все", Property::RegisteredDocuments, "Document.Заказ");
    let sequence = draft.link("Sequence.Порядок", Property::Documents, "Document.Заказ");
    let columns = [("А", "Пароль"), ("Б", "Телефон"), ("В", "Метка")].map(|(column, field)| {
        let (at, shown) = (format!("DocumentJournal.Все.Column.{column}"), format!("Document.Заказ.Attribute.{field}"));
        draft.link(&at, Property::References, &shown)
    });
    let policy = draft.policy(&SqlRules::default(), &preset());
    assert_eq!(columns.map(|column| policy.visibility(column)), [Hidden, Masked, Open]);
    assert_eq!([journal, sequence].map(|table| policy.visibility(table)), [Open, Open]);

    let by_base = SqlRules { deny_tables: vec!["Document.Заказ".into()], ..SqlRules::default() };
    let by_caller = CallerRules { deny: rules("Document.Заказ"), ..CallerRules::default() };
    for policy in [draft.policy(&by_base, &CallerRules::default()), draft.policy(&SqlRules::default(), &by_caller)] {
        assert_eq!([journal, sequence, columns[2]].map(|place| policy.visibility(place)), [Hidden; 3]);
        assert!(!policy.may_suggest("Заказ") && policy.may_suggest("Все"));
    }
}

#[test]
fn a_sheet_is_judged_by_its_title_and_headings() {
    let cases = [
        ("Лист1", "Ф.И.О.|Паспорт|Оклад, руб.|Date of birth|E-mail|Сотрудник|Пароль", "PPPPPPS"),
        ("Лист1", "Наименование|Имя|Сумма|Артикул|Контрагент|Тип телефона|Ставка НДС", "-------"),
        ("Лист1", "Фамилия|Имя|Должность", "PP-"),
        ("Лист1", "ФИО|Начислено|К выплате|Должность", "PPP-"),
        ("Отпускные цены", "Сумма|Сумма в отпускных ценах", "--"),
        ("Сотрудники", "Наименование|Подразделение", "P-"),
        ("Расчетная ведомость", "Сумма|Январь|Итого|Подразделение|Дней", "PPP--"),
    ];
    for (title, headings, expected) in cases {
        let letter = |found| match found {
            Some(Sensitivity::Personal) => 'P',
            Some(Sensitivity::Secret) => 'S',
            None => '-',
        };
        let found = sensitivity_of_columns(title, &Vec::from_iter(headings.split('|')));
        assert_eq!(found.into_iter().map(letter).collect::<String>(), expected, "{title}: {headings}");
    }
}
