//! The types that a device can hold.

use crate::describe::shape::Shape;

use std::marker::PhantomData;

/// Plain data that a device can hold: an element of an array, a local, an argument.
///
/// `bool`, `char`, the integers, `f32`, `f64` and `Complex` are values, and so are tuples, fixed
/// arrays, `Option`s and `Result`s of values. [Derive it](macro@crate::Value) for a struct or an enum
/// of your own, and use it as a bound to offload a generic function.
///
/// ```
/// use offload::{Value, offload};
/// use std::ops::Mul;
///
/// #[offload]
/// fn scale<T: Value + Mul<Output = T>>(a: &mut [T], by: T) {
///     for x in a {
///         *x = *x * by;
///     }
/// }
///
/// let mut a = [1.0, 2.5];
/// scale(&mut a, 2.0);
/// assert_eq!(a, [2.0, 5.0]);
/// ```
///
/// A loop can also use a type that derives it and is not `Copy`. Such a type does not meet this bound.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an `offload::Value`",
    label = "not plain data, or not `Copy`",
    note = "derive `Clone`, `Copy` and `offload::Value` for a type of your own, and bound a type parameter by `offload::Value`",
    note = "the types of `glam` 0.30 and `half` 2 need the feature of that name in `offload-rs`"
)]
pub trait Value: Data + Copy {}

#[diagnostic::do_not_recommend]
impl<T: Data + Copy> Value for T {}

/// A value that need not be `Copy`.
///
/// # Safety
/// A device makes and overwrites the type in rustc's layout, so it must be numbers and enums alone.
#[diagnostic::on_unimplemented(
    message = "a device cannot hold a `{Self}`",
    label = "not plain data",
    note = "derive `offload::Value` for a type of your own, and bound a type parameter by it",
    note = "a struct that holds vectors or references needs no derive: remove it, and a loop takes the fields that it names",
    note = "the types of `glam` 0.30 and `half` 2 need the feature of that name in `offload-rs`"
)]
pub unsafe trait Data: Shape + Sized + Send + Sync + 'static {}

macro_rules! values {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        // SAFETY: its shape is plain data, in rustc's layout.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::describe::value::Data for $ty {}
    )*};
}
pub(crate) use values;

values! {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] i128; [] u128; [] f32; [] f64; [] char; [] (); [] std::cmp::Ordering;
    [T: Data, const N: usize] [T; N];
    [T: Data] Option<T>;
    [T: Data, E: Data] Result<T, E>;
    [T: Send + Sync + 'static] PhantomData<T>;
}

macro_rules! tuple_values {
    ($($index:tt $part:ident)*) => { values! { [$($part: Data),*] ($($part,)*); } };
}
crate::describe::shape::each_tuple!(tuple_values);
