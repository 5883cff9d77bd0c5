//! Register tiles: each item keeps a block of points in registers through an inner loop, whose
//! shared values come through local memory.

use super::access::Accesses;
use super::jam::Jam;
use super::space::Space;
use super::staging::{Panel, Pipeline, Reuse};
use super::sweep::{Cut, Sweep, digits};
use crate::ir::*;
use crate::kernel::{Kernel, Module};
use std::fmt;

/// The 32 items that run in step lie in a compact block, so they read few values between them.
const WARP: [u64; 2] = [8, 4];

/// Pairs are along x, then along y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blocking {
    /// The points of a group.
    pub spans: [u64; 2],
    /// The points of an item.
    pub each: [u64; 2],
    /// The rounds that are staged at a time.
    pub depth: u64,
}

impl Blocking {
    pub fn items(self) -> u64 {
        self.spans[0] / self.each[0] * self.spans[1] / self.each[1]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tiles {
    pub reuse: Reuse,
    pub blocking: Blocking,
    /// An item's points lie in runs of this many.
    pub run: u64,
    /// Empty unless the space is a whole number of runs wide.
    pub accesses: Accesses,
}

impl Tiles {
    pub fn cut(&self, space: &Space) -> Cut {
        let mut spans = vec![1; space.axes.len() - 2];
        spans.extend(self.blocking.spans.iter().rev());
        Cut { items: self.blocking.items() as usize, spans, lead: 0, barriers: true }
    }

    pub fn kernel(&self, module: &mut Module, space: &Space, sweep: Sweep) -> Kernel {
        let (Blocking { spans, each, depth }, run) = (self.blocking, self.run);
        sweep.kernel(module, space, &self.cut(space), |b, tile| {
            let warps = [0, 1].map(|k| spans[k] / each[k] / WARP[k]);
            let at = digits(b, tile.item, &[warps[1], warps[0], WARP[1], WARP[0]]);
            let offsets = [0, 1].map(|k| {
                (0..each[k]).map(|n| (n / run * WARP[k] * run + n % run) as i32).collect::<Vec<_>>()
            });
            let shared = tile.renamer(b, &tile.corner);
            let mut jam = Jam::new(&space.body, offsets.clone(), shared, &self.accesses);
            let mut inside = [Vec::new(), Vec::new()];
            let panels = [0, 1].map(|k| {
                let axis = space.axes.len() - 1 - k;
                let warp = b.mul(at[1 - k], tile.number(WARP[k] * each[k]));
                let member = b.mul(at[3 - k], tile.number(run));
                let first = b.add(warp, member);
                let within: Vec<_> =
                    offsets[k].iter().map(|&n| b.add(first, tile.number(n))).collect();
                let last = b.sub(tile.trips[axis], tile.number(1));
                let mut counters = Vec::new();
                for &within in &within {
                    let offset = b.add(tile.corner[axis], within);
                    inside[k].push(tile.holds(b, axis, offset));
                    let offset = b.min(offset, last);
                    counters.push(tile.counter(b, axis, offset));
                }
                jam.bind(space.axes[axis].counter, k, &counters);
                let runs = within.into_iter().step_by(run as usize).collect();
                Panel { side: &self.reuse.sides[k], axis, span: spans[k], runs, run }
            });
            let points = inside[1].iter().flat_map(|&y| inside[0].iter().map(move |&x| (x, y)));
            jam.valid = Some(points.map(|(x, y)| b.and(x, y)).collect());
            let pipeline = Pipeline { space, tile, panels, items: self.blocking.items(), depth };
            let write = |jam: &mut Jam, b: &mut Builder, each: &For| pipeline.write(jam, b, each);
            jam.special = Some((self.reuse.label, &write));
            jam.block(b, &space.body);
        })
    }
}

impl fmt::Display for Tiles {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Blocking { spans: [x, y], each: [columns, rows], depth } = self.blocking;
        write!(f, "tiles of {y} by {x}, {rows} by {columns} in an item's registers, ")?;
        write!(f, "{depth} rounds at a time through local memory")
    }
}
