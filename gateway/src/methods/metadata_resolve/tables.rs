//! From an address to tables and columns, and back. Tables follow the active configuration.

use onegate_base::{Problem, Result, nearest_names};
use onegate_formats::reference;
use onegate_metadata::storage::{Column, Field, Meaning, Part, Stored, Table, TableRole};
use onegate_metadata::{Address, Kind, Object, StorageMap, Target, Uuid};
use onegate_snapshots::Structure;
use schemars::JsonSchema;
use serde::Serialize;

use crate::api::{Call, Page, Paging};
use crate::methods::shared::Located;

/// Room in a sized answer for the table's own name and address.
const TABLE_HEAD_CHARS: usize = 400;
/// A common attribute can be in thousands of tables.
const MAX_OTHER_TABLES: usize = 50;

#[derive(Default, Serialize, JsonSchema)]
pub struct Storage {
    /// The table that holds the rows today. Null for what is not stored.
    table: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
    /// The column that was asked for, or the only one of a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<String>,
    /// Of the table or, for a field, of that field.
    columns: Vec<ColumnEntry>,
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    /// Every table of the object, or every one that has the field.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tables: Vec<TableEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tables_total: Option<usize>,
    /// What `…TRef` columns hold for references to this object.
    #[serde(skip_serializing_if = "Option::is_none")]
    type_number: Option<String>,
    /// What reference columns hold for this enum value.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct TableEntry {
    name: String,
    role: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Address>,
    /// An extension moved its rows there.
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct ColumnEntry {
    name: String,
    /// What a 1C query calls the field.
    field: String,
    #[serde(rename = "type")]
    stored: String,
    /// Which part of a reference or of a composite value it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    holds: Option<&'static str>,
    /// The one object that a reference can point to.
    #[serde(skip_serializing_if = "Option::is_none")]
    references: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

pub struct Tables<'a> {
    call: &'a Call,
    structure: &'a Structure,
    map: &'a StorageMap,
    paging: &'a Paging,
}

impl<'a> Tables<'a> {
    pub async fn of(call: &'a Call, structure: &'a Structure, paging: &'a Paging) -> Result<Self> {
        Ok(Self { call, structure, map: structure.storage().await?, paging })
    }

    pub fn by_name(&self, table: &str, column: Option<&str>) -> Result<(Option<Address>, Storage)> {
        let name = unquoted(table);
        let table = self.map.table(name).or_else(|| self.map.table(&format!("_{name}"))).ok_or_else(|| {
            let nearest = nearest_names(name, self.map.tables().iter().map(|table| &table.name));
            Problem::not_found(
                format!("the base has no table `{name}`"),
                &nearest,
                "Pass `at` to get an object's tables.",
            )
        })?;
        let Some(name) = column.map(unquoted) else {
            return Ok((
                table.at.clone(),
                self.describe(table, |_| true, table.object.into_iter().flat_map(|object| self.map.tables_of(object)))?,
            ));
        };
        let (field, column) = table.column(name).or_else(|| table.column(&format!("_{name}"))).ok_or_else(|| {
            let nearest = nearest_names(name, table.columns().map(|(_, column)| &column.name));
            Problem::not_found(
                format!("{} has no column `{name}`", table.name),
                &nearest,
                "Leave `column` out to list them.",
            )
        })?;
        let storage = self.describe(table, |each| each.meaning == field.meaning, [])?;
        Ok((self.address_of_field(table, field), Storage { column: Some(column.name.clone()), ..storage }))
    }

