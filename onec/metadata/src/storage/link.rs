//! Explains each table and column that the database really has.
//!
//! Names are never parsed: a column is matched against names composed from `DBNames`. Types come from the stored
//! schema, or from the metadata where no schema has the field, as with those that extensions add.

use foldhash::HashMap;
use uuid::Uuid;

use super::db_names::Name;
use super::meaning::{self, SUFFIXES};
use super::schema::{SchemaField, SchemaTable};
use super::{Column, DbNames, DbSchema, Field, LiveTable, Meaning, Part, StorageMap, Stored, Table, TableRole};
use crate::{Address, Choice, Configuration, Facet, Kind, Object, Property, Schema, Standard, Type};

impl StorageMap {
    /// Links the `live` tables with the active `schema`. With an empty one, tables
    /// still get their roles and columns, but no addresses.
    pub fn link(names: &[DbNames], schemas: &[DbSchema], live: &[LiveTable], schema: &Schema) -> Self {
        let names = || names.iter().flat_map(|row| &row.0);
        let composed = |name: &Name| {
            let token = name.token.to_ascii_lowercase();
            if name.uuid.is_nil() { token } else { format!("{token}{}", name.number) }
        };
        let linker = Linker {
            names: names().map(|name| (composed(name), name)).collect(),
            schemas: schemas
                .iter()
                .flat_map(|schema| &schema.0)
                .map(|each| (each.name.to_ascii_lowercase(), each))
                .collect(),
            numbers: numbers(names(), &TableRole::Main),
            schema,
        };
        let mut map = Self::from_tables(live.iter().map(|table| linker.table(table)).collect(), linker.numbers);
        map.route_point_numbers = numbers(names(), &TableRole::RoutePoints);
        map.mark_moved_tables();
        map
    }

    fn mark_moved_tables(&mut self) {
        let mut twins: Vec<String> =
            self.tables.iter().filter(|table| table.is_twin).map(|table| table.name.clone()).collect();
        twins.sort();
        for twin in twins {
            if let Some(index) = self.by_name.get(split_twin(&twin.to_ascii_lowercase()).0) {
                self.tables[*index].moved_to.get_or_insert(twin);
            }
        }
    }
}

fn numbers<'a>(names: impl Iterator<Item = &'a Name>, role: &TableRole) -> HashMap<Uuid, u32> {
    let has_role =
        |name: &&Name| !name.uuid.is_nil() && &*name.token != "Fld" && meaning::role_of_token(&name.token) == *role;
    names.filter(has_role).map(|name| (name.uuid, name.number)).collect()
}

/// Takes `x1` off the end of a name in lower case.
fn split_twin(name: &str) -> (&str, bool) {
    let without_number = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match without_number.strip_suffix('x') {
        Some(original) if without_number.len() < name.len() => (original, true),
        _ => (name, false),
    }
}

struct Linker<'a> {
    /// By composed name in lower case.
    names: HashMap<String, &'a Name>,
    schemas: HashMap<String, &'a SchemaTable>,
    numbers: HashMap<Uuid, u32>,
    schema: &'a Schema,
}

/// What is known of a table while its columns are explained.
struct Context<'a> {
    token: &'a str,
    /// It holds an object's data, so its fixed names are standard attributes.
    holds_data: bool,
    /// The field of a subtable that points to its owner, in lower case.
    owner_field: Option<String>,
    owner_number: Option<u32>,
    subject: Option<(&'a Configuration, &'a Object)>,
    fields: HashMap<String, &'a SchemaField>,
    separators: &'a [String],
}

impl<'a> Linker<'a> {
    fn find(&self, uuid: Uuid) -> Option<(&'a Configuration, &'a Object)> {
        self.schema.sets().find_map(|configuration| Some((configuration, configuration.by_uuid(uuid)?)))
    }

    fn address(&self, uuid: Uuid) -> Option<Address> {
        self.schema.sets().find_map(|configuration| configuration.address_of(uuid))
    }

