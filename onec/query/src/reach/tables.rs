//! Opens tables and reads their fields by name, noting each.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::fold;
use onegate_metadata::{Address, Configuration, Kind, Property, Standard, Type};

use super::{Holders, Reached};
use crate::schema::{Entity, Origin, Schema, Section, StoredTable};
use crate::syntax::ast::Name;
use crate::{Error, Result};

/// The most tables that the names of one text are looked for in.
const MAX_LOOKUPS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Holder {
    /// By the number of its reference type.
    Referenced(u32),
    /// These three by their place among the opened tables.
    Stored(usize),
    Section(usize),
    Virtual(usize),
    Constants,
}

impl Holder {
    pub fn is_section(self) -> bool {
        matches!(self, Self::Section(_))
    }
}

/// A table's fields, with their folded names.
type Fields<'a> = Rc<[([String; 2], Origin<'a>)]>;

pub(super) struct Tables<'a> {
    schema: Schema<'a>,
    opened: Vec<StoredTable<'a>>,
    fields: HashMap<Holder, Fields<'a>>,
    values: HashMap<(Holder, usize), Holders>,
    any: Option<Holders>,
    lookups: usize,
    pub reached: BTreeSet<Reached>,
    /// Takes the fields in place of `reached` while the last name of a column of the answer is read.
    shown: Option<BTreeSet<Reached>>,
}

