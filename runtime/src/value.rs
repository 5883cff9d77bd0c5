//! The types that a device can hold.

use crate::describe::shape::Shape;
use num_complex::Complex;
use std::marker::PhantomData;

/// Plain data that a device can hold: an element of an array, a local, an argument.
///
/// `bool`, the integers to 64 bits, `f32`, `f64` and `Complex` are values, and so are tuples and
/// fixed arrays of values. [Derive it](macro@crate::Value) for a `Copy` struct or a fieldless enum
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
/// # Safety
/// A device reads and writes the type in rustc's layout, so only the derive may implement this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an element or a value in an offloaded loop",
    label = "a device cannot hold this",
    note = "put `#[derive(offload::Value)]` on a `Copy` struct or a fieldless enum, and give a type parameter the bound `offload::Value`",
    note = "a device cannot follow the pointers in `Vec<Vec<T>>`: keep the rows in one flat `Vec<T>`, and index it as `a[row * width + column]`"
)]
pub unsafe trait Value: Shape + Copy + Send + Sync + 'static {}

macro_rules! values {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        // SAFETY: its shape is plain data, in rustc's layout.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Value for $ty {}
    )*};
}

values! {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] f32; [] f64; [] (); [] std::cmp::Ordering;
    [T: Value] Complex<T>;
    [T: Value, const N: usize] [T; N];
    [T: Send + Sync + 'static] PhantomData<T>;
}

macro_rules! tuple_values {
    ($($index:tt $part:ident)*) => { values! { [$($part: Value),*] ($($part,)*); } };
}
crate::describe::shape::each_tuple!(tuple_values);
