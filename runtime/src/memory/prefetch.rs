//! Decides when host code that indexes a resident array is better served with more than it asks.
//!
//! Fetching one element takes as long as fetching many thousands. So the first few requests get
//! exactly their range, a run of neighbouring ones gets ever more, and once the requests have cost
//! about what the whole array would, it is handed over.

use std::ops::Range;

/// What a request costs if it moves nothing, and if it does, as bytes of a transfer.
const LOOKUP: usize = 256;
const MISS: usize = 16 << 10;

/// However small the array, this many misses get exactly their range.
const FREE_MISSES: usize = 16;

/// This many neighbouring misses are a scan.
const SCAN: u32 = 4;

/// The host's requests since a device last used the array.
#[derive(Default)]
pub(super) struct Prefetch {
    spent: usize,
    last: Range<usize>,
    streak: u32,
}

impl Prefetch {
    /// What to fetch for a request of `range`, or `None` to hand over all the `bytes`.
    pub fn widen(
        &mut self,
        range: &Range<usize>,
        miss: bool,
        bytes: usize,
    ) -> Option<Range<usize>> {
        self.spent += if miss { MISS } else { LOOKUP };
        if self.spent > bytes + FREE_MISSES * MISS {
            return None;
        }
        if !miss {
            return Some(range.clone());
        }
        let last = &self.last;
        let near = range.start <= last.end + last.len() && last.start <= range.end + last.len();
        self.streak = if near { self.streak + 1 } else { 0 };
        let ahead = if self.streak < SCAN { 0 } else { 2 * last.len() };
        self.last = if range.start >= last.start {
            range.start..bytes.min(range.end + ahead)
        } else {
            range.start.saturating_sub(ahead)..range.end
        };
        Some(self.last.clone())
    }
}
