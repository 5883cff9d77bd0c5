//! Blocks for a CPU's cache, in place and without repeating any work.
//!
//! The positions are cut into one chunk for each work-item. In a first launch each item runs the
//! trapezoid that needs nothing from its neighbours: every stage is narrower than the last by the
//! slope. A second launch fills the triangles between them. An item goes through its shape in
//! waves, a few rows of each stage at a time, so that a row goes through all the stages while it is
//! in the cache. Rows that are too long for that are cut along the second axis as well. On a ring, one
//! more triangle lies across the seam.

use super::fusion;
use super::round::{Draft, Round, number};
use super::stencil::{MAX_AXES, Stencil};
use super::{Sequence, Stage, ceil_div, hull, length};
use crate::compose;
use crate::ir::{
    Atom, Block, Builder, Comparison, Label, Op, Origin, StmtKind, Symbols, Var, WorkItem,
};
use crate::scalar::Scalar;
use crate::schedule::cpu::Inner;
use crate::target::Target;
use std::ops::Range;

/// What one item keeps warm. OpenCL does not tell the size of a core's own cache, and this is half
/// of a usual one.
const WARM_BYTES: i64 = 512 << 10;
/// What a stage runs at a time, at the least, so that starting its loops costs little.
const WAVE_BYTES: i64 = 16 << 10;
/// With more stages in a pass, memory is no longer what limits it.
const MAX_STAGES: i64 = 32;
const CHUNKS_A_CORE: i64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Trapezoids,
    Triangles,
}

pub const PHASES: [Phase; 2] = [Phase::Trapezoids, Phase::Triangles];

/// The numbers of one launch. Where there is an axis, 0 is that of the positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    /// The distance between the shapes of two items.
    Pitch,
    /// The width of a shape in the first stage.
    Span,
    /// How far each side of a shape moves inwards with each stage.
    Lean,
    /// Where the ring ends, and its length.
    Seam,
    Round,
    /// Where the first wave starts, how many there are, and how wide they are, along an axis.
    First(usize),
    Waves(usize),
    Breadth(usize),
    Slope(usize),
    /// The positions of a stage along an axis, and their distance from its counter.
    Start(usize, usize),
    End(usize, usize),
    Shift(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// For each stage, the loops that are cut and how to run the rest.
    stages: Vec<(Vec<Label>, Inner)>,
    is_ring: bool,
}

pub struct Tiles {
    pub shape: Shape,
    pub stages: usize,
    chunks: i64,
    pitch: i64,
    /// One for each axis that is cut.
    cuts: Vec<Cut>,
}

#[derive(Clone)]
struct Cut {
    positions: Range<i64>,
    slope: i64,
    breadth: i64,
}

