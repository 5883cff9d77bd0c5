//! `ViewMut`.

use super::View;
use crate::array::Array;
use crate::array::part::Part;
use crate::memory::{Access, Pattern};
use crate::place::Target;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::slice::{self, SliceIndex};

/// Elements borrowed for writing, wherever they are: part of an [`Array`], or a host slice.
///
/// ```
/// use offload::{Array, ViewMut, offload};
///
/// #[offload]
/// fn number(mut a: ViewMut<usize>) {
///     for i in 0..a.len() {
///         a[i] = i;
///     }
/// }
///
/// let (mut resident, mut host) = (Array::filled(4, 9), [9; 2]);
/// number(resident.view_mut(1..));
/// number(ViewMut::from(&mut host[..]));
/// assert_eq!((resident.into_vec(), host), (vec![9, 0, 1, 2], [0, 1]));
/// ```
pub struct ViewMut<'a, T> {
    part: Part<'a, T>,
    borrows: PhantomData<&'a mut [T]>,
}

// SAFETY: a view gives what `&mut [T]` or `&mut Array<T>` gives.
unsafe impl<T: Send> Send for ViewMut<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for ViewMut<'_, T> {}

impl<'a, T> ViewMut<'a, T> {
    /// # Safety
    /// Nothing else may use the elements, or any others of their storage, during `'a`.
    pub(crate) unsafe fn of(part: Part<'a, T>) -> Self {
        ViewMut { part, borrows: PhantomData }
    }

    pub(crate) fn target(&self) -> Target {
        self.part.target()
    }

    /// The number of elements. Nothing moves.
    ///
    /// ```
    /// assert_eq!(offload::Array::filled(7, 0u8).view_mut(2..).len(), 5);
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.part.elements.len()
    }

    /// Whether there are no elements. Nothing moves.
    ///
    /// ```
    /// assert!(offload::Array::filled(7, 0u8).view_mut(7..).is_empty());
    /// ```
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Sets every element to `value`. Nothing moves.
    ///
    /// ```
    /// let mut a = offload::Array::filled(3, 1);
    /// a.view_mut(..2).fill(0);
    /// assert_eq!(a[..], [0, 0, 1]);
    /// ```
    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        match self.part.storage {
            Some(storage) => storage.fill(self.part.bytes(storage), Pattern::of(&value)),
            None => self.deref_mut().fill(value),
        }
    }

    /// A range of this view, to read. Nothing moves.
    ///
    /// ```
    /// let mut a: offload::Array<u32> = (0..10).collect();
    /// assert_eq!(a.view_mut(5..).view(..2)[..], [5, 6]);
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn view(&self, range: impl SliceIndex<[T], Output = [T]>) -> View<'_, T> {
        View::of(self.part.narrow(range))
    }

    /// A range of this view, to write. With `..` it lends the view to a function.
    ///
    /// ```
    /// let mut a = offload::Array::filled(3, 1);
    /// let mut tail = a.view_mut(1..);
    /// tail.view_mut(1..).fill(5);
    /// assert_eq!(tail[..], [1, 5]);
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn view_mut(&mut self, range: impl SliceIndex<[T], Output = [T]>) -> ViewMut<'_, T> {
        // SAFETY: the new view borrows this one uniquely.
        unsafe { ViewMut::of(self.part.narrow(range)) }
    }
}

impl<'a, T> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(elements: &'a mut [T]) -> Self {
        // SAFETY: the slice is borrowed uniquely for `'a`.
        unsafe { ViewMut::of(Part { elements: elements.into(), storage: None }) }
    }
}

impl<'a, T> From<&'a mut Array<T>> for ViewMut<'a, T> {
    fn from(array: &'a mut Array<T>) -> Self {
        array.view_mut(..)
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = [T];

    #[inline]
    #[track_caller]
    fn deref(&self) -> &[T] {
        // SAFETY: the elements are current, and stay so while the view is borrowed.
        unsafe { self.part.all(Access::Read).as_ref() }
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the host has the only copy, and the view is borrowed uniquely.
        unsafe { self.part.all(Access::Write).as_mut() }
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for ViewMut<'_, T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: the result borrows the view.
        unsafe { self.part.index(index) }
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for ViewMut<'_, T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: the result borrows the view uniquely.
        unsafe { self.part.index_mut(index) }
    }
}

impl<'a, T> IntoIterator for &'a ViewMut<'_, T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut ViewMut<'_, T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: fmt::Debug> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&&**self).finish()
    }
}
