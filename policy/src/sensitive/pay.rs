//! What people earn, and what is withheld from it.

use onegate_metadata::Kind;

use super::personal::{CLASSIFIERS, QUALIFIERS, is_person};
use super::words::{Phrases, Words};
use super::{Field, Outline, Table};

/// In the name of a field or of a table.
static PAY: Phrases = Phrases::new(
    "оклад* зарплат* заработ* зп з_п фот оплат*_труда тарифн*_ставк* ндфл отпускные отпускных алимент* пособи* salary salaries \
     wage wages payroll earnings hourly_rate pay_rate base_pay gross_pay net_pay",
);
/// A customer's bonus and an insurer's premium have these names too, so they count only beside a person.
static PERSONAL_PAY: Phrases = Phrases::new(
    "преми* надбавк* доплат* аванс начислено доначислено удержано к_выплате ставка bonus bonuses allowance pay",
);
/// In the name of a table.
static PAY_TABLES: Phrases = Phrases::new(
    "начислени*_удержани* начислени*_и_удержани* удержания удержаниям страхов*_взнос* \
     сотрудниками работниками персоналом депонент* депонирован* займ*_сотрудник* материальная_помощь сдельн* \
     штатн*_расписани* тарифные_сетки ведомость_на_выплату платежная_ведомость исполнительный_лист \
     ведомость_прочих_доходов расчетн*_ведомост* расчетн*_лист* выработка_сотрудников лицевые_счета_сотрудников \
     accrual*_and_deduction*",
);
/// These say so only of a table that also names a person.
static PERSONAL_PAY_TABLES: Phrases = Phrases::new(
    "начислени* удержани* преми* доход* взнос* выплат* вычет* отпуск* больничн* компенсаци* \
     авансы акционер* оценочн*_обязательств* трудозатрат* затрат_на_персонал договор_авторского договор_работы \
     сзв рсв спв дсв элн accrual* deduction* bonus* \
     vacation* leave* compensation*",
);
/// Goods are "let go" and have "aids" too: `ОтпускныеЦены`, `ОтпускМатериалов`, `УчебныеПособия`.
static TRADE: Phrases = Phrases::new(
    "отпускн*_цен* отпуск*_материал* отпуск*_товар* отпуск*_продукци* отпуск*_со_склада отпуск*_в_производство \
     учебн*_пособи* наглядн*_пособи*",
);
static GOODS: Phrases = Phrases::new("номенклатура товар материал item product");
/// Numbers in such a table that are not money.
static COUNTS: Phrases = Phrases::new(
    "дней дни дня день часов часы часа времени время лет год года месяц* квартал* номер* количество число порядок \
     приоритет очередность идентификатор* ключ код индекс норма стаж* срок* версия курс кратность days hours year month \
     number count quantity order priority id key code index",
);
static PERSONAL_PAY_ALONE: Phrases = Phrases::new("премия удержано");
static MONEY: Phrases = Phrases::new("сумма суммой база оклад заработок ставка amount salary");
static KINDS_OF_PAY: Phrases =
    Phrases::new("показатели_расчета_зарплаты виды_начислений* виды_доходов_ндфл accrual_and_deduction_types");
static FILES: Phrases = Phrases::new("присоединенные_файлы attached_files");
/// The headings of a pay sheet's other columns of money.
static TOTALS: Phrases = Phrases::new(
    "итого всего результат размер total январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь \
     january february march april may june july august september october november december",
);

pub(super) fn is_pay_name(field: &Field) -> bool {
    is_amount(field) && (field.name.has(&PAY) || field.name.is(&PERSONAL_PAY_ALONE)) && !field.name.has(&TRADE)
}

pub(super) fn is_amount(Field { name, holds, .. }: &Field) -> bool {
    holds.number && !name.starts_with(&QUALIFIERS) && (!name.has(&COUNTS) || name.has(&MONEY))
}

pub(super) fn is_money_name(field: &Field) -> bool {
    is_amount(field) && [&MONEY, &TOTALS, &PERSONAL_PAY].into_iter().any(|list| field.name.has(list))
}

/// Whether all the amounts in all of an object's tables are pay.
pub(super) fn is_about_pay(object: &Outline) -> bool {
    let is_about_one_person = || object.main().fields.iter().any(is_person);
    match object.kind {
        Kind::CalculationRegister => true,
        Kind::Constant => false,
        // A company's card may name the kinds of pay that it uses.
        Kind::Catalog => names_pay(&object.name) && !object.name.has(&FILES) && !object.name.has(&CLASSIFIERS),
        _ => {
            lists_pay(&object.name, object.main())
                || (is_about_one_person() && object.tables.iter().any(|table| lists_pay(&object.name, table)))
        }
    }
}

pub(super) fn lists_pay(object: &Words, table: &Table) -> bool {
    let is_kind_of_pay = |field: &Field| {
        field
            .target
            .as_ref()
            .is_some_and(|(kind, name)| *kind == Kind::ChartOfCalculationTypes || name.has(&KINDS_OF_PAY))
    };
    let is_pay_beside_person = || {
        let lists_goods = table.fields.iter().any(|field| field.name.is(&GOODS));
        (!lists_goods && [object, &table.name].iter().any(|name| name.has(&PERSONAL_PAY_TABLES) && !name.has(&TRADE)))
            || table.fields.iter().any(|field| is_amount(field) && field.name.is(&PERSONAL_PAY))
    };
    names_pay(&table.name)
        || table.fields.iter().any(is_kind_of_pay)
        || (table.fields.iter().any(is_person) && is_pay_beside_person())
}

fn names_pay(table: &Words) -> bool {
    (table.has(&PAY) || table.has(&PAY_TABLES)) && !table.has(&TRADE)
}
