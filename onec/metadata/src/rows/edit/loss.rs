//! What an apply would delete if a descriptor were replaced.

use std::mem::discriminant;

use crate::{Choice, DateParts, Link, Object, Property, Type};

/// Why applying `after` over the `running` object would delete data; `None` if it would not. What `before`, the saved
/// descriptor, would delete already is someone else's decision.
pub fn data_loss(running: &Object, before: &Object, after: &Object) -> Option<String> {
    if !running.kind.is_reference() && !running.kind.is_register() {
        return None;
    }
    further_loss(running, before, after)
}

/// The first thing that `after` holds less of than both the others do.
fn further_loss(running: &Object, before: &Object, after: &Object) -> Option<String> {
    use Property::*;
    let name = &running.name;
    let is_lost = |old: &Type| !after.types.0.iter().any(|new| holds(new, old));
    let is_alike = |one: &Type, other: &Type| match one {
        Type::String { .. } | Type::Number { .. } | Type::Date(_) => discriminant(one) == discriminant(other),
        _ => one == other,
    };
    let is_newly_lost = |old: &Type| before.types.0.iter().any(|saved| is_alike(saved, old) && is_lost(saved));
    if let Some(lost) = running.types.0.iter().find(|&old| is_lost(old) && is_newly_lost(old)) {
        let lost = if matches!(lost, Type::Unknown(_)) { "one of its types".to_owned() } else { format!("{lost:#}") };
        return Some(format!("`{name}` would no longer hold every value of {lost}"));
    }
    let holds_less = |old: &Object, property: Property| match property {
        CodeLength | DescriptionLength | NumberLength => after.number(property) < old.number(property),
        Hierarchical => old.flag(Hierarchical) && !after.flag(Hierarchical),
        HierarchyType => old.flag(Hierarchical) && after.property(HierarchyType) != old.property(HierarchyType),
        Owners | RegisterRecords => {
            let is_dropped =
                |link: &Link| running.links(property).contains(link) && !after.links(property).contains(link);
            old.links(property).iter().any(is_dropped)
        }
        Use => after.property(Use) != old.property(Use) && !after.is(Use, Choice::ForFolderAndItem),
        _ => after.property(property) != old.property(property),
    };
    let properties = [
        CodeLength,
        DescriptionLength,
        NumberLength,
        CodeType,
        NumberType,
        Hierarchical,
        HierarchyType,
        Owners,
        RegisterRecords,
        Use,
    ];
    if let Some(property) = properties.into_iter().find(|it| holds_less(running, *it) && holds_less(before, *it)) {
        return Some(format!("the new {} of `{name}` holds less", property.name()));
    }
    running.children.iter().filter(|child| child.kind != crate::Kind::Command).find_map(|child| {
        let saved = before.children.iter().find(|each| each.uuid == child.uuid)?;
        match after.children.iter().find(|each| each.uuid == child.uuid) {
            Some(kept) => further_loss(child, saved, kept),
            None => Some(format!("`{}` would be gone", child.name)),
        }
    })
}

/// Whether every value of `old` is one of `new`.
fn holds(new: &Type, old: &Type) -> bool {
    match (new, old) {
        (Type::String { length, .. }, Type::String { length: was, .. }) => *length == 0 || (*was != 0 && length >= was),
        (
            Type::Number { digits, fraction, non_negative },
            Type::Number { digits: had, fraction: had_fraction, non_negative: was_non_negative },
        ) => {
            fraction >= had_fraction
                && digits.saturating_sub(*fraction) >= had.saturating_sub(*had_fraction)
                && (*was_non_negative || !non_negative)
        }
        (Type::Date(DateParts::DateTime), Type::Date(_)) => true,
        _ => new == old,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Uuid};

    #[test]
    fn a_saved_loss_does_not_excuse_a_greater_one() {
        let catalog = |length: u32| {
            let mut field = Object::new(Kind::Attribute, Uuid::max(), "А");
            field.types = [Type::string(length)].into_iter().collect();
            Object { children: vec![field], ..Object::new(Kind::Catalog, Uuid::nil(), "Б") }
        };
        let loses = |after: u32| data_loss(&catalog(100), &catalog(90), &catalog(after)).is_some();
        assert_eq!([1, 90, 95].map(loses), [true, false, false]);
    }
}
