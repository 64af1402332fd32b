//! The two layers of a set, and the ways to look at them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LayerChoice {
    #[default]
    Working,
    #[serde(alias = "applied")]
    Active,
    #[serde(alias = "saved")]
    Save,
    #[serde(alias = "all")]
    Both,
}

/// The layer that a result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Saved,
    Active,
}

/// How a thing stands between the two layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    Active,
    SavedOverride,
    SavedOnly,
    SavedDeleted,
}

impl Activation {
    /// From a thing's content in each layer; `None` for one that is in neither.
    pub fn of<T: PartialEq>(active: Option<T>, working: Option<T>) -> Option<Self> {
        match (active, working) {
            (None, None) => None,
            (None, Some(_)) => Some(Self::SavedOnly),
            (Some(_), None) => Some(Self::SavedDeleted),
            (active, working) if active == working => Some(Self::Active),
            _ => Some(Self::SavedOverride),
        }
    }

    /// Whether the saved layer holds content of its own for the thing.
    pub fn is_saved(self) -> bool {
        matches!(self, Self::SavedOverride | Self::SavedOnly)
    }
}

impl LayerChoice {
    /// Whether this choice looks at the working layer or, for `false`, at the active one.
    pub(crate) fn reads(self, working: bool) -> bool {
        self != if working { Self::Active } else { Self::Working }
    }

    /// Whether this choice shows the working layer's version of a thing.
    pub fn shows_working(self, activation: Activation) -> bool {
        match self {
            Self::Working => true,
            Self::Active => false,
            Self::Save | Self::Both => activation.is_saved(),
        }
    }

    /// Whether this choice shows the active layer's version of a thing.
    pub fn shows_active(self, activation: Activation) -> bool {
        match self {
            Self::Working => false,
            Self::Active | Self::Both => true,
            Self::Save => activation == Activation::SavedDeleted,
        }
    }
}
