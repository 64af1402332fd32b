//! What every method shares and no door knows the inside of: the method table, paging and replies.

mod budget;
mod door;
mod method;
mod paging;
mod params;
mod progress;
mod reply;

pub use budget::Budget;
pub use door::{Audience, ByAudience, Door, JobUse};
pub use method::{Call, Effect, Entry, Method, Pace};
pub use paging::{Page, Paging};
pub use params::{MAX_BODY_BYTES, Params};
pub use progress::{Progress, Stage};
pub use reply::{Answer, Reply};
