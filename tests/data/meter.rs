//! Measures device memory and transfers. Those belong to the process, so tests take turns.

use offload::__private::{Usage, take_usage};
use offload_tests::{Mode, modes};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const MIB: usize = 1 << 20;

/// Keeps every other test off the devices.
pub fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The modes in which data is copied.
pub fn discrete() -> impl Iterator<Item = Mode> {
    modes().into_iter().filter(|mode| mode.copies())
}

/// What `work` gives, and what it does to the first device in force.
pub fn metered<R>(work: impl FnOnce() -> R) -> (R, Usage) {
    take_usage();
    let result = work();
    (result, take_usage()[0])
}

/// The bytes that `work` uploads and downloads.
pub fn moved(work: impl FnOnce()) -> (usize, usize) {
    let ((), usage) = metered(work);
    (usage.uploaded, usage.downloaded)
}

pub fn noise(len: usize, seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(|| random.u32(..)).take(len).collect()
}
