//! Virtual tables and their arguments.

use onegate_base::LooseName;
use onegate_metadata::{Entity, Kind, Property, Standard};

use super::from::Declared;
use super::scope::{Fields, NamedSource, Scope, Visible};
use super::{Binder, Purpose};
use crate::syntax::ast::{self, ExprKind, Name, dotted};
use crate::syntax::words::words;
use crate::tables::{linked, virtual_fields, virtual_tables_of};
use crate::tree::{
    Argument, Expr, Op, Party, Periodicity, Relation, Section, SourceId, Special, Table, Tag, Types, Unit, Virtual,
    VirtualTable,
};
use crate::{Error, Result};

words! {
    Split {
        Whole = "ПЕРИОД" | "PERIOD",
        Recorder = "РЕГИСТРАТОР" | "RECORDER",
        Record = "ЗАПИСЬ" | "RECORD",
        Auto = "АВТО" | "AUTO",
    }
}

words! {
    Fill {
        Movements = "ДВИЖЕНИЯ" | "REGISTERRECORDS",
        WithBoundaries = "ДВИЖЕНИЯИГРАНИЦЫПЕРИОДА" | "REGISTERRECORDSANDPERIODBOUNDARIES",
    }
}

fn periodicity(expr: &ast::Expr) -> Result<Periodicity> {
    let word = expr.word().unwrap_or_default();
    Ok(match Split::parse(word) {
        Some(Split::Whole) => Periodicity::Whole,
        Some(Split::Recorder) => Periodicity::Recorder,
        Some(Split::Record) => Periodicity::Record,
        Some(Split::Auto) => Periodicity::Auto,
        None if expr.kind == ExprKind::Undefined => Periodicity::Whole,
        None => Periodicity::Calendar(Unit::parse(word).ok_or_else(|| {
            Error::invalid("a periodicity is needed here").at(expr.at).hint(
                "Write Период, Запись, Регистратор, Авто or a unit from Секунда to Год, or leave the place empty.",
            )
        })?),
    })
}

fn has_boundaries(fill: &ast::Expr) -> Result<bool> {
    let parsed = fill.word().and_then(Fill::parse).map(|fill| fill == Fill::WithBoundaries);
    parsed.ok_or_else(|| Error::invalid("Движения or ДвиженияИГраницыПериода is needed here").at(fill.at))
}

