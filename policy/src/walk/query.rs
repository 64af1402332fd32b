//! Queries: `WITH`, set operations, `SELECT` and the clauses after it.

use std::rc::Rc;

use foldhash::HashSet;
use sqlparser::ast::{
    BinaryOperator, Cte as CteNode, Distinct, Expr, Fetch, ForClause, GroupByExpr, GroupByWithModifier, Ident,
    LimitClause, NamedWindowDefinition, NamedWindowExpr, OrderBy, OrderByExpr, OrderByKind, OrderBySort, Query, Select,
    SelectFlavor, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, SetOperator, SetQuantifier, Top, TopQuantity,
    Values, WildcardAdditionalOptions, With,
};

use super::call::bare_call;
use super::expr::{is_any_word, is_text};
use super::scope::{Cte, Item, Value, renamed};
use super::{Checked, Walker, deeper, refuse_if, shape, unsupported};
use crate::name::Name;

impl<'a> Walker<'a> {
    /// `around` are the queries whose parentheses enclose this one. PostgreSQL reads their `ORDER BY` as this one's,
    /// so it can name this one's tables.
    pub(super) fn query(&mut self, query: &'a Query, around: &[&'a Query]) -> Checked<Vec<Item<'a>>> {
        let Query {
            with,
            body,
            order_by: _,
            limit_clause: _,
            fetch: _,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        refuse_if(!locks.is_empty(), "a locking clause")?;
        refuse_if(
            settings.is_some() || format_clause.is_some() || !pipe_operators.is_empty(),
            "a clause of another dialect",
        )?;
        refuse_if(
            for_clause.as_ref().is_some_and(|clause| !self.on_mssql() || *clause == ForClause::Browse),
            "this FOR clause",
        )?;
        let is_outermost = self.outermost.is_some_and(|outermost| std::ptr::eq(outermost, query));
        shape::query(query, self.dialect, is_outermost)?;
        let outer_ctes = self.ctes.len();
        if let Some(with) = with {
            refuse_if(self.on_mssql() && !is_outermost, "WITH inside another query")?;
            self.with(with)?;
        }
        let items = self.body(body, &[around, &[query]].concat())?;
        self.ctes.truncate(outer_ctes);
        Ok(if for_clause.is_some() { vec![Item::Unknown] } else { items })
    }

    pub(super) fn subquery(&mut self, query: &'a Query) -> Checked<Value<'a>> {
        match self.query(query, &[])?.into_iter().next() {
            Some(Item::Column(_, value)) => Ok(value),
            _ => Ok(Value::default()),
        }
    }

    /// `EXISTS (SELECT * …)` reads no column, unless something else in the query works on the select list.
    pub(super) fn exists(&mut self, query: &'a Query) -> Checked {
        let is_bare = matches!(query, Query { with: None, order_by: None, limit_clause: _, fetch: _, for_clause: None, settings: None, format_clause: None, locks, pipe_operators, body: _ } if locks.is_empty() && pipe_operators.is_empty());
        match &*query.body {
            SetExpr::Select(select) if is_bare && select.distinct.is_none() && is_ungrouped(select) => {
                shape::query(query, self.dialect, false)?;
                self.select(select, &[query], false).map(drop)
            }
            _ => self.query(query, &[]).map(drop),
        }
    }

    /// A name means a `WITH` query only where the server surely reads it so. Anywhere else it is judged as a table.
    fn with(&mut self, with: &'a With) -> Checked {
        let With { with_token: _, recursive, cte_tables } = with;
        refuse_if(*recursive && self.on_mssql(), "RECURSIVE, which T-SQL does without,")?;
        let first = self.ctes.len();
        if *recursive {
            cte_tables.iter().try_for_each(|cte| self.declare(&cte.alias.name))?;
        }
        for (at, CteNode { alias, query, from, materialized: _, closing_paren_token: _ }) in
            cte_tables.iter().enumerate()
        {
            refuse_if(
                from.is_some() || alias.columns.iter().any(|column| column.data_type.is_some()),
                "this form of WITH",
            )?;
            if self.on_mssql() {
                self.count_source()?;
                if matches!(*query.body, SetExpr::SetOperation { .. }) {
                    self.declare(&alias.name)?;
                }
            }
            let may_recur = usize::from(*recursive && matches!(*query.body, SetExpr::SetOperation { .. }));
            self.growth.recursion += may_recur;
            let items = renamed(&self.query(query, &[])?, &self.column_list(alias)?);
            self.growth.recursion -= may_recur;
            self.spend(16 * items.len())?;
            if self.ctes.len() == first + at {
                self.declare(&alias.name)?;
            }
            self.ctes[first + at].items = items.into();
        }
        Ok(())
    }

    fn declare(&mut self, name: &Ident) -> Checked {
        self.count_source()?;
        self.ctes.push(Cte { name: self.name(name)?, items: Rc::new([Item::Unknown]) });
        Ok(())
    }

    fn body(&mut self, body: &'a SetExpr, around: &[&'a Query]) -> Checked<Vec<Item<'a>>> {
        let items = match body {
            SetExpr::Select(select) => return self.select(select, around, true),
            SetExpr::Query(query) => return deeper(|| self.query(query, around)),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let standard = match set_quantifier {
                    SetQuantifier::None => true,
                    SetQuantifier::All | SetQuantifier::Distinct => {
                        !self.on_mssql() || *set_quantifier == SetQuantifier::All
                    }
                    _ => false,
                };
                refuse_if(!standard || *op == SetOperator::Minus, "this set operation")?;
                let left = deeper(|| self.body(left, &[]))?;
                merged(left, &self.body(right, &[])?)
            }
            SetExpr::Values(values) => self.values(values)?,
            _ => return Err(unsupported("a statement other than a read")),
        };
        self.in_new_level(|walker| around.iter().try_for_each(|query| walker.trailing_clauses(query, &[])))?;
        Ok(items)
    }

    fn values(&mut self, values: &'a Values) -> Checked<Vec<Item<'a>>> {
        let Values { explicit_row, value_keyword, rows } = values;
        refuse_if(*explicit_row || *value_keyword, "this form of VALUES")?;
        let mut all: Option<Vec<Item<'a>>> = None;
        for row in rows {
            let row = row.iter().map(|cell| Ok(Item::Column(None, self.value(cell)?))).collect::<Checked<Vec<_>>>()?;
            all = Some(match all {
                Some(earlier) => merged(earlier, &row),
                None => row,
            });
        }
        Ok(all.unwrap_or_default())
    }

    fn in_new_level<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.level, self.sources.len());
        let result = deeper(|| step(self));
        self.sources.truncate(self.level);
        self.level = outer;
        result
    }

    fn select(&mut self, select: &'a Select, around: &[&'a Query], stars_are_read: bool) -> Checked<Vec<Item<'a>>> {
        let Select {
            select_token: _,
            optimizer_hints,
            distinct,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection,
            connect_by,
            group_by,
            cluster_by,
            distribute_by,
            sort_by,
            having,
            named_window,
            qualify,
            window_before_qualify: _,
            value_table_mode,
            flavor,
        } = select;
        refuse_if(into.is_some(), "SELECT INTO")?;
        refuse_if(
            projection.is_empty() && distinct.as_ref().is_some_and(|distinct| *distinct != Distinct::All),
            "DISTINCT without columns",
        )?;
        let foreign = [
            !optimizer_hints.is_empty(),
            select_modifiers.is_some(),
            exclude.is_some(),
            !lateral_views.is_empty(),
            prewhere.is_some(),
            !connect_by.is_empty(),
            !cluster_by.is_empty(),
            !distribute_by.is_empty(),
            !sort_by.is_empty(),
            qualify.is_some(),
            value_table_mode.is_some(),
            *flavor != SelectFlavor::Standard,
        ];
        refuse_if(foreign.contains(&true), "a clause of another dialect")?;
        self.in_new_level(|walker| {
            from.iter().try_for_each(|tables| walker.joined_tables(tables, false))?;
            if let Some(condition) = selection {
                walker.condition(condition)?;
                walker.note_area_filters(condition, walker.level..walker.sources.len());
            }
            let mut items = Vec::with_capacity(projection.len());
            for item in projection {
                walker.select_item(item, stars_are_read, &mut items)?;
            }
            walker.distinct_and_top(distinct.as_ref(), top.as_ref())?;
            walker.group_by(group_by)?;
            having.iter().try_for_each(|condition| walker.condition(condition))?;
            named_window.iter().try_for_each(|window| walker.named_window(window))?;
            around.iter().try_for_each(|query| walker.trailing_clauses(query, projection))?;
            Ok(items)
        })
    }

    fn select_item(&mut self, item: &'a SelectItem, stars_are_read: bool, items: &mut Vec<Item<'a>>) -> Checked {
        let (expr, alias) = match item {
            SelectItem::Wildcard(options) if is_plain_star(options) => {
                return if stars_are_read { self.star(&[], items) } else { Ok(()) };
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(alias), options)
                if is_plain_star(options) =>
            {
                return self.star(&self.object_path(alias)?, items);
            }
            SelectItem::UnnamedExpr(Expr::BinaryOp { left, op: BinaryOperator::Eq, right })
                if self.on_mssql() && is_text(left) =>
            {
                (&**right, None)
            }
            SelectItem::UnnamedExpr(expr) => (expr, None),
            SelectItem::ExprWithAlias { expr, alias } if self.on_mssql() && alias.quote_style == Some('\'') => {
                (expr, Some(Name::new(alias, self.dialect)))
            }
            SelectItem::ExprWithAlias { expr, alias } => (expr, Some(self.label(alias)?)),
            _ => return Err(unsupported("this form of select item")),
        };
        let name = alias.map(|alias| alias.lower).or_else(|| match expr {
            Expr::Identifier(column) => Some(column.value.to_lowercase()),
            Expr::CompoundIdentifier(path) => path.last().map(|column| column.value.to_lowercase()),
            _ => None,
        });
        items.push(Item::Column(name, self.value(expr)?));
        Ok(())
    }

    fn distinct_and_top(&mut self, distinct: Option<&'a Distinct>, top: Option<&'a Top>) -> Checked {
        if let Some(Distinct::On(keys)) = distinct {
            refuse_if(self.on_mssql() || keys.is_empty(), "this DISTINCT ON")?;
            self.all(keys)?;
        }
        match top {
            Some(Top { with_ties: _, percent: _, quantity: Some(TopQuantity::Expr(count)) }) => {
                refuse_if(matches!(count, Expr::UnaryOp { .. }), "a sign in TOP")?;
                self.all([count])
            }
            _ => Ok(()),
        }
    }

    fn group_by(&mut self, group_by: &'a GroupByExpr) -> Checked {
        let GroupByExpr::Expressions(keys, modifiers) = group_by else { return Err(unsupported("GROUP BY ALL")) };
        refuse_if(
            !matches!(modifiers[..], [] | [GroupByWithModifier::Rollup | GroupByWithModifier::Cube]),
            "this modifier of GROUP BY",
        )?;
        keys.iter().try_for_each(|key| match key {
            Expr::GroupingSets(sets) => sets.iter().flatten().try_for_each(|key| self.grouping(key)),
            Expr::Cube(sets) | Expr::Rollup(sets) => self.all(sets.iter().flatten()),
            Expr::Tuple(_) if self.on_mssql() => {
                Err(unsupported("a list in parentheses outside ROLLUP, CUBE and GROUPING SETS"))
            }
            key => self.grouping(key),
        })
    }

    /// In T-SQL, and inside `GROUPING SETS`, the parser takes `ROLLUP (…)` for a call.
    fn grouping(&mut self, key: &'a Expr) -> Checked {
        match key {
            Expr::Tuple(keys) => self.all(keys),
            Expr::Function(function) => match bare_call(function) {
                Some((name, args)) if is_any_word(name, &["rollup", "cube"]) => {
                    refuse_if(args.is_empty(), "an empty grouping")?;
                    // In parentheses of its own, which the parser does not keep, it would be a call.
                    self.findings.functions.push(name.value.to_lowercase());
                    args.into_iter().try_for_each(|arg| deeper(|| self.grouping(arg)))
                }
                _ => self.all([key]),
            },
            key => self.all([key]),
        }
    }

    fn named_window(&mut self, NamedWindowDefinition(name, window): &'a NamedWindowDefinition) -> Checked {
        self.window_name(name)?;
        match window {
            NamedWindowExpr::WindowSpec(window) => self.window(window),
            NamedWindowExpr::NamedWindow(_) => Err(unsupported("a window without parentheses")),
        }
    }

    fn trailing_clauses(&mut self, query: &'a Query, projection: &[SelectItem]) -> Checked {
        if let Some(OrderBy { kind, interpolate }) = &query.order_by {
            let (OrderByKind::Expressions(keys), None) = (kind, interpolate) else {
                return Err(unsupported("this ORDER BY"));
            };
            // A name such as [Номер, №] can pass for any column, but the server looks in the select list first.
            let aliases = projection.iter().filter_map(|item| match item {
                SelectItem::ExprWithAlias { alias, .. } if self.on_mssql() => Some(alias.value.as_str()),
                _ => None,
            });
            let aliases: HashSet<&str> = aliases.collect();
            self.order_by(keys.iter().filter(|key| !matches!(&key.expr, Expr::Identifier(name) if name.quote_style.is_some() && aliases.contains(name.value.as_str()))))?;
        }
        match &query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, limit_by })
                if limit_by.is_empty() && !(self.on_mssql() && limit.is_some()) =>
            {
                self.all(limit.iter().chain(offset.iter().map(|offset| &offset.value)))?;
            }
            Some(_) => return Err(unsupported("this LIMIT")),
            None => {}
        }
        match &query.fetch {
            Some(Fetch { with_ties: _, percent, quantity }) => {
                refuse_if(*percent, "FETCH … PERCENT").and_then(|()| self.all(quantity))
            }
            None => Ok(()),
        }
    }

    pub(super) fn order_by(&mut self, keys: impl IntoIterator<Item = &'a OrderByExpr>) -> Checked {
        keys.into_iter().try_for_each(|OrderByExpr { expr, options, with_fill }| {
            refuse_if(with_fill.is_some() || matches!(options.sort, Some(OrderBySort::Using(_))), "this sort order")?;
            self.all([expr])
        })
    }
}

fn is_ungrouped(select: &Select) -> bool {
    matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
}

fn is_plain_star(options: &WildcardAdditionalOptions) -> bool {
    *options == WildcardAdditionalOptions::default()
}

/// The columns of a set operation: named by the left side, and from a table only if both sides agree.
fn merged<'a>(left: Vec<Item<'a>>, right: &[Item<'a>]) -> Vec<Item<'a>> {
    let merge = |(at, item)| match (item, right.get(at)) {
        (Item::Column(name, left), Some(Item::Column(_, right))) => {
            let origin = left.origin.filter(|origin| right.origin.as_ref() == Some(origin));
            Item::Column(name, Value { origin, time: left.time.or(right.time) })
        }
        (Item::Column(name, left), _) => Item::Column(name, left.time.into()),
        (Item::Table(name, table), Some(Item::Table(other, _))) if name == *other => Item::Table(name, table),
        (Item::Table(_, table) | Item::Mixed(table), _) => Item::Mixed(table),
        (Item::Unknown, _) => Item::Unknown,
    };
    left.into_iter().enumerate().map(merge).collect()
}
