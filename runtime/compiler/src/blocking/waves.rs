//! Blocks for device memory: a window slides once through the arrays in each pass.
//!
//! In each wave every stage runs a few rows, behind the stage before it by the slope. Rows enter
//! the window at its front, and leave at its back once the last stage is done with them. So a pass
//! moves each byte once each way, and repeats no work.

use super::{ArrayId, Sequence, ceil_div, length};
use crate::Table;
use crate::analysis::Window;
use std::ops::Range;

/// The share of the room that one wave takes if the depth is free, and the least that it takes.
/// Smaller waves leave room for more stages, but need more launches.
const USUAL_WAVES: i64 = 16;
const MOST_WAVES: i64 = 64;

/// The device memory that the sliding arrays may take.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub bytes: u64,
    /// The most in one buffer.
    pub largest: u64,
    /// A window starts at a multiple of this.
    pub alignment: u64,
}

/// How a sequence streams.
pub struct Waves<'a> {
    sequence: &'a Sequence<'a>,
    /// The most stages in a pass.
    depth: usize,
    /// The positions of a stage in one wave.
    breadth: i64,
    alignment: i64,
}

impl Sequence<'_> {
    /// Whether an array slides. Any other is only read, and must lie on the device whole.
    pub fn slides(&self, array: ArrayId) -> bool {
        self.arrays[array].is_some()
    }
}

impl<'a> Waves<'a> {
    /// It is `None` on a ring, and if not even two stages fit. A pass has at most `depth`, if that is given.
    pub fn new(sequence: &'a Sequence<'a>, depth: Option<usize>, room: Room) -> Option<Waves<'a>> {
        sequence.ring.is_none().then_some(())?;
        let alignment = room.alignment as i64;
        let reaches = || sequence.arrays.values().flatten();
        let span = reaches().map(|reach| (reach.touched.high - reach.touched.low) as i64).max()?;
        let widest = reaches().map(|reach| reach.stride).max()?;
        // Each array has a window, a buffer for what enters and one for what leaves.
        let rows = (room.bytes as i64 - 6 * alignment * reaches().count() as i64)
            / sequence.row_bytes()
            - span;
        let window = (room.largest as i64 - 2 * alignment) / widest - span;
        let deepest = |waves: i64| {
            let breadth = (rows.min(3 * window) / waves).max(1);
            let lag = (rows - 3 * breadth).min(window - breadth);
            if lag < 0 {
                0
            } else {
                lag.checked_div(sequence.slope).map_or(usize::MAX, |n| n as usize + 1)
            }
        };
        let all = sequence.stages.len();
        let depth = match depth {
            Some(asked) => asked.min(deepest(MOST_WAVES)).min(all),
            // Equal passes leave the most room for each wave.
            None => all.div_ceil(all.div_ceil(deepest(USUAL_WAVES).max(1))),
        };
        let lag = (depth as i64 - 1) * sequence.slope;
        let breadth = ((rows - lag) / 3).min(window - lag);
        (depth > 1 && breadth > 0).then_some(Waves { sequence, depth, breadth, alignment })
    }

    /// The stages of each pass.
    pub fn passes(&self) -> impl Iterator<Item = Range<usize>> {
        let all = self.sequence.stages.len();
        (0..all).step_by(self.depth).map(move |first| first..all.min(first + self.depth))
    }

    fn lag(&self, stages: usize) -> i64 {
        (stages as i64 - 1) * self.sequence.slope
    }

    /// The waves in a pass of so many stages.
    pub fn count(&self, stages: usize) -> i64 {
        ceil_div(length(&self.sequence.positions) + self.lag(stages), self.breadth)
    }

    fn front(&self, wave: i64) -> i64 {
        self.sequence.positions.start + wave * self.breadth
    }

    /// The launches of one wave of a pass, in order.
    pub fn launches(&self, pass: Range<usize>, wave: i64) -> impl Iterator<Item = (usize, Window)> {
        pass.zip(1..).filter_map(move |(stage, stages)| {
            let first = self.front(wave) - self.lag(stages);
            Some((stage, self.sequence.stages[stage].sweep.window(first..first + self.breadth)?))
        })
    }

    /// The bytes of each sliding array that the window holds during a wave. They may reach beyond
    /// the array at either end, and they only move forwards.
    pub fn held(&self, stages: usize, wave: i64) -> Table<ArrayId, Range<i64>> {
        let held = |reach: &Option<super::Reach>| {
            let Some(reach) = reach else { return 0..0 };
            let start =
                (self.front(wave) - self.lag(stages) + reach.touched.low as i64) * reach.stride;
            let end = (self.front(wave + 1) + reach.touched.high as i64) * reach.stride;
            start - start.rem_euclid(self.alignment)..end
        };
        self.sequence.arrays.values().map(held).collect()
    }

    /// The most bytes of an array that its window holds, that enter it in one wave, and that leave.
    pub fn capacities(&self, array: ArrayId) -> [usize; 3] {
        let Some(reach) = self.sequence.arrays[array] else { return [0; 3] };
        let span = (reach.touched.high - reach.touched.low) as i64;
        let leaving = if reach.written.is_some() { self.breadth } else { 0 };
        let rows = [self.lag(self.depth) + self.breadth + span, self.breadth, leaving];
        rows.map(|rows| (rows * reach.stride + self.alignment) as usize)
    }

    /// A clause for a report.
    pub fn describe(&self) -> String {
        format!("through a window in device memory that slides {} rows at a time", self.breadth)
    }
}