    pub fn by_place(&self, place: &Located<'_>) -> Result<Storage> {
        let (configuration, resolved) = (&place.layer.configuration, &place.resolved);
        // Tables are named after the main configuration's objects, and not after adopted copies.
        let id = |object: &Object| configuration.original(object).unwrap_or(object).uuid;
        let (Some(top), object) = (resolved.path.first(), resolved.object) else { return Ok(not_stored(place)) };
        let section = resolved.path.iter().find(|each| each.kind == Kind::TabularSection);
        let role = section.map_or(TableRole::Main, |section| TableRole::Section(id(section)));
        let (owner, own) = (if object.kind == Kind::Recalculation { id(object) } else { id(top) }, id(object));
        let is_own = |field: &Field| field.meaning.declaration() == Some(own);
        let has = |table: &&Table, wanted: &dyn Fn(&Field) -> bool| table.fields.iter().any(wanted);
        let (main, all) = (self.map.table_of(owner, &role), || self.map.tables_of(owner));
        let mut storage = match (&resolved.target, object.kind, main) {
            (Target::Object, Kind::CommonAttribute, _) => {
                let users = || self.map.tables().iter().filter(|table| table.moved_to.is_none() && has(table, &is_own));
                users().next().map(|first| self.describe(first, is_own, users())).transpose()?
            }
            (Target::Object, Kind::EnumValue, Some(main))
                if place.set.active.configuration.by_uuid(object.uuid).is_some() =>
            {
                let storage = self.describe(main, |_| true, [])?;
                Some(Storage { reference: Some(format!("0x{}", hex::encode(reference::from_uuid(own)))), ..storage })
            }
            (Target::Object, kind, Some(main)) if kind.is_field() || kind == Kind::Constant => has(&main, &is_own)
                .then(|| self.describe(main, is_own, all().filter(|table| has(table, &is_own))))
                .transpose()?,
            (Target::Object, Kind::TabularSection, Some(main)) => Some(self.describe(main, |_| true, [])?),
            (Target::Object, _, Some(main)) if own == owner => Some(self.describe(main, |_| true, all())?),
            (Target::StandardAttribute(attribute), _, Some(main)) => {
                let is_it = |field: &Field| field.meaning == Meaning::Standard(attribute.name);
                has(&main, &is_it).then(|| self.describe(main, is_it, [])).transpose()?
            }
            _ => None,
        }
        .unwrap_or_else(|| not_stored(place));
        let type_number = if object.kind.is_reference() && resolved.target == Target::Object {
            self.map.type_number(own)
        } else {
            None
        };
        storage.type_number = type_number.map(|number| format!("0x{number:08x}"));
        Ok(storage)
    }

    fn describe<'t>(
        &self,
        table: &Table,
        wanted: impl Fn(&Field) -> bool,
        others: impl IntoIterator<Item = &'t Table>,
    ) -> Result<Storage> {
        let columns: Vec<(&Field, &Column)> = table.columns().filter(|(field, _)| wanted(field)).collect();
        let others: Vec<&Table> = others.into_iter().collect();
        let tables: Vec<TableEntry> = others.iter().take(MAX_OTHER_TABLES).map(|each| table_entry(each)).collect();
        // All columns by default: a caller who writes SQL needs them in one answer.
        let start = self.paging.window(self.call)?.start;
        let shown = columns.iter().skip(start).take(self.paging.limit.unwrap_or(usize::MAX));
        let sized = self.call.within(self.call.budget.beside(&tables).less(TABLE_HEAD_CHARS));
        let page =
            Page::new(&sized, start, shown.map(|(field, column)| self.column(field, column)).collect(), columns.len());
        Ok(Storage {
            table: Some(table.name.clone()),
            role: Some(role_name(&table.role)),
            column: if let [(_, only)] = columns[..] { Some(only.name.clone()) } else { None },
            columns: page.items,
            truncated: page.truncated || others.len() > tables.len(),
            next_cursor: page.next_cursor,
            tables_total: (others.len() > tables.len()).then_some(others.len()),
            tables,
            note: table.moved_to.as_ref().map(|twin| format!("An extension moved this table's rows to {twin}.")),
            ..Storage::default()
        })
    }

