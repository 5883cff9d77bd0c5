//! The settings in force, for the process and for a thread.

use super::{Devices, Failure, Settings};
use crate::fork;
use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// This many of the latest settings are kept, so that returning to them chooses no devices anew.
const RECENT: usize = 16;

/// Settings, and what follows from them.
#[derive(Debug)]
pub(crate) struct Active {
    pub(super) settings: Settings,
    chosen: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// One thread's hold on some settings. Every loop takes one, so that must not write to memory that
/// threads share.
#[derive(Clone)]
#[expect(clippy::redundant_allocation, reason = "the outer count is the thread's own")]
pub(crate) struct Current(Rc<Arc<Active>>);

static PROCESS: Mutex<Option<Arc<Active>>> = Mutex::new(None);
/// Counts the changes of `PROCESS`.
static EDITION: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Each [`Scope`] takes out what it put in. With no destructor, it serves while the thread's
    /// other locals are dropped.
    static SCOPED: ManuallyDrop<RefCell<Option<Current>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
    /// The process's settings as this thread last saw them, and their edition.
    static SEEN: RefCell<Option<(u64, Current)>> = const { RefCell::new(None) };
}

/// Puts back the thread's earlier settings when it is dropped.
pub(crate) struct Scope(Option<Current>);

impl Drop for Scope {
    fn drop(&mut self) {
        SCOPED.with(|scoped| scoped.replace(self.0.take()));
    }
}

impl Active {
    /// What `choose` makes of these settings, which is worked out once. It is always the devices:
    /// their type belongs to a later layer.
    #[inline]
    pub fn choice<T: Any + Send + Sync>(&self, choose: impl FnOnce(&Settings) -> T) -> &T {
        let choice = fork::get_or_init(&self.chosen, || Box::new(choose(&self.settings)));
        choice.downcast_ref().expect("there is one kind of choice")
    }

    /// Whether nothing asks for the device, so that a loop may stay where it is faster.
    #[inline]
    pub fn may_stay_on_host(&self) -> bool {
        matches!(self.devices, Devices::Automatic)
            && !(self.strict || self.emulate_gpu || self.check)
    }

    /// Puts these settings in force on this thread.
    pub fn enter(self: &Arc<Self>) -> Scope {
        Scope(SCOPED.with(|scoped| scoped.replace(Some(Current(Rc::new(self.clone()))))))
    }
}

impl Deref for Active {
    type Target = Settings;
    fn deref(&self) -> &Settings {
        &self.settings
    }
}

impl Current {
    /// The same settings, for other threads.
    pub fn shared(&self) -> Arc<Active> {
        Arc::clone(&self.0)
    }
}

impl Deref for Current {
    type Target = Active;
    #[inline]
    fn deref(&self) -> &Active {
        &self.0
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
fn in_force() -> Option<Current> {
    SCOPED.with(|scoped| scoped.borrow().clone()).or_else(|| {
        let edition = EDITION.load(Ordering::Acquire);
        let seen = SEEN.try_with(|seen| match &*seen.borrow() {
            Some((known, current)) if *known == edition => Some(current.clone()),
            _ => None,
        });
        seen.ok().flatten().or_else(|| of_process(edition))
    })
}

#[cold]
fn of_process(edition: u64) -> Option<Current> {
    let current = Current(Rc::new(lock(&PROCESS).clone()?));
    // A thread that is ending has nowhere to keep them, and asks each time.
    let _ = SEEN.try_with(|seen| seen.replace(Some((edition, current.clone()))));
    Some(current)
}

/// # Panics
/// If the settings come from the environment, and a variable has a bad value.
#[inline]
pub(crate) fn current() -> Current {
    in_force().unwrap_or_else(from_environment)
}

/// Unlike [`current`], it never panics, so it may be called at exit.
#[inline]
pub(crate) fn injected_failure() -> Option<Failure> {
    in_force()?.failure
}

#[cold]
fn from_environment() -> Current {
    let read = activate(Settings::from_env().unwrap_or_else(|error| panic!("{error}")));
    // Settings that another thread has applied meanwhile come first.
    lock(&PROCESS).get_or_insert(read);
    current()
}

pub(super) fn apply(settings: Settings) {
    *lock(&PROCESS) = Some(activate(settings));
    EDITION.fetch_add(1, Ordering::Release);
}

pub(super) fn activate(settings: Settings) -> Arc<Active> {
    static LATEST: Mutex<VecDeque<Arc<Active>>> = Mutex::new(VecDeque::new());
    let mut latest = lock(&LATEST);
    let known = latest.iter().position(|active| active.settings == settings);
    let active = known.and_then(|at| latest.remove(at));
    let active = active.unwrap_or_else(|| Arc::new(Active { settings, chosen: OnceLock::new() }));
    latest.truncate(RECENT - 1);
    latest.push_front(active.clone());
    active
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_are_no_longer_used_are_freed() {
        let enter = |bytes: u64| {
            Settings::default().memory(bytes).scope(|| Arc::downgrade(&current().shared()))
        };
        Settings::default().explain(true).scope(|| {
            let all: Vec<_> = (1..1000).map(enter).collect();
            assert!(all.iter().filter(|each| each.strong_count() > 0).count() <= RECENT);
            assert!(current().explain);
        });
    }
}
