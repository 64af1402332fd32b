//! A table's summary and its rows, linked by what the table is for.

use std::collections::BTreeMap;

use chrono::NaiveTime;
use onegate_metadata::Kind;
use schemars::JsonSchema;
use serde::Serialize;

use super::draft::{Draft, Wanted, draft};
use super::{Link, Linker, Links, MAX_RELATED, MIN_CONFIDENCE, Related, prose};
use crate::shortened;
use crate::workbook::{Heading, Line, Purpose, Role, Table, Value, ValueType, captions, cell_name};

/// The longest page: each of its rows or tables is matched against the whole base.
pub const MAX_LINKED_ROWS: usize = 1000;
const SAMPLE_ROWS: usize = 5;
const SHOWN_NOTES: usize = 10;
const MAX_SAMPLE_CHARS: usize = 300;
const MAX_SOURCES: usize = 16;
const RELATED_FOR_A_ROW: usize = 3;

#[derive(Serialize, JsonSchema)]
pub struct LinkedTable {
    /// Pass it as `table` for the rows.
    table: usize,
    #[serde(skip_serializing_if = "String::is_empty")]
    sheet: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hidden: bool,
    range: String,
    purpose: Purpose,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    titles: Vec<String>,
    header_rows: Vec<u32>,
    columns: Vec<ColumnSummary>,
    rows: usize,
    /// The first rows, with long texts cut.
    sample: Vec<LinkedRow>,
    /// The last row of totals.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<LinkedRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    footer: Vec<String>,
    /// The first notes outside the rows, by cell. A row's own come with it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    notes: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes_total: Option<usize>,
    #[serde(flatten)]
    links: Links,
    #[serde(skip_serializing_if = "Option::is_none")]
    draft: Option<Box<Draft>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_draft: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related>,
}

#[derive(Serialize, JsonSchema)]
struct ColumnSummary {
    column: String,
    title: String,
    #[serde(rename = "type")]
    value_type: ValueType,
    filled: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct LinkedRow {
    row: u32,
    /// Its depth in the row grouping.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<Role>,
    /// One for each column.
    cells: Vec<Option<Value>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    notes: BTreeMap<String, String>,
    #[serde(flatten)]
    links: Links,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<Related>,
}

impl Table {
    pub(super) fn subject(&self) -> String {
        [self.own_titles(), vec![&self.sheet]].concat().join(" ")
    }

    fn column_headed(&self, heading: Heading) -> Option<usize> {
        self.columns.iter().position(|column| Heading::of(&column.title()) == Some(heading))
    }

