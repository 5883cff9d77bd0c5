//! Makes a naive nest lean, and moves what is invariant to the host.
//!
//! Afterwards every operation of the loop depends on a counter, a cell or memory. Checks and loads
//! stay under their guards, and so does any division that could fault.

mod algebra;
mod branch;
mod compact;
mod dead;
mod exits;
mod forward;
mod promote;
mod scoped;
#[cfg(test)]
mod tests;
mod unroll;

pub(crate) use dead::remove as remove_dead;
pub(crate) use promote::private_arrays;

use crate::ir::{Nest, validate};

/// Each round may uncover constants that let the next one unroll more. Real loops need two or three.
const ROUNDS: usize = 5;

pub fn simplify(mut nest: Nest) -> Nest {
    debug_assert_eq!(validate(&nest), Ok(()), "before simplifying");
    tidy(&mut nest);
    for _ in 1..ROUNDS {
        let changed =
            private_arrays(&mut nest.symbols, &mut nest.root.body) | unroll::short_loops(&mut nest);
        tidy(&mut nest);
        if !changed {
            break;
        }
    }
    compact::symbols(&mut nest);
    debug_assert_eq!(validate(&nest), Ok(()), "after simplifying");
    nest
}

fn tidy(nest: &mut Nest) {
    exits::into_branches(nest);
    forward::values(nest);
    dead::remove(nest);
}

/// The nest's blocks, in the order in which they run.
fn blocks(nest: &mut Nest) -> [&mut crate::ir::Block; 3] {
    [&mut nest.prologue, &mut nest.root.body, &mut nest.epilogue]
}
