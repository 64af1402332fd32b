//! МИНИМУМ, МАКСИМУМ and КОЛИЧЕСТВО over values of several columns.

use onegate_sql::functions::{JOIN_BYTES, SLICE_BYTES};
use onegate_sql::{Aggregate, Expr, Ty};

use super::{Part, SqlValue};
use crate::types::{Special, Tag};
use crate::{Error, Result};

impl SqlValue {
    /// The value of one kind as a single column that sorts as the value does; NULL for the other kinds.
    fn packed(&self, tag: Tag) -> Expr {
        let whole = match (tag, self.stored(Part::TypeNumber)) {
            (Tag::Reference, Some(number)) => JOIN_BYTES.call([number.clone(), self.part(Part::Reference)], Ty::Binary),
            _ => self.part(tag.member().unwrap_or(Part::Tag)),
        };
        if self.stored(Part::Tag).is_some() { whole.only_if(self.holds(tag)) } else { whole }
    }

    fn type_as_bytes(&self) -> Expr {
        JOIN_BYTES.call(self.columns(), Ty::Binary)
    }

    /// `function` is [`Aggregate::Min`] or [`Aggregate::Max`].
    pub fn extreme(&self, function: Aggregate) -> Result<Self> {
        let slice = |bytes: Expr, from, length| {
            SLICE_BYTES.call([bytes, Expr::integer(from), Expr::integer(length)], Ty::Binary)
        };
        if self.types.is(Special::Type) {
            let best = self.type_as_bytes().aggregated(function);
            return Ok(Self::of_type(slice(best.clone(), 1, 1), slice(best, 2, 4)));
        }
        if !self.types.is_plain() {
            return Err(Error::unsupported(
                "МИНИМУМ or МАКСИМУМ of a point in time, a value storage or a presentation",
            ));
        }
        let best_tag = self.stored(Part::Tag).map(|tag| tag.aggregated(function));
        let column = |part: Part| {
            let tag = Tag::ALL.into_iter().find(|tag| tag.member() == Some(part)).unwrap_or(Tag::Reference);
            let best = self.packed(tag).aggregated(function);
            let best = match (part, self.stored(Part::TypeNumber)) {
                (Part::TypeNumber, _) => slice(best, 1, 4),
                (Part::Reference, Some(_)) => slice(best, 5, 16),
                _ => best,
            };
            match &best_tag {
                Some(best_tag) if part == Part::Tag => best_tag.clone(),
                Some(best_tag) => {
                    Expr::case([(best_tag.equals(tag.literal()), best)], part.zero().only_if(best_tag.is_null().not()))
                }
                None => best,
            }
        };
        Ok(Self { parts: self.layout().into_iter().map(|part| (part, column(part))).collect(), ..self.clone() })
    }

    pub fn count(&self, distinct: bool) -> Result<Expr> {
        let count = |column: Expr| Expr::aggregate(Aggregate::Count, distinct, vec![column]);
        Ok(match self.columns().next() {
            None => Expr::integer(0),
            Some(first) if !distinct => count(first),
            Some(_) if self.types.is(Special::Type) => count(self.type_as_bytes()),
            Some(_) if !self.types.is_plain() => {
                return Err(Error::unsupported("counting distinct points in time, value storages or presentations"));
            }
            Some(_) if self.stored(Part::Tag).is_none() => {
                count(self.packed(self.types.tags().last().unwrap_or(Tag::Reference)))
            }
            Some(_) => {
                let counts = self.types.tags().map(|tag| count(self.packed(tag)));
                counts.reduce(|total, each| total.plus(each)).unwrap_or_else(|| Expr::integer(0))
            }
        })
    }
}
