//! Calls on trait objects.
//!
//! A companion cannot be called on an object. So a shadow calls it on an [`Object`] instead, and
//! asks the real one for its [`Concrete`] type. With any other receiver, it asks a [`NoObject`].

use super::answer::Describe;
use super::call::Callee;
use super::decoy::Unshadowed;
use super::probe::Probe;
use super::search::{Plain, Search};
use super::slot::{Slot, conjured, never};
use offload_compiler::facts::{Concrete, Fact, Routine};
use offload_compiler::types::Accessor;
use std::marker::PhantomData;
use std::sync::Arc;

pub struct Object;
pub struct NoObject;

/// From the two words of a pointer to an object.
pub(crate) type Resolve = unsafe fn(*const u8, usize) -> fn() -> Concrete;

/// An unsized type that is no object.
pub trait Sequence {}
impl<T> Sequence for [T] {}
impl Sequence for str {}

/// The search from a receiver `R` to the object `D` behind it. A decoy applies to any reference.
type Way<'a, R, D> = &'a Search<R, D, Plain, &'a (), &'a (), &'a ()>;

/// `__way` is asked of what a receiver points to.
macro_rules! ways {
    ($($name:ident for $on:ty where [$($bounds:tt)*] $from:ty => $to:ty, $object:ty;)*) => {$(
        pub trait $name<D: ?Sized> {
            fn __way<'a, R: ?Sized>(&self, _: Slot<R>) -> (Way<'a, $from, $to>, Slot<$object>) {
                never()
            }
        }
        impl<D: $($bounds)*> $name<D> for $on {}
    )*};
}

ways! {
    IsSized for &&Probe<D> where [Sized] () => (), NoObject;
    IsSequence for &Probe<D> where [Sequence + ?Sized] () => (), NoObject;
    IsObject for Probe<D> where [?Sized] R => &'a D, D;
}

/// `__dispatch` is asked of the object, and of what a call finds at the last pointer to it. That may
/// implement the trait itself. It gives the receivers of the two calls.
macro_rules! dispatches {
    ($($name:ident<$of:ty> for [$($generics:tt)*] $on:ty => $companion:ty, $object:ty;)*) => {$(
        pub trait $name<D: ?Sized> {
            fn __dispatch<R: ?Sized>(&self, _: Slot<R>) -> (Slot<$companion>, Slot<$object>) {
                (Slot::NEW, Slot::NEW)
            }
        }
        impl<$($generics)*> $name<$of> for $on {}
    )*};
}

dispatches! {
    OnNoObject<NoObject> for [] &&Probe<(Slot<NoObject>, Unshadowed)> => R, NoObject;
    OnObject<D> for [D: ?Sized] &Probe<(Slot<D>, Unshadowed)> => Object, D;
    OnPointer<D> for [D: ?Sized, Found] Probe<(Slot<D>, Found)> => R, NoObject;
}

/// The meaning of a method call: `C`, unless the receiver is the object `D`.
pub struct Dispatched<C, D: ?Sized, F>(PhantomData<(C, F)>, Slot<D>);

pub fn dispatched<C, D: ?Sized, F>(_: C, _: Slot<D>, _: F) -> Dispatched<C, D, F>
where
    F: Fn(&D) -> fn() -> Concrete + Copy,
{
    never()
}

impl<C: Callee, D: ?Sized, F: Fn(&D) -> fn() -> Concrete + Copy> Callee for Dispatched<C, D, F> {
    fn fact(routine: Routine) -> Fact {
        if typeid::of::<D>() == typeid::of::<NoObject>() {
            return C::fact(routine);
        }
        let resolve: Resolve = |address, metadata| {
            // SAFETY: the words are those that `Target::of` took from a pointer to a live `D`.
            conjured::<F>()(unsafe {
                &**[address, std::ptr::without_provenance(metadata)].as_ptr().cast::<*const D>()
            })
        };
        Fact::Virtual { object: typeid::of::<D>(), resolve: Accessor(Arc::new(resolve)) }
    }

    fn describer() -> impl Describe {
        C::describer()
    }
}

/// The routine whose companion gave the slot its type.
pub fn routine_in<C: Callee>(_: Slot<C>) -> Routine {
    Routine(|| C::describer()())
}
