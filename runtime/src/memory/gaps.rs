//! Which bytes of a strided `ndarray` view's span are its own.

use std::ops::Range;

/// The most axes that a grid may have, which is as many as `ndarray` has fixed types for.
const MAX_RANK: usize = 6;

/// How the elements of an `ndarray` lie in their span. The gaps may belong to someone else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub rank: usize,
    pub extents: [usize; MAX_RANK],
    /// In elements.
    pub strides: [isize; MAX_RANK],
    /// Where in the span the element at index zero lies.
    pub first: usize,
}

/// A span with gaps, which may belong to another view, on another thread.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Gaps {
    /// The extent and the step in bytes of each axis, the longest step first.
    axes: Vec<(usize, usize)>,
    /// The bytes in each unbroken run.
    run: usize,
}

impl Gaps {
    /// `None` if the elements fill their span.
    pub fn of(grid: &Grid, element: usize) -> Option<Gaps> {
        let steps = grid.strides.iter().map(|stride| stride.unsigned_abs() * element);
        let mut axes: Vec<_> = grid.extents.into_iter().zip(steps).take(grid.rank).collect();
        axes.retain(|&(extent, step)| extent > 1 && step > 0);
        axes.sort_by_key(|&(_, step)| std::cmp::Reverse(step));
        let mut run = element;
        while let Some((extent, step)) = axes.pop_if(|(_, step)| *step <= run) {
            run += (extent - 1) * step;
        }
        (!axes.is_empty()).then_some(Gaps { axes, run })
    }

    /// Calls `visit` with each run of the view's own bytes in `range`.
    pub fn each_run(&self, range: &Range<usize>, visit: &mut impl FnMut(Range<usize>)) {
        let reach = self.axes.iter().map(|(extent, step)| (extent - 1) * step).sum::<usize>();
        descend(&self.axes, 0, reach + self.run, range, visit);
    }
}

/// Visits the block of `size` bytes at `start`, which `axes` divide further.
fn descend(
    axes: &[(usize, usize)],
    start: usize,
    size: usize,
    range: &Range<usize>,
    visit: &mut impl FnMut(Range<usize>),
) {
    let Some((&(extent, step), inner)) = axes.split_first() else {
        return visit(start.max(range.start)..(start + size).min(range.end));
    };
    let size = size - (extent - 1) * step;
    let first = (range.start + 1).saturating_sub(start + size).div_ceil(step);
    let end = range.end.saturating_sub(start).div_ceil(step).min(extent);
    for at in first..end {
        descend(inner, start + at * step, size, range, visit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn runs_are_the_bytes_of_the_elements() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (element, rank) = (random.usize(1..4), random.usize(1..4));
            let mut grid = Grid { rank, extents: [0; 6], strides: [0; 6], first: 0 };
            let (mut own, mut span) = ((0..element).collect::<BTreeSet<_>>(), 1);
            let mut order: Vec<_> = (0..rank).collect();
            random.shuffle(&mut order);
            for axis in order {
                let (extent, step) = (random.usize(1..5), span + random.usize(0..3));
                grid.extents[axis] = extent;
                grid.strides[axis] = if random.bool() { step as isize } else { -(step as isize) };
                let copies = |&byte| (0..extent).map(move |at| byte + at * step * element);
                own = own.iter().flat_map(copies).collect();
                span += (extent - 1) * step;
            }
            let Some(gaps) = Gaps::of(&grid, element) else {
                assert_eq!(own.len(), span * element);
                continue;
            };
            let start = random.usize(0..span * element);
            let range = start..random.usize(start..=span * element);
            let mut found = Vec::new();
            gaps.each_run(&range, &mut |run| found.extend(run));
            assert_eq!(found, own.range(range).copied().collect::<Vec<_>>(), "{grid:?}");
        }
    }
}
