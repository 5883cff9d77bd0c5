//! What each generated program links to: its data, its routines, and the comparison of its results.

mod compare;
mod data;
mod routines;
mod supervise;

pub use data::{Element, Run};
pub use routines::*;
pub use supervise::supervise;

/// One generated function.
pub struct Case {
    pub seed: u64,
    /// Whether its iterations conflict depends on its data, so it may fall back to the plain loop.
    pub may_conflict: bool,
    pub run: fn(&mut Run),
}