impl Tiles {
    /// If the user has `asked` for a depth, it takes all the stages of the round's pass.
    pub fn choose(
        sequence: &Sequence,
        round: &Round,
        asked: bool,
        target: &Target,
    ) -> Option<Tiles> {
        let (slope, row, cores) =
            (sequence.slope, sequence.row_bytes(), i64::from(target.compute_units));
        let (extent, available) = (length(&sequence.positions), round.pass.len() as i64);
        let second = second_axis(sequence, round);
        let rows = ceil_div(WAVE_BYTES, row);
        let warm_rows = |stages: i64| (stages + 2) * slope + rows;
        // The columns that stay warm through so many stages, and how often each is used for one load.
        let columns = |stages: i64, cut: &Cut| {
            (WARM_BYTES / warm_rows(stages) * length(&cut.positions) / row)
                .clamp(1, length(&cut.positions))
        };
        let reuse = |stages: i64| match &second {
            _ if warm_rows(stages).saturating_mul(row) <= WARM_BYTES => stages as f64,
            Some(cut) => {
                let columns = columns(stages, cut);
                (stages * columns) as f64 / (columns + stages * cut.slope) as f64
            }
            // The shared cache is slower, but still better than memory.
            None if warm_rows(stages).saturating_mul(row)
                <= target.cache_bytes as i64 / cores / 2 =>
            {
                stages as f64 / 2.0
            }
            None => 0.0,
        };
        let stages = if asked {
            let on_ring =
                sequence.ring.as_ref().and_then(|ring| length(ring).checked_div(2 * slope));
            Some(available.min(on_ring.unwrap_or(available))).filter(|&stages| stages > 1)?
        } else {
            let most = MAX_STAGES.min(available).min(extent / (2 * slope * cores).max(1));
            let best = (2..=most).max_by(|&a, &b| reuse(a).total_cmp(&reuse(b)));
            ceil_div(available, ceil_div(available, best.filter(|&stages| reuse(stages) > 0.0)?))
        };

        // Triangles must not meet. The outermost trapezoids start outside the arrays, and so have
        // every position that there is.
        let margin = stages.checked_mul(slope)?;
        let beyond = sequence.positions.start - margin..sequence.positions.end + margin;
        let positions = sequence.ring.clone().unwrap_or(beyond);
        let fitting = (extent / (2 * margin).max(rows)).max(1);
        let mut chunks =
            if fitting < cores { fitting } else { (fitting / cores).min(CHUNKS_A_CORE) * cores };
        // On a ring the last trapezoid is cut off at the seam, and is the narrowest.
        let last =
            |chunks| length(&positions) - (chunks - 1) * ceil_div(length(&positions), chunks);
        while sequence.ring.is_some() && chunks > 1 && last(chunks) < 2 * margin {
            chunks -= 1;
        }
        let pitch = ceil_div(length(&positions), chunks);
        let mut cuts = vec![Cut { positions, slope, breadth: rows }];
        if let Some(cut) = second.filter(|_| warm_rows(stages).saturating_mul(row) > WARM_BYTES) {
            cuts.push(Cut { breadth: columns(stages, &cut), ..cut });
        }
        let shape = round.stages.iter().map(|stage| {
            let labels = stage.sweep.axes[..cuts.len()].iter().map(|axis| axis.label);
            Some((labels.collect(), stage.sweep.inner.clone()?))
        });
        let shape =
            Shape { stages: shape.collect::<Option<_>>()?, is_ring: sequence.ring.is_some() };
        Some(Tiles { shape, stages: stages as usize, chunks, pitch, cuts })
    }

    pub fn number(&self, name: fusion::Number, phase: Phase, round: &Round) -> i64 {
        let (triangles, stages) = (phase == Phase::Triangles, self.stages as i64);
        let slope = self.cuts[0].slope;
        let fusion::Number::Cache(name) = name else {
            let gaps = self.chunks - i64::from(!self.shape.is_ring);
            return if triangles { gaps * slope.signum() } else { self.chunks };
        };
        let span = if triangles { 0 } else { self.pitch };
        match name {
            Number::Pitch => self.pitch,
            Number::Span => span,
            Number::Seam => self.cuts[0].positions.end,
            Number::Round => length(&self.cuts[0].positions),
            Number::Lean => {
                if triangles {
                    -slope
                } else {
                    slope
                }
            }
            Number::First(0) => self.cuts[0].positions.start + self.pitch - span,
            Number::First(axis) => self.cuts[axis].positions.start,
            Number::Waves(axis) => {
                let Cut { positions, slope, breadth } = &self.cuts[axis];
                let front = match axis {
                    0 if triangles => 2 * stages * slope,
                    0 => span,
                    _ => length(positions) + stages * slope,
                };
                ceil_div(front, *breadth)
            }
            Number::Breadth(axis) => self.cuts[axis].breadth,
            Number::Slope(axis) => self.cuts[axis].slope,
            Number::Start(at, axis) => {
                round.stages[at].sweep.axes[axis].counters.start + shift(&round.stages[at], axis)
            }
            Number::End(at, axis) => {
                round.stages[at].sweep.axes[axis].counters.end + shift(&round.stages[at], axis)
            }
            Number::Shift(at, axis) => shift(&round.stages[at], axis),
        }
    }

