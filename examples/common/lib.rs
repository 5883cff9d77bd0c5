//! What the examples share: timing beside the plain loops, checks, arguments and progress.

mod race;
#[cfg(feature = "mpi")]
mod ranks;

use std::fmt::Display;

use anyhow::{Result, bail, ensure};
use clap::builder::RangedU64ValueParser;
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};

pub use race::{Race, Timings, on_host, race, timed};
#[cfg(feature = "mpi")]
pub use ranks::{gather, share};

/// Parses a size, and explains one that is outside `least..=most`.
pub fn between(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=most)
}

/// `0..count`, with a progress bar if standard error is a terminal.
pub fn progress(count: usize) -> impl Iterator<Item = usize> {
    (0..count).progress_with(ProgressBar::new(count as u64).with_finish(ProgressFinish::AndClear))
}

/// A number in `0.0..1.0` that depends only on `seed`, on the host and on a device alike.
#[offload::offload(routine)]
pub fn uniform(seed: u64) -> f32 {
    let mut bits = seed.wrapping_add(1);
    for _ in 0..3 {
        bits = (bits ^ (bits >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (bits >> 40) as f32 / (1 << 24) as f32
}

/// Requires `found` to be within `error` of `expected`, relative to the largest expected value.
/// An `error` of zero requires equality.
pub fn check<T: Copy + Display + Into<f64>>(expected: &[T], found: &[T], error: f64) -> Result<()> {
    ensure!(expected.len() == found.len(), "{} results, not {}", found.len(), expected.len());
    let allowed = error * expected.iter().map(|&it| it.into().abs()).fold(0.0, f64::max);
    for (i, (&expected, &found)) in expected.iter().zip(found).enumerate() {
        let difference = (expected.into() - found.into()).abs();
        if difference.is_nan() || difference > allowed {
            bail!("result {i} is {found}, but should be {expected}");
        }
    }
    Ok(())
}
