//! Slots, which carry a type out of code that never runs.

use offload_compiler::scalar::Scalar;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Holds no value, only a type.
pub struct Slot<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Slot<T> {
    pub const NEW: Self = Slot(PhantomData);
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

/// Its field is a place of any type, sized or not.
pub struct Seen<T: ?Sized>(pub T);

/// Starts a shadow. What follows is type-checked, and neither borrow-checked nor compiled.
pub fn never() -> ! {
    unreachable!("a shadow never runs")
}

/// `see(slot, &x).0` is `x`, and gives the slot its type.
pub fn see<'a, T: ?Sized>(_: Slot<T>, _: &T) -> &'a mut Seen<T> {
    never()
}

/// `seen(slot).0` is a place of the slot's type.
pub fn seen<'a, T: ?Sized>(_: Slot<T>) -> &'a mut Seen<T> {
    never()
}

/// A value of whatever type is wanted.
pub fn any<T>() -> T {
    never()
}

/// A value of the slot's type.
pub fn any_in<T>(_: Slot<T>) -> T {
    never()
}

/// Gives the items of a routine's `impl Iterator` their type.
pub fn yields<T>(_: impl IntoIterator<Item = T>, _: Slot<T>) {}

/// The bits of a place that a closure captures. The closure keeps what they point to alive.
#[inline]
pub fn snapshot<T>(place: &T) -> MaybeUninit<T> {
    // SAFETY: the copy is never dropped, and `MaybeUninit` asserts nothing of it.
    unsafe { std::ptr::from_ref(place).cast::<MaybeUninit<T>>().read() }
}

/// The one value of a closure that captures nothing but slots.
pub(crate) fn conjured<F: Copy>() -> F {
    assert!(size_of::<F>() == 0, "the closure captures only slots");
    // SAFETY: a closure is inhabited, and one without size has no bits to get wrong. Only closures
    // that the macro wrote come here, and they guard no invariant by being hard to make.
    unsafe { std::mem::zeroed() }
}

/// As [`conjured`], or `None` if the closure captures a variable of the user's.
pub(crate) fn conjure<F: Copy>() -> Option<F> {
    if size_of::<F>() == 0 { Some(conjured()) } else { None }
}

/// Gives a slot the type of a place that no reference may be taken to.
pub fn see_raw<T: ?Sized>(_: Slot<T>, _: *const T) {}

#[inline(always)]
pub fn slot_of<T: ?Sized>(_: *const T) -> Slot<T> {
    Slot::NEW
}

/// The type, if it is a number or a `bool`.
#[inline(always)]
pub fn number<T: ?Sized>(_: Slot<T>) -> Option<Scalar> {
    macro_rules! numbers {
        ($($ty:ty => $scalar:ident),*) => {$(
            if typeid::of::<T>() == typeid::of::<$ty>() {
                return Some(Scalar::$scalar);
            }
        )*};
    }
    numbers!(
        f32 => F32, f64 => F64, usize => USIZE, isize => ISIZE, bool => Bool, u8 => U8, u16 => U16,
        u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64
    );
    None
}
