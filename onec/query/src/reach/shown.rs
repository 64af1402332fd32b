//! Tells the fields that the answer only shows from those that the query does more with, so that they can be masked.

use std::collections::BTreeSet;

use super::fold;
use onegate_metadata::Standard;

use super::{Reached, Walker};
use crate::Result;
use crate::syntax::ast::{Expr, ExprKind, Item, Name, Query};

/// A column of the answer.
#[derive(Debug, Default)]
pub struct Shown {
    /// The stored fields that it may repeat.
    pub fields: BTreeSet<Reached>,
    /// It may repeat a column of a subquery or a temporary table instead.
    pub may_be_derived: bool,
}

impl Walker<'_> {
    /// Walks the last query of the batch.
    pub(super) fn answered(&mut self, query: &Query) -> Result<Vec<Shown>> {
        let select = &query.first;
        let compares_columns = select.distinct
            || !query.unions.is_empty()
            || query.auto_order
            || query.order.iter().any(|order| matches!(order.expr.kind, ExprKind::Number(_)));
        if compares_columns || select.into.is_some() || !select.items.iter().all(|it| matches!(it, Item::Expr { .. })) {
            return self.query(query).map(|()| Vec::new());
        }
        let conditions = self.open_scope(select)?;
        self.named.clear();
        let mut columns = Vec::new();
        for item in &select.items {
            columns.push(match item {
                Item::Expr { expr: Expr { kind: ExprKind::Path(path), .. }, alias } => {
                    self.column(path, alias.as_ref())?
                }
                _ => self.items(std::slice::from_ref(item)).map(|()| Default::default())?,
            });
        }
        self.exprs(conditions)?;
        self.closing_clauses(query)?;
        // An order or a total may name a column instead of its field.
        let mut shown = Vec::new();
        for (mut column, names) in columns {
            if self.named.iter().any(|word| names.may_be(word)) {
                self.tables.reached.append(&mut column.fields);
            }
            shown.push(column);
        }
        Ok(shown)
    }

    fn column(&mut self, path: &[Name], alias: Option<&Name>) -> Result<(Shown, ColumnNames)> {
        let (mut fields, first) = (BTreeSet::new(), fold(&path[0].text));
        let mut derived = self.scopes.iter().flatten().filter(|source| source.holders.is_none());
        let may_be_derived = derived.any(|source| match path.len() {
            1 => true,
            length => source.names.iter().any(|name| name.len() + 1 == length && name[0] == first),
        });
        let value = self.follow(path, Some(&mut fields))?;
        let sections = value.iter().filter(|holder| holder.is_section()).copied().collect();
        self.selected.extend(&value | &self.tables.every_field(&sections)?.1);
        let last = &path[path.len() - 1].text;
        self.outputs.insert(fold(alias.map_or(last, |alias| &alias.text)));
        let names = match (alias, Standard::parse(last)) {
            (Some(alias), _) => ColumnNames::Alias(fold(&alias.text)),
            (None, Some(standard)) => ColumnNames::Endings(vec![fold(standard.russian()), fold(standard.english())]),
            (None, None) => ColumnNames::Endings(vec![fold(last)]),
        };
        Ok((Shown { fields, may_be_derived }, names))
    }
}

/// What 1C may call a column, folded.
#[derive(Default)]
enum ColumnNames {
    #[default]
    Unneeded,
    Alias(String),
    /// With no alias it joins the names of the path, and adds a number to a name that is taken.
    Endings(Vec<String>),
}

impl ColumnNames {
    fn may_be(&self, word: &str) -> bool {
        let unnumbered = |name: &'_ str| name.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned();
        match self {
            Self::Unneeded => false,
            Self::Alias(alias) => alias == word,
            Self::Endings(endings) => endings.iter().any(|ending| unnumbered(word).ends_with(&unnumbered(ending))),
        }
    }
}