    fn wanted(&self) -> Vec<Wanted> {
        let captioned = |term| Wanted { term, is_grouping: true, value_type: ValueType::Text, is_days: false };
        let mut wanted = Vec::from_iter(captions(&self.lines, &self.columns).into_iter().map(captioned));
        for (index, column) in self.columns.iter().enumerate() {
            onegate_work::checkpoint();
            let has_time =
                |line: &Line| matches!(line.get(index), Some(Value::Date(date)) if date.time() != NaiveTime::MIN);
            let is_days = column.value_type == ValueType::Date && !self.lines.iter().any(has_time);
            let terms = if column.is_stacked { column.labels.clone() } else { vec![column.title()] };
            let terms =
                terms.into_iter().filter(|term| !term.is_empty() && Heading::of(term) != Some(Heading::Ordinal));
            wanted.extend(terms.map(|term| Wanted {
                term,
                is_grouping: column.is_stacked,
                value_type: column.value_type,
                is_days,
            }));
        }
        wanted
    }
}

impl Linker<'_> {
    fn notes<'n>(
        &self,
        table: &Table,
        notes: impl Iterator<Item = (&'n (u32, u32), &'n String)>,
    ) -> BTreeMap<String, String> {
        notes
            .map(|((row, column), note)| {
                (cell_name(*row, *column), table.shown_note((*row, *column), note, self.masker))
            })
            .collect()
    }

    /// `number` counts the workbook's tables from 1.
    pub fn table(&self, number: usize, table: &Table) -> LinkedTable {
        let sampled = |line| {
            let mut row = self.line(table, line);
            for cell in row.cells.iter_mut().flatten() {
                if let Value::Text(text) = cell {
                    *text = shortened(text, MAX_SAMPLE_CHARS).into();
                }
            }
            row
        };
        let is_outside = |row: &u32| table.lines.binary_search_by_key(row, |line| line.row).is_err();
        let columns = table.columns.iter().map(|column| ColumnSummary {
            column: column.letter(),
            title: column.title(),
            value_type: column.value_type,
            filled: column.filled,
        });
        let mut linked = LinkedTable {
            table: number,
            sheet: table.sheet.clone(),
            hidden: table.hidden,
            range: table.range.clone(),
            purpose: table.purpose,
            titles: table.titles.clone(),
            header_rows: table.header_rows.clone(),
            columns: columns.collect(),
            rows: table.lines.len(),
            sample: table.lines.iter().take(SAMPLE_ROWS).map(sampled).collect(),
            total: table.lines.iter().rfind(|line| line.role == Some(Role::Total)).map(sampled),
            footer: table.footer.clone(),
            notes: self.notes(table, table.notes.iter().filter(|((row, _), _)| is_outside(row)).take(SHOWN_NOTES)),
            notes_total: Some(table.notes.len()).filter(|total| *total > 0),
            links: Links::default(),
            draft: None,
            no_draft: None,
            related: Vec::new(),
        };
        if matches!(table.purpose, Purpose::SampleReport | Purpose::List) {
            self.link_columns(table, &mut linked);
        }
        linked
    }

    /// `position` counts the table's rows from 0.
    pub fn row(&self, table: &Table, position: usize) -> LinkedRow {
        self.line(table, &table.lines[position])
    }

    fn link_columns(&self, table: &Table, linked: &mut LinkedTable) {
        let wanted = table.wanted();
        let terms: Vec<String> = wanted.iter().map(|wanted| wanted.term.clone()).collect();
        // `Приход / Количество` finds its register by its last part.
        let parts: Vec<String> = terms.iter().filter_map(|term| term.rsplit(" / ").next()).map(str::to_owned).collect();
        let has_rows = |kind| {
            matches!(kind, Kind::AccumulationRegister | Kind::InformationRegister | Kind::Document | Kind::Catalog)
        };
        let company = self.names.match_together(&parts, &table.subject());
        let objects = company.objects().filter(|at| has_rows(at.kind())).take(MAX_SOURCES);
        match draft(table, &wanted, objects, self.active()) {
            Ok((draft, fit)) => {
                // A column that the query lacks may still exist, in an object that the rest do not point to.
                let elsewhere = |term: &String| {
                    let company = self.names.match_together(std::slice::from_ref(term), &table.subject());
                    let link =
                        company.link_where(0, |id| has_rows(self.names.entries[self.names.entries[id].top].kind))?;
                    Some(Link { confidence: MIN_CONFIDENCE, ..link })
                };
                for (term, found) in terms.iter().zip(fit) {
                    match found {
                        Some((field, confidence)) => linked.links.links.push(Link::new(term, field.at, confidence)),
                        None => linked.links.add(term, elsewhere(term)),
                    }
                }
                linked.draft = Some(draft.into());
            }
            Err(reason) => {
                self.names.match_together(&terms, &table.subject()).add_to(&mut linked.links);
                linked.no_draft = Some(reason);
            }
        }
        linked.related = self.related(&format!("{} {}", table.titles.join(" "), terms.join(" ")), MAX_RELATED);
    }

    fn line(&self, table: &Table, line: &Line) -> LinkedRow {
        let cells = table.shown_cells(line, self.masker);
        let notes = self.notes(table, table.notes.range((line.row, 0)..=(line.row, u32::MAX)));
        let (mut links, mut related) = (Links::default(), Vec::new());
        match table.purpose {
            Purpose::Requirements => {
                let texts = cells.iter().flatten().filter_map(Value::as_text).chain(notes.values().map(String::as_str));
                let text = texts.collect::<Vec<_>>().join(";\n");
                prose::link(&self.names, &text, &mut links);
                related = self.related(&text, RELATED_FOR_A_ROW);
            }
            Purpose::FieldDictionary => self.link_field(table, line, &mut links),
            Purpose::SampleReport | Purpose::List => {}
        }
        LinkedRow {
            row: line.row + 1,
            level: Some(line.level).filter(|level| *level > 0),
            role: line.role,
            cells,
            notes,
            links,
            related,
        }
    }

    /// A field is looked for in its own object alone, if the row or the title names one: a dictionary often lists
    /// fields that are yet to be added.
    fn link_field(&self, table: &Table, line: &Line, links: &mut Links) {
        let text = |heading| Some(line.get(table.column_headed(heading)?)?.as_text()?.to_owned());
        let owner = text(Heading::Object);
        let mut named = Links::default();
        prose::link(&self.names, &owner.clone().unwrap_or_else(|| table.subject()), &mut named);
        let object = named.links.into_iter().find(|link| link.at.steps.len() == 1);
        if let Some(owner) = &owner {
            links.add(owner, object.clone());
        }
        if let Some(field) = text(Heading::Field) {
            let is_own = |id: usize| {
                let top = self.names.entries[id].top;
                top != id && object.as_ref().map_or(owner.is_none(), |object| object.at == self.names.address(top))
            };
            links.add(&field, self.names.match_together(std::slice::from_ref(&field), "").link_where(0, is_own));
        }
        if let Some((_, name)) = text(Heading::Type).as_ref().and_then(|own_type| own_type.split_once('.')) {
            let name = [name.to_owned()];
            links.add(
                &name[0],
                self.names.match_together(&name, "").link_where(0, |id| self.names.entries[id].top == id),
            );
        }
    }
}
