//! Warns of an `Array` that keeps travelling to the host and back.

use super::ranges::contains;
use crate::report::{self, Location};
use std::cell::Cell;
use std::ops::Range;

/// An array that is fetched whole this often is making a habit of it.
const TRIPS: u32 = 5;

thread_local! {
    /// The addresses of the array that this thread has just fetched once too often.
    static SUSPECT: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    /// Those of the last suspect that a warning was given of.
    static WARNED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// How often the host has taken one array from a device as a slice.
#[derive(Default)]
pub(super) struct Trips {
    count: u32,
    /// The last trip took the device's copy away, so that the next loop uploads it again.
    must_return: bool,
    warned: bool,
}

impl Trips {
    pub fn lent(&mut self, addresses: Range<usize>, to_write: bool) {
        let suspect = (addresses.start, addresses.end);
        self.count = self.count.saturating_add(1);
        self.must_return = to_write;
        self.warned |= self.count > TRIPS && WARNED.get() == suspect;
        if self.count >= TRIPS && !self.warned {
            SUSPECT.set(suspect);
        }
    }

    /// Whether the loop that now uses the array on a device should warn of it.
    pub fn returns(&mut self, addresses: Range<usize>) -> bool {
        if !std::mem::take(&mut self.must_return) || self.count < TRIPS || self.warned {
            return false;
        }
        self.warned = true;
        SUSPECT.take();
        WARNED.get() != (addresses.start, addresses.end)
    }
}

/// Whether the loop that now uploads these host addresses should warn of them.
pub(super) fn is_suspect(addresses: &Range<usize>) -> bool {
    let (start, end) = SUSPECT.get();
    let found = contains(&(start..end), addresses);
    if found {
        WARNED.set(SUSPECT.take());
    }
    found
}

pub(super) fn warn(at: Location) {
    report::warn(
        Some(at),
        "an `Array` that this loop uses keeps making the round trip between the device and the \
         host, because it is used as a slice. To keep it on the device, pass a `View` or a \
         `ViewMut` instead of `&[T]` or `&mut [T]`, and index only the range that the host needs",
    );
}
