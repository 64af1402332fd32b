//! Finds the field that a path starts with.

use onegate_base::{ExactName, LooseName};
use onegate_metadata::Kind;

use super::Binder;
use super::scope::{Fields, Found, NamedSource, Visible};
use crate::syntax::ast::{Name, dotted};
use crate::tree::{Expr, Field, Naming, Op, Special, Types};
use crate::{Error, ErrorKind, Result};

/// One way to read the start of a path.
pub(super) struct Reading<'a> {
    pub expr: Expr<'a>,
    /// How many names it takes.
    pub used: usize,
}

/// Whether `path` starts with these names of a source.
fn starts_with(path: &[Name], names: &[String]) -> bool {
    let same_kind =
        |a: &str, b: &str| names.len() > 1 && Kind::parse(a).is_some_and(|kind| Kind::parse(b) == Some(kind));
    (1..=path.len()).contains(&names.len())
        && names.iter().zip(path).all(|(own, name)| ExactName::same(own, &name.text) || same_kind(own, &name.text))
}

/// Whether the platform may call a column with no alias `name`. It joins the names of the column's path, and adds a
/// number to a name that is taken.
fn may_be_called(column: &str, name: &str) -> bool {
    let [column, name] = [column, name].map(|it| LooseName::new(it.trim_end_matches(|c: char| c.is_ascii_digit())));
    column.ends_with(&*name) || name.ends_with(&*column)
}

