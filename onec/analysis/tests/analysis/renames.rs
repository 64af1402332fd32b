//! A new name in code and in queries. `«…»` marks what becomes `Новое`, `⟨…⟩` what is put in, and `‹…›` a line that is
//! left in doubt. All else must stay, and not be listed.

use onegate_analysis::{Rename, Renamed};

use crate::base::{Base, FORM, address};

const ARTICLE: &str = "Catalog.Товары.Attribute.Артикул";
const EVENTS: &str = "CommonModule.События";
const PRICES: &str = "CommonModule.Цены";

fn without(text: &str, open: char, close: char, instead: &str) -> String {
    let mut parts = text.split(open);
    let first = parts.next().expect("the sample is valid").to_owned();
    parts.fold(first, |all, part| all + instead + part.split_once(close).expect("the sample is valid").1)
}

fn before(marked: &str) -> String {
    without(marked, '⟨', '⟩', "").replace(['«', '»', '‹', '›'], "")
}

#[track_caller]
fn assert_is(marked: &str, renamed: &Renamed) {
    assert_eq!(renamed.text, without(marked, '«', '»', "Новое").replace(['⟨', '⟩', '‹', '›'], ""));
    let doubtful: Vec<u32> = marked.lines().zip(1..).filter(|(line, _)| line.contains('‹')).map(|it| it.1).collect();
    assert_eq!(Vec::from_iter(renamed.doubts.iter().map(|doubt| doubt.line)), doubtful, "{marked}");
}

#[track_caller]
fn renames(at: &str, modules: &[(&str, &str)]) {
    let (at, texts) = (address(at), Vec::from_iter(modules.iter().map(|(at, marked)| (*at, before(marked)))));
    let stored: Vec<(&str, &str)> = texts.iter().map(|(at, text)| (*at, &**text)).collect();
    let bases = [Base::new(&stored), Base::renamed(&stored, &at, "Новое")];
    let workspaces = bases.each_ref().map(Base::workspace);
    let given: Vec<_> = texts.iter().map(|(at, text)| (address(at), text.clone())).collect();
    let renamed = Rename::new(&at, "Новое", workspaces.each_ref()).expect("the sample is valid").in_modules(&given);
    modules.iter().zip(&renamed).for_each(|((_, marked), renamed)| assert_is(marked, renamed));
}

#[track_caller]
fn renames_in(at: &str, module: &str, statements: &str) {
    renames(at, &[(module, &format!("Процедура Одна(П)\n{statements}\nКонецПроцедуры"))]);
}

#[track_caller]
fn renames_in_query(at: &str, table: Option<&str>, marked: &str) {
    let at = address(at);
    let bases = [Base::new(&[]), Base::renamed(&[], &at, "Новое")];
    let workspaces = bases.each_ref().map(Base::workspace);
    let rename = Rename::new(&at, "Новое", workspaces.each_ref()).expect("the sample is valid");
    assert_is(marked, &rename.in_query(&address(FORM), &before(marked), table.map(address).as_ref()));
}

#[test]
fn a_field_is_renamed_where_its_owner_is_known() {
    renames_in(
        ARTICLE,
        EVENTS,
        r#"Товар = Справочники.Товары.СоздатьЭлемент();
        Товар.«артикул» = Товар["«Артикул»"];
        Услуга = Справочники.Услуги.СоздатьЭлемент();
        Услуга.Артикул = 1;
        Артикул = П.‹Артикул›;
        Любой = ?(П, Товар, Услуга).‹Артикул›;
        Сообщить("Артикул не задан" + Метаданные.Справочники.Товары.Реквизиты.«Артикул».Синоним);
        Найден = Справочники.Товары.НайтиПоРеквизиту("«Артикул»", Артикул);
        // Артикул: см. Справочник.Товары.Реквизит.«Артикул»."#,
    );
    renames_in(ARTICLE, "Catalog.Товары.Module.Object", "«Артикул» = ЭтотОбъект.«Артикул»;\n‹Новое› = 1;");
    renames_in(
        "Document.Заказ.TabularSection.Состав.Attribute.Цена",
        FORM,
        r#"Элементы.Состав.ТекущиеДанные.«Цена» = Объект.Состав.Итог("«Цена»");
        Путь = "Объект.Состав.«Цена»";"#,
    );
}

