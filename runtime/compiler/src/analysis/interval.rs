//! Closed ranges of integers.

use crate::scalar::Scalar;

/// The integers from `low` to `high`, both included. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const fn point(value: i128) -> Interval {
        Interval { low: value, high: value }
    }

    /// Whether every value is one of type `ty`.
    pub const fn fits(self, ty: Scalar) -> bool {
        let (low, high) = ty.limits();
        low <= self.low && self.high <= high
    }

    /// Bounds that cross belong to code that never runs, where any interval will do.
    pub(super) fn new(low: i128, high: i128) -> Interval {
        Interval { low, high: high.max(low) }
    }

    pub(super) const fn of(ty: Scalar) -> Interval {
        let (low, high) = ty.limits();
        Interval { low, high }
    }

    pub(crate) fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub(crate) fn magnitude(self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs())
    }

    pub(crate) fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The part of `self` that lies in `other`, or else the end of `other` that is nearest.
    pub(super) fn within(self, other: Interval) -> Interval {
        let clamp = |value: i128| value.clamp(other.low, other.high);
        Interval { low: clamp(self.low), high: clamp(self.high) }
    }

    pub(super) fn plus(self, other: Interval) -> Option<Interval> {
        let (low, high) = (self.low.checked_add(other.low)?, self.high.checked_add(other.high)?);
        Some(Interval { low, high })
    }

    pub(super) fn scaled(self, factor: i128) -> Option<Interval> {
        let (a, b) = (self.low.checked_mul(factor)?, self.high.checked_mul(factor)?);
        Some(Interval { low: a.min(b), high: a.max(b) })
    }

    pub(super) fn times(self, other: Interval) -> Option<Interval> {
        Some(self.scaled(other.low)?.hull(self.scaled(other.high)?))
    }

    /// The image under a function that never falls.
    pub(crate) fn map(self, rising: impl Fn(i128) -> i128) -> Interval {
        Interval { low: rising(self.low), high: rising(self.high) }
    }
}
