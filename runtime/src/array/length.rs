//! The methods that an `Array` shares with `Vec`. Each moves only the elements that it touches.

use super::Array;
use crate::array::ViewMut;
use crate::memory::Pattern;
use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::NonNull;

/// A run of equal elements this long is written where it is first needed.
const LONG_FILL: usize = 64 << 10;

/// Room for two views. Their type stays out of it, so that an `Array` is covariant.
pub(super) type Halves = [MaybeUninit<[usize; 3]>; 2];

impl<T> Array<T> {
    /// An array without elements.
    ///
    /// ```
    /// assert!(offload::Array::<f32>::new().is_empty());
    /// ```
    pub fn new() -> Self {
        Array::default()
    }

    /// An array without elements, which has room for `capacity` of them.
    ///
    /// ```
    /// assert!(offload::Array::<f32>::with_capacity(10).capacity() >= 10);
    /// ```
    pub fn with_capacity(capacity: usize) -> Self {
        Array::adopt(Vec::with_capacity(capacity), 0)
    }

    /// The elements that it can have without allocating on the host.
    ///
    /// ```
    /// assert!(offload::Array::filled(3, 0.5).capacity() >= 3);
    /// ```
    pub fn capacity(&self) -> usize {
        self.storage.capacity().checked_div(size_of::<T>()).unwrap_or(usize::MAX)
    }

    /// Makes room for at least `additional` more elements. Nothing moves.
    ///
    /// ```
    /// let mut a = offload::Array::filled(3, 0.5);
    /// a.reserve(10);
    /// assert!(a.capacity() >= 13);
    /// ```
    ///
    /// # Panics
    /// If that takes more than `isize::MAX` bytes.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        let room = self.storage.bytes().checked_div(size_of::<T>()).unwrap_or(usize::MAX);
        if room - self.len() < additional {
            self.grow(additional);
        }
    }

    /// It grows by a quarter, since a device makes room for all of it.
    #[cold]
    fn grow(&mut self, additional: usize) {
        let needed = self.len().checked_add(additional).expect("capacity overflow");
        let (ample, spare) = (needed.max(self.len() + self.len() / 4).max(16), self.capacity());
        let room = if needed <= spare { ample.min(spare) } else { ample };
        // SAFETY: the array is borrowed uniquely, and takes the new address.
        unsafe { self.storage.grow(Layout::array::<T>(room).expect("capacity overflow")) };
        self.set_len(self.len());
    }

    /// The storage must have room for `len`, and the caller writes any new elements.
    #[inline]
    pub(super) fn set_len(&mut self, len: usize) {
        let first = NonNull::new(self.storage.address().cast()).expect("an allocation is not null");
        self.elements = NonNull::slice_from_raw_parts(first, len);
    }

    #[inline]
    fn bytes(elements: Range<usize>) -> Range<usize> {
        elements.start * size_of::<T>()..elements.end * size_of::<T>()
    }

    /// Keeps the first `len` elements. Nothing moves.
    ///
    /// ```
    /// let mut a = offload::Array::from(vec![1, 2, 3]);
    /// a.truncate(1);
    /// assert_eq!(a[..], [1]);
    /// ```
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len() {
            self.storage.discard(&Self::bytes(len..self.len()));
            self.set_len(len);
        }
    }

    /// Removes every element. Nothing moves.
    ///
    /// ```
    /// let mut a = offload::Array::filled(3, 1);
    /// a.clear();
    /// assert!(a.is_empty());
    /// ```
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Borrows the elements before `mid` and the others, wherever they are. Each half is used as a
    /// `&mut [T]` is.
    ///
    /// ```
    /// let mut a = offload::Array::from(vec![1, 2, 3]);
    /// let (own, ghosts) = a.split_at_mut(2);
    /// ghosts[0] = own[0];
    /// assert_eq!(a[..], [1, 2, 1]);
    /// ```
    ///
    /// # Panics
    /// If `mid` is greater than the length.
    #[track_caller]
    pub fn split_at_mut<'a>(
        &'a mut self,
        mid: usize,
    ) -> (&'a mut ViewMut<'a, T>, &'a mut ViewMut<'a, T>) {
        const { assert!(size_of::<[ViewMut<T>; 2]>() == size_of::<Halves>()) };
        assert!(mid <= self.len(), "mid > len");
        self.storage.divide();
        let room = self.halves.get_or_insert_with(|| Box::new([MaybeUninit::uninit(); 2]));
        let (room, all) = (room.as_mut_ptr().cast::<[ViewMut<T>; 2]>(), self.part());
        // SAFETY: the room fits two views of three words, which are never dropped. It is borrowed
        // with the array, and the views share no element of a storage that has been divided.
        unsafe {
            room.write([ViewMut::of(all.narrow(..mid)), ViewMut::of(all.narrow(mid..))]);
            let [left, right] = &mut *room;
            (left, right)
        }
    }
}

