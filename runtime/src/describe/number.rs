//! Lets a number's own methods come before those of a trait, as they do for rustc.
//!
//! A user's trait may give `f32` a `sqrt` too. Both companions are then methods of traits, and so
//! ambiguous. So a shadow seeks the companion on a [`Primitive`], which has only the number's own, and
//! leads to the number for the rest.

use super::method;
use super::method::rows::{
    FloatMethods, IntegerMethods, PrimitiveMethods, SignedMethods, UnsignedMethods,
};
use super::probe::{Probe, levels};
use super::slot::Slot;
use std::ops::Deref;

pub struct Primitive<T>(T);

impl<T> Deref for Primitive<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: method::Primitive> FloatMethods for Primitive<T> {}
impl<T: method::Primitive> PrimitiveMethods for Primitive<T> {}
impl<T: method::Integer> IntegerMethods for Primitive<T> {}
impl<T: method::Signed> SignedMethods for Primitive<T> {}
impl<T: method::Unsigned> UnsignedMethods for Primitive<T> {}

levels! {
    IsNumber<T> for &Probe<T> where [T: method::Number] {
        fn __own_first() -> Slot<Primitive<T>> { Slot::NEW }
    }
    IsNoNumber<T> for Probe<T> where [T: ?Sized] {
        fn __own_first() -> Slot<T> { Slot::NEW }
    }
}
