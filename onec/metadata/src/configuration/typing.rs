//! Gives declared types their names.

use foldhash::HashSet;

use super::Configuration;
use crate::{DeclaredTypes, Object, Type};

impl Configuration {
    /// The types in declared order. Ids resolve in this set first, then in the main configuration.
    pub fn types(&self, declared: &DeclaredTypes) -> Vec<Type> {
        declared.0.iter().map(|each| self.named(each)).collect()
    }

    /// Like `types`, with each defined type and characteristic replaced by what it stands for.
    pub fn expanded_types(&self, declared: &DeclaredTypes) -> Vec<Type> {
        let mut pending = self.types(declared);
        pending.reverse();
        let (mut seen, mut expanded) = (HashSet::default(), Vec::new());
        while let Some(each) = pending.pop() {
            if !seen.insert(each.clone()) {
                continue;
            }
            match each.object() {
                // An extension adds to the types of a defined type that it adopts.
                Some((kind, name)) if matches!(each, Type::DefinedType(_) | Type::Characteristic(_)) => {
                    for set in [Some(self), self.main()].into_iter().flatten() {
                        let members = set.object(kind, name).map(|object| set.types(&object.types));
                        pending.extend(members.into_iter().flatten().rev());
                    }
                }
                _ => expanded.push(each),
            }
        }
        expanded
    }

    /// The object that generates a type, in this set or else in the main configuration.
    pub fn object_of_type(&self, generated: &Type) -> Option<&Object> {
        let (kind, name) = generated.object()?;
        self.object(kind, name).or_else(|| self.main()?.object(kind, name))
    }

    fn named(&self, declared: &Type) -> Type {
        let Type::Unknown(id) = declared else { return declared.clone() };
        match (self.by_type_id.get(id), self.main()) {
            (Some((index, facet)), _) => {
                let object = &self.entries[*index].object;
                Type::generated(object.kind, *facet, &object.name)
            }
            (None, Some(main)) => main.named(declared),
            (None, None) => declared.clone(),
        }
    }
}