impl<T: Copy> Array<T> {
    /// Adds an element at the end. It goes to a device with the next loop that needs it.
    ///
    /// ```
    /// let mut a = offload::Array::new();
    /// a.push(7);
    /// assert_eq!(a[..], [7]);
    /// ```
    #[inline]
    pub fn push(&mut self, value: T) {
        self.extend_from_slice(&[value]);
    }

    /// Adds these elements at the end.
    ///
    /// ```
    /// let mut a = offload::Array::filled(1, 0);
    /// a.extend_from_slice(&[1, 2]);
    /// assert_eq!(a[..], [0, 1, 2]);
    /// ```
    #[inline]
    pub fn extend_from_slice(&mut self, more: &[T]) {
        let len = self.len();
        self.reserve(more.len());
        self.storage.discard(&Self::bytes(len..len + more.len()));
        // SAFETY: there is room, which only the host has, and `more` cannot borrow the array.
        unsafe {
            self.elements
                .cast::<T>()
                .add(len)
                .as_ptr()
                .copy_from_nonoverlapping(more.as_ptr(), more.len())
        };
        self.set_len(len + more.len());
    }

    /// Adds the elements of `other` at the end, and leaves it empty.
    ///
    /// ```
    /// let (mut a, mut b) = (offload::Array::filled(1, 0), offload::Array::filled(1, 1));
    /// a.append(&mut b);
    /// assert_eq!((&a[..], b.len()), (&[0, 1][..], 0));
    /// ```
    pub fn append(&mut self, other: &mut Array<T>) {
        if self.is_empty() {
            std::mem::swap(self, other);
        } else {
            self.extend_from_slice(other);
            other.clear();
        }
    }

    /// Cuts the array short, or adds copies of `value`, so that it has `len` elements.
    ///
    /// ```
    /// let mut a = offload::Array::filled(1, 0);
    /// a.resize(3, 5);
    /// assert_eq!(a[..], [0, 5, 5]);
    /// ```
    pub fn resize(&mut self, len: usize, value: T) {
        let Some(more) = len.checked_sub(self.len()) else { return self.truncate(len) };
        self.reserve(more);
        let added = Self::bytes(self.len()..len);
        if added.len() < LONG_FILL && size_of::<T>() > 0 {
            return self.extend_from_slice(&vec![value; more]);
        }
        self.storage.fill(added, Pattern::of(&value));
        self.set_len(len);
    }

    /// Removes the last element, and fetches only that.
    ///
    /// ```
    /// let mut a = offload::Array::filled(1, 4);
    /// assert_eq!((a.pop(), a.pop()), (Some(4), None));
    /// ```
    #[inline]
    #[track_caller]
    pub fn pop(&mut self) -> Option<T> {
        let last = self.len().checked_sub(1)?;
        let value = self[last];
        self.truncate(last);
        Some(value)
    }

    /// Removes an element, and puts the last one in its place. It fetches those two.
    ///
    /// ```
    /// let mut a = offload::Array::from(vec![1, 2, 3]);
    /// assert_eq!((a.swap_remove(0), &a[..]), (1, &[3, 2][..]));
    /// ```
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> T {
        let len = self.len();
        assert!(index < len, "swap_remove index (is {index}) should be < len (is {len})");
        let last = self[len - 1];
        let value = std::mem::replace(&mut self[index], last);
        self.truncate(len - 1);
        value
    }
}

impl<T: Copy> Extend<T> for Array<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, more: I) {
        let more = more.into_iter();
        self.reserve(more.size_hint().0);
        more.for_each(|value| self.push(value));
    }
}

impl<'a, T: Copy> Extend<&'a T> for Array<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, more: I) {
        self.extend(more.into_iter().copied());
    }
}
