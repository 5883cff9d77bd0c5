//! What the analysis finds.

use super::Interval;
use super::dependence::dependence;
use super::model::{Depth, Model};
use super::solver::Budget;
use crate::Table;
use crate::ir::{Atom, BufferId, Cell, CheckId, Label, Origin, Var};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// What holds of a nest at one set of [`relevant`](super::relevant) values, sizes and window.
///
/// A fact about a variable holds wherever the nest itself computes it: under its guards, and after
/// the checks that come before it. It does not survive a move out of those.
#[derive(Clone, Debug)]
pub struct Proof {
    pub(super) loops: Table<Label, LoopFacts>,
    pub(super) vars: Table<Var, VarFacts>,
    pub(super) checks: Vec<CheckId>,
    pub(super) footprints: Table<BufferId, Footprint>,
    pub(super) model: Arc<Model>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LoopFacts {
    pub order: Order,
    pub max_trips: u64,
    pub depth: Depth,
    pub writes_outer_private: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VarFacts {
    pub interval: Option<Interval>,
    pub never_wraps: bool,
}

impl Proof {
    /// How the iterations of a `for` depend on each other, within one iteration of the loops
    /// around it.
    pub fn order(&self, label: Label) -> &Order {
        &self.loops[label].order
    }

    pub fn is_parallel(&self, label: Label) -> bool {
        matches!(self.order(label), Order::Parallel)
    }

    /// No run of this `for` has more iterations.
    pub fn max_trips(&self, label: Label) -> u64 {
        self.loops.get(label).map_or(u64::MAX, |facts| facts.max_trips)
    }

    /// The checks that may fail, in ascending order. All others can be dropped.
    pub fn checks(&self) -> &[CheckId] {
        &self.checks
    }

    pub fn remains(&self, check: CheckId) -> bool {
        self.checks.binary_search(&check).is_ok()
    }

    /// Bounds of an integer or a `bool`. A float has none, nor has a variable that is newer than
    /// the proof.
    pub fn interval(&self, atom: impl Into<Atom>) -> Option<Interval> {
        match atom.into() {
            Atom::Const(constant) if constant.ty().is_float() => None,
            Atom::Const(constant) => Some(Interval::point(constant.as_integer())),
            Atom::Var(var) => self.vars.get(var)?.interval,
        }
    }

    /// Whether the `Add`, `Sub`, `Mul`, `Neg`, `Shl` or integer `Cast` that defines `var` always
    /// gives the result that unbounded integers would.
    pub fn never_wraps(&self, var: Var) -> bool {
        self.vars.get(var).is_some_and(|facts| facts.never_wraps)
    }

    /// The footprint of a slice or an inline buffer.
    pub fn footprint(&self, buffer: BufferId) -> &Footprint {
        &self.footprints[buffer]
    }

    /// Whether iterations of `label` with different counters never conflict in memory, even in
    /// different iterations of `outer`, which lies around it, and of the loops between. If so, it
    /// can move outside `outer` as far as memory goes. Cells, and accesses outside `label`, are not
    /// considered.
    pub fn parallel_across(&self, label: Label, outer: Label) -> bool {
        self.apart(self.loops[outer].depth - 1, &[label])
    }

    /// Whether, within one iteration of `scope`, what runs in any of the `loops` with one value of
    /// its counter never conflicts in memory with what runs in any of them with another value.
    ///
    /// The loops lie at any depth inside `scope`, and none inside another. If this holds they can
    /// be fused and moved outwards to just inside `scope`, as far as memory goes. Cells, and
    /// accesses outside these loops, are not considered.
    pub fn independent_across(&self, scope: Label, loops: &[Label]) -> bool {
        self.apart(self.loops[scope].depth, loops)
    }

    fn apart(&self, shared: Depth, loops: &[Label]) -> bool {
        !loops.iter().any(|&label| self.loops[label].writes_outer_private)
            && dependence(&self.model, loops, shared, false, &|_| false, &mut Budget::new())
                .is_none()
    }
}

/// Whether the iterations of a loop can run at the same time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// They can. Scalar reductions and atomic updates do not stand in the way.
    Parallel,
    /// They could, but for these cells, which are declared outside the loop and written in it.
    Carries(Vec<Cell>),
    /// Two of them may touch the same element.
    Depends(Dependence),
    /// A `Break` or `Continue` leaves the loop.
    Leaves(Origin),
    /// It prints, and is not the root.
    Prints(Origin),
    /// It is marked `seq`, or is no `for`.
    #[default]
    Seq,
}

/// Two accesses from different iterations, of which the first writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub buffer: BufferId,
    pub write: Origin,
    pub other: Origin,
    pub other_writes: bool,
    /// They do meet. Otherwise the analysis could not show that they do not.
    pub certain: bool,
}

/// The bytes of a buffer that a launch may touch: whole elements, inside the buffer. A range that
/// is empty is `0..0`. An atomic update both reads and writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub read: Range<u64>,
    pub written: Range<u64>,
    /// Nothing is read, and every scalar in `written` is stored, unless a fault makes that moot.
    pub overwritten: bool,
}

impl Footprint {
    /// The least range that holds what is read and what is written.
    #[inline]
    pub fn touched(&self) -> Range<u64> {
        hull(&self.read, &self.written)
    }

    /// Grows to hold what another launch touches in the same buffer.
    pub fn absorb(&mut self, other: &Footprint) {
        let (read, written) = (hull(&self.read, &other.read), hull(&self.written, &other.written));
        *self = Footprint { read, written, overwritten: false };
    }
}

pub(super) fn hull(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

/// Narrows one parallel `for`, whose bounds the host knows, to these values of its counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub label: Label,
    pub start: u64,
    pub end: u64,
}

/// Why a loop that must be parallel is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// One sentence, in the user's names.
    pub message: String,
    /// Of the loop.
    pub origin: Origin,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Conflict {}
