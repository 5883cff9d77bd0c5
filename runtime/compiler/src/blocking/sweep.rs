//! One loop as a sweep over the rows of its arrays.

use super::stencil::{Stencil, units};
use super::{distance, length};
use crate::Table;
use crate::analysis::{Interval, Proof, Sizes, Touch, Window};
use crate::compose::only_loop;
use crate::ir::{Atom, BufferId, For, Label, Nest, StmtKind, Values, any};
use crate::schedule::Request;
use crate::schedule::cpu::Inner;
use crate::target::{Family, Target};
use std::fmt;
use std::ops::Range;

/// Positions, strides and offsets stay below this, so that their sums and small multiples fit.
const LIMIT: i128 = 1 << 48;

/// A reach of so many rows counts as fixed in an array of any size.
pub(super) const NEAR: i64 = 8;

/// An innermost loop with literal bounds and no more trips runs over the parts of a cell.
const MAX_PARTS: i128 = 8;

/// Why steps cannot be blocked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// A check on this line may fail.
    Fault(u32),
    /// A loop reduces, prints or makes atomic updates.
    Effects,
    /// The accesses to the array of this name are at no fixed distance from each other.
    Reach(String),
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Obstacle::Fault(line) => write!(f, "a loop can fault at line {line}"),
            Obstacle::Effects => write!(f, "a loop reduces, prints or makes atomic updates"),
            Obstacle::Reach(name) => {
                write!(f, "the loops' reach in `{name}` is not a fixed distance")
            }
        }
    }
}

/// One of the perfectly nested parallel loops at the top of a nest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub label: Label,
    pub counters: Range<i64>,
    /// In cells. It is given where the loop has one trip, so that its indices cannot show it.
    pub stride: Option<i64>,
}

/// The rows of an array that an iteration touches, counted from its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    /// The bytes in a row.
    pub stride: i64,
    pub touched: Interval,
    pub written: Option<Interval>,
}

impl Reach {
    pub fn join(self, other: Reach) -> Option<Reach> {
        let written = self.written.into_iter().chain(other.written).reduce(Interval::hull);
        let touched = self.touched.hull(other.touched);
        (self.stride == other.stride).then_some(Reach { touched, written, ..self })
    }

    pub fn slope(&self) -> Option<i64> {
        Some(distance(self.written?, self.touched))
    }
}

/// What blocking needs to know of a loop, at one set of relevant values.
#[derive(Debug, PartialEq)]
pub struct Sweep {
    /// The slowest in memory first.
    pub(super) axes: Vec<Axis>,
    /// An iteration's position, less its counter on the first axis.
    pub(super) shift: i64,
    reaches: Table<BufferId, Option<Reach>>,
    pub(super) stencil: Option<Stencil>,
    /// On a CPU, how one work-item runs a part of it.
    pub(super) inner: Option<Inner>,
}

impl Sweep {
    /// It is `None` if the loop writes nothing, and so need not run. `grid` has the strides in cells
    /// of the grid that it must sweep, the slowest first, or else is empty.
    pub fn of(
        nest: &Nest,
        values: &Values,
        sizes: &Sizes,
        proof: &Proof,
        grid: &[i64],
        target: &Target,
    ) -> Result<Option<Sweep>, Obstacle> {
        if let Some(&check) = proof.checks().first() {
            return Err(Obstacle::Fault(nest.symbols.checks[check].origin.line));
        }
        let effects = any(&nest.root.body, &mut |stmt| {
            matches!(
                stmt.kind,
                StmtKind::Accumulate(..) | StmtKind::Print(..) | StmtKind::Atomic { .. }
            )
        });
        if effects || !nest.epilogue.is_empty() {
            return Err(Obstacle::Effects);
        }
        let Some(store) = proof.touches().find(Touch::writes) else { return Ok(None) };
        let stray = |buffer: BufferId| Obstacle::Reach(nest.symbols.buffers[buffer].name.clone());

        let mut axes = axes(nest, proof);
        axes.sort_by_key(|axis| -store.stride(axis.label).abs());
        if !grid.is_empty() {
            axes = on_grid(axes, grid, nest, store).ok_or_else(|| stray(store.buffer()))?;
        }
        let first = axes.first().ok_or_else(|| stray(store.buffer()))?;
        let stencil = Stencil::of(nest, values, sizes, proof, &axes);
        let hidden = stencil.as_ref().filter(|stencil| stencil.is_hidden);
        let rows = |buffer| rows(nest, proof, buffer, first, store);
        let shift = match hidden {
            Some(stencil) => Some(stencil.shift[stencil.slowest()].into()),
            None => rows(store.buffer()).and_then(|reach| reach.written).map(|rows| rows.low),
        };
        let shift = shift.ok_or_else(|| stray(store.buffer()))?;
        let relative = |Reach { stride, touched, written }| {
            let relative = |rows: Interval| rows.map(|row| row - shift);
            Reach { stride, touched: relative(touched), written: written.map(relative) }
        };
        let reach = |buffer| {
            let of_taps = hidden.and_then(|stencil| reach_of_taps(nest, stencil, buffer));
            match of_taps.or_else(|| rows(buffer).map(relative)) {
                None if !proof.footprint(buffer).written.is_empty() => Err(stray(buffer)),
                reach => Ok(reach),
            }
        };
        let reaches = nest.symbols.buffers.ids().map(reach).collect::<Result<_, _>>()?;

        let placements = &Table::default();
        let request =
            Request { nest, proof, values, window: None, target, placements, exhaustive: false };
        let inner = (target.family == Family::Cpu).then(|| Inner::choose(&request));
        Ok(Some(Sweep { axes, shift: shift as i64, reaches, stencil, inner }))
    }

