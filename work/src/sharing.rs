//! Keeps all long work together to one busy thread for each core, so that a short call finds the machine as it would
//! beside one long call, however many there are.
//!
//! Threads pause instead of taking turns: a thread that waited for a turn could hold a lock that its owner needs.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Work counts as long once it has taken this much.
const LONG: Duration = Duration::from_millis(100);
/// A thread of long work computes for this long between its pauses.
const SLICE: Duration = Duration::from_millis(4);
/// A thread does not see that it must stop while it pauses.
const MAX_PAUSE: Duration = Duration::from_millis(500);

/// The threads that do long work, pausing or not.
static LONG_THREADS: AtomicUsize = AtomicUsize::new(0);

pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// One thread's part in the sharing.
#[derive(Default)]
pub(crate) struct Share {
    /// When the current slice began. `None` while the work is short.
    slice: Option<Instant>,
}

impl Share {
    pub fn give_way(&mut self, spent: Duration, now: Instant) {
        match self.slice {
            None if spent >= LONG => {
                LONG_THREADS.fetch_add(1, Relaxed);
                self.slice = Some(now);
            }
            Some(began) if now - began >= SLICE => {
                std::thread::sleep(pause(LONG_THREADS.load(Relaxed), cores()));
                self.slice = Some(Instant::now());
            }
            _ => {}
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.slice.is_some() {
            LONG_THREADS.fetch_sub(1, Relaxed);
        }
    }
}

/// Whether work that has taken `spent` would gain by one more thread.
pub(crate) fn has_room(spent: Duration) -> bool {
    spent < LONG || LONG_THREADS.load(Relaxed) < cores()
}

/// The pause after each slice that leaves `cores` of `threads` busy on average.
fn pause(threads: usize, cores: usize) -> Duration {
    SLICE.mul_f64(threads.saturating_sub(cores) as f64 / cores as f64).min(MAX_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_work_keeps_no_more_threads_busy_than_there_are_cores() {
        for (threads, cores, busy) in [(1, 2, 1), (2, 2, 2), (3, 2, 2), (32, 2, 2), (100, 16, 16)] {
            let part_of_time = SLICE.div_duration_f64(SLICE + pause(threads, cores));
            assert_eq!((threads as f64 * part_of_time).round() as usize, busy, "{threads} on {cores}");
        }
    }
}
