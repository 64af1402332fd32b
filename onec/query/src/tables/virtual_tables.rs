//! The virtual tables that each object has, with their arguments and fields.

use onegate_metadata::storage::Side;
use onegate_metadata::{Choice, Entity, Kind, Property, Schema, Standard};

use super::{Origin, Section, Table, TableField, children, has_sides, linked};
use crate::syntax::words::{Unit, words};

words! {
    Virtual {
        SliceLast = "СРЕЗПОСЛЕДНИХ" | "SLICELAST",
        SliceFirst = "СРЕЗПЕРВЫХ" | "SLICEFIRST",
        Balance = "ОСТАТКИ" | "BALANCE",
        Turnovers = "ОБОРОТЫ" | "TURNOVERS",
        BalanceAndTurnovers = "ОСТАТКИИОБОРОТЫ" | "BALANCEANDTURNOVERS",
        DrCrTurnovers = "ОБОРОТЫДТКТ" | "DRCRTURNOVERS",
        ExtDimensions = "СУБКОНТО" | "EXTDIMENSIONS",
        Points = "ТОЧКИ" | "POINTS",
        Entries = "ДВИЖЕНИЯССУБКОНТО" | "RECORDSWITHEXTDIMENSIONS",
        Undescribed = "ИЗМЕНЕНИЯ" | "CHANGES" | "ГРАНИЦЫ" | "BOUNDARIES"
            | "ЗАДАЧИПОИСПОЛНИТЕЛЮ" | "TASKSBYPERFORMER" | "TASKBYPERFORMER" | "TASKSBYEXECUTIVE",
    }
}

/// What an argument of a virtual table is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Period,
    Begin,
    End,
    Periodicity,
    Fill,
    Condition,
    Accounts,
    Kinds,
    /// The corresponding side, or the credit in ОборотыДтКт.
    OtherAccounts,
    OtherKinds,
    Order,
    Top,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Periodicity {
    Whole,
    Calendar(Unit),
    Recorder,
    Record,
    /// Whatever the fields in use need.
    Auto,
}

/// The side of an entry that a field is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    /// The account whose figures these are; the debit in ОборотыДтКт.
    Own,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    Dimension(Entity<'a>, Party),
    Account(Party),
    /// Counted from 1.
    ExtDimension(u8, Party),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Time {
    Period(Unit),
    Recorder,
    Line,
}

/// A balance with a side is its debit or credit part. Receipts are debits, and expenses credits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Opening(Option<Side>),
    Closing(Option<Side>),
    Turnover(Party, Option<Side>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning<'a> {
    Key(Key<'a>),
    Time(Time),
    /// Of the resource at this place among the register's.
    Figure(usize, Figure),
    /// РазвернутыйОстаток.
    ExpandedBalance,
    /// In ДвиженияССубконто: a field of the register's own table.
    Entry,
    /// In ДвиженияССубконто: the kind or the value of an extra dimension, counted from 1. A register with no
    /// correspondence has only a debit side.
    EntryExtDimension(u8, Side),
}

#[derive(Clone, Debug)]
pub struct VirtualField<'a> {
    /// Russian, then English.
    pub names: [String; 2],
    pub meaning: Meaning<'a>,
    /// The stored field that it is computed from, whose types and access rules it has.
    pub stored: TableField<'a>,
    /// Whether `*` selects it.
    pub listed: bool,
}

const AUTO_PERIODS: [(Unit, &str, &str); 10] = [
    (Unit::Second, "ПериодСекунда", "SecondPeriod"),
    (Unit::Minute, "ПериодМинута", "MinutePeriod"),
    (Unit::Hour, "ПериодЧас", "HourPeriod"),
    (Unit::Day, "ПериодДень", "DayPeriod"),
    (Unit::Week, "ПериодНеделя", "WeekPeriod"),
    (Unit::TenDays, "ПериодДекада", "TenDaysPeriod"),
    (Unit::Month, "ПериодМесяц", "MonthPeriod"),
    (Unit::Quarter, "ПериодКвартал", "QuarterPeriod"),
    (Unit::HalfYear, "ПериодПолугодие", "HalfYearPeriod"),
    (Unit::Year, "ПериодГод", "YearPeriod"),
];
const SIDES: [(Option<Side>, &str, &str); 3] =
    [(None, "", ""), (Some(Side::Debit), "Дт", "Dr"), (Some(Side::Credit), "Кт", "Cr")];

/// The virtual tables that an object has, with their Russian names.
pub(crate) fn virtual_tables_of(entity: Entity) -> &'static [(Virtual, &'static str)] {
    const BALANCES: [(Virtual, &str); 6] = [
        (Virtual::Turnovers, "Обороты"),
        (Virtual::Balance, "Остатки"),
        (Virtual::BalanceAndTurnovers, "ОстаткиИОбороты"),
        (Virtual::ExtDimensions, "Субконто"),
        (Virtual::Entries, "ДвиженияССубконто"),
        (Virtual::DrCrTurnovers, "ОборотыДтКт"),
    ];
    let object = entity.object;
    let periodic =
        object.choice(Property::InformationRegisterPeriodicity).is_some_and(|each| each != Choice::Nonperiodical);
    match object.kind {
        Kind::InformationRegister if periodic => {
            &[(Virtual::SliceLast, "СрезПоследних"), (Virtual::SliceFirst, "СрезПервых")]
        }
        Kind::AccumulationRegister if object.is(Property::RegisterType, Choice::Turnovers) => &BALANCES[..1],
        Kind::AccumulationRegister => &BALANCES[..3],
        Kind::AccountingRegister if object.flag(Property::Correspondence) => &BALANCES,
        Kind::AccountingRegister => &BALANCES[..5],
        Kind::BusinessProcess => &[(Virtual::Points, "Точки")],
        _ => &[],
    }
}

