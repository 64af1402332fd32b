//! The set of 1C types that an expression can have, and what each set allows.

use std::rc::Rc;

pub use onegate_base::SystemEnum;
use onegate_base::type_list;

use crate::tables::Target;
use crate::{Error, Result};

/// The kind of a value, as the `_TYPE` column of a composite one holds it. Values sort by it first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tag {
    Undefined = 1,
    Boolean = 2,
    Number = 3,
    Date = 4,
    String = 5,
    Uuid = 6,
    Reference = 8,
}

impl Tag {
    pub const ALL: [Self; 7] =
        [Self::Undefined, Self::Boolean, Self::Number, Self::Date, Self::String, Self::Uuid, Self::Reference];

    pub fn name(self) -> &'static str {
        match self {
            Self::Undefined => "Undefined",
            Self::Boolean => "Boolean",
            Self::Number => "Number",
            Self::Date => "DateTime",
            Self::String => "String",
            Self::Uuid => "UUID",
            Self::Reference => "AnyRef",
        }
    }
}

/// A meaning of a value other than the plain one of its kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    /// Not all its types are known, so no use of it is a mistake: a parameter with no value, a field of a table that
    /// was made elsewhere, or what follows an error.
    Unknown,
    /// The result of ТИПЗНАЧЕНИЯ.
    Type,
    /// A date and a reference.
    PointInTime,
    /// A value storage, of which only the size is read.
    Storage,
    /// ВерсияДанных, which every database stores in its own way.
    Version,
    /// The value becomes text after the query has run.
    Presentation,
    System(SystemEnum),
}

/// No types at all is NULL. `R` names a reference type: a [`Target`] in the bound tree, and its number in a base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeSet<R> {
    tags: u16,
    /// Its reference types, in ascending order.
    pub targets: Rc<[R]>,
    pub special: Option<Special>,
}

/// The types of a bound expression.
pub type Types<'a> = TypeSet<Target<'a>>;

impl<R> Default for TypeSet<R> {
    fn default() -> Self {
        Self { tags: 0, targets: Rc::default(), special: None }
    }
}

impl<R: Copy + Ord> TypeSet<R> {
    pub fn of(tag: Tag) -> Self {
        Self::default().with(tag)
    }

    pub fn unknown() -> Self {
        Self::default().special(Special::Unknown)
    }

    pub fn references(targets: impl IntoIterator<Item = R>) -> Self {
        let mut targets: Vec<R> = targets.into_iter().collect();
        targets.sort_unstable();
        targets.dedup();
        Self { tags: 0, targets: targets.into(), special: None }.with(Tag::Reference)
    }

    /// The same types, with references named in another way.
    pub fn map<S: Copy + Ord>(&self, name: impl Fn(R) -> Option<S>) -> TypeSet<S> {
        let targets = TypeSet::references(self.targets.iter().copied().filter_map(name)).targets;
        TypeSet { tags: self.tags, targets, special: self.special }
    }

    pub fn with(mut self, tag: Tag) -> Self {
        self.tags |= 1 << tag as u8;
        self
    }

    pub fn special(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.tags & (1 << tag as u8) != 0
    }

    pub fn tags(&self) -> impl Iterator<Item = Tag> {
        Tag::ALL.into_iter().filter(|tag| self.has(*tag))
    }

    pub fn is(&self, special: Special) -> bool {
        self.special == Some(special)
    }

    pub fn is_unknown(&self) -> bool {
        self.is(Special::Unknown)
    }

    pub fn is_null(&self) -> bool {
        self.tags == 0 && self.special.is_none()
    }

    /// Whether its kinds mean what they say.
    pub fn is_plain(&self) -> bool {
        matches!(self.special, None | Some(Special::System(_)))
    }

    pub fn is_only(&self, tag: Tag) -> bool {
        self.tags == 1 << tag as u8 && self.is_plain()
    }

    /// Whether it is of this kind in some rows, and of another in others.
    pub fn is_sometimes(&self, tag: Tag) -> bool {
        self.has(tag) && self.is_plain() && !self.is_only(tag)
    }

    pub fn can_point_to(&self, target: R) -> bool {
        self.targets.binary_search(&target).is_ok()
    }

