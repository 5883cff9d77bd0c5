//! Chooses the cuts that make a loop's slabs fit in device memory.
//!
//! It halves one axis after another, each time the one that shrinks the slabs most. A slab's size
//! is taken from the first, the middle and the last one, so the caller must check the others.

use super::affine::addresses;
use super::packing::Packing;
use super::{Axis, Cutting, Subject, axes};
use crate::analysis::Proof;
use crate::ir::{BufferId, Storage};
use std::fmt;

const MAX_SLABS: usize = 1 << 20;

/// Starting a row of a rectangular copy costs as much as copying this many bytes.
const ROW_COST: u64 = 256;

/// The device memory that slabs may use, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub total: u64,
    /// Of one buffer.
    pub largest: u64,
    /// How many slabs it would pay to have on the device together.
    pub at_once: usize,
}

pub struct Streaming<'a> {
    pub cutting: Cutting<'a>,
    /// The buffers of which every slab needs much the same, so that they stay on the device.
    pub kept: Vec<BufferId>,
    /// How many slabs fit beside those.
    pub at_once: usize,
}

/// Why no slabs fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Uncuttable {
    /// The smallest slab still needs this much of this array.
    Needs {
        array: String,
        bytes: u64,
    },
    TooMany,
}

impl fmt::Display for Uncuttable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Uncuttable::Needs { array, bytes } => write!(
                f,
                "however its parallel loops are cut, a slab may touch {bytes} bytes of `{array}`"
            ),
            Uncuttable::TooMany => write!(f, "it would take more than {MAX_SLABS} slabs"),
        }
    }
}

/// What the slabs of one cutting need.
struct Trial {
    axes: Vec<Axis>,
    count: usize,
    needs: Vec<Need>,
}

struct Need {
    buffer: BufferId,
    bytes: u64,
    /// The bytes, with the cost of their rows.
    cost: u64,
    kept: bool,
    packing: Option<Packing>,
}

impl Trial {
    fn sum(&self, kept: bool, of: fn(&Need) -> u64) -> u64 {
        self.needs.iter().filter(|need| need.kept == kept).map(of).sum()
    }

    /// How many slabs fit at once.
    fn seats(&self, room: Room) -> u64 {
        if self.needs.iter().any(|need| need.bytes > room.largest) {
            return 0;
        }
        let Some(left) = room.total.checked_sub(self.sum(true, |need| need.bytes)) else {
            return 0;
        };
        left.checked_div(self.sum(false, |need| need.bytes)).unwrap_or(u64::MAX)
    }

    /// The cost of the buffers that have more than `least` bytes.
    fn cost_above(&self, least: u64) -> u64 {
        self.needs.iter().filter(|need| need.bytes > least).map(|need| need.cost).sum()
    }

    fn traffic(&self) -> u128 {
        let streamed = u128::from(self.sum(false, |need| need.cost)) * self.count as u128;
        streamed + u128::from(self.sum(true, |need| need.cost))
    }
}

struct Search<'a> {
    subject: Subject<'a>,
    room: Room,
    /// Each buffer that is touched, with the ways to pack it.
    buffers: Vec<(BufferId, Vec<Packing>)>,
}

/// Cuts a loop so that its slabs fit in `room`.
pub fn stream(subject: Subject, room: Room) -> Result<Streaming, Uncuttable> {
    let addresses = addresses(subject);
    let buffers = (subject.nest.symbols.buffers.iter())
        .filter(|(id, _)| touched(subject.proof, *id) > 0)
        .map(|(id, buffer)| match buffer.storage {
            Storage::Table(_) => (id, Vec::new()),
            _ => (id, Packing::candidates(id, buffer, &addresses)),
        });
    let search = Search { subject, room, buffers: buffers.collect() };
    let mut trial = search.measure(axes(subject), &[subject.proof]);
    while trial.seats(room) == 0 {
        trial = search.halve(&trial)?;
    }
    // Smaller slabs let copies overlap kernels, but repeat more of their halos.
    let least = trial.traffic();
    while trial.seats(room) < room.at_once as u64
        && let Ok(smaller) = search.halve(&trial)
        && smaller.traffic() <= least + least / 2
        && smaller.seats(room) >= trial.seats(room)
    {
        trial = smaller;
    }
    let at_once = trial.seats(room).min(room.at_once as u64) as usize;
    let kept = trial.needs.iter().filter(|need| need.kept).map(|need| need.buffer).collect();
    let mut cutting = Cutting::new(subject, trial.axes);
    cutting.packings = trial.needs.into_iter().filter_map(|need| need.packing).collect();
    Ok(Streaming { cutting, kept, at_once })
}

