//! Weighs the ways to run one space.

use super::copy::Copying;
use super::cost::{self, Costs, Lanes};
use super::loops::{Loops, nest};
use super::rows::Rows;
use super::sample::Sample;
use super::tile::{self, Tiles};
use super::vector::{self, Inside, Vectors, WIDEST};
use super::{PRIVATE_BYTES, Shape, StagePlan, histogram, unroll};
use crate::ir::*;
use crate::kernel::{Gate, Given};
use crate::schedule::restructure::{Effects, Freedom};
use crate::schedule::stride::{Stride, Strides};
use crate::schedule::structure::Space;
use crate::schedule::{Request, keeps_order};
use std::collections::HashMap;

/// Below this many cycles a space is over before its launch is, and the shortest kernel is best.
const TRIVIAL: f64 = 4000.0;
/// Vector code is longer to build, so it must promise to be this much quicker.
const MARGIN: f64 = 1.25;
/// Drivers take seconds over the vector form of a body with more statements.
const LONGEST_BODY: usize = 3000;
/// A sum that steps back masks every vector, which costs more than a tail after this many terms.
const LONG_SUM: f64 = 1024.0;
/// The bytes from which the host copies memory more quickly than native vectors do.
const LONG_COPY: f64 = 256.0;
/// Items for each core. pocl hands out 32 for each core at a time, so it takes many to make up for
/// iterations of unequal length, or for a core that is slow.
const FEW_ITEMS: u64 = 16;
const MANY_ITEMS: u64 = 256;
/// A native launch with fewer cycles of scalar code for each core has only this many.
const BRIEF: f64 = 64e3;
const FEWEST_ITEMS: u64 = 4;
/// An item with fewer cycles of scalar code than this is mostly overhead.
const SHORT_ITEM: f64 = 16e3;

pub struct Search<'a> {
    pub symbols: Symbols,
    pub freedom: Freedom,
    pub request: &'a Request<'a>,
    pub given: &'a Given<'a>,
}

/// The loops that can run in vectors: how, and the cycles of the whole loop.
type Candidates = HashMap<Label, (Vectors, f64)>;

