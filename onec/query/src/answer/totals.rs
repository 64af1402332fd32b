//! Adds the rows of ИТОГИ: the overall total first, then each group's total before its rows. Every row ends with
//! its level, counted from 0.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bigdecimal::BigDecimal;
use onegate_metadata::Standard;
use onegate_sql::embedded::number;
use onegate_sql::embedded::text::Collated;
use onegate_sql::{Arithmetic, Comparison, Datum, QUOTIENT_SCALE};

use super::cell::{Cell, Id};
use super::{BATCH, Reader, among};
use crate::lower::value::Part;
use crate::lower::{Formula, TotalsPlan};
use crate::tree::Function;
use crate::{Error, Result};

/// The most levels of folders. A cycle of parents ends here too.
const MAX_FOLDER_DEPTH: usize = 100;

type Row = Vec<Cell>;
type Parents = HashMap<Id, Id>;

struct Totaller<'p> {
    plan: &'p TotalsPlan,
    /// For each group, the parent of every item and folder in it.
    parents: Vec<Parents>,
    /// The items that have others below them. Their own rows count in their totals too.
    folders: BTreeSet<Id>,
    out: Vec<Row>,
}

impl Reader<'_, '_> {
    pub(super) fn with_totals(&mut self, plan: &TotalsPlan, width: usize, rows: Vec<Row>) -> Result<Vec<Row>> {
        let mut totaller = Totaller { plan, parents: Vec::new(), folders: BTreeSet::new(), out: Vec::new() };
        for group in &plan.groups {
            let ids = rows.iter().filter_map(|row| row[group.column].reference()).map(|(_, id)| id);
            totaller.parents.push(
                group.hierarchy.map(|number| self.parents(number, ids.collect())).transpose()?.unwrap_or_default(),
            );
        }
        totaller.folders = totaller.parents.iter().flat_map(Parents::values).copied().collect();
        let (rows, blank): (Vec<&Row>, _) = (rows.iter().collect(), vec![Cell::Null; width]);
        if plan.overall && !rows.is_empty() {
            totaller.total(&blank, &rows, 0)?;
        }
        totaller.group(0, &blank, &rows, plan.overall.into())?;
        Ok(totaller.out)
    }

    fn parents(&mut self, number: u32, mut pending: BTreeSet<Id>) -> Result<Parents> {
        let (lowerer, mut parents) = (&mut self.lowerer, Parents::new());
        let Some(target) = lowerer.storage.target(number) else { return Ok(parents) };
        let stored = lowerer.storage.table(target.table())?;
        let opened = lowerer.open(&stored)?;
        let column = |standard| lowerer.standard(&stored, standard, opened.alias);
        let (id, parent) =
            (column(Standard::Ref)?.part(Part::Reference), column(Standard::Parent)?.part(Part::Reference));
        let select = opened.select(vec![id.clone(), parent]);
        while !pending.is_empty() {
            for batch in Vec::from_iter(std::mem::take(&mut pending)).chunks(BATCH) {
                for row in
                    lowerer.fetch(&select.clone().filtered(among(&id, batch)).into(), BATCH, "reading folders")?
                {
                    let ids: Vec<Id> = row
                        .iter()
                        .filter_map(|cell| cell.bytes().try_into().ok())
                        .filter(|id| *id != [0; 16])
                        .collect();
                    if let [child, parent] = ids[..] {
                        parents.insert(child, parent);
                        pending.insert(parent);
                    }
                }
            }
            pending.retain(|id| !parents.contains_key(id));
        }
        let depth = |id: &Id| std::iter::successors(Some(id), |id| parents.get(*id)).take(MAX_FOLDER_DEPTH + 1).count();
        if parents.values().any(|folder| depth(folder) > MAX_FOLDER_DEPTH) {
            return Err(Error::limit(format!("the folders are more than {MAX_FOLDER_DEPTH} levels deep"))
                .hint("A folder probably lies inside itself. Correct its parent in 1C, or leave out ИЕРАРХИЯ."));
        }
        Ok(parents)
    }
}

