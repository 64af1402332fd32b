//! Runs a 1C query and decodes its rows.

mod cell;
mod folders;
mod presentation;
mod totals;
mod values;

use std::collections::HashMap;
use std::sync::Arc;

use onegate_base::{Column, MASKED_TYPE, Parameters, Value};
use onegate_sql::{self as sql, Aliases, Calendar, Datum, Expr, Statement};

use self::cell::{Cell, Id};
use self::presentation::Names;
pub use self::values::Answer;
use crate::access::permit;
use crate::bind::{Purpose, bind};
use crate::lower::{Lowered, Lowerer, Nested, Output, Storage};
use crate::restrict::Applied;
use crate::syntax::with_stack;
use crate::{Access, Base, Environment, Error, ErrorKind, Result};

/// The most rows that are held in memory: under ИТОГИ, for an order by hierarchy, or in one part's nested tables.
const MAX_ROWS: usize = 500_000;
/// The most rows in one part of an answer.
pub const PART_ROWS: usize = 10_000;
/// A part also ends once its nested tables have this many cells.
const PART_NESTED_CELLS: usize = 50_000;
/// How many references one follow-up statement asks about.
const BATCH: usize = 2_000;

/// A query's own statement, and what its answer would look like.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub statement: Statement,
    pub columns: Vec<Column>,
    pub notes: Vec<String>,
    pub restrictions: Vec<Applied>,
}

/// Compiles a query without running it. `base` is still asked the small things on which its SQL depends.
pub fn explain(
    text: &str,
    parameters: &Parameters,
    environment: Environment,
    base: &mut dyn Base,
) -> Result<Explanation> {
    with_stack(text, || {
        let (lowerer, lowered) = compile(text, parameters, environment, base)?;
        let statement = sql::render(&lowered.query, environment.dialect(), environment.calendar())?;
        let restrictions = lowerer.restrictions.map(|restrictions| restrictions.applied).unwrap_or_default();
        Ok(Explanation { statement, columns: columns(&lowerer.storage, &lowered), notes: lowerer.notes, restrictions })
    })
}

/// [`stream`], with the parts joined.
pub fn run(
    text: &str,
    parameters: &Parameters,
    limit: Option<usize>,
    environment: Environment,
    base: &mut dyn Base,
) -> Result<Answer> {
    let mut whole = Answer::default();
    stream(text, parameters, limit, environment, base, &mut |mut part| {
        whole.rows.append(&mut part.rows);
        whole = Answer { rows: std::mem::take(&mut whole.rows), ..part };
        Ok(())
    })?;
    Ok(whole)
}

/// Gives `out` the answer in one or more parts, with at most `limit` rows in all.
pub fn stream(
    text: &str,
    parameters: &Parameters,
    limit: Option<usize>,
    environment: Environment,
    base: &mut dyn Base,
    out: &mut dyn FnMut(Answer) -> Result<()>,
) -> Result<()> {
    with_stack(text, || {
        let (lowerer, mut lowered) = compile(text, parameters, environment, base)?;
        let columns = columns(&lowerer.storage, &lowered);
        let (calendar, access) = (environment.calendar(), environment.access);
        let mut reader = Reader { lowerer, calendar, access, names: HashMap::new() };
        let (mut parts, mut room) = (reader.parts(&mut lowered, limit)?, limit.unwrap_or(usize::MAX));
        // An answer with no rows has one part too, for its columns.
        let mut next = Some(parts.next().unwrap_or(Part::Decoded(Vec::new())));
        while let Some(part) = next {
            let mut rows = match part {
                Part::Stored(rows) => reader.decode_all(&lowered.outputs, rows)?,
                Part::Decoded(rows) => rows,
            };
            let truncated = rows.len() > room;
            rows.truncate(room);
            room -= rows.len();
            reader.complete(&lowered.outputs, &mut rows)?;
            let mut left = rows.into_iter();
            loop {
                let (rows, is_last) = (reader.next_values(&mut left), left.as_slice().is_empty());
                let notes = reader.lowerer.notes.clone();
                out(Answer { columns: columns.clone(), truncated: truncated && is_last, notes, rows })?;
                if is_last {
                    break;
                }
            }
            next = if truncated { None } else { parts.next() };
        }
        Ok(())
    })
}

