//! Parameters are JSON. A string can mean several things, so it is read by the types that its place expects.

use bigdecimal::BigDecimal;
use onegate_base::{LooseName, parse_date};
use onegate_metadata::{Facet, Kind, Standard, Type, Uuid};
use serde_json::{Map, Value as Json};

use super::constant::system_value;
use super::from::{Leaf, derived};
use super::scope::Relation;
use super::stored::stored_id;
use super::{Resolved, Resolver};
use crate::schema::Target;
use crate::sql::{self, Alias, Datum, Expr, MAX_DIGITS, Select, Source};
use crate::syntax::ast::Name;
use crate::value::{Part, Special, SystemEnum, Tag, Types, Value, type_number};
use crate::{Error, ErrorKind, Result};

/// The most values in one list or table.
pub const MAX_PARAMETER_VALUES: usize = 20_000;
/// A bare id is looked for in at most this many tables.
const MAX_SEARCHED_TYPES: usize = 64;

pub(super) const FORMS: &str = "A date is \"2026-01-31\" or \"2026-01-31T23:59:59\", with no time zone. A reference is \
    {\"type\": \"CatalogRef.Имя\", \"id\": \"…\"} as answers give it, or its id alone; an enum value may be its name.";

fn unfit(problem: impl Into<String>) -> Error {
    Error::new(ErrorKind::Parameter, problem).hint(FORMS)
}

pub(super) fn text(text: &str) -> Result<Value> {
    if text.contains('\0') {
        return Err(Error::invalid("a string holds a NUL character"));
    }
    Ok(Value::scalar(Expr::bound(Datum::Text(text.to_owned()))))
}

fn number(digits: &str) -> Result<Value> {
    let most = i64::from(MAX_DIGITS);
    let parsed = digits.parse::<BigDecimal>().ok().filter(|_| digits.len() <= 100).map(|number| number.normalized());
    let fits = |number: &BigDecimal| {
        let scale = number.fractional_digit_count();
        (-most..=most).contains(&scale) && number.digits() as i64 - scale.min(0) <= most
    };
    let number =
        parsed.filter(fits).ok_or_else(|| unfit(format!("it is not a number of at most {MAX_DIGITS} digits")))?;
    Ok(Value::scalar(Expr::bound(Datum::Number(number.with_scale(number.fractional_digit_count().max(0))))))
}

fn date(text: &str) -> Result<Value> {
    parse_date(text).map(|date| Value::scalar(Expr::bound(Datum::Date(date)))).ok_or_else(|| unfit("it is not a date"))
}

