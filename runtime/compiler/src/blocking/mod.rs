//! Runs a sequence of stencil loops in fewer passes over memory than there are loops.
//!
//! A *stage* is one launch of one loop. Its iterations have *positions* along the slowest axis of
//! its arrays, and each touches only rows within a fixed distance of its position. The greatest
//! distance between two iterations that depend on each other is the *slope*. Any order is then
//! right in which each stage lags the one before by the slope, and every cell is computed by the
//! same operations from the same values as in the plain loops. With periodic edges the positions lie
//! on a *ring*, and distances go round it.
//!
//! | level | order | where |
//! |---|---|---|
//! | a CPU's cache | trapezoids, each swept by a skewed front | `cache` |
//! | a GPU's registers | overlapping tiles | `registers` |
//! | device memory | one skewed front through a sliding window | `waves` |

mod cache;
mod fusion;
mod registers;
mod regrid;
mod round;
mod stencil;
mod sweep;
mod unroll;
mod waves;

pub use fusion::{Fused, Fusion, Pass, Side, Signature, passes};
pub use regrid::Regrid;
pub use sweep::{Obstacle, Sweep};
pub use waves::{Room, Waves};

use crate::Table;
use crate::analysis::{Interval, Proof};
use crate::ir::{BufferId, Nest, Values};
use std::ops::Range;
use sweep::Reach;

crate::id::ids! {
    /// An array in host memory, under whichever name each stage knows it. No two overlap.
    ArrayId;
}

/// One launch of one loop.
#[derive(Clone, Copy)]
pub struct Stage<'a> {
    /// It lives as long as any [`Signature`] that is made from it.
    pub nest: &'a Nest,
    pub values: &'a Values,
    pub proof: &'a Proof,
    pub sweep: &'a Sweep,
    /// The array of each slice or inline buffer that it touches.
    pub arrays: &'a Table<BufferId, Option<ArrayId>>,
}

impl Stage<'_> {
    fn buffers(&self) -> impl Iterator<Item = (BufferId, ArrayId)> {
        self.arrays.iter().filter_map(|(buffer, array)| Some((buffer, (*array)?)))
    }
}

/// Stages that run one after another, and whose reach is fixed.
pub struct Sequence<'a> {
    stages: &'a [Stage<'a>],
    /// The reach of all the stages together. An array without one is never written.
    arrays: Table<ArrayId, Option<Reach>>,
    /// The bytes that they touch of each array.
    touched: Table<ArrayId, Range<i64>>,
    slope: i64,
    /// The positions of all the stages.
    positions: Range<i64>,
    ring: Option<Range<i64>>,
}

impl<'a> Sequence<'a> {
    /// There is at least one stage, and they use each of the first `arrays` arrays.
    pub fn new(stages: &'a [Stage<'a>], arrays: usize) -> Result<Sequence<'a>, Obstacle> {
        let mut uses: Table<ArrayId, Vec<(&Stage, BufferId)>> =
            (0..arrays).map(|_| vec![]).collect();
        for stage in stages {
            stage.buffers().for_each(|(buffer, array)| uses[array].push((stage, buffer)));
        }
        let usage = |uses: &Vec<(&Stage, BufferId)>| {
            let reaches = || uses.iter().map(|(stage, buffer)| stage.sweep.reach(*buffer));
            let reach = reaches().reduce(|a, b| a?.join(b?)).flatten();
            if reach.is_none() && reaches().flatten().any(|reach| reach.written.is_some()) {
                let stray =
                    uses.iter().find(|(stage, buffer)| stage.sweep.reach(*buffer).is_none());
                let (stage, buffer) = stray.unwrap_or(&uses[0]);
                return Err(Obstacle::Reach(stage.nest.symbols.buffers[*buffer].name.clone()));
            }
            Ok(reach)
        };
        let arrays: Table<ArrayId, Option<Reach>> =
            uses.values().map(usage).collect::<Result<_, _>>()?;
        let slope = arrays.values().flatten().filter_map(Reach::slope).max().unwrap_or(0);
        let positions = stages.iter().map(|stage| stage.sweep.positions());
        let positions = positions.reduce(hull).expect("a sequence has stages");
        let ring = stages.iter().find_map(|stage| stage.sweep.ring());
        let strays = |stage: &&Stage| {
            let Some(ring) = &ring else { return false };
            stage.sweep.ring().is_some_and(|own| own != *ring)
                || hull(stage.sweep.positions(), ring.clone()) != *ring
        };
        if let Some(stage) = stages.iter().find(strays) {
            let name =
                stage.buffers().next().map(|it| stage.nest.symbols.buffers[it.0].name.clone());
            return Err(Obstacle::Reach(name.unwrap_or_default()));
        }
        let touched = |uses: &Vec<(&Stage, BufferId)>| {
            let bytes = uses.iter().map(|(stage, buffer)| stage.proof.footprint(*buffer).touched());
            bytes.map(|bytes| bytes.start as i64..bytes.end as i64).reduce(hull).unwrap_or(0..0)
        };
        let touched = uses.values().map(touched).collect();
        Ok(Sequence { stages, arrays, touched, slope, positions, ring })
    }

    /// The bytes that one position takes in all the arrays whose reach is fixed.
    fn row_bytes(&self) -> i64 {
        self.arrays.values().flatten().map(|reach| reach.stride).sum()
    }
}

fn hull(a: Range<i64>, b: Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

fn length(range: &Range<i64>) -> i64 {
    range.end - range.start
}

/// `a / b` rounded up, for a positive `b`.
fn ceil_div(a: i64, b: i64) -> i64 {
    (a + b - 1).div_euclid(b)
}

/// The greatest distance between an offset in `written` and one in `touched`.
fn distance(written: Interval, touched: Interval) -> i64 {
    (touched.high - written.low).max(written.high - touched.low) as i64
}