#[test]
fn a_variable_that_would_hide_the_new_name_is_listed() {
    let hidden = "Процедура Одна(‹Новое›)\n«Артикул» = 1;\nКонецПроцедуры\n\
        Процедура Другая(Новое)\nЭтотОбъект.«Артикул» = Новое;\nКонецПроцедуры";
    renames(ARTICLE, &[("Catalog.Товары.Module.Object", hidden)]);
    let caller = "Процедура Одна(‹Новое›)\n«События».Обновить();\nКонецПроцедуры\n\
        Процедура Другая()\n‹Новое› = 1;\n«События».Обновить();\nКонецПроцедуры";
    renames(EVENTS, &[(EVENTS, "Процедура Обновить() Экспорт\nКонецПроцедуры"), (PRICES, caller)]);
}

#[test]
fn the_keys_of_a_structure_of_fields_follow_their_names() {
    let library = "Функция ЗначенияРеквизитовОбъекта(Ссылка, Имена) Экспорт\nВозврат Вычислить(Имена);\nКонецФункции";
    let caller = r#"Процедура Одна()
        Ссылка = Справочники.Товары.ПустаяСсылка();
        Поля = Цены.ЗначенияРеквизитовОбъекта(Ссылка, "Ссылка, «Артикул»");
        Сообщить(Поля.«Артикул»);
        КонецПроцедуры"#;
    renames(ARTICLE, &[(PRICES, library), (EVENTS, caller)]);
}

#[test]
fn an_object_is_renamed_in_every_spelling() {
    renames_in(
        "Catalog.Услуги",
        EVENTS,
        r#"Услуги = Справочники.«Услуги».ПустаяСсылка();
        Имена = Тип("СправочникСсылка.«Услуги»") + Метаданные.Catalogs.«Услуги»;
        Текст = "ВЫБРАТЬ Услуги.Артикул ИЗ Справочник.«Услуги» КАК Услуги";"#,
    );
    renames_in("AccumulationRegister.Резервы", "Document.Заказ.Module.Object", "Движения.«Резервы».Очистить();");
    renames_in(
        "Enum.Статусы.EnumValue.Открыт",
        EVENTS,
        r#"Открыт = Перечисления.Статусы.«Открыт» = ПредопределенноеЗначение("Перечисление.Статусы.«Открыт»");"#,
    );
    let exports =
        "Процедура Обновить() Экспорт\nКонецПроцедуры\nПроцедура Своя()\n«События».Обновить();\nКонецПроцедуры";
    let caller = "Процедура Одна(События)\nСобытия.Очистить();\nИмя = \"«События».Обновить\";\nКонецПроцедуры";
    renames(EVENTS, &[(EVENTS, exports), (PRICES, caller)]);
}

#[test]
fn a_query_keeps_the_names_of_its_columns() {
    for marked in [
        "ВЫБРАТЬ Т.«Артикул»⟨ КАК Артикул⟩, Т.«Артикул» КАК А, МАКСИМУМ(Т.«Артикул») ИЗ Справочник.Товары КАК Т ГДЕ Т.«Артикул» = &Артикул",
        "ВЫБРАТЬ ПЕРВЫЕ 1 «Артикул»⟨ КАК Артикул⟩ ИЗ Справочник.Товары УПОРЯДОЧИТЬ ПО Артикул",
        "SELECT T.«Артикул»⟨ AS Артикул⟩ FROM Catalog.Товары AS T UNION SELECT T.Артикул FROM Catalog.Услуги AS T",
        "ВЫБРАТЬ С.Товар.«Артикул»⟨ КАК ТоварАртикул⟩ ИЗ Документ.Заказ.Состав КАК С",
        "ВЫБРАТЬ Т.Артикул ИЗ (ВЫБРАТЬ Т.«Артикул»⟨ КАК Артикул⟩ ИЗ Справочник.Товары КАК Т) КАК Т",
        "ВЫБРАТЬ С.Товар ПОМЕСТИТЬ ВТ ИЗ Документ.Заказ.Состав КАК С; ВЫБРАТЬ ВТ.Товар.«Артикул» КАК А ИЗ ВТ КАК ВТ",
        "ВЫБРАТЬ Т.Ссылка ИЗ Справочник.Товары КАК Т {ГДЕ Т.«Артикул»}",
        "ВЫБРАТЬ Т.«Артикул»⟨ КАК Артикул⟩, #Поля ИЗ Справочник.Товары КАК Т ГДЕ\nЧужой.‹Артикул› И",
    ] {
        renames_in_query(ARTICLE, None, marked);
    }
    let balance = "ВЫБРАТЬ О.«Количество»Остаток⟨ КАК КоличествоОстаток⟩ ИЗ РегистрНакопления.Резервы.Остатки() КАК О";
    renames_in_query("AccumulationRegister.Резервы.Resource.Количество", None, balance);
    for restriction in
        ["ГДЕ «Артикул» = &Артикул", "Т ГДЕ Т.«Артикул» = 1", "#ПоЗначениям(\"Справочник.Товары\", \"‹Артикул›\")"]
    {
        renames_in_query(ARTICLE, Some("Catalog.Товары"), restriction);
    }
    renames_in(
        ARTICLE,
        EVENTS,
        "Запрос = Новый Запрос(\"ВЫБРАТЬ\n\t|\tТ.«Артикул»⟨ КАК Артикул⟩\n\t|ИЗ Справочник.Товары КАК Т ГДЕ Т.«Артикул» <> \"\"\"\"\");",
    );
}

