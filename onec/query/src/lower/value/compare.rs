//! Comparisons of values, column by column, so that the platform's indexes apply.

use onegate_sql::{Comparison, Expr, Ty};

use super::{Part, SqlValue};
use crate::Result;
use crate::types::Tag;

impl SqlValue {
    /// The columns that decide whether two values are equal.
    pub fn deciding_parts(&self, other: &Self) -> Result<Vec<Part>> {
        let all = self.types.comparable(&other.types)?;
        let shared = |tag: Tag| self.types.has(tag) && other.types.has(tag);
        let decides = |part: &Part| match part {
            _ if !all.is_plain() => true,
            Part::Tag => true,
            Part::TypeNumber => shared(Tag::Reference),
            _ => all.tags().any(|tag| tag.member() == Some(*part) && shared(tag)),
        };
        let mut parts: Vec<Part> = all.parts().into_iter().filter(decides).collect();
        // Without a stored tag, the type number tells Undefined from a reference.
        let tagless = |value: &Self| value.stored(Part::Tag).is_none() && value.types.has(Tag::Reference);
        if tagless(self) && tagless(other) && parts.contains(&Part::TypeNumber) {
            parts.retain(|part| *part != Part::Tag);
        }
        Ok(parts)
    }

    /// The pairs of columns that are all equal exactly when the values are.
    pub fn pairs(&self, other: &Self) -> Result<Vec<(Expr, Expr)>> {
        if self.types.is_null() || other.types.is_null() {
            return Ok(vec![(Expr::null(Ty::Bool), Expr::null(Ty::Bool))]);
        }
        Ok(self.deciding_parts(other)?.into_iter().map(|part| (self.part(part), other.part(part))).collect())
    }

    pub fn equals(&self, other: &Self) -> Result<Expr> {
        Ok(Expr::and(self.pairs(other)?.into_iter().map(|(left, right)| left.equals(right))))
    }

    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<Expr> {
        Ok(match comparison {
            Comparison::Equal => self.equals(other)?,
            Comparison::NotEqual => self.equals(other)?.not(),
            _ => lexicographic(comparison, &self.pairs(other)?),
        })
    }

    /// Items that differ only in their last column share one `IN`.
    pub fn in_list(&self, items: &[Self]) -> Result<Expr> {
        let mut groups: Vec<(Expr, Expr, Vec<Expr>)> = Vec::new();
        for item in items {
            let mut pairs = self.pairs(item)?;
            let Some((column, last)) = pairs.pop() else { continue };
            let guard = Expr::and(pairs.into_iter().map(|(left, right)| left.equals(right)));
            match groups.iter_mut().find(|(each, tested, _)| *each == guard && *tested == column) {
                Some((.., members)) => members.push(last),
                None => groups.push((guard, column, vec![last])),
            }
        }
        Ok(Expr::or(groups.into_iter().map(|(guard, column, members)| Expr::and([guard, column.in_list(members)]))))
    }
}

/// Orders rows of columns. The first column also stands alone, where an index can use it.
pub(crate) fn lexicographic(comparison: Comparison, pairs: &[(Expr, Expr)]) -> Expr {
    let (strict, weak) = match comparison {
        Comparison::Less | Comparison::LessOrEqual => (Comparison::Less, Comparison::LessOrEqual),
        _ => (Comparison::Greater, Comparison::GreaterOrEqual),
    };
    match pairs {
        [] => Expr::boolean(comparison == weak),
        [(left, right)] => Expr::compare(comparison, left.clone(), right.clone()),
        [(left, right), rest @ ..] => {
            let first = |comparison| Expr::compare(comparison, left.clone(), right.clone());
            Expr::and([first(weak), Expr::or([first(strict), lexicographic(comparison, rest)])])
        }
    }
}
