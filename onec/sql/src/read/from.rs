//! Tables and joins.

use onegate_base::Result;
use sqlparser::ast::{self, JoinConstraint, JoinOperator, TableFactor};

use super::cast::alike;
use super::{Columns, InScope, Lowerer, MAX_JOINED_COLUMNS, Scope, Source, folded, invalid, unsupported};
use crate::embedded::SIZE_SUFFIX;
use crate::{self as sql, Alias, Expr, FromItem, JoinKind, Op};

impl InScope {
    fn merge(&mut self, other: Self) -> Result<()> {
        if let Some((name, _)) =
            other.tables.iter().find(|(name, _)| !name.is_empty() && self.tables.iter().any(|(each, _)| each == name))
        {
            return Err(
                invalid(format!("the table name {name} is used twice")).with_hint("Give each table its own alias.")
            );
        }
        if self.columns.len() + other.columns.len() > MAX_JOINED_COLUMNS {
            return Err(invalid(format!("the tables of a FROM have more than {MAX_JOINED_COLUMNS} columns")));
        }
        self.tables.extend(other.tables);
        self.columns.extend(other.columns);
        self.aliases.extend(other.aliases);
        Ok(())
    }

    fn take(&mut self, name: &str) -> Result<Expr> {
        let mut found = self.columns.extract_if(.., |(each, _)| each == name).collect::<Vec<_>>();
        let only = if found.len() == 1 { found.pop() } else { None };
        Ok(only.ok_or_else(|| invalid(format!("USING needs exactly one column {name} on each side")))?.1)
    }
}

/// An alias may rename the first columns.
pub(super) fn renamed(mut names: Vec<String>, alias: Option<&ast::TableAlias>) -> Result<Vec<String>> {
    let given = alias.map_or(&[][..], |alias| &alias.columns);
    if given.len() > names.len() {
        return Err(invalid("an alias names more columns than its table has"));
    }
    names.iter_mut().zip(given).for_each(|(name, given)| *name = folded(&given.name));
    Ok(names)
}

impl<'q> Lowerer<'q> {
    pub(super) fn from(&mut self, items: &'q [ast::TableWithJoins]) -> Result<(Option<sql::From>, InScope)> {
        let (mut all, mut in_scope): (Option<sql::From>, _) = (None, InScope::default());
        for item in items {
            let (from, more) = self.joined(item)?;
            in_scope.merge(more)?;
            match &mut all {
                Some(all) => all.join(JoinKind::Inner, from.into_source(), Expr::boolean(true)),
                None => all = Some(from),
            }
        }
        Ok((all, in_scope))
    }

    fn joined(&mut self, item: &'q ast::TableWithJoins) -> Result<(sql::From, InScope)> {
        let (first, mut in_scope) = self.factor(&item.relation)?;
        let mut from = sql::From::new(first);
        for join in &item.joins {
            let (kind, constraint) = match &join.join_operator {
                JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => (JoinKind::Inner, on),
                JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (JoinKind::Left, on),
                JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (JoinKind::Right, on),
                JoinOperator::FullOuter(on) => (JoinKind::Full, on),
                _ => return Err(unsupported(join)),
            };
            let (source, right) = self.factor(&join.relation)?;
            let on = match constraint {
                JoinConstraint::On(on) => {
                    in_scope.merge(right)?;
                    self.within(Scope { in_scope: in_scope.clone(), ..Scope::default() }, |this| this.condition(on))?
                }
                JoinConstraint::Using(names) => using(&mut in_scope, right, names, kind)?,
                JoinConstraint::None if matches!(join.join_operator, JoinOperator::CrossJoin(_)) => {
                    in_scope.merge(right).map(|()| Expr::boolean(true))?
                }
                _ => return Err(unsupported(join)),
            };
            from.join(kind, source, on);
        }
        Ok((from, in_scope))
    }

    fn factor(&mut self, factor: &'q TableFactor) -> Result<(FromItem, InScope)> {
        let alias = self.aliases.fresh();
        let (source, name, columns, written) = match factor {
            TableFactor::Table { name, alias: written, args: None, sample: None, .. } => {
                let parts: Vec<String> = name.0.iter().filter_map(|part| part.as_ident()).map(folded).collect();
                let (source, columns) = self.named_table(&parts, alias)?;
                (source, parts.last().cloned().unwrap_or_default(), columns, written)
            }
            TableFactor::Derived { lateral: false, subquery, alias: written, sample: None } => {
                let named = self.query(subquery)?;
                (FromItem::Query(named.query.clone(), alias), String::new(), named.columns(alias), written)
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                return self
                    .deeper(|this| this.joined(table_with_joins))
                    .map(|(from, in_scope)| (from.into_source(), in_scope));
            }
            other => return Err(unsupported(other)),
        };
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let columns: Columns = renamed(names, written.as_ref())?.into_iter().zip(columns).collect();
        let name = written.as_ref().map_or(name, |written| folded(&written.name));
        Ok((source, InScope { tables: vec![(name, columns.clone())], columns, aliases: vec![alias] }))
    }

    fn named_table(&mut self, parts: &[String], alias: Alias) -> Result<(FromItem, Columns)> {
        if let [name] = parts
            && let Some((_, cte, named)) = self.ctes.iter().rev().find(|(each, ..)| each == name)
        {
            return Ok((FromItem::Cte(*cte, alias), named.columns(alias)));
        }
        let Source { key, columns: stored } = self.tables.find(parts)?;
        if !self.tables.are_stored() {
            let column = |(index, (name, ty))| (name, Expr::leaf(Op::Output(alias, index), ty, true));
            return Ok((FromItem::Table(key, alias), stored.into_iter().enumerate().map(column).collect()));
        }
        let column = |(name, ty): (String, _)| (name.clone(), Expr::leaf(Op::Column(alias, name.into()), ty, true));
        let (sizes, columns): (Columns, Columns) =
            stored.into_iter().map(column).partition(|(name, _)| name.ends_with(SIZE_SUFFIX));
        for (name, size) in sizes {
            let value = columns.iter().find(|(each, _)| name.strip_suffix(SIZE_SUFFIX) == Some(each));
            self.sized.extend(value.map(|(_, value)| (value.clone(), size)));
        }
        Ok((FromItem::Table(key, alias), columns))
    }
}

/// The shared columns come first, once each.
fn using(in_scope: &mut InScope, mut right: InScope, names: &[ast::ObjectName], kind: JoinKind) -> Result<Expr> {
    let (mut shared, mut conditions) = (Vec::new(), Vec::new());
    for name in names.iter().filter_map(|name| name.0.last()?.as_ident()).map(folded) {
        let pair = alike(vec![in_scope.take(&name)?, right.take(&name)?])?;
        conditions.push(pair[0].equals(pair[1].clone()));
        shared.push((
            name,
            if kind == JoinKind::Full {
                Expr::coalesce(pair)
            } else {
                pair[usize::from(kind == JoinKind::Right)].clone()
            },
        ));
    }
    in_scope.merge(right)?;
    in_scope.columns.splice(..0, shared);
    Ok(Expr::and(conditions))
}
