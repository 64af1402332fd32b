//! Documents and the registers that they write.

use super::accounting::LEDGER;
use super::*;
use crate::declare::Item::{Button, Group, Input, Table, Watched};
use crate::declare::{Event, Field, Form, Section, composite};

pub fn objects(with_ledger: bool) -> Vec<Object> {
    let registers = |own: &[Path]| own.iter().copied().chain(with_ledger.then_some(LEDGER)).collect();
    let columns: &[(_, &[_])] = &[
        ("Контрагент", &["Контрагент", "Контрагент"]),
        ("Склад", &["Склад", "Склад"]),
        ("Сумма", &["СуммаДокумента", "СуммаДокумента"]),
        ("Основание", &["Основание"]),
    ];
    let journal = Object::new(Kind::DocumentJournal { documents: &[SALE, RECEIPT], columns }, "СкладскиеДокументы");
    [vec![receipt(registers(&[STOCK])), sale(registers(&[STOCK, SALES])), journal], information(), accumulation()]
        .concat()
}

fn header() -> Vec<Field> {
    vec![
        field("Контрагент", Type::Ref(PARTNERS)).required().indexed(),
        field("Договор", Type::Ref(CONTRACTS)),
        field("Склад", Type::Ref(WAREHOUSES)).required(),
        field("Ответственный", Type::Ref(EMPLOYEES)),
        field("СуммаДокумента", MONEY),
        field("Комментарий", Type::String(0)),
    ]
}

fn lines() -> Vec<Section> {
    let attributes = vec![
        field("Товар", Type::Ref(GOODS)).required(),
        field("Количество", QUANTITY).required(),
        field("Цена", MONEY),
        field("Сумма", MONEY),
    ];
    vec![Section { name: "Товары", attributes }]
}

fn form(document: Path, module: crate::declare::ModuleCode) -> Form {
    let header = ["Объект.Номер", "Объект.Дата", "Объект.Контрагент", "Объект.Договор", "Объект.Склад"];
    let columns = vec![
        Input("Объект.Товары.Товар"),
        Watched("Объект.Товары.Количество"),
        Watched("Объект.Товары.Цена"),
        Input("Объект.Товары.Сумма"),
    ];
    Form {
        attributes: vec![field("Объект", Type::Object(document))],
        items: vec![
            Group("ГруппаШапка", header.map(Input).into()),
            Table("Объект.Товары", columns),
            Group("ГруппаПодвал", vec![Input("Объект.Ответственный"), Input("Объект.Комментарий")]),
        ],
        ..Form::new("ФормаДокумента", module)
    }
}

fn receipt(registers: Vec<Path>) -> Object {
    Object {
        attributes: header(),
        sections: lines(),
        forms: vec![form(RECEIPT, module!("main/Document.ПоступлениеТоваров.ФормаДокумента.bsl"))],
        modules: vec![("Object", module!("main/Document.ПоступлениеТоваров.Object.bsl"))],
        ..Object::new(Kind::Document { registers }, "ПоступлениеТоваров")
    }
}

fn sale(registers: Vec<Path>) -> Object {
    let own = vec![
        field("ВидЦены", Type::Ref(PRICE_TYPES)),
        composite("Основание", &[Type::Ref(CONTRACTS), Type::Ref(RECEIPT), Type::String(100)]),
    ];
    let mut form = form(SALE, module!("main/Document.РеализацияТоваров.ФормаДокумента.bsl"));
    form.items.splice(1..1, [Input("Объект.ВидЦены"), Input("Объект.Основание"), Button("ЗаполнитьЦены")]);
    Object {
        attributes: [header(), own].concat(),
        sections: lines(),
        forms: vec![Form { commands: &["ЗаполнитьЦены"], events: &[Event::CreateAtServer], ..form }],
        commands: vec![("Печать", module!("main/Document.РеализацияТоваров.Печать.bsl"))],
        modules: vec![
            ("Object", module!("main/Document.РеализацияТоваров.Object.bsl")),
            ("Manager", module!("main/Document.РеализацияТоваров.Manager.bsl")),
        ],
        help: Some(text!("help/РеализацияТоваров.html")),
        ..Object::new(Kind::Document { registers }, "РеализацияТоваров")
    }
}

fn information() -> Vec<Object> {
    let register = |name, daily| Object::new(Kind::InformationRegister { daily }, name);
    let any_value = [Type::Boolean, Type::String(100), Type::Number(15, 3), Type::DateTime, Type::Ref(EMPLOYEES)];
    vec![
        Object {
            dimensions: vec![field("ВидЦены", Type::Ref(PRICE_TYPES)), field("Товар", Type::Ref(GOODS))],
            resources: vec![field("Цена", MONEY)],
            modules: vec![("RecordSet", module!("main/InformationRegister.ЦеныТоваров.RecordSet.bsl"))],
            ..register("ЦеныТоваров", true)
        },
        Object {
            dimensions: vec![
                composite("Объект", &[Type::Ref(GOODS), Type::Ref(PARTNERS)]),
                field("Свойство", Type::String(50)),
            ],
            resources: vec![composite("Значение", &any_value)],
            ..register("ДополнительныеСведения", false)
        },
        Object {
            dimensions: vec![composite("Владелец", &[Type::Ref(LOGINS), Type::String(128)])],
            resources: vec![field("Данные", Type::ValueStorage)],
            ..register("БезопасноеХранилищеДанных", false)
        },
    ]
}

fn accumulation() -> Vec<Object> {
    vec![
        Object {
            dimensions: vec![field("Склад", Type::Ref(WAREHOUSES)), field("Товар", Type::Ref(GOODS)).indexed()],
            resources: vec![field("Количество", QUANTITY), field("Стоимость", MONEY)],
            ..Object::new(Kind::AccumulationRegister { balances: true }, "ТоварыНаСкладах")
        },
        Object {
            dimensions: vec![field("Контрагент", Type::Ref(PARTNERS)), field("Товар", Type::Ref(GOODS))],
            resources: vec![field("Количество", QUANTITY), field("Сумма", MONEY), field("Себестоимость", MONEY)],
            attributes: vec![field("Менеджер", Type::Ref(EMPLOYEES))],
            ..Object::new(Kind::AccumulationRegister { balances: false }, "Продажи")
        },
    ]
}
