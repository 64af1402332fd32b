//! WITH, set operators, selects, order and limits.

use std::rc::Rc;

use bigdecimal::ToPrimitive;
use onegate_base::{Problem, Result};
use sqlparser::ast::{self, SelectItem, SetExpr};

use super::cast::{adapt, alike};
use super::from::renamed;
use super::{Columns, InScope, Lowerer, MAX_SELECTED_COLUMNS, Named, SQLSTATE, Scope, folded, invalid, unsupported};
use crate::{self as sql, Cte, Datum, Direction, Expr, FromItem, Op, Select, SetOperator, Ty};

impl<'q> Lowerer<'q> {
    pub(super) fn query(&mut self, query: &'q ast::Query) -> Result<Named> {
        let outer_ctes = self.ctes.len();
        let lowered = self.deeper(|this| {
            if let Some(lock) = query.locks.first() {
                return Err(unsupported(lock));
            }
            let ctes = query.with.as_ref().map(|with| this.with(with)).transpose()?.unwrap_or_default();
            let order = match query.order_by.as_ref().map(|order| &order.kind) {
                Some(ast::OrderByKind::Expressions(keys)) => &keys[..],
                Some(ast::OrderByKind::All(_)) => return Err(unsupported("ORDER BY ALL")),
                None => &[],
            };
            let (limit, offset) = this.limits(query)?;
            let (mut body, names) = match &*query.body {
                SetExpr::Select(select) => this.select(select, order)?,
                body if order.is_empty() && limit.is_none() && offset == 0 => this.body(body)?,
                body => this.ordered(body, order)?,
            };
            (body.first.limit, body.first.offset, body.ctes) = (limit, offset, ctes);
            Ok(Named { query: Rc::new(body), names })
        });
        self.ctes.truncate(outer_ctes);
        lowered
    }

    fn with(&mut self, with: &'q ast::With) -> Result<Vec<Cte>> {
        let mut ctes = Vec::new();
        for cte in &with.cte_tables {
            let (name, alias) = (folded(&cte.alias.name), self.aliases.fresh());
            let plain = cte.query.with.is_none()
                && cte.query.order_by.is_none()
                && cte.query.limit_clause.is_none()
                && cte.query.fetch.is_none();
            let named = match &*cte.query.body {
                SetExpr::SetOperation { left, op: op @ ast::SetOperator::Union, set_quantifier, right }
                    if with.recursive && plain =>
                {
                    let (first, names) = self.body(left)?;
                    let anchor = Named { query: Rc::new(first.clone()), names: renamed(names, Some(&cte.alias))? };
                    self.ctes.push((name.clone(), alias, anchor.clone()));
                    let (step, _) = self.body(right)?;
                    self.ctes.pop();
                    let all = self.combined(first, operator(*op, *set_quantifier)?, step)?;
                    let keeps_type =
                        |(before, after): (&Expr, Expr)| before.ty != Ty::Integer || after.ty == Ty::Integer;
                    if reads(&all, alias) && !anchor.query.first.items.iter().zip(all.outputs(alias)).all(keeps_type) {
                        return Err(invalid(format!("a column of {name} starts as an integer and becomes numeric"))
                            .with_hint("Cast it with ::numeric."));
                    }
                    Named { query: Rc::new(all), names: anchor.names }
                }
                _ => self
                    .query(&cte.query)
                    .and_then(|named| Ok(Named { names: renamed(named.names, Some(&cte.alias))?, ..named }))?,
            };
            ctes.push(Cte { name: alias, query: named.query.clone(), recursive: with.recursive });
            self.ctes.push((name, alias, named));
        }
        Ok(ctes)
    }