impl<'a> Binder<'a, '_> {
    pub(super) fn path(&mut self, path: &[Name]) -> Expr<'a> {
        let readings = self.readings(path);
        self.follow(readings, path)
    }

    /// Takes each reading to the end of the path.
    pub(super) fn follow(&mut self, readings: Vec<Reading<'a>>, path: &[Name]) -> Expr<'a> {
        let mut values: Vec<Expr> = Vec::new();
        for Reading { expr, used } in readings {
            let follow = |this: &mut Self| {
                let end = this.dots(expr, &path[used..]);
                this.as_value(end)
            };
            values.push(if values.is_empty() { follow(self) } else { self.quietly(follow) });
        }
        if values.len() == 1 {
            return values.remove(0);
        }
        let types = Types::any_of(values.iter().map(|value| &value.types)).special(Special::Unknown);
        Expr::new(Op::Ambiguous, values, types, path[0].at)
    }

    /// The gateway's own reading of how a path starts, which an error may stand for. For the platform, also any other.
    pub(super) fn readings(&mut self, path: &[Name]) -> Vec<Reading<'a>> {
        let (own, is_known) = match self.start(path) {
            Ok(reading) => (reading, true),
            Err(error) => (Reading { expr: self.refuse(error, Vec::new(), path[0].at), used: 1 }, false),
        };
        let mut readings = vec![own];
        if self.is_for_platform() {
            let others = self.other_readings(path, is_known);
            let is_new = |other: &Reading<'a>| other.used != readings[0].used || !other.expr.same(&readings[0].expr);
            let others: Vec<_> = others.into_iter().filter(is_new).collect();
            readings.extend(others);
        }
        readings
    }

    fn other_readings(&self, path: &[Name], is_known: bool) -> Vec<Reading<'a>> {
        let mut readings = Vec::new();
        let names_source = self.scopes.iter().any(|scope| source_named(&scope.sources, path).is_some());
        for source in self.scopes.iter().flat_map(|scope| &scope.sources) {
            let tails = (0..source.name.len()).map(|first| &source.name[first..]);
            let prefixes = tails.filter(|tail| starts_with(&path[..path.len() - 1], tail)).map(<[String]>::len);
            // A table that could have any field does not hide a source.
            let unqualified = !(names_source && matches!(source.fields, Fields::Unknown(_)));
            for prefix in prefixes.chain(unqualified.then_some(0)) {
                let (name, used) = (&path[prefix], prefix + 1);
                readings.extend(self.find(source, name).map(|found| Reading { expr: found.expr, used }));
                match &source.fields {
                    Fields::Virtual(register, ..) if !is_known => {
                        readings.push(Reading { expr: self.guess(source.id, &[*register], name), used });
                    }
                    Fields::Derived(headings) if used < path.len() => {
                        self.count_lookups(headings.len());
                        let alike = headings.iter().enumerate();
                        let alike = alike.filter(|(_, it)| !it.is_alias && may_be_called(&it.names[0], &name.text));
                        let field = |(index, _)| self.field_expr(source, Field::Column(index), name.at);
                        readings.extend(alike.map(|column| Reading { expr: field(column), used }));
                    }
                    _ => {}
                }
            }
        }
        if let Some(results) = self.scopes.last().and_then(|scope| scope.results.as_ref()) {
            self.count_lookups(results.columns.len());
            let alike = results.columns.iter().enumerate().filter(|(_, column)| {
                column.is_called(&path[0].text)
                    || (column.naming != Naming::Alias && !names_source && may_be_called(&column.name, &path[0].text))
            });
            readings.extend(alike.map(|(index, _)| Reading { expr: results.column(index, path[0].at), used: 1 }));
            readings.extend(results.reading(path).into_iter().chain(results.nested_reading(path)));
        }
        readings
    }

    fn start(&mut self, path: &[Name]) -> Result<Reading<'a>> {
        let scope = self.scope();
        let results = scope.results.as_ref();
        if let Some(results) = results.filter(|results| results.come_first)
            && (path.len() == 1 || source_named(&scope.sources, path).is_none())
            && let Some(reading) = results.reading(path)
        {
            return Ok(reading);
        }
        self.source_field(path).or_else(|error| match &self.scope().results {
            Some(results) if error.kind == ErrorKind::UnknownName => {
                results.reading(path).or_else(|| results.nested_reading(path)).ok_or(error)
            }
            _ => Err(error),
        })
    }

    fn source_field(&mut self, path: &[Name]) -> Result<Reading<'a>> {
        let (owner, mut miss) = (&path[..path.len() - 1], None);
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some((place, used)) = source_named(&scope.sources, owner) {
                if let Some(found) = self.find(&scope.sources[place], &path[used]) {
                    if scope.joining.as_ref().is_some_and(|range| !range.contains(&place)) {
                        let construct = format!("a join condition that uses {} from outside its join", path[0].text);
                        let hint = "Join that table first, and write each ПО right after its table.";
                        self.report(Error::unsupported(construct).at(path[0].at).hint(hint));
                    }
                    return Ok(self.accept(found, used + 1, path));
                }
                miss.get_or_insert((depth, place, used));
            }
            if let Some(found) = self.unqualified(depth, &path[0])? {
                // A table that could have any field must not hide the source that the path names.
                let is_guess = matches!(found.expr.op, Op::Field(_, Field::Unknown(..)));
                let names_outer = || self.scopes[..depth].iter().any(|it| source_named(&it.sources, owner).is_some());
                if !is_guess || (miss.is_none() && !names_outer()) {
                    return Ok(self.accept(found, 1, path));
                }
            }
        }
        let error = match miss {
            Some((depth, place, used)) => {
                let source = &self.scopes[depth].sources[place];
                self.unknown_field(&source.title, &path[used], self.field_names(source))
            }
            None => self.unknown_start(path),
        };
        let register_has = |source: &NamedSource<'a>| match &source.fields {
            Fields::Virtual(register, _, Visible::All) => {
                path.iter().take(2).any(|name| self.stored_field(*register, name).is_some())
            }
            _ => false,
        };
        Err(if self.scopes.iter().flat_map(|scope| &scope.sources).any(register_has) {
            error.or_hint(
                "Период and Регистратор need a periodicity, as in Обороты(, , Регистратор). Attributes are only in \
                 the register's own table, and resources have endings such as Остаток or Оборот.",
            )
        } else {
            error
        })
    }

    fn accept(&mut self, Found { expr, misspelling }: Found<'a>, used: usize, path: &[Name]) -> Reading<'a> {
        misspelling.into_iter().for_each(|error| self.report(error));
        Reading { expr: Expr { at: path[0].at, ..expr }, used }
    }

    fn unqualified(&self, depth: usize, name: &Name) -> Result<Option<Found<'a>>> {
        let scope = &self.scopes[depth];
        let sources = &scope.sources[scope.joining.clone().unwrap_or(0..scope.sources.len())];
        let mut matches = sources.iter().filter_map(|source| Some((source, self.find(source, name)?)));
        match (matches.next(), matches.next()) {
            (Some((first, _)), Some((second, _))) => {
                let [first, second] = [first, second].map(|source| source.name.join("."));
                Err(Error::invalid(format!("the field {} is ambiguous", name.text))
                    .at(name.at)
                    .hint(format!("Write {first}.{0} or {second}.{0}.", name.text)))
            }
            (only, _) => Ok(only.map(|(_, found)| found)),
        }
    }

    pub(super) fn unknown_field<S: AsRef<str>>(
        &self,
        title: &str,
        name: &Name,
        known: impl IntoIterator<Item = S>,
    ) -> Error {
        self.unknown(format!("{title} has no field {}", name.text), name, known)
    }

    fn unknown_start(&self, path: &[Name]) -> Error {
        let mut known = Vec::new();
        for source in self.scopes.iter().flat_map(|scope| &scope.sources) {
            known.extend(self.field_names(source));
            if path.len() > 1 {
                known.extend(source.name.last().cloned());
            }
        }
        let results = self.scopes.last().into_iter().flat_map(|scope| &scope.results);
        known.extend(results.flat_map(|results| &results.columns).map(|column| column.name.clone()));
        let what = if path.len() > 1 { "table alias or field" } else { "field" };
        let error = self.unknown(format!("there is no {what} {}", path[0].text), &path[0], known);
        if path.len() == 3 && Kind::parse(&path[0].text).is_some() {
            error.hint(format!("A predefined value is written ЗНАЧЕНИЕ({}).", dotted(path)))
        } else if self.scopes.iter().flat_map(|scope| &scope.aliases).any(|it| ExactName::same(it, &path[0].text)) {
            error
                .or_hint("A name given with КАК is known only in УПОРЯДОЧИТЬ ПО and ИТОГИ. Repeat its expression here.")
        } else {
            error
        }
    }
}

/// The place of the source that `path` starts with, and how many of its names spell that source.
pub(super) fn source_named(sources: &[NamedSource], path: &[Name]) -> Option<(usize, usize)> {
    let length = |source: &NamedSource| match &source.name[..] {
        names if starts_with(path, names) => Some(names.len()),
        [.., last] if source.nested && starts_with(path, std::slice::from_ref(last)) => Some(1),
        _ => None,
    };
    sources
        .iter()
        .enumerate()
        .filter_map(|(place, source)| Some((place, length(source)?)))
        .max_by_key(|(_, used)| *used)
}
