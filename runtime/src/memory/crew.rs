//! Runs one piece of work on several threads.

use crate::report::profile;
use crate::settings;
use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// With this many, copies are bound by the bus and not by the threads.
const COPIERS: usize = 12;

thread_local! {
    /// The threads that this one may use for copies, if it is one of a crew.
    static SHARE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The threads that may copy for this one, itself included.
pub(crate) fn copiers() -> usize {
    static ALL: OnceLock<usize> = OnceLock::new();
    let all = || thread::available_parallelism().map_or(1, usize::from).min(COPIERS);
    SHARE.get().unwrap_or_else(|| *ALL.get_or_init(all))
}

/// Calls `work` with each number below `threads`, and at least with 0, at the same time and under
/// this thread's settings. Work for which no thread can be started runs on this one.
pub(crate) fn run<R: Send>(threads: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
    run_with_copying(threads, threads, work)
}

/// The same, where only `copying` of the threads have copies to make.
pub(crate) fn run_with_copying<R: Send>(
    threads: usize,
    copying: usize,
    work: impl Fn(usize) -> R + Sync,
) -> Vec<R> {
    if threads <= 1 {
        return vec![work(0)];
    }
    let (active, share) = (settings::current().shared(), (copiers() / copying).max(1));
    let at = profile::attributed();
    let member = |number| {
        let _scope = (active.enter(), profile::attribute(at));
        let before = SHARE.replace(Some(share));
        let result = work(number);
        SHARE.set(before);
        result
    };
    let member = &member;
    thread::scope(|scope| {
        let start = |number| thread::Builder::new().spawn_scoped(scope, move || member(number));
        let others: Vec<_> = (1..threads).map(|number| (number, start(number))).collect();
        let first = member(0);
        let finish = |(number, started): (_, std::io::Result<thread::ScopedJoinHandle<R>>)| {
            let Ok(thread) = started else { return member(number) };
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        std::iter::once(first).chain(others.into_iter().map(finish)).collect()
    })
}

/// Has some threads call `work` with one part each of a range of host memory that they write.
pub(crate) fn in_parts(range: &Range<usize>, work: impl Fn(Range<usize>) + Sync) {
    /// Writing this many bytes repays the start of a thread.
    const PART: usize = 4 << 20;
    let threads = (range.len() / PART).clamp(1, copiers());
    let bound = |at| range.end.min(range.start + range.len().div_ceil(threads) * at);
    run(threads, |number| work(bound(number)..bound(number + 1)));
}

/// Hands out each number below a count once, in order.
pub(crate) struct Tickets {
    next: AtomicUsize,
    count: usize,
}

impl Tickets {
    pub fn new(count: usize) -> Tickets {
        Tickets { next: AtomicUsize::new(0), count }
    }

    pub fn draw(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&number| number < self.count)
    }

    /// No more are handed out.
    pub fn cancel(&self) {
        self.next.store(self.count, Ordering::Relaxed);
    }
}
