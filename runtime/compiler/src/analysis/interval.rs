//! Closed ranges of integers.

/// The integers from `low` to `high`, both included.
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
    pub const fn fits(self, ty: crate::scalar::Scalar) -> bool {
        let (low, high) = ty.limits();
        low <= self.low && self.high <= high
    }
}