/// The rows by key, with the keys in order of first appearance.
fn split<'r, K: Ord + Clone>(rows: &[&'r Row], key: impl Fn(&Row) -> K) -> Vec<(K, Vec<&'r Row>)> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::new());
    for row in rows {
        let place = *places.entry(key(row)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(*row);
    }
    groups
}

impl Totaller<'_> {
    fn push(&mut self, mut row: Row, level: u64) {
        row.push(Cell::Number(level.into()));
        self.out.push(row);
    }

    /// `known` has the values of the groups that enclose the rows.
    fn total(&mut self, known: &Row, rows: &[&Row], level: u64) -> Result<()> {
        let mut row = known.clone();
        for (column, formula) in &self.plan.formulas {
            if row[*column] == Cell::Null {
                row[*column] = evaluate(formula, rows)?;
            }
        }
        self.push(row, level);
        Ok(())
    }

    fn group(&mut self, index: usize, known: &Row, rows: &[&Row], level: u64) -> Result<()> {
        if index == self.plan.groups.len() {
            rows.iter().for_each(|row| self.push((*row).clone(), level));
            return Ok(());
        }
        self.folder(index, known, rows, level, 0)
    }

    /// The folders above an item, outermost first.
    fn ancestors(&self, index: usize, item: &Cell) -> Vec<Id> {
        let parent = |id: &Id| self.parents[index].get(id).copied();
        let innermost = |(_, id)| if self.folders.contains(&id) { Some(id) } else { parent(&id) };
        let above = std::iter::successors(item.reference().and_then(innermost), parent);
        let mut ancestors: Vec<Id> = above.collect();
        ancestors.reverse();
        ancestors
    }

    /// The rows whose items lie within one folder, `depth` levels below the root.
    fn folder(&mut self, index: usize, known: &Row, rows: &[&Row], level: u64, depth: usize) -> Result<()> {
        let group = &self.plan.groups[index];
        // A subfolder, or an item that lies right here. With only folders, such items are not told apart.
        let key = |row: &Row| match (self.ancestors(index, &row[group.column]).get(depth), group.hierarchy) {
            (Some(folder), Some(number)) => (true, Cell::Reference(number, *folder)),
            _ => (false, if group.only_folders { Cell::Null } else { row[group.column].clone() }),
        };
        for ((is_folder, value), rows) in split(rows, key) {
            if !is_folder && group.only_folders {
                self.group(index + 1, known, &rows, level)?;
                continue;
            }
            let mut known = known.clone();
            if is_folder {
                group.presentations.iter().for_each(|column| known[*column] = Cell::Presentation(value.clone().into()));
            } else {
                // In a union, other selects may fill these columns with anything.
                for &column in &group.details {
                    let is_shared = rows.iter().all(|row| row[column] == rows[0][column]);
                    known[column] = if is_shared { rows[0][column].clone() } else { Cell::Null };
                }
            }
            known[group.column] = value;
            self.total(&known, &rows, level)?;
            if is_folder {
                self.folder(index, &known, &rows, level + 1, depth + 1)?;
            } else {
                self.group(index + 1, &known, &rows, level + 1)?;
            }
        }
        Ok(())
    }
}

fn evaluate(formula: &Formula, rows: &[&Row]) -> Result<Cell> {
    Ok(match formula {
        Formula::Constant(Datum::Bool(flag)) => Cell::Boolean(*flag),
        Formula::Constant(Datum::Number(number)) => Cell::Number(number.clone()),
        Formula::Constant(Datum::Text(text)) => Cell::Text(Collated(text.clone())),
        Formula::Constant(_) => Cell::Null,
        Formula::Aggregate { column: None, .. } => Cell::Number((rows.len() as u64).into()),
        Formula::Aggregate { function, distinct, column: Some(column) } => {
            let mut values: Vec<&Cell> =
                rows.iter().map(|row| &row[*column]).filter(|cell| **cell != Cell::Null).collect();
            if *distinct {
                values.sort();
                values.dedup();
            }
            aggregate(*function, &values)?
        }
        Formula::Arithmetic(operator, left, right) => {
            calculate(*operator, evaluate(left, rows)?, evaluate(right, rows)?)?
        }
        Formula::Coalesce(value, otherwise) => match evaluate(value, rows)? {
            Cell::Null => evaluate(otherwise, rows)?,
            value => value,
        },
        Formula::Round { value, scale, mode, whole } => match evaluate(value, rows)? {
            Cell::Null => Cell::Null,
            Cell::Number(number) => {
                let rounded = number.with_scale_round(*scale, *mode).with_scale((*scale).max(0));
                if whole.is_some_and(|whole| rounded.abs() >= BigDecimal::new(1.into(), -(whole as i64))) {
                    return Err(
                        Error::invalid("a total does not fit the ЧИСЛО of its ВЫРАЗИТЬ").hint("Give it more digits.")
                    );
                }
                Cell::Number(rounded)
            }
            _ => return Err(Error::invalid("rounding in ИТОГИ needs a number")),
        },
        Formula::Case(choices, otherwise) => {
            for (comparison, [left, right, result]) in choices {
                if holds(*comparison, &evaluate(left, rows)?, &evaluate(right, rows)?) {
                    return evaluate(result, rows);
                }
            }
            evaluate(otherwise, rows)?
        }
    })
}

fn aggregate(function: Function, values: &[&Cell]) -> Result<Cell> {
    let count = Cell::Number((values.len() as u64).into());
    let numbers = values.iter().filter_map(|cell| if let Cell::Number(number) = cell { Some(number) } else { None });
    let sum = || if values.is_empty() { Cell::Null } else { Cell::Number(numbers.sum::<BigDecimal>()) };
    Ok(match function {
        Function::Count => count,
        Function::Min => values.iter().min().map_or(Cell::Null, |cell| (*cell).clone()),
        Function::Max => values.iter().max().map_or(Cell::Null, |cell| (*cell).clone()),
        Function::Sum => sum(),
        _ => calculate(Arithmetic::Divide, sum(), count)?,
    })
}

fn calculate(operator: Arithmetic, left: Cell, right: Cell) -> Result<Cell> {
    let (left, right) = match (left, right) {
        (Cell::Null, _) | (_, Cell::Null) => return Ok(Cell::Null),
        (Cell::Number(left), Cell::Number(right)) => (left, right),
        _ => return Err(Error::invalid("arithmetic in ИТОГИ needs numbers")),
    };
    Ok(Cell::Number(match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => {
            let scale = left.fractional_digit_count().max(QUOTIENT_SCALE.into());
            number::divide(&left, &right, scale).ok_or_else(|| Error::invalid("division by zero in ИТОГИ"))?
        }
    }))
}

fn holds(comparison: Comparison, left: &Cell, right: &Cell) -> bool {
    let holds = match comparison {
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::Less => left < right,
        Comparison::LessOrEqual => left <= right,
        Comparison::Greater => left > right,
        Comparison::GreaterOrEqual => left >= right,
    };
    holds && *left != Cell::Null && *right != Cell::Null
}
