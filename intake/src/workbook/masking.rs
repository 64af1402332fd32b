//! Columns of personal data and of secrets, which are closed as such fields are in a base.

use onegate_base::MASK;
use onegate_policy::{Masker, Sensitivity, sensitivity_of_columns};

use super::{Column, Line, Table, Value, Workbook};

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

impl Column {
    /// What stands for a value of this column, if it is closed. `masker` is given when personal data is masked.
    fn substitute(&self, value: &impl ToString, masker: Option<&Masker>) -> Option<String> {
        match self.sensitivity? {
            Sensitivity::Secret => Some(MASK.to_owned()),
            Sensitivity::Personal => Some(masker?.substitute(&value.to_string())),
        }
    }
}

impl Table {
    /// A line's cells as the caller may see them, one for each column.
    pub(crate) fn shown_cells(&self, line: &Line, masker: Option<&Masker>) -> Vec<Option<Value>> {
        let shown = |(index, column): (usize, &Column)| {
            let value = line.get(index)?;
            Some(column.substitute(value, masker).map_or_else(|| value.clone(), |text| Value::Text(text.into())))
        };
        self.columns.iter().enumerate().map(shown).collect()
    }

    /// A note on a closed cell is closed with it.
    pub(crate) fn shown_note(&self, sheet_column: u32, note: &str, masker: Option<&Masker>) -> String {
        let column = self.columns.iter().rfind(|column| column.start <= sheet_column);
        column.and_then(|column| column.substitute(&note, masker)).unwrap_or_else(|| note.trim().to_owned())
    }
}

impl Workbook {
    pub fn has(&self, sensitivity: Sensitivity) -> bool {
        self.tables.iter().flat_map(|table| &table.columns).any(|column| column.sensitivity == Some(sensitivity))
    }
}
