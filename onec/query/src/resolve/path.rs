//! Finds the field that a path starts with.

use onegate_base::LooseName;
use onegate_metadata::Kind;

use super::Resolver;
use super::scope::{Column, Named, Relation};
use crate::schema::{Entity, FieldDef, Origin, Section, StoredTable};
use crate::sql::Alias;
use crate::syntax::ast::{Name, dotted};
use crate::syntax::words::same;
use crate::value::Value;
use crate::{Error, Result};

/// Where a path ends.
pub(super) enum Reached<'a> {
    Value(Value),
    /// A tabular section, the reference that owns it, and how many names of the path are left.
    Section(StoredTable<'a>, Value, usize),
}

/// A source, by its scope and its place in it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub scope: usize,
    pub source: usize,
}

/// A field of a source.
pub(super) enum Found<'a> {
    Stored(StoredTable<'a>, FieldDef<'a>),
    Column(usize),
    Constant(Entity<'a>),
    Unknown,
}

/// The item with this name in either language. `Счет` finds `Счёт` unless both exist.
pub(super) fn position_of<T, S: AsRef<str>>(items: &[T], wanted: &str, names: impl Fn(&T) -> &[S; 2]) -> Option<usize> {
    let find = |equal: fn(&str, &str) -> bool| {
        // A name from the configuration wins over the English name of a standard field.
        (0..2).find_map(|language| items.iter().position(|item| equal(names(item)[language].as_ref(), wanted)))
    };
    find(same).or_else(|| find(|name, wanted| name.len() == wanted.len() && LooseName::same(name, wanted)))
}

pub(super) fn unknown_field<S: AsRef<str>>(title: &str, name: &Name, known: impl IntoIterator<Item = S>) -> Error {
    Error::unknown(format!("{title} has no field {}", name.text), &name.text, known).at(name.at)
}

