//! Keeps the addresses of the user's variables out of the launch, for the plain loop's sake.
//!
//! Once a variable's address has gone to unknown code, LLVM must assume that every store may change
//! it. It then loads a slice's pointer and length anew in each iteration, and vectorises nothing:
//! saxpy took eight times as long. So the launch gets a copy of each reference, `Vec` and scalar.
//! All of this is inlined and folded away, so the originals stay in registers. A debug build
//! folds nothing, and would spend most of a loop's compile time on the inlined code.

use crate::holding::Name;
use std::any::type_name;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;

type Words = [MaybeUninit<u64>; 3];

/// Where a copy lies. It is apart from the [`StandIn`], since its address does go to the launch.
pub struct Room([UnsafeCell<Words>; 2]);

/// A capture, and its copy if it has one.
pub struct StandIn<T> {
    place: *const T,
    copy: *mut T,
    is_scalar: bool,
}

impl Room {
    #[inline(always)]
    pub const fn empty() -> Room {
        Room([const { UnsafeCell::new([MaybeUninit::uninit(); 3]) }; 2])
    }
}

impl<T> StandIn<T> {
    /// `held` is the place's name in a region, which goes by some addresses: those of the fields of
    /// a struct that it may have on a device, and that of what a reference points to.
    ///
    /// # Safety
    /// `place` and `room` must stay live while this and its address are used.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn new(place: *const T, room: &Room, held: Option<Name>) -> StandIn<T> {
        let fits = size_of::<T>() <= size_of::<Words>() && align_of::<T>() <= align_of::<Words>();
        let is_scalar = is_scalar::<T>() && held.is_none_or(|name| name.fields.is_empty());
        if !fits || !(is_scalar || is_pointer::<T>()) {
            return StandIn { place, copy: place.cast_mut(), is_scalar };
        }
        let (first, second) = (room.0[0].get(), room.0[1].get());
        // SAFETY: the place is live, and the room fits it and any `Vec`. No copy is ever dropped.
        unsafe {
            if held.is_none() && points_to_vec::<T>() {
                let vec = place.cast::<*const MaybeUninit<Vec<u8>>>().read_unaligned();
                copy(vec, second.cast());
                first.cast::<*mut Words>().write(second);
            } else {
                copy(place, first.cast());
            }
        }
        StandIn { place, copy: first.cast(), is_scalar }
    }

    /// What the launch captures.
    #[inline(always)]
    pub fn address(&self) -> *const T {
        self.copy
    }

    /// After a launch: gives a scalar what a reduction or an atomic update made of its copy.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put_back(&self) {
        // SAFETY: both are live, and a scalar has no padding. One that has changed is one that the
        // plain loop would have written.
        unsafe {
            let bytes = |at: *const T| std::slice::from_raw_parts(at.cast::<u8>(), size_of::<T>());
            if self.is_scalar && bytes(self.copy) != bytes(self.place) {
                copy(self.copy, self.place.cast_mut());
            }
        }
    }

    /// After the plain loop: lets `OFFLOAD_CHECK` see what that made of a scalar.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn refresh(&self) {
        if self.is_scalar {
            // SAFETY: both are live.
            unsafe { copy(self.place, self.copy) };
        }
    }
}

/// # Safety
/// Both must be live. They need not be aligned, since a place may lie in a packed struct.
#[inline(always)]
unsafe fn copy<T>(from: *const T, to: *mut T) {
    // SAFETY: both are live for a `T`, and bytes need no alignment.
    unsafe { to.cast::<u8>().copy_from_nonoverlapping(from.cast(), size_of::<T>()) }
}

/// A loop only ever follows these. A trait would need the type before rustc has inferred it, and
/// a name that is not recognised costs only speed.
#[inline(always)]
fn is_pointer<T>() -> bool {
    let name = type_name::<T>();
    name.starts_with("&")
        || name.starts_with("alloc::vec::Vec<")
        || name.starts_with("alloc::boxed::Box<")
}

#[inline(always)]
fn points_to_vec<T>() -> bool {
    let name = type_name::<T>();
    name.starts_with("&alloc::vec::Vec<") || name.starts_with("&mut alloc::vec::Vec<")
}

#[inline(always)]
fn is_scalar<T>() -> bool {
    macro_rules! is_any {
        ($($ty:ty),*) => { $(typeid::of::<T>() == typeid::of::<$ty>())||* };
    }
    is_any!(usize, f32, f64, u32, i32, u64, i64, isize, bool, u8, i8, u16, i16)
}
