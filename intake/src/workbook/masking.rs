//! Columns of personal data and of secrets, which are closed as such fields are in a base.

use std::sync::LazyLock;

use onegate_base::MASK;
use onegate_policy::{Masker, Sensitivity, sensitivity_of_columns};
use regex::Regex;

use super::grid::Row;
use super::{Column, Line, Table, Value, ValueType, Workbook};

/// A longer table of two columns is a list, and not one card.
const MAX_CARD_LINES: usize = 200;
/// How many of a column's values are looked at.
const SAMPLED_LINES: usize = 50;

/// `Иванов Иван Иванович`, `Иванов И.И.` or `И. И. Иванов`.
static FULL_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let (word, initials) = ("[А-ЯЁ][а-яё]+(?:-[А-ЯЁ][а-яё]+)?", r"[А-ЯЁ]\. ?[А-ЯЁ]\.?");
    shape(&format!("{word} {word} [А-ЯЁ][а-яё]+(?:ич|вна|чна)|{word} {initials}|{initials} ?{word}"))
});
/// A passport, a СНИЛС, a phone or an email.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let phone = r"(?:\+[0-9]{1,3}[ (-]*|8[ (-]+)[0-9]{3}[ )-]*[0-9]{3}[ -]?[0-9]{2}[ -]?[0-9]{2}";
    shape(&format!(
        r"[0-9]{{2}} ?[0-9]{{2}} [0-9]{{6}}|(?:[0-9]{{3}}-){{2}}[0-9]{{3}}[ -][0-9]{{2}}|{phone}|[^@ ]+@[^@ ]+\.[^@ ]+"
    ))
});

fn shape(pattern: &str) -> Regex {
    crate::pattern(&format!("^(?:{pattern})$"))
}

fn fits(value: &Value, shape: &Regex) -> bool {
    value.as_text().is_some_and(|text| shape.is_match(text))
}

/// Such a row is data, though it has only texts. A cross table's header may list people after its first cell.
pub(super) fn is_about_a_person(row: &Row) -> bool {
    let mut values = row.cells.iter().map(|(_, value)| value);
    values.clone().next().is_some_and(|first| fits(first, &FULL_NAME)) || values.any(|value| fits(value, &IDENTIFIER))
}

/// Judges each column by its heading, or else by how most of its values look. Where no header was found, the first row may still be one.
pub(super) fn mark(subject: &str, columns: &mut [Column], lines: &[Line]) {
    let heading = |(index, column): (usize, &Column)| match lines.first().and_then(|line| line.get(index)) {
        Some(first) if column.labels.is_empty() => first.to_string(),
        _ => column.title(),
    };
    let headings: Vec<String> = columns.iter().enumerate().map(heading).collect();
    let found = sensitivity_of_columns(subject, &Vec::from_iter(headings.iter().map(String::as_str)));
    for (index, (column, by_heading)) in columns.iter_mut().zip(found).enumerate() {
        let values = || lines.iter().take(SAMPLED_LINES).filter_map(|line| line.get(index));
        let personal = values().filter(|value| fits(value, &FULL_NAME) || fits(value, &IDENTIFIER)).count();
        column.sensitivity = by_heading.or((2 * personal > values().count()).then_some(Sensitivity::Personal));
    }
}

/// In a list of people with no header, nothing tells a birth date or pay from another date or number.
pub(super) fn mark_unnamed(columns: &mut [Column]) {
    if columns.iter().all(|column| column.labels.is_empty()) && columns.iter().any(|it| it.sensitivity.is_some()) {
        for column in columns.iter_mut().filter(|it| matches!(it.value_type, ValueType::Number | ValueType::Date)) {
            column.sensitivity.get_or_insert(Sensitivity::Personal);
        }
    }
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
        let shown = |index: usize| {
            let value = line.get(index)?;
            let sensitivity = self.sensitivity(Some(line), index);
            Some(substitute(sensitivity, value, masker).map_or_else(|| value.clone(), |text| Value::Text(text.into())))
        };
        (0..self.columns.len()).map(shown).collect()
    }

    /// A note on a closed cell is closed with it.
    pub(crate) fn shown_note(&self, (row, column): (u32, u32), note: &str, masker: Option<&Masker>) -> String {
        let line = self.lines.binary_search_by_key(&row, |line| line.row).ok().map(|at| &self.lines[at]);
        let index = self.columns.iter().rposition(|each| each.start <= column);
        index
            .and_then(|index| substitute(self.sensitivity(line, index), &note, masker))
            .unwrap_or_else(|| note.trim().to_owned())
    }

    /// Of a cell. In a card, the first column labels the second.
    fn sensitivity(&self, line: Option<&Line>, index: usize) -> Option<Sensitivity> {
        let of_line = if index == 0 { None } else { line.and_then(|line| line.sensitivity) };
        self.columns[index].sensitivity.max(of_line)
    }
}

impl Workbook {
    pub fn has(&self, sensitivity: Sensitivity) -> bool {
        self.tables.iter().flat_map(|table| &table.columns).any(|column| column.sensitivity == Some(sensitivity))
            || self.tables.iter().flat_map(|table| &table.lines).any(|line| line.sensitivity == Some(sensitivity))
    }
}
