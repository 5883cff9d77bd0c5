//! What `OFFLOAD_EXPLAIN` says besides how a loop ran on a device.

use super::{Bytes, Location, emit};
use crate::settings;
use std::collections::BTreeMap;
use std::panic;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

/// A transfer is worth a word if it is this large, and has happened this often.
pub(crate) const MUCH: usize = 64 << 10;
pub(crate) const OFTEN: u64 = 4;

/// Why the plain loop ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stayed {
    Condition,
    Chosen,
    NoDevice,
    Small,
    /// The device ran it, and could not tell how the plain loop would end.
    Doubt,
    /// A warning has the reason.
    Fallback,
}

/// A loop, and the reasons to stay on the host that have been reported of it.
pub(crate) struct Reported {
    pub at: Location,
    reasons: AtomicU8,
}

impl Reported {
    pub const fn new(at: Location) -> Reported {
        Reported { at, reasons: AtomicU8::new(0) }
    }

    /// Whether this is the first time that the loop has this reason to report.
    pub fn is_first(&self, why: Stayed) -> bool {
        let bit = 1 << why as u8;
        self.reasons.fetch_or(bit, Ordering::Relaxed) & bit == 0
    }

    /// Warns, once, that the loop cannot run on a device.
    pub fn fallback(&self, why: &str) {
        if self.is_first(Stayed::Fallback) {
            super::warn(Some(self.at), format_args!("this loop runs on the host: {why}"));
        }
    }
}

pub(crate) fn stayed(at: Location, why: Stayed) {
    let why = match why {
        Stayed::Condition => "its `if` clause is false",
        Stayed::Chosen => "the settings choose the host",
        Stayed::NoDevice => "there is no device; `offload::devices()` says what to install",
        Stayed::Small => {
            "at this size it does not repay a launch, or has not yet run long enough to repay a \
             build; naming a device in OFFLOAD_DEVICE overrides this"
        }
        Stayed::Doubt => {
            "with these data, only the plain loop's order can tell how its reduction or atomic \
             update ends, or where it writes at a running value"
        }
        Stayed::Fallback => "it cannot run on the device",
    };
    emit(&format!("offload: {at}: ran on the host: {why}"));
}

pub(crate) fn fused(at: Location, first: Location) {
    emit(&format!("offload: {at}: ran in one kernel with the loop at line {}", first.line));
}

/// Says how to offload a chain that stands beside a `for` or a mark.
pub(crate) fn unmarked_chain(at: Location) {
    emit(&format!(
        "offload: {at}: this chain is host code; to offload it, put `#[offload]` on its statement"
    ));
}

/// Notes that the host code at `caller` has made `bytes` come back from a device.
pub(crate) fn fetched(caller: &'static panic::Location<'static>, bytes: usize) {
    static FETCHES: Mutex<BTreeMap<(&str, u32), u64>> = Mutex::new(BTreeMap::new());
    if bytes < MUCH || !settings::current().explain {
        return;
    }
    let (file, line) = (caller.file(), caller.line());
    let mut fetches = FETCHES.lock().unwrap_or_else(PoisonError::into_inner);
    let count = fetches.entry((file, line)).or_default();
    *count += 1;
    if *count == OFTEN {
        emit(&format!(
            "offload: {file}:{line}: advice: this line brings {} back from the device each time it \
             runs; index only what it needs, run it less often, or offload it",
            Bytes(bytes as u64),
        ));
    }
}