    pub fn describe(&self) -> String {
        let columns = self.cuts.get(1).map(|cut| format!(", {} wide", cut.breadth));
        format!(
            "in {} trapezoids{} that stay in the cache",
            self.chunks,
            columns.unwrap_or_default()
        )
    }
}

/// Where a stencil's second axis is in its points.
fn second(stencil: &Stencil) -> Option<usize> {
    (stencil.form.axes.len() > 1).then(|| MAX_AXES + 1 - stencil.form.axes.len())
}

fn shift(stage: &Stage, axis: usize) -> i64 {
    match &stage.sweep.stencil {
        Some(stencil) if axis > 0 => second(stencil).map_or(0, |at| stencil.shift[at]),
        _ => stage.sweep.shift,
    }
}

/// The second axis, if every stage is a stencil over the same grid.
fn second_axis(sequence: &Sequence, round: &Round) -> Option<Cut> {
    let stencils: Vec<&Stencil> =
        round.stages.iter().map(|stage| stage.sweep.stencil.as_ref()).collect::<Option<_>>()?;
    let at = second(stencils[0]).filter(|&at| stencils.iter().all(|&s| second(s) == Some(at)))?;
    stencils.iter().all(|stencil| stencil.rings[at].is_none()).then_some(())?;
    let mut slope = 0;
    for slot in round.arrays.ids() {
        if sequence.arrays[round.arrays[slot]].is_some_and(|reach| reach.written.is_some()) {
            round.strides(slot)?;
            let offsets = round.taps(slot).flat_map(|(_, tap)| tap.offsets());
            slope = offsets.fold(slope, |slope, offset| offset[at].abs().max(slope));
        }
    }
    let positions = stencils.iter().map(|stencil| stencil.cells[at].clone()).reduce(hull)?;
    Some(Cut { positions, slope, breadth: 0 })
}

impl Shape {
    pub fn kernel(
        &self,
        symbols: &mut Symbols,
        draft: &mut Draft<fusion::Number>,
        round: &Round,
    ) -> Block {
        let mut writer = Writer { shape: self, draft, round };
        let mut b = Builder::new(symbols, Origin::NONE);
        let item = b.op(Scalar::I64, Op::WorkItem(WorkItem::GlobalId, 0));
        let [first, pitch] = [Number::First(0), Number::Pitch].map(|name| writer.get(&mut b, name));
        let offset = b.mul(item, pitch);
        let left = b.add(first, offset);
        let left = writer.up_to_the_seam(&mut b, left);
        if self.stages[0].0.len() == 1 {
            writer.waves(&mut b, 0, left, |w, b, front| w.rounds(b, left, &[front]));
        } else {
            let first = writer.get(&mut b, Number::First(1));
            writer.waves(&mut b, 1, first, |w, b, column| {
                w.waves(b, 0, left, |w, b, front| w.rounds(b, left, &[front, column]));
            });
        }
        b.finish()
    }
}

struct Writer<'a> {
    shape: &'a Shape,
    draft: &'a mut Draft<fusion::Number>,
    round: &'a Round<'a>,
}