fn touched(proof: &Proof, buffer: BufferId) -> u64 {
    let range = proof.footprint(buffer).touched();
    range.end - range.start
}

impl Search<'_> {
    fn halve(&self, trial: &Trial) -> Result<Trial, Uncuttable> {
        if trial.count * 2 > MAX_SLABS {
            return Err(Uncuttable::TooMany);
        }
        // Buffers that are too large on their own come first.
        let least = if trial.cost_above(self.room.largest) > 0 { self.room.largest } else { 0 };
        let before = trial.cost_above(least);
        let mut best: Option<Trial> = None;
        for (at, axis) in trial.axes.iter().enumerate() {
            let mut axes = trial.axes.clone();
            axes[at] = axis.evenly(axis.parts() * 2);
            if axes[at].parts() > axis.parts()
                && let Some(next) = self.sample(axes)
                && next.cost_above(least) < best.as_ref().map_or(before, |b| b.cost_above(least))
            {
                // No cut does much better than to halve everything.
                if next.cost_above(least) <= before / 2 + before / 16 {
                    return Ok(next);
                }
                best = Some(next);
            }
        }
        best.ok_or_else(|| {
            let most =
                trial.needs.iter().max_by_key(|need| need.bytes).expect("something is large");
            let array = self.subject.nest.symbols.buffers[most.buffer].name.clone();
            Uncuttable::Needs { array, bytes: most.bytes }
        })
    }

    fn sample(&self, axes: Vec<Axis>) -> Option<Trial> {
        let cutting = Cutting::new(self.subject, axes.clone());
        let middle = cutting.axes.iter().fold(0, |at, axis| at * axis.parts() + axis.parts() / 2);
        let mut numbers = vec![0, middle, cutting.count() - 1];
        numbers.dedup();
        let proofs: Vec<_> =
            numbers.iter().map(|&at| cutting.prove(at).ok()).collect::<Option<_>>()?;
        Some(self.measure(axes, &proofs.iter().collect::<Vec<_>>()))
    }

    fn measure(&self, axes: Vec<Axis>, proofs: &[&Proof]) -> Trial {
        let need = |(buffer, packings): &(BufferId, Vec<Packing>)| {
            let buffer = *buffer;
            let bytes = proofs.iter().map(|proof| touched(proof, buffer)).max().unwrap_or(0);
            let kept = bytes == touched(self.subject.proof, buffer);
            let in_place = Need { buffer, bytes, cost: bytes, kept, packing: None };
            let packed = packings.iter().filter_map(|packing| {
                let (mut bytes, mut cost) = (0, 0);
                for proof in proofs {
                    let rectangle = packing.at(proof).0?;
                    bytes = rectangle.bytes().max(bytes);
                    cost = rectangle.rows.saturating_mul(rectangle.width + ROW_COST).max(cost);
                }
                // Short rows are slow to copy, but they are better than not fitting.
                let cost = cost.min(bytes + bytes / 2);
                Some(Need { buffer, bytes, cost, kept: false, packing: Some(packing.clone()) })
            });
            let best = packed.min_by_key(|need| need.cost);
            best.filter(|best| best.cost < bytes - bytes / 8).unwrap_or(in_place)
        };
        let count = axes.iter().map(Axis::parts).product();
        Trial { axes, count, needs: self.buffers.iter().map(need).collect() }
    }
}
