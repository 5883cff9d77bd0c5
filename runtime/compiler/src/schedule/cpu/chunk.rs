//! Cuts the axes of a space into one box of iterations for each work-item.

use crate::ir::*;
use crate::kernel::{Extras, Given};
use crate::scalar::Scalar;
use crate::schedule::restructure::Axis;
use crate::schedule::structure::Space;

/// With so many blocks, each is a good deal of work.
const MANY_BLOCKS: u64 = 8;

/// How one axis may be cut.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// Every chunk but the last is a multiple of this.
    pub granule: u64,
    /// No chunk is longer. It is a multiple of the granule.
    pub most: u64,
}

impl Cut {
    pub fn multiples_of(granule: u64) -> Cut {
        Cut { granule, most: u64::MAX }
    }
}

/// The host's side of the cutting. Items number the boxes with the last axis changing fastest.
#[derive(Clone, Debug)]
pub struct Grid {
    sides: Vec<Side>,
    wanted: u64,
    /// Each item's iterations must come after those of the item before.
    in_order: bool,
}

#[derive(Clone, Debug)]
struct Side {
    axis: Axis,
    cut: Cut,
    /// The kernel's parameters: the length of a chunk, and how many there are.
    length: Var,
    count: Var,
}

impl Grid {
    /// Appends the code that finds an item's box, which is never empty, and narrows `space` to it.
    pub fn new(
        b: &mut Builder,
        space: &Space,
        cuts: Vec<Cut>,
        wanted: u64,
        in_order: bool,
    ) -> (Grid, Space) {
        let sides = space.axes.iter().zip(cuts).map(|(&axis, cut)| {
            let [length, count] =
                ["chunk", "chunks"].map(|name| b.symbols.named(name, Scalar::U64));
            Side { axis, cut, length, count }
        });
        let grid = Grid { sides: sides.collect(), wanted, in_order };
        let mut boxed = space.clone();
        let mut rest = item(b);
        for (at, (side, axis)) in grid.sides.iter().zip(&mut boxed.axes).enumerate().rev() {
            let mut chunk = rest;
            if at > 0 {
                (chunk, rest) = (b.rem(rest, side.count), b.div(rest, side.count));
            }
            let before = b.mul(chunk, side.length);
            axis.start = b.add(axis.start, before);
            axis.end = end_of_chunk(b, axis.start, side.length.into(), axis.end);
        }
        (grid, boxed)
    }

    /// The number of items, and the parameters that go with it.
    pub fn items(&self, given: &Given, extras: &mut Extras) -> u64 {
        let trips = |side: &Side| given.trips(side.axis.start, side.axis.end);
        if self.sides.iter().any(|side| trips(side) == 0) {
            return 0;
        }
        let fewest = |side: &Side| trips(side).div_ceil(side.cut.most);
        let forced = self.sides.iter().map(fewest).fold(1, u64::saturating_mul);
        let (mut items, mut wanted) = (1, self.wanted.div_ceil(forced));
        for side in &self.sides {
            let (trips, granule) = (trips(side), side.cut.granule);
            // Neighbouring blocks follow each other, so that the processor fetches ahead.
            let length = match side.cut.most {
                u64::MAX if forced >= MANY_BLOCKS => granule,
                _ => trips.div_ceil(fewest(side) * wanted).next_multiple_of(granule),
            };
            let count = trips.div_ceil(length);
            extras.extend([(side.length, length), (side.count, count)]);
            items *= count;
            let exhausted = length == if self.in_order { 1 } else { granule };
            wanted = if exhausted { (wanted * fewest(side)).div_ceil(count) } else { 1 };
        }
        items
    }
}

/// The number of this work-item.
pub fn item(b: &mut Builder) -> Atom {
    b.define(Scalar::U64, 1, Op::WorkItem(WorkItem::GroupId, 0)).into()
}

/// `min(start + length, end)`, for a `start` below `end`, without overflow.
pub fn end_of_chunk(b: &mut Builder, start: Atom, length: Atom, end: Atom) -> Atom {
    let left = b.sub(end, start);
    let length = b.min(left, length);
    b.add(start, length)
}
