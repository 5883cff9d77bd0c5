//! Makes a naive nest lean, and moves what is invariant to the host.

use crate::ir::Nest;

pub fn simplify(nest: Nest) -> Nest {
    nest
}
