//! The 1C-side agent: its HTTP service, and the snapshot file that its data processor writes.
//!
//! As a source, either one gives the main configuration's descriptors in the agent's format, and each extension as a
//! `.cfe`. A Designer dump may supply the modules and other bodies.

mod client;
mod contents;
mod endpoint;
mod faults;
mod store;
pub mod wire;

pub use self::client::Agent;
pub use self::endpoint::Endpoint;
pub(crate) use self::store::{AgentStore, Feed};

/// What the data processor calls its file.
pub const SNAPSHOT_FILE: &str = "onegate-snapshot.json";
/// The largest snapshot file, and the largest answer of the service.
pub const MAX_JSON_BYTES: u64 = 1 << 30;
/// The most rows that the agent returns for a query.
pub const MAX_ROWS: u64 = 10_000;
pub const MAX_EVENTS: u64 = 1000;
/// In UTF-16 units, as 1C counts them.
pub const MAX_PROPOSAL_LENGTH: usize = 1_000_000;

pub const NO_MODULES: &str = "1C gives its agent no modules, forms, templates or rights of the main configuration";
pub const NAME_A_DUMP: &str = "Name a Designer dump with `dump` in the base's settings or with --dump, or read the \
                               base's database. Extensions need neither.";
