//! Columns of personal data and of secrets, which are closed as such fields are in a base.

use onegate_base::MASK;
use onegate_policy::{Masker, Sensitivity, sensitivity_of_columns};

use super::{Column, Line, Table, Value, Workbook};

/// A longer table of two columns is a list, and not one card.
const MAX_CARD_LINES: usize = 200;

/// Judges each column by its heading. Where no header was found, the first row may still be one.
pub(super) fn mark(subject: &str, columns: &mut [Column], lines: &[Line]) {
    let heading = |(index, column): (usize, &Column)| match lines.first().and_then(|line| line.get(index)) {
        Some(first) if column.labels.is_empty() => first.to_string(),
        _ => column.title(),
    };
    let headings: Vec<String> = columns.iter().enumerate().map(heading).collect();
    let found = sensitivity_of_columns(subject, &Vec::from_iter(headings.iter().map(String::as_str)));
    columns.iter_mut().zip(found).for_each(|(column, sensitivity)| column.sensitivity = sensitivity);
}

/// Judges each line of a card such as `Паспорт;0000 123456` by its label.
pub(super) fn mark_card(lines: &mut [Line]) {
    if lines.len() > MAX_CARD_LINES {
        return;
    }
    let labels: Vec<&str> = lines.iter().map(|line| line.get(0).and_then(Value::as_text).unwrap_or_default()).collect();
    let found = sensitivity_of_columns("", &labels);
    lines.iter_mut().zip(found).for_each(|(line, sensitivity)| line.sensitivity = sensitivity);
}

/// What stands for a value, if it is closed. `masker` is given when personal data is masked.
fn substitute(sensitivity: Option<Sensitivity>, value: &impl ToString, masker: Option<&Masker>) -> Option<String> {
    match sensitivity? {
        Sensitivity::Secret => Some(MASK.to_owned()),
        Sensitivity::Personal => Some(masker?.substitute(&value.to_string())),
    }
}

impl Table {
    /// A line's cells as the caller may see them, one for each column.
    pub(crate) fn shown_cells(&self, line: &Line, masker: Option<&Masker>) -> Vec<Option<Value>> {
        let shown = |(index, column): (usize, &Column)| {
            let value = line.get(index)?;
            let sensitivity = if index == 0 { column.sensitivity } else { column.sensitivity.max(line.sensitivity) };
            Some(substitute(sensitivity, value, masker).map_or_else(|| value.clone(), |text| Value::Text(text.into())))
        };
        self.columns.iter().enumerate().map(shown).collect()
    }

    /// A note on a closed cell is closed with it.
    pub(crate) fn shown_note(&self, sheet_column: u32, note: &str, masker: Option<&Masker>) -> String {
        let column = self.columns.iter().rfind(|column| column.start <= sheet_column);
        column
            .and_then(|column| substitute(column.sensitivity, &note, masker))
            .unwrap_or_else(|| note.trim().to_owned())
    }
}

impl Workbook {
    pub fn has(&self, sensitivity: Sensitivity) -> bool {
        self.tables.iter().flat_map(|table| &table.columns).any(|column| column.sensitivity == Some(sensitivity))
            || self.tables.iter().flat_map(|table| &table.lines).any(|line| line.sensitivity == Some(sensitivity))
    }
}
