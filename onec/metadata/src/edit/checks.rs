//! What the editors of all formats check alike.

use onegate_base::{Problem, Result};

use crate::{Facet, Kind, Type};

const MAX_STORED_STRING: u32 = 1024;

/// Whether 1C takes this as a name, at any length.
pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_alphabetic() || letter.is_ascii_digit() || letter == '_')
}

/// What a table can hold is less than what a form or a processor can. `top` is the kind of the top-level object.
pub(crate) fn check_fit(top: Kind, kind: Kind, types: &[Type]) -> Result<()> {
    use Kind::{
        AccountingFlag, CalculationRegister, ChartOfCharacteristicTypes, DataProcessor, DefinedType, Dimension,
        ExtDimensionAccountingFlag, FilterCriterion, InformationRegister, Report, Resource, SessionParameter,
    };
    if matches!(top, Report | DataProcessor | DefinedType | SessionParameter | FilterCriterion) {
        return Ok(());
    }
    if types.is_empty() {
        return Err(Problem::invalid("a stored field needs a type", r#"For example ["String(25)"]."#));
    }
    let is_sum = kind == Resource && top != InformationRegister && top != CalculationRegister;
    let is_flag = matches!(kind, AccountingFlag | ExtDimensionAccountingFlag);
    for member in types {
        let (cause, hint) = match member {
            Type::DefinedType(_) | Type::Characteristic(_) => continue,
            Type::Number { digits: 0, .. } => ("has no length", "Give it one, as in Number(15,2)."),
            Type::Number { .. } if !is_flag => continue,
            _ if is_sum => ("cannot be summed", "A resource of this register is a number."),
            Type::Boolean => continue,
            _ if is_flag => ("is not a flag", "Use Boolean."),
            Type::String { length: 0, fixed: true } => ("has no length", "Give it one, as in String(9,fixed)."),
            Type::String { length: 0, .. } if kind == Dimension => {
                ("has no length", "A dimension needs one: String(50).")
            }
            Type::String { length: 0, .. } | Type::ValueStorage
                if types.len() > 1 && top != ChartOfCharacteristicTypes =>
            {
                ("cannot be one of several in a table", "Use it alone, or give a string a length.")
            }
            Type::String { length, .. } if *length > MAX_STORED_STRING => {
                ("is longer than a table allows", "Use at most 1024, or String for any length.")
            }
            Type::ValueStorage if kind == Dimension => ("cannot be a dimension", "Make it a resource."),
            Type::String { .. } | Type::Date(_) | Type::ValueStorage | Type::Uuid | Type::AnyRef => continue,
            Type::Generated { facet: Facet::Ref | Facet::RoutePointRef, .. } => continue,
            _ => ("cannot be stored in a table", "Use a simple type, a reference, or ValueStorage."),
        };
        return Err(Problem::invalid(format!("the type {member:#} {cause}"), hint));
    }
    Ok(())
}
