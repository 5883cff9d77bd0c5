//! Shares the groups of one launch among threads.
//!
//! The calling thread starts at once, and invites helpers. It waits only for groups that another
//! has begun, so a pool that is busy, or asleep, never holds it up. Each thread has a contiguous
//! share, and then takes from the front of the others'. The caller goes through them in order, so
//! the earliest fault is always reached, however long the later groups would run.

use super::helpers::Helpers;
use offload_compiler::machine::Group;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Work that is shorter than this is over before a helper could have taken much of it.
const SHORT: Duration = Duration::from_micros(8);
/// The caller waits so long for the last groups before it goes to sleep.
const PATIENCE: Duration = Duration::from_micros(200);
/// The helpers that each thread invites. Waking one takes microseconds.
const INVITATIONS: usize = 3;
/// The most launches of one thread that a busy pool may have yet to look at.
const UNANSWERED: usize = 64;
/// A thread keeps a workspace of up to so many lines between launches.
const KEPT_LINES: usize = 1 << 14;

/// The groups of a kernel's last launch if that was short, and else zero.
#[derive(Default)]
pub struct Habit(AtomicU64);

pub struct Work {
    function: Group,
    words: Vec<u64>,
    workspace: usize,
    groups: u64,
    shares: Box<[Share]>,
    /// The groups that have not ended.
    left: AtomicU64,
    ended: (Mutex<()>, Condvar),
    /// Its count tells how many launches of the calling thread are alive.
    ticket: Option<Arc<()>>,
}

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
    has_owner: AtomicBool,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "only kernels use it")] MaybeUninit<[u8; 64]>);

thread_local! {
    static WORKSPACE: Cell<Vec<Line>> = const { Cell::new(Vec::new()) };
    static TICKET: Arc<()> = Arc::new(());
}

impl Work {
    /// Returns when every group has ended.
    ///
    /// # Safety
    /// Until then, `function` must be safe to call once for each group, on any thread, with these
    /// words and so many bytes of workspace.
    pub unsafe fn run(
        function: Group,
        words: Vec<u64>,
        workspace: usize,
        groups: u64,
        habit: &Habit,
    ) {
        let helpers = if groups > 1 { Helpers::find() } else { None };
        let threads = groups.min(helpers.map_or(1, Helpers::count) as u64);
        let boundary =
            |share| (u128::from(groups) * u128::from(share) / u128::from(threads)) as u64;
        let shares = (0..threads).map(|share| Share {
            next: boundary(share).into(),
            end: boundary(share + 1),
            has_owner: (share == 0).into(),
        });
        let (shares, left, ended) = (shares.collect(), groups.into(), Default::default());
        let ticket = TICKET.try_with(Arc::clone).ok();
        let work =
            Arc::new(Work { function, words, workspace, groups, shares, left, ended, ticket });
        let Some(helpers) = helpers.filter(|_| threads > 1) else {
            work.take_part(0, |_| {});
            return;
        };

        let (start, was_short) = (Instant::now(), habit.0.load(Relaxed) == groups);
        let mut is_alone = true;
        let own = work.take_part(0, |done| {
            let is_long = || !was_short || done.is_power_of_two() && start.elapsed() > SHORT;
            let backlog = || work.ticket.as_ref().map_or(0, Arc::strong_count);
            if is_alone && is_long() && backlog() <= UNANSWERED {
                is_alone = false;
                work.invite(helpers, 0);
            }
        });
        let is_short = start.elapsed().as_nanos() * u128::from(groups) < SHORT.as_nanos() * own;
        if is_short != was_short {
            habit.0.store(if is_short { groups } else { 0 }, Relaxed);
        }
        work.wait();
    }

    /// Those who are invited form a tree, in which the caller has `seat` 0.
    fn invite(self: &Arc<Self>, helpers: Helpers, seat: usize) {
        let first = INVITATIONS * seat + 1;
        for seat in first..self.shares.len().min(first + INVITATIONS) {
            let work = self.clone();
            helpers.spawn(move || work.help(helpers, seat));
        }
    }

    fn help(self: Arc<Self>, helpers: Helpers, seat: usize) {
        if self.shares.iter().all(|share| share.next.load(Relaxed) >= share.end) {
            return;
        }
        self.invite(helpers, seat);
        // The share that this thread had last time may still be in its cache.
        let (count, usual) = (self.shares.len(), rayon_core::current_thread_index().unwrap_or(0));
        let mut shares = (usual..usual + count).map(|share| share % count);
        let own = shares.find(|&share| !self.shares[share].has_owner.swap(true, Relaxed));
        self.take_part(own.unwrap_or(seat), |_| {});
    }

    /// Runs groups until none is left to begin, and gives their number. `before` hears of it first.
    fn take_part(&self, own: usize, mut before: impl FnMut(u64)) -> u128 {
        let mut workspace = WORKSPACE.try_with(Cell::take).unwrap_or_default();
        workspace.reserve_exact(self.workspace.div_ceil(size_of::<Line>()));
        let (room, mut done) = (workspace.as_mut_ptr().cast(), 0);
        for share in self.shares[own..].iter().chain(&self.shares[..own]) {
            while share.next.load(Relaxed) < share.end
                && let group = share.next.fetch_add(1, Relaxed)
                && group < share.end
            {
                before(done);
                // SAFETY: no other thread has this group or this workspace, and `run` does not
                // return before `left` has counted it.
                unsafe { (self.function)(self.words.as_ptr(), room, group, self.groups) };
                done += 1;
            }
        }
        if done > 0 && self.left.fetch_sub(done, AcqRel) == done && own > 0 {
            drop(self.ended.0.lock());
            self.ended.1.notify_one();
        }
        if workspace.capacity() <= KEPT_LINES {
            // A thread that is ending has nowhere to keep it.
            let _ = WORKSPACE.try_with(|kept| kept.set(workspace));
        }
        done.into()
    }

    fn wait(&self) {
        let (is_running, mut start) = (|| self.left.load(Acquire) > 0, None);
        while is_running() {
            if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                let lock = self.ended.0.lock().unwrap_or_else(PoisonError::into_inner);
                return drop(self.ended.1.wait_while(lock, |()| is_running()));
            }
            std::thread::yield_now();
        }
    }
}
