//! The places that hold data, as access rules and queries both name them.

use uuid::Uuid;

use crate::Standard;

/// A table, or one of its fields. Totals, slices and standard tabular sections are places of their object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// A top-level object, by its id in the [`Schema`](crate::Schema). A constant is one.
    pub object: Uuid,
    /// A declared tabular section.
    pub section: Option<Uuid>,
    pub part: PlacePart,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PlacePart {
    /// The table itself: which rows it has.
    #[default]
    Rows,
    Standard(Standard),
    /// An attribute, dimension, resource, journal column or common attribute. A constant's value has its own id.
    Declared(Uuid),
    /// The text by which 1C itself shows an item, which its code can build from any field.
    Presentation,
}

/// What a caller gets of a place, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Hidden,
    /// It may stand alone in the final select list, where it gives its substitute, and nowhere else.
    Masked,
    Open,
}

impl Place {
    /// An object's main table.
    pub fn rows(object: Uuid) -> Self {
        Self { object, section: None, part: PlacePart::Rows }
    }

    /// Another part of the same table.
    pub fn with(self, part: PlacePart) -> Self {
        Self { part, ..self }
    }
}
