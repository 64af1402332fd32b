//! The SQL columns that a value of each kind takes.

use onegate_sql::{Datum, EMPTY_DATE, Expr, Ty};

use crate::types::{Special, Tag, TypeSet};

/// Types whose references are named by their numbers in the base.
pub(crate) type StoredTypes = TypeSet<u32>;

impl Tag {
    pub(crate) fn literal(self) -> Expr {
        Expr::binary([self as u8])
    }

    /// The column that holds a value of this kind.
    pub(crate) fn member(self) -> Option<Part> {
        Some(match self {
            Self::Undefined => return None,
            Self::Boolean => Part::Boolean,
            Self::Number => Part::Number,
            Self::Date => Part::Date,
            Self::String => Part::String,
            Self::Uuid => Part::Uuid,
            Self::Reference => Part::Reference,
        })
    }
}

/// One SQL column of a value, in the order in which values are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Tag,
    Boolean,
    Number,
    Date,
    String,
    Uuid,
    TypeNumber,
    Reference,
}

impl Part {
    pub const ALL: [Self; 8] = [
        Self::Tag,
        Self::Boolean,
        Self::Number,
        Self::Date,
        Self::String,
        Self::Uuid,
        Self::TypeNumber,
        Self::Reference,
    ];

    /// What the column holds while the value is of another type.
    pub fn zero(self) -> Expr {
        match self {
            Self::Tag => Tag::Undefined.literal(),
            Self::Boolean => Expr::boolean(false),
            Self::Number => Expr::integer(0),
            Self::Date => Expr::literal(Datum::Date(EMPTY_DATE)),
            Self::String => Expr::text(""),
            Self::TypeNumber => type_number(0),
            Self::Uuid | Self::Reference => Expr::binary([0; 16]),
        }
    }

    pub fn ty(self) -> Ty {
        self.zero().ty
    }
}

pub(crate) fn type_number(number: u32) -> Expr {
    Expr::binary(number.to_be_bytes())
}

impl StoredTypes {
    /// The columns that it takes to hold any of its values.
    pub(crate) fn parts(&self) -> Vec<Part> {
        match self.special {
            Some(Special::Type) => return vec![Part::Tag, Part::TypeNumber],
            Some(Special::PointInTime) => return vec![Part::Date, Part::TypeNumber, Part::Reference],
            _ => {}
        }
        let needed = |part: &Part| match part {
            Part::Tag => self.tags().count() > 1 || self.has(Tag::Undefined),
            Part::TypeNumber => self.has(Tag::Reference) && self.targets.len() != 1,
            _ => self.tags().any(|tag| tag.member() == Some(*part)),
        };
        Part::ALL.into_iter().filter(needed).collect()
    }
}
