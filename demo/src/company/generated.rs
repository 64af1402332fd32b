//! Filler objects that bring the demo to the size of a large configuration.

use super::data::Dice;
use super::*;
use crate::declare::Item::{Button, Input};
use crate::declare::{Event, Form, ModuleCode};

const ROUTINES_PER_MODULE: usize = 24;

const VERBS: &[&str] = &[
    "Проверить",
    "Заполнить",
    "Рассчитать",
    "Подобрать",
    "Сверить",
    "Обновить",
    "Распределить",
    "Выгрузить",
    "Загрузить",
    "Согласовать",
    "Закрыть",
    "Округлить",
    "Отобрать",
    "Сравнить",
    "Перенести",
    "Зарезервировать",
    "Списать",
];
const SUBJECTS: &[&str] = &[
    "Остатки",
    "Резервы",
    "Скидки",
    "Платежи",
    "Заказы",
    "Возвраты",
    "Партии",
    "Лимиты",
    "Бонусы",
    "Тарифы",
    "Маршруты",
    "Авансы",
    "Графики",
    "Упаковки",
    "Сертификаты",
    "Комплекты",
    "Претензии",
    "Начисления",
    "Затраты",
];
const OWNERS: &[&str] = &[
    "Покупателя",
    "Поставщика",
    "Склада",
    "Филиала",
    "Договора",
    "Периода",
    "Магазина",
    "Проекта",
    "Менеджера",
    "Перевозчика",
    "Подразделения",
    "Сезона",
    "Региона",
];

pub fn objects(options: &Options) -> impl Iterator<Item = Object> {
    let module = |number| {
        common::module(&format!("Модуль{number}"), Context::Server, ModuleCode::Generated(module_text, number))
    };
    let modules = (1..=options.extra_modules).map(module);
    modules.chain((1..=options.extra_forms).map(form)).chain((1..=options.extra_objects).map(catalog))
}

fn catalog(number: usize) -> Object {
    Object {
        attributes: vec![
            field("Товар", Type::Ref(GOODS)),
            field("Контрагент", Type::Ref(PARTNERS)),
            field("Сумма", MONEY),
            field("ДатаНачала", Type::Date),
            field("Примечание", Type::String(150)),
        ],
        ..catalogs::flat(&format!("Справочник{number}"))
    }
}

fn form(number: usize) -> Object {
    let form = Form {
        attributes: vec![field("Склад", Type::Ref(WAREHOUSES)), field("Результат", QUANTITY)],
        items: vec![Input("Склад"), Input("Результат"), Button("Рассчитать")],
        commands: &["Рассчитать"],
        events: &[Event::CreateAtServer],
        ..Form::new("Форма", ModuleCode::Generated(form_text, number))
    };
    Object::new(Kind::CommonForm(form), format!("Форма{number}"))
}

fn form_text(number: usize) -> String {
    text!("generated/form.bsl.txt").replace("{Номер}", &number.to_string())
}

/// Each routine calls one of the module before, so that there is a call graph.
fn module_text(number: usize) -> String {
    let routine = |index| {
        let name = routine_name(number, index);
        let call = match number {
            1 => "Запасы.Остаток(Товар, Склад)".into(),
            _ => format!("Модуль{}.{}(Товар, Склад)", number - 1, routine_name(number - 1, index)),
        };
        text!("generated/routine.bsl.txt")
            .replace("{Имя}", &name)
            .replace("{Описание}", &crate::declare::synonym(name.trim_end_matches(char::is_numeric)))
            .replace("{Вызов}", &call)
            .replace("{Номер}", &(number * ROUTINES_PER_MODULE + index).to_string())
    };
    let routines: Vec<_> = (0..ROUTINES_PER_MODULE).map(routine).collect();
    format!("#Область ПрограммныйИнтерфейс\n\n{}\n#КонецОбласти\n", routines.join("\n"))
}

fn routine_name(module: usize, index: usize) -> String {
    let mut dice = Dice::new((module * ROUTINES_PER_MODULE + index) as u64);
    format!("{}{}{}{}", dice.pick(VERBS), dice.pick(SUBJECTS), dice.pick(OWNERS), index + 1)
}
