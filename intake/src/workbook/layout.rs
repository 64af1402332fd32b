//! Cuts a sheet into tables, one under another, each with the titles above it and the lines below.

use std::collections::BTreeSet;
use std::ops::Range;

use onegate_base::Result;

use super::grid::{Markup, Row, Sheet};
use super::table::{Parts, is_total};
use super::{Heading, MAX_TABLES, Table, header};
use crate::error;

/// How many of a table's rows say what its columns hold.
const SAMPLED_ROWS: usize = 20;
const MAX_ROWS_BETWEEN_TABLES: usize = 6;
const MAX_FOOTER_ROWS: usize = 10;

pub(super) fn cut(mut sheet: Sheet, tables: &mut Vec<Table>, notes: &mut Vec<String>) -> Result<()> {
    let rows = std::mem::take(&mut sheet.rows);
    let (mut plans, mut start) = (Vec::new(), 0);
    while start < rows.len() {
        onegate_work::checkpoint();
        if tables.len() + plans.len() >= MAX_TABLES {
            return Err(error::too_large("the number of tables", MAX_TABLES));
        }
        let rest = &rows[start..];
        let header = header::find(rest, &sheet.markup).unwrap_or_else(|| without_header(rest));
        let end = (header.end + 1..rest.len()).find(|at| starts_another(rest, &header, *at, &sheet.markup));
        let end = end.unwrap_or(rest.len());
        plans.push([header.start, header.len(), end - header.end]);
        start += end;
    }
    let mut rows = rows.into_iter();
    for plan in plans {
        onegate_work::checkpoint();
        let [titles, header, mut body] = plan.map(|count| rows.by_ref().take(count).collect::<Vec<Row>>());
        if !header.is_empty() {
            // A printed report repeats its header on each page.
            let is_numbered = body.first().is_some_and(header::is_numbering);
            body.retain(|row| {
                !(header.iter().any(|own| own.cells == row.cells) || is_numbered && header::is_numbering(row))
            });
        }
        let footer = body.split_off(footer_start(&body));
        let last = rows.as_slice().first().map_or(u32::MAX, |next| next.number);
        let later_notes = sheet.markup.notes.split_off(&(last, 0));
        let own_notes = std::mem::replace(&mut sheet.markup.notes, later_notes);
        tables.push(Table::new(&sheet, Parts { titles, header, body, footer, notes: own_notes }, notes)?);
    }
    Ok(())
}

/// A single column may still be headed by a word such as `Требование`.
fn without_header(rows: &[Row]) -> Range<usize> {
    let first_wide = rows.iter().take(MAX_ROWS_BETWEEN_TABLES).position(|row| row.cells.len() > 1);
    let is_heading = |row: &Row| row.text().split_whitespace().count() < 3 && Heading::of(&row.text()).is_some();
    match (first_wide, rows.iter().take(MAX_ROWS_BETWEEN_TABLES).position(is_heading)) {
        (None, Some(at)) => at..at + 1,
        (at, _) => at.unwrap_or(0)..at.unwrap_or(0),
    }
}

/// An empty row alone does not end a table: what follows must have a header that cannot be one of its rows.
fn starts_another(rows: &[Row], own: &Range<usize>, at: usize, markup: &Markup) -> bool {
    if rows[at].number == rows[at - 1].number + 1 {
        return false;
    }
    let next = &rows[at..];
    let titles = next.iter().take(MAX_ROWS_BETWEEN_TABLES).take_while(|row| row.cells.len() == 1).count();
    let Some(first) = next.get(titles).filter(|row| row.cells.len() > 1 && header::reads_as_header(row)) else {
        return false;
    };
    if rows[own.clone()].iter().any(|own| own.cells == first.cells)
        || next.len() == titles + 1
        || header::find(&next[titles..], markup).is_none_or(|found| found.start > 0)
    {
        return false;
    }
    let body = &rows[own.end..at.min(own.end + SAMPLED_ROWS)];
    let holds_values = |column: u32| {
        let mut values = body.iter().filter(|row| !is_total(row)).filter_map(|row| row.get(column)).peekable();
        values.peek().is_some() && values.all(|value| !value.is_label())
    };
    let known: BTreeSet<u32> = rows[own.start..own.end + body.len()].iter().flat_map(Row::columns).collect();
    let headings = first.cells.iter().filter(|(_, value)| value.as_text().and_then(Heading::exactly).is_some()).count();
    first.columns().any(|column| holds_values(column) || !known.contains(&column)) || headings > 1
}

/// Signatures and remarks: text after the totals, or lone cells after an empty row.
fn footer_start(body: &[Row]) -> usize {
    let is_wide = body.iter().take(SAMPLED_ROWS).any(|row| row.cells.len() > 1);
    let is_footer = |at: &usize| {
        let (before, rest) = (&body[at - 1], &body[*at..]);
        let is_words = |row: &Row| !is_total(row) && row.cells.iter().all(|(_, value)| value.is_label());
        let is_parted = rest[0].number > before.number + 1 && rest.iter().all(|row| row.cells.len() == 1);
        is_wide && rest.iter().all(is_words) && (is_total(before) || is_parted)
    };
    (body.len().saturating_sub(MAX_FOOTER_ROWS).max(1)..body.len()).find(is_footer).unwrap_or(body.len())
}
