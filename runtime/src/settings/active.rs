//! The settings in force, for the process and for a thread.

use super::{Devices, Failure, Settings};
use crate::device::{self, Device};
use std::cell::Cell;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Settings, and what follows from them. Equal settings share one, which is never freed, so that a
/// launch finds it with one load.
#[derive(Debug)]
pub(crate) struct Active {
    pub(super) settings: Settings,
    chosen: OnceLock<Result<Vec<&'static Device>, String>>,
}

static PROCESS: AtomicPtr<Active> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    static THREAD: Cell<Option<&'static Active>> = const { Cell::new(None) };
}

/// Puts back the thread's earlier settings when it is dropped.
pub(crate) struct Scope(Option<&'static Active>);

impl Drop for Scope {
    fn drop(&mut self) {
        THREAD.set(self.0);
    }
}

impl Active {
    /// The devices that loops run on; none means the host. The first call may start the drivers.
    ///
    /// # Panics
    /// If the settings name a device that does not exist.
    #[inline]
    pub fn chosen(&self) -> &[&'static Device] {
        match self.chosen.get_or_init(|| device::choose(&self.settings)) {
            Ok(devices) => devices,
            Err(message) => panic!("{message}"),
        }
    }

    /// Whether nothing asks for the device, so that a loop may stay where it is faster.
    #[inline]
    pub fn may_stay_on_host(&self) -> bool {
        matches!(self.devices, Devices::Automatic)
            && !(self.strict || self.emulate_gpu || self.check)
    }

    /// Puts these settings in force on this thread.
    pub fn enter(&'static self) -> Scope {
        Scope(THREAD.replace(Some(self)))
    }
}

impl Deref for Active {
    type Target = Settings;
    fn deref(&self) -> &Settings {
        &self.settings
    }
}

#[inline]
fn in_force() -> Option<&'static Active> {
    // SAFETY: the pointer is null, or comes from `intern`.
    THREAD.get().or_else(|| unsafe { PROCESS.load(Ordering::Acquire).as_ref() })
}

/// # Panics
/// If the settings come from the environment, and a variable has a bad value.
#[inline]
pub(crate) fn current() -> &'static Active {
    in_force().unwrap_or_else(from_environment)
}

/// Unlike [`current`], it never panics, so it may be called at exit.
#[inline]
pub(crate) fn injected_failure() -> Option<Failure> {
    in_force()?.failure
}

#[cold]
fn from_environment() -> &'static Active {
    let read = intern(Settings::from_env().unwrap_or_else(|error| panic!("{error}")));
    let new = ptr::from_ref(read).cast_mut();
    // Settings that another thread has applied meanwhile come first.
    let _ = PROCESS.compare_exchange(ptr::null_mut(), new, Ordering::AcqRel, Ordering::Acquire);
    current()
}

pub(super) fn apply(settings: Settings) {
    PROCESS.store(ptr::from_ref(intern(settings)).cast_mut(), Ordering::Release);
}

pub(super) fn intern(settings: Settings) -> &'static Active {
    static KNOWN: Mutex<Vec<&'static Active>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.iter().copied().find(|active| active.settings == settings).unwrap_or_else(|| {
        let active = &*Box::leak(Box::new(Active { settings, chosen: OnceLock::new() }));
        known.push(active);
        active
    })
}
