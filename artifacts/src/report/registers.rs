//! Refuses the two ways in which a composition over registers gives other figures than its query does.

use std::collections::BTreeSet;

use onegate_base::{LooseName, Problem, Result};
use onegate_query::syntax::ast::{Expr, ExprKind, Item, Name, Query, Source, Statement, Table, dotted};

use super::layout::Layout;

const AT_A_MOMENT: &str = "остатки срезпоследних срезпервых balance slicelast slicefirst";
const WITH_BALANCES: &str = "остаткииобороты balanceandturnovers";
const OVER_A_SPAN: &str = "обороты оборотыдткт движенияссубконто turnovers drcrturnovers recordswithextdimensions";
/// The parameters that a composition puts into those tables' first arguments.
const MOMENT: &[&str] = &["период period"];
const SPAN: &[&str] = &["началопериода beginofperiod", "конецпериода endofperiod"];
/// A resource's name goes on with one of these.
const BALANCE_PARTS: &str = "начальныйостаток конечныйостаток начальныйразвернутый конечныйразвернутый \
                             openingbalance closingbalance openingsplitted closingsplitted";
const PERIODICITY_ARGUMENT: usize = 2;

fn is_among(name: &str, words: &str) -> bool {
    words.split(' ').any(|word| LooseName::same(word, name))
}

#[derive(Default)]
pub(super) struct Registers<'a> {
    /// The virtual tables, with their arguments.
    tables: Vec<(&'a [Name], &'a [Option<Expr>])>,
    /// The folded aliases of opening and closing balances.
    balances: BTreeSet<LooseName>,
}

impl<'a> Registers<'a> {
    pub fn of(statements: &'a [Statement]) -> Self {
        let mut found = Self::default();
        for statement in statements {
            if let Statement::Query(query) = statement {
                found.add_query(query);
            }
        }
        found
    }

    fn add_query(&mut self, query: &'a Query) {
        for select in [&query.first].into_iter().chain(query.unions.iter().map(|union| &union.select)) {
            select.from.iter().for_each(|source| self.add_source(source));
            for (named, item) in query.first.items.iter().zip(&select.items) {
                if let (Item::Expr { alias: Some(alias), .. }, Item::Expr { expr, .. }) = (named, item)
                    && self.holds_balance(expr)
                {
                    self.balances.insert(LooseName::new(&alias.text));
                }
            }
        }
    }

    fn add_source(&mut self, source: &'a Source) {
        match &source.table {
            Table::Named { path, arguments } if path.len() == 3 => self.tables.push((path, arguments)),
            Table::Query(query) => self.add_query(query),
            Table::Group(inner) => self.add_source(inner),
            Table::Named { .. } | Table::Parameter(_) => {}
        }
        source.joins.iter().for_each(|join| self.add_source(&join.source));
    }

    /// `ВЫБОР` is not followed, since that is how an author keeps the balance of one period.
    fn holds_balance(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Path(path) => path.last().is_some_and(|name| self.is_balance(&name.text)),
            ExprKind::Negate(inner) | ExprKind::Cast { value: inner, .. } => self.holds_balance(inner),
            ExprKind::Arithmetic(_, left, right) => self.holds_balance(left) || self.holds_balance(right),
            ExprKind::Call { arguments, .. } => arguments.iter().any(|argument| self.holds_balance(argument)),
            _ => false,
        }
    }

    fn is_balance(&self, name: &str) -> bool {
        let name = LooseName::new(name);
        BALANCE_PARTS.split_whitespace().any(|part| name.contains(part)) || self.balances.contains(&name)
    }

    /// The schema gives its fields no roles, so it would add each period's balance to the next one's.
    pub fn require_sound_totals(&self, layout: &Layout) -> Result<()> {
        let by_periods = |(path, arguments): &(&[Name], &[Option<Expr>])| {
            let is_whole = |given: &Expr| matches!(&given.kind, ExprKind::Path(it) if is_among(&dotted(it), MOMENT[0]));
            let periodicity = arguments.get(PERIODICITY_ARGUMENT).and_then(Option::as_ref);
            is_among(&path[2].text, WITH_BALANCES) && periodicity.is_some_and(|given| !is_whole(given))
        };
        let summed = layout.totals.iter().find(|(field, total)| total.starts_with("Сумма(") && self.is_balance(field));
        summed.filter(|_| self.tables.iter().any(by_periods)).map_or(Ok(()), |(field, _)| {
            let hint = "Show it among `columns` with no total, or leave the periodicity out of ОстаткиИОбороты.";
            Err(Problem::invalid(format!("the total of `{field}` would add up the balances of all periods"), hint))
        })
    }

    /// A composition puts parameters with the standard names into every virtual table, over what the text has there.
    pub fn require_own_periods(&self, parameters: &[&str]) -> Result<()> {
        for (path, arguments) in &self.tables {
            let standard = match &path[2].text {
                name if is_among(name, AT_A_MOMENT) => MOMENT,
                name if is_among(name, OVER_A_SPAN) || is_among(name, WITH_BALANCES) => SPAN,
                _ => continue,
            };
            for (place, names) in standard.iter().enumerate() {
                let Some(name) = parameters.iter().find(|name| is_among(name, names)) else { continue };
                let given = arguments.get(place).and_then(Option::as_ref).map(|given| &given.kind);
                if !matches!(given, Some(ExprKind::Parameter(given)) if LooseName::same(given, name)) {
                    return Err(Problem::invalid(
                        format!("a composition would put `{name}` into {}, whatever the query says", dotted(path)),
                        format!("Give `{name}` another name, or name that table's own period in braces: {{&Другой}}."),
                    ));
                }
            }
        }
        Ok(())
    }
}
