//! The standard traits whose methods a device runs, and how a call is confirmed to lead to one.

use super::call::Builtin;
use super::method::Number;
use super::search::Taking;
use super::slot::{Slot, never};
use std::marker::PhantomData;

/// How a method stands to the standard traits that have one of its name and meaning, the [`rivals`].
pub trait Rivalry {
    type Value<V, No>;
    type Pointer<P: ?Sized, No>: ?Sized;
    /// Where a rival applies, given the call's receiver, the method's, and the stop by value.
    type Rival<T: ?Sized, R, V, No>: ?Sized;
}

/// It has no rival.
pub struct Alone;
/// It is in the prelude, and pointers hand it on.
pub struct Forwarded;
/// It is a rival's, which the user's code may not have in scope. The call must lead to that trait if
/// `T` is [`Concrete`].
pub struct Imported<T: ?Sized = ()>(PhantomData<T>);
/// It is in the prelude for every receiver that it may take, so nothing can hide it.
pub type Unhidden = Imported<bool>;
/// It borrows, and a rival takes `self` if `T` is [`Rivalled`].
pub struct Preceded<T = ()>(PhantomData<T>);

pub trait Rivalled {}
impl Rivalled for () {}

/// No generic parameter, whose bounds would give it methods without any import.
pub trait Concrete {}
impl Concrete for () {}
impl<T: Number> Concrete for T {}

/// A type that derives `Value`. It may have methods of its own.
pub trait Derived {}
impl<T: Derived> Derived for &T {}

macro_rules! rivalries {
    ($([$($generics:tt)*] $ty:ty => $value:ty, $pointer:ty, $rival:ty;)*) => {$(
        impl<$($generics)*> Rivalry for $ty {
            type Value<V, No> = $value;
            type Pointer<P: ?Sized, No> = $pointer;
            type Rival<T: ?Sized, R, V, No> = $rival;
        }
    )*};
}

rivalries! {
    [] Alone => V, P, No;
    [] Forwarded => V, No, R;
    [U] Imported<U> => No, No, T;
    [U: Rivalled] Preceded<U> => No, P, V;
}

/// With these in scope, a method of the user's at the same stop makes the call ambiguous, and an
/// earlier one leaves the import unused.
pub mod rivals {
    pub use super::Waives as _;
    #[cfg(feature = "glam")]
    pub use glam::{Vec2Swizzles as _, Vec3Swizzles as _, Vec4Swizzles as _};
    #[cfg(feature = "ndarray")]
    pub use ndarray::{IndexLonger as _, linalg::Dot as _};
    pub use num_complex::ComplexFloat as _;
    pub use num_traits::{Inv as _, ToPrimitive as _};
    pub use std::{clone::Clone as _, cmp::Ord as _, cmp::PartialOrd as _, convert::Into as _};
}

/// Uses that import in place of a call which need not lead to a rival.
pub trait Waives {
    fn __waive(&self) {}
}

impl<C> Waives for C {}

impl<R: Derived, C> Taking<R, C, Forwarded> {
    pub fn __waive(&self) {}
}

impl<R, C, T: Concrete> Taking<R, C, Imported<T>> {
    pub fn __waive(&self) {}
}

/// The meaning of a method of the prelude, on a receiver of the slot's type.
pub fn of_prelude<R>(_: Slot<R>) -> Taking<R, Builtin, Forwarded> {
    never()
}