impl<'a> Tables<'a> {
    pub fn new(configurations: &'a [&'a Configuration]) -> Self {
        let (opened, fields, values, reached) = Default::default();
        Self {
            schema: Schema::new(configurations, None),
            opened,
            fields,
            values,
            any: None,
            lookups: 0,
            reached,
            shown: None,
        }
    }

    pub fn references(&self, types: &[Type]) -> Holders {
        self.schema.targets(types).into_iter().map(Holder::Referenced).collect()
    }

    /// `None` for a temporary table, or that of one constant.
    pub fn open(&mut self, path: &[Name], selected: &mut Holders) -> Result<Option<Holders>> {
        let (entity, rest) = match path {
            [kind, name, rest @ ..] => (self.schema.entity(Schema::kind(kind)?, name)?, rest),
            [only] if Kind::parse_plural(&only.text) == Some(Kind::Constant) => {
                return Ok(Some([Holder::Constants].into()));
            }
            _ => return Ok(None),
        };
        if entity.object.kind == Kind::Constant {
            // Like a subquery, it has a column whose types are among the selected ones.
            let value = self.constant(entity);
            selected.extend(value);
            return Ok(None);
        }
        let main = self.add(self.schema.table(entity, Section::Main)?);
        let Some(part) = rest.first().map(|part| fold(&part.text)) else {
            return Ok(Some([Holder::Stored(main)].into()));
        };
        let mut holders = self.field(&[Holder::Stored(main)].into(), &part, false)?;
        holders.retain(|holder| holder.is_section());
        if holders.is_empty() || rest.len() > 1 {
            holders.insert(Holder::Virtual(main));
        }
        // `РегистрРасчета.Премии.БазаОклады` reads the other register.
        let based_on = part.strip_prefix("база").or_else(|| part.strip_prefix("base"));
        if let Some(other) = based_on.and_then(|name| self.schema.find(Kind::CalculationRegister, name)) {
            holders.insert(Holder::Virtual(self.add(self.schema.table(other, Section::Main)?)));
        }
        Ok(Some(holders))
    }

    fn add(&mut self, table: StoredTable<'a>) -> usize {
        self.reached.insert(Reached { at: address(&table), holds_text: false, password_mode: false });
        self.opened.push(table);
        self.opened.len() - 1
    }

    fn note(&mut self, at: Address) {
        self.noted().insert(Reached { at, holds_text: false, password_mode: false });
    }

    fn noted(&mut self) -> &mut BTreeSet<Reached> {
        self.shown.as_mut().unwrap_or(&mut self.reached)
    }

    /// As [`Self::field`], but what it reads goes into `shown`. A virtual table of sums does more than show a field.
    pub fn shown_field(
        &mut self,
        holders: &Holders,
        name: &str,
        must_exist: bool,
        shown: &mut BTreeSet<Reached>,
    ) -> Result<Holders> {
        let sums = |holder: &Holder| matches!(holder, Holder::Virtual(index) if self.opened[*index].entity.object.kind != Kind::InformationRegister);
        self.shown = (!holders.iter().any(sums)).then(BTreeSet::new);
        let value = self.field(holders, name, must_exist);
        shown.extend(self.shown.take().into_iter().flatten());
        value
    }

    fn declared(&mut self, at: Address, field: Entity<'a>, types: &[Type]) -> Holders {
        // A journal's column declares no type of its own.
        let holds_text = types.is_empty() || types.iter().any(|each| matches!(each, Type::String { .. }));
        self.noted().insert(Reached { at, holds_text, password_mode: field.object.flag(Property::PasswordMode) });
        if types.is_empty() { self.any_reference() } else { self.references(types) }
    }

    fn constant(&mut self, constant: Entity<'a>) -> Holders {
        let types = self.schema.declared_types(constant, None, constant);
        self.declared(constant.set.address(&[constant.object]), constant, &types)
    }

    fn any_reference(&mut self) -> Holders {
        if self.any.is_none() {
            self.any = Some(self.references(&[Type::AnyRef]));
        }
        self.any.clone().unwrap_or_default()
    }

    fn table(&mut self, holder: Holder) -> Result<Option<(StoredTable<'a>, Fields<'a>)>> {
        self.lookups += 1;
        if self.lookups > MAX_LOOKUPS {
            return Err(Error::limit("the names of this query lead to too many tables to be checked")
                .hint("Narrow references of many types with ВЫРАЗИТЬ."));
        }
        let table = match holder {
            Holder::Referenced(number) => self.schema.target(number).map(|target| self.schema.target_table(target)),
            Holder::Stored(index) | Holder::Section(index) | Holder::Virtual(index) => Some(Ok(self.opened[index])),
            Holder::Constants => None,
        };
        let Some(table) = table.transpose()? else { return Ok(None) };
        let fields = self.fields.entry(holder).or_insert_with(|| {
            let fields = self.schema.fields(&table).into_iter();
            fields.map(|field| (field.names.map(|name| fold(&name)), field.origin)).collect()
        });
        Ok(Some((table, fields.clone())))
    }

    /// What the field with this folded name holds. With `must_exist`, one that a virtual table alone has, such as
    /// `Субконто1`, can hold any reference.
    pub fn field(&mut self, holders: &Holders, name: &str, must_exist: bool) -> Result<Holders> {
        let mut value = Holders::new();
        for &holder in holders {
            let Some((table, fields)) = self.table(holder)? else {
                value.extend(self.schema.find(Kind::Constant, name).into_iter().flat_map(|each| self.constant(each)));
                continue;
            };
            // A virtual table builds its names from the register's: `СуммаОборотДт`, `ВалютаКор`.
            let is_virtual = matches!(holder, Holder::Virtual(_));
            for (index, (names, origin)) in fields.iter().enumerate() {
                let is_derived =
                    || matches!(origin, Origin::Declared(field, _) if name.contains(&fold(&field.object.name)));
                if names.iter().any(|own| own == name) || (is_virtual && is_derived()) {
                    value.extend(self.read(holder, &table, index, *origin)?);
                }
            }
            let is_exact = || fields.iter().any(|(names, _)| names.iter().any(|own| own == name));
            if is_virtual && must_exist && !is_exact() && !is_amount(&fields, name) {
                value.extend(self.any_reference());
            }
        }
        Ok(value)
    }

    /// The folded names of all fields, and what they hold.
    pub fn every_field(&mut self, holders: &Holders) -> Result<(Vec<String>, Holders)> {
        let (mut names, mut value) = (Vec::new(), Holders::new());
        for &holder in holders {
            let Some((table, fields)) = self.table(holder)? else {
                value.extend(self.schema.entities(Kind::Constant).flat_map(|each| self.constant(each)));
                continue;
            };
            for (index, (own, origin)) in fields.iter().enumerate() {
                let held = self.read(holder, &table, index, *origin)?;
                let sections = held.iter().filter(|each| each.is_section()).copied().collect();
                value.extend(self.every_field(&sections)?.1.into_iter().chain(held));
                names.extend(own.iter().cloned());
            }
            if matches!(holder, Holder::Virtual(_)) && table.entity.object.kind != Kind::InformationRegister {
                value.extend(self.any_reference());
            }
        }
        Ok((names, value))
    }

    pub fn present(&mut self, references: &Holders) -> Result<()> {
        self.field(references, "представление", false).map(drop)
    }

    fn read(&mut self, holder: Holder, table: &StoredTable<'a>, index: usize, origin: Origin<'a>) -> Result<Holders> {
        if let Some(known) = self.values.get(&(holder, index)).filter(|_| self.shown.is_none()) {
            return Ok(known.clone());
        }
        let at = address(table);
        let standard = |standard: Standard| at.child(Kind::StandardAttribute, standard.english());
        let value = match origin {
            Origin::Section(section) => [Holder::Section(self.add(self.schema.table(table.entity, section)?))].into(),
            Origin::Declared(field, _) => {
                let section = Some(at.name()).filter(|_| at.kind() == Kind::TabularSection).flatten();
                let types = self.schema.declared_types(table.entity, section, field);
                self.declared(at.child(field.object.kind, &field.object.name), field, &types)
            }
            Origin::Standard(name) => {
                self.note(standard(name));
                self.references(&self.schema.standard_types(table, name))
            }
            Origin::Presentation | Origin::PointInTime => {
                let shown = [Standard::Description, Standard::Code, Standard::Number, Standard::Date];
                shown.into_iter().for_each(|name| self.note(standard(name)));
                if matches!(origin, Origin::Presentation) {
                    self.note(at.child(Kind::StandardAttribute, "Presentation"));
                }
                Holders::new()
            }
        };
        if self.shown.is_none() {
            self.values.insert((holder, index), value.clone());
        }
        Ok(value)
    }
}

/// Whether a virtual table's field is a sum of a resource.
fn is_amount(fields: &Fields<'_>, name: &str) -> bool {
    fields.iter().any(|(_, origin)| match origin {
        Origin::Declared(field, _) => {
            field.object.kind == Kind::Resource && name.starts_with(&fold(&field.object.name))
        }
        _ => false,
    })
}

fn address(table: &StoredTable<'_>) -> Address {
    let owner = table.entity.set.address(&[table.entity.object]);
    match table.section {
        Section::Declared(section) => owner.child(Kind::TabularSection, &section.object.name),
        _ => owner,
    }
}