    /// A query that has no WITH, order or limit of its own.
    fn body(&mut self, body: &'q SetExpr) -> Result<(sql::Query, Vec<String>)> {
        self.deeper(|this| match body {
            SetExpr::Select(select) => this.select(select, &[]),
            SetExpr::Query(query) => {
                let named = this.query(query)?;
                Ok((Rc::unwrap_or_clone(named.query).wrapped(this.aliases.fresh()).into(), named.names))
            }
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let ((left, names), (right, _)) = (this.body(left)?, this.body(right)?);
                Ok((this.combined(left, operator(*op, *set_quantifier)?, right)?, names))
            }
            SetExpr::Values(values) => this.values(values),
            other => Err(unsupported(other)),
        })
    }

    fn combined(&mut self, mut left: sql::Query, operator: SetOperator, right: sql::Query) -> Result<sql::Query> {
        let right = if right.rest.is_empty() { right.first } else { right.wrapped(self.aliases.fresh()) };
        if right.items.len() != left.first.items.len() {
            return Err(invalid("the sides of a set operation have different numbers of columns"));
        }
        left.rest.push((operator, right));
        for index in 0..left.first.items.len() {
            let mut column = alike(left.selects().map(|select| select.items[index].clone()).collect())?.into_iter();
            for select in std::iter::once(&mut left.first).chain(left.rest.iter_mut().map(|(_, select)| select)) {
                select.items[index] = column.next().unwrap_or_else(|| Expr::null(Ty::Null));
            }
        }
        Ok(left)
    }

    fn values(&mut self, values: &'q ast::Values) -> Result<(sql::Query, Vec<String>)> {
        let width = values.rows.first().map_or(0, |row| row.content.len());
        if width == 0 || values.rows.iter().any(|row| row.content.len() != width) {
            return Err(invalid("the rows of VALUES have different lengths"));
        }
        let (alias, mut rows, mut items) = (self.aliases.fresh(), vec![Vec::new(); values.rows.len()], Vec::new());
        for index in 0..width {
            let column =
                self.within(Scope::default(), |this| this.exprs(values.rows.iter().map(|row| &row.content[index])))?;
            let column = alike(column)?;
            items.push(Expr::leaf(
                Op::Output(alias, index),
                column.iter().fold(Ty::Null, |ty, each| ty.unify(each.ty)),
                true,
            ));
            rows.iter_mut().zip(column).for_each(|(row, value)| row.push(value));
        }
        Ok((
            Select::new(items, FromItem::Values(rows, alias)).into(),
            (1..=width).map(|number| format!("column{number}")).collect(),
        ))
    }

    fn ordered(&mut self, body: &'q SetExpr, order: &'q [ast::OrderByExpr]) -> Result<(sql::Query, Vec<String>)> {
        let (body, names) = self.body(body)?;
        let mut select = body.wrapped(self.aliases.fresh());
        let columns: Columns = names.iter().cloned().zip(select.items.iter().map(Expr::or_null)).collect();
        let scope = Scope { in_scope: InScope { columns: columns.clone(), ..InScope::default() }, ..Scope::default() };
        self.within(scope, |this| this.order(&mut select, &columns, order))?;
        Ok((select.into(), names))
    }

    fn select(&mut self, written: &'q ast::Select, order: &'q [ast::OrderByExpr]) -> Result<(sql::Query, Vec<String>)> {
        let keys = match (&written.group_by, &written.distinct) {
            (_, Some(ast::Distinct::On(_))) => return Err(unsupported("DISTINCT ON")),
            (ast::GroupByExpr::Expressions(keys, modifiers), _) if modifiers.is_empty() => keys,
            (other, _) => return Err(unsupported(other)),
        };
        let foreign =
            written.top.is_some() || written.into.is_some() || written.prewhere.is_some() || written.qualify.is_some();
        if foreign
            || !(written.lateral_views.is_empty() && written.connect_by.is_empty() && written.sort_by.is_empty())
            || written.projection.is_empty()
        {
            return Err(unsupported(written));
        }
        let (from, in_scope) = self.from(&written.from)?;
        self.within(Scope { in_scope, windows: &written.named_window, ..Scope::default() }, |this| {
            let mut select =
                Select { distinct: written.distinct == Some(ast::Distinct::Distinct), from, ..Select::default() };
            select.filter = written.selection.as_ref().map(|filter| this.condition(filter)).transpose()?;
            for key in keys {
                let key = this.group_key(key, &written.projection)?;
                let lowered = this.expr(key)?;
                this.scope().keys.push((key, lowered));
            }
            this.scope().may_aggregate = true;
            let columns = this.projection(&written.projection)?;
            select.items = columns.iter().map(|(_, item)| item.clone()).collect();
            select.having = written.having.as_ref().map(|having| this.condition(having)).transpose()?;
            this.order(&mut select, &columns, order)?;
            this.group(&mut select)?;
            Ok((select.into(), columns.into_iter().map(|(name, _)| name).collect()))
        })
    }

    /// A number, or a name that no table has, stands for an item of the select list.
    fn group_key(&mut self, key: &'q ast::Expr, items: &'q [SelectItem]) -> Result<&'q ast::Expr> {
        let expr_of = |item: &'q SelectItem| match item {
            SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
            _ => None,
        };
        match (key, ordinal(key)) {
            (_, Some(number)) => {
                let listed = items.iter().take(number).map(expr_of).collect::<Option<Vec<_>>>();
                listed.and_then(|listed| listed.get(number.checked_sub(1)?).copied()).ok_or_else(|| no_position(number))
            }
            (ast::Expr::Identifier(name), _)
                if self.scope().in_scope.columns.iter().all(|(column, _)| *column != folded(name)) =>
            {
                Ok(items.iter().find(|item| item_name(item) == folded(name)).and_then(expr_of).unwrap_or(key))
            }
            _ => Ok(key),
        }
    }

    /// SQLite would take an ungrouped column from any row of the group.
    fn group(&mut self, select: &mut Select) -> Result<()> {
        let scope = self.scope();
        if scope.keys.is_empty() && !scope.aggregated && select.having.is_none() {
            return Ok(());
        }
        let keys: Vec<Expr> = scope.keys.iter().map(|(_, key)| key.clone()).collect();
        for expr in select.items.iter().chain(&select.having).chain(select.order.iter().map(|(key, _)| key)) {
            if let Some(stray) = expr.ungrouped(&keys, &|alias| scope.in_scope.aliases.contains(&alias)) {
                let named =
                    scope.in_scope.tables.iter().flat_map(|(_, columns)| columns).find(|(_, column)| *column == stray);
                let name = named.map_or("", |(name, _)| name);
                let message = format!("the column {name} must appear in GROUP BY or be used in an aggregate");
                return Err(invalid(message).with(SQLSTATE, "42803"));
            }
        }
        select.group_by(keys.iter().cloned());
        select.stay_grouped(!keys.is_empty());
        Ok(())
    }

    fn projection(&mut self, items: &'q [SelectItem]) -> Result<Columns> {
        let mut columns = Vec::new();
        for item in items {
            match item {
                SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => {
                    columns.push((item_name(item), self.expr(expr)?))
                }
                SelectItem::Wildcard(_) if !self.scope().in_scope.columns.is_empty() => {
                    columns.extend(self.scope().in_scope.columns.clone())
                }
                SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    let name = name.0.last().and_then(|part| part.as_ident()).map(folded).unwrap_or_default();
                    let table = self.scope().in_scope.tables.iter().find(|(each, _)| *each == name);
                    columns
                        .extend(table.ok_or_else(|| invalid(format!("there is no table {name} in FROM")))?.1.clone());
                }
                other => return Err(unsupported(other)),
            }
            if columns.len() > MAX_SELECTED_COLUMNS {
                return Err(invalid(format!("a select has more than {MAX_SELECTED_COLUMNS} columns")));
            }
        }
        Ok(columns)
    }

    fn order(&mut self, select: &mut Select, columns: &Columns, order: &'q [ast::OrderByExpr]) -> Result<()> {
        for key in order {
            let named = if let ast::Expr::Identifier(name) = &key.expr {
                columns.iter().find(|(each, _)| *each == folded(name))
            } else {
                None
            };
            let lowered = match (ordinal(&key.expr), named) {
                (Some(number), _) => number
                    .checked_sub(1)
                    .and_then(|index| columns.get(index))
                    .ok_or_else(|| no_position(number))?
                    .1
                    .clone(),
                (_, Some((_, column))) => column.clone(),
                _ => self.expr(&key.expr)?,
            };
            let is_scalar = lowered.contains(&|op| matches!(op, Op::Scalar(_) | Op::In(_) | Op::Exists(_)));
            if select.distinct && !is_scalar && !select.items.contains(&lowered) {
                return Err(invalid("with SELECT DISTINCT, what ORDER BY names must be in the select list"));
            }
            select.order_by([lowered], direction(key)?);
        }
        Ok(())
    }

    fn limits(&mut self, query: &'q ast::Query) -> Result<(Option<u64>, u64)> {
        let (limit, offset) = match &query.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref())
            }
            Some(other) => return Err(unsupported(other)),
            None => (None, None),
        };
        let mut count = |expr: Option<&'q ast::Expr>| -> Result<Option<u64>> {
            let Some(expr) = expr else { return Ok(None) };
            let count = adapt(self.expr(expr)?, Ty::Integer)?;
            if let Op::Parameter(index) = count.op {
                self.placeholders[index].ty = count.ty;
                return Ok(None);
            }
            match count.datum() {
                Some(Datum::Null) => Ok(None),
                Some(Datum::Number(count)) if count.is_integer() && *count >= 0 => {
                    Ok(Some(count.to_u64().unwrap_or(u64::MAX)))
                }
                _ => Err(invalid("LIMIT and OFFSET take a whole number or a parameter")),
            }
        };
        let limit = match &query.fetch {
            Some(fetch) if fetch.with_ties || fetch.percent => return Err(unsupported(fetch)),
            Some(fetch) => count(fetch.quantity.as_ref())?.or(Some(1)),
            None => count(limit)?,
        };
        Ok((limit, count(offset.map(|offset| &offset.value))?.unwrap_or(0)))
    }
}

