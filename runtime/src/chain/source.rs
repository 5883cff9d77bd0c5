//! Lets the host make one item of a chain over an [`Array`] without fetching the other elements.

use super::lazy::lazy_map;
use crate::Array;
use std::slice;

/// What a chain calls `iter` on.
pub struct Source<'a, S: ?Sized>(pub &'a S);

macro_rules! arrays {
    ($($array:ty),*) => {$(
        impl<T> Source<'_, $array> {
            /// Being inherent, this comes before [`AnySource::reader`].
            #[inline]
            pub fn reader(self) -> ByElement<T> {
                let array: &Array<T> = self.0;
                ByElement(array)
            }
        }
    )*};
}
arrays!(Array<T>, &Array<T>, &mut Array<T>);

/// A [`Source`] that is no array.
pub trait AnySource: Sized {
    /// Leaves the iterator as it is.
    #[inline]
    fn reader(self) -> AsWritten {
        AsWritten
    }
}

impl<S: ?Sized> AnySource for Source<'_, S> {}

pub struct AsWritten;

impl AsWritten {
    #[inline]
    pub fn wants_iter(&self) -> bool {
        true
    }

    /// # Safety
    /// This asks nothing. It is spelt like [`ByElement::items`].
    #[inline]
    pub unsafe fn items<I>(self, iter: Option<I>) -> I {
        iter.expect("it wants the iterator")
    }
}

pub struct ByElement<T>(*const Array<T>);

impl<T> ByElement<T> {
    #[inline]
    pub fn wants_iter(&self) -> bool {
        false
    }

    /// The argument is never made. It gives the items the lifetime that they have in the plain chain.
    ///
    /// # Safety
    /// The argument's type must be that of the same array's `iter()`, which borrows it for `'a`.
    #[inline]
    pub unsafe fn items<'a>(
        self,
        _: Option<slice::Iter<'a, T>>,
    ) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator {
        // SAFETY: the caller keeps the array live and borrowed for `'a`.
        let array: &'a Array<T> = unsafe { &*self.0 };
        lazy_map(0..array.len(), move |index| &array[index])
    }
}