    fn column(&self, field: &Field, column: &Column) -> ColumnEntry {
        let target = match field.target {
            Some(number) if column.part == Part::Reference => self.map.object_of_type_number(number),
            _ => None,
        };
        ColumnEntry {
            name: column.name.clone(),
            field: field.name.clone(),
            stored: type_name(column.stored),
            holds: part_name(column.part),
            references: target.and_then(|object| self.address(object)),
            note: match field.meaning {
                _ if field.separator => Some("separates data areas; filter by it"),
                Meaning::Standard(onegate_metadata::Standard::IsFolder) => Some("inverted: false is a folder"),
                Meaning::Standard(onegate_metadata::Standard::RecordType) => {
                    Some("0 is a receipt or debit, 1 an expense or credit")
                }
                _ => None,
            },
        }
    }

    fn address(&self, uuid: Uuid) -> Option<Address> {
        self.structure.sets().iter().find_map(|set| set.active.configuration.address_of(uuid))
    }

    fn address_of_field(&self, table: &Table, field: &Field) -> Option<Address> {
        let standard = match field.meaning {
            Meaning::Standard(standard) => {
                table.at.as_ref().map(|at| at.child(Kind::StandardAttribute, standard.english()))
            }
            _ => None,
        };
        let exists =
            |at: &Address| self.structure.set(&at.set).is_some_and(|set| set.active.configuration.resolve(at).is_ok());
        field.meaning.declaration().and_then(|uuid| self.address(uuid)).or(standard.filter(exists)).or(table.at.clone())
    }
}

fn not_stored(place: &Located<'_>) -> Storage {
    let is_applied = place.set.active.configuration.resolve(&place.resolved.address).is_ok();
    let note = if is_applied {
        "It has no table or column of its own."
    } else {
        "It is saved and not applied, so no table has it yet."
    };
    Storage { note: Some(note.to_owned()), ..Storage::default() }
}

/// The last part of a name such as `dbo.[_Reference12]`.
fn unquoted(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name).trim().trim_matches(['"', '[', ']'])
}

fn table_entry(table: &Table) -> TableEntry {
    TableEntry {
        name: table.name.clone(),
        role: role_name(&table.role),
        at: table.at.clone(),
        moved_to: table.moved_to.clone(),
    }
}

fn role_name(role: &TableRole) -> String {
    match role {
        TableRole::Main => "main",
        TableRole::Section(_) => "tabular_section",
        TableRole::Totals => "balance_totals",
        TableRole::Turnovers => "turnover_totals",
        TableRole::Options => "totals_settings",
        TableRole::SliceLast => "slice_last",
        TableRole::SliceFirst => "slice_first",
        TableRole::ExtDimensionTypes => "ext_dimension_types",
        TableRole::ExtDimensionValues => "ext_dimension_values",
        TableRole::AccountTotals(count) => return format!("account_totals_{count}"),
        TableRole::CorrespondenceTotals => "correspondence_totals",
        TableRole::RoutePoints => "route_points",
        TableRole::Changes => "registered_changes",
        TableRole::Constants => "constants",
        TableRole::Other(_) => "service",
    }
    .to_owned()
}

fn part_name(part: Part) -> Option<&'static str> {
    Some(match part {
        Part::Whole => return None,
        Part::Tag => "type_tag",
        Part::Boolean => "boolean",
        Part::Number => "number",
        Part::Date => "date",
        Part::String => "string",
        Part::Binary => "binary",
        Part::TypeNumber => "type_number",
        Part::Reference => "reference",
    })
}

fn type_name(stored: Stored) -> String {
    match stored {
        Stored::Number { digits, fraction } => format!("Number({digits},{fraction})"),
        Stored::String { length: 0, .. } => "String".to_owned(),
        Stored::String { length, .. } => format!("String({length})"),
        Stored::Binary { length } => format!("Binary({length})"),
        Stored::Boolean | Stored::DateTime | Stored::ValueStorage | Stored::RowVersion | Stored::Unknown => {
            format!("{stored:?}")
        }
    }
}