impl<'a> Resolver<'a, '_> {
    /// With `shown`, the value goes straight into the answer.
    pub(super) fn reach(&mut self, path: &[Name], shown: bool) -> Result<Reached<'a>> {
        let (place, found, used) = self.start(path)?;
        let rest = &path[used..];
        let reached = match self.field_of(place, found, shown && rest.is_empty())? {
            Reached::Value(value) => self.dots(value, rest, shown)?,
            Reached::Section(section, owner, _) => Reached::Section(section, owner, rest.len()),
        };
        if let (Reached::Value(value), Some(first)) = (&reached, path.first()) {
            self.label(value, || dotted(path), first.at);
        }
        Ok(reached)
    }

    /// Remembers what a value was called, in case it turns out to be missing from СГРУППИРОВАТЬ ПО.
    pub(super) fn label(&mut self, value: &Value, name: impl Fn() -> String, at: crate::Position) {
        let scope = self.scope();
        if scope.may_aggregate {
            scope.labels.extend(value.columns().map(|column| (column, name(), at)));
        }
    }

    /// The source that `path` starts with, and how many of its names spell that source.
    pub(super) fn source_named(&self, path: &[Name], scope: usize) -> Option<(Place, usize)> {
        let spelled = |name: &[String]| {
            let kinds_agree =
                |a: &str, b: &str| name.len() > 1 && Kind::parse(a).is_some_and(|kind| Kind::parse(b) == Some(kind));
            !name.is_empty()
                && name.len() <= path.len()
                && name
                    .iter()
                    .zip(path)
                    .all(|(part, written)| same(part, &written.text) || kinds_agree(part, &written.text))
        };
        let length = |named: &Named| match &named.name[..] {
            name if spelled(name) => Some(name.len()),
            [.., last] if named.nested && spelled(std::slice::from_ref(last)) => Some(1),
            _ => None,
        };
        let sources = self.scopes[scope].sources.iter().enumerate();
        sources
            .filter_map(|(source, named)| Some((Place { scope, source }, length(named)?)))
            .max_by_key(|(_, used)| *used)
    }

    /// The field that `path` starts with, and how many of its names lead to it.
    pub(super) fn start(&self, path: &[Name]) -> Result<(Place, Found<'a>, usize)> {
        let mut miss = None;
        for scope in (0..self.scopes.len()).rev() {
            if let Some((place, used)) = self.source_named(&path[..path.len() - 1], scope) {
                match self.find(place, &path[used].text) {
                    Some(found) => return self.visible(place, &path[0]).map(|()| (place, found, used + 1)),
                    None => {
                        let title = &self.scopes[scope].sources[place.source].title;
                        miss.get_or_insert_with(|| unknown_field(title, &path[used], self.field_names(place)));
                    }
                }
            }
            if let Some((place, found)) = self.unqualified(scope, &path[0])? {
                // A table that could have any field must not hide the source that the path names.
                let outer_source = (0..scope).any(|outer| self.source_named(&path[..path.len() - 1], outer).is_some());
                if !matches!(found, Found::Unknown) || (miss.is_none() && !outer_source) {
                    return Ok((place, found, 1));
                }
            }
        }
        let error = miss.unwrap_or_else(|| self.unknown_start(path));
        let mut sources = self.scopes.iter().flat_map(|scope| &scope.sources);
        let stored_has = |name: &Name, named: &Named<'a>| match &named.relation {
            Relation::Virtual(table) => {
                position_of(&self.schema.fields(&table.register), &name.text, |field| &field.names).is_some()
            }
            _ => false,
        };
        Err(match sources.any(|named| path.iter().take(2).any(|name| stored_has(name, named))) {
            true if error.hint.is_none() => error.hint(
                "Период and Регистратор need a periodicity, as in Обороты(, , Регистратор). Attributes are only in \
                 the register's own table, and resources have endings such as Остаток or Оборот.",
            ),
            _ => error,
        })
    }

    fn visible(&self, place: Place, name: &Name) -> Result<()> {
        match &self.scopes[place.scope].joining {
            Some(range) if !range.contains(&place.source) && !self.is_checking() => {
                let error =
                    Error::unsupported(format_args!("a join condition that uses {} from outside its join", name.text));
                Err(error.at(name.at).hint("Join that table first, and write each ПО right after its table."))
            }
            _ => Ok(()),
        }
    }

    fn unqualified(&self, scope: usize, name: &Name) -> Result<Option<(Place, Found<'a>)>> {
        let sources = self.scopes[scope].joining.clone().unwrap_or(0..self.scopes[scope].sources.len());
        let places = sources.map(|source| Place { scope, source });
        let mut matches: Vec<_> = places.filter_map(|place| Some((place, self.find(place, &name.text)?))).collect();
        if let [(first, _), (second, _), ..] = matches[..] {
            let [first, second] = [first, second].map(|place| self.scopes[scope].sources[place.source].name.join("."));
            return Err(Error::invalid(format!("the field {} is ambiguous", name.text))
                .at(name.at)
                .hint(format!("Write {first}.{0} or {second}.{0}.", name.text)));
        }
        Ok(matches.pop())
    }

    fn unknown_start(&self, path: &[Name]) -> Error {
        let mut known = Vec::new();
        for (scope, each) in self.scopes.iter().enumerate() {
            for (source, named) in each.sources.iter().enumerate() {
                known.extend(self.field_names(Place { scope, source }));
                known.extend(named.name.last().cloned().filter(|_| path.len() > 1));
            }
        }
        let what = if path.len() > 1 { "table alias or field" } else { "field" };
        let error = Error::unknown(format!("there is no {what} {}", path[0].text), &path[0].text, known).at(path[0].at);
        match Kind::parse(&path[0].text) {
            Some(_) if path.len() == 3 => {
                error.hint(format!("A predefined value is written ЗНАЧЕНИЕ({}).", dotted(path)))
            }
            _ if error.hint.is_none()
                && self.scopes.iter().flat_map(|scope| &scope.aliases).any(|alias| same(alias, &path[0].text)) =>
            {
                error.hint(
                    "A name given with КАК is known only in УПОРЯДОЧИТЬ ПО and ИТОГИ. Repeat its expression here.",
                )
            }
            _ => error,
        }
    }

    fn columns_of(&self, place: Place) -> &[Column<'a>] {
        match &self.scopes[place.scope].sources[place.source].relation {
            Relation::Derived(columns) => columns,
            Relation::Virtual(table) => &table.columns,
            _ => &[],
        }
    }

    fn find(&self, place: Place, name: &str) -> Option<Found<'a>> {
        match &self.scopes[place.scope].sources[place.source].relation {
            Relation::Stored(stored) => {
                let mut fields = self.schema.fields(stored);
                position_of(&fields, name, |field| &field.names)
                    .map(|index| Found::Stored(*stored, fields.swap_remove(index)))
            }
            // A constant's separator is not read, but its name is no mistake.
            Relation::Constants(_) if self.is_checking() && self.schema.find(Kind::CommonAttribute, name).is_some() => {
                Some(Found::Unknown)
            }
            Relation::Constants(Some(only)) => {
                (same(name, "Значение") || same(name, "Value")).then_some(Found::Constant(*only))
            }
            Relation::Constants(None) => self.schema.find(Kind::Constant, name).map(Found::Constant),
            Relation::Open => Some(Found::Unknown),
            _ => position_of(self.columns_of(place), name, |column| &column.names).map(Found::Column),
        }
    }

    /// Every field with its names and whether `*` selects it.
    pub(super) fn all_fields(&self, place: Place) -> Vec<([String; 2], Found<'a>, bool)> {
        match &self.scopes[place.scope].sources[place.source].relation {
            Relation::Stored(stored) => {
                let entry = |field: FieldDef<'a>| {
                    (field.names.clone().map(Into::into), Found::Stored(*stored, field.clone()), field.listed)
                };
                self.schema.fields(stored).into_iter().map(entry).collect()
            }
            Relation::Constants(Some(only)) => {
                vec![(["Значение".into(), "Value".into()], Found::Constant(*only), true)]
            }
            Relation::Constants(None) => {
                let entry =
                    |each: Entity<'a>| ([(); 2].map(|()| each.object.name.clone()), Found::Constant(each), true);
                self.schema.entities(Kind::Constant).map(entry).collect()
            }
            _ => {
                let columns = self.columns_of(place).iter().enumerate();
                columns.map(|(index, column)| (column.names.clone(), Found::Column(index), column.listed)).collect()
            }
        }
    }

    fn field_names(&self, place: Place) -> Vec<String> {
        self.all_fields(place).into_iter().flat_map(|(names, ..)| names).collect()
    }

    pub(super) fn field_of(&mut self, place: Place, found: Found<'a>, shown: bool) -> Result<Reached<'a>> {
        let source = &self.scopes[place.scope].sources[place.source];
        let (alias, nullable) = (source.alias, source.nullable);
        Ok(Reached::Value(match found {
            Found::Unknown => Value::unknown(),
            Found::Stored(stored, field) => return self.stored_step(&stored, field.origin, (alias, nullable), shown),
            Found::Constant(constant) => self.constant_field(constant, alias, nullable, shown)?,
            Found::Column(index) => {
                // A virtual table groups by the field or sums it, which is more than showing it.
                self.is_masked(self.columns_of(place)[index].guard, false)?;
                match &mut self.scopes[place.scope].sources[place.source].relation {
                    Relation::Virtual(table) => table.take(index, alias, nullable)?,
                    _ => self.columns_of(place)[index].value.clone(),
                }
            }
        }))
    }

    pub(super) fn stored_step(
        &mut self,
        stored: &StoredTable<'a>,
        origin: Origin<'a>,
        source: (Alias, bool),
        shown: bool,
    ) -> Result<Reached<'a>> {
        let own_reference = |this: &mut Self| {
            this.stored_field(stored, Origin::Standard(onegate_metadata::Standard::Ref), source, false)
        };
        if let Origin::Section(section) = origin {
            return Ok(Reached::Section(self.schema.table(stored.entity, section)?, own_reference(self)?, 0));
        }
        let value = self.stored_field(stored, origin, source, shown)?;
        if matches!(stored.section, Section::Main)
            && stored.entity.object.kind.is_reference()
            && !self.scope().keys.is_empty()
        {
            let reference =
                self.schema.read(stored, Origin::Standard(onegate_metadata::Standard::Ref), source.0, source.1)?;
            self.scope().follow_key(&reference, &value);
        }
        Ok(Reached::Value(value))
    }
}
