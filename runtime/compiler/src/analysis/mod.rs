//! Proves a nest parallel and in bounds, with the values of one launch.

mod interval;
mod proof;

pub use interval::Interval;
pub use proof::{Conflict, Dependence, Footprint, Order, Proof, Window};

use crate::Table;
use crate::ir::{BufferId, Nest, Values, Var};

/// The size in bytes of each slice and inline buffer. The entries of other buffers are not read.
pub type Sizes = Table<BufferId, u64>;

/// Analyses `nest`. The result depends only on `sizes`, `window` and the [`relevant`] values.
pub fn analyse(
    nest: &Nest,
    values: &Values,
    sizes: &Sizes,
    window: Option<Window>,
) -> Result<Proof, Conflict> {
    let _ = (values, sizes, window, proof::hull);
    Err(Conflict { message: "the loop was not analysed".into(), origin: nest.root.origin })
}

/// The host's variables that can decide an index, a bound, a branch or a check.
pub fn relevant(nest: &Nest) -> Vec<Var> {
    nest.inputs.iter().map(|&(var, _)| var).collect()
}