    pub(super) fn reach(&self, buffer: BufferId) -> Option<Reach> {
        self.reaches[buffer]
    }

    /// The positions of its first axis, if its accesses go round from one end to the other.
    pub(super) fn ring(&self) -> Option<Range<i64>> {
        self.stencil.as_ref().and_then(|stencil| stencil.rings[stencil.slowest()].clone())
    }

    /// The strides in cells of the grid that it writes as a stencil, the slowest first.
    pub fn grid(&self, nest: &Nest) -> Option<Vec<i64>> {
        let stencil = self.stencil.as_ref()?;
        let (&(buffer, _), _) = stencil.form.taps.iter().find(|(_, tap)| tap.writes)?;
        let (strides, units) =
            (&stencil.strides[&buffer][stencil.slowest()..], units(nest, buffer)? as i64);
        strides.iter().map(|stride| (stride % units == 0).then_some(stride / units)).collect()
    }

    pub fn positions(&self) -> Range<i64> {
        self.axes[0].counters.start + self.shift..self.axes[0].counters.end + self.shift
    }

    /// Its iterations at these positions, if it has any.
    pub fn window(&self, positions: Range<i64>) -> Option<Window> {
        let Axis { label, counters, .. } = &self.axes[0];
        let start = counters.start.max(positions.start - self.shift);
        let end = counters.end.min(positions.end - self.shift);
        (start < end).then_some(Window { label: *label, start: start as u64, end: end as u64 })
    }
}

pub(super) fn axes(nest: &Nest, proof: &Proof) -> Vec<Axis> {
    let known = |atom: Atom| proof.interval(atom)?.single().filter(|&value| value < LIMIT);
    let axis = |each: &For| {
        let (start, end) = (known(each.start)?, known(each.end)?);
        let literal = each.start.var().or(each.end.var()).is_none();
        let parts = literal && end - start <= MAX_PARTS && each.label != nest.root.label;
        let axis = Axis { label: each.label, counters: start as i64..end as i64, stride: None };
        (proof.is_parallel(each.label) && !(parts && only_loop(each).is_none())).then_some(axis)
    };
    std::iter::successors(Some(&nest.root), |each| only_loop(each)).map_while(axis).collect()
}

/// Puts the axes in the grid's order. Those with one trip take the strides that no other has.
fn on_grid(mut axes: Vec<Axis>, grid: &[i64], nest: &Nest, store: Touch) -> Option<Vec<Axis>> {
    let units = units(nest, store.buffer()).filter(|_| axes.len() == grid.len())?;
    let take = |&stride: &i64| {
        let has_it = |it: &Axis| {
            length(&it.counters) > 1 && store.stride(it.label) == units * i128::from(stride)
        };
        Some(match axes.iter().position(has_it) {
            Some(at) => axes.remove(at),
            None => {
                let at = axes.iter().position(|axis| length(&axis.counters) == 1)?;
                Axis { stride: Some(stride), ..axes.remove(at) }
            }
        })
    };
    grid.iter().map(take).collect()
}

fn reach_of_taps(nest: &Nest, stencil: &Stencil, buffer: BufferId) -> Option<Reach> {
    let taps = || stencil.form.taps.iter().filter(|it| it.0.0 == buffer).map(|it| it.1);
    let rows = taps()
        .flat_map(|tap| tap.offsets())
        .map(|it| Interval::point(it[stencil.slowest()].into()));
    Some(Reach {
        stride: stencil.strides.get(&buffer)?[stencil.slowest()]
            * nest.symbols.buffers[buffer].unit() as i64,
        touched: rows.reduce(Interval::hull)?,
        written: taps().any(|tap| tap.writes).then_some(Interval::point(0)),
    })
}

/// The reach in `buffer`, counted from the counter of `axis`, if it is fixed.
fn rows(nest: &Nest, proof: &Proof, buffer: BufferId, axis: &Axis, store: Touch) -> Option<Reach> {
    let buffers = &nest.symbols.buffers;
    let units = |buffer| units(nest, buffer);
    let touches = proof.touches().filter(|touch| touch.buffer() == buffer);
    // An index that is clamped at the edges shows no stride. It is tried with that of the store.
    let stride = match touches.clone().map(|touch| touch.stride(axis.label)).max()? {
        0 => store.stride(axis.label).checked_div(units(store.buffer())?)? * units(buffer)?,
        stride => stride,
    };
    if !(1..LIMIT).contains(&stride) {
        return None;
    }
    let reach = |touch: Touch| {
        let Interval { low, high } = touch.offsets([(axis.label, stride)])?;
        let rows = Interval { low, high: high + touch.width() - 1 }.map(|at| at.div_euclid(stride));
        let (stride, written) =
            (stride as i64 * buffers[buffer].unit() as i64, touch.writes().then_some(rows));
        (rows.magnitude() < LIMIT).then_some(Reach { stride, touched: rows, written })
    };
    let reach = touches.clone().map(reach).reduce(|a, b| a?.join(b?))??;
    // An index that wraps round or runs backwards has a bound too, but one as large as the array.
    let near = i128::from((length(&axis.counters) / 2).max(NEAR));
    let in_step = touches.clone().all(|touch| touch.stride(axis.label) == stride);
    (in_step || reach.touched.high - reach.touched.low <= near).then_some(reach)
}
