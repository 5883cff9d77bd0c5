//! Register tiles: each item keeps a block of points in registers through an inner loop, whose
//! shared values come through local memory.

use super::access::Accesses;
use super::jam::Jam;
use super::live::Limit;
use super::matrix;
use super::reuse::Reuse;
use super::staging::{Panel, Pipeline};
use super::sweep::{Cut, Sweep, digits};
use crate::ir::*;
use crate::kernel::{Kernel, Module};
use crate::schedule::structure::Space;
use std::fmt;

/// The 32 items that run in step lie in a compact block, so they read few values between them.
const WARP: [u64; 2] = [8, 4];

/// The words of registers in one of NVIDIA's compute units.
const REGISTER_FILE: u64 = 1 << 16;

/// The groups on a compute unit. Two cover each other's barriers.
pub const GROUPS: u64 = 2;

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
    /// The words of the cells that one point carries through the loop.
    pub words: u64,
    /// Empty unless the space is a whole number of runs wide.
    pub accesses: Accesses,
    /// The space is not a whole number of tiles, and the loop not a whole number of batches.
    pub overhangs: bool,
    pub remainder: bool,
    /// The sum that the matrix units make.
    pub matrix: Option<Cell>,
    pub limits: Vec<Limit>,
    /// There are only as many groups as run at once, and each takes several tiles.
    pub resident: bool,
}

impl Tiles {
    pub fn cut(&self, space: &Space) -> Cut {
        let mut spans = vec![1; space.axes.len() - 2];
        spans.extend(self.blocking.spans.iter().rev());
        Cut { items: self.blocking.items() as usize, spans, lead: 0, barriers: true }
    }

    pub fn kernel(&self, module: &mut Module, space: &Space, sweep: Sweep) -> Kernel {
        let (Blocking { spans, each, depth }, run) = (self.blocking, self.run);
        module.registers = Some(REGISTER_FILE / GROUPS / self.blocking.items())
            .filter(|&most| most < 256 && self.words * each[0] * each[1] <= most / 2);
        sweep.kernel(module, space, &self.cut(space), |b, tile| {
            if self.limits.iter().any(Limit::grows_along_y) {
                let (y, span) = (space.axes.len() - 2, tile.number(spans[1]));
                let last = b.sub(tile.trips[y], tile.number(1));
                let before = b.div(last, span);
                let last = b.mul(before, span);
                tile.corner[y] = b.sub(last, tile.corner[y]);
            }
            let shape = self.matrix.map_or(WARP, |_| matrix::WARP);
            let warps = [0, 1].map(|k| spans[k] / each[k] / shape[k]);
            let at = digits(b, tile.item, &[warps[1], warps[0], shape[1], shape[0]]);
            let offsets = [0, 1].map(|k| {
                (0..each[k])
                    .map(|n| (n / run * shape[k] * run + n % run) as i32)
                    .collect::<Vec<_>>()
            });
            let shared = tile.renamer(b, &tile.corner);
            let mut jam = Jam::new(&space.body, offsets.clone(), shared, &self.accesses);
            let mut inside = [Vec::new(), Vec::new()];
            let panels = [0, 1].map(|k| {
                let axis = space.axes.len() - 1 - k;
                let warp = b.mul(at[1 - k], tile.number(shape[k] * each[k]));
                let member = b.mul(at[3 - k], tile.number(run));
                let first = b.add(warp, member);
                let within: Vec<_> =
                    offsets[k].iter().map(|&n| b.add(first, tile.number(n))).collect();
                let last = b.sub(tile.trips[axis], tile.number(1));
                let mut counters = Vec::new();
                for &within in &within {
                    let offset = b.add(tile.corner[axis], within);
                    inside[k].push(tile.holds(b, axis, offset));
                    let offset = if self.overhangs { b.min(offset, last) } else { offset };
                    counters.push(tile.counter(b, axis, offset));
                }
                jam.bind(space.axes[axis].counter, k, &counters);
                let runs = within.into_iter().step_by(run as usize).collect();
                Panel { side: &self.reuse.sides[k], axis, span: spans[k], runs, run }
            });
            let points = inside[1].iter().flat_map(|&y| inside[0].iter().map(move |&x| (x, y)));
            jam.valid = self.overhangs.then(|| points.map(|(x, y)| b.and(x, y)).collect());
            let (items, remainder) = (self.blocking.items(), self.remainder);
            let (matrix, limits) = (self.matrix, &self.limits[..]);
            let pipeline =
                Pipeline { space, tile, panels, items, depth, remainder, matrix, limits };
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
        write!(f, "{depth} rounds at a time through local memory")?;
        if self.resident {
            write!(f, ", several to a group")?;
        }
        if !self.limits.is_empty() {
            write!(f, ", without the rounds that a guard excludes")?;
        }
        self.matrix.map_or(Ok(()), |_| write!(f, ", on the matrix units"))
    }
}