    fn table(&self, live: &LiveTable) -> Table {
        let lower = live.name.to_ascii_lowercase();
        let full = lower.strip_prefix('_').unwrap_or("");
        let (plain, is_twin) = split_twin(full);
        let (top, below) = plain.split_once('_').map_or((plain, None), |(top, below)| (split_twin(top).0, Some(below)));
        let schema = self.schemas.get(full).or_else(|| self.schemas.get(plain)).copied();
        let owner = self.names.get(top).copied();
        let object = owner.map(|name| name.uuid).filter(|uuid| !uuid.is_nil());
        let own = below.map_or(owner, |below| self.names.get(below).copied());
        let spelled = schema.map_or(live.name.trim_start_matches('_'), |schema| &schema.name);
        let role = match own {
            Some(name) if &*name.token == "VT" => TableRole::Section(name.uuid),
            Some(name) => meaning::role_of_token(&name.token),
            None if object.is_some() => TableRole::Other(spelled.rsplit('_').next().unwrap_or(spelled).to_owned()),
            None => TableRole::Other(spelled.to_owned()),
        };
        let subject = if let TableRole::Section(section) = role { Some(section) } else { object };
        let token = own.map_or("", |name| &name.token);
        let context = Context {
            token,
            holds_data: object.is_some()
                && role != TableRole::Options
                && !token.starts_with("AccumRgAgg")
                && token != "AccumRgSt",
            owner_field: below.map(|_| format!("{top}_id")),
            owner_number: object.and_then(|uuid| self.numbers.get(&uuid).copied()),
            subject: subject.and_then(|uuid| self.find(uuid)),
            fields: schema
                .iter()
                .flat_map(|schema| &schema.fields)
                .map(|each| (each.name.to_ascii_lowercase(), each))
                .collect(),
            separators: schema.map_or(&[], |schema| &schema.separators),
        };
        Table {
            name: live.name.clone(),
            at: subject.and_then(|uuid| self.address(uuid)),
            role,
            object,
            moved_to: None,
            is_twin: is_twin && owner.is_some(),
            fields: self.fields(&context, &live.columns),
        }
    }

    fn fields(&self, context: &Context<'_>, columns: &[String]) -> Vec<Field> {
        let mut fields: Vec<(Field, Vec<Stored>)> = Vec::new();
        let mut places: HashMap<Meaning, usize> = HashMap::default();
        for column in columns {
            let lower = column.to_ascii_lowercase();
            let bare = lower.strip_prefix('_').unwrap_or(&lower);
            let explain = |&(suffix, part): &(&str, Part)| {
                let stem = bare.strip_suffix(suffix)?;
                Some((stem, self.meaning(context, stem)?, part))
            };
            let unexplained = || (bare, Meaning::Service(column.trim_start_matches('_').to_owned()), Part::Whole);
            let (stem, meaning, part) = SUFFIXES.iter().find_map(explain).unwrap_or_else(unexplained);
            let place = *places.entry(meaning.clone()).or_insert_with(|| {
                fields.push(self.field(context, stem, meaning));
                fields.len() - 1
            });
            let (field, members) = &mut fields[place];
            field.columns.push(Column { name: column.clone(), part, stored: meaning::stored_part(part, members) });
        }
        let finish = |(mut field, _): (Field, _)| {
            let has_one_target = field.column(Part::Reference).is_some() && field.column(Part::TypeNumber).is_none();
            if !has_one_target {
                field.target = None;
            }
            field.columns.shrink_to_fit();
            field
        };
        fields.into_iter().map(finish).collect()
    }

