//! What unit tests share.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

use crate::engine::{Engine, Request};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn engine(source: &Path) -> Engine {
    Engine::open(Request { source: source.to_string_lossy().into_owned(), ..Request::default() }, &|_| ()).unwrap()
}
