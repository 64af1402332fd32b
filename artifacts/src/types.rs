//! The types of a parameter: checked against the configuration, and written as a type description.

use onegate_base::{Problem, Result};
use onegate_metadata::{DateParts, Facet, Kind, Type};
use onegate_snapshots::LayerChoice;

use crate::xml::{CURRENT_CONFIG, Element, element, leaf};
use crate::{Draft, Parameter, error};

const PERIOD: &str = "StandardPeriod";
const MAX_DIGITS: u8 = 32;
const MAX_STRING_LENGTH: u32 = 1024;

pub(super) fn is_period(types: &[Type]) -> bool {
    matches!(types, [Type::Platform(name)] if name == PERIOD)
}

impl Draft<'_> {
    /// With names as the configuration spells them, and defined types expanded.
    pub(super) fn types_of(&mut self, parameter: &Parameter) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        for text in &parameter.types {
            types.extend(self.resolve_type(text.trim())?);
        }
        let mut seen = std::collections::HashSet::new();
        types.retain(|each| seen.insert(each.clone()));
        let mut names = std::collections::HashSet::new();
        let is_mixed = types.len() > 1 && types.iter().any(|each| matches!(each, Type::Platform(_)));
        if types.is_empty() || is_mixed || !types.iter().all(|each| names.insert(xml_name(each))) {
            let hint = "Give at least one type, at most one each of String, Number and Date, and StandardPeriod alone.";
            return Err(Problem::invalid(format!("the `types` of `{}` do not go together", parameter.name), hint));
        }
        self.needs_configuration |= types.iter().any(|each| each.object().is_some());
        Ok(types)
    }

    fn resolve_type(&self, text: &str) -> Result<Vec<Type>> {
        let parsed = Type::parse(text);
        let resolved = match parsed.object() {
            Some((kind, name)) => {
                let schema = self.snapshot.schema(LayerChoice::Working);
                let entity = schema.find(kind, name).ok_or_else(|| {
                    error::not_found(
                        format!("there is no {kind} `{name}` for the type {text}"),
                        &schema.nearest(kind, name),
                    )
                })?;
                match parsed {
                    Type::Generated { facet, .. } => vec![Type::generated(kind, facet, &entity.object.name)],
                    _ => schema.types(entity),
                }
            }
            None => vec![parsed],
        };
        if resolved.iter().all(is_writable) {
            return Ok(resolved);
        }
        let hint = format!(
            "Use Boolean, String or String(1…{MAX_STRING_LENGTH}), Number(15,2) with up to {MAX_DIGITS} digits, Date, \
             Time, DateTime, UUID, {PERIOD}, or a reference such as CatalogRef.Товары."
        );
        Err(Problem::invalid(format!("`{text}` cannot be the type of a parameter"), hint))
    }
}

fn is_writable(each: &Type) -> bool {
    match each {
        Type::Boolean | Type::Date(_) | Type::Uuid => true,
        Type::String { length, .. } => *length <= MAX_STRING_LENGTH,
        Type::Number { digits, fraction, .. } => *digits <= MAX_DIGITS && fraction <= digits,
        Type::Generated { kind, facet: Facet::Ref, name: Some(_) } => kind.is_reference() || *kind == Kind::Enum,
        Type::Platform(name) => name == PERIOD,
        _ => false,
    }
}

pub(super) fn xml_name(each: &Type) -> String {
    match each {
        Type::Boolean => "xs:boolean".into(),
        Type::String { .. } => "xs:string".into(),
        Type::Number { .. } => "xs:decimal".into(),
        Type::Date(_) => "xs:dateTime".into(),
        Type::Generated { .. } => format!("cfg:{each}"),
        _ => format!("v8:{each}"),
    }
}

/// The description of an attribute's types.
pub(super) fn description(types: &[Type]) -> Element {
    element("Type").with(types.iter().map(|each| leaf("v8:Type", xml_name(each)))).with(qualifiers(types))
}

/// The same in a composition schema, where each reference declares its own namespace.
pub(super) fn value_type(types: &[Type]) -> Element {
    let member = |each: &Type| match each {
        Type::Generated { .. } => leaf("v8:Type", format!("d4p1:{each}")).attribute("xmlns:d4p1", CURRENT_CONFIG),
        _ => leaf("v8:Type", xml_name(each)),
    };
    element("valueType").with(types.iter().map(member)).with(qualifiers(types))
}

/// In the order that the platform's schema wants.
fn qualifiers(types: &[Type]) -> impl Iterator<Item = Element> {
    let mut ordered = [None, None, None];
    for each in types {
        match each {
            Type::Number { digits, fraction, non_negative } => {
                let sign = leaf("v8:AllowedSign", if *non_negative { "Nonnegative" } else { "Any" });
                let parts = [leaf("v8:Digits", digits), leaf("v8:FractionDigits", fraction), sign];
                ordered[0] = Some(element("v8:NumberQualifiers").with(parts));
            }
            Type::String { length, fixed } => {
                let parts =
                    [leaf("v8:Length", length), leaf("v8:AllowedLength", if *fixed { "Fixed" } else { "Variable" })];
                ordered[1] = Some(element("v8:StringQualifiers").with(parts));
            }
            Type::Date(parts) => {
                let parts = match parts {
                    DateParts::Date => "Date",
                    DateParts::Time => "Time",
                    DateParts::DateTime => "DateTime",
                };
                ordered[2] = Some(element("v8:DateQualifiers").with([leaf("v8:DateFractions", parts)]));
            }
            _ => {}
        }
    }
    ordered.into_iter().flatten()
}
