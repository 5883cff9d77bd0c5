//! The caller's side of a call through which a region may reach.
//!
//! A call whose callee is known to be an `#[offload]` function is *followed*: its arguments stay
//! where they are, and the callee takes them over before it does anything else. For any other call
//! they go to the host. The call is this thread's *current* one only while none of the user's code
//! runs, so nothing but its own callee can take it.

use super::callee::Function;
use super::kind::Kind;
use super::{Name, idle};
use crate::describe::slot::{Slot, conjured};
use crate::place::lent::{Argument, CURRENT, Call, CallSite, Found, NONE, Passing};
use crate::report::{self, Location};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};

/// A call that takes this many bytes off a device this often is worth a warning.
const MUCH: usize = 64 << 10;
const OFTEN: u32 = 5;

impl CallSite {
    pub const fn new(file: &'static str, line: u32, callee: &'static str) -> CallSite {
        CallSite { at: Location { file, line }, callee, trips: AtomicU32::new(0) }
    }

    /// What a closure in a shadow says of a type or of a method.
    #[inline(always)]
    pub fn ask<F: Fn() -> R + Copy, R>(_: Slot<F>) -> R {
        conjured::<F>()()
    }

    fn count_trip(&self) {
        if self.trips.fetch_add(1, Ordering::Relaxed) + 1 == OFTEN {
            let callee = self.callee;
            report::warn(
                Some(self.at),
                format_args!(
                    "the call of `{callee}` keeps taking a region's arrays to the host and back, \
                     because it is host code. To keep them on the device, put `#[offload]` on \
                     `{callee}`, and call it directly: a function by its path, or a method of \
                     the type's own `impl`"
                ),
            );
        }
    }
}

impl<'a> Argument<'a> {
    /// # Safety
    /// `place` must be live, and of this `kind`. It must be `name`'s, and become the argument at
    /// `position` by this `passing`, in a [`Call`] that is used as it says and is never moved.
    #[inline(always)]
    pub unsafe fn new<T: ?Sized>(
        (position, passing): (usize, Passing),
        (place, kind): (*const T, Kind),
        name: Name<'a>,
    ) -> Self {
        // SAFETY: the place is live, and of the type that the kind was made for.
        let elements = kind.elements.map(|(_, find)| unsafe { find(place.cast()) });
        let is_plain = match passing {
            Passing::Range => elements.as_ref().is_some_and(|found| !found.is_grid()),
            Passing::Grid => elements.as_ref().is_some_and(Found::is_grid),
            _ => kind.is_plain,
        };
        Argument { position, name, passing, elements, is_plain, unfetched: Cell::new(None) }
    }

    /// The size of the arrays of its region that are on a device.
    fn held_bytes(&self) -> usize {
        let mut bytes = 0;
        if let Some(holding) = self.name.holding {
            holding.each(self.name.fields, |it| {
                bytes += it.bytes() * usize::from(it.is_on_a_device())
            });
        }
        bytes
    }

    /// Makes it fit for host code.
    #[track_caller]
    pub(super) fn settle(&self) {
        match self.name.holding {
            Some(holding) if self.passing == Passing::Shared => holding.show(self.name.fields),
            _ => self.name.settle(),
        }
        if let Some((storage, access)) = self.array().zip(self.unfetched.take())
            && let Some(found) = &self.elements
        {
            // SAFETY: the window only gives the addresses.
            storage.lend(storage.part_at(&unsafe { found.window() }.host.addresses()), access);
        }
    }
}

