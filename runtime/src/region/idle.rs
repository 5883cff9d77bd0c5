//! Warns of a region that has no loop of its own, and reaches through none of its calls.

use crate::device;
use crate::job::kernels_launched;
use crate::report::{self, Location};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    /// The arguments that regions have lent.
    static USES: Cell<u64> = const { Cell::new(0) };
}

pub(super) fn note_use() {
    USES.set(USES.get() + 1);
}

/// Watches one run of such a region.
pub struct Idle {
    at: Location,
    warned: &'static AtomicBool,
    uses: u64,
    kernels: u64,
}

impl Idle {
    pub fn watch(warned: &'static AtomicBool, file: &'static str, line: u32) -> Idle {
        Idle { at: Location { file, line }, warned, uses: USES.get(), kernels: kernels_launched() }
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        if USES.get() == self.uses
            && kernels_launched() > self.kernels
            && device::any_has_own_memory()
            && !self.warned.swap(true, Ordering::Relaxed)
        {
            report::warn(
                Some(self.at),
                "this region holds nothing: it has no offloaded loop, and passes no array to an \
                 `#[offload]` function. Put `#[offload]` on each function between it and the \
                 loops, or keep the data in an `Array`",
            );
        }
    }
}
