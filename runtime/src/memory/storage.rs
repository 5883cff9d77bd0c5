//! Knows where each byte of one array is current, and serves the host.

use super::column::Column;
use super::prefetch::{Prefetch, Wanted};
use super::ranges::{Ranges, intersection};
use super::replica::Replica;
use super::round_trip::Trips;
use super::{Host, Pattern, Result, lock, or_panic};
use crate::fork;
use crate::report::{explain, profile};
use std::alloc::{self, Layout};
use std::ops::{Deref, DerefMut, Range};
use std::panic::Location;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, ThreadId};

/// What the host means to do with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read = 1,
    /// It may read them too.
    Write = 2,
}

/// The elements of an `Array`, or of an array that a region holds.
///
/// Every byte is current on the host, in a replica, or as part of a fill, and may be in several.
/// Any thread may write the stale bytes of the host's copy, under the lock. Nothing refers to those:
/// a borrow makes its bytes current, and no loop can write them while it lasts.
pub(crate) struct Storage {
    /// The most that the host may do to any byte without the lock: 0, or an [`Access`].
    allowed: AtomicU8,
    address: AtomicPtr<u8>,
    bytes: AtomicUsize,
    pub(super) last_use: AtomicU64,
    state: Mutex<State>,
    /// A replica's commands are ordered for one writer at a time.
    turn: OnceLock<Mutex<()>>,
}

pub(super) struct State {
    pub host: Host,
    /// The host memory is freed with the storage.
    allocation: Option<Layout>,
    /// Only this thread knows when the host memory may be written.
    pub confined: Option<ThreadId>,
    /// What the host lacks.
    pub stale: Ranges,
    /// What holds the pattern, whether or not it has been written anywhere.
    pub filled: Ranges,
    pub pattern: Pattern,
    /// At most one for each device.
    pub replicas: Vec<Replica>,
    pub prefetch: Prefetch,
    pub trips: Trips,
    pub edition: Edition,
    /// The bytes fetched for the host code that is being served.
    downloaded: usize,
}

/// Names the contents of a storage while some device has them. No other contents have that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edition {
    storage: u64,
    changes: u64,
}

impl Edition {
    fn first() -> Edition {
        static STORAGES: AtomicU64 = AtomicU64::new(0);
        Edition { storage: STORAGES.fetch_add(1, Ordering::Relaxed), changes: 0 }
    }

    pub(super) fn advance(&mut self) {
        self.changes += 1;
    }
}

/// The locked state. Unlocking it publishes what the host may now do.
pub(super) struct Locked<'a> {
    state: MutexGuard<'a, State>,
    allowed: &'a AtomicU8,
}

impl Storage {
    /// Takes over an allocation whose first `bytes` are the elements.
    ///
    /// # Safety
    /// The global allocator must have given `address` for `layout`, unless that is empty.
    pub unsafe fn owned(address: *mut u8, bytes: usize, layout: Layout) -> Arc<Storage> {
        // SAFETY: the storage owns the memory.
        Storage::new(unsafe { Host::new(address, bytes) }, Some(layout))
    }

    /// `host` is used until [`Storage::give_back`] or [`Storage::abandon`].
    pub fn borrowed(host: Host) -> Arc<Storage> {
        Storage::new(host, None)
    }

    fn new(host: Host, allocation: Option<Layout>) -> Arc<Storage> {
        Arc::new(Storage {
            allowed: AtomicU8::new(Access::Write as u8),
            address: AtomicPtr::new(host.address()),
            bytes: AtomicUsize::new(host.bytes()),
            last_use: AtomicU64::new(0),
            turn: OnceLock::new(),
            state: Mutex::new(State {
                host,
                allocation,
                confined: None,
                stale: Ranges::default(),
                filled: Ranges::default(),
                pattern: Pattern::default(),
                replicas: Vec::new(),
                prefetch: Prefetch::default(),
                trips: Trips::default(),
                edition: Edition::first(),
                downloaded: 0,
            }),
        })
    }

