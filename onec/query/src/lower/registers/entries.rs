//! ДвиженияССубконто: the entries of an accounting register, active or not, with their extra dimensions.

use onegate_metadata::Standard;
use onegate_sql::{self as sql, Expr, FromItem, JoinKind, Select};

use super::VirtualTable;
use super::accounts::Selection;
use super::period::{Interval, Span};
use super::sums::Contribution;
use crate::Result;
use crate::lower::scope::{Aliased, Fields, Scope};
use crate::lower::value::Part;
use crate::lower::{Lowerer, unbound};
use crate::tree::{self, Argument, Meaning, Origin};

impl<'a> Lowerer<'a, '_> {
    /// The condition is lowered against the table itself, so that what it reads is selected too.
    pub(super) fn expand_entries(
        &mut self,
        mut table: VirtualTable<'a>,
        arguments: &tree::VirtualTable<'a>,
        span: &Span,
    ) -> Result<sql::Query> {
        let (alias, mut next) = (self.aliases.fresh(), 0);
        for (index, value) in &mut table.used {
            *value = table.shapes[*index].output(alias, &mut next, false);
        }
        let items = table.used.iter().flat_map(|(_, value)| value.columns()).collect();
        let source = Aliased::new(table.id, alias, Fields::Virtual(Box::new(table)));
        let condition =
            |this: &mut Self| arguments.argument(Argument::Condition).map(|each| this.filter(each)).transpose();
        let (filter, mut scope) = self.within(Scope { sources: vec![source], ..Scope::default() }, condition)?;
        let Some(Fields::Virtual(table)) = scope.sources.pop().map(|source| source.fields) else {
            return Err(unbound());
        };
        let mut from = sql::From::new(FromItem::Query(sql::Query::from(self.entry_rows(&table, span)?).into(), alias));
        scope.dots.into_iter().for_each(|dot| from.join(JoinKind::Left, dot.source, dot.on));
        let items = at_least_one(items);
        Ok(Select { items, from: Some(from), ..Select::default() }.filtered(Expr::and(filter)).into())
    }

    fn entry_rows(&mut self, table: &VirtualTable<'a>, span: &Span) -> Result<Select> {
        let register = table.register;
        let mut branch = self.branch(register, Contribution::Period { balance: false, turnover: true })?;
        branch.filter.push(self.within_interval(
            &register,
            branch.alias,
            Interval::Within(span.begin.as_ref(), span.end.as_ref()),
        )?);
        let own_kinds = Selection { accounts: Vec::new(), restricted: false, kinds: Vec::new() };
        let mut items = Vec::new();
        for (index, _) in &table.used {
            let (field, origin) = (&table.fields[*index], table.fields[*index].stored.origin);
            let value = if let Meaning::EntryExtDimension(number, side) = field.meaning {
                let account = self.account_on(&register, side, branch.alias)?.part(Part::Reference);
                let [kind, value] = self.ext_dimension(&mut branch, &account, &own_kinds, number, side)?;
                if origin == Origin::Standard(Standard::Value) { value } else { kind }
            } else {
                self.stored_field(&register, origin, (branch.alias, false), false)?
            };
            items.extend(value.conformed(&table.shapes[*index]).columns());
        }
        let items = at_least_one(items);
        Ok(Select { items, from: Some(branch.from), ..Select::default() }.filtered(Expr::and(branch.filter)))
    }
}

/// КОЛИЧЕСТВО(*) reads no field.
fn at_least_one(items: Vec<Expr>) -> Vec<Expr> {
    if items.is_empty() { vec![Expr::integer(1)] } else { items }
}
