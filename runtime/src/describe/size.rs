//! Tells whether `a.len()` and its like, in host code, mean the standard method, which reads no element.
//!
//! A method of the user's wins if rustc's search meets it first. So a shadow makes the call again
//! with a decoy at the last point before the standard method, and only a call that gets that far
//! returns [`Unshadowed`]. Unlike some of [`super::decoy`], these decoys take `&mut self`, so they
//! leave a user's method unambiguous. But they would catch a `&mut` too early, so an outermost one is
//! tried apart from what lies behind it.

use super::decoy::Unshadowed;
use super::probe::{Probe, levels};
use super::slot::Slot;
use crate::{Array, View, ViewMut};
use std::borrow::Cow;
use std::cell::{Ref, RefMut};
use std::rc::Rc;
use std::sync::{Arc, MutexGuard, RwLockReadGuard, RwLockWriteGuard};

/// How the search for a method goes from a type to the standard one.
#[derive(Clone, Copy)]
pub enum Way {
    /// The type has it.
    Inherent,
    /// The type is what it takes.
    Direct,
    PastDecoy,
    Unknown,
}

impl Way {
    /// From a pointer to this. `near` is its way if it points to what has the method.
    const fn behind(self, near: Way) -> Way {
        match self {
            Way::Inherent => near,
            Way::PastDecoy => Way::PastDecoy,
            Way::Direct | Way::Unknown => Way::Unknown,
        }
    }

    /// `R` is what the call returns with a decoy on the way.
    #[inline]
    fn is_standard<R>(self) -> bool {
        match self {
            Way::Inherent | Way::Direct => true,
            Way::PastDecoy => typeid::of::<R>() == typeid::of::<Unshadowed>(),
            Way::Unknown => false,
        }
    }
}

/// The search for the method `M` reaches a standard one from here.
pub trait Leads<M> {
    const WAY: Way;
}

/// The standard method `M` is this type's own.
pub trait Has<M> {}

/// The last stop before what has the method `M`.
pub trait Last<M> {}

/// A module for each method, with its name as a type, and its two decoys.
macro_rules! methods {
    ($($method:ident)*) => {$(
        #[allow(clippy::wrong_self_convention)]
        pub mod $method {
            use super::{Last, Leads, Unshadowed};

            pub struct Name;

            pub trait Outer {
                fn $method(&mut self) -> Unshadowed {
                    Unshadowed
                }
            }
            impl<T: Leads<Name> + ?Sized> Outer for &mut T {}

            pub trait Inner {
                fn $method(&mut self) -> Unshadowed {
                    Unshadowed
                }
            }
            impl<T: Last<Name> + ?Sized> Inner for T {}
        }
    )*};
}
methods!(len is_empty capacity dim shape nrows ncols);

/// For each method, marks a type and says what its way is.
macro_rules! ways {
    (@type $marks:tt $generics:tt $ty:ty, $way:ident, [$($method:ident)*]) => {
        $(ways!(@method $marks $generics $ty, $way, $method);)*
    };
    (@method [$($mark:ident)?] [$($generics:tt)*] $ty:ty, $way:ident, $method:ident) => {
        ways!(@mark [$($generics)*] $ty, $method $($mark)?);
        impl<$($generics)*> Leads<$method::Name> for $ty {
            const WAY: Way = Way::$way;
        }
    };
    (@mark $generics:tt $ty:ty, $method:ident) => {};
    (@mark [$($generics:tt)*] $ty:ty, $method:ident $mark:ident) => {
        impl<$($generics)*> $mark<$method::Name> for $ty {}
    };
    ($($marks:tt $generics:tt $ty:ty, $way:ident, $methods:tt;)*) => {
        $(ways!(@type $marks $generics $ty, $way, $methods);)*
    };
}

ways! {
    [Has] [T] [T], Inherent, [len is_empty];
    [Has] [T] Vec<T>, Inherent, [len is_empty capacity];
    [Has] [T] Array<T>, Inherent, [len is_empty];
    [Has] [T] View<'_, T>, Inherent, [len is_empty];
    [Has] [T] ViewMut<'_, T>, Inherent, [len is_empty];
    [Last] [T, const N: usize] [T; N], PastDecoy, [len is_empty];
    [Last] [T: Clone] Cow<'_, [T]>, PastDecoy, [len is_empty];
}

#[cfg(feature = "ndarray")]
mod grids {
    use super::*;
    use ndarray::{ArrayBase, ArrayRef, Dimension, Ix2, RawData, RawRef};

    ways! {
        [Has] [T, S: RawData<Elem = T>, D: Dimension] ArrayBase<S, D, T>, Inherent,
            [len is_empty dim shape];
        [Has] [T, S: RawData<Elem = T>] ArrayBase<S, Ix2, T>, Inherent, [nrows ncols];
        [] [T, D: Dimension] ArrayRef<T, D>, PastDecoy, [len is_empty dim shape];
        [] [T] ArrayRef<T, Ix2>, PastDecoy, [nrows ncols];
        [Last] [T, D: Dimension] RawRef<T, D>, PastDecoy, [len is_empty dim shape];
        [Last] [T] RawRef<T, Ix2>, PastDecoy, [nrows ncols];
    }
}

impl<M, T: Leads<M> + ?Sized> Leads<M> for &T {
    const WAY: Way = T::WAY.behind(Way::Direct);
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<M, T: Has<M> + ?Sized> Last<M> for $pointer {}
        impl<M, T: Leads<M> + ?Sized> Leads<M> for $pointer {
            const WAY: Way = T::WAY.behind(Way::PastDecoy);
        }
    )*};
}
pointers!(Box<T>, Rc<T>, Arc<T>, Ref<'_, T>, RefMut<'_, T>, MutexGuard<'_, T>);
pointers!(RwLockReadGuard<'_, T>, RwLockWriteGuard<'_, T>);

pub type Question<M, T> = Probe<(M, Slot<T>)>;

#[inline]
pub fn ask<M, T: ?Sized>(_: M, _: Slot<T>) -> Question<M, T> {
    Probe(Slot::NEW)
}

// `__inner` is the receiver for the inner decoy, and `__is_standard_size` takes the results of both calls.
levels! {
    SizeBehindUnique<M, T> for &&Question<M, &mut T> where [T: Leads<M> + ?Sized] {
        fn __inner() -> Slot<T> { Slot::NEW }
        fn __is_standard_size<Outer, Inner>(_outer: Slot<Outer>, _inner: Slot<Inner>) -> bool {
            Way::PastDecoy.is_standard::<Outer>() && T::WAY.is_standard::<Inner>()
        }
    }
    SizeInReach<M, T> for &Question<M, T> where [T: Leads<M> + ?Sized] {
        fn __inner() -> Slot<T> { Slot::NEW }
        fn __is_standard_size<Outer, Inner>(_outer: Slot<Outer>, _inner: Slot<Inner>) -> bool {
            T::WAY.is_standard::<Inner>()
        }
    }
    SizeOutOfReach<M, T> for Question<M, T> where [T: ?Sized] {
        fn __inner() -> Slot<T> { Slot::NEW }
        fn __is_standard_size<Outer, Inner>(_outer: Slot<Outer>, _inner: Slot<Inner>) -> bool {
            false
        }
    }
}

/// Whether host code only asks for a size. `Call` is a closure that makes the call. It shows a
/// user's method that takes a collection by value, which comes after every decoy.
#[inline]
pub fn only_measures<Call>(is_standard: bool, _: Slot<Call>) -> bool {
    let borrows = size_of::<Call>() <= size_of::<&[u8]>() && !std::mem::needs_drop::<Call>();
    is_standard && borrows
}