enum Part {
    Stored(Vec<Vec<Datum>>),
    Decoded(Vec<Vec<Cell>>),
}

fn compile<'a, 'b>(
    text: &str,
    parameters: &Parameters,
    environment: Environment<'a>,
    base: &'b mut dyn Base,
) -> Result<(Lowerer<'a, 'b>, Lowered)> {
    compile_after(Aliases::default(), false, text, parameters, environment, base)
}

/// For a query that is a part of a statement which has taken some `aliases`. `can_probe`: an expression of that
/// statement could fail on a row that a restriction closes.
pub(crate) fn compile_after<'a, 'b>(
    aliases: Aliases,
    can_probe: bool,
    text: &str,
    parameters: &Parameters,
    environment: Environment<'a>,
    base: &'b mut dyn Base,
) -> Result<(Lowerer<'a, 'b>, Lowered)> {
    let batch = bind(text, environment.schema, Purpose::Compile(parameters), &mut |set, it| base.predefined(set, it))?;
    if let Some(error) = batch.errors.iter().find(|error| error.kind != ErrorKind::Misspelled) {
        return Err(error.clone());
    }
    let mut lowerer = Lowerer::new(environment, permit(&batch, environment.access)?, base);
    lowerer.aliases = aliases;
    lowerer.prepare_restrictions(&batch)?;
    if let Some(restrictions) = &mut lowerer.restrictions {
        restrictions.usage.cannot_probe &= !can_probe;
    }
    let lowered = lowerer.batch(&batch)?;
    Ok((lowerer, lowered))
}

fn columns(storage: &Storage, lowered: &Lowered) -> Vec<Column> {
    let column = |output: &Output| Column {
        name: output.name.clone(),
        type_name: match output.nested {
            Some(_) => "Table".into(),
            None if output.value.masked => MASKED_TYPE.into(),
            None => storage.type_names(&output.value.types),
        },
    };
    let level = lowered.totals.as_ref().map(|_| Column { name: "#level".into(), type_name: "Number".into() });
    lowered.outputs.iter().filter(|output| !output.is_unseen).map(column).chain(level).collect()
}

/// Reads what an answer needs beyond its own statement.
struct Reader<'a, 'b> {
    lowerer: Lowerer<'a, 'b>,
    calendar: Calendar,
    access: &'a dyn Access,
    /// What is known of references so far, by the number of their type.
    names: HashMap<u32, Names>,
}

fn among(column: &Expr, ids: &[Id]) -> Expr {
    column.in_list(ids.iter().map(|id| Expr::binary(*id)).collect())
}

impl Reader<'_, '_> {
    /// The rows in their final order, with one past the `limit` if there is one.
    fn parts(&mut self, lowered: &mut Lowered, limit: Option<usize>) -> Result<Box<dyn Iterator<Item = Part>>> {
        if lowered.totals.is_none() && lowered.tree_order.is_none() {
            let mut wanted = limit.filter(|limit| *limit < i32::MAX as usize).map(|limit| limit + 1);
            // The database plans better with the limit in the statement. Asked for a number of rows, PostgreSQL would
            // also use no parallel workers.
            if let Some(wanted) = wanted.take_if(|_| lowered.query.rest.is_empty()) {
                let top = &mut lowered.query.first.limit;
                *top = Some(top.unwrap_or(u64::MAX).min(wanted as u64));
            }
            let statement = self.lowerer.statement(&lowered.query)?;
            return Ok(Box::new(self.lowerer.base.start(&statement, wanted)?.map(Part::Stored)));
        }
        let stored = self.lowerer.fetch(&lowered.query, MAX_ROWS, "ИТОГИ or an order by hierarchy")?;
        let mut rows = self.decode_all(&lowered.outputs, stored)?;
        if let Some(order) = &lowered.tree_order {
            rows = self.in_tree_order(order, rows)?;
        }
        if let Some(plan) = &lowered.totals {
            rows = self.with_totals(plan, lowered.outputs.len(), rows)?;
        }
        let mut rows = rows.into_iter();
        let parts = std::iter::repeat_with(move || Vec::from_iter(rows.by_ref().take(PART_ROWS)));
        Ok(Box::new(parts.take_while(|part| !part.is_empty()).map(Part::Decoded)))
    }

