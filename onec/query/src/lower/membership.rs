//! В and В ИЕРАРХИИ.

use onegate_metadata::Standard;
use onegate_sql::{self as sql, Alias, Cte, Expr, FromItem, JoinKind, Op, Select, Ty};

use super::Lowerer;
use super::storage::StoredTable;
use super::value::{Part, SqlValue};
use crate::tree::{self, Origin};
use crate::{Error, Result};

impl<'a> Lowerer<'a, '_> {
    /// The first argument is the tested value.
    pub(super) fn in_list(&mut self, args: &[tree::Expr<'a>], hierarchy: bool) -> Result<Expr> {
        let (value, items) = (self.value(&args[0])?, self.values(&args[1..])?);
        let listed = value.in_list(&items)?;
        if !hierarchy {
            return Ok(listed);
        }
        let below = self.below(&value, |target, parent| {
            let seeds = items.iter().filter(|item| item.types.can_point_to(target));
            parent.in_list(seeds.map(|item| item.narrowed_to(target).part(Part::Reference)).collect())
        })?;
        Ok(Expr::or([listed, below]))
    }

    pub(super) fn in_rows(
        &mut self,
        args: &[tree::Expr<'a>],
        rows: &tree::FromItem<'a>,
        hierarchy: bool,
    ) -> Result<Expr> {
        let (rows, alias) = (self.derived_rows(&rows.relation)?, self.aliases.fresh());
        let columns = super::query::outputs_in(&rows.outputs, alias);
        let columns: Vec<SqlValue> = columns.iter().map(|column| column.operand()).collect::<Result<_>>()?;
        let (values, mut pairs) = (self.values(args)?, Vec::new());
        for (value, column) in values.iter().zip(&columns) {
            pairs.extend(value.pairs(column)?);
        }
        let (left, right): (Vec<Expr>, Vec<Expr>) = pairs.into_iter().unzip();
        let source = FromItem::Query(rows.query.into(), alias);
        let listed = Expr::in_query(left, Select::new(right, source.clone()).into());
        if !hierarchy {
            return Ok(listed);
        }
        let (value, seed) = (&values[0], &columns[0]);
        let below = self.below(value, |target, parent| {
            let seeds = Select::new(vec![seed.narrowed_to(target).part(Part::Reference)], source.clone());
            if seed.types.can_point_to(target) {
                Expr::in_query(vec![parent], seeds.into())
            } else {
                Expr::boolean(false)
            }
        })?;
        Ok(Expr::or([listed, below]))
    }

    /// Whether `value` lies anywhere below an item for whose id `is_seed` holds.
    fn below(&mut self, value: &SqlValue, is_seed: impl Fn(u32, Expr) -> Expr) -> Result<Expr> {
        let mut conditions = Vec::new();
        for &number in value.types.targets.iter() {
            let Some(stored) = self.storage.target(number).and_then(|target| self.storage.table(target.table()).ok())
            else {
                continue;
            };
            if stored.physical(Origin::Standard(Standard::Parent)).is_none() {
                continue;
            }
            let child = self.aliases.fresh();
            if is_seed(number, Expr::leaf(Op::Output(child, 0), Ty::Binary, false)).is_false() {
                continue;
            }
            let descendants = self.descendants(&stored, |parent| is_seed(number, parent))?;
            let ids = Select::new(
                vec![Expr::leaf(Op::Output(child, 0), Ty::Binary, false)],
                FromItem::Cte(descendants, child),
            );
            conditions.push(Expr::and([
                value.points_to(number),
                Expr::in_query(vec![value.part(Part::Reference)], ids.into()),
            ]));
        }
        Ok(Expr::or(conditions))
    }

    /// A recursive table of ids, each with the seed that it descends from. A cycle of parents can only lead back to
    /// that seed, where the walk stops.
    fn descendants(&mut self, stored: &StoredTable<'a>, is_seed: impl FnOnce(Expr) -> Expr) -> Result<Alias> {
        let links = |this: &mut Self| -> Result<(Select, Expr, Expr)> {
            let opened = this.open(stored)?;
            let column = |standard| this.standard(stored, standard, opened.alias);
            let (id, parent) =
                (column(Standard::Ref)?.part(Part::Reference), column(Standard::Parent)?.part(Part::Reference));
            Ok((opened.select(Vec::new()), id, parent))
        };
        let (children, id, parent) = links(self)?;
        let seeded = is_seed(parent.clone());
        if seeded.sources().into_iter().any(|alias| self.scopes.iter().any(|scope| scope.owns(alias))) {
            return Err(Error::unsupported("В ИЕРАРХИИ of a value from the same row")
                .hint("List parameters, ЗНАЧЕНИЕ or a subquery."));
        }
        let first = Select { items: vec![id, parent], ..children }.filtered(seeded);

        let (name, found) = (self.aliases.fresh(), self.aliases.fresh());
        let [found_id, root] = [0, 1].map(|index| Expr::leaf(Op::Output(found, index), Ty::Binary, false));
        let (mut step, id, parent) = links(self)?;
        step.from
            .iter_mut()
            .for_each(|from| from.join(JoinKind::Inner, FromItem::Cte(name, found), parent.equals(found_id.clone())));
        let step = Select { items: vec![id.clone(), root.clone()], ..step }.filtered(id.equals(root).not());
        let query = sql::Query { ctes: Vec::new(), first, rest: vec![(sql::SetOperator::UnionAll, step)] };
        self.ctes.push(Cte { name, query: query.into(), recursive: true });
        Ok(name)
    }
}
