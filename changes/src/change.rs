//! What a caller asks to change in a configuration, whatever holds that configuration.

use std::fmt;

use onegate_metadata::{Address, Type};
use serde::{Deserialize, Serialize};

use crate::Edit;

/// A format that can make a change turns it into patches. Any other change is a step for a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Change {
    Code(Edit),
    Add(Addition),
}

/// A new object, child or part of a form.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    pub at: Address,
    #[serde(flatten)]
    pub values: Values,
}

/// What a change says about a thing. A value that is left out is free.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Values {
    #[serde(with = "spelled")]
    pub types: Vec<Type>,
    /// The form item that holds this one.
    pub parent: Option<String>,
    pub data_path: Option<String>,
    /// The form's command that a button runs.
    pub command: Option<String>,
    /// The routine of a form's command, or of an item's event.
    pub handler: Option<String>,
}

impl Change {
    pub fn at(&self) -> &Address {
        match self {
            Self::Code(edit) => &edit.at,
            Self::Add(addition) => &addition.at,
        }
    }
}

impl Values {
    /// Each value that is given, with its name for a person.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&'static str, String)> {
        let types: Vec<String> = self.types.iter().map(|each| format!("{each:#}")).collect();
        let values = [
            ("type", (!types.is_empty()).then(|| types.join(", "))),
            ("parent", self.parent.clone()),
            ("data path", self.data_path.clone()),
            ("command", self.command.clone()),
            ("handler", self.handler.clone()),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

/// The change as an instruction for a person.
impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Add(Addition { at, values }) = self else { return write!(out, "Edit {}.", self.at()) };
        let values: Vec<String> = values.named().map(|(name, value)| format!("{name} {value}")).collect();
        if values.is_empty() { write!(out, "Add {at}.") } else { write!(out, "Add {at} ({}).", values.join("; ")) }
    }
}

/// Types are stored as answers spell them.
mod spelled {
    use onegate_metadata::Type;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(types: &[Type], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(types.iter().map(|each| format!("{each:#}")))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Type>, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.iter().map(|name| Type::parse(name)).collect())
    }
}