    /// Adds nested tables, and reads the texts of references.
    fn complete(&mut self, outputs: &[Output], rows: &mut [Vec<Cell>]) -> Result<()> {
        for (column, output) in outputs.iter().enumerate() {
            if let Some(nested) = &output.nested {
                let shown = outputs.iter().position(|it| it.nested.is_some() && it.name == output.name);
                self.fill_nested(nested, column, shown.unwrap_or(column), rows)?;
            }
        }
        for (column, _) in outputs.iter().enumerate().rev().filter(|(_, output)| output.is_unseen) {
            rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
        self.read_presentations(rows)
    }

    /// Rows with one owner share a nested table as cells, but each has its own copy as values. So its cells count too.
    fn next_values(&self, rows: &mut impl Iterator<Item = Vec<Cell>>) -> Vec<Vec<Value>> {
        let nested = |cell: &Cell| if let Cell::Table(names, lines) = cell { names.len() * lines.len() } else { 0 };
        let (mut values, mut cells) = (Vec::new(), 0);
        while cells < PART_NESTED_CELLS
            && let Some(row) = rows.next()
        {
            cells += row.iter().map(nested).sum::<usize>();
            values.push(Vec::from_iter(row.iter().map(|cell| cell.value(&self.names))));
        }
        values
    }

    fn decode_all(&self, outputs: &[Output], rows: Vec<Vec<Datum>>) -> Result<Vec<Vec<Cell>>> {
        rows.into_iter().map(|row| self.decode(outputs, row)).collect()
    }

    fn decode(&self, outputs: &[Output], row: impl IntoIterator<Item = Datum>) -> Result<Vec<Cell>> {
        let mut row = row.into_iter();
        let cell = |output: &Output| {
            let cell = Cell::decode(&output.value, &mut row, self.calendar);
            cell.map(|cell| if output.value.masked { cell.masked(self.access) } else { cell }).ok_or_else(|| {
                Error::database(format!("the database returned a value that the field {} cannot have", output.name))
                    .hint("The base may have been restructured; call snapshot.refresh and try again.")
            })
        };
        outputs.iter().map(cell).collect()
    }

    /// The owners are in `column`, and their tables go to `shown`. The two differ for the later selects of a union.
    fn fill_nested(&mut self, nested: &Nested, column: usize, shown: usize, rows: &mut [Vec<Cell>]) -> Result<()> {
        let mut owners: Vec<Id> = rows.iter().filter_map(|row| row[column].reference()).map(|(_, id)| id).collect();
        owners.sort_unstable();
        owners.dedup();
        let (mut lines, mut room): (HashMap<Vec<u8>, Vec<Vec<Cell>>>, _) = (HashMap::new(), MAX_ROWS);
        for batch in owners.chunks(BATCH) {
            let mut select = nested.select.clone().filtered(among(&nested.owner, batch));
            select.order_by([nested.line.clone()], sql::Direction::ASCENDING);
            let fetched = self.lowerer.fetch(
                &sql::Query { ctes: nested.ctes.clone(), ..select.into() },
                room,
                "a nested table",
            )?;
            room -= fetched.len();
            for mut row in fetched.into_iter().map(Vec::into_iter) {
                let owner = row.next().map(|owner| owner.bytes().to_vec()).unwrap_or_default();
                lines.entry(owner).or_default().push(self.decode(&nested.outputs, row)?);
            }
        }
        let names: Arc<[String]> = nested.outputs.iter().map(|output| output.name.clone()).collect();
        let tables: HashMap<Vec<u8>, Arc<[Vec<Cell>]>> =
            lines.into_iter().map(|(owner, rows)| (owner, rows.into())).collect();
        for row in rows {
            let lines = row[column].reference().and_then(|(_, id)| tables.get(&id[..]).cloned());
            if lines.is_some() || column == shown {
                row[shown] = Cell::Table(names.clone(), lines.unwrap_or_default());
            }
        }
        Ok(())
    }
}
