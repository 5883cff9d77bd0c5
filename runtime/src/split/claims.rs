//! Keeps apart the slabs that would write back the same bytes.
//!
//! Slabs write different elements, but each copies back a whole range. If two of those overlapped
//! and were on the device together, the later would undo the earlier's work.

use super::part::Claim;
use std::sync::{Condvar, Mutex, PoisonError};

/// The claims of the slabs that are running, by their numbers.
#[derive(Default)]
pub(super) struct Claims {
    running: Mutex<Vec<(usize, Claim)>>,
    ended: Condvar,
}

pub(super) struct Held<'a>(&'a Claims, usize);

impl Claims {
    /// Waits until no running slab is in the way.
    pub fn hold(&self, number: usize, claim: Claim) -> Held<'_> {
        let running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let running = (self.ended)
            .wait_while(running, |running| running.iter().any(|other| other.1.meets(&claim)));
        running.unwrap_or_else(PoisonError::into_inner).push((number, claim));
        Held(self, number)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        let Held(Claims { running, ended }, number) = *self;
        running.lock().unwrap_or_else(PoisonError::into_inner).retain(|other| other.0 != number);
        ended.notify_all();
    }
}
