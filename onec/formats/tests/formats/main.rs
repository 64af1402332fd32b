#![allow(clippy::unwrap_used)]

mod bodies;
mod braces;
mod help_books;
mod indexes;
mod layers;
mod onecd;
#[path = "../../../../tests/fuzz/src/stores.rs"]
mod readers;
mod rows;
mod service;
mod stores;
mod users;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
