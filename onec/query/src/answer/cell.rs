//! A decoded value of an answer.

use std::collections::HashMap;
use std::sync::Arc;

use bigdecimal::{BigDecimal, ToPrimitive};
use chrono::NaiveDateTime;
use onegate_sql::embedded::text::Collated;
use onegate_sql::{Calendar, Datum};

use crate::Access;
use crate::lower::value::{Part, SqlValue};
use crate::types::{Special, SystemEnum, Tag};

/// A reference as tables hold it.
pub(super) type Id = [u8; 16];

/// Cells compare as values do in a query.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cell {
    Null,
    Undefined,
    Boolean(bool),
    Number(BigDecimal),
    Date(NaiveDateTime),
    Text(Collated),
    Uuid(Id),
    Reference(u32, Id),
    /// No tag is the type of NULL.
    Type(Option<Tag>, u32),
    PointInTime(NaiveDateTime, u32, Id),
    /// Its size in bytes.
    Storage(u64),
    System(SystemEnum, usize),
    Presentation(Box<Cell>),
    Table(Arc<[String]>, Arc<[Vec<Cell>]>),
}

impl Cell {
    /// Takes the columns of `shape` from `row`. `None` means that they hold no value of its types.
    pub fn decode(shape: &SqlValue, row: &mut impl Iterator<Item = Datum>, calendar: Calendar) -> Option<Self> {
        let mut parts: [Datum; Part::ALL.len()] = std::array::from_fn(|_| Datum::Null);
        for part in shape.layout() {
            parts[part as usize] = row.next()?;
        }
        if parts.iter().all(|part| *part == Datum::Null) {
            return Some(Self::Null);
        }
        let types = &shape.types;
        let stored_number = parts[Part::TypeNumber as usize].bytes().try_into().ok().map(u32::from_be_bytes);
        let number = stored_number.or(types.targets.first().copied()).unwrap_or(0);
        let tag = match parts[Part::Tag as usize].bytes() {
            [] => types.tags().last(),
            stored => Tag::ALL.into_iter().find(|tag| stored == [*tag as u8]),
        };
        if types.is(Special::Type) {
            return Some(Self::Type(tag, number));
        }
        let mut take = |part: Part| std::mem::replace(&mut parts[part as usize], Datum::Null);
        let cell = match (tag?, tag?.member().map_or(Datum::Null, &mut take), types.special) {
            (Tag::Undefined, ..) => Self::Undefined,
            (Tag::Reference, id, Some(Special::PointInTime)) => match take(Part::Date) {
                Datum::Date(date) => Self::PointInTime(calendar.shown(date), number, id.bytes().try_into().ok()?),
                _ => return None,
            },
            (Tag::Reference, ..) if number == 0 => Self::Undefined,
            (Tag::Reference, id, _) => Self::Reference(number, id.bytes().try_into().ok()?),
            (_, Datum::Number(version), Some(Special::Version)) => Self::Text(Collated(version.to_plain_string())),
            (_, version, Some(Special::Version)) => Self::Text(Collated(hex::encode(version.bytes()))),
            (Tag::Uuid, id, _) => Self::Uuid(id.bytes().try_into().ok()?),
            (Tag::Boolean, flag, _) => Self::Boolean(flag.is_true()),
            (Tag::Number, Datum::Number(size), Some(Special::Storage)) => Self::Storage(size.to_u64()?),
            (Tag::Number, Datum::Number(index), Some(Special::System(system))) => {
                Self::System(system, index.to_usize().filter(|index| *index < system.values().len())?)
            }
            (Tag::Number, Datum::Number(number), _) => Self::Number(number),
            (Tag::Date, Datum::Date(date), _) => Self::Date(calendar.shown(date)),
            (Tag::String, Datum::Text(text), _) => Self::Text(Collated(text)),
            _ => return None,
        };
        Some(if types.is(Special::Presentation) { Self::Presentation(Box::new(cell)) } else { cell })
    }

    pub fn masked(self, access: &dyn Access) -> Self {
        match self.value(&HashMap::new()).masked(|text| access.substitute(text)) {
            onegate_base::Value::String(substitute) => Self::Text(Collated(substitute)),
            _ => self,
        }
    }

    pub fn reference(&self) -> Option<(u32, Id)> {
        match self {
            Self::Reference(number, id) | Self::PointInTime(_, number, id) => Some((*number, *id)),
            Self::Presentation(inner) => inner.reference(),
            _ => None,
        }
    }
}
