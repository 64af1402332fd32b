//! ЗНАЧЕНИЕ, ТИП and the names of types.

use onegate_base::{LooseName, find_named};
use onegate_metadata::{Kind, Standard, Uuid};

use super::Resolver;
use super::stored::stored_id;
use crate::schema::{Entity, Schema, Section};
use crate::sql::{Datum, Expr};
use crate::syntax::ast::{Name, dotted};
use crate::syntax::words::{Primitive, same};
use crate::value::{Part, Special, SystemEnum, Tag, Value, type_number};
use crate::{Error, Result};

impl Primitive {
    pub(super) fn tag(self) -> Tag {
        match self {
            Self::Boolean => Tag::Boolean,
            Self::Number => Tag::Number,
            Self::String => Tag::String,
            Self::Date => Tag::Date,
        }
    }
}

fn is_any(names: &[&str; 2], name: &str) -> bool {
    names.iter().any(|each| same(each, name))
}

pub(super) fn system_value(system: SystemEnum, name: &str) -> Result<Value> {
    let index = system.values().iter().position(|names| is_any(names, name)).ok_or_else(|| {
        Error::unknown(format!("{} has no value {name}", system.names()[0]), name, system.values().as_flattened())
    })?;
    Ok(Value::scalar(Expr::integer(index as i64)).special(Special::System(system)))
}

impl<'a> Resolver<'a, '_> {
    /// The type number of `Справочник.Товары`.
    pub(super) fn reference_type(&self, path: &[Name]) -> Result<u32> {
        match path {
            [kind, name] => self.schema.reference_number(self.schema.entity(Schema::kind(kind)?, name)?),
            _ => Err(Error::invalid(format!("{} is not a type", dotted(path)))
                .hint("A type is БУЛЕВО, ЧИСЛО, СТРОКА, ДАТА or a table such as Справочник.Товары.")),
        }
    }

    pub(super) fn type_literal(&self, path: &[Name]) -> Result<Value> {
        Ok(match path {
            [name] if let Some(primitive) = Primitive::parse(&name.text) => {
                Value::of_type(primitive.tag().literal(), type_number(0))
            }
            _ => Value::of_type(Tag::Reference.literal(), type_number(self.reference_type(path)?)),
        })
    }

    pub(super) fn predefined_value(&mut self, path: &[Name]) -> Result<Value> {
        match path {
            [system, name] if Kind::parse(&system.text).is_none() => {
                let system = SystemEnum::ALL.into_iter().find(|each| is_any(&each.names(), &system.text));
                system_value(
                    system.ok_or_else(|| Error::unsupported(format_args!("ЗНАЧЕНИЕ({})", dotted(path))))?,
                    &name.text,
                )
                .map_err(|error| error.at(name.at))
            }
            [kind, object, name] => {
                let entity = self.schema.entity(Schema::kind(kind)?, object)?;
                let number = self.schema.reference_number(entity)?;
                let id = match entity.object.kind {
                    _ if is_any(&["ПустаяСсылка", "EmptyRef"], &name.text) => Ok(Part::Reference.zero()),
                    Kind::Enum => self.enum_value(entity, &name.text).map(|uuid| Expr::literal(stored_id(uuid))),
                    _ => self.predefined_item(entity, &name.text),
                };
                Ok(Value::reference(number, id.map_err(|error| error.at(name.at))?))
            }
            [_, _, _, _] => Err(Error::unsupported("ЗНАЧЕНИЕ of a route point")),
            _ => Err(Error::invalid(
                "ЗНАЧЕНИЕ takes a name such as Перечисление.Статусы.Новый or Справочник.Товары.ПустаяСсылка",
            )),
        }
    }

    pub(super) fn enum_value(&self, entity: Entity<'a>, name: &str) -> Result<Uuid> {
        let values: Vec<_> =
            self.schema.children(entity, Kind::EnumValue).into_iter().map(|value| value.object).collect();
        let found = find_named(values.iter().copied(), name, |value| &value.name);
        found.map(|value| value.uuid).ok_or_else(|| {
            Error::unknown(
                format!("{} has no value {name}", entity.title()),
                name,
                values.iter().map(|value| &value.name),
            )
        })
    }

    /// The reference of a predefined item differs from base to base, so it is read from the table.
    fn predefined_item(&mut self, entity: Entity<'a>, name: &str) -> Result<Expr> {
        let items =
            if entity.object.kind.has_predefined_items() { self.predefined_items(entity)? } else { Some([].into()) };
        let items = items
            .ok_or_else(|| Error::unsupported(format_args!("reading the predefined items of {}", entity.title())))?;
        let (_, uuid) = items
            .iter()
            .find(|(each, _)| same(each, name))
            .or_else(|| items.iter().find(|(each, _)| LooseName::same(each, name)))
            .ok_or_else(|| {
                let known = items.iter().map(|(name, _)| name.as_str()).chain(["ПустаяСсылка", "EmptyRef"]);
                Error::unknown(format!("{} has no predefined item {name}", entity.title()), name, known)
            })?;
        if self.is_checking() {
            return Ok(Part::Reference.zero());
        }
        let stored = self.schema.table(entity, Section::Main)?;
        let rows = self.probe(|this| {
            let opened = this.open(&stored)?;
            let predefined = this.predefined_id(&stored, opened.alias, false)?;
            let id = this.standard(&stored, Standard::Ref, opened.alias)?.part(Part::Reference);
            let declared = predefined.in_list(items.iter().map(|(_, uuid)| Expr::literal(stored_id(*uuid))).collect());
            Ok(opened.select(vec![predefined, id]).filtered(declared).into())
        })?;
        let wanted = stored_id(*uuid);
        let ids: Vec<&Datum> =
            rows.iter().filter(|row| row.first() == Some(&wanted)).filter_map(|row| row.get(1)).collect();
        match ids[..] {
            [id] => Ok(Expr::literal(id.clone())),
            _ => Err(Error::invalid(format!(
                "the base has {} rows for the predefined item {}.{name}, not one",
                ids.len(),
                entity.title()
            ))),
        }
    }
}
