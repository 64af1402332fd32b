//! What every method shares and no door knows the inside of: the method table, paging and replies.

mod method;
mod paging;
mod params;
mod reply;

pub use method::{Call, Door, Effect, Entry, Method};
pub use paging::{Page, Paging, json_chars};
pub use params::Params;
pub use reply::{Answer, Caveats, Reply};
