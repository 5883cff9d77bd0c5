//! `View`.

use crate::array::Array;
use crate::array::part::Part;
use crate::memory::Access;
use crate::place::Target;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Index};
use std::slice::{self, SliceIndex};

/// Borrowed elements, wherever they are: part of an [`Array`], or a host slice.
///
/// A `&[T]` is host memory, so passing an `Array` as one fetches it. A function that takes a
/// `View` serves both, and leaves an `Array` on the device.
///
/// ```
/// use offload::{Array, View, offload};
///
/// #[offload(reduction(+: sum))]
/// fn total(a: View<u32>) -> u32 {
///     let mut sum = 0;
///     for i in 0..a.len() {
///         sum += a[i];
///     }
///     sum
/// }
///
/// assert_eq!(total(Array::filled(100, 2).view(..10)), 20);
/// assert_eq!(total(View::from(&[1, 2, 3][..])), 6);
/// ```
pub struct View<'a, T> {
    part: Part<'a, T>,
    borrows: PhantomData<&'a [T]>,
}

// SAFETY: a view gives what `&[T]` or `&Array<T>` gives.
unsafe impl<T: Sync> Send for View<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for View<'_, T> {}

impl<'a, T> View<'a, T> {
    pub(crate) fn of(part: Part<'a, T>) -> Self {
        View { part, borrows: PhantomData }
    }

    pub(crate) fn target(&self) -> Target {
        self.part.target()
    }

    /// The number of elements. Nothing moves.
    ///
    /// ```
    /// assert_eq!(offload::Array::filled(7, 0u8).view(2..).len(), 5);
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.part.elements.len()
    }

    /// Whether there are no elements. Nothing moves.
    ///
    /// ```
    /// assert!(offload::Array::filled(7, 0u8).view(7..).is_empty());
    /// ```
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A range of this view. Nothing moves.
    ///
    /// ```
    /// let a: offload::Array<u32> = (0..10).collect();
    /// assert_eq!(a.view(5..).view(..2)[..], [5, 6]);
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn view(&self, range: impl SliceIndex<[T], Output = [T]>) -> View<'a, T> {
        View::of(self.part.narrow(range))
    }

    #[inline]
    #[track_caller]
    fn fetched(self) -> &'a [T] {
        // SAFETY: the elements are current, and are borrowed for `'a`.
        unsafe { self.part.all(Access::Read).as_ref() }
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<'a, T> From<&'a [T]> for View<'a, T> {
    fn from(elements: &'a [T]) -> Self {
        View::of(Part { elements: elements.into(), storage: None })
    }
}

impl<'a, T> From<&'a Array<T>> for View<'a, T> {
    fn from(array: &'a Array<T>) -> Self {
        array.view(..)
    }
}

impl<T> Deref for View<'_, T> {
    type Target = [T];

    #[inline]
    #[track_caller]
    fn deref(&self) -> &[T] {
        self.fetched()
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for View<'_, T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: the result borrows the view.
        unsafe { self.part.index(index) }
    }
}

impl<'a, T> IntoIterator for View<'a, T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.fetched().iter()
    }
}

impl<'a, T> IntoIterator for &View<'a, T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.fetched().iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("View").field(&self.fetched()).finish()
    }
}
