use onegate_base::{LooseName, nearest_names};
use onegate_metadata::{Address, Configuration, Kind, Target, Type};
use proptest::prelude::*;

use crate::{attribute, configuration, object, seeded};

fn sample() -> Configuration {
    let children = vec![
        attribute(2, "Счет", &["Boolean"]),
        attribute(3, "Счёт", &["Boolean"]),
        attribute(4, "Район", &["String(10)"]),
        object(Kind::Form, 5, "Форма", vec![]),
        object(Kind::Command, 6, "Печать", vec![]),
    ];
    let nested = object(Kind::Subsystem, 9, "Опт", vec![]);
    let objects = vec![
        object(Kind::Catalog, 1, "Шестерёнка", children),
        object(Kind::CommonModule, 7, "Цены", vec![]),
        object(Kind::Subsystem, 8, "Продажи", vec![nested]),
    ];
    configuration("main", objects, None)
}

#[test]
fn every_way_to_write_a_place_gives_one_address() {
    for (typed, expected) in [
        ("Configuration", "main:Configuration"),
        (" MAIN:справочник.Товары ", "main:Catalog.Товары"),
        ("Метаданные.Справочники.Товары.Реквизиты", "main:Catalog.Товары.Attribute"),
        ("Catalog.Товары.модуль.объект", "main:Catalog.Товары.Module.Object"),
        ("ОбщийМодуль.Цены.Модуль(117)", "main:CommonModule.Цены(117)"),
        ("{Документ.Заказ.МодульМенеджера(3,14)}: Деление на 0", "main:Document.Заказ.Module.Manager(3)"),
        ("{Доработки Справочник.Товары.Форма.Форма.Форма(5)}", "Доработки:Catalog.Товары.Form.Форма(5)"),
        ("Справочник.Товары.Команда.Печать.МодульКоманды(2)", "main:Catalog.Товары.Command.Печать(2)"),
        ("CommonForm.Поиск.Module.Form", "main:CommonForm.Поиск"),
        ("МодульСеанса(9)", "main:Configuration.Module.Session(9)"),
        ("Доработки:CommonModule.Цены.Метод.Рассчитать", "Доработки:CommonModule.Цены.Method.Рассчитать"),
        ("Отчет.О.Макет.С.НаборДанных.Н.Поле.Товар.Код", "main:Report.О.Template.С.DataSet.Н.Field.Товар.Код"),
    ] {
        assert_eq!(typed.parse::<Address>().unwrap().to_string(), expected, "{typed}");
    }
}