fn reads(query: &sql::Query, cte: sql::Alias) -> bool {
    let mut sources = query
        .selects()
        .flat_map(|select| &select.from)
        .flat_map(|from| from.joins.iter().map(|join| &join.source).chain([&from.first]));
    sources.any(|source| matches!(source, FromItem::Cte(name, _) if *name == cte))
}

pub(super) fn direction(key: &ast::OrderByExpr) -> Result<Direction> {
    let descending = match key.options.sort {
        Some(ast::OrderBySort::Using(_)) => return Err(unsupported(key)),
        ref sort => *sort == Some(ast::OrderBySort::Desc),
    };
    Ok(Direction { descending, nulls_first: key.options.nulls_first.unwrap_or(descending) })
}

fn operator(operator: ast::SetOperator, quantifier: ast::SetQuantifier) -> Result<SetOperator> {
    use ast::SetQuantifier::{All, Distinct, None};
    match (operator, quantifier) {
        (ast::SetOperator::Union, All) => Ok(SetOperator::UnionAll),
        (ast::SetOperator::Union, None | Distinct) => Ok(SetOperator::Union),
        (ast::SetOperator::Intersect, None | Distinct) => Ok(SetOperator::Intersect),
        (ast::SetOperator::Except, None | Distinct) => Ok(SetOperator::Except),
        _ => Err(unsupported(format_args!("{operator} {quantifier}"))),
    }
}

fn ordinal(expr: &ast::Expr) -> Option<usize> {
    match expr {
        ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => digits.parse().ok(),
        _ => None,
    }
}

fn no_position(number: usize) -> Problem {
    invalid(format!("position {number} is not an expression of the select list"))
}

fn item_name(item: &SelectItem) -> String {
    let mut expr = match item {
        SelectItem::ExprWithAlias { alias, .. } => return folded(alias),
        SelectItem::UnnamedExpr(expr) => expr,
        _ => return String::new(),
    };
    while let ast::Expr::Cast { expr: inner, .. } | ast::Expr::Nested(inner) = expr {
        expr = inner;
    }
    let name = match expr {
        ast::Expr::Identifier(name) => Some(name),
        ast::Expr::CompoundIdentifier(names) => names.last(),
        ast::Expr::Function(call) => call.name.0.last().and_then(|part| part.as_ident()),
        _ => None,
    };
    name.map_or_else(|| "?column?".into(), folded)
}