#[test]
fn a_routine_is_renamed_with_its_callers_and_interceptors() {
    let own = r#"// См. «Обновить».
        Процедура «Обновить»() Экспорт
        КонецПроцедуры
        Процедура Другая()
            «обновить»();
            Обновить = Новый ОписаниеОповещения("«Обновить»", Цены);
        КонецПроцедуры"#;
    let other = r#"Процедура Обновить(Модуль) Экспорт
            Обновить(Цены.«Обновить»());
            События.Обновить(1);
            Модуль.‹Обновить›();
            Известный = Общий.ОбщийМодуль("Цены");
            Известный.«Обновить»();
            Задание = "Цены.«Обновить»" + "События.Обновить";
        КонецПроцедуры"#;
    let extension = "&После(\"«Обновить»\")\nПроцедура Первое_Обновить()\nКонецПроцедуры";
    renames(
        "CommonModule.Цены.Method.Обновить",
        &[(PRICES, own), (EVENTS, other), ("Первое:CommonModule.Цены", extension)],
    );

    let form = "Процедура «Ждать»()\nПодключитьОбработчикОжидания(\"«Ждать»\", 1);\nКоманда.Действие = \"‹Ждать›\";\nКонецПроцедуры";
    renames(&format!("{FORM}.Method.Ждать"), &[(FORM, form), (EVENTS, "Процедура Ждать()\nЖдать();\nКонецПроцедуры")]);
}

#[test]
fn a_routine_takes_no_name_that_would_break_the_module() {
    let module = "Document.Заказ.Module.Object";
    let base = Base::new(&[(
        module,
        "Процедура Одна()\nКонецПроцедуры\nПроцедура ПриЗаписи(Отказ)\nКонецПроцедуры\nПроцедура Другая()\nКонецПроцедуры",
    )]);
    let workspace = base.workspace();
    let is_free = |old: &str, new: &str| {
        let at = address(&format!("{module}.Method.{old}"));
        Rename::new(&at, new, [&workspace; 2]).unwrap().require_free_routine_name().is_ok()
    };
    assert!(is_free("Одна", "Первая") && is_free("Одна", "одна"));
    for (old, new) in [
        ("Одна", "другая"),
        ("Одна", "Если"),
        ("Одна", "а б"),
        ("Одна", "СтрНайти"),
        ("Одна", "ПередЗаписью"),
        ("ПриЗаписи", "Иная"),
    ] {
        assert!(!is_free(old, new), "{old} to {new}");
    }
}

#[test]
fn a_member_that_is_named_like_the_module_keeps_its_methods() {
    let caller = r#"Процедура Одна(Форма)
        Форма.Объект.Цены.‹Очистить›();
        Имена = "Справочники.Цены.Очистить" + "ОбщийМодуль.Цены.«Очистить»";
        КонецПроцедуры"#;
    let own = "Процедура «Очистить»() Экспорт\nКонецПроцедуры";
    renames("CommonModule.Цены.Method.Очистить", &[(PRICES, own), (EVENTS, caller)]);
}

#[test]
fn a_property_of_a_metadata_object_is_not_its_attribute() {
    let code = "А = Метаданные.Документы.Заказ.Комментарий;\nБ = Метаданные.Документы.Заказ.Реквизиты.«Комментарий»;";
    renames_in("Document.Заказ.Attribute.Комментарий", EVENTS, code);
}

#[test]
fn a_name_in_the_deleted_lines_of_a_copy_is_listed() {
    renames_in(ARTICLE, "Catalog.Товары.Module.Object", "#Удаление\n‹Артикул› = 1;\n#КонецУдаления\n«Артикул» = 2;");
}
