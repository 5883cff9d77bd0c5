//! Every construct and method that a loop may contain, against the plain loop.

// The point is to spell things in every way that people do, tidy or not.
#![allow(clippy::all)]

/// A loop that gives `$result` for each `$x: &$ty` of `$values`.
macro_rules! mapped {
    ($values:expr, |$x:ident: &$ty:ty| $result:expr) => {{
        #[offload::offload]
        fn run(values: &[$ty]) -> Vec<f32> {
            values.iter().map(|$x| $result).collect()
        }
        || run(&$values)
    }};
}

mod arrays;
mod calls;
mod closures;
mod complex;
mod control;
mod enums;
mod faults;
mod fieldwise;
mod floats;
mod glam;
mod grids;
mod half;
mod integers;
mod iterators;
mod limits;
mod lists;
mod molecules;
mod namesakes;
mod own_impls;
mod reductions;
mod references;
mod scratch;
mod values;
mod wide;
mod world;
mod zips;

/// Requires a strict launch to panic with `reason`.
#[track_caller]
fn refused(reason: &str, work: impl Fn()) {
    for mode in offload_tests::modes() {
        let message = mode.settings().scope(|| offload_tests::panic_of(&work)).message;
        assert!(message.contains(reason), "{message}");
    }
}

/// `n` scattered numbers below `limit`.
fn scattered(n: usize, limit: usize) -> Vec<usize> {
    let mut random = fastrand::Rng::with_seed(n as u64);
    (0..n).map(|_| random.usize(..limit)).collect()
}

/// `n` scattered numbers between -50 and 50.
fn signed(n: usize) -> Vec<i32> {
    scattered(n, 101).into_iter().map(|k| k as i32 - 50).collect()
}

/// Every pair of `values`.
fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))).collect()
}
