//! A report's groupings, totals, columns and order, each checked against the fields of its query.

use onegate_base::{LooseName, Problem, Result, find_named};

use crate::{Specification, error};

const FUNCTIONS: [[&str; 2]; 5] =
    [["Сумма", "Sum"], ["Количество", "Count"], ["Минимум", "Min"], ["Максимум", "Max"], ["Среднее", "Avg"]];

pub(super) struct Layout<'a> {
    /// With whether the groups follow the hierarchy.
    pub groupings: Vec<(&'a str, bool)>,
    /// With the expression.
    pub totals: Vec<(&'a str, String)>,
    pub columns: Vec<&'a str>,
    /// With whether it descends.
    pub order: Vec<(&'a str, bool)>,
    pub titles: Vec<(&'a str, &'a str)>,
}

fn field<'a>(fields: &'a [String], name: &str) -> Result<&'a str> {
    let found = find_named(fields, name.trim(), |field| field);
    found.map(String::as_str).ok_or_else(|| error::unknown("the query gives no field", name.trim(), fields))
}

fn is_any(word: &str, words: &[&str]) -> bool {
    words.iter().any(|each| LooseName::same(each, word))
}

/// `Поле`, or `Поле СЛОВО` with one of `on` or `off`.
fn marked<'a>(fields: &'a [String], text: &str, on: &[&str], off: &[&str]) -> Result<(&'a str, bool)> {
    match text.trim().split_once(char::is_whitespace) {
        Some((name, word)) if is_any(word.trim(), on) => Ok((field(fields, name)?, true)),
        Some((name, word)) if is_any(word.trim(), off) => Ok((field(fields, name)?, false)),
        _ => Ok((field(fields, text)?, false)),
    }
}

/// `Поле`, which is summed, `Сумма(Поле)` or `Количество(Различные Поле)`.
fn total<'a>(fields: &'a [String], text: &str) -> Result<(&'a str, String)> {
    let call = text.trim().strip_suffix(')').and_then(|call| call.split_once('('));
    let (function, argument) = call.map_or((FUNCTIONS[0][0], text), |(function, argument)| (function.trim(), argument));
    let known = FUNCTIONS.iter().find(|names| is_any(function, *names));
    let function = known.ok_or_else(|| error::unknown("there is no total function", function, FUNCTIONS.concat()))?[0];
    let (modifier, name) = match argument.trim().split_once(char::is_whitespace) {
        Some((word, name)) if function == "Количество" && is_any(word, &["Различные", "Distinct"]) => {
            ("Различные ", name)
        }
        _ => ("", argument),
    };
    field(fields, name).map(|field| (field, format!("{function}({modifier}{field})")))
}

impl<'a> Layout<'a> {
    pub fn of(spec: &'a Specification, fields: &'a [String]) -> Result<Self> {
        let grouping = |text: &String| marked(fields, text, &["Иерархия", "Hierarchy"], &[]);
        let order = |text: &String| marked(fields, text, &["Убыв", "Desc"], &["Возр", "Asc"]);
        let mut layout = Self {
            groupings: spec.groupings.iter().map(grouping).collect::<Result<_>>()?,
            totals: spec.totals.iter().map(|text| total(fields, text)).collect::<Result<_>>()?,
            columns: spec.columns.iter().map(|name| field(fields, name)).collect::<Result<_>>()?,
            order: spec.order.iter().map(order).collect::<Result<_>>()?,
            titles: spec
                .titles
                .iter()
                .map(|(name, title)| Ok((field(fields, name)?, &**title)))
                .collect::<Result<_>>()?,
        };
        let shaping: Vec<&str> =
            layout.groupings.iter().map(|it| it.0).chain(layout.totals.iter().map(|it| it.0)).collect();
        if let Some((_, twice)) = shaping.iter().enumerate().find(|(index, name)| shaping[..*index].contains(name)) {
            let hint = "A field has one role. Select it again under another alias.";
            return Err(Problem::invalid(format!("`{twice}` stands twice among the groupings and totals"), hint));
        }
        if layout.columns.is_empty() {
            layout.columns = fields.iter().map(String::as_str).collect();
        }
        // A grouping or a total that is not selected would not be shown.
        let unlisted: Vec<&str> = shaping.into_iter().filter(|name| !layout.columns.contains(name)).collect();
        layout.columns.extend(unlisted);
        Ok(layout)
    }

    /// Whether any column can be shown only in the rows of the query itself.
    pub fn has_details(&self) -> bool {
        let is_summary = |name: &&str| {
            self.groupings.iter().any(|(field, _)| field == name) || self.totals.iter().any(|(field, _)| field == name)
        };
        self.groupings.is_empty() || !self.columns.iter().all(is_summary)
    }
}