impl<'a> Resolver<'a, '_> {
    pub(super) fn parameter_json(&self, name: &str) -> Result<&'a Json> {
        let found = self.parameters.get(name).or_else(|| {
            self.parameters
                .iter()
                .find(|(key, _)| LooseName::same(key.trim_start_matches('&'), name))
                .map(|(_, value)| value)
        });
        found.ok_or_else(|| {
            let given: Vec<&str> = self.parameters.keys().map(String::as_str).take(20).collect();
            let hint = format!("Add \"{name}\" to `params`, which now has: [{}].", given.join(", "));
            Error::new(ErrorKind::Parameter, format!("the parameter &{name} has no value")).hint(hint)
        })
    }

    pub(super) fn parameter(&mut self, name: &str, expected: &Types) -> Result<Value> {
        if self.is_checking() {
            return Ok(Value::unknown());
        }
        let json = self.parameter_json(name)?;
        self.json_value(json, expected).map_err(|error| about(name, error))
    }

    /// A list, or one value in its place.
    pub(super) fn parameter_list(&mut self, name: &str, expected: &Types) -> Result<Vec<Value>> {
        if self.is_checking() {
            return Ok(vec![Value::unknown()]);
        }
        let json = self.parameter_json(name)?;
        let items = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
        check_count(items.len()).map_err(|error| about(name, error))?;
        items.iter().map(|item| self.json_value(item, expected).map_err(|error| about(name, error))).collect()
    }

    pub(super) fn json_value(&mut self, json: &Json, expected: &Types) -> Result<Value> {
        match json {
            Json::Null => Ok(Value::null()),
            Json::Bool(value) => Ok(Value::scalar(Expr::bound(Datum::Bool(*value)))),
            Json::Number(digits) => number(digits.as_str()),
            Json::String(string) => self.string_value(string, expected),
            Json::Object(fields) => self.object_value(fields, expected),
            Json::Array(_) => Err(unfit("a list can stand only inside В (…)")),
        }
    }

    fn string_value(&mut self, string: &str, expected: &Types) -> Result<Value> {
        let id = string.parse::<Uuid>().ok().filter(|_| string.len() == 36);
        let anything = expected.is_null() || expected.is_only(Tag::Undefined);
        match (expected.special, id) {
            (Some(Special::System(system)), _) => system_value(system, string),
            (Some(Special::Type), _) => self.type_value(string),
            (_, Some(id)) if expected.has(Tag::Uuid) => Ok(Value::scalar(Expr::bound(stored_id(id)))),
            (_, Some(id)) if expected.has(Tag::Reference) => self.reference_by_id(id, &expected.targets),
            _ if (anything || expected.has(Tag::Date)) && parse_date(string).is_some() => date(string),
            _ if anything || expected.has(Tag::String) => text(string),
            _ if expected.is_only(Tag::Date) => date(string),
            _ if expected.is_only(Tag::Number) => number(string),
            _ => match (&*expected.targets, expected.targets.first().and_then(|number| self.schema.target(*number))) {
                ([number], Some(target)) if target.entity.object.kind == Kind::Enum => {
                    Ok(Value::reference(*number, Expr::bound(stored_id(self.enum_value(target.entity, string)?))))
                }
                _ => text(string),
            },
        }
    }

    fn reference_by_id(&mut self, id: Uuid, targets: &[u32]) -> Result<Value> {
        let bound = Expr::bound(stored_id(id));
        if let [only] = targets {
            return Ok(Value::reference(*only, bound));
        }
        let ambiguous = || unfit(format!("the type of the reference {id} cannot be told from its id here"));
        if targets.len() > MAX_SEARCHED_TYPES {
            return Err(ambiguous());
        }
        let rows = self.probe(|this| {
            let mut lookups = Vec::new();
            for &number in targets {
                let Some(stored) = this.schema.target(number).and_then(|target| this.schema.target_table(target).ok())
                else {
                    continue;
                };
                let Ok(opened) = this.open(&stored) else { continue };
                let own = this.standard(&stored, Standard::Ref, opened.alias)?.part(Part::Reference);
                lookups.push(opened.select(vec![type_number(number)]).filtered(own.equals(bound.clone())));
            }
            sql::Query::union_all(lookups).ok_or_else(ambiguous)
        })?;
        let numbers: Vec<_> = rows.iter().flatten().filter_map(|cell| cell.bytes().try_into().ok()).collect();
        if let [number] = numbers[..] {
            Ok(Value::reference(u32::from_be_bytes(number), bound))
        } else {
            Err(ambiguous())
        }
    }

    /// `CatalogRef.Товары`, `СправочникСсылка.Товары` or `Справочник.Товары`.
    fn named_target(&self, name: &str) -> Option<(u32, Target<'a>)> {
        let (kind, route_points, object) = match Type::parse(name) {
            Type::Generated { kind, facet: facet @ (Facet::Ref | Facet::RoutePointRef), name } => {
                (kind, facet != Facet::Ref, name?)
            }
            _ => {
                name.split_once('.').and_then(|(kind, object)| Some((Kind::parse(kind)?, false, object.to_owned())))?
            }
        };
        let target = Target { entity: self.schema.find(kind, &object)?, route_points };
        Some((self.schema.number(target).filter(|_| kind.is_reference())?, target))
    }

    /// The types that an answer's column names.
    fn named_types(&self, names: &str) -> Types {
        let named = |name: &str| match (Tag::ALL.into_iter().find(|tag| tag.name() == name), Type::parse(name)) {
            (Some(tag), _) => Types::of(tag),
            (_, primitive @ (Type::Number { .. } | Type::String { .. } | Type::Date(_))) => {
                self.schema.types(&[primitive])
            }
            _ => self.named_target(name).map(|(number, _)| Types::references([number])).unwrap_or_default(),
        };
        names.split(", ").map(named).fold(Types::default(), |all, each| all.union(&each).unwrap_or(all))
    }

    fn type_value(&self, name: &str) -> Result<Value> {
        let types = self.named_types(name);
        let tag = types.tags().next().ok_or_else(|| unfit(format!("there is no type {name}")))?;
        Ok(Value::of_type(tag.literal(), type_number(types.targets.first().copied().unwrap_or(0))))
    }

    fn object_value(&mut self, fields: &Map<String, Json>, expected: &Types) -> Result<Value> {
        let string = |key: &str| fields.get(key).and_then(Json::as_str);
        let needed = |key: &str| string(key).ok_or_else(|| unfit(format!("it lacks the string \"{key}\"")));
        let Some(type_name) = string("type") else { return self.string_value(needed("id")?, expected) };
        if let Some(system) = SystemEnum::ALL.into_iter().find(|system| system.names().contains(&type_name)) {
            return system_value(system, needed("name")?);
        }
        match (type_name, self.named_target(type_name)) {
            ("Undefined", _) => Ok(Value::undefined()),
            ("String", _) => text(needed("value")?),
            ("UUID", _) => self.string_value(needed("value")?, &Types::of(Tag::Uuid)),
            ("Type", _) => self.type_value(needed("name")?),
            ("PointInTime", _) => {
                let reference = self.json_value(fields.get("ref").unwrap_or(&Json::Null), &Types::default())?;
                if !reference.types.is_only(Tag::Reference) {
                    return Err(unfit("a point in time needs a reference with its type in \"ref\""));
                }
                Ok(Value::point_in_time(date(needed("date")?)?.part(Part::Date), &reference))
            }
            ("Boundary", _) => Err(unfit("a boundary can only be the period of a virtual table")),
            (_, Some((number, target))) => {
                let id = match string("id") {
                    None if target.entity.object.kind == Kind::Enum => {
                        self.enum_value(target.entity, needed("name")?)?
                    }
                    _ => needed("id")?.parse().map_err(|_| unfit("its \"id\" is not a UUID"))?,
                };
                Ok(Value::reference(number, Expr::bound(stored_id(id))))
            }
            _ => Err(unfit(format!("there is no reference type {type_name}"))),
        }
    }

    pub(super) fn parameter_table<'q>(&mut self, name: &Name) -> Result<(Alias, Relation<'a>, Leaf<'q>)> {
        if self.is_checking() {
            return Ok(self.open_table());
        }
        let (rows, alias) = (self.parameter_rows(&name.text)?, self.aliases.fresh());
        Ok((
            alias,
            derived(&rows.outputs, alias),
            Leaf::Ready(Source::Query(rows.query.into(), alias), Expr::boolean(true)),
        ))
    }

    pub(super) fn parameter_rows(&mut self, name: &str) -> Result<Resolved> {
        let table = JsonTable::read(self.parameter_json(name)?);
        table.and_then(|table| self.table_rows(&table)).map_err(|error| about(name, error))
    }

    fn table_rows(&mut self, table: &JsonTable) -> Result<Resolved> {
        check_count(table.rows.len() * table.columns.len())?;
        let (alias, mut next) = (self.aliases.fresh(), 0);
        // An empty table is written as one row that is then filtered out.
        let mut rows = vec![Vec::new(); table.rows.len().max(1)];
        let mut fields = Vec::new();
        for (index, (name, type_names)) in table.columns.iter().enumerate() {
            let declared = self.named_types(type_names);
            let mut values = Vec::new();
            for cell in table.rows.iter().map(|row| row[index]) {
                if declared.is_null()
                    && cell.as_str().is_some_and(|text| text.len() == 36 && text.parse::<Uuid>().is_ok())
                {
                    return Err(unfit(format!("its column {name} holds an id with no type")));
                }
                values.push(self.json_value(cell, &declared)?);
            }
            values.push(if values.is_empty() { Value::empty(&declared) } else { Value::null() });
            let unified = Value::unify(&values.iter().collect::<Vec<_>>())?;
            rows.iter_mut().zip(&unified).for_each(|(row, value)| row.extend(value.columns()));
            fields.push(((*name).to_owned(), unified[unified.len() - 1].output(alias, &mut next, true)));
        }
        rows.iter_mut().for_each(|row| row.push(Expr::integer(1)));
        let select =
            Select::new(Vec::new(), Source::Values(rows, alias)).filtered(Expr::boolean(!table.rows.is_empty()));
        Ok(Resolved::of(select, fields))
    }
}