impl<'a, const N: usize> Call<[Argument<'a>; N]> {
    #[inline(always)]
    pub fn new(site: &'static CallSite, arguments: [Argument<'a>; N]) -> Self {
        Call { site, is_followed: Cell::new(false), function: Cell::new(None), arguments }
    }

    /// Begins the call of a method. That must follow, with each argument that runs code inside
    /// [`resume_call`], and then [`end_call`]. This is a temporary of the same statement.
    #[inline(always)]
    #[track_caller]
    pub fn of_method(&self, is_offloaded: bool) {
        self.begin(|| is_offloaded);
    }

    /// The same for the call of `function`, which it returns.
    #[inline(always)]
    #[track_caller]
    pub fn of_function<F>(&self, function: F) -> F {
        self.begin(|| {
            self.function.set(Function::listed(std::any::type_name::<F>()));
            self.function.get().is_some()
        });
        function
    }

    #[inline(always)]
    #[track_caller]
    fn begin(&self, is_offloaded: impl FnOnce() -> bool) {
        let matters = |it: &Argument| it.name.holding.is_some() || it.array().is_some();
        if self.arguments.iter().any(matters) {
            self.is_followed.set(is_offloaded());
            (self as &Call<[Argument]>).arm();
        } else {
            CURRENT.set(NONE);
        }
    }
}

impl Call<[Argument<'_>]> {
    /// Settles what cannot stay, and becomes the current call.
    #[track_caller]
    fn arm(&self) {
        let (is_followed, mut lost) = (self.is_followed.get(), 0);
        for argument in &self.arguments {
            match argument.name.holding {
                Some(holding) if is_followed && argument.is_plain => {
                    holding.settle_sized(argument.name.fields);
                    idle::note_use();
                }
                Some(_) => {
                    let before = argument.held_bytes();
                    argument.settle();
                    lost += before.saturating_sub(argument.held_bytes());
                }
                None => {}
            }
        }
        if lost >= MUCH && !is_followed {
            self.site.count_trip();
        }
        // The lifetime is forgotten, since `drop` takes the pointer away again.
        #[allow(clippy::unnecessary_cast, reason = "it changes the lifetime")]
        CURRENT.set(ptr::from_ref(self) as *const Call<[Argument<'static>]>);
    }

    /// The name of the function that may take its arguments.
    pub(super) fn callee(&self) -> &str {
        let path = self.function.get().unwrap_or(self.site.callee);
        path.rsplit_once("::").map_or(path, |(_, name)| name).trim_start_matches("r#")
    }

    /// The callee was not the one that rustc seemed to confirm, and may have seen old elements.
    #[cold]
    #[track_caller]
    pub(super) fn strayed(&self) {
        if self.arguments.iter().any(|it| it.held_bytes() > 0 || it.unfetched.get().is_some()) {
            let CallSite { at, callee, .. } = self.site;
            panic!(
                "offload: {at}: this call went to another `{callee}` than the `#[offload]` one, \
                 while its arrays were on a device: rename one of the two, or call it by its path"
            );
        }
    }
}

impl<Arguments: ?Sized> Drop for Call<Arguments> {
    #[inline]
    fn drop(&mut self) {
        if ptr::addr_eq(CURRENT.get(), self) {
            CURRENT.set(NONE);
        }
    }
}

/// Takes the current call, if it is followed.
///
/// # Safety
/// The result must be let go of before that call has returned.
#[inline]
pub(super) unsafe fn take_followed<'a>() -> Option<&'a Call<[Argument<'static>]>> {
    // SAFETY: a current call is live, since dropping it makes it no longer current.
    unsafe { CURRENT.replace(NONE).as_ref() }.filter(|call| call.is_followed.get())
}

/// A call that waits for one of its arguments.
pub struct Paused(*const Call<[Argument<'static>]>);

/// Comes before an argument that runs code.
#[inline]
pub fn pause_call() -> Paused {
    Paused(CURRENT.replace(NONE))
}

/// Returns that argument, whose code may have taken the other ones back to a device.
#[inline]
#[track_caller]
pub fn resume_call<T>(Paused(call): Paused, argument: T) -> T {
    // SAFETY: an expansion pauses only the call whose argument this is, which is still live.
    match unsafe { call.as_ref() } {
        Some(call) => call.arm(),
        None => CURRENT.set(NONE),
    }
    argument
}

/// Comes when the callee has returned.
#[inline]
#[track_caller]
pub fn end_call() {
    // SAFETY: the call is only used here, before it is dropped.
    if let Some(call) = unsafe { take_followed() } {
        call.strayed();
    }
}
