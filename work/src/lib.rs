//! Work on the CPU that stops when it is no longer wanted, and shares the cores.
//!
//! - `spawn` runs a call or a job. Dropping what it returns stops the work.
//! - `compute` is how async code runs anything that can take more than a millisecond.
//! - [`checkpoint`] stands in long loops, and [`map`] spreads a loop over the cores.
//!
//! Work stops by unwinding from a checkpoint to `spawn`, so the code between them passes no token and returns no error.
//! Work that `spawn` did not start, such as a refresh or a write, is never stopped.
//!
//! There is no shared pool and no queue. Each piece of work has threads of its own, so it may take a lock or wait for
//! the base without keeping a thread from anyone else.

mod parallel;
#[cfg(feature = "runtime")]
mod progress;
#[cfg(feature = "runtime")]
mod refresh;
mod sharing;
mod step;
#[cfg(feature = "runtime")]
mod task;

pub use parallel::{flat_map, map, map_runs};
#[cfg(feature = "runtime")]
pub use progress::{Progress, Stage};
#[cfg(feature = "runtime")]
pub use refresh::Refresh;
pub use sharing::cores;
pub use step::{Stopped, checkpoint};
#[cfg(feature = "runtime")]
pub use task::{Limit, Running, blocking, compute, computing, spawn, try_compute, wait};
