//! Dots through references and tabular sections.

use super::Binder;
use crate::syntax::ast::Name;
use crate::tree::{Expr, Field, Op, Special, Table, TableField, Tag, Types};
use crate::{Error, MAX_DOT_JOINS};

impl<'a> Binder<'a, '_> {
    pub(super) fn dots(&mut self, value: Expr<'a>, names: &[Name]) -> Expr<'a> {
        if self.pending_dots + names.len() > MAX_DOT_JOINS {
            let (error, at) = (Error::limit(format!("a value has more than {MAX_DOT_JOINS} dots after it")), value.at);
            return self.refuse(error, Vec::new(), at);
        }
        let value = self.in_union(value);
        names.iter().fold(value, |value, name| {
            let field = self.dot(value, name);
            self.in_union(field)
        })
    }

    /// After a union, a field of its first select stands for its column, which can have more types.
    fn in_union(&mut self, expr: Expr<'a>) -> Expr<'a> {
        match &self.scope().results {
            Some(results) if results.is_union => results.selected(expr),
            _ => expr,
        }
    }

    fn tables_behind(&self, owner: &Expr<'a>) -> Vec<Table<'a>> {
        owner.sections().chain(owner.types.targets.iter().map(|target| target.table())).collect()
    }

    pub(super) fn dot(&mut self, owner: Expr<'a>, name: &Name) -> Expr<'a> {
        let (types, section) = (&owner.types, owner.sections().next());
        if types.is_null() || !self.step(name.at) {
            return owner;
        }
        if !(types.is_unknown() || types.has(Tag::Reference) && types.is_plain()) {
            let message =
                format!("{} follows a dot, but the value before it is {}, not a reference", name.text, types.names());
            self.report(Error::invalid(message).at(name.at));
        }
        let (tables, mut fields, mut misspellings) = (self.tables_behind(&owner), Vec::<TableField>::new(), Vec::new());
        for &table in &tables {
            if let Some((field, misspelling)) = self.stored_field(table, name) {
                fields.push(table.field(field.origin));
                misspellings.extend(misspelling);
            }
        }
        let is_only_section = section.is_some() && matches!(owner.op, Op::Field(_, Field::Stored(_)) | Op::Dot(_));
        let is_known = (types.is_plain() && types.has(Tag::Reference)) || (is_only_section && types.targets.is_empty());
        if is_known && fields.is_empty() {
            let title = section.map_or_else(|| types.names(), Table::title);
            let known = tables.iter().flat_map(|table| table.fields(self.schema)).flat_map(|field| field.names);
            self.report(self.unknown_field(&title, name, known));
        } else if is_known && misspellings.len() == fields.len() {
            self.report(misspellings.swap_remove(0));
        }
        let mut all: Vec<Types> = fields.iter().map(|field| field.types(self.schema)).collect();
        if fields.is_empty() && is_known {
            all.push(self.any_value());
        } else if !is_known {
            // It may not be a field of those tables at all.
            all.push(types.clone().special(Special::Unknown));
        }
        all.iter().for_each(|types| self.count_types(types));
        Expr::new(Op::Dot(fields.into()), vec![owner], Types::any_of(&all), name.at)
    }

    /// A tabular section is no value.
    pub(super) fn as_value(&mut self, expr: Expr<'a>) -> Expr<'a> {
        let Some(section) = expr.sections().next() else { return expr };
        let at = expr.at;
        let whole = self.every_field(expr);
        self.refuse(section_as_value(section), vec![whole], at)
    }

    /// All the fields of the tables that a dot after `owner` would read, as one node.
    pub(super) fn every_field(&self, owner: Expr<'a>) -> Expr<'a> {
        let mut tables: Vec<Table> = self.tables_behind(&owner);
        let (mut fields, at) = (Vec::new(), owner.at);
        while let Some(table) = tables.pop() {
            for field in table.fields(self.schema).into_iter().map(|field| table.field(field.origin)) {
                tables.extend(field.section());
                fields.push(field);
            }
        }
        self.count_lookups(fields.len());
        Expr::new(Op::Dot(fields.into()), vec![owner], self.any_value(), at)
    }
}

pub(crate) fn section_as_value(section: Table) -> Error {
    Error::invalid(format!("{} is a tabular section", section.title()))
        .hint("Select it as a nested table, test its field in ГДЕ, or name it in ИЗ as a table of its own.")
}