impl Writer<'_> {
    fn get(&mut self, b: &mut Builder, name: Number) -> Atom {
        self.draft.number(b, fusion::Number::Cache(name))
    }

    fn up_to_the_seam(&mut self, b: &mut Builder, position: Atom) -> Atom {
        if !self.shape.is_ring {
            return position;
        }
        let seam = self.get(b, Number::Seam);
        b.min(position, seam)
    }

    /// A loop over the waves along `axis`. The body gets the first position of a wave's first stage.
    fn waves(
        &mut self,
        b: &mut Builder,
        axis: usize,
        first: Atom,
        body: impl FnOnce(&mut Self, &mut Builder, Atom),
    ) {
        let [waves, breadth] = [Number::Waves(axis), Number::Breadth(axis)].map(|n| self.get(b, n));
        b.for_each(number(0), waves, |b, wave| {
            let offset = b.mul(wave, breadth);
            let front = b.add(first, offset);
            body(self, b, front);
        });
    }

    /// One wave of every stage, in the shape that starts at `left`.
    fn rounds(&mut self, b: &mut Builder, left: Atom, fronts: &[Atom]) {
        let rounds = self.draft.number(b, fusion::Number::Rounds);
        b.for_each(number(0), rounds, |b, round| {
            for at in 0..self.round.stages.len() {
                if !self.shape.is_ring {
                    self.stage(b, (at, round), (left, number(0)), fronts);
                    continue;
                }
                // What lies beyond the seam is at the ring's start.
                b.for_each(number(0), number(2), |b, laps| {
                    let length = self.get(b, Number::Round);
                    let back = b.mul(laps, length);
                    self.stage(b, (at, round), (left, back), fronts);
                });
            }
        });
    }

    fn stage(
        &mut self,
        b: &mut Builder,
        (at, round): (usize, Atom),
        (left, back): (Atom, Atom),
        fronts: &[Atom],
    ) {
        let stage = self.round.stage_number(b, round, at);
        let stages = self.draft.number(b, fusion::Number::Stages);
        let (mut runs, mut bounds) = (b.compare(Comparison::Lt, stage, stages), Vec::new());
        for (axis, &front) in fronts.iter().enumerate() {
            let names = [
                Number::Slope(axis),
                Number::Breadth(axis),
                Number::Start(at, axis),
                Number::End(at, axis),
                Number::Shift(at, axis),
            ];
            let [slope, breadth, mut start, mut end, shift] = names.map(|name| self.get(b, name));
            let lag = b.mul(stage, slope);
            let mut from = b.sub(front, lag);
            let mut to = b.add(from, breadth);
            if axis == 0 {
                let [lean, span] = [Number::Lean, Number::Span].map(|name| self.get(b, name));
                let (inset, right) = (b.mul(stage, lean), b.add(left, span));
                let right = self.up_to_the_seam(b, right);
                let (first, last) = (b.add(left, inset), b.sub(right, inset));
                (from, to) = (b.max(from, first), b.min(to, last));
                (from, to) = (b.sub(from, back), b.sub(to, back));
            }
            (start, end) = (b.max(start, from), b.min(end, to));
            let any = b.compare(Comparison::Lt, start, end);
            runs = b.and(runs, any);
            bounds.extend([start, end].map(|position| b.sub(position, shift)));
        }
        let (symbols, mut body, bound) = self.part(at);
        let imported = self.draft.import(b.symbols, (self.round, at), &symbols, &mut body, &bound);
        b.when(runs, |b| {
            for (&var, bound) in imported.bound.iter().zip(bounds) {
                b.push(StmtKind::Let(var, Op::Cast(bound)));
            }
            imported.read_scalars(b, round);
            b.block.extend(body);
        });
    }

    /// The loops of a stage in its own names, with new variables as the bounds of those that are cut.
    fn part(&self, at: usize) -> (Symbols, Block, Vec<Var>) {
        let (nest, (labels, inner)) = (self.round.stages[at].nest, &self.shape.stages[at]);
        let (mut symbols, mut root) = (nest.symbols.clone(), nest.root.clone());
        compose::drop_checks(&mut root.body);
        let names = labels.iter().flat_map(|_| ["first", "end"]);
        let bound: Vec<Var> = names.map(|name| symbols.named(name, Scalar::U64)).collect();
        root.walk_loops(|each| {
            if let Some(axis) = labels.iter().position(|&label| label == each.label) {
                (each.start, each.end) = (bound[2 * axis].into(), bound[2 * axis + 1].into());
            }
        });
        let body = inner.apply(&mut symbols, root, nest.fast_math);
        (symbols, body, bound)
    }
}
