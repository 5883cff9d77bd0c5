//! The threads that help with a launch: those of rayon's pool.

use crate::fork;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::error::Error;
use std::sync::{Mutex, OnceLock, PoisonError};

#[derive(Clone, Copy)]
pub enum Helpers {
    /// The pool that this thread works for, or else the global one.
    Shared,
    /// The child of a `fork` has none of its parent's threads, so it starts a pool of its own.
    Own(&'static ThreadPool),
}

impl Helpers {
    /// `None` if the system would start no threads.
    pub fn find() -> Option<Helpers> {
        match fork::generation() {
            0 => (rayon_core::current_thread_index().is_some() || has_global_pool())
                .then_some(Helpers::Shared),
            generation => pool_of_child(generation).map(Helpers::Own),
        }
    }

    pub fn count(self) -> usize {
        match self {
            Helpers::Shared => rayon_core::current_num_threads(),
            Helpers::Own(pool) => pool.current_num_threads(),
        }
    }

    pub fn spawn(self, job: impl FnOnce() + Send + 'static) {
        match self {
            Helpers::Shared => rayon_core::spawn(job),
            Helpers::Own(pool) => pool.spawn(job),
        }
    }
}

/// Left to itself, rayon would panic where its threads cannot start.
fn has_global_pool() -> bool {
    static STARTED: OnceLock<bool> = OnceLock::new();
    // An error without a source says that the pool is there already.
    let start = || ThreadPoolBuilder::new().build_global().err();
    *STARTED.get_or_init(|| start().is_none_or(|error| error.source().is_none()))
}

fn pool_of_child(generation: usize) -> Option<&'static ThreadPool> {
    static POOL: Mutex<(usize, Option<&'static ThreadPool>)> = Mutex::new((0, None));
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.0 != generation {
        let new = ThreadPoolBuilder::new().build().ok();
        *pool = (generation, new.map(|new| &*Box::leak(Box::new(new))));
    }
    pool.1
}