impl<'a> Binder<'a, '_> {
    /// `path` is what follows the object's name, and is not a tabular section.
    pub(super) fn virtual_table(
        &mut self,
        id: SourceId,
        entity: Entity<'a>,
        path: &[Name],
        arguments: &[Option<ast::Expr>],
    ) -> Declared<'a> {
        let declared = self.virtual_kind(entity, path).and_then(|kind| self.described(id, entity, kind, arguments));
        declared.unwrap_or_else(|error| {
            self.report(error);
            self.undescribed_table(id, self.made_from(entity, &path[0]), arguments)
        })
    }

    /// The stored tables that an undescribed table of an object may read.
    fn made_from(&self, entity: Entity<'a>, name: &Name) -> Vec<Table<'a>> {
        let main = Table::main(entity);
        let section = self.stored_field(main, name).and_then(|(field, _)| main.field(field.origin).section());
        // `РегистрРасчета.Премии.БазаОклады` reads the other register.
        let name = LooseName::new(&name.text);
        let base = name.strip_prefix("база").or_else(|| name.strip_prefix("base"));
        let base = base.and_then(|name| self.schema.find(Kind::CalculationRegister, name));
        let is_schedule = matches!(&*name, "данныеграфика" | "scheduledata");
        let schedule = if is_schedule { linked(self.schema, entity, Property::Schedule) } else { None };
        [main].into_iter().chain(section).chain(base.into_iter().chain(schedule).map(Table::main)).collect()
    }

    fn virtual_kind(&self, entity: Entity<'a>, path: &[Name]) -> Result<Virtual> {
        let (name, tables) = (&path[0], virtual_tables_of(entity));
        match Virtual::parse(&name.text) {
            Some(kind) if path.len() == 1 && tables.iter().any(|(each, _)| *each == kind) => Ok(kind),
            kind if kind == Some(Virtual::Undescribed) || entity.object.kind == Kind::CalculationRegister => {
                Err(Error::unsupported(format_args!("the table {}.{}", entity.title(), dotted(path))).at(name.at))
            }
            _ => {
                let (main, fields) = (Table::main(entity), self.own_fields(Table::main(entity)));
                let sections = fields.iter().filter(|field| main.field(field.origin).section().is_some());
                let known: Vec<&str> =
                    sections.map(|field| &*field.names[0]).chain(tables.iter().map(|(_, name)| *name)).collect();
                let error = self.unknown(format!("{} has no table {}", entity.title(), dotted(path)), name, &known);
                Err(if known.is_empty() { error } else { error.or_hint(format!("It has: {}.", known.join(", "))) })
            }
        }
    }

    fn described(
        &mut self,
        id: SourceId,
        register: Entity<'a>,
        kind: Virtual,
        written: &[Option<ast::Expr>],
    ) -> Result<Declared<'a>> {
        let places = kind.arguments(self.schema, register);
        if let Some(extra) = written.iter().skip(places.len()).flatten().next() {
            return Err(Error::invalid(format!("this table takes {} arguments: {places:?}", places.len())).at(extra.at));
        }
        let main = Table::main(register);
        let stored =
            |section| Ok((Relation::Stored(Table { section, ..main }), Fields::Stored(Table { section, ..main })));
        match kind {
            Virtual::ExtDimensions => return stored(Section::ExtDimensionValues),
            Virtual::Points => return stored(Section::RoutePoints),
            _ => {}
        }
        let written: Vec<_> =
            places.into_iter().zip(written).filter_map(|(it, expr)| Some((it, expr.as_ref()?))).collect();
        let word = |wanted| written.iter().find(|(argument, _)| *argument == wanted).map(|(_, expr)| *expr);
        let periodicity = word(Argument::Periodicity).map_or(Ok(Periodicity::Whole), periodicity)?;
        let with_boundaries = word(Argument::Fill).map_or(Ok(true), has_boundaries)?;
        let fields =
            if kind.is_slice() { Vec::new() } else { virtual_fields(self.schema, register, kind, periodicity) };
        let mut table =
            VirtualTable { register, kind, periodicity, with_boundaries, fields: fields.into(), arguments: Vec::new() };
        for (argument, expr) in written {
            let values = self.argument(id, &table, argument, expr);
            table.arguments.extend(values.into_iter().map(|value| (argument, value)));
        }
        let fields = visible_fields(&table, Visible::All);
        Ok((Relation::Virtual(Box::new(table)), fields))
    }

    fn argument(
        &mut self,
        id: SourceId,
        table: &VirtualTable<'a>,
        argument: Argument,
        expr: &ast::Expr,
    ) -> Vec<Expr<'a>> {
        let title = table.register.title();
        let source = |title, visible| NamedSource::anonymous(id, title, visible_fields(table, visible));
        let any_field =
            || NamedSource::anonymous(id, String::new(), Fields::Unknown(vec![Table::main(table.register)]));
        let accounts = |party| source("the condition on accounts".into(), Visible::Account(party));
        let condition = |this: &mut Self, source| this.over(source, |this| this.condition(expr));
        vec![match argument {
            Argument::Periodicity | Argument::Fill => return Vec::new(),
            Argument::Kinds | Argument::OtherKinds => return self.kinds(table.register, expr),
            Argument::Period | Argument::Begin | Argument::End => self.period(expr),
            Argument::Accounts => condition(self, accounts(Party::Own)),
            Argument::OtherAccounts => condition(self, accounts(Party::Other)),
            Argument::Order | Argument::Top => {
                let error =
                    Error::unsupported("an order or a number of records among the arguments of ДвиженияССубконто");
                self.report(error.at(expr.at).hint("Write УПОРЯДОЧИТЬ ПО and ПЕРВЫЕ in the query itself."));
                self.over(any_field(), |this| this.quietly(|this| this.value(expr)))
            }
            Argument::Condition if table.kind.is_slice() => condition(self, source(title, Visible::All)),
            // The platform also has fields of either side here, which are not described.
            Argument::Condition if table.kind == Virtual::Entries && !matches!(self.purpose, Purpose::Compile(_)) => {
                condition(self, any_field())
            }
            Argument::Condition if table.kind == Virtual::Entries => {
                self.explaining(with_side_hint, |this| condition(this, source(title, Visible::All)))
            }
            Argument::Condition => self.explaining(
                |error| {
                    error.or_hint("It can use only dimensions, with no alias before them; test other fields in ГДЕ.")
                },
                |this| condition(this, source(format!("the condition of {title}"), Visible::Keys)),
            ),
        }]
    }

    /// A date, a point in time or a boundary, which cannot depend on the rows of any table.
    fn period(&mut self, expr: &ast::Expr) -> Expr<'a> {
        const HINT: &str = "This place takes a date. Leave it empty to reach the condition: Остатки(, Склад = &Склад).";
        let value = match &expr.kind {
            ExprKind::Parameter(name) => self.period_parameter(name, expr.at),
            _ => self.explaining(
                |error| error.or_hint(HINT),
                |this| {
                    this.apart(|this| this.within(Scope::default(), |it| it.value_like(expr, &Types::of(Tag::Date))).0)
                },
            ),
        };
        let types = &value.types;
        let may_be_date = types.is_plain() && types.tags().all(|tag| matches!(tag, Tag::Date | Tag::Undefined));
        if !may_be_date && !types.is(Special::PointInTime) {
            self.require(&value, Tag::Date, expr.at);
        }
        value
    }

    /// The kinds of extra dimensions that Субконто1, Субконто2… stand for.
    fn kinds(&mut self, register: Entity<'a>, written: &ast::Expr) -> Vec<Expr<'a>> {
        let chart = linked(self.schema, register, Property::ChartOfAccounts);
        let kinds = chart.and_then(|chart| linked(self.schema, chart, Property::ExtDimensionTypes));
        let types =
            kinds.map(|kinds| Table::main(kinds).standard(Standard::Ref).types(self.schema)).unwrap_or_default();
        let items = if let ExprKind::Tuple(items) = &written.kind { &items[..] } else { std::slice::from_ref(written) };
        let mut values = Vec::new();
        for item in items {
            values.extend(self.within(Scope::default(), |this| this.values_like(item, &types)).0);
        }
        values
            .retain(|value| !(value.args.is_empty() && (value.types.is_null() || value.types.is_only(Tag::Undefined))));
        let is_kind =
            |value: &Expr<'a>| matches!(value.op, Op::Literal(_) | Op::Parameter(..)) && value.types.overlaps(&types);
        if let Some(other) = values.iter().find(|value| !value.types.is_unknown() && !is_kind(value)) {
            let error = Error::invalid("the kinds of extra dimensions must be parameters or ЗНАЧЕНИЕ of their chart");
            self.report(error.at(other.at));
        }
        values
    }
}

fn visible_fields<'a>(table: &VirtualTable<'a>, visible: Visible) -> Fields<'a> {
    let register = Table::main(table.register);
    if table.kind.is_slice() {
        Fields::Stored(register)
    } else {
        Fields::Virtual(register, table.fields.clone(), visible)
    }
}

fn with_side_hint(error: Error) -> Error {
    let nearest = error.hint.clone().map_or_else(String::new, |hint| hint + " ");
    error.hint(nearest + "A field of either side is written for each: СчетДт = &Счет ИЛИ СчетКт = &Счет.")
}
