//! What can be told of a value from the text alone.

use std::rc::Rc;

use onegate_bsl::Span;
use onegate_metadata::{Facet, Kind, ModuleRole};

use crate::workspace::ObjectName;

/// A value that may be of more types than this is unknown.
const MAX_ALTERNATIVES: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    Unknown,
    /// Not assigned yet, or `Неопределено`.
    Nothing,
    /// Not a thing of the configuration: a structure, a number.
    Foreign,
    /// A collection of such values: a value table.
    ForeignRows,
    /// A string literal.
    Text(Span),
    Module(&'a str),
    /// The module's own context, where no more is known of it.
    This,
    /// The object behind a form, where the form is not known.
    FormObject,
    /// `Справочники`, `ПараметрыСеанса`.
    Managers(Kind),
    Metadata,
    /// `Метаданные.Справочники`.
    MetadataList(Kind),
    Data(Data<'a>),
    /// `Движения`, and the document's name if it is known.
    Movements(Option<&'a str>),
    Form(FormPart<'a>),
    /// A query, its result and a selection from that, with the literal that is the whole text.
    Query(Option<Span>),
    QueryResult(Option<Span>),
    QuerySelection(Span),
    Either(Rc<[Value<'a>]>),
}

/// A value of a type that an object of the configuration generates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Data<'a> {
    pub entity: ObjectName<'a>,
    pub shape: Shape<'a>,
    /// It is a form's copy of the data, which has no methods of the object and may have added columns.
    pub in_form: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape<'a> {
    Manager,
    Ref,
    Object,
    Selection,
    RecordSet,
    RecordManager,
    Record,
    /// `Набор.Отбор`.
    Filter,
    /// A tabular section and its row.
    Table(&'a str),
    Row(&'a str),
    /// The metadata object, and one of its collections.
    Description,
    Children(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FormPart<'a> {
    Whole,
    Items,
    Commands,
    Item(&'a str),
    /// An attribute that is a value table, and its row.
    Table(&'a str),
    Row(&'a str),
}

impl Shape<'_> {
    pub fn of_facet(facet: Facet) -> Option<Self> {
        match facet {
            Facet::Ref => Some(Self::Ref),
            Facet::Object => Some(Self::Object),
            Facet::RecordSet => Some(Self::RecordSet),
            Facet::RecordManager => Some(Self::RecordManager),
            _ => None,
        }
    }

    /// The module whose exports a value of this shape has.
    pub fn module_role(self) -> Option<ModuleRole> {
        match self {
            Self::Manager => Some(ModuleRole::Manager),
            Self::Object => Some(ModuleRole::Object),
            Self::RecordSet => Some(ModuleRole::RecordSet),
            _ => None,
        }
    }
}

impl<'a> Data<'a> {
    pub fn shaped(self, shape: Shape<'a>) -> Value<'a> {
        Value::Data(Self { shape, ..self })
    }
}

impl<'a> Value<'a> {
    pub fn data(entity: ObjectName<'a>, shape: Shape<'a>) -> Self {
        Self::Data(Data { entity, shape, in_form: false })
    }

    pub fn alternatives(&self) -> &[Self] {
        if let Self::Either(all) = self { all } else { std::slice::from_ref(self) }
    }

    /// A value that is this one or `other`.
    pub fn or(self, other: Self) -> Self {
        if self == other || other == Self::Nothing {
            return self;
        }
        if self == Self::Nothing {
            return other;
        }
        let mut all = self.alternatives().to_vec();
        all.extend(other.alternatives().iter().filter(|each| !self.alternatives().contains(each)).cloned());
        if all.len() > MAX_ALTERNATIVES { Self::Unknown } else { Self::Either(all.into()) }
    }

    /// What a loop over this value, or a number in brackets, gives.
    pub fn element(&self) -> Self {
        match *self {
            Self::Data(data @ Data { shape: Shape::Table(name), .. }) => data.shaped(Shape::Row(name)),
            Self::Data(data @ Data { shape: Shape::RecordSet, .. }) => data.shaped(Shape::Record),
            Self::Form(FormPart::Table(name)) => Self::Form(FormPart::Row(name)),
            Self::ForeignRows => Self::Foreign,
            Self::Either(ref all) => all.iter().map(Self::element).fold(Self::Nothing, Self::or),
            _ => Self::Unknown,
        }
    }

    /// The content of a one-line literal.
    pub fn word(&self, text: &'a str) -> Option<&'a str> {
        let Self::Text(span) = self else { return None };
        Some(inner(*span).of(text)).filter(|word| !word.contains(['"', '\n']))
    }
}

/// A literal without its quotes.
pub(crate) fn inner(literal: Span) -> Span {
    Span { start: literal.start + 1, end: literal.end - 1 }
}
