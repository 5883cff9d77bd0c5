//! The jobs that this thread has recorded and not run, for those who must not meet any.

use std::cell::Cell;
use std::ptr::NonNull;

pub(crate) trait Pending {
    /// Runs the jobs, and calls [`clear`].
    #[track_caller]
    fn flush(&self);
}

thread_local! {
    static CURRENT: Cell<Option<NonNull<dyn Pending>>> = const { Cell::new(None) };
}

/// # Safety
/// `jobs` must stay in place until [`clear`].
#[inline]
pub(crate) unsafe fn set(jobs: &(dyn Pending + 'static)) {
    CURRENT.set(Some(jobs.into()));
}

#[inline]
pub(crate) fn clear() {
    CURRENT.set(None);
}

#[track_caller]
pub(crate) fn flush() {
    if let Some(jobs) = CURRENT.get() {
        // SAFETY: by the contract of `set`.
        unsafe { jobs.as_ref() }.flush();
    }
}
