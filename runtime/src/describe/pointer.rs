//! The types that only lead to another.

use super::probe::Probe;
use crate::describe::value::Data;
use crate::memory::Storage;
use crate::{Array, View, ViewMut};
use std::borrow::Cow;
use std::cell::{Ref, RefMut};
use std::ptr;
use std::rc::Rc;
use std::sync::{Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard};

/// A type whose `Deref` and `DerefMut` lead to the same place, and have no other effect.
pub trait Pointer: Sized {
    type Pointee: ?Sized;

    /// # Safety
    /// `this` must point to a live value.
    unsafe fn pointee(this: *const Self) -> *const Self::Pointee;

    /// # Safety
    /// As for `pointee`.
    unsafe fn owner(_this: *const Self) -> Owner {
        Owner(ptr::null())
    }
}

/// The `Array` whose elements a pointer leads to, or null.
pub struct Owner(pub(crate) *const Storage);

macro_rules! pointers {
    ($($ty:ty => $pointee:ty, |$this:ident| $follow:expr;)*) => {$(
        impl<T: ?Sized> Pointer for $ty {
            type Pointee = $pointee;

            unsafe fn pointee($this: *const Self) -> *const $pointee {
                // SAFETY: the caller promises a live value.
                unsafe { $follow }
            }
        }
    )*};
}

pointers! {
    &T => T, |this| this.cast::<*const T>().read();
    &mut T => T, |this| this.cast::<*const T>().read();
    Box<T> => T, |this| &raw const **this;
    Rc<T> => T, |this| Rc::as_ptr(&*this);
    Arc<T> => T, |this| Arc::as_ptr(&*this);
    Ref<'_, T> => T, |this| ptr::from_ref::<T>(&*this);
    RefMut<'_, T> => T, |this| ptr::from_ref::<T>(&*this);
    MutexGuard<'_, T> => T, |this| ptr::from_ref::<T>(&*this);
    RwLockReadGuard<'_, T> => T, |this| ptr::from_ref::<T>(&*this);
    RwLockWriteGuard<'_, T> => T, |this| ptr::from_ref::<T>(&*this);
}

impl<T> Pointer for Vec<T> {
    type Pointee = [T];

    unsafe fn pointee(this: *const Self) -> *const [T] {
        // SAFETY: the caller promises a live vector.
        let vector = unsafe { &*this };
        ptr::slice_from_raw_parts(vector.as_ptr(), vector.len())
    }
}

impl<T: Clone> Pointer for Cow<'_, [T]> {
    type Pointee = [T];

    unsafe fn pointee(this: *const Self) -> *const [T] {
        // SAFETY: the caller promises a live value.
        ptr::from_ref::<[T]>(unsafe { &*this })
    }
}

macro_rules! resident_pointers {
    ($($ty:ty),*) => {$(
        impl<T: Data> Pointer for $ty {
            type Pointee = [T];

            unsafe fn pointee(this: *const Self) -> *const [T] {
                // SAFETY: the caller promises a live value.
                let target = unsafe { &*this }.target();
                ptr::slice_from_raw_parts(target.address.cast(), target.len)
            }

            unsafe fn owner(this: *const Self) -> Owner {
                // SAFETY: the caller promises a live value.
                Owner(unsafe { &*this }.target().storage)
            }
        }

        impl<T: Data> OnDevice for $ty {}
    )*};
}
resident_pointers!(Array<T>, View<'_, T>, ViewMut<'_, T>);

/// What `present` accepts outside a region.
#[diagnostic::on_unimplemented(
    message = "`present` needs data that stays on the device, and `{Self}` does not",
    label = "no enclosing region holds this",
    note = "make it an `offload::Array` or a view, put the loop in an `#[offload(data)]` region, or write `copy` instead"
)]
pub trait OnDevice {}

#[diagnostic::do_not_recommend]
impl<T: OnDevice> OnDevice for &T {}
#[diagnostic::do_not_recommend]
impl<T: OnDevice> OnDevice for &mut T {}
#[diagnostic::do_not_recommend]
impl<T: OnDevice, const N: usize> OnDevice for [T; N] {}

pub fn present<T: OnDevice + ?Sized>(_: Probe<T>) {}
