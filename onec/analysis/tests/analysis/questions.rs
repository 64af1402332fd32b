use onegate_analysis::{BodyUses, IndexedModule, Site, Usage, callers, uses, writers};
use onegate_metadata::{Address, Form, FormAttribute};

use crate::base::{Base, FORM, address};

const EVENTS: &str = "CommonModule.События";
const ORDER: &str = "Document.Заказ.Module.Object";

/// `Name:line` or an address, with `?` after a place that is only possible.
fn places(base: &Base, usages: Vec<Usage>) -> Vec<String> {
    let place = |usage: Usage| {
        let site = match usage.site {
            Site::Line { module, line } => {
                format!("{}:{line}", base.modules()[module].address().name().unwrap_or_default())
            }
            Site::Metadata { at, .. } => at.path(),
        };
        site + if usage.sure { "" } else { "?" }
    };
    usages.into_iter().map(place).collect()
}

fn callers_of(base: &Base, module: &str, routine: &str) -> Vec<String> {
    places(base, callers(&base.workspace(), &base.modules(), &address(module), routine, true))
}

fn writers_of(base: &Base, at: &str) -> Vec<String> {
    places(base, writers(&base.workspace(), &base.modules(), &address(at)).expect("it can be written"))
}

#[test]
fn callers_of_a_common_routine() {
    let caller = "Процедура Тест(Модуль)
        цены.обновить();
        М = Общее.ОбщийМодуль(\"Цены\"); М.Обновить();
        Оповещение = Новый ОписаниеОповещения(\"Обновить\", Цены);
        Задания.Выполнить(\"Цены.Обновить\");
        Модуль.Обновить();
        Обновить(); Список.Обновить(); // Цены.Обновить();
    КонецПроцедуры
    Процедура Тень(Цены) Цены.Обновить() КонецПроцедуры";
    let base =
        Base::new(&[(EVENTS, caller), ("Первое:CommonModule.Цены", "Процедура Своя() Обновить() КонецПроцедуры")]);
    assert_eq!(
        callers_of(&base, "CommonModule.Цены", "Обновить"),
        ["ScheduledJob.ОбновлениеЦен", "События:2", "События:3", "События:4", "События:5", "Цены:1", "События:6?"]
    );
    assert_eq!(callers_of(&base, EVENTS, "Резерв"), ["EventSubscription.Резерв"]);
}

#[test]
fn callers_through_managers_objects_forms_and_the_global_context() {
    let form = "Процедура Тест(Любой)
        Менеджер = Документы.Заказ; Менеджер.Печать();
        Справочники.Товары.Печать();
        Любой.Печать();
        РеквизитФормыВЗначение(\"Объект\").Пересчитать();
        ПодключитьОбработчикОжидания(\"ПриЗаписиНаСервере\", 1);
        Всюду();
    КонецПроцедуры";
    let base = Base::new(&[(FORM, form), (ORDER, "Процедура Всюду() Всюду() КонецПроцедуры")]);
    assert_eq!(callers_of(&base, "Document.Заказ.Module.Manager", "Печать"), ["Форма:2", "Форма:4?"]);
    assert_eq!(callers_of(&base, ORDER, "Пересчитать"), ["Форма:5"]);
    assert_eq!(callers_of(&base, FORM, "ПриЗаписиНаСервере"), [FORM, "Форма:6"]);
    assert_eq!(callers_of(&base, "CommonModule.Глобальный", "Всюду"), ["Форма:7"]);
}

#[test]
fn writers_of_an_attribute() {
    let common = "Процедура Тест(Любой)
        Товар = Справочники.Товары.НайтиПоКоду(1).ПолучитьОбъект(); Товар.Артикул = 1;
        Товар[\"Артикул\"] = 2;
        ЗаполнитьЗначенияСвойств(Товар, Любой);
        ЗаполнитьЗначенияСвойств(Товар, Любой, \"Код, Артикул\");
        ЗаполнитьЗначенияСвойств(Товар, Любой, , \"Артикул\"); Копия = Товар.Артикул;
        Любой.Артикул = 3;
        Услуга = Справочники.Услуги.СоздатьЭлемент(); Услуга.Артикул = 4; С = Новый Структура; С.Артикул = 5;
    КонецПроцедуры";
    let own = "Процедура А() Артикул = 1 КонецПроцедуры\nПроцедура Б(Артикул) Артикул = 1 КонецПроцедуры";
    let form = "Процедура Тест() Объект.Состав[0].Цена = 1 КонецПроцедуры";
    let base = Base::new(&[(EVENTS, common), ("Catalog.Товары.Module.Object", own), (FORM, form)]);
    assert_eq!(
        writers_of(&base, "Catalog.Товары.Attribute.Артикул"),
        ["События:2", "События:3", "События:5", "Object:1", "События:4?", "События:7?"]
    );
    assert_eq!(
        writers_of(&base, "Document.Заказ.TabularSection.Состав.Attribute.Цена"),
        ["Форма:1", "Document.Заказ.Form.Форма.Item.СоставЦена?"]
    );
    assert!(writers(&base.workspace(), &base.modules(), &address("Enum.Статусы")).is_err());
}

#[test]
fn a_routine_may_write_a_field_without_naming_it_or_its_object() {
    let common = "Функция Товар() Возврат Справочники.Товары.СоздатьЭлемент() КонецФункции
        Процедура А(Имя) Т = Товар(); Т[Имя] = 1 КонецПроцедуры
        Процедура Б(Любой) ЗаполнитьЗначенияСвойств(Товар(), Любой) КонецПроцедуры
        Процедура В(Имя) С = Новый Структура; С[Имя] = 1 КонецПроцедуры
        Справочники.Товары.СоздатьЭлемент().Артикул = 1;";
    let found = writers_of(&Base::new(&[(EVENTS, common)]), "Catalog.Товары.Attribute.Артикул");
    assert_eq!(found, ["События:5", "События:2?", "События:3?"]);
}

#[test]
fn writers_of_a_register() {
    let common = "Процедура Тест(Источник)
        Набор = РегистрыНакопления.Резервы.СоздатьНаборЗаписей(); Набор.Прочитать();
        Набор.Записать();
        Общее.ЗаписатьНабор(Набор);
        Источник.Движения.Резервы.Очистить();
    КонецПроцедуры";
    let base =
        Base::new(&[(EVENTS, common), (ORDER, "Процедура Тест() Движения.Резервы.ДобавитьПриход() КонецПроцедуры")]);
    assert_eq!(
        writers_of(&base, "AccumulationRegister.Резервы"),
        ["События:3", "События:5", "Object:1", "Document.Заказ?", "События:4?"]
    );
}

#[test]
fn uses_in_types_code_and_queries() {
    let common = "Процедура Тест()
        А = Справочники.Товары.Доставка.Артикул;
        А = Тип(\"СправочникСсылка.Товары\");
        А = \"ВЫБРАТЬ Т.Артикул
        |ИЗ Справочник.Товары КАК Т\";
        А = \"ВЫБРАТЬ Т.Артикул ИЗ Справочник.Услуги КАК Т\"; // Справочники.Товары
    КонецПроцедуры";
    let base = Base::new(&[(EVENTS, common)]);
    let list = FormAttribute {
        name: "Список".into(),
        query: Some("ВЫБРАТЬ 1 ИЗ Catalog.Товары".into()),
        ..Default::default()
    };
    let form = BodyUses::of_form(&Form { attributes: vec![list], ..Form::default() });
    let bodies: [(Address, Box<BodyUses>); 1] = [(address(FORM), form.into())];
    let uses_of = |at| places(&base, uses(&base.workspace(), &base.modules(), &bodies, &address(at)).unwrap());
    assert_eq!(
        uses_of("Catalog.Товары"),
        [
            "Document.Заказ.TabularSection.Состав.Attribute.Товар",
            "Document.Заказ.Form.Форма.Attribute.Список",
            "AccumulationRegister.Резервы.Dimension.Товар",
            "События:2",
            "События:3",
            "События:5"
        ]
    );
    assert_eq!(uses_of("Catalog.Товары.Attribute.Артикул"), ["События:2", "События:4?"]);
    assert_eq!(uses_of("Catalog.Товары.Predefined.Доставка"), ["События:2"]);
}

#[test]
fn code_in_a_string_is_a_caller() {
    let base = Base::new(&[(EVENTS, "Процедура Тест(П)\nВыполнить(\"П = Цены.Округлить(П)\");\nКонецПроцедуры")]);
    assert_eq!(callers_of(&base, "CommonModule.Цены", "Округлить"), ["События:2"]);
}

#[test]
fn a_handler_may_be_named_through_its_module() {
    let base = Base::new(&[(EVENTS, "Процедура Тест(П)\nДобавитьОбработчик П.Событие, Цены.Ловит;\nКонецПроцедуры")]);
    assert_eq!(callers_of(&base, "CommonModule.Цены", "Ловит"), ["События:2"]);
}
