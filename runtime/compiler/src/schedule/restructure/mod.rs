//! Rearranges a nest without checks into stages: parallel loops outside, and all else inside.
//!
//! The order in which the user wrote the loops then no longer matters. Each element still sees its
//! operations in the plain loop's order.

mod distribute;
mod effects;
mod freedom;
mod interchange;
mod jam;
mod promote;
mod slice;

pub use distribute::peel;
pub use effects::Effects;
pub use freedom::Freedom;
pub use interchange::order_axes;
pub use jam::jam;
pub use slice::{is_smooth, slice, take_invariants};

use crate::ir::{Atom, Block, For, Label, Symbols, Var};

/// A parallel loop whose bounds the host knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub label: Label,
    pub counter: Var,
    pub start: Atom,
    pub end: Atom,
}

/// What one kernel does: `body`, once for each point of a box, in any order.
#[derive(Clone, Debug)]
pub struct Stage {
    /// There is at least one. The last is the one along which memory is most contiguous.
    pub axes: Vec<Axis>,
    /// No jump leaves it.
    pub body: Block,
}

/// How far to go for the sake of more axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Distribute {
    /// Move parallel loops out of sequential ones, and split the nest into several stages.
    Freely,
    /// As `Freely`, and a parallel loop whose bounds follow the outer indices ends a stage of its own.
    Ragged,
    /// One stage, whose axes are the loops that the user nested perfectly.
    Never,
    /// As `Never`, and nothing changes its order. This one may have checks and prints.
    InOrder,
}

/// The stages that do the work of `root`, one after another.
pub fn restructure(
    symbols: &mut Symbols,
    mut root: For,
    freedom: &mut Freedom,
    distribute: Distribute,
) -> Vec<Stage> {
    freedom.specialise(&mut root.body);
    if matches!(distribute, Distribute::Freely | Distribute::Ragged) {
        interchange::hoist_parallel_loops(&mut root.body, freedom);
    }
    let mut stages = distribute::stages(symbols, root, freedom, distribute);
    for stage in stages.iter_mut().filter(|_| distribute != Distribute::InOrder) {
        promote::promote(symbols, &mut stage.body, freedom);
        order_axes(symbols, &mut stage.axes, &stage.body, freedom);
    }
    stages
}
