//! Decides when host code that indexes a resident array is better served with more than it asks.
//!
//! Fetching one element takes as long as fetching many thousands. So the first few requests get
//! exactly their range, a run of neighbouring ones or of equally spaced ones gets ever more, and once
//! the requests have cost about what the whole array would, it is handed over.

use super::column::{Column, WIDEST};
use smallvec::SmallVec;
use std::ops::Range;

/// What a request costs if it moves nothing, and if it does, as bytes of a transfer.
const LOOKUP: usize = 128;
const MISS: usize = 16 << 10;

/// However small the array, this many misses get exactly their range.
const FREE_MISSES: usize = 16;

/// This many neighbouring misses are a scan.
const SCAN: u32 = 4;

/// The misses among which columns are looked for, and the most columns that are followed at once.
const RECENT: usize = 12;
/// The rows that a column gets at first. Each further miss gets this many times more.
const ROWS: usize = 8;

/// The host's requests since a device last used the array.
#[derive(Default)]
pub(super) struct Prefetch {
    spent: usize,
    last: Range<usize>,
    streak: u32,
    /// Where the latest misses start.
    misses: SmallVec<[usize; 2]>,
    walks: Vec<Walk>,
}

/// Requests that go along a column.
struct Walk {
    /// Where it will miss next.
    next: usize,
    step: isize,
    rows: usize,
}

pub(super) enum Wanted {
    Range(Range<usize>),
    Column(Column),
    /// The host is to have the whole array.
    All,
}

impl Prefetch {
    /// What to fetch for a request of `range` of an array of so many `bytes`.
    pub fn widen(&mut self, range: &Range<usize>, miss: bool, bytes: usize) -> Wanted {
        self.spent += if miss { MISS } else { LOOKUP };
        if self.spent > bytes + FREE_MISSES * MISS {
            return Wanted::All;
        }
        if !miss {
            return Wanted::Range(range.clone());
        }
        if let Some(column) = self.column(range, bytes) {
            return Wanted::Column(column);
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
        Wanted::Range(self.last.clone())
    }

    /// The next rows of the column that a miss lies in, if it is the third at one distance.
    fn column(&mut self, range: &Range<usize>, bytes: usize) -> Option<Column> {
        let (step, rows) = match self.walks.iter().position(|walk| walk.next == range.start) {
            Some(at) => Some(self.walks.remove(at)).map(|it| (it.step, it.rows * ROWS))?,
            None => (self.step(range)?, ROWS),
        };
        let pitch = step.unsigned_abs();
        if range.len() > WIDEST.min(pitch / 4) {
            return None;
        }
        let room = if step > 0 { bytes - range.end } else { range.start };
        let rows = rows.min(room / pitch + 1);
        self.walks.truncate(RECENT - 1);
        let next = range.start.wrapping_add_signed(step.wrapping_mul(rows as isize));
        self.walks.insert(0, Walk { next, step, rows });
        let back = if step > 0 { 0 } else { (rows - 1) * pitch };
        Some(Column { first: range.start - back..range.end - back, pitch, rows })
    }

    fn step(&mut self, range: &Range<usize>) -> Option<isize> {
        let steps = self.misses.iter().map(|&earlier| range.start.wrapping_sub(earlier) as isize);
        let mut far = steps.filter(|step| step.unsigned_abs() >= 4 * range.len());
        let before = |step: isize| range.start.wrapping_add_signed(step.wrapping_mul(-2));
        let step = far.find(|&step| self.misses.contains(&before(step)));
        self.misses.truncate(RECENT - 1);
        self.misses.insert(0, range.start);
        step
    }
}
