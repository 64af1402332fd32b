//! A query's parameters as the agent takes them. 1C does not convert a parameter, so each must carry its own type.

use onegate_base::{Parameters, Problem, Reference, Result, SystemEnum, Value, parse_date, parse_id};
use onegate_metadata::{Entity, Facet, Kind, Schema, Type};
use onegate_sources::agent::wire::{self, Typed};

const FORMS: &str = "Through the agent, a reference is {\"type\": \"CatalogRef.Имя\", \"id\": \"…\"}, an enum value is \
                     {\"type\": \"EnumRef.Имя\", \"name\": \"…\"}, and a string that looks like a date or an id is \
                     {\"type\": \"String\", \"value\": \"…\"}. Tables, boundaries and points in time cannot be passed.";

/// Also gives the types of the references among them.
pub(super) fn encode(parameters: &Parameters, schema: &Schema) -> Result<(Vec<wire::Parameter>, Vec<Type>)> {
    let mut encoder = Encoder { schema, references: Vec::new() };
    let encode = |(name, value): (&str, &Value)| match encoder.value(value) {
        Ok(value) => Ok(wire::Parameter { name: name.to_owned(), value }),
        Err(cause) => Err(Problem::invalid(format!("the parameter &{name} {cause}"), FORMS)),
    };
    Ok((parameters.iter().map(encode).collect::<Result<_>>()?, encoder.references))
}

struct Encoder<'a> {
    schema: &'a Schema,
    references: Vec<Type>,
}

impl<'a> Encoder<'a> {
    fn value(&mut self, value: &Value) -> Result<wire::Value, String> {
        let plain = |type_name| typed(type_name, value.plain_text().unwrap_or_default());
        Ok(match value {
            Value::Null => wire::Value::Null,
            Value::Undefined => wire::Value::Typed(Typed { type_name: "Undefined".into(), value: None, text: None }),
            Value::Boolean(flag) => wire::Value::Boolean(*flag),
            Value::Number(_) => plain("decimal"),
            Value::Date(_) => plain("dateTime"),
            Value::Uuid(_) => plain("UUID"),
            Value::String(text) => wire::Value::String(text.clone()),
            Value::Untyped(text) => self.value(&by_its_look(text)?)?,
            Value::Reference(reference) => self.reference(reference)?,
            Value::List(items) => {
                wire::Value::List(items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?)
            }
            _ => return Err("is of a kind that the agent does not take".into()),
        })
    }

    fn reference(&mut self, Reference { type_name, id, name, .. }: &Reference) -> Result<wire::Value, String> {
        if let (Some(system), Some(name)) = (SystemEnum::parse(type_name), name) {
            let name = system.item(name).and_then(|item| item.name).ok_or(format!("is no value of {type_name}"))?;
            return Ok(typed(type_name, name));
        }
        let owner = self.owner(type_name).ok_or(format!("has the type {type_name}, which is not a reference's"))?;
        let value = match (owner.object.kind, id, name) {
            (Kind::Enum, _, Some(name)) => name.clone(),
            (Kind::Enum, Some(id), None) if id.is_nil() => String::new(),
            (Kind::Enum, Some(id), None) => {
                let declared = self.schema.children(owner).find(|declared| declared.object.uuid == *id);
                declared.ok_or(format!("is no value of {type_name}"))?.object.name.clone()
            }
            (_, id, _) => id.ok_or("lacks the string \"id\"")?.to_string(),
        };
        let reference = Type::reference(owner.object.kind, owner.object.name.clone());
        let encoded = typed(&reference, value);
        if !self.references.contains(&reference) {
            self.references.push(reference);
        }
        Ok(encoded)
    }

    /// The object of `CatalogRef.Товары` or `Справочник.Товары`.
    fn owner(&self, type_name: &str) -> Option<Entity<'a>> {
        let (head, name) = type_name.split_once('.')?;
        let kind = match Type::parse(head) {
            Type::Generated { kind, facet: Facet::Ref, .. } => kind,
            _ => Kind::parse(head)?,
        };
        if kind.is_reference() { self.schema.find(kind, name) } else { None }
    }
}

fn typed(type_name: impl ToString, value: impl ToString) -> wire::Value {
    wire::Value::Typed(Typed { type_name: type_name.to_string(), value: Some(value.to_string()), text: None })
}

/// The gateway does not compile this query, so it does not know what the text's place expects.
fn by_its_look(text: &str) -> Result<Value, &'static str> {
    match parse_date(text) {
        Some(date) => Ok(Value::Date(date)),
        None if parse_id(text).is_some() => Err("is an id with no type"),
        None if text.get(..10).and_then(parse_date).is_some() => {
            Err("is not a date in whole seconds with no time zone")
        }
        None => Ok(Value::String(text.to_owned())),
    }
}
