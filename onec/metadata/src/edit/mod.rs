//! What a caller asks to change in the structure of a configuration, whatever holds that configuration.

mod checks;
mod files;
mod request;
mod values;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::checks::{check_fit, is_name};
pub use self::files::Files;
pub use self::request::{OpRequest, Verb};
pub use self::values::{Given, Title, Values, default_synonym};
use crate::{Address, CallType};

/// One structural edit. Its JSON is that of [`OpRequest`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "OpRequest", into = "OpRequest")]
pub struct Op {
    pub at: Address,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Add {
        position: Position,
        values: Box<Values>,
    },
    /// Changes only what is named. A form item also moves, to a `parent` or a position.
    Set {
        position: Option<Position>,
        values: Box<Values>,
    },
    Rename(String),
    Remove,
    /// An empty handler unbinds the event.
    Bind {
        event: String,
        handler: String,
        call: Option<CallType>,
    },
    Include(Address),
    Exclude(Address),
    /// `restriction` is a condition on records; an empty one lifts it.
    Grant {
        object: Address,
        rights: Vec<String>,
        restriction: Option<String>,
    },
    Revoke {
        object: Address,
        rights: Vec<String>,
    },
    Adopt,
}

/// Where a thing goes among its siblings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Position {
    First,
    After(String),
    #[default]
    Last,
}

impl Op {
    pub fn new(at: Address, action: Action) -> Self {
        Self { at, action }
    }

    /// Adds a thing after its siblings.
    pub fn add(at: Address, values: Values) -> Self {
        Self::new(at, Action::Add { position: Position::Last, values: Box::new(values) })
    }

    pub fn set(at: Address, values: Values) -> Self {
        Self::new(at, Action::Set { position: None, values: Box::new(values) })
    }

    pub fn verb(&self) -> Verb {
        match self.action {
            Action::Add { .. } => Verb::Add,
            Action::Set { .. } => Verb::Set,
            Action::Rename(_) => Verb::Rename,
            Action::Remove => Verb::Remove,
            Action::Bind { .. } => Verb::Bind,
            Action::Include(_) => Verb::Include,
            Action::Exclude(_) => Verb::Exclude,
            Action::Grant { .. } => Verb::Grant,
            Action::Revoke { .. } => Verb::Revoke,
            Action::Adopt => Verb::Adopt,
        }
    }

    /// A `Method` below a URL template is an object, and anywhere else a routine.
    pub fn renames_routine(&self) -> bool {
        let is_routine = self.at.kind() == crate::Kind::Method
            && self.at.parent().is_some_and(|owner| owner.kind() != crate::Kind::URLTemplate);
        is_routine && matches!(self.action, Action::Rename(_))
    }

    pub fn values(&self) -> Option<&Values> {
        match &self.action {
            Action::Add { values, .. } | Action::Set { values, .. } => Some(values),
            _ => None,
        }
    }
}

/// `add main:Catalog.Товары`, as an error names it.
impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.verb(), self.at)
    }
}