struct JsonTable<'j> {
    /// Names, and types as answers spell them, if given.
    columns: Vec<(&'j str, &'j str)>,
    rows: Vec<Vec<&'j Json>>,
}

impl<'j> JsonTable<'j> {
    fn read(json: &'j Json) -> Result<Self> {
        let table = match json {
            Json::Array(objects) => Self::from_objects(objects),
            _ => Self::from_answer(json),
        };
        let whole =
            |table: &Self| !table.columns.is_empty() && table.rows.iter().all(|row| row.len() == table.columns.len());
        table.filter(whole).ok_or_else(|| {
            Error::new(ErrorKind::Parameter, "it is not a table").hint(
                "A table is a list of objects with the same keys, or {\"columns\": [{\"name\", \"type\"}], \"rows\": [[…]]} \
                 as answers give it, which can also be empty.",
            )
        })
    }

    fn from_objects(objects: &'j [Json]) -> Option<Self> {
        let columns: Vec<_> = objects.first()?.as_object()?.keys().map(|name| (name.as_str(), "")).collect();
        let row = |object: &'j Json| {
            let object = object.as_object().filter(|object| object.len() == columns.len())?;
            columns.iter().map(|(name, _)| object.get(*name)).collect()
        };
        Some(Self { rows: objects.iter().map(row).collect::<Option<_>>()?, columns })
    }

    fn from_answer(json: &'j Json) -> Option<Self> {
        let column = |column: &'j Json| {
            Some((column.as_str().or_else(|| column["name"].as_str())?, column["type"].as_str().unwrap_or_default()))
        };
        let row = |row: &'j Json| Some(row.as_array()?.iter().collect());
        Some(Self {
            columns: json["columns"].as_array()?.iter().map(column).collect::<Option<_>>()?,
            rows: json["rows"].as_array()?.iter().map(row).collect::<Option<_>>()?,
        })
    }
}

fn check_count(values: usize) -> Result<()> {
    if values > MAX_PARAMETER_VALUES {
        return Err(Error::limit(format!("it has more than {MAX_PARAMETER_VALUES} values")));
    }
    Ok(())
}

pub(super) fn about(name: &str, error: Error) -> Error {
    let kind = if matches!(error.kind, ErrorKind::UnknownName | ErrorKind::Invalid) {
        ErrorKind::Parameter
    } else {
        error.kind
    };
    Error { kind, message: format!("the parameter &{name} does not fit: {}", error.message), ..error }
}
