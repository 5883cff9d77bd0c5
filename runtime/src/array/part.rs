//! The host's access to a run of elements that may be stale. `Array` and its views share it.

use crate::holding::Span;
use crate::memory::{Access, Storage};
use crate::place::Target;
use crate::place::lent;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice::SliceIndex;

/// Elements that live for `'a`: those of a host slice, or some of those of `storage`.
///
/// What its methods return may be read for as long as nothing writes the elements, and written if
/// the access was [`Access::Write`] and the caller has them to itself.
pub(crate) struct Part<'a, T> {
    pub elements: NonNull<[T]>,
    pub storage: Option<&'a Storage>,
}

impl<T> Clone for Part<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Part<'_, T> {}

impl<'a, T> Part<'a, T> {
    pub fn target(self) -> Target {
        let storage = self.storage.map_or(ptr::null(), ptr::from_ref);
        Target { storage, ..Target::slice(self.elements.as_ptr()) }
    }

    /// The storage, unless the host may do `access` to all of it as it is.
    #[inline]
    fn behind(self, access: Access) -> Option<&'a Storage> {
        self.storage.filter(|storage| !storage.allows(access))
    }

    /// Where the elements lie in their storage.
    pub fn bytes(self, storage: &Storage) -> Range<usize> {
        let start = self.elements.addr().get() - storage.address().addr();
        start..start + self.elements.len() * size_of::<T>()
    }

    /// All the elements.
    #[inline]
    #[track_caller]
    pub fn all(self, access: Access) -> NonNull<[T]> {
        if let Some(storage) = self.behind(access) {
            self.lend(storage, access);
        }
        self.elements
    }

    #[cold]
    #[track_caller]
    fn lend(self, storage: &Storage, access: Access) {
        if !lent::is_lending(storage, access) {
            storage.lend(self.bytes(storage), access);
        }
    }

    fn at(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.elements.len());
        // SAFETY: the range lies within the elements.
        let first = unsafe { self.elements.cast::<T>().add(range.start) };
        Part { elements: NonNull::slice_from_raw_parts(first, range.len()), ..self }
    }

    /// Some of the elements. Nothing moves.
    #[track_caller]
    pub fn narrow(self, range: impl SliceIndex<[T], Output = [T]>) -> Self {
        if let Some(span) = Span::of(&range, self.elements.len()) {
            return self.at(span.range());
        }
        // SAFETY: the elements are current, and the caller has borrowed them.
        let all = unsafe { self.all(Access::Read).as_ref() };
        let chosen = &all[range];
        let start = (chosen.as_ptr().addr() - all.as_ptr().addr()) / size_of::<T>().max(1);
        self.at(start..start + chosen.len())
    }

    /// # Safety
    /// Nothing may write the elements during `'b`.
    #[inline]
    #[track_caller]
    pub unsafe fn index<'b, I: SliceIndex<[T]>>(self, index: I) -> &'b I::Output
    where
        T: 'b,
    {
        if let Some(storage) = self.behind(Access::Read) {
            // SAFETY: it makes these elements current, and the caller has borrowed them.
            return unsafe { &*Part::reach(self.elements, storage, index, Access::Read) };
        }
        // SAFETY: all the elements are current.
        unsafe { &self.elements.as_ref()[index] }
    }

    /// # Safety
    /// Nothing else may use the elements during `'b`.
    #[inline]
    #[track_caller]
    pub unsafe fn index_mut<'b, I: SliceIndex<[T]>>(mut self, index: I) -> &'b mut I::Output
    where
        T: 'b,
    {
        if let Some(storage) = self.behind(Access::Write) {
            // SAFETY: it takes these elements from the devices, and the caller has them to itself.
            return unsafe { &mut *Part::reach(self.elements, storage, index, Access::Write) };
        }
        // SAFETY: all the elements are current, and no device has them.
        unsafe { &mut self.elements.as_mut()[index] }
    }

    /// Prepares what `index` selects, and points to it without a reference to the rest, which
    /// another thread may be fetching. If it cannot tell what that is, it prepares everything.
    /// Its arguments go in registers, so a loop that never comes here stores none of them.
    ///
    /// # Safety
    /// The caller must have borrowed the elements for this access.
    #[cold]
    #[inline(never)]
    #[track_caller]
    unsafe fn reach<I: SliceIndex<[T]>>(
        elements: NonNull<[T]>,
        storage: &Storage,
        index: I,
        access: Access,
    ) -> *mut I::Output {
        let whole = Part { elements, storage: Some(storage) };
        let Some(span) = Span::of(&index, elements.len()) else {
            let mut all = whole.all(access);
            // SAFETY: all the elements are now prepared for the access that the caller may make.
            return unsafe {
                match access {
                    Access::Read => ptr::from_ref(&all.as_ref()[index]).cast_mut(),
                    Access::Write => &raw mut all.as_mut()[index],
                }
            };
        };
        let chosen = whole.at(span.range());
        if !lent::is_lending(storage, access) {
            storage.index(chosen.bytes(storage), access);
        }
        // SAFETY: the output of a `usize` is `T`, and that of a range is `[T]`.
        unsafe {
            match span {
                Span::One(_) => std::mem::transmute_copy(&chosen.elements.cast::<T>().as_ptr()),
                Span::Many(_) => std::mem::transmute_copy(&chosen.elements.as_ptr()),
            }
        }
    }
}
