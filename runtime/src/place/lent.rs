//! The arguments of the call that this thread is about to make.

use super::Target;
use crate::holding::{Indexing, Name, Window};
use crate::memory::{Access, Host, Storage};
use crate::report::Location;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicU32;

thread_local! {
    pub(crate) static CURRENT: Cell<*const Call<[Argument<'static>]>> =
        const { Cell::new(NONE) };
}

pub(crate) const NONE: *const Call<[Argument]> = ptr::null::<Call<[Argument; 0]>>();

/// One call in the user's source.
pub struct CallSite {
    pub(crate) at: Location,
    pub(crate) callee: &'static str,
    pub(crate) trips: AtomicU32,
}

/// How an argument is made from its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// `a`, `&mut *a`, or a method's receiver.
    Itself,
    /// `&a`.
    Shared,
    /// `&mut a`, through which the callee may replace `a`.
    Unique,
    /// `&a[lo..hi]` or `a.as_slice()`.
    Range,
    /// `a.view_mut()` and its like.
    Grid,
}

pub struct Argument<'a> {
    /// Among the callee's parameters.
    pub(crate) position: usize,
    pub(crate) name: Name<'a>,
    pub(crate) passing: Passing,
    pub(crate) elements: Option<Found>,
    /// The argument is made without running any of the user's code.
    pub(crate) is_plain: bool,
    /// Its `Array` has become a slice for this use, and nothing has been fetched.
    pub(crate) unfetched: Cell<Option<Access>>,
}

pub struct Call<Arguments: ?Sized> {
    pub(crate) site: &'static CallSite,
    pub(crate) is_followed: Cell<bool>,
    /// The path of the function that it is followed to, unless it calls a method.
    pub(crate) function: Cell<Option<&'static str>>,
    pub(crate) arguments: Arguments,
}

/// Where the elements of a value are.
pub struct Found {
    pub(crate) target: Target,
    pub(crate) element_bytes: usize,
}

impl Found {
    /// The `Array` whose elements these are, or null.
    pub(crate) fn storage(&self) -> *const Storage {
        self.target.storage
    }

    pub(crate) fn is_grid(&self) -> bool {
        self.target.grid.is_some()
    }

    /// # Safety
    /// As for a [`Host`].
    pub(crate) unsafe fn window(&self) -> Window {
        let Target { address, len, ref grid, .. } = self.target;
        // SAFETY: the target spans these elements, and the caller vouches for their use.
        let host =
            unsafe { Host::spanning(address, len * self.element_bytes, len, grid.as_deref()) };
        Window {
            host,
            indexing: if self.is_grid() { Indexing::Other } else { Indexing::Slice(len) },
        }
    }
}

impl Argument<'_> {
    /// The `Array` that it is made from.
    #[inline]
    pub(crate) fn array(&self) -> Option<&Storage> {
        // SAFETY: the array is borrowed for the call.
        unsafe { self.elements.as_ref()?.storage().as_ref() }
    }
}

/// Whether an `Array` is becoming a slice for a followed call, so that nothing need be fetched.
pub(crate) fn is_lending(storage: &Storage, access: Access) -> bool {
    // SAFETY: a current call is live.
    let Some(call) = unsafe { CURRENT.get().as_ref() }.filter(|call| call.is_followed.get()) else {
        return false;
    };
    let is_it = |it: &&Argument| it.is_plain && it.array().is_some_and(|it| ptr::eq(it, storage));
    call.arguments.iter().filter(is_it).map(|it| it.unfetched.set(Some(access))).count() > 0
}
