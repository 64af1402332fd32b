//! What every other crate shares: names, problems and checksums.

mod checksum;
mod name;
mod problem;
mod suggest;

pub use checksum::Checksum;
pub use name::{ExactName, LooseName, find_named};
pub use problem::{Code, Problem, Result};
pub use suggest::{MAX_SUGGESTIONS, nearest_names};
