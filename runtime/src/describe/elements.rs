//! Lets the plain loop index an `Array` or a view as a slice, and anything else as itself.

use super::probe::Probe;
use crate::describe::value::Data;
use crate::{Array, View, ViewMut};

/// An `Array` or a view, behind any references.
pub trait Elements {
    type Element;

    fn elements(&self) -> &[Self::Element];
}

macro_rules! elements {
    ($($ty:ty),*; $($reference:ty),*) => {
        $(impl<T: Data> Elements for $ty {
            type Element = T;

            fn elements(&self) -> &[T] {
                self
            }
        })*
        $(impl<T: Elements> Elements for $reference {
            type Element = T::Element;

            fn elements(&self) -> &[T::Element] {
                T::elements(self)
            }
        })*
    };
}
elements!(Array<T>, View<'_, T>, ViewMut<'_, T>; &T, &mut T);

pub trait AsSlice<T: Elements> {
    #[inline]
    fn __elements<'a>(&self, place: &'a T) -> &'a [T::Element] {
        place.elements()
    }
}
impl<T: Elements> AsSlice<T> for &Probe<T> {}

pub trait AsSliceMut<T: Elements + std::ops::DerefMut<Target = [T::Element]>> {
    #[inline]
    fn __elements_mut<'a>(&self, place: &'a mut T) -> &'a mut [T::Element] {
        place
    }
}
impl<T: Elements + std::ops::DerefMut<Target = [T::Element]>> AsSliceMut<T> for &Probe<T> {}

pub trait AsItself<T: ?Sized> {
    #[inline(always)]
    fn __elements<'a>(&self, place: &'a T) -> &'a T {
        place
    }

    #[inline(always)]
    fn __elements_mut<'a>(&self, place: &'a mut T) -> &'a mut T {
        place
    }
}
impl<T: ?Sized> AsItself<T> for Probe<T> {}

/// Borrows a variable, or what it refers to, whichever a method call would.
pub trait Reborrow {
    #[inline(always)]
    fn __reborrow(&mut self) -> &mut Self {
        self
    }
}
impl<T: ?Sized> Reborrow for T {}
