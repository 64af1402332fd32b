//! An immutable, versioned view of one infobase: freshness, cache and search.
//!
//! A [`Structure`] is the metadata of every set, in both layers. A [`Snapshot`] adds the modules, which take much
//! longer to read, so calls that need no code do not wait for them. [`Snapshots`] hands out the current ones.

mod body;
mod cache;
mod code;
mod freshness;
pub mod history;
pub mod indexes;
mod keeper;
mod layer_choice;
mod listing;
mod load;
mod memory;
mod parts;
mod roles;
mod search;
mod structure;
mod text;
mod tree;

pub use body::Body;
pub use cache::CacheSettings;
pub use code::{Module, NO_FILE, Snapshot};
pub use freshness::{Freshness, Served};
pub use keeper::Snapshots;
pub use layer_choice::{Activation, LayerChoice, Side};
pub use listing::Listing;
pub use load::{LoadProgress, UnwrittenPart};
pub use onegate_sources::{Error, Result};
pub use search::{Hit, Hits};
pub use structure::{Layer, Set, Structure};
pub use text::{ModuleText, Pattern, Routine, RoutineName, with_lf};
pub use tree::{Comparer, ModulePair, Pair, PairDiff, SavedChanges};
