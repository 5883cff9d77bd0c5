//! An array's bytes in host memory.

use super::bulk;
use super::gaps::{Gaps, Grid};
use super::ranges::{contains, intersection, shifted};
use offload_compiler::slab::Rectangle;
use std::ops::Range;
use std::sync::Arc;

/// Host memory, as a device buffer mirrors it.
///
/// Whoever makes one vouches that the memory stays allocated while it is used, and that nothing
/// else uses the bytes that are stored through it, or writes those that are loaded.
#[derive(Clone, Debug)]
pub(crate) struct Host {
    address: *mut u8,
    bytes: usize,
    /// On a device, the rows of this rectangle lie end to end. The array has this many bytes.
    rows: Option<(Rectangle, usize)>,
    gaps: Option<Arc<Gaps>>,
}

// SAFETY: it is only a description, and its maker vouches for every use.
unsafe impl Send for Host {}
// SAFETY: as above.
unsafe impl Sync for Host {}

impl Host {
    /// # Safety
    /// See the type.
    pub unsafe fn new(address: *mut u8, bytes: usize) -> Host {
        Host { address, bytes, rows: None, gaps: None }
    }

    /// The `bytes` of `len` elements at an address, less the gaps of their grid.
    ///
    /// # Safety
    /// See the type.
    pub unsafe fn spanning(
        address: *mut u8,
        bytes: usize,
        len: usize,
        grid: Option<&Grid>,
    ) -> Host {
        let gaps = grid.and_then(|grid| Gaps::of(grid, bytes / len.max(1)));
        Host { address, bytes, rows: None, gaps: gaps.map(Arc::new) }
    }

    /// A rectangle of this memory. What sticks out of it is a gap.
    pub(super) fn rectangle(&self, rows: Rectangle) -> Host {
        assert!(self.rows.is_none());
        Host { bytes: rows.bytes() as usize, rows: Some((rows, self.bytes)), ..self.clone() }
    }

    /// # Safety
    /// The memory at `address` must take this one's place.
    pub(super) unsafe fn moved_to(&self, address: *mut u8) -> Host {
        Host { address, ..self.clone() }
    }

    pub fn address(&self) -> *mut u8 {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn addresses(&self) -> Range<usize> {
        shifted(&(0..self.bytes), self.address.addr())
    }

    /// Whether a driver may copy any range of it in one piece, or be lent one. A driver that is
    /// lent memory may write all of it back at any time, gaps included.
    pub fn is_dense(&self) -> bool {
        self.rows.is_none() && self.gaps.is_none()
    }

    /// Whether every byte of `other` is one of its own.
    pub fn has(&self, other: &Host) -> bool {
        match (&self.gaps, &other.gaps) {
            (None, _) => contains(&self.addresses(), &other.addresses()),
            (ours, theirs) => ours == theirs && self.addresses() == other.addresses(),
        }
    }

    /// Copies `range` to `to`, where it leaves the gaps as they are.
    ///
    /// # Safety
    /// `to` must have room for the range.
    pub unsafe fn load(&self, range: Range<usize>, to: *mut u8) {
        // SAFETY: a run lies in this memory, and its offset in the range.
        self.each_run(range, |at, offset, len| unsafe {
            bulk::copy(at, to.add(offset), len);
        });
    }

    /// # Safety
    /// `from` must hold as many bytes as the range.
    pub unsafe fn store(&self, range: Range<usize>, from: *const u8) {
        // SAFETY: as in `load`.
        self.each_run(range, |at, offset, len| unsafe {
            bulk::copy(from.add(offset), at, len);
        });
    }

    /// Visits the address, the offset in `range` and the length of each unbroken run.
    fn each_run(&self, range: Range<usize>, mut visit: impl FnMut(*mut u8, usize, usize)) {
        assert!(range.end <= self.bytes);
        let mut row = |row: Range<usize>, offset: usize| {
            let mut run = |run: Range<usize>| {
                let at = self.address.wrapping_add(run.start);
                visit(at, offset + run.start - row.start, run.len());
            };
            match &self.gaps {
                Some(gaps) => gaps.each_run(&row, &mut run),
                None => run(row.clone()),
            }
        };
        let Some((rows, bytes)) = self.rows else { return row(range, 0) };
        let width = rows.width as usize;
        for at in range.start / width..range.end.div_ceil(width) {
            let packed = intersection(&(at * width..(at + 1) * width), &range);
            let lost = rows.start + at as i64 * (rows.pitch - rows.width) as i64;
            let unpack = |offset: usize| (offset as i64 + lost).clamp(0, bytes as i64) as usize;
            let there = unpack(packed.start)..unpack(packed.end);
            if !there.is_empty() {
                row(there.clone(), (there.start as i64 - lost) as usize - range.start);
            }
        }
    }
}
