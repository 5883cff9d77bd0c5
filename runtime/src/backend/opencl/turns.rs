//! Keeps launches apart that pocl cannot run at the same time.
//!
//! pocl 3.1 loads a kernel anew to give out its binary, and earlier versions do for a wider grid too.
//! It counts the users of each copy, but a launch that ends is taken off the newest copy's count,
//! whichever it used. If that count is zero, the process aborts. It tells kernels apart by their
//! source alone.

use super::{Fence, Grid, Queue};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The launches of one source that may still run, on any device.
#[derive(Default)]
pub(crate) struct Turns(Mutex<Vec<Running>>);

/// Those of one queue.
struct Running {
    fence: Fence,
    /// `None` if they have several.
    grid: Option<Grid>,
}

/// While it lasts, no other thread queues a kernel of the source.
pub(crate) struct Turn<'a>(MutexGuard<'a, Vec<Running>>);

impl Turns {
    pub fn of(source: &str) -> &'static Turns {
        static ALL: Mutex<BTreeMap<u64, &'static Turns>> = Mutex::new(BTreeMap::new());
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(source);
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        all.entry(digest).or_insert_with(|| Box::leak(Box::default()))
    }

    /// For a launch: waits for those with another grid on another queue.
    pub fn beside(&self, queue: &Queue, grid: Grid) -> Turn<'_> {
        self.after(|it| it.grid != Some(grid) && !std::ptr::eq(it.fence.queue(), queue))
    }

    /// Waits for every launch.
    pub fn alone(&self) -> Turn<'_> {
        self.after(|_| true)
    }

    fn after(&self, clashes: impl Fn(&Running) -> bool) -> Turn<'_> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for running in all.iter().filter(|running| clashes(running)) {
            // Whoever uses that launch's results hears of its failure.
            let _ = running.fence.wait();
        }
        all.retain(|running| !running.fence.has_passed());
        Turn(all)
    }
}

impl Turn<'_> {
    pub fn launched(mut self, queue: &'static Queue, grid: Grid) {
        let fence = queue.fence();
        match self.0.iter_mut().find(|running| std::ptr::eq(running.fence.queue(), queue)) {
            Some(running) => {
                *running = Running { fence, grid: running.grid.filter(|&it| it == grid) };
            }
            None => self.0.push(Running { fence, grid: Some(grid) }),
        }
    }
}
