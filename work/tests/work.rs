//! None of these measures time: each would never end if what it checks were broken.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use onegate_work::{Limit, Stopped, checkpoint, compute, cores, flat_map, map, spawn, try_compute, wait};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};

const SHORT: Duration = Duration::from_millis(20);
const AMPLE: Limit = Limit::Total(Duration::from_secs(3600));

fn endless() {
    loop {
        checkpoint();
    }
}

#[test]
fn a_loop_keeps_the_order_of_its_items() {
    for length in [0, 1, 2, 63, 64, 65, 100_000] {
        let items: Vec<usize> = (0..length).collect();
        let twice = |item: &usize| [*item; 2];
        assert_eq!(flat_map(&items, twice), Vec::from_iter(items.iter().flat_map(twice)));
    }
}

#[test]
#[should_panic(expected = "the last item")]
fn a_panic_in_any_thread_goes_on_in_the_caller() {
    map(&Vec::from_iter(0..100_000), |item| assert!(*item < 99_999, "the last item"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn work_stops_when_it_is_dropped_whether_it_computes_or_waits() {
    for waits in [false, true] {
        let (alive, mut watched) = mpsc::unbounded_channel();
        let work = spawn(AMPLE, async move {
            let runtime = Handle::current();
            compute(|| {
                map(&[(); 8], |()| {
                    alive.send(()).unwrap();
                    if waits { wait(&runtime, std::future::pending()) } else { endless() }
                })
            })
        });
        tokio::select! {
            _ = work => panic!("it cannot end"),
            _ = watched.recv() => {}
        }
        while watched.recv().await.is_some() {}
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn work_stops_when_its_time_is_up_in_one_step_or_in_many() {
    let many_steps = async {
        loop {
            compute(|| std::thread::sleep(SHORT / 10));
        }
    };
    assert_eq!(spawn(Limit::Total(SHORT), many_steps).await, Err::<(), _>(Stopped::TimedOut(SHORT)));
    assert_eq!(spawn(Limit::EachStep(SHORT), async { compute(endless) }).await, Err(Stopped::TimedOut(SHORT)));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_part_that_runs_out_of_time_leaves_the_rest_and_no_half_made_value() {
    let limit = Duration::from_secs(1);
    let work = async {
        let made = OnceLock::new();
        let first = try_compute(|| *made.get_or_init(|| (endless(), 1).1));
        (first, compute(|| *made.get_or_init(|| 2)))
    };
    assert_eq!(spawn(Limit::EachStep(limit), work).await, Ok((Err(Stopped::TimedOut(limit)), 2)));
}

/// A check waits for the base on every core, while a refresh holds the base's lock and needs the cores itself.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_loop_ends_while_other_loops_wait_for_it_on_every_core() {
    let (refreshed, refresh) = watch::channel(false);
    let (waiting, mut counted) = mpsc::unbounded_channel();
    let checks = Vec::from_iter((0..cores()).map(|_| {
        let (refresh, waiting, runtime) = (refresh.clone(), waiting.clone(), Handle::current());
        spawn(AMPLE, async move {
            let read = |item: &usize| {
                waiting.send(()).unwrap();
                wait(&runtime, async { refresh.clone().wait_for(|done| *done).await.map(|_| *item).unwrap() })
            };
            compute(|| map(&[1, 2, 3], read))
        })
    }));
    for _ in &checks {
        counted.recv().await;
    }
    let listing = Arc::new(Mutex::new(Vec::new()));
    compute(|| {
        let mut held = listing.lock();
        *held = map(&Vec::from_iter(0..10_000), usize::to_string);
    });
    refreshed.send_replace(true);
    for check in checks {
        assert_eq!(check.await, Ok(vec![1, 2, 3]));
    }
}
