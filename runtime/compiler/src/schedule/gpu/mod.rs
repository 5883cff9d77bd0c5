//! Schedules in which neighbouring items work on neighbouring elements. The plainest runs any
//! proved nest, on a CPU too.
//!
//! A nest becomes a few [`Space`]s, one a kernel. Each is unrolled and narrowed, and then takes one
//! of three shapes: a [`Grid`], [`Tiles`] or [`Teams`].

mod access;
mod bins;
mod choose;
mod constants;
mod grid;
mod inner;
mod jam;
mod linear;
mod narrow;
mod reuse;
mod space;
mod speculate;
mod staging;
mod sweep;
mod teams;
mod tiles;
mod unroll;

pub use choose::choose;

use super::restructure::Freedom;
use crate::ir::{BufferId, For, Label, Symbols, Var};
use crate::kernel::Module;
use crate::target::Target;
use bins::Bins;
use grid::Grid;
use sweep::Sweep;
use teams::Teams;
use tiles::Tiles;
use unroll::Unroll;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    freedom: Freedom,
    /// The inner loops that become axes although restructuring leaves them alone.
    spread: Vec<Label>,
    unrolled: Vec<(Label, Unroll)>,
    /// The variables that become `i32`s.
    narrow: Vec<Var>,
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

pub fn compile(module: &mut Module, root: For, plan: &Plan, target: &Target) {
    let mut spaces = space::stages(&mut module.symbols, root, &plan.freedom, target);
    for space in &mut spaces {
        space.deepen(&mut module.symbols, |_, each| plan.spread.contains(&each.label));
    }
    space::separate(&mut module.symbols, &mut spaces, module.fast_math, target);
    unroll::apply(&mut module.symbols, &mut spaces, &plan.unrolled);
    narrow::apply(&mut module.symbols, &mut spaces, &plan.narrow);
    module.constants.clone_from(&plan.constants);
    for (space, stage) in spaces.iter().zip(&plan.stages) {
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

impl Plan {
    pub fn describe(&self, symbols: &Symbols) -> Vec<String> {
        let name = |buffer: BufferId| &symbols.buffers[buffer].name;
        let mut lines = Vec::new();
        for stage in &self.stages {
            let index = |&label| match symbols.labels.get(label) {
                Some(Some(name)) => format!("`{name}`"),
                _ => "a loop".to_owned(),
            };
            let axes: Vec<_> = stage.axes.iter().map(index).collect();
            let shape = match &stage.shape {
                Shape::Grid(grid) => grid.to_string(),
                Shape::Tiles(tiles) => tiles.to_string(),
                Shape::Teams(teams) => teams.to_string(),
            };
            lines.push(format!("{} in parallel: {shape}", axes.join(" by ")));
            for Bins { buffer, copies, .. } in &stage.bins {
                let how = if *copies > 1 { format!(", in {copies} copies") } else { String::new() };
                lines.push(format!("each group gathers its updates of `{}`{how}", name(*buffer)));
            }
            if stage.spills {
                lines.push("the arrays of an iteration lie in device memory".into());
            }
        }
        if !self.unrolled.is_empty() {
            lines.push("inner loops are unrolled".into());
        }
        if !self.narrow.is_empty() {
            lines.push("indices have 32 bits".into());
        }
        lines
            .extend(self.constants.iter().map(|&b| format!("`{}` is in constant memory", name(b))));
        lines
    }
}