/// How many extra dimensions an account of this register can have.
pub(crate) fn ext_dimension_count<'a>(schema: &'a Schema, register: Entity<'a>) -> u8 {
    let chart = linked(schema, register, Property::ChartOfAccounts);
    let chart = chart.filter(|chart| linked(schema, *chart, Property::ExtDimensionTypes).is_some());
    chart.map_or(0, |chart| chart.object.number(Property::MaxExtDimensionCount).try_into().unwrap_or(u8::MAX))
}

impl Virtual {
    /// A slice has the fields of its register.
    pub fn is_slice(self) -> bool {
        matches!(self, Self::SliceLast | Self::SliceFirst)
    }

    /// Its first arguments: a moment, or the two ends of a period.
    pub fn periods(self) -> &'static [Argument] {
        if self.is_slice() || self == Self::Balance { &[Argument::Period] } else { &[Argument::Begin, Argument::End] }
    }

    /// What its arguments are for, in order.
    pub(crate) fn arguments<'a>(self, schema: &'a Schema, register: Entity<'a>) -> Vec<Argument> {
        use Argument::*;
        let all: &[Argument] = match self {
            Self::SliceLast | Self::SliceFirst => &[Period, Condition],
            Self::Balance => &[Period, Accounts, Kinds, Condition],
            Self::Entries => &[Begin, End, Condition, Order, Top],
            Self::Turnovers => &[Begin, End, Periodicity, Accounts, Kinds, Condition, OtherAccounts, OtherKinds],
            Self::DrCrTurnovers => &[Begin, End, Periodicity, Accounts, Kinds, OtherAccounts, OtherKinds, Condition],
            Self::BalanceAndTurnovers => &[Begin, End, Periodicity, Fill, Accounts, Kinds, Condition],
            Self::ExtDimensions | Self::Points | Self::Undescribed => &[],
        };
        let (kinds, other) =
            (ext_dimension_count(schema, register) > 0, register.object.flag(Property::Correspondence));
        let exists = |argument: &Argument| match argument {
            Accounts => register.object.kind == Kind::AccountingRegister,
            Kinds => kinds,
            OtherAccounts => other,
            OtherKinds => kinds && other,
            _ => true,
        };
        all.iter().copied().filter(exists).collect()
    }
}

