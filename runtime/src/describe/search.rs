//! Confirms that rustc's search for a method ends where the search for its companion did.
//!
//! For `x.name()`, rustc tries the type of `x`, then `&` and `&mut` of it, and then the same after
//! each dereference. A method that is no routine has no companion, so if one comes first, the
//! companion is that of another method. Each companion therefore says which receiver its method
//! takes, and [`Search`] lists the [`Stops`] on the way there. The shadow makes the call again at each
//! stop, with [decoys](super::decoy) in scope. Anything but a decoy is a compile error.
//!
//! That serves a type's own standard methods. Those of standard traits and the user's routines are
//! confirmed by lints: see `macros/src/lower/confirm.rs`.

use super::answer::Describe;
use super::call::Callee;
use super::rival::{Alone, Preceded, Rivalry};
use super::slot::{Slot, never};
use offload_compiler::facts::{Fact, Routine};
use std::marker::PhantomData;
use std::ops::Deref;

/// The meaning `C` of a method that takes the receiver `R`.
pub struct Taking<R, C, K = Alone>(PhantomData<(R, K)>, C);

pub fn taking<R, C, K>(meaning: C) -> Taking<R, C, K> {
    Taking(PhantomData, meaning)
}

/// The meaning of a routine that has the macro's mark.
pub struct Marked<C>(pub C);

macro_rules! meanings {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)* C: Callee> Callee for $ty {
            fn fact(routine: Routine) -> Fact {
                C::fact(routine)
            }

            fn describer() -> impl Describe {
                C::describer()
            }

            fn is_named(called: &str) -> bool {
                C::is_named(called)
            }
        }
    )*};
}

meanings! {
    [R, K,] Taking<R, C, K>;
    [] Marked<C>;
}

// Each search but that of a `Marked` is deprecated, in place of the mark that the lint looks for.
impl<R, C, K: Rivalry> Taking<R, C, K> {
    #[deprecated(since = "TBD")]
    pub fn __search<T: ?Sized, No>(
        &self,
        _: Slot<T>,
        _: No,
    ) -> &Search<T, R, (K, Slot<T>), No, No, No> {
        never()
    }
}

pub trait Unrivalled<R> {
    #[deprecated(since = "TBD")]
    fn __search<T: ?Sized, No>(&self, _: Slot<T>, _: No) -> &Search<T, R, Plain, No, No, No> {
        never()
    }
}

impl<R, C, T> Unrivalled<R> for Taking<R, C, Preceded<T>> {}

impl<C> Marked<C> {
    pub fn __search<T: ?Sized, No>(&self, _: Slot<T>, _: No) -> &Search<No, No, Plain, No, No, No> {
        never()
    }

    pub fn __by_path(self) -> Self {
        self
    }
}

pub trait Unmarked: Sized {
    #[deprecated(since = "TBD")]
    fn __by_path(self) -> Self {
        self
    }
}

impl<C> Unmarked for C {}

/// The search for the receiver `R`, which has got to `T` by way of `Far` and then `Near`. It follows
/// rustc's own, since it dereferences as `T` does. `No` stands for a stop that it does not make: the
/// decoys are that type's own methods.
pub struct Search<T: ?Sized, R, K, No, Near: ?Sized, Far: ?Sized>(
    Slot<T>,
    Slot<(R, K, No)>,
    Slot<Near>,
    Slot<Far>,
);

impl<T: Deref + ?Sized, R, K, No, Near: ?Sized, Far: ?Sized> Deref
    for Search<T, R, K, No, Near, Far>
{
    type Target = Search<T::Target, R, K, No, T, Near>;

    fn deref(&self) -> &Self::Target {
        never()
    }
}

/// A receiver for each decoy. The two pointers are the last on the way. A reference before them needs
/// no stop of its own, since the search tries it again after it.
pub struct Stops<V, S: ?Sized, Near: ?Sized, Far: ?Sized, R: ?Sized> {
    /// For a decoy that takes `self`.
    pub value: Slot<V>,
    /// For one that takes `&self`.
    pub shared: Slot<S>,
    /// For one that takes `&mut self` of a pointer.
    pub near: Slot<Near>,
    pub far: Slot<Far>,
    /// For the [rivals](super::rival).
    pub rival: Slot<R>,
}

/// What a search keeps from its start.
pub trait Start {
    type Rivalry: Rivalry;
    type Receiver: ?Sized;
}

impl<K: Rivalry, T: ?Sized> Start for (K, Slot<T>) {
    type Rivalry = K;
    type Receiver = T;
}

/// The start of a search without a rival.
pub type Plain = (Alone, Slot<()>);

type StopsOf<K, No, R, V, S, Near, Far> = Stops<
    <<K as Start>::Rivalry as Rivalry>::Value<V, No>,
    <<K as Start>::Rivalry as Rivalry>::Pointer<S, No>,
    <<K as Start>::Rivalry as Rivalry>::Pointer<Near, No>,
    <<K as Start>::Rivalry as Rivalry>::Pointer<Far, No>,
    <<K as Start>::Rivalry as Rivalry>::Rival<<K as Start>::Receiver, R, V, No>,
>;

/// For each way in which the search can end at a `T`: its stops by value, by `&` and on the way.
macro_rules! ends {
    ($([$($generics:tt)*] $at:ty => $receiver:ty: $value:ty, $shared:ty, $near:ty, $far:ty;)*) => {$(
        impl<'a, $($generics)*, K: Start, No, Near: ?Sized, Far: ?Sized> Search<$at, $receiver, K, No, Near, Far> {
            pub fn __stops(&self) -> StopsOf<K, No, $receiver, $value, $shared, $near, $far> {
                never()
            }
        }
    )*};
}

ends! {
    [T] T => T: No, No, Near, Far;
    [T] T => &'a T: T, No, Near, Far;
    [T: ?Sized] T => &'a mut T: No, T, Near, Far;
    [T, const N: usize] [T; N] => &'a [T]: No, No, [T; N], Near;
    [T, const N: usize] [T; N] => &'a mut [T]: No, [T], [T; N], Near;
}

/// Nothing takes an unsized `T` by value.
pub trait EndsUnsized<'a, T: ?Sized, K: Start, No, Near: ?Sized, Far: ?Sized> {
    fn __stops(&self) -> StopsOf<K, No, &'a T, No, No, Near, Far> {
        never()
    }
}

impl<'a, T: ?Sized, K: Start, No, Near: ?Sized, Far: ?Sized> EndsUnsized<'a, T, K, No, Near, Far>
    for Search<T, &'a T, K, No, Near, Far>
{
}
