//! ИТОГИ as a plan. The rows are added to the result afterwards, in `answer`.

use bigdecimal::RoundingMode;
use onegate_metadata::Standard;
use onegate_sql::{Arithmetic, Comparison, Datum, MAX_DIGITS};

use super::function::known_integer;
use super::{Lowerer, Output};
use crate::tree::{self, CastTo, Column, Function, Literal, Op, Origin, Tag, TotalsMode};
use crate::{Error, Result};

pub(crate) struct TotalsPlan {
    /// The columns that total rows fill, and how.
    pub formulas: Vec<(usize, Formula)>,
    pub overall: bool,
    pub groups: Vec<TotalsGroup>,
}

pub(crate) struct TotalsGroup {
    pub column: usize,
    /// The type whose folders get totals too.
    pub hierarchy: Option<u32>,
    /// The items themselves get none.
    pub only_folders: bool,
    /// The columns that are read through the group's reference, or present it. Its total rows show them too.
    pub details: Vec<usize>,
    /// Those of them that are its own presentation, which a folder has as well.
    pub presentations: Vec<usize>,
}

/// A value of a total row.
pub(crate) enum Formula {
    Constant(Datum),
    /// КОЛИЧЕСТВО(*) has no column.
    Aggregate {
        function: Function,
        distinct: bool,
        column: Option<usize>,
    },
    Arithmetic(Arithmetic, Box<Formula>, Box<Formula>),
    /// ЕСТЬNULL.
    Coalesce(Box<Formula>, Box<Formula>),
    /// To this many fractional digits. With `whole`, a result of more whole digits is an error.
    Round {
        value: Box<Formula>,
        scale: i64,
        mode: RoundingMode,
        whole: Option<u64>,
    },
    /// The first result whose comparison holds, or the last one.
    Case(Vec<(Comparison, [Formula; 3])>, Box<Formula>),
}

/// The place that a column has in the answer, which lacks those that `*` leaves out.
fn place(column: usize, outputs: &[Output]) -> usize {
    outputs[..column].iter().filter(|output| output.left_out.is_none()).count()
}

/// The column that a group or an aggregate's argument is.
fn selected(expr: &tree::Expr, outputs: &[Output]) -> Result<usize> {
    match expr.op {
        Op::Column(column) => outputs[column].operand().map(|_| column).map_err(|error| error.at(expr.at)),
        _ => Err(Error::unsupported("ИТОГИ over a value that is not selected")
            .at(expr.at)
            .hint("Add it to the select list.")),
    }
}