/// The fields of a table of balances, turnovers or entries.
pub(crate) fn virtual_fields<'a>(
    schema: &'a Schema,
    register: Entity<'a>,
    table: Virtual,
    periodicity: Periodicity,
) -> Vec<VirtualField<'a>> {
    let mut list = FieldList { schema, register: Table::main(register), table, fields: Vec::new() };
    if table == Virtual::Entries {
        list.add_entry_fields();
        return list.fields;
    }
    list.add_times(periodicity);
    list.add_keys();
    for (index, resource) in children(schema, register, Kind::Resource).into_iter().enumerate() {
        list.add_figures(index, resource);
    }
    list.fields
}

struct FieldList<'a> {
    schema: &'a Schema,
    register: Table<'a>,
    table: Virtual,
    fields: Vec<VirtualField<'a>>,
}

impl<'a> FieldList<'a> {
    fn add(&mut self, names: [impl Into<String>; 2], meaning: Meaning<'a>, stored: TableField<'a>) {
        let listed = meaning != Meaning::ExpandedBalance;
        self.fields.push(VirtualField { names: names.map(Into::into), meaning, stored, listed });
    }

    fn has_correspondence(&self) -> bool {
        self.register.entity.object.flag(Property::Correspondence)
    }

    fn is_accounting(&self) -> bool {
        self.register.entity.object.kind == Kind::AccountingRegister
    }