    pub(super) fn lock(&self) -> Locked<'_> {
        let mut state = lock(&self.state);
        if fork::is_stranded() {
            state.replicas.clear();
        }
        Locked { state, allowed: &self.allowed }
    }

    #[inline]
    pub fn address(&self) -> *mut u8 {
        self.address.load(Ordering::Relaxed)
    }

    /// An `Array` may have fewer bytes of elements, and grow into the rest.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// The part of it that lies at these addresses.
    pub fn part_at(&self, addresses: &Range<usize>) -> Range<usize> {
        let start = self.address().addr();
        let both = intersection(&(start..start + self.bytes()), addresses);
        if both.is_empty() { 0..0 } else { both.start - start..both.end - start }
    }

    /// # Safety
    /// `storage` must be live, and come from its `Arc`.
    pub unsafe fn shared(storage: *const Storage) -> Arc<Storage> {
        // SAFETY: the pointer is that of a live `Arc`, whose count this raises for the new one.
        unsafe {
            Arc::increment_strong_count(storage);
            Arc::from_raw(storage)
        }
    }

    /// Whether the host may do this to every byte, as things are.
    #[inline]
    pub fn allows(&self, access: Access) -> bool {
        self.allowed.load(Ordering::Acquire) >= access as u8
    }

    pub fn is_on_a_device(&self) -> bool {
        !self.allows(Access::Write) && self.lock().is_on_a_device(&(0..self.bytes()))
    }

    /// `None` while the host may change it unseen.
    pub(super) fn edition(&self) -> Option<Edition> {
        let state = lock(&self.state);
        (!self.allows(Access::Write)).then_some(state.edition)
    }

    /// Whether every byte of `host` is one of its own.
    pub fn has(&self, host: &Host) -> bool {
        lock(&self.state).host.has(host)
    }

    /// Lets the host do `access` to exactly `range`.
    pub fn prepare(&self, range: &Range<usize>, access: Access) -> Result<()> {
        if self.allows(access) { Ok(()) } else { self.lock().prepare(range, access) }
    }

    /// Does `work` for the host code that called, and tells the reports what that fetched.
    #[track_caller]
    fn serve(&self, work: impl FnOnce(&mut State) -> Result<()>) -> Result<()> {
        let mut state = self.lock();
        state.downloaded = 0;
        let (result, downloaded) = (work(&mut state), state.downloaded);
        drop(state);
        if downloaded > 0 {
            profile::wait(profile::attributed());
            explain::fetched(Location::caller(), downloaded);
        }
        result
    }

    /// Prepares `range` for host code that takes it as a slice.
    #[cold]
    #[track_caller]
    pub fn lend(&self, range: Range<usize>, access: Access) {
        or_panic(self.serve(|state| {
            let travels = access == Access::Write || state.stale.meets(&range);
            if travels && range.len() > self.bytes() / 2 && state.is_on_a_device(&range) {
                state.trips.lent(state.host.addresses(), access == Access::Write);
            }
            state.prepare(&range, access)
        }));
    }

    /// Prepares `range` for host code that indexes the array, and may go on to do so.
    #[track_caller]
    pub fn index(&self, range: Range<usize>, access: Access) {
        or_panic(self.serve(|state| {
            match state.prefetch.widen(&range, state.stale.meets(&range), self.bytes()) {
                Wanted::Range(wider) => state.fetch(&wider)?,
                Wanted::Column(column) => state.fetch_column(&column)?,
                Wanted::All => return state.prepare(&(0..self.bytes()), access),
            }
            state.prepare(&range, access)
        }));
    }

    /// Gives every element in `range` one value. It is written where it is next needed.
    pub fn fill(&self, range: Range<usize>, pattern: Pattern) {
        if range.is_empty() {
            return;
        }
        let mut state = self.lock();
        state.forget(&range);
        state.stale.insert(&range);
        // There is one pattern, so what is left of the last one needs a home.
        state.settle_fill();
        state.filled.insert(&range);
        state.pattern = pattern;
    }

    /// Makes the host's copy current, and leaves the others valid.
    #[track_caller]
    pub fn show(&self) -> Result<()> {
        self.serve(|state| state.fetch(&(0..self.bytes())))
    }

    /// Lets the host write `range`, whose contents no longer matter.
    #[inline]
    pub fn discard(&self, range: &Range<usize>) {
        if !self.allows(Access::Write) {
            let mut state = self.lock();
            state.stale.remove(range);
            state.forget(range);
        }
    }

    /// Makes an `Array`'s memory that of `layout`, which must be larger. Devices keep their copies.
    ///
    /// # Safety
    /// The array must be borrowed uniquely, and find its elements at the new address afterwards.
    pub unsafe fn grow(&self, layout: Layout) {
        let mut state = self.lock();
        let (old, mut address) =
            (state.allocation.expect("an `Array` owns its memory"), self.address());
        if old.size() < layout.size() {
            // SAFETY: the global allocator gave the address for `old`, and the new size is not zero.
            address = unsafe {
                if old.size() == 0 {
                    alloc::alloc(layout)
                } else {
                    alloc::realloc(address, old, layout.size())
                }
            };
            if address.is_null() {
                alloc::handle_alloc_error(layout);
            }
            state.allocation = Some(layout);
        }
        // SAFETY: the storage owns the memory.
        state.host = unsafe { Host::new(address, layout.size()) };
        self.address.store(address, Ordering::Relaxed);
        self.bytes.store(layout.size(), Ordering::Relaxed);
    }

    /// The bytes that an `Array` has allocated.
    pub fn capacity(&self) -> usize {
        lock(&self.state).allocation.map_or(0, |layout| layout.size())
    }

    /// Lets several threads write parts of it at once.
    pub fn divide(&self) {
        self.turn.get_or_init(Mutex::default);
    }

    pub(super) fn is_divided(&self) -> bool {
        self.turn.get().is_some()
    }

    /// If it is divided, keeps the launches of other threads off it.
    pub(super) fn take_turn(&self) -> Option<MutexGuard<'_, ()>> {
        self.turn.get().map(lock)
    }

    /// Makes the host's copy current, and the only one for good.
    #[track_caller]
    pub fn give_back(&self) -> Result<()> {
        self.serve(|state| {
            let result = state.fetch(&(0..self.bytes()));
            state.abandon();
            result
        })
    }

    /// Makes the host's copy the only one for good, with whatever it holds.
    pub fn abandon(&self) {
        self.lock().abandon();
    }

    /// Gives the current elements and their allocation to the caller.
    #[track_caller]
    pub fn disown(&self) -> Layout {
        or_panic(self.give_back());
        self.lock().allocation.take().expect("an `Array` owns its memory")
    }

    /// # Safety
    /// The host's copy must move to `address` before this thread next uses any storage.
    pub unsafe fn relocate(&self, address: *mut u8) {
        let mut state = self.lock();
        // SAFETY: by this function's contract, since no other thread evicts it from now on.
        state.host = unsafe { state.host.moved_to(address) };
        state.confined = Some(thread::current().id());
        self.address.store(address, Ordering::Relaxed);
    }
}

