//! The `FROM` clause: tables, subqueries, functions and joins.

use std::rc::Rc;

use sqlparser::ast::{
    Expr, ExprWithAlias, FunctionArg, FunctionArgExpr, Join, JoinConstraint, JoinOperator, ObjectName,
    PivotValueSource, TableAlias, TableFactor, TableFunctionArgs, TableSample, TableSampleKind, TableWithJoins,
    Value as Literal,
};

use super::scope::{FromItem, FromKind, Item, append, renamed};
use super::{Checked, Walker, deeper, idents, refuse_if, unsupported};
use crate::Exposure;
use crate::catalogue::{holds_credentials, is_platform_name};
use crate::lists::mssql::LOCKING_HINTS;
use crate::lists::postgres::SINGLE_COLUMN_FUNCTIONS;
use crate::name::Name;
use crate::tokens::{is_table_hint, locking_hint};

impl<'a> Walker<'a> {
    /// With `lateral`, subqueries see the sources to their left.
    pub(super) fn joined_tables(&mut self, tables: &'a TableWithJoins, lateral: bool) -> Checked {
        let TableWithJoins { relation, joins } = tables;
        let first = self.sources.len();
        self.factor(relation, lateral)?;
        joins.iter().try_for_each(|join| self.join(join, first, lateral))
    }

    fn join(&mut self, join: &'a Join, first: usize, lateral: bool) -> Checked {
        let Join { relation, global, join_operator } = join;
        refuse_if(*global, "GLOBAL JOIN")?;
        let applies = matches!(join_operator, JoinOperator::CrossApply | JoinOperator::OuterApply);
        let right = self.sources.len();
        self.factor(relation, lateral || applies)?;
        let end = self.sources.len();
        // An outer join keeps the rows of its outer side whatever the condition says.
        let (constraint, filtered) = match join_operator {
            JoinOperator::Join(on) | JoinOperator::Inner(on) => (on, first..end),
            JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (on, right..end),
            JoinOperator::Right(on) | JoinOperator::RightOuter(on) => (on, first..right),
            JoinOperator::FullOuter(on) => (on, end..end),
            JoinOperator::CrossJoin(JoinConstraint::None) | JoinOperator::CrossApply | JoinOperator::OuterApply => {
                return Ok(());
            }
            _ => return Err(unsupported("this kind of join")),
        };
        match constraint {
            JoinConstraint::On(condition) => self.hiding(first, |walker| {
                walker.condition(condition)?;
                walker.note_area_filters(condition, filtered);
                Ok(())
            }),
            JoinConstraint::Using(columns) => columns.iter().try_for_each(|column| {
                refuse_if(column.0.len() > 1, "a qualified name in USING")?;
                self.column(&self.object_path(column)?, Exposure::Value).map(drop)
            }),
            JoinConstraint::Natural => self.whole_rows(first, "NATURAL JOIN"),
            _ => Err(unsupported("a join without ON")),
        }
    }