/// If `column` is read through the path `group`, or presents such a path: whether it presents `group` itself.
fn detail_of<'a>(group: &tree::Expr<'a>, column: &tree::Expr<'a>) -> Option<bool> {
    let is_presented = matches!(column.op, Op::Call(Function::Presentation | Function::RefPresentation, _));
    let path = if is_presented { &column.args[0] } else { column };
    let mut owners = std::iter::successors(Some(path), |path| matches!(path.op, Op::Dot(_)).then(|| &path.args[0]));
    let is_path = !group.contains(&|op| !matches!(op, Op::Field(..) | Op::Dot(_)));
    owners.position(|owner| is_path && owner.same(group)).map(|dots| is_presented && dots == 0)
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn totals(
        &mut self,
        totals: &tree::Totals<'a>,
        columns: &[Column<'a>],
        outputs: &[Output],
    ) -> Result<TotalsPlan> {
        let mut plan = TotalsPlan { formulas: Vec::new(), overall: totals.overall, groups: Vec::new() };
        for (key, mode) in &totals.groups {
            plan.groups.push(self.totals_group(key, *mode, outputs).map_err(|error| error.at(key.at))?);
        }
        for (expr, column) in &totals.items {
            let formula = self.formula(expr, outputs).map_err(|error| error.at(expr.at))?;
            let column = column.ok_or_else(|| Error::unsupported("this total with no КАК").at(expr.at))?;
            outputs[column].operand()?;
            plan.formulas.push((place(column, outputs), formula));
        }
        if totals.items.is_empty() {
            plan.formulas = self.implied_totals(columns, outputs).map_err(|error| error.at(totals.at))?;
        }
        let groups = plan.groups.iter().map(|group| group.column);
        let taken: Vec<usize> = plan.formulas.iter().map(|(column, _)| *column).chain(groups).collect();
        let answered = columns.iter().zip(outputs).filter(|(_, output)| output.left_out.is_none());
        let answered: Vec<_> = answered.map(|(column, _)| &column.expr).collect();
        for group in &mut plan.groups {
            for (column, expr) in answered.iter().enumerate().filter(|(column, _)| !taken.contains(column)) {
                if let Some(is_presentation) = detail_of(answered[group.column], expr) {
                    group.details.push(column);
                    group.presentations.extend(is_presentation.then_some(column));
                }
            }
        }
        Ok(plan)
    }

    /// With no list after ИТОГИ, the aggregates of the select list are totalled.
    fn implied_totals(&mut self, columns: &[Column<'a>], outputs: &[Output]) -> Result<Vec<(usize, Formula)>> {
        let mut formulas = Vec::new();
        for (index, (column, output)) in columns.iter().zip(outputs).enumerate() {
            match column.expr.op {
                Op::Aggregate {
                    function: function @ (Function::Sum | Function::Min | Function::Max),
                    distinct: false,
                } => {
                    formulas.push((place(index, outputs), self.total_of(function, false, index, outputs)?));
                }
                _ if output.value.columns().any(|column| column.has_aggregate()) => {
                    return Err(Error::unsupported(format_args!("an implied total of {}", output.name))
                        .hint("List the totals after ИТОГИ."));
                }
                _ => {}
            }
        }
        Ok(formulas)
    }

    fn totals_group(&mut self, key: &tree::Expr<'a>, mode: TotalsMode, outputs: &[Output]) -> Result<TotalsGroup> {
        let column = selected(key, outputs)?;
        let types = &outputs[column].value.types;
        let is_tree = |number: &&u32| {
            let stored = self.storage.target(**number).and_then(|target| self.storage.table(target.table()).ok());
            stored.is_some_and(|stored| stored.physical(Origin::Standard(Standard::Parent)).is_some())
        };
        let hierarchy = match mode {
            TotalsMode::Items => None,
            TotalsMode::Periods => {
                return Err(Error::unsupported("ИТОГИ … ПЕРИОДАМИ")
                    .hint("Total by the period's field; periods with no rows are left out."));
            }
            _ if types.targets.len() > 1 => {
                return Err(
                    Error::unsupported("ИЕРАРХИЯ of a reference of several types").hint("Narrow it with ВЫРАЗИТЬ.")
                );
            }
            _ if types.is_plain() => types.targets.iter().find(is_tree).copied(),
            _ => None,
        };
        Ok(TotalsGroup {
            column: place(column, outputs),
            hierarchy,
            only_folders: hierarchy.is_some() && mode == TotalsMode::OnlyHierarchy,
            details: Vec::new(),
            presentations: Vec::new(),
        })
    }

    fn total_of(&self, function: Function, distinct: bool, column: usize, outputs: &[Output]) -> Result<Formula> {
        let value = &outputs[column].value;
        if value.running {
            return Err(Error::unsupported("a total of an opening or closing balance that is split by periods")
                .hint("The platform takes the first or last balance of each key there, not a sum. Query the balances with no periodicity."));
        }
        if matches!(function, Function::Sum | Function::Avg) {
            self.as_scalar(value, Tag::Number)?;
        } else if value.types.is(tree::Special::Storage) {
            value.types.comparable(&value.types)?;
        }
        Ok(Formula::Aggregate { function, distinct, column: Some(place(column, outputs)) })
    }

    fn formula(&mut self, expr: &tree::Expr<'a>, outputs: &[Output]) -> Result<Formula> {
        let unsupported = || {
            Error::unsupported("this expression in ИТОГИ")
                .at(expr.at)
                .hint("Totals can be aggregates of selected fields, constants, arithmetic, ЕСТЬNULL, rounding, and ВЫБОР over comparisons of those.")
        };
        let args = &expr.args[..];
        let mut operand = |index: usize| self.formula(&args[index], outputs).map(Box::new);
        Ok(match &expr.op {
            Op::Literal(Literal::Null) => Formula::Constant(Datum::Null),
            Op::Literal(Literal::Boolean(value)) => Formula::Constant(Datum::Bool(*value)),
            Op::Literal(Literal::Number(number)) => Formula::Constant(Datum::Number(number.clone())),
            Op::Literal(Literal::String(text)) => Formula::Constant(Datum::Text(text.clone())),
            Op::Aggregate { function, distinct } => match args.first() {
                Some(argument) => self.total_of(*function, *distinct, selected(argument, outputs)?, outputs)?,
                None => Formula::Aggregate { function: *function, distinct: false, column: None },
            },
            Op::Call(Function::IsNull, _) => Formula::Coalesce(operand(0)?, operand(1)?),
            Op::Call(function @ (Function::Round | Function::Int), _) => {
                let value = operand(0)?;
                let places = args.get(1).map(|places| self.scalar(places, Tag::Number)).transpose()?;
                let scale = places.map_or(Some(0), |places| known_integer(&places));
                Formula::Round {
                    value,
                    scale: scale.filter(|scale| scale.unsigned_abs() <= MAX_DIGITS.into()).ok_or_else(unsupported)?,
                    mode: if *function == Function::Int { RoundingMode::Down } else { RoundingMode::HalfUp },
                    whole: None,
                }
            }
            &Op::Cast(CastTo::Number { digits, scale }) => {
                let whole = Some((digits - scale).into());
                Formula::Round { value: operand(0)?, scale: scale.into(), mode: RoundingMode::HalfUp, whole }
            }
            Op::Negate => Formula::Arithmetic(
                Arithmetic::Subtract,
                Formula::Constant(Datum::Number(0.into())).into(),
                operand(0)?,
            ),
            Op::Arithmetic(operator) => Formula::Arithmetic(*operator, operand(0)?, operand(1)?),
            Op::Case => {
                let otherwise = operand(args.len() - 1)?;
                let mut choices = Vec::new();
                for [when, then] in args.as_chunks().0 {
                    let (Op::Compare(comparison), [left, right]) = (&when.op, &when.args[..]) else {
                        return Err(unsupported());
                    };
                    let [left, right, then] = [left, right, then].map(|part| self.formula(part, outputs));
                    choices.push((*comparison, [left?, right?, then?]));
                }
                Formula::Case(choices, otherwise)
            }
            _ => return Err(unsupported()),
        })
    }
}