impl State {
    pub fn is_on_a_device(&self, range: &Range<usize>) -> bool {
        self.replicas.iter().any(|replica| replica.valid.meets(range))
    }

    pub fn prepare(&mut self, range: &Range<usize>, access: Access) -> Result<()> {
        self.fetch(range)?;
        if access == Access::Write {
            self.forget(range);
        }
        Ok(())
    }

    /// Makes `range` current on the host.
    pub fn fetch(&mut self, range: &Range<usize>) -> Result<()> {
        if !self.stale.meets(range) {
            return Ok(());
        }
        for lacking in self.stale.within(range) {
            for part in self.filled.within(&lacking) {
                self.pattern.write_to_host(&self.host, &part);
                self.stale.remove(&part);
            }
        }
        for replica in &self.replicas {
            for lacking in self.stale.within(range) {
                for part in replica.valid.within(&lacking) {
                    replica.download(&self.host, part.clone())?;
                    self.stale.remove(&part);
                    self.downloaded += part.len();
                }
            }
        }
        match (self.stale.meets(range), fork::is_stranded()) {
            (false, _) => Ok(()),
            (true, false) => panic!("offload: the elements of this array were lost with a device"),
            (true, true) => panic!(
                "offload: this array was on a device when the process was forked, where the child \
                 cannot reach it: read it on the host before the fork"
            ),
        }
    }

    /// Makes the rows of a column current on the host, for as far as one replica alone has them.
    fn fetch_column(&mut self, column: &Column) -> Result<()> {
        for replica in &self.replicas {
            let is_there =
                |part: &Range<usize>| replica.valid.covers(part) && self.stale.covers(part);
            let column =
                Column { rows: column.parts().take_while(is_there).count(), ..column.clone() };
            if column.rows > 1 {
                replica.download_column(&self.host, &column)?;
                column.parts().for_each(|part| self.stale.remove(&part));
                self.downloaded += column.bytes();
            }
        }
        Ok(())
    }

    /// Strikes `range` from the replicas and from the fill.
    pub fn forget(&mut self, range: &Range<usize>) {
        self.edition.advance();
        self.filled.remove(range);
        for replica in &mut self.replicas {
            replica.valid.remove(range);
        }
    }

    /// Writes out what only the fill has: on a device that has room for it, or else on the host.
    fn settle_fill(&mut self) {
        for part in std::mem::take(&mut self.filled).within(&(0..self.host.bytes())) {
            for lacking in self.stale.within(&part) {
                let replica = self.replicas.iter_mut().find(|replica| replica.spans(&lacking));
                if replica.is_none_or(|replica| replica.fill(&self.pattern, &lacking).is_err()) {
                    self.pattern.write_to_host(&self.host, &lacking);
                    self.stale.remove(&lacking);
                }
            }
        }
    }

    fn abandon(&mut self) {
        self.replicas.clear();
        (self.stale, self.filled) = Default::default();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let alone = || self.filled.is_empty() && self.replicas.iter().all(|r| r.valid.is_empty());
        let allowed = match self.stale.is_empty() {
            false => 0,
            true if alone() => Access::Write as u8,
            true => Access::Read as u8,
        };
        if allowed == Access::Write as u8 {
            // The host may now change it unseen.
            self.edition.advance();
        }
        self.allowed.store(allowed, Ordering::Release);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if let Some(layout) = self.allocation.filter(|layout| layout.size() > 0) {
            // SAFETY: by the contract of `owned`. No queued command uses host memory.
            unsafe { alloc::dealloc(self.host.address(), layout) };
        }
    }
}
