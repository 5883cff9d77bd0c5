//! Ranges of bytes, and sets of them.

use super::ALIGNMENT;
use rangemap::RangeSet;
use smallvec::SmallVec;
use std::ops::Range;

pub(super) type Pieces = SmallVec<[Range<usize>; 2]>;

/// A set of bytes. An empty range is welcome everywhere.
#[derive(Clone, Debug, Default)]
pub(super) struct Ranges(RangeSet<usize>);

impl Ranges {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        range.is_empty() || self.0.get(&range.start).is_some_and(|found| found.end >= range.end)
    }

    pub fn meets(&self, range: &Range<usize>) -> bool {
        !range.is_empty() && !self.is_empty() && self.0.overlaps(range)
    }

    pub fn insert(&mut self, range: &Range<usize>) {
        if !self.covers(range) {
            self.0.insert(range.clone());
        }
    }

    pub fn remove(&mut self, range: &Range<usize>) {
        if self.meets(range) {
            self.0.remove(range.clone());
        }
    }

    /// The parts of `range` that are in the set, in order.
    pub fn within(&self, range: &Range<usize>) -> Pieces {
        if range.is_empty() {
            return Pieces::new();
        }
        self.0.overlapping(range).map(|found| intersection(found, range)).collect()
    }

    /// The parts of `range` that are not in the set, in order.
    pub fn missing(&self, range: &Range<usize>) -> Pieces {
        if self.covers(range) { Pieces::new() } else { self.0.gaps(range).collect() }
    }
}

pub(super) fn intersection(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

pub(super) fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

pub(super) fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The range that a device buffer spans in order to hold `range`.
pub(super) fn aligned(range: &Range<usize>) -> Range<usize> {
    range.start / ALIGNMENT * ALIGNMENT..range.end
}

pub(super) fn shifted(range: &Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
