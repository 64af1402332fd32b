//! What a table is for, by its headings and by what stands under them.

use onegate_base::LooseName;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Column, Line, Role, Value, ValueType};

const SAMPLED_ROWS: usize = 50;
const SENTENCE_WORDS: usize = 5;
const TYPE_WORDS: [&str; 19] = [
    "строк",
    "числ",
    "дата",
    "булев",
    "справочник",
    "документ",
    "перечислен",
    "ссылк",
    "текст",
    "флаг",
    "целое",
    "string",
    "number",
    "date",
    "bool",
    "catalog",
    "document",
    "enum",
    "int",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Requirements,
    FieldDictionary,
    SampleReport,
    /// Rows of data with nothing to sum.
    List,
}

/// What a column is in a list of requirements or a dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Ordinal,
    Requirement,
    Object,
    Field,
    Type,
    Description,
}

const HEADINGS: [(Heading, &[&str]); 6] = [
    (Heading::Ordinal, &["№", "№ п/п", "№ пп", "п/п", "n", "#", "no", "номер строки", "номер по порядку"]),
    (Heading::Type, &["тип", "тип данных", "тип значения", "формат", "type", "data type"]),
    (
        Heading::Requirement,
        &["требовани", "задач", "доработк", "что сделать", "что нужно", "пожелани", "requirement", "task"],
    ),
    (Heading::Object, &["объект", "справочник", "таблица", "сущность", "object", "entity", "table"]),
    (
        Heading::Field,
        &["поле", "поля", "реквизит", "колонка", "имя", "наименование", "название", "field", "attribute", "name"],
    ),
    (Heading::Description, &["описание", "комментарий", "примечание", "description", "comment"]),
];

impl Heading {
    pub fn of(title: &str) -> Option<Self> {
        let title = LooseName::new(title);
        let holds = |word: &&str| title.starts_with(word) || title.contains(&format!(" {word}"));
        let loosely = || HEADINGS[1..].iter().find(|(_, words)| words.iter().any(holds)).map(|(heading, _)| *heading);
        Self::exactly(&title).or_else(loosely)
    }

    /// For a cell that holds the heading and, at most, its ending.
    pub fn exactly(title: &str) -> Option<Self> {
        let title = LooseName::new(title.trim_end_matches('.'));
        let is = |word: &&str| title.strip_prefix(word).is_some_and(|rest| matches!(rest, "" | "е" | "я" | "а" | "и"));
        HEADINGS.iter().find(|(_, words)| words.iter().any(is)).map(|(heading, _)| *heading)
    }
}

impl Purpose {
    pub(super) fn of(titles: &[String], columns: &[Column], lines: &[Line]) -> Self {
        let headings: Vec<Option<Heading>> = columns.iter().map(|column| Heading::of(&column.title())).collect();
        let mostly = |column: usize, test: &dyn Fn(&str) -> bool| {
            let texts = || lines.iter().take(SAMPLED_ROWS).filter_map(|line| line.get(column).and_then(Value::as_text));
            texts().filter(|text| test(text)).count() * 2 > texts().count()
        };
        let under =
            |wanted: Heading| (0..columns.len()).filter(|column| headings[*column] == Some(wanted)).collect::<Vec<_>>();
        let [types, fields, requirements, ordinals] =
            [Heading::Type, Heading::Field, Heading::Requirement, Heading::Ordinal].map(under);
        let is_type = |text: &str| TYPE_WORDS.iter().any(|word| LooseName::new(text).starts_with(word));
        let is_sentence = |text: &str| text.split_whitespace().nth(SENTENCE_WORDS - 1).is_some();
        let has_measure = (0..columns.len()).any(|at| {
            columns[at].value_type == ValueType::Number && !ordinals.contains(&at) && !columns[at].labels.is_empty()
        });
        let is_summed = lines.iter().any(|line| line.role == Some(Role::Total));
        let is_titled =
            |words: &[&str]| titles.iter().any(|title| words.iter().any(|word| LooseName::new(title).contains(word)));
        if !fields.is_empty() && types.iter().any(|column| mostly(*column, &is_type)) {
            Self::FieldDictionary
        } else if requirements
            .iter()
            .any(|column| !has_measure || mostly(*column, &|text| text.split_whitespace().count() > 2))
            || !has_measure && (0..columns.len()).any(|column| mostly(column, &is_sentence))
        {
            Self::Requirements
        } else if has_measure || is_summed || lines.is_empty() || is_titled(&["отчет", "ведомость", "реестр", "report"])
        {
            Self::SampleReport
        } else {
            Self::List
        }
    }
}
