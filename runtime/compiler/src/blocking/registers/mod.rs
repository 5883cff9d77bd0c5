//! Blocks for a GPU's registers.
//!
//! A work-group loads a tile of the grid, a *patch* of cells for each item, and takes it through
//! all the stages of a pass. Items hand the rims of their patches to each other through local
//! memory. With each stage the edge of the tile goes stale by the stencil's radius, so tiles overlap
//! by that *halo* and only their cores are stored. On a ring, a tile that sticks out at one end holds
//! the cells of the other.

mod kernel;
mod patch;
mod shape;
mod transfer;

pub use shape::Shape;

use super::fusion;
use super::round::{Round, Slot};
use super::stencil::{Cuboid, MAX_AXES, Point, Rings, Stencil, Tap, Zone, enclosing, lines};
use super::{Sequence, ceil_div, length};
use crate::Table;
use std::collections::BTreeMap;
use std::ops::Range;

/// No deeper pass is looked at, unless it is asked for.
const MAX_STAGES: usize = 64;
/// The operations that a GPU does in the time in which it moves one byte of its memory.
/// It gives a 5-point stencil 7 stages a pass, which an H200 ran faster than 11.
const OPERATIONS_A_BYTE: f64 = 6.0;

/// With this many registers for an item, an NVIDIA core holds two groups: one computes while the
/// other loads or stores.
pub const PER_ITEM: u64 = 128;

const NOWHERE: Cuboid = [0..0, 0..0, 0..0];

/// A set of cells that a kernel is told of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// The core of a tile, from the tile's corner.
    Core,
    /// What a stage of the round writes.
    Stage(usize),
    /// The part of that on these lines.
    Edge(usize, Zone),
    Ring,
    /// What any stage touches of an array.
    Touched(Slot),
    /// What need not be loaded, since the pass writes it before it reads it.
    Fresh(Slot),
    Stored(Slot),
}

/// The numbers of one launch. A last `usize` is an axis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    /// The corner of the first tile.
    Corner(usize),
    Tiles(usize),
    Start(Region, usize),
    End(Region, usize),
    Shift(usize, usize),
    Stride(Slot, usize),
    /// The range of indices that lie in the device's buffer.
    First(Slot),
    Limit(Slot),
}

pub struct Tiles {
    pub shape: Shape,
    pub stages: usize,
    halo: Point,
    /// What the cores cover.
    cells: Cuboid,
    rings: Rings,
    arrays: Table<Slot, Traffic>,
}

/// What a pass does with an array that it keeps in registers.
struct Traffic {
    /// Those that lie in the device's buffer.
    indices: Range<i64>,
    touched: Cuboid,
    fresh: Cuboid,
    stored: Cuboid,
}

impl Traffic {
    /// Whether one group would store cells that another has yet to load.
    fn is_moved(&self) -> bool {
        self.stored != NOWHERE && self.fresh == NOWHERE
    }
}

impl Tiles {
    /// If the user has `asked` for a depth, it takes as many of the pass's stages as fit.
    pub fn choose(sequence: &Sequence, round: &Round, shape: Shape, asked: bool) -> Option<Tiles> {
        let (tile, rings) = (shape.tile(), round.rings()?);
        let most = if asked { round.pass.len() } else { round.pass.len().min(MAX_STAGES) };
        // Each depth, with the share of a tile that its core is.
        let fitting = (2..=most).map_while(|stages| {
            let halo = shape.halo(stages);
            let share =
                |axis: usize| (tile[axis] - 2 * halo[axis]).max(0) as f64 / tile[axis] as f64;
            let core: f64 = (0..MAX_AXES).map(share).product();
            (core > 0.05).then_some((stages, core))
        });
        let traffic = |stages: usize| -> Table<Slot, Traffic> {
            round
                .arrays
                .ids()
                .map(|slot| traffic(sequence, (round, &rings), slot, stages))
                .collect()
        };
        let stages = if asked {
            fitting.last()?.0
        } else {
            // The time of a stage, where a single one takes `memory`. Most of a halo comes from the
            // cache, and an array that is moved costs two copies and the room for it.
            let (memory, compute) = (shape.bytes() * OPERATIONS_A_BYTE, shape.operations());
            let (period, mut known) = (round.stages.len(), BTreeMap::new());
            let time = |(stages, core): (usize, f64)| {
                // That depends only on the rounds on either side of the pass's end.
                let end =
                    (stages % period, stages.min(period), (round.pass.len() - stages).min(period));
                let moves = *known
                    .entry(end)
                    .or_insert_with(|| traffic(stages).values().any(Traffic::is_moved));
                let passes = (1.0 + 1.0 / core) / 2.0
                    + if moves { 2.0 * stages as f64 / round.pass.len() as f64 } else { 0.0 };
                (stages, memory * passes / stages as f64 + compute / core)
            };
            let best = fitting.map(time).min_by(|a, b| a.1.total_cmp(&b.1));
            best.filter(|best| best.1 < 0.9 * memory.max(compute))?.0
        };
        let mut cells = stencils(round).map(|stencil| stencil.cells.clone()).reduce(enclosing)?;
        // Patches start at multiples of their width, so that they are as aligned as their rows.
        let [.., width] = shape.patch;
        cells[MAX_AXES - 1].start -= cells[MAX_AXES - 1].start.rem_euclid(width);
        let (halo, arrays) = (shape.halo(stages), traffic(stages));
        Some(Tiles { halo, shape, stages, cells, rings, arrays })
    }

