//! Comparisons with the real tools on seeded random trees. Each has a script that installs its tool and runs it.

mod advice;
mod ansible;
mod puppet;

fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}