impl Search<'_> {
    /// At least one plan with its cycles, the quickest first.
    pub fn options(&mut self, space: &Space) -> Vec<(f64, StagePlan)> {
        let block = nest(space, Origin::NONE);
        let sample = Sample::new(&self.symbols, &block, self.given, |_| 5);
        let (plain, _) = self.best(&block, &sample, &Candidates::new());
        let mut shapes = vec![(plain, Shape::Loops(Loops::default()))];
        if space.gate != Some(Gate::Suspicion) && (plain > TRIVIAL || self.request.exhaustive) {
            shapes.extend(self.loops(space, &block, &sample, plain));
            // The estimates leave memory out, and memory is all that strips are for.
            let least = shapes.iter().map(|shape| shape.0).fold(plain, f64::min);
            if let Some(strips) = Tiles::strips(self, space) {
                let slowness = strips.slowness(self, space);
                shapes.push((0.9 * least, Shape::Tiles(strips)));
                shapes.iter_mut().for_each(|shape| shape.0 *= slowness);
            }
            shapes.extend(
                Tiles::find(self, space).map(|(cycles, tiles)| (cycles, Shape::Tiles(tiles))),
            );
        }
        shapes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let even = space.axes.iter().all(|axis| {
            let strides = self.strides(&space.body, axis.counter);
            !any(&space.body, &mut |stmt| stmt.label().is_some_and(|label| strides.diverges(label)))
        });
        let cycles = plain / f64::from(self.request.target.compute_units);
        let items = match even {
            true if self.request.target.native && cycles < BRIEF => FEWEST_ITEMS,
            true if cycles < SHORT_ITEM * MANY_ITEMS as f64 => FEW_ITEMS,
            _ => MANY_ITEMS,
        };
        let plan = |shape: Shape| {
            let (private, items_per_core) = match shape {
                Shape::Loops(Loops { blocked: None, .. }) => {
                    histogram::choose(self, &space.body, plain, items)
                }
                Shape::Loops(_) => (Vec::new(), FEW_ITEMS),
                Shape::Tiles(_) => (Vec::new(), tile::ITEMS),
            };
            let long = match &shape {
                Shape::Loops(loops) => self.long_loops(&block, &sample, loops),
                Shape::Tiles(_) => Vec::new(),
            };
            StagePlan { shape, items_per_core, private, long }
        };
        shapes.into_iter().map(|(cycles, shape)| (cycles, plan(shape))).collect()
    }

    fn long_loops(&self, block: &[Stmt], sample: &Sample, loops: &Loops) -> Vec<Label> {
        let is_long = |each: &&For| {
            let enough = |trips| trips >= 8 * unroll::AT_ONCE || self.request.exhaustive;
            self.request.target.native
                && sample.trips(each).is_some_and(enough)
                && loops.vectors_of(each.label).is_none()
                && Copying::of(&self.symbols, each).is_none()
        };
        fors(block).into_iter().filter(is_long).map(|each| each.label).collect()
    }

    fn loops(
        &mut self,
        space: &Space,
        block: &Block,
        sample: &Sample,
        plain: f64,
    ) -> Vec<(f64, Shape)> {
        let (fors, candidates) = (fors(block), self.candidates(block, sample));
        let (cycles, vectors) = self.best(block, sample, &candidates);
        let mut choices = vec![(cycles, vectors)];
        if self.request.exhaustive {
            let alone = fors.iter().filter_map(|each| {
                Some(vec![(each.label, candidates.get(&each.label)?.0.clone())])
            });
            let others: Vec<_> = alone.filter(|alone| *alone != choices[0].1).collect();
            choices.extend(others.into_iter().map(|vectors| (2.0 * plain, vectors)));
        }
        if !choices[0].1.is_empty() {
            choices.push((plain, Vec::new()));
        }
        let (mut shapes, blocked) = (Vec::new(), self.crossing(space));
        for (cycles, vectors) in choices {
            if let Some((rows, gain)) = Rows::find(self, space, &vectors) {
                let jammed = Loops { vectors: vectors.clone(), jammed: Some(rows), blocked: None };
                shapes.push((cycles / gain, Shape::Loops(jammed)));
            }
            if !vectors.is_empty() || blocked.is_some() {
                let cycles = if blocked.is_some() { 0.9 * cycles } else { cycles };
                shapes.push((cycles, Shape::Loops(Loops { vectors, jammed: None, blocked })));
            }
        }
        shapes
    }

    /// The best loops of `block` to run in vectors, as it stands.
    pub fn vectors(&mut self, block: &[Stmt]) -> Loops {
        let sample = Sample::new(&self.symbols, block, self.given, |_| 5);
        let candidates = self.candidates(block, &sample);
        Loops { vectors: self.best(block, &sample, &candidates).1, ..Loops::default() }
    }

    fn candidates(&mut self, block: &[Stmt], sample: &Sample) -> Candidates {
        let candidate = |each: &For| Some((each.label, self.candidate(each, block, sample)?));
        fors(block).into_iter().filter_map(candidate).collect()
    }

    pub fn strides(&self, body: &[Stmt], counter: Var) -> Strides {
        Strides::along(&self.symbols, body, counter, &self.freedom)
    }

    fn costs<'a>(&'a self, sample: &'a Sample) -> Costs<'a> {
        Costs { symbols: &self.symbols, sample, request: self.request }
    }

    /// The cycles of a block with the best of the candidates, and which those are.
    fn best(
        &self,
        block: &[Stmt],
        sample: &Sample,
        candidates: &Candidates,
    ) -> (f64, Vec<(Label, Vectors)>) {
        let (costs, mut chosen) = (self.costs(sample), Vec::new());
        let cycles = costs.scalar(block, &mut |each| {
            if self.request.target.native
                && let Some(copying) = Copying::of(&self.symbols, each)
                && let bytes @ LONG_COPY.. = costs.trips(each) * copying.bytes as f64
            {
                return bytes / 32.0;
            }
            let (round, inner) = self.best(&each.body, sample, candidates);
            let scalar = costs.trips(each) * costs.round(&each.body, round);
            match candidates.get(&each.label) {
                Some((how, cycles)) if cycles * MARGIN < scalar => {
                    chosen.push((each.label, how.clone()));
                    *cycles
                }
                _ => {
                    chosen.extend(inner);
                    scalar
                }
            }
        });
        (cycles, chosen)
    }

    fn candidate(&mut self, each: &For, block: &[Stmt], sample: &Sample) -> Option<(Vectors, f64)> {
        let faults = Effects::of(block).checks;
        let fast_math = self.request.nest.fast_math;
        let legal = self.freedom.carries_only_cells(each.label)
            && size(&each.body) <= LONGEST_BODY
            && vector::is_legal(&self.symbols, each, fast_math);
        let endless =
            vector::endless_loops(&each.body, self.given.proof, faults).filter(|_| legal)?;
        // Two points that no straight border passes between, unless it cuts the loop in half.
        let samples = [(2, 6), (8, 4)].map(|(own, others)| {
            let tenths = |counter| if counter == each.counter { own } else { others };
            Sample::new(&self.symbols, block, self.given, tenths)
        });
        let guesses = vector::guesses(&mut self.symbols, each, &self.freedom, &samples);
        let mut how = Vectors { lanes: Vec::new(), overlap: 0, guesses, endless };
        let mut b = Builder::new(&mut self.symbols, each.origin);
        let inside = Inside::new(&mut b, &mut each.clone(), &how, &self.freedom, fast_math);
        let (mut body, strides) = (inside.steady(&mut self.symbols, each), &inside.strides);
        prune(&mut body);
        let (costs, chains) = (self.costs(sample), Effects::of(&body).written.len());
        let trips = costs.trips(each);
        let overlap = vector::is_repeatable(&each.body)
            && (chains == 0 || trips <= LONG_SUM)
            && !vector::gives_up_late(&body, &how.endless);
        // A wider vector that stepped back would repeat more than a narrow one has to do.
        how.overlap = if overlap { self.native_lanes(&body) } else { 0 };
        how.lanes = self.widths(&body, trips, overlap && how.guesses.is_empty())?;
        let (scalar, _) = self.best(&each.body, sample, &Candidates::new());
        let (mut cycles, mut left) = (0.0, trips);
        for &lanes in &how.lanes {
            let one = costs.vector(&body, Lanes { strides, lanes, masked: false });
            let whole = left / f64::from(lanes);
            let rounds = if lanes <= how.overlap && trips >= f64::from(lanes) {
                whole.ceil()
            } else {
                whole.floor()
            };
            cycles += rounds * costs.round(&body, one);
            left = (left - rounds * f64::from(lanes)).max(0.0);
        }
        cycles += left * costs.round(&each.body, scalar) + 10.0 * chains as f64;
        Some((how, cycles))
    }

    /// The lanes that fill a register with the narrowest of the data.
    pub fn native_lanes(&self, body: &[Stmt]) -> u8 {
        let mut narrowest = 8;
        walk(body, &mut |stmt| {
            let value = stmt.defines().map(Atom::from).or(stmt.operands().last().copied());
            if let Some(ty) = value.map(|value| self.symbols.ty(value))
                && (ty.is_float() || stmt.address().is_some())
            {
                narrowest = narrowest.min(ty.size() as u32);
            }
        });
        (self.request.target.vector_bytes / narrowest).next_power_of_two().clamp(2, WIDEST.into())
            as u8
    }

    /// Several registers at once where each operation would wait for the last, then one, and a
    /// narrow one for the end of a short loop.
    fn widths(&self, body: &[Stmt], trips: f64, no_remainder: bool) -> Option<Vec<u8>> {
        let (native, size) = (self.native_lanes(body), size(body));
        let effects = Effects::of(body);
        let waits = !effects.written.is_empty()
            || any(body, &mut |stmt| {
                stmt.blocks()
                    .any(|inner| stmt.label().is_some() && !Effects::of(inner).written.is_empty())
            });
        let calls = any(
            body,
            &mut |stmt| matches!(&stmt.kind, StmtKind::Let(_, op) if cost::is_function(op)),
        );
        let target = self.request.target;
        let mut registers = match size {
            _ if calls => 1,
            // Nothing unrolls native code later, and it is quickly built at any length.
            ..120 if target.native => 4,
            120..300 if target.native => 2,
            _ if !waits => 1,
            ..40 => 4,
            40..100 => 2,
            _ => 1,
        };
        // What passes from round to round must leave some of the registers for the rest.
        let bytes = effects.written.iter().map(|&cell| self.symbols.cells[cell].ty.size());
        let held = (bytes.sum::<usize>() * usize::from(native)) as u32 / target.vector_bytes;
        while target.native && registers > 1 && held * u32::from(registers) > 12 {
            registers /= 2;
        }
        let private = crate::emit::private_bytes(&self.symbols, body);
        let fits = |&lanes: &u8| private * u64::from(lanes) <= PRIVATE_BYTES;
        let mut lanes = Vec::new();
        if registers > 1
            && (self.request.exhaustive || trips >= 4.0 * f64::from(native * registers))
        {
            lanes.push(native * registers);
        }
        if !self.request.exhaustive && trips < f64::from(native) {
            lanes.extend([8, 4].into_iter().find(|&lanes| f64::from(lanes) <= trips));
        } else {
            lanes.push(native);
            lanes.extend((native > 4 && !no_remainder && trips < 512.0 && size < 300).then_some(4));
        }
        lanes.retain(fits);
        (!lanes.is_empty()).then_some(lanes)
    }

    /// An axis along which an array is contiguous that the last axis strides through, as in a
    /// transposition. Square blocks then use all of each cache line.
    fn crossing(&self, space: &Space) -> Option<Label> {
        let mut atomic = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Atomic { .. });
        if keeps_order(&space.body) || any(&space.body, &mut atomic) {
            return None;
        }
        let (last, others) = space.axes.split_last()?;
        let across = self.strides(&space.body, last.counter);
        let far = |at: Address| match across.of(at.index) {
            Stride::Constant(step) => step.unsigned_abs() >= 64,
            stride => stride == Stride::Uniform,
        };
        let mut addresses = space.body.iter().filter_map(Stmt::address).filter(|&at| far(at));
        let down: Vec<_> = others
            .iter()
            .map(|axis| (axis.label, self.strides(&space.body, axis.counter)))
            .collect();
        let near = |at: Address| {
            down.iter().find(|(_, along)| {
                along.of(at.index).step().is_some_and(|step| matches!(step.unsigned_abs(), 1..=4))
            })
        };
        addresses.find_map(near).map(|axis| axis.0)
    }
}

fn fors(block: &[Stmt]) -> Vec<&For> {
    let mut fors = Vec::new();
    walk(block, &mut |stmt| {
        if let StmtKind::For(each) = &stmt.kind {
            fors.push(each);
        }
    });
    fors
}