    /// What the field with this name, in lower case, is; `None` when the table can have no such field.
    fn meaning(&self, context: &Context<'_>, stem: &str) -> Option<Meaning> {
        let numbered = |stem: &str| self.names.get(stem).filter(|name| !name.uuid.is_nil());
        let of_name = numbered(stem).and_then(|name| match &*name.token {
            "Fld" => Some(Meaning::Declared(name.uuid)),
            "LineNo" => Some(Meaning::Standard(Standard::LineNumber)),
            "Turnover" | "TurnoverDt" | "TurnoverCt" => {
                Some(Meaning::Turnover(name.uuid, meaning::split_side(&name.token.to_ascii_lowercase()).1))
            }
            _ => None,
        });
        let sided = || {
            let (unsided, side) = meaning::split_side(stem);
            Some(Meaning::Sided(numbered(unsided).filter(|name| &*name.token == "Fld")?.uuid, side?))
        };
        let is_owner = || {
            let plain = format!("{}_id", split_twin(stem.strip_suffix("_id")?).0);
            (context.owner_field == Some(plain)).then_some(Meaning::Standard(Standard::Ref))
        };
        of_name
            .or_else(sided)
            .or_else(is_owner)
            .or_else(|| if context.holds_data { meaning::fixed_meaning(context.token, stem) } else { None })
            .or_else(|| context.fields.get(stem).map(|field| Meaning::Service(field.name.to_string())))
            .or_else(|| meaning::service_field(stem).map(|(name, _)| Meaning::Service(name.to_owned())))
    }

    /// A field without its columns, and the types of its members.
    fn field(&self, context: &Context<'_>, stem: &str, meaning: Meaning) -> (Field, Vec<Stored>) {
        let declared = meaning.declaration().and_then(|uuid| self.find(uuid));
        let in_schema = context.fields.get(stem);
        let (members, target) = match in_schema {
            Some(field) => {
                let target =
                    field.target.as_ref().and_then(|table| self.names.get(split_twin(&table.to_ascii_lowercase()).0));
                (field.members.to_vec(), target.map(|name| name.number))
            }
            None => self.infer(context, &meaning, declared),
        };
        let separates = |(_, object): (_, &Object)| object.is(Property::DataSeparation, Choice::Separate);
        let field = Field {
            name: match (declared, meaning.declaration()) {
                (None, Some(_)) => in_schema.map_or(stem, |field| &field.name).to_owned(),
                _ => meaning::query_name(&meaning, declared.map_or("", |(_, object)| &object.name)),
            },
            nullable: in_schema.map_or(meaning.declaration().is_some(), |field| field.nullable),
            separator: declared.is_some_and(separates)
                || context.separators.iter().any(|each| each.eq_ignore_ascii_case(stem)),
            meaning,
            target,
            columns: Vec::new(),
        };
        (field, members)
    }

    /// The members and the target of a field that no schema describes.
    fn infer(
        &self,
        context: &Context<'_>,
        meaning: &Meaning,
        declared: Option<(&Configuration, &Object)>,
    ) -> (Vec<Stored>, Option<u32>) {
        let types = match (meaning, declared, context.subject) {
            (Meaning::Standard(Standard::Ref), ..) if context.token != "DocumentJournal" => {
                return (Vec::new(), context.owner_number);
            }
            (Meaning::Service(name), ..) => {
                return (Vec::from_iter(meaning::service_field(name).map(|each| each.1)), None);
            }
            (Meaning::Standard(standard), _, subject) => {
                if let Some(stored) = meaning::stored_standard(*standard) {
                    return (vec![stored], None);
                }
                let all = subject.map(|(configuration, object)| configuration.standard_attributes(object));
                all.into_iter().flatten().filter(|each| each.name == *standard).flat_map(|each| each.types).collect()
            }
            (_, Some((configuration, object)), _) => configuration.expanded_types(&object.types),
            _ => Vec::new(),
        };
        let mut references = types.iter().filter(|each| matches!(each, Type::Generated { facet: Facet::Ref, .. }));
        let only = match (references.next(), references.next()) {
            (Some(only), None) => only.object(),
            _ => None,
        };
        (types.iter().filter_map(meaning::stored_type).collect(), only.and_then(|(kind, name)| self.number(kind, name)))
    }

    fn number(&self, kind: Kind, name: &str) -> Option<u32> {
        self.schema.sets().find_map(|configuration| self.numbers.get(&configuration.object(kind, name)?.uuid)).copied()
    }
}
