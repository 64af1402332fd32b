//! What a base's 1C-side agent does besides queries: the event log, and proposals.

mod events;
mod forward;

pub use self::events::EventsList;
pub use self::forward::ChangesForward;
