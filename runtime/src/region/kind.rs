//! What a call needs to know of the type of an argument or of a parameter.

use crate::describe::pointer::Pointer;
use crate::describe::probe::{Probe, levels};
use crate::place::Target;
use crate::place::lent::Found;
use std::mem::needs_drop;

type Find = unsafe fn(*const u8) -> Found;

#[derive(Clone, Copy)]
pub struct Kind {
    /// If it leads to a slice or a grid: the pointers on the way, and how to follow them.
    pub(super) elements: Option<(usize, Find)>,
    /// Dropping it frees nothing, and what it leads to lies outside it.
    pub(super) only_refers: bool,
    /// It leads to elements that may be written through it.
    pub(super) is_unique: bool,
    /// No `Deref` of the user's stands between it and its arrays.
    pub(super) is_plain: bool,
}

impl Kind {
    const OTHER: Kind =
        Kind { elements: None, only_refers: false, is_unique: false, is_plain: true };

    #[inline(always)]
    fn of_elements<T: LeadsToElements>() -> Kind {
        // SAFETY: a kind's function is only called with the address of a live `T`.
        let find = |address: *const u8| unsafe { T::find(address.cast()) };
        Kind { elements: Some((T::POINTERS, find)), only_refers: !needs_drop::<T>(), ..Kind::OTHER }
    }
}

/// A slice or a grid, behind any standard pointers.
pub trait LeadsToElements {
    const POINTERS: usize;

    /// # Safety
    /// `this` must point to a live value.
    unsafe fn find(this: *const Self) -> Found;
}

impl<T> LeadsToElements for [T] {
    const POINTERS: usize = 0;

    unsafe fn find(this: *const Self) -> Found {
        Found { target: Target::slice(this), element_bytes: size_of::<T>() }
    }
}

impl<P: Pointer<Pointee: LeadsToElements>> LeadsToElements for P {
    const POINTERS: usize = P::Pointee::POINTERS + 1;

    unsafe fn find(this: *const Self) -> Found {
        // SAFETY: the caller promises a live value, which points to one.
        let (mut found, owner) = unsafe { (P::Pointee::find(P::pointee(this)), P::owner(this)) };
        if !owner.0.is_null() {
            found.target.storage = owner.0;
        }
        found
    }
}

#[cfg(feature = "ndarray")]
mod grids {
    use super::{Found, LeadsToElements};
    use crate::describe::grid::span;
    use ndarray::{ArrayBase, ArrayRef, Dim, Dimension, OwnedRepr, ViewRepr};

    type Axes<const N: usize> = Dim<[usize; N]>;

    macro_rules! grids {
        ($($ty:ty, $pointers:literal;)*) => {$(
            impl<T, const N: usize> LeadsToElements for $ty
            where
                Axes<N>: Dimension,
            {
                const POINTERS: usize = $pointers;

                unsafe fn find(this: *const Self) -> Found {
                    // SAFETY: the caller promises a live value.
                    let target = span::<T, Axes<N>>(unsafe { &*this });
                    Found { target, element_bytes: size_of::<T>() }
                }
            }
        )*};
    }

    grids! {
        ArrayBase<OwnedRepr<T>, Axes<N>, T>, 1;
        ArrayBase<ViewRepr<&T>, Axes<N>, T>, 1;
        ArrayBase<ViewRepr<&mut T>, Axes<N>, T>, 1;
        ArrayRef<T, Axes<N>>, 0;
    }
}

// `is_plain` says whether what the standard pointers lead to lacks a `Deref`.
levels! {
    WritesElements<T> for &&&Probe<&mut T> where [T: LeadsToElements + ?Sized] {
        fn __kind(_is_plain: bool) -> Kind { Kind { is_unique: true, ..Kind::of_elements::<&mut T>() } }
    }
    HasElements<T> for &&Probe<T> where [T: LeadsToElements] {
        fn __kind(_is_plain: bool) -> Kind { Kind::of_elements::<T>() }
    }
    RefersToAnother<T> for &Probe<T> where [T: Pointer] {
        fn __kind(is_plain: bool) -> Kind { Kind { only_refers: !needs_drop::<T>(), is_plain, ..Kind::OTHER } }
    }
    StandsAlone<T> for Probe<T> where [T: ?Sized] {
        fn __kind(is_plain: bool) -> Kind { Kind { is_plain, ..Kind::OTHER } }
    }
}
