//! `Array`: an owned vector that stays on the device between loops.

mod length;
#[cfg(feature = "rayon")]
mod parallel;
pub(crate) mod part;
mod view;

pub use view::{View, ViewMut};

use crate::memory::{Access, Pattern, Storage};
use crate::place::Target;
use part::Part;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::ptr::NonNull;
use std::slice::{self, SliceIndex};
use std::sync::Arc;
use std::{alloc::Layout, fmt};

/// An owned vector that knows where its current elements are.
///
/// Offloaded loops use the copy on the device, and leave their results there. Host code uses an
/// `Array` as a slice, which fetches what is stale: only that range for `a[i]` and `a[lo..hi]`,
/// and everything for the other methods of slices.
///
/// ```
/// use offload::{Array, offload};
///
/// #[offload]
/// fn double(a: &mut Array<u32>) {
///     for i in 0..a.len() {
///         a[i] *= 2;
///     }
/// }
///
/// let mut a: Array<u32> = (0..1000).collect();
/// double(&mut a);
/// double(&mut a); // nothing moves between the two
/// assert_eq!(a[10..12], [40, 44]); // two elements come back
/// ```
///
/// # Panics
/// A use of its elements panics if their only current copy was on a device that has failed.
pub struct Array<T> {
    /// Unless there are none, they are `Copy`: every constructor demands it.
    elements: NonNull<[T]>,
    storage: Arc<Storage>,
    /// Room for what `split_at_mut` lends.
    halves: Option<Box<length::Halves>>,
    owns: PhantomData<T>,
}

// SAFETY: an array owns its elements as a `Vec` does, and `Storage` locks what it shares.
unsafe impl<T: Send> Send for Array<T> {}
// SAFETY: through `&Array`, only stale elements are written, under the lock, and nothing refers to
// those.
unsafe impl<T: Sync> Sync for Array<T> {}

impl<T> Array<T> {
    /// An array of `len` copies of `value`. They are written where they are first needed.
    ///
    /// ```
    /// let a = offload::Array::filled(3, 0.5);
    /// assert_eq!(a[..], [0.5; 3]);
    /// ```
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Copy,
    {
        let mut array = Array::adopt(Vec::with_capacity(len), len);
        array.fill(value);
        array
    }

    /// Takes over the allocation of `vector`. The caller writes what it lacks of `len` elements.
    fn adopt(vector: Vec<T>, len: usize) -> Self {
        let mut vector = ManuallyDrop::new(vector);
        let layout = Layout::array::<T>(vector.capacity()).expect("a vector has this layout");
        let first = NonNull::new(vector.as_mut_ptr()).expect("a vector's pointer is not null");
        // SAFETY: the allocation has this layout, has room for `len`, and has no other owner now.
        let storage =
            unsafe { Storage::owned(first.as_ptr().cast(), len * size_of::<T>(), layout) };
        Array {
            elements: NonNull::slice_from_raw_parts(first, len),
            storage,
            halves: None,
            owns: PhantomData,
        }
    }

    /// Room for elements that a loop is about to write.
    ///
    /// # Safety
    /// Every element must be written before anything reads it as a `T`.
    pub(crate) unsafe fn unwritten(len: usize) -> Self {
        Array::adopt(Vec::with_capacity(len), len)
    }

