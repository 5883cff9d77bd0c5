//! Finds the elements that an index of any type selects.

use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// What one of the standard index types selects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    One(usize),
    Many(Range<usize>),
}

impl Span {
    /// `None` if the index is out of bounds, or of a type that is not known here.
    #[inline]
    pub fn of<I>(index: &I, len: usize) -> Option<Span> {
        if let Some(&at) = cast::<I, usize>(index) {
            return (at < len).then_some(Span::One(at));
        }
        let (start, end) = bounds::<I, Range<usize>>(index)
            .or_else(|| bounds::<I, RangeInclusive<usize>>(index))
            .or_else(|| bounds::<I, RangeFrom<usize>>(index))
            .or_else(|| bounds::<I, RangeTo<usize>>(index))
            .or_else(|| bounds::<I, RangeToInclusive<usize>>(index))
            .or_else(|| bounds::<I, RangeFull>(index))
            .or_else(|| bounds::<I, (Bound<usize>, Bound<usize>)>(index))?;
        let end = match end {
            Bound::Included(last) => last.checked_add(1)?,
            Bound::Excluded(end) => end,
            Bound::Unbounded => len,
        };
        let start = match start {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        // An exhausted `a..=b` selects nothing at `b + 1`, which its bounds do not say.
        let spent = cast::<I, RangeInclusive<usize>>(index).is_some_and(RangeInclusive::is_empty);
        (start <= end && end <= len && !spent).then_some(Span::Many(start..end))
    }

    pub fn range(&self) -> Range<usize> {
        match self {
            Span::One(at) => *at..at + 1,
            Span::Many(range) => range.clone(),
        }
    }
}

#[inline]
fn bounds<I, R: RangeBounds<usize> + 'static>(index: &I) -> Option<(Bound<usize>, Bound<usize>)> {
    cast::<I, R>(index).map(|range| (range.start_bound().cloned(), range.end_bound().cloned()))
}

/// `Known` must have no lifetime parameter, since those are not compared.
#[inline]
fn cast<I, Known: 'static>(index: &I) -> Option<&Known> {
    // SAFETY: the two are the same type.
    (typeid::of::<I>() == typeid::of::<Known>()).then(|| unsafe { &*(&raw const *index).cast() })
}