    fn ext_dimensions(&self) -> Table<'a> {
        Table { section: Section::ExtDimensionValues, ..self.register }
    }

    fn add_times(&mut self, periodicity: Periodicity) {
        let periods: &[_] = match periodicity {
            Periodicity::Whole => &[],
            Periodicity::Calendar(unit) => &[(unit, "Период", "Period")],
            Periodicity::Recorder | Periodicity::Record => &[(Unit::Second, "Период", "Period")],
            Periodicity::Auto => &AUTO_PERIODS,
        };
        for &(unit, russian, english) in periods {
            self.add([russian, english], Meaning::Time(Time::Period(unit)), self.register.standard(Standard::Period));
        }
        let standards = match periodicity {
            Periodicity::Whole | Periodicity::Calendar(_) => &[][..],
            Periodicity::Recorder => &[(Standard::Recorder, Time::Recorder)],
            Periodicity::Record | Periodicity::Auto => {
                &[(Standard::Recorder, Time::Recorder), (Standard::LineNumber, Time::Line)]
            }
        };
        for &(standard, time) in standards {
            self.add([standard.russian(), standard.english()], Meaning::Time(time), self.register.standard(standard));
        }
    }

    fn add_keys(&mut self) {
        let register = self.register;
        // What stands before and after a name, in Russian and in English.
        let parties: &[(Party, [&str; 4])] = match self.table {
            Virtual::DrCrTurnovers => &[(Party::Own, ["", "Дт", "", "Dr"]), (Party::Other, ["", "Кт", "", "Cr"])],
            Virtual::Turnovers if self.has_correspondence() => {
                &[(Party::Own, [""; 4]), (Party::Other, ["Кор", "", "Balanced", ""])]
            }
            _ => &[(Party::Own, [""; 4])],
        };
        for &(party, [before, after, english_before, english_after]) in parties {
            if self.is_accounting() {
                let names = [format!("{before}Счет{after}"), format!("{english_before}Account{english_after}")];
                let account = if self.has_correspondence() { Standard::AccountDr } else { Standard::Account };
                self.add(names, Meaning::Key(Key::Account(party)), register.standard(account));
            }
            for number in 1..=ext_dimension_count(self.schema, register.entity) {
                let names = [
                    format!("{before}Субконто{after}{number}"),
                    format!("{english_before}ExtDimension{english_after}{number}"),
                ];
                let stored = self.ext_dimensions().standard(Standard::Value);
                self.add(names, Meaning::Key(Key::ExtDimension(number, party)), stored);
            }
            for dimension in children(self.schema, register.entity, Kind::Dimension) {
                let (name, sided) = (&dimension.object.name, has_sides(register.entity, dimension));
                let names = match party {
                    _ if sided => [format!("{name}{before}{after}"), format!("{name}{english_before}{english_after}")],
                    Party::Own => [name.clone(), name.clone()],
                    Party::Other => continue,
                };
                let stored = register.field(Origin::Declared(dimension, sided.then_some(Side::Debit)));
                self.add(names, Meaning::Key(Key::Dimension(dimension, party)), stored);
            }
        }
    }

    fn add_figures(&mut self, index: usize, resource: Entity<'a>) {
        let sided = has_sides(self.register.entity, resource);
        let stored = self.register.field(Origin::Declared(resource, sided.then_some(Side::Debit)));
        let sides = &SIDES[..if self.is_accounting() { 3 } else { 1 }];
        // Each name is the resource's, then these parts in Russian or in English.
        let add = |list: &mut Self, meaning, russian: [&str; 3], english: [&str; 3]| {
            let name = |[a, b, c]: [&str; 3]| [&*resource.object.name, a, b, c].concat();
            list.add([name(russian), name(english)], meaning, stored);
        };
        let balances = |list: &mut Self, figure: fn(Option<Side>) -> Figure, russian, english| {
            for &(side, ru, en) in sides {
                add(list, Meaning::Figure(index, figure(side)), [russian, "Остаток", ru], [english, "Balance", en]);
            }
            for &(_, ru, en) in &sides[1..] {
                let (russian, english) = ([russian, "РазвернутыйОстаток", ru], [english, "SplittedBalance", en]);
                add(list, Meaning::ExpandedBalance, russian, english);
            }
        };
        let turnover = |list: &mut Self, party, side, russian, english| {
            add(list, Meaning::Figure(index, Figure::Turnover(party, side)), russian, english);
        };
        let turnovers = |list: &mut Self| {
            for &(side, ru, en) in sides {
                turnover(list, Party::Own, side, ["", "Оборот", ru], ["", "Turnover", en]);
            }
            if !list.is_accounting() && virtual_tables_of(list.register.entity).len() > 1 {
                turnover(list, Party::Own, Some(Side::Debit), ["", "Приход", ""], ["", "Receipt", ""]);
                turnover(list, Party::Own, Some(Side::Credit), ["", "Расход", ""], ["", "Expense", ""]);
            }
        };
        match self.table {
            Virtual::Balance => balances(self, Figure::Closing, "", ""),
            Virtual::Turnovers => {
                turnovers(self);
                if sided {
                    for &(side, ru, en) in sides {
                        turnover(self, Party::Other, side, ["Кор", "Оборот", ru], ["Balanced", "Turnover", en]);
                    }
                }
            }
            Virtual::DrCrTurnovers if sided => {
                turnover(self, Party::Own, Some(Side::Debit), ["", "Оборот", "Дт"], ["", "Turnover", "Dr"]);
                turnover(self, Party::Other, Some(Side::Debit), ["", "Оборот", "Кт"], ["", "Turnover", "Cr"]);
            }
            Virtual::DrCrTurnovers => {
                turnover(self, Party::Own, Some(Side::Debit), ["", "Оборот", ""], ["", "Turnover", ""]);
            }
            _ => {
                balances(self, Figure::Opening, "Начальный", "Opening");
                turnovers(self);
                balances(self, Figure::Closing, "Конечный", "Closing");
            }
        }
    }

    fn add_entry_fields(&mut self) {
        for field in self.register.fields(self.schema) {
            let (names, stored) = (field.names.map(String::from), self.register.field(field.origin));
            self.fields.push(VirtualField { names, meaning: Meaning::Entry, stored, listed: field.listed });
        }
        let sides: &[_] = if self.has_correspondence() {
            &[(Side::Debit, "Дт", "Dr"), (Side::Credit, "Кт", "Cr")]
        } else {
            &[(Side::Debit, "", "")]
        };
        for &(side, russian, english) in sides {
            for number in 1..=ext_dimension_count(self.schema, self.register.entity) {
                for (names, standard) in [
                    (["Субконто", "ExtDimension"], Standard::Value),
                    (["ВидСубконто", "ExtDimensionType"], Standard::ExtDimensionType),
                ] {
                    let names = [format!("{}{russian}{number}", names[0]), format!("{}{english}{number}", names[1])];
                    self.add(names, Meaning::EntryExtDimension(number, side), self.ext_dimensions().standard(standard));
                }
            }
        }
    }
}
