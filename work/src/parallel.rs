//! Loops over all cores, on threads that belong to the loop alone.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::sharing::{cores, has_room};
use crate::step::{Step, checkpoint};

/// A loop that ends sooner than this gains nothing by starting a thread.
const ALONE_FOR: Duration = Duration::from_micros(150);
/// Items differ in cost, so each thread gets many runs of them.
const RUNS_PER_CORE: usize = 32;
const MAX_RUNS: usize = 256;

/// `items.iter().map(each)`, on all cores and in order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], each: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_runs(items, |_, run| run.iter().map(&each).collect())
}

/// `items.iter().flat_map(each)`, on all cores and in order.
pub fn flat_map<'a, T: Sync, R: IntoIterator<Item: Send>>(
    items: &'a [T],
    each: impl Fn(&'a T) -> R + Sync,
) -> Vec<R::Item> {
    map_runs(items, |_, run| run.iter().flat_map(&each).collect())
}

/// Cuts `items` into runs and joins what `each` makes of them, in order. It gets a run and its first item's position.
/// There is a [`checkpoint`] before each run.
pub fn map_runs<'a, T: Sync, R: Send>(items: &'a [T], each: impl Fn(usize, &'a [T]) -> Vec<R> + Sync) -> Vec<R> {
    let length = items.len().div_ceil(MAX_RUNS.min(cores() * RUNS_PER_CORE)).max(1);
    let runs: Vec<_> = items.chunks(length).map(|run| (run, Mutex::new(Vec::new()))).collect();
    let shared = Loop {
        run: &|index| *runs[index].1.lock() = each(index * length, runs[index].0),
        runs: runs.len(),
        next: AtomicUsize::new(0),
        threads: AtomicUsize::new(1),
        step: Step::current(),
        started: Instant::now(),
        unwinding: Mutex::new(None),
    };
    thread::scope(|scope| shared.take_runs(scope));
    if let Some(cause) = shared.unwinding.into_inner() {
        resume_unwind(cause);
    }
    let mut joined = Vec::with_capacity(runs.iter().map(|(_, made)| made.lock().len()).sum());
    runs.into_iter().for_each(|(_, made)| joined.append(&mut made.into_inner()));
    joined
}

struct Loop<'a> {
    run: &'a (dyn Fn(usize) + Sync),
    runs: usize,
    next: AtomicUsize,
    threads: AtomicUsize,
    step: Option<Step>,
    started: Instant,
    /// The first stop or panic in any thread, to go on in the caller's.
    unwinding: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Loop<'_> {
    fn take_runs<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let taken = catch_unwind(AssertUnwindSafe(|| {
            while let Some(index) = Some(self.next.fetch_add(1, Relaxed)).filter(|index| *index < self.runs) {
                checkpoint();
                if index + 1 < self.runs {
                    self.add_thread(scope);
                }
                (self.run)(index);
            }
        }));
        if let Err(cause) = taken {
            self.next.store(self.runs, Relaxed);
            self.unwinding.lock().get_or_insert(cause);
        }
    }

    fn add_thread<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let now = Instant::now();
        let gains = now - self.started >= ALONE_FOR && self.step.as_ref().is_none_or(|step| has_room(step.spent(now)));
        if gains && self.threads.fetch_add(1, Relaxed) < cores() {
            let help = || Step::enter(self.step.clone(), || self.take_runs(scope));
            // If the system has no thread to give, those that there are do it all.
            thread::Builder::new().name("work".into()).spawn_scoped(scope, help).ok();
        }
    }
}