    #[inline]
    pub(crate) fn part(&self) -> Part<'_, T> {
        Part { elements: self.elements, storage: Some(&self.storage) }
    }

    #[cfg(feature = "interop")]
    pub(crate) fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    pub(crate) fn target(&self) -> Target {
        self.part().target()
    }

    /// The number of elements. Nothing moves.
    ///
    /// ```
    /// assert_eq!(offload::Array::filled(7, 0u8).len(), 7);
    /// ```
    #[inline]
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements. Nothing moves.
    ///
    /// ```
    /// assert!(offload::Array::<f32>::default().is_empty());
    /// ```
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Sets every element to `value`. Nothing moves.
    ///
    /// ```
    /// let mut a = offload::Array::from(vec![1, 2]);
    /// a.fill(9);
    /// assert_eq!(a[..], [9, 9]);
    /// ```
    pub fn fill(&mut self, value: T) {
        self.storage.fill(0..self.len() * size_of::<T>(), Pattern::of(&value));
    }

    /// Borrows a range of the elements, wherever they are.
    ///
    /// ```
    /// let a: offload::Array<u32> = (0..10).collect();
    /// assert_eq!(a.view(8..)[..], [8, 9]);
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn view(&self, range: impl SliceIndex<[T], Output = [T]>) -> View<'_, T> {
        View::of(self.part().narrow(range))
    }

    /// Borrows a range of the elements to write them, wherever they are.
    ///
    /// ```
    /// let mut a = offload::Array::filled(3, 1);
    /// a.view_mut(1..).fill(0);
    /// assert_eq!(a[..], [1, 0, 0]);
    /// ```
    ///
    /// # Panics
    /// If the range is out of bounds.
    #[track_caller]
    pub fn view_mut(&mut self, range: impl SliceIndex<[T], Output = [T]>) -> ViewMut<'_, T> {
        // SAFETY: the view borrows the array uniquely.
        unsafe { ViewMut::of(self.part().narrow(range)) }
    }

    /// Fetches the elements, and frees their copies on devices.
    ///
    /// ```
    /// assert_eq!(offload::Array::filled(2, 7).into_vec(), vec![7, 7]);
    /// ```
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        let layout = self.storage.disown();
        let capacity = layout.size().checked_div(size_of::<T>()).unwrap_or(self.len());
        // SAFETY: these are the parts that `adopt` took, and every element is current.
        unsafe { Vec::from_raw_parts(self.elements.as_ptr().cast(), self.len(), capacity) }
    }
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Array::adopt(Vec::new(), 0)
    }
}

impl<T: Copy> From<Vec<T>> for Array<T> {
    fn from(elements: Vec<T>) -> Self {
        let len = elements.len();
        Array::adopt(elements, len)
    }
}

impl<T> From<Array<T>> for Vec<T> {
    fn from(array: Array<T>) -> Self {
        array.into_vec()
    }
}

impl<T: Copy> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Array::from(Vec::from_iter(elements))
    }
}

/// Elements that are on a device are copied there.
impl<T> Clone for Array<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        let room = self.storage.bytes().checked_div(size_of::<T>()).unwrap_or(self.len());
        let mut twin = Array::adopt(Vec::with_capacity(room), room);
        twin.storage.copy_from(&self.storage);
        twin.set_len(self.len());
        twin
    }

    #[track_caller]
    fn clone_from(&mut self, source: &Self) {
        if self.storage.bytes() == source.storage.bytes() {
            self.storage.copy_from(&source.storage);
            self.set_len(source.len());
        } else {
            *self = source.clone();
        }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline]
    #[track_caller]
    fn deref(&self) -> &[T] {
        // SAFETY: the elements are current, and stay so while the array is borrowed.
        unsafe { self.part().all(Access::Read).as_ref() }
    }
}

impl<T> DerefMut for Array<T> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the host has the only copy, and the array is borrowed uniquely.
        unsafe { self.part().all(Access::Write).as_mut() }
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for Array<T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: the result borrows the array.
        unsafe { self.part().index(index) }
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for Array<T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: the result borrows the array uniquely.
        unsafe { self.part().index_mut(index) }
    }
}

impl<T> AsRef<[T]> for Array<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> AsMut<[T]> for Array<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

impl<'a, T> IntoIterator for &'a Array<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &'a mut Array<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: PartialEq> PartialEq for Array<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && **self == **other
    }
}

impl<T: Eq> Eq for Array<T> {}

impl<T: fmt::Debug> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Array").field(&&**self).finish()
    }
}