    /// Whether some value is of both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let shared_target = || self.targets.iter().any(|target| other.can_point_to(*target));
        self.tags().any(|tag| other.has(tag) && (tag != Tag::Reference || shared_target()))
    }

    /// `None` when one column cannot hold both.
    pub fn union(&self, other: &Self) -> Option<Self> {
        self.special_with(other).map(|_| Self::any_of([self, other]))
    }

    /// The meaning of a column that holds both, if one can.
    fn special_with(&self, other: &Self) -> Option<Option<Special>> {
        let shows_as_text =
            |types: &Self| types.is_plain() && types.tags().all(|tag| matches!(tag, Tag::String | Tag::Undefined));
        let special = match (self.special, other.special) {
            (a, b) if a == b => a,
            (Some(Special::Unknown), _) | (_, Some(Special::Unknown)) => Some(Special::Unknown),
            (special, _) if other.is_null() => special,
            (_, special) if self.is_null() => special,
            (special @ Some(Special::Presentation), _) if shows_as_text(other) => special,
            (_, special @ Some(Special::Presentation)) if shows_as_text(self) => special,
            (special @ Some(Special::System(_) | Special::Storage), None) if !other.has(Tag::Number) => special,
            (None, special @ Some(Special::System(_) | Special::Storage)) if !self.has(Tag::Number) => special,
            _ if self.is_plain() && other.is_plain() => None,
            _ => return None,
        };
        Some(special)
    }

    /// What holds the values of all. It is unknown if no one column can.
    pub fn any_of<'t>(all: impl IntoIterator<Item = &'t Self>) -> Self
    where
        R: 't,
    {
        let (mut any, mut more) = (Self::default(), Vec::new());
        for each in all {
            any.special = any.special_with(each).unwrap_or(Some(Special::Unknown));
            any.tags |= each.tags;
            if any.targets.is_empty() {
                any.targets = each.targets.clone();
            } else if any.targets != each.targets {
                more.extend(each.targets.iter().copied().filter(|target| !any.can_point_to(*target)));
            }
        }
        if !more.is_empty() {
            any.targets = Self::references(any.targets.iter().copied().chain(more)).targets;
        }
        any
    }

    /// The types of both, if they can be compared at all.
    pub(crate) fn comparable(&self, other: &Self) -> Result<Self> {
        if self.is(Special::Presentation) || other.is(Special::Presentation) {
            return Err(Error::invalid("a presentation can be selected, but not compared or computed with")
                .hint("Use the field that it is made from, such as Наименование, Код or Номер."));
        }
        let all = self.union(other).filter(|all| !all.is(Special::Storage));
        all.ok_or_else(|| Error::invalid("these values cannot be compared"))
    }

    /// Refuses a value that can be anything but NULL or of this kind.
    pub(crate) fn require(&self, tag: Tag, names: impl FnOnce(&Self) -> String) -> Result<()> {
        if self.is_only(tag) || self.is_null() || self.is_unknown() {
            return Ok(());
        }
        self.comparable(self)?;
        let error = Error::invalid(format!("a {} is needed here, not {}", tag.name(), names(self)));
        Err(if self.has(tag) {
            error.hint("Narrow the value with ВЫРАЗИТЬ(… КАК ЧИСЛО(15, 2)), СТРОКА(n) or ДАТА.")
        } else {
            error
        })
    }

    /// As answers spell them. A long list of reference types is cut.
    pub(crate) fn spelled<'a>(&self, targets: impl Iterator<Item = Target<'a>>) -> String {
        match self.special {
            Some(Special::Type) => return "Type".into(),
            Some(Special::PointInTime) => return "PointInTime".into(),
            Some(Special::Storage) => return "ValueStorage".into(),
            Some(Special::Presentation | Special::Version) => return "String".into(),
            Some(Special::System(system)) => return system.names()[1].into(),
            Some(Special::Unknown) | None => {}
        }
        let primitives = self.tags().filter(|tag| *tag != Tag::Reference).map(Tag::name);
        type_list(targets.map(Target::type_name), self.targets.len(), primitives.collect())
    }
}

impl Types<'_> {
    pub fn names(&self) -> String {
        let mut targets = self.targets.to_vec();
        targets.sort_by_key(|target| &target.entity.object.name);
        self.spelled(targets.into_iter())
    }
}
