//! A value of 1C's query language, in a parameter or in an answer, on every route.
//!
//! `read` makes one from a caller's JSON, and `write` is the one spelling that answers have.

mod read;
mod system;
mod write;

use bigdecimal::BigDecimal;
use chrono::NaiveDateTime;
use uuid::Uuid;

pub use self::read::{
    MAX_PARAMETER_VALUES, PARAMETER_FORMS, Parameters, TABLE_FORMS, parse_date, parse_id, parse_number,
};
pub use self::system::SystemEnum;

/// Stands for a masked value that has no substitute of its own.
pub const MASK: &str = "***";
/// The type of a column of substitutes.
pub const MASKED_TYPE: &str = "Masked";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Undefined,
    Boolean(bool),
    /// As in 1C, it has no scale: 1.50 is 1.5.
    Number(BigDecimal),
    Date(NaiveDateTime),
    String(String),
    /// A parameter that came as a bare JSON string. Its place in the query decides whether it is a string, a date,
    /// a number, an id or the name of a value.
    Untyped(String),
    Uuid(Uuid),
    Reference(Reference),
    /// A type, by its name: `Number`, `CatalogRef.Товары`.
    Type(String),
    PointInTime(NaiveDateTime, Reference),
    /// The period of a virtual table.
    Boundary {
        value: Box<Value>,
        including: bool,
    },
    /// A value storage, of which only the size in bytes is read.
    Storage(u64),
    /// A value of which only the name of its type is known.
    Opaque(String),
    List(Vec<Value>),
    Table(Table),
}

/// An item of an object, a value of an enum, or a value of one of the platform's enums such as `AccountType`.
/// It has an `id`, a `name` or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference {
    /// `CatalogRef.Товары` in answers. A parameter may spell it in any way that 1C does.
    pub type_name: String,
    pub id: Option<Uuid>,
    /// Of an enum's value or a route point.
    pub name: Option<String>,
    /// How 1C shows it. `None` if that cannot or may not be read.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Each is as long as `columns`.
    pub rows: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, schemars::JsonSchema)]
pub struct Column {
    pub name: String,
    /// In a 1C query, every type that it can have: `CatalogRef.Товары, String`. In SQL, the database's own: `numeric`.
    /// Empty if it is not known.
    #[serde(rename = "type")]
    pub type_name: String,
}

/// The types of a 1C query's column: the first few of its `count` reference types, and then the `others` in the order
/// in which their values sort.
pub fn type_list(references: impl Iterator<Item = String>, count: usize, mut others: Vec<&str>) -> String {
    const SHOWN_REFERENCES: usize = 5;
    const ORDER: [&str; 6] = ["Undefined", "Boolean", "Number", "DateTime", "String", "UUID"];
    others.retain(|name| *name != "Null");
    others.sort_by_key(|name| ORDER.iter().position(|each| each == name));
    let mut names: Vec<String> = references.take(SHOWN_REFERENCES).chain(others.into_iter().map(Into::into)).collect();
    if count > SHOWN_REFERENCES {
        names.push(format!("and {} more", count - SHOWN_REFERENCES));
    }
    if names.is_empty() { "Null".to_owned() } else { names.join(", ") }
}

impl Column {
    /// [`type_list`] puts references first, and no other type has a dot in its name.
    pub fn can_hold_reference(&self) -> bool {
        self.type_name.split(',').next().is_some_and(|first| first.contains('.'))
    }
}

impl Reference {
    /// The text of a reference to an item that does not exist.
    pub const NOT_FOUND: &str = "<Объект не найден>";
}

impl Value {
    /// Its substitute, which is the same for equal values on every route. That a value is absent is not hidden.
    pub fn masked(self, substitute: impl Fn(&str) -> String) -> Self {
        Self::String(match self {
            Self::Null | Self::Undefined => return self,
            Self::String(text) | Self::Untyped(text) => match text.trim_end() {
                "" => String::new(),
                text => substitute(text),
            },
            Self::Number(number) => substitute(&write::digits(&number)),
            Self::Date(date) => substitute(&write::moment(date)),
            Self::Uuid(id) | Self::Reference(Reference { id: Some(id), .. }) => substitute(&id.to_string()),
            // Two substitutes would give a flag away.
            _ => MASK.to_owned(),
        })
    }

    /// A primitive value as answers spell it, with no quotes. `None` for NULL and for a value that has parts.
    pub fn plain_text(&self) -> Option<std::borrow::Cow<'_, str>> {
        Some(match self {
            Self::Boolean(flag) => flag.to_string().into(),
            Self::Number(number) => write::digits(number).into(),
            Self::Date(date) => write::moment(*date).into(),
            Self::String(text) | Self::Untyped(text) => text.into(),
            Self::Uuid(id) => id.to_string().into(),
            _ => return None,
        })
    }
}
