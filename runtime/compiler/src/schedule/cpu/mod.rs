//! Schedules for a CPU: each work-item is a group of its own, and runs a box of iterations as
//! ordinary loops, in explicit vectors.

mod bounds;
mod choose;
mod chunk;
mod copy;
mod cost;
mod extended;
mod histogram;
mod inner;
mod loops;
mod power;
mod prefetch;
mod rows;
mod sample;
mod screen;
mod search;
mod tile;
mod unroll;
mod vector;
mod ways;

pub use choose::choose;
#[cfg(feature = "machine")]
pub(crate) use copy::Copying;
pub use inner::Inner;

use super::restructure::{Axis, Freedom};
use super::structure::{Normal, Space};
use super::transform::Transform;
use crate::ir::*;
use crate::kernel::{Gate, Kernel, Module, Order};
use crate::scalar::Constant;
use crate::target::Target;
use chunk::Grid;
use histogram::Private;
use loops::Loops;
use std::sync::Arc;
use tile::Tiles;

/// The private arrays of an item lie on the stack of one of the driver's threads.
const PRIVATE_BYTES: u64 = 256 << 10;

/// Everything that the kernels depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    normal: Arc<Normal>,
    pub transforms: Vec<Transform>,
    freedom: Freedom,
    /// One for each space.
    stages: Vec<StagePlan>,
    /// The buffers that are fetched ahead.
    streams: Vec<BufferId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct StagePlan {
    shape: Shape,
    /// The items to aim at for each core.
    items_per_core: u64,
    /// The buffers whose atomic updates each item gathers by itself first.
    private: Vec<Private>,
    /// The scalar loops that are worth unrolling.
    long: Vec<Label>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Shape {
    Loops(Loops),
    Tiles(Tiles),
}

/// Adds a kernel for each space of the plan.
pub fn compile(module: &mut Module, plan: &Plan, target: &Target) {
    plan.normal.install(module);
    let mut freedom = plan.freedom.clone();
    for (space, how) in plan.normal.spaces.iter().zip(&plan.stages) {
        let in_order = space.ordered;
        let cuts = match &how.shape {
            Shape::Loops(loops) => loops.cuts(space),
            Shape::Tiles(tiles) => tiles.cuts(space),
        };
        let items = how.items_per_core * u64::from(target.compute_units);
        let mut b = Builder::new(&mut module.symbols, Origin::NONE);
        let (grid, boxed) = Grid::new(&mut b, space, cuts, items, in_order);
        match &how.shape {
            Shape::Loops(loops) => loops.apply(&mut b, &boxed, &mut freedom, module.fast_math),
            Shape::Tiles(tiles) => tiles.apply(&mut b, &boxed, &mut freedom, module.fast_math),
        }
        let mut body = b.finish();
        bounds::check_once(&mut module.symbols, &mut body, space);
        screen::screen(&mut module.symbols, &mut body);
        if target.f64 && !target.native {
            power::widen_powers(&mut module.symbols, &mut body);
        }
        if let Shape::Loops(_) = how.shape {
            prefetch::mark(&module.symbols, &mut body, &plan.streams);
        }
        let order =
            in_order.then(|| number_iterations(&mut module.symbols, &mut body, space, &boxed));
        let privatise = |&private| histogram::privatise(module, &mut body, private, &grid);
        let bins: Vec<_> = how.private.iter().filter_map(privatise).collect();
        ways::take_turns(&mut module.symbols, &mut body, &bins);
        if target.native {
            unroll::unroll(&mut module.symbols, &mut body, &how.long, module.fast_math);
            if let Shape::Tiles(tiles) = &how.shape
                && tiles.packs()
                && module.fast_math
            {
                unroll::unroll_tiles(&mut module.symbols, &mut body);
            }
        }
        bins.iter().for_each(|bins| bins.surround(&mut module.symbols, &mut body));
        let cores = u64::from(target.compute_units);
        let merge = |bins: &histogram::Bins| bins.merge(&mut module.symbols, grid.clone(), cores);
        let merges: Vec<_> = bins.iter().map(merge).collect();
        let mut kernel = Kernel::new(body, 1, move |given, extras| {
            bins.iter().for_each(|bins| _ = bins.arguments(given, extras));
            grid.items(given, extras)
        });
        (kernel.order, kernel.gate) = (order, space.gate);
        module.kernels.push(kernel);
        module.kernels.extend(merges.into_iter().map(|merge| Kernel { gate: space.gate, ..merge }));
    }
}

/// Has each scalar iteration note its place in the plain loop's order. Vectors neither fault nor
/// print. They go by the start of the item's box, which tells them to stop after an earlier fault.
fn number_iterations(symbols: &mut Symbols, body: &mut Block, all: &Space, own: &Space) -> Order {
    let order = Order::new(symbols);
    let note_at = |b: &mut Builder, position: fn(&Axis) -> Atom| {
        let axes = all.axes.iter().zip(&own.axes);
        let key = axes.fold(Constant::u64(0).into(), |key: Atom, (axis, own)| {
            let (trips, done) = (b.sub(axis.end, axis.start), b.sub(position(own), axis.start));
            let before = b.mul(key, trips);
            b.add(before, done)
        });
        b.write(order.key, key);
    };
    let bounds_box = |stmt: &Stmt| {
        own.axes.iter().any(|axis| stmt.defines().is_some_and(|var| axis.start == var.into()))
    };
    let box_known = body.iter().rposition(bounds_box).map_or(0, |at| at + 1);
    let start = Builder::new(symbols, Origin::NONE).nested(|b| note_at(b, |axis| axis.start));
    body.splice(box_known..box_known, start);
    let innermost = all.axes.last().map(|axis| axis.counter);
    let note = |b: &mut Builder| note_at(b, |axis| axis.counter.into());
    crate::kernel::rewrite(symbols, body, &mut |b, mut stmt| match &mut stmt.kind {
        StmtKind::For(each) if Some(each.counter) == innermost => {
            each.body.splice(0..0, b.nested(note));
            b.block.push(stmt);
        }
        _ => {
            let starts = stmt.defines() == innermost;
            b.block.push(stmt);
            if starts {
                note(b);
            }
        }
    });
    order
}

impl Plan {
    /// Whether the two differ in no more than what they fetch ahead.
    pub fn computes_like(&self, other: &Plan) -> bool {
        (&self.normal, &self.stages) == (&other.normal, &other.stages)
    }

    fn fetches_ahead(&self) -> bool {
        let loops = |stage: &StagePlan| matches!(stage.shape, Shape::Loops(_));
        !self.streams.is_empty() && self.stages.iter().any(loops)
    }

    /// Sentences for a report, in the user's names.
    pub fn describe(&self) -> Vec<String> {
        let symbols = &self.normal.symbols;
        let mut lines = vec!["each work-item runs a contiguous chunk of iterations".to_owned()];
        for (space, stage) in self.normal.spaces.iter().zip(&self.stages) {
            if space.gate == Some(Gate::Suspicion) {
                continue;
            }
            match &stage.shape {
                Shape::Loops(loops) => lines.extend(loops.describe(symbols)),
                Shape::Tiles(tiles) => lines.push(tiles.describe()),
            }
            for &Private { buffer, .. } in &stage.private {
                let name = &symbols.buffers[buffer].name;
                lines.push(format!("each work-item gathers its updates of `{name}` privately"));
            }
        }
        lines.extend(self.transforms.iter().map(Transform::to_string));
        lines.extend(self.fetches_ahead().then(|| "large arrays are fetched ahead".to_owned()));
        lines
    }
}