    pub fn moves(&self) -> impl Iterator<Item = Slot> {
        self.arrays.ids().filter(|&slot| self.arrays[slot].is_moved())
    }

    fn core(&self, axis: usize) -> i64 {
        self.shape.tile()[axis] - 2 * self.halo[axis]
    }

    pub fn number(&self, name: fusion::Number, round: &Round) -> i64 {
        let tiles = |axis: usize| ceil_div(length(&self.cells[axis]), self.core(axis));
        let fusion::Number::Registers(name) = name else {
            return (0..MAX_AXES).map(tiles).product();
        };
        let stencil = |at: usize| stencils(round).nth(at).expect("every stage is a stencil");
        let range = |region, axis: usize| match region {
            Region::Core => self.halo[axis]..self.halo[axis] + self.core(axis),
            Region::Stage(at) => stencil(at).cells[axis].clone(),
            Region::Edge(at, zone) => lines(&stencil(at).cells, zone)[axis].clone(),
            Region::Ring => self.rings[axis].clone().unwrap_or_default(),
            Region::Touched(slot) => self.arrays[slot].touched[axis].clone(),
            Region::Fresh(slot) => self.arrays[slot].fresh[axis].clone(),
            Region::Stored(slot) => self.arrays[slot].stored[axis].clone(),
        };
        match name {
            Number::Corner(axis) => self.cells[axis].start - self.halo[axis],
            Number::Tiles(axis) => tiles(axis),
            Number::Start(region, axis) => range(region, axis).start,
            Number::End(region, axis) => range(region, axis).end,
            Number::Shift(at, axis) => stencil(at).shift[axis],
            Number::Stride(slot, axis) => round.strides(slot).map_or(0, |strides| strides[axis]),
            Number::First(slot) => self.arrays[slot].indices.start,
            Number::Limit(slot) => self.arrays[slot].indices.end,
        }
    }

    pub fn describe(&self) -> String {
        let sizes = |point: Point| {
            let sizes: Vec<_> =
                self.shape.axes().rev().map(|axis| point[axis].to_string()).collect();
            sizes.join(" by ")
        };
        format!(
            "in tiles of {} cells in registers, with halos of {}",
            sizes(self.shape.tile()),
            sizes(self.halo)
        )
    }
}

fn stencils<'a>(round: &Round<'a>) -> impl Iterator<Item = &'a Stencil> {
    round.stages.iter().filter_map(|stage| stage.sweep.stencil.as_ref())
}

/// What a pass of the round's first so many `stages` does with the array in `slot`.
fn traffic(
    sequence: &Sequence,
    (round, rings): (&Round, &Rings),
    slot: Slot,
    stages: usize,
) -> Traffic {
    let cells = |writes_only: bool| {
        let taps = round.taps(slot).filter(|(_, tap)| tap.writes || !writes_only);
        let moved = |(stencil, tap): (&Stencil, &Tap)| {
            let moved = |offset: Point| {
                std::array::from_fn(|it| {
                    stencil.cells[it].start + offset[it]..stencil.cells[it].end + offset[it]
                })
            };
            tap.offsets().map(moved).reduce(enclosing)
        };
        taps.filter_map(moved).reduce(enclosing).unwrap_or(NOWHERE)
    };
    let (mut touched, written) = (cells(false), cells(true));
    for (cells, ring) in touched.iter_mut().zip(rings) {
        if let Some(ring) = ring.as_ref().filter(|it| cells.start < it.start || cells.end > it.end)
        {
            *cells = ring.clone();
        }
    }
    // Only a guarded tap reaches off the end of a row, where the cells of the next row lie.
    for (cells, pair) in
        touched[1..].iter_mut().zip(round.strides(slot).unwrap_or_default().windows(2))
    {
        if let Some(extent) = pair[0].checked_div(pair[1]).filter(|&extent| extent > 0) {
            *cells = cells.start.max(0)..cells.end.min(extent);
        }
    }
    let taps = |stage: usize| round.stage_taps(stage % round.stages.len(), slot);
    // Whether the first of these stages to use the array replaces all that any stage writes of it,
    // without looking at it.
    let renewed = |stages: Range<usize>| {
        let mut users =
            stages.take(round.stages.len()).filter(|&stage| taps(stage).next().is_some());
        users.next().is_some_and(|first| {
            let replaces =
                |field| taps(first).any(|(_, tap)| tap.always_writes && tap.field == field);
            taps(first).all(|(stencil, tap)| !tap.reads && stencil.cells == written)
                && round.taps(slot).all(|(_, tap)| replaces(tap.field))
        })
    };
    let remaining = sequence.stages.len() - round.pass.start;
    let writes =
        (0..stages.min(round.stages.len())).any(|stage| taps(stage).any(|(_, tap)| tap.writes));
    let (stage, buffer) = round.uses(slot).next().expect("a slot is used");
    let (bytes, unit) =
        (&sequence.touched[round.arrays[slot]], stage.nest.symbols.buffers[buffer].unit() as i64);
    Traffic {
        indices: bytes.start / unit..bytes.end / unit,
        touched,
        fresh: if renewed(0..stages) { written.clone() } else { NOWHERE },
        stored: if writes && !renewed(stages..remaining) { written } else { NOWHERE },
    }
}
