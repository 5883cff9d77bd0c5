//! Knows whether this process is the child of a `fork`, and what it has left behind.
//!
//! Only the thread that forks goes on in the child. A driver's threads are gone there, so any call
//! of it may wait for ever, and a GPU's memory is not inherited.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

/// How many things are under way that a child could not go on with.
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static HAS_DRIVERS: AtomicBool = AtomicBool::new(false);
static STRANDED: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
#[cfg_attr(not(unix), allow(dead_code, reason = "there is no `fork`"))]
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// How many forks lie between this process and the one that first used the library.
#[cfg(feature = "native")]
#[inline]
pub(crate) fn generation() -> usize {
    FORKS.load(Ordering::Relaxed)
}

/// Drivers run for as long as the process does.
pub(crate) fn note_drivers() {
    watch();
    HAS_DRIVERS.store(true, Ordering::SeqCst);
}

/// Whether another thread had begun something that it will never finish here, so that only the
/// plain loops may run.
#[inline]
pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Whether this process must call no driver. One that is interrupted is stranded too.
#[inline]
pub(crate) fn is_stranded() -> bool {
    STRANDED.load(Ordering::Relaxed)
}

/// As [`OnceLock::get_or_init`]. A child that another thread forks meanwhile is interrupted, since
/// it would find the cell half made.
#[inline]
pub(crate) fn get_or_init<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let _under_way = Unforkable::begin();
        cell.get_or_init(make)
    })
}

/// A child that is forked while this lasts is interrupted.
pub(crate) struct Unforkable(());

impl Unforkable {
    pub fn begin() -> Unforkable {
        watch();
        UNDER_WAY.fetch_add(1, Ordering::SeqCst);
        Unforkable(())
    }
}

impl Drop for Unforkable {
    fn drop(&mut self) {
        UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(unix)]
fn watch() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
        let is_midway = UNDER_WAY.load(Ordering::SeqCst) > 0;
        INTERRUPTED.fetch_or(is_midway, Ordering::Relaxed);
        STRANDED.fetch_or(is_midway || HAS_DRIVERS.load(Ordering::SeqCst), Ordering::Relaxed);
    }
    // Not a `Once`, which a child might find begun for good. A second handler does no harm.
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.load(Ordering::Acquire) {
        // SAFETY: the handler only uses atomics, as a child of several threads may.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        WATCHING.store(true, Ordering::Release);
    }
}

#[cfg(not(unix))]
fn watch() {}