    fn factor(&mut self, factor: &'a TableFactor, lateral: bool) -> Checked {
        let first = self.sources.len();
        match factor {
            TableFactor::Table {
                name,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_directives,
                inheritance,
            } => {
                // The hints themselves were checked on tokens.
                let is_hinted = !with_hints.is_empty();
                let foreign = (is_hinted
                    && (!self.on_mssql()
                        || args.is_some()
                        || alias.as_ref().is_some_and(|alias| !alias.columns.is_empty())))
                    || version.is_some()
                    || !partitions.is_empty()
                    || json_path.is_some()
                    || !index_directives.is_empty();
                refuse_if(foreign || (*with_ordinality && args.is_none()), "this clause after a table")?;
                self.sample(sample.as_ref())?;
                match args {
                    Some(TableFunctionArgs { args, settings }) if !self.is_bare_hint(args)? => {
                        refuse_if(
                            settings.is_some() || sample.is_some() || inheritance.is_some(),
                            "this clause after a function",
                        )?;
                        self.table_function(name, args, alias.as_ref())
                    }
                    Some(_) if alias.is_some() || sample.is_some() => {
                        Err(unsupported("an alias or a sample after a hint"))
                    }
                    _ => self.table(name, alias.as_ref()),
                }
            }
            TableFactor::Derived { lateral: marked, subquery, alias, sample } => {
                refuse_if(sample.is_some(), "a sample of a subquery")?;
                refuse_if(alias.is_none() && self.on_mssql(), "a subquery in FROM without an alias")?;
                let unseen = if lateral || *marked { self.level } else { first };
                self.count_source()?;
                let items = self.hiding(unseen, |walker| walker.query(subquery, &[]))?;
                self.add_source(Name::default(), alias.as_ref(), FromKind::Other, items.into())
            }
            TableFactor::Function { lateral: _, name, args, with_ordinality: _, alias } => {
                self.table_function(name, args, alias.as_ref())
            }
            TableFactor::OpenJsonTable { json_expr, json_path, columns, alias } => {
                refuse_if(
                    json_path.as_ref().is_some_and(|path| {
                        matches!(path.value, Literal::HexStringLiteral(_) | Literal::Number(..) | Literal::Null)
                    }),
                    "a path that is not a string",
                )?;
                refuse_if(
                    alias.as_ref().is_some_and(|alias| !alias.columns.is_empty()),
                    "a list of columns after OPENJSON",
                )?;
                self.all([json_expr])?;
                columns.iter().try_for_each(|column| {
                    self.name(&column.name).and_then(|_| self.data_type(&column.r#type)).map(drop)
                })?;
                self.add_source(Name::default(), alias.as_ref(), FromKind::Other, Rc::new([Item::Unknown]))
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                refuse_if(alias.is_some() && self.on_mssql(), "an alias of a join")?;
                deeper(|| self.joined_tables(table_with_joins, lateral))?;
                alias.as_ref().map_or(Ok(()), |alias| self.enclose(first, alias, "an alias of a join"))
            }
            TableFactor::Pivot {
                table,
                aggregate_functions,
                value_column,
                value_source: PivotValueSource::List(values),
                default_on_null: None,
                alias: Some(alias),
            } => {
                deeper(|| self.factor(table, lateral))?;
                let is_name = |each: &ExprWithAlias| each.alias.is_none() && matches!(each.expr, Expr::Identifier(_));
                refuse_if(
                    !values.iter().all(is_name)
                        || !matches!(aggregate_functions[..], [ExprWithAlias { alias: None, .. }]),
                    "this form of PIVOT",
                )?;
                self.all(aggregate_functions.iter().chain(values).map(|each| &each.expr).chain(value_column))?;
                self.enclose(first, alias, "PIVOT")
            }
            TableFactor::Unpivot { table, value, name, columns, null_inclusion: None, alias: Some(alias) } => {
                deeper(|| self.factor(table, lateral))?;
                self.name(name)?;
                refuse_if(
                    !columns.iter().all(|each| each.alias.is_none() && matches!(each.expr, Expr::Identifier(_)))
                        || !matches!(value, Expr::Identifier(_)),
                    "this form of UNPIVOT",
                )?;
                self.all(columns.iter().map(|each| &each.expr).chain([value]))?;
                self.enclose(first, alias, "UNPIVOT")
            }
            _ => Err(unsupported("this kind of table in FROM")),
        }
    }

    /// T-SQL's `t (NOLOCK)` looks like a call. Its name is then judged as a table's, which no function can share.
    fn is_bare_hint(&self, args: &[FunctionArg]) -> Checked<bool> {
        if !self.on_mssql() {
            return Ok(false);
        }
        let mut words = args.iter().filter_map(|arg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Identifier(word))) if word.quote_style.is_none() => {
                Some(&word.value)
            }
            _ => None,
        });
        match words.clone().find(|word| LOCKING_HINTS.has_any_case(word)) {
            Some(word) => Err(locking_hint(word)),
            None => Ok(args.len() == 1 && words.any(|word| is_table_hint(word))),
        }
    }

    fn sample(&mut self, sample: Option<&'a TableSampleKind>) -> Checked {
        let Some(TableSampleKind::BeforeTableAlias(sample) | TableSampleKind::AfterTableAlias(sample)) = sample else {
            return Ok(());
        };
        let TableSample { modifier: _, name, quantity: Some(quantity), seed: _, bucket: None, offset: None } =
            &**sample
        else {
            return Err(unsupported("this TABLESAMPLE"));
        };
        refuse_if(!quantity.parenthesized || (name.is_none() && !self.on_mssql()), "this TABLESAMPLE")?;
        self.all([&quantity.value])
    }

    fn table(&mut self, name: &ObjectName, alias: Option<&TableAlias>) -> Checked {
        let path = self.object_path(name)?;
        let own_name = path.last().cloned().unwrap_or_default();
        let alias = alias.map(|alias| self.without_hints(alias)).transpose()?;
        if let Some(items) = self.cte(&path) {
            return self.add_source(own_name, alias.as_ref(), FromKind::Other, items);
        }
        let table = self.guard.projected(&own_name.lower, self.guard.relation(&path, self.dialect)?)?;
        let name = own_name.lower.clone();
        self.findings.tables.push(name.clone());
        let Some(table) = table else {
            return self.add_source(own_name, alias.as_ref(), FromKind::Other, Rc::new([Item::Unknown]));
        };
        let items = Rc::new([Item::Table(name.clone(), table)]);
        self.add_source(own_name, alias.as_ref(), FromKind::Table(name, table), items)?;
        let renames = alias.is_some_and(|alias| !alias.columns.is_empty());
        if renames {
            self.whole_rows(self.sources.len() - 1, "a list of column aliases")?;
        }
        self.require_area_filter(renames)
    }

    /// T-SQL has no column list after a table's alias: what stands there is a hint.
    fn without_hints(&self, alias: &TableAlias) -> Checked<TableAlias> {
        match alias.columns.as_slice() {
            [hint]
                if self.on_mssql()
                    && hint.data_type.is_none()
                    && hint.name.quote_style.is_none()
                    && is_table_hint(&hint.name.value) =>
            {
                Ok(TableAlias { columns: Vec::new(), ..alias.clone() })
            }
            [.., hint] if self.on_mssql() => Err(locking_hint(&hint.name.value)),
            _ => Ok(alias.clone()),
        }
    }

    fn cte(&self, path: &[Name]) -> Option<Rc<[Item<'a>]>> {
        let [name] = path else { return None };
        // Under some collations a name in another letter case is another name, and could be a real table's.
        let could_be_table = || is_platform_name(&name.lower) || self.guard.catalogue.lists(&name.lower);
        let cte = self
            .ctes
            .iter()
            .rev()
            .find(|cte| cte.name.exact == name.exact || (cte.name.is(name) && !could_be_table()))?;
        (!holds_credentials(&name.lower)).then(|| cte.items.clone())
    }

    fn table_function(&mut self, name: &ObjectName, args: &'a [FunctionArg], alias: Option<&TableAlias>) -> Checked {
        let own_name = self.allowed_function(&idents(name)?, true)?;
        self.arguments(&own_name.lower, args)?;
        let columns = match alias {
            Some(alias) if !alias.columns.is_empty() => {
                alias.columns.iter().map(|column| column.name.value.clone()).collect()
            }
            Some(alias)
                if SINGLE_COLUMN_FUNCTIONS.has(&own_name.lower) && (args.len() == 1 || own_name.lower != "unnest") =>
            {
                vec![alias.name.value.clone()]
            }
            _ => Vec::new(),
        };
        self.add_source(own_name, alias, FromKind::Function(columns), Rc::new([Item::Unknown]))
    }

    /// Puts the sources from `first` on behind one alias, through which any of their columns could be reached.
    fn enclose(&mut self, first: usize, alias: &TableAlias, construct: &str) -> Checked {
        self.whole_rows(first, construct)?;
        let mut items = vec![Item::Unknown];
        self.sources.drain(first..).for_each(|source| append(&mut items, &source.items));
        self.add_source(Name::default(), Some(alias), FromKind::Other, items.into())
    }

    fn add_source(
        &mut self,
        own_name: Name,
        alias: Option<&TableAlias>,
        kind: FromKind<'a>,
        items: Rc<[Item<'a>]>,
    ) -> Checked {
        let is_typed = alias.is_some_and(|alias| alias.columns.iter().any(|column| column.data_type.is_some()));
        refuse_if(is_typed && !matches!(kind, FromKind::Function(_)), "a list of typed columns after a table")?;
        let (alias, columns) = match alias {
            Some(alias) => (self.name(&alias.name)?, self.column_list(alias)?),
            None => (own_name, Vec::new()),
        };
        let items = if columns.is_empty() { items } else { renamed(&items, &columns).into() };
        // Columns are kept as well as looked at.
        self.spend(16 * items.len())?;
        let id = self.count_source()?;
        self.sources.push(FromItem { id, alias, kind, items, hidden: 0 });
        Ok(())
    }

    pub(super) fn column_list(&self, alias: &TableAlias) -> Checked<Vec<Name>> {
        let TableAlias { explicit: _, name: _, columns, at } = alias;
        let typed = columns.iter().filter(|column| column.data_type.is_some()).count();
        refuse_if(at.is_some() || (typed > 0 && (typed < columns.len() || self.on_mssql())), "this list of columns")?;
        columns
            .iter()
            .filter_map(|column| column.data_type.as_ref())
            .try_for_each(|data_type| self.data_type(data_type).map(drop))?;
        columns.iter().map(|column| self.name(&column.name)).collect()
    }
}
