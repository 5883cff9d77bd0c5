//! Schedules in which neighbouring items work on neighbouring elements. The plainest runs any
//! proved nest, on a CPU too.
//!
//! The transforms make a few [`Space`](super::structure::Space)s of a nest, one a kernel. Each takes
//! one of three shapes: a [`Grid`], [`Tiles`] or [`Teams`].

mod access;
mod bins;
mod choose;
mod constants;
mod grid;
mod jam;
mod live;
mod matrix;
mod narrow;
mod regroup;
mod report;
mod reuse;
mod staging;
mod sweep;
mod teams;
mod tiles;

pub use choose::choose;
pub use report::Feature;

use super::structure::{Normal, Refusal};
use super::transform::Transform;
use crate::ir::{BufferId, Label};
use crate::kernel::Module;
use bins::Bins;
use grid::Grid;
use std::sync::Arc;
use sweep::Sweep;
use teams::Teams;
use tiles::Tiles;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    normal: Arc<Normal>,
    /// Those that were made, and the reasons why faster shapes were not.
    transforms: Vec<Transform>,
    refusals: Vec<Refusal>,
    /// Some indices are `i32`s.
    narrow: bool,
    constants: Vec<BufferId>,
    stages: Vec<Stage>,
}

/// How one space runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Stage {
    /// The loops that are its axes, for reports.
    axes: Vec<Label>,
    shape: Shape,
    sweep: Sweep,
    bins: Vec<Bins>,
    spills: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Grid(Grid),
    Tiles(Tiles),
    Teams(Teams),
}

pub fn compile(module: &mut Module, plan: &Plan) {
    plan.normal.install(module);
    module.constants.clone_from(&plan.constants);
    for (space, stage) in plan.normal.spaces.iter().zip(&plan.stages) {
        let mut kernel = match &stage.shape {
            Shape::Grid(grid) => grid.kernel(module, space, stage.sweep),
            Shape::Tiles(tiles) => tiles.kernel(module, space, stage.sweep),
            Shape::Teams(teams) => teams.kernel(module, space, stage.sweep),
        };
        bins::apply(&mut module.symbols, &mut kernel, &stage.bins);
        kernel.spills = stage.spills;
        module.kernels.push(kernel);
    }
}