#[test]
fn a_malformed_address_says_what_is_wrong() {
    for (typed, cause) in [
        ("  ", "is empty"),
        ("Catalog..Товары", "has an empty part"),
        (&"Catalog.А.".repeat(1000), "is longer than 4096 bytes"),
        ("Catalog.Товары.Module.Объекты", "`Объекты` is not a module role; the roles are Object, Manager"),
        ("Спарвочник.Товары", "nearest kinds: Справочник"),
    ] {
        let message = typed.parse::<Address>().unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn names_are_found_in_any_case_and_composition_and_the_closest_spelling_wins() {
    let sample = sample();
    let canonical = |typed: &str| sample.resolve(&typed.parse().unwrap()).unwrap().address.path();
    assert_eq!(canonical("справочник.ШЕСТЕРЕНКА.реквизит.раи\u{306}он"), "Catalog.Шестерёнка.Attribute.Район");
    assert_eq!(canonical("Catalog.Шестерёнка.Attribute.счет"), "Catalog.Шестерёнка.Attribute.Счет");
    assert_eq!(canonical("Catalog.Шестерёнка.Attribute.СЧЕ\u{308}Т"), "Catalog.Шестерёнка.Attribute.Счёт");
    assert_eq!(canonical("Catalog.Шестерёнка.СтандартныйРеквизит.Ссылка"), "Catalog.Шестерёнка.StandardAttribute.Ref");
}

#[test]
fn an_address_names_an_object_a_branch_a_module_or_a_routine() {
    let sample = sample();
    let found = |typed: &str| sample.resolve(&typed.parse().unwrap()).unwrap();
    assert_eq!(found("Catalog").target, Target::Branch(Kind::Catalog));
    assert_eq!(found("Catalog.Шестерёнка").module, None);
    assert_eq!(found("Catalog.Шестерёнка.Form.Форма.Item.Код").module, None);
    let routine = found("Catalog.Шестерёнка.Module.Manager.Method.Найти");
    assert_eq!(routine.target, Target::Routine(Some("Найти".into())));
    assert_eq!(routine.module.unwrap().key, format!("{}.3", crate::id(1)));
    let command = found("Catalog.Шестерёнка.Command.Печать").module.unwrap();
    assert_eq!((command.key, command.descriptor_key), (format!("{}.2", crate::id(6)), crate::id(1).to_string()));
}

#[test]
fn a_missing_name_gets_real_ones() {
    let sample = sample();
    let nearest = |typed: &str| sample.resolve(&typed.parse().unwrap()).unwrap_err().nearest;
    assert_eq!(nearest("Catalog.Шестерёнки"), ["main:Catalog.Шестерёнка"]);
    assert_eq!(nearest("Document.Шестерёнка"), ["main:Catalog.Шестерёнка"]);
    assert_eq!(nearest("Catalog.Шестерёнка.Attribute.Ссылка"), ["main:Catalog.Шестерёнка.StandardAttribute.Ref"]);
    assert_eq!(nearest("CommonModule.Цены.Module.Object"), ["main:CommonModule.Цены"]);
    assert_eq!(nearest_names("txet", ["set", "text", "txet", "limit"]), ["text", "set"]);
}

#[test]
fn a_path_in_a_dump_gives_an_address_from_wherever_it_starts() {
    let sample = sample();
    for (path, expected) in [
        (r"C:\Users\u\Documents\repo\src\Catalogs\Товары\Ext\ObjectModule.bsl", Some("Catalog.Товары.Module.Object")),
        ("src/ext/Catalogs/Товары/Forms/Форма/Ext/Form/Module.bsl", Some("Catalog.Товары.Form.Форма")),
        ("Subsystems/Продажи/Subsystems/Опт.xml", Some("Subsystem.Продажи.Subsystem.Опт")),
        ("./Ext/SessionModule.bsl", Some("Configuration.Module.Session")),
        ("cf/Configuration.xml", Some("Configuration")),
        ("Catalogz/Товары/Ext/ObjectModule.bsl", None),
        ("README.md", None),
    ] {
        assert_eq!(sample.address_of_file(path).map(|at| at.path()).as_deref(), expected, "{path}");
    }
}

#[test]
fn types_read_back_as_they_are_spelled() {
    let all = "String String(25) Number(15,2) Date Time DateTime Boolean UUID ValueStorage AnyRef CatalogRef \
        DocumentJournalManager.Склад BusinessProcessRoutePointRef.Заявка DefinedType.Сумма Characteristic.Вид ValueTable";
    all.split(' ').for_each(|text| assert_eq!(Type::parse(text).to_string(), text));
    assert_eq!(Type::parse("CatalogRef.Товары"), Type::reference(Kind::Catalog, "Товары"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_parses_reads_back_and_resolves_without_a_panic(
        words in prop::collection::vec("Catalog|Шестерёнка|Form|Форма|Module|Object|Модуль|Цены|CommonModule|Method|Type|Field|[а-я]{0,3}", 0..7),
        line in prop::option::of(0..9999_u32),
    ) {
        let typed = words.join(".") + &line.map_or(String::new(), |line| format!("({line})"));
        if let Ok(address) = typed.parse::<Address>() {
            prop_assert_eq!(address.to_string().parse::<Address>().ok(), Some(address.clone()));
            let _ = sample().resolve(&address);
        }
    }

    #[test]
    fn any_text_is_an_address_or_an_error(text in "[\\PC.:(){} ]{0,30}") {
        let _ = text.parse::<Address>();
    }

    #[test]
    fn folding_ignores_case(name in "[a-zа-яёі_0-9]{0,20}") {
        prop_assert_eq!(String::from(LooseName::new(&name.to_uppercase())), name.replace('ё', "е"));
    }
}
