//! Finds a table's header among titles, and reads its merged and stacked cells.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use super::grid::{Markup, Row};
use super::masking;
use super::table::is_total;
use super::{Value, ValueType};

const MAX_TITLE_ROWS: usize = 30;
const MAX_HEADER_ROWS: usize = 6;
/// How many rows below a header say how wide its table is.
const LOOK_AHEAD: usize = 8;

/// One cell of a header.
pub(super) struct Label {
    pub text: String,
    pub row: u32,
    pub columns: RangeInclusive<u32>,
}

/// The positions in `rows` of the first header.
pub(super) fn find(rows: &[Row], markup: &Markup) -> Option<Range<usize>> {
    let mut rows_of_data = 0;
    let main = (0..rows.len().min(MAX_TITLE_ROWS)).find(|at| {
        let is_wide = is_wide(&rows[*at..], markup);
        let is_header = is_wide && rows_of_data < 2 && reads_as_header(&rows[*at]);
        rows_of_data += usize::from(is_wide && !is_caption(&rows[*at]));
        is_header
    })?;
    let start = main - usize::from(main > 0 && is_above(&rows[main - 1], &rows[main]));
    let mut end = main + 1;
    while end < rows.len() && end - start < MAX_HEADER_ROWS && continues(&rows[start..end], &rows[end..], markup) {
        end += 1;
    }
    Some(start..end)
}

/// `Период: | 2026`, as 1C prints a report's parameters.
fn is_caption(row: &Row) -> bool {
    row.cells.len() <= 3 && row.cells[0].1.as_text().is_some_and(|text| text.ends_with(':'))
}

/// Whether the first row reaches most of the columns that the next ones fill.
fn is_wide(rows: &[Row], markup: &Markup) -> bool {
    let row = &rows[0];
    let below: BTreeSet<u32> = rows[1..].iter().take(LOOK_AHEAD).flat_map(Row::columns).collect();
    let reached: usize = row.columns().map(|column| below.range(markup.columns_of(row.number, column)).count()).sum();
    let is_parted = rows.get(1).is_some_and(|next| next.number > row.number + 1 && next.cells.len() > row.cells.len());
    row.cells.len() > 1 && reached * 5 >= below.len() * 3 && !(is_parted && reads_as_header(&rows[1]))
}

pub(super) fn reads_as_header(row: &Row) -> bool {
    let values = || row.cells.iter().map(|(_, value)| value).filter(|value| !value.is_label());
    // The columns of a cross table are dates or years.
    let is_period = |value: &Value| {
        value.apparent_type() == ValueType::Date
            || value.to_string().parse().is_ok_and(|year: u32| (1990..2100).contains(&year))
    };
    let is_cross = row.cells[0].1.is_label() && values().count() > 1 && values().all(is_period);
    (values().count() == 0
        || is_cross && row.cells.last().is_some_and(|(_, last)| is_period(last) || row.cells.len() > 3))
        && !is_caption(row)
        && !is_total(row)
        && !masking::is_about_a_person(row)
}

/// Groups of columns that leave the first one out: `_ | Приход | _ | Расход`.
fn is_above(row: &Row, header: &Row) -> bool {
    row.number + 1 == header.number
        && row.cells.len() > 1
        && row.cells[0].0 > header.cells[0].0
        && reads_as_header(row)
        && row.columns().all(|column| header.get(column).is_some())
}

fn continues(header: &[Row], rest: &[Row], markup: &Markup) -> bool {
    let (last, row) = (&header[header.len() - 1], &rest[0]);
    let cells = || header.iter().flat_map(|row| row.columns().map(|column| (row.number, column)));
    if cells().any(|(top, column)| markup.last_row_of(top, column) >= row.number) {
        return true;
    }
    if row.number != last.number + 1 || !row.cells.iter().all(|(_, value)| value.is_label()) || is_total(row) {
        return false;
    }
    let data = || rest[1..].iter().take(LOOK_AHEAD);
    let holds_numbers = |column| data().any(|row| row.get(column).is_some_and(|value| !value.is_label()));
    let splits_a_cell = row.columns().any(|column| !cells().any(|(_, above)| above == column));
    let is_under_merge =
        |column| last.columns().any(|above| above < column && markup.columns_of(last.number, above).contains(&column));
    // 1C lists a report's groupings one under another, and then starts the outermost group.
    let is_grouping = row.cells.len() < last.cells.len().max(2)
        && markup.level(row.number) == 0
        && rest.get(1).is_some_and(|next| markup.level(next.number) == 0)
        && data().any(|row| markup.level(row.number) > 0);
    let is_units =
        row.cells.iter().all(|(_, value)| value.as_text().is_some_and(is_unit)) && row.columns().any(holds_numbers);
    is_grouping
        || is_units
        || splits_a_cell
            && row.cells.len() > 1
            && row.columns().any(|column| holds_numbers(column) || is_under_merge(column))
}

fn is_unit(text: &str) -> bool {
    let unit = text.trim_matches(['(', ')', '[', ']', '.']).to_lowercase();
    ["руб", "тыс. руб", "₽", "шт", "ед", "кг", "т", "м", "л", "ч", "дн", "%", "-"].contains(&unit.as_str())
}

/// `1 | 2 | 3` under the header of a printed form.
pub(super) fn is_numbering(row: &Row) -> bool {
    row.cells.len() > 2
        && row.cells.iter().zip(1..).all(|((_, value), number): (_, u32)| value.to_string() == number.to_string())
}

pub(super) fn labels(header: &[Row], markup: &Markup) -> Vec<Label> {
    let mut labels = Vec::new();
    for (depth, row) in header.iter().enumerate() {
        let is_filled_below = |column: u32| header[depth + 1..].iter().any(|lower| lower.get(column).is_some());
        for (index, (column, value)) in row.cells.iter().enumerate() {
            // In a row of units, a dash marks a column that has none.
            if depth > 0 && value.as_text() == Some("-") {
                continue;
            }
            let mut columns = markup.columns_of(row.number, *column);
            // CSV keeps no merges: there a label reaches over the blanks that have labels under them.
            if markup.merges.is_empty() && is_filled_below(*column) {
                let next = row.cells.get(index + 1).map_or(u32::MAX, |(next, _)| *next);
                columns = *column..=(*column..next).take_while(|each| is_filled_below(*each)).last().unwrap_or(*column);
            }
            labels.push(Label { text: crate::shortened(&value.to_string(), 200), row: row.number, columns });
        }
    }
    labels
}
