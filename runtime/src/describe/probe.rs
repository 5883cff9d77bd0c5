//! Asks of a type what it implements, where the answer may be no.
//!
//! `(&&&Probe(slot)).question()` takes the first impl whose bounds hold, counting from the one
//! with the most references. This works where the call is written, and not inside generic helpers.

use super::constant;
use super::layer::{Layers, More};
use super::pointer::Pointer;
use super::shape::{Shape, opaque};
use super::slot::Slot;
use offload_compiler::facts::Fact;
use offload_compiler::types::Type;
use std::ops::Deref;

pub struct Probe<T: ?Sized>(pub Slot<T>);

impl<T: ?Sized> Probe<T> {
    pub fn of(_: &T) -> Self {
        Probe(Slot::NEW)
    }
}

/// One trait for each level of a question, so that each may have its own result type.
macro_rules! levels {
    ($(
        $name:ident<$($parameter:ident),*> for $on:ty where [$($bounds:tt)*] {
            $(fn $method:ident $(<$($own:ident),*>)? ($($argument:ident: $ty:ty),*) -> $result:ty $body:block)*
        }
    )*) => {$(
        pub trait $name<$($parameter),*> where $($bounds)* {
            $(fn $method $(<$($own),*>)? (&self, $($argument: $ty),*) -> $result $body)*
        }
        impl<$($parameter),*> $name<$($parameter),*> for $on where $($bounds)* {}
    )*};
}
pub(crate) use levels;

type Once<P> = <P as Pointer>::Pointee;
type Twice<P> = Once<Once<P>>;
type Thrice<P> = Once<Twice<P>>;

type Two = More<More<()>>;
type Four = More<More<Two>>;

// `__shape_of` describes any type, and `__pointee` leaves out up to three pointers.
levels! {
    Shaped<T> for &&&&&&&Probe<T> where [T: Shape + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::__shape }
        fn __datum(value: &T) -> Fact { constant::fact(value) }
    }
    SixLayers<T> for &&&&&&Probe<T> where [T: Layers<More<More<Four>>> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    FiveLayers<T> for &&&&&Probe<T> where [T: Layers<More<Four>> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    FourLayers<T> for &&&&Probe<T> where [T: Layers<Four> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    ThreeLayers<T> for &&&Probe<T> where [T: Layers<More<Two>> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    TwoLayers<T> for &&Probe<T> where [T: Layers<Two> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    OneLayer<T> for &Probe<T> where [T: Layers<More<()>> + ?Sized] {
        fn __shape_of() -> fn() -> Type { T::peeled }
    }
    ThreePointers<P> for &&&Probe<P> where [P: Pointer<Pointee: Pointer<Pointee: Pointer>>] {
        fn __pointee() -> Slot<Thrice<P>> { Slot::NEW }
    }
    TwoPointers<P> for &&Probe<P> where [P: Pointer<Pointee: Pointer>] {
        fn __pointee() -> Slot<Twice<P>> { Slot::NEW }
    }
    OnePointer<P> for &Probe<P> where [P: Pointer] {
        fn __pointee() -> Slot<Once<P>> { Slot::NEW }
    }
    Opaque<T> for Probe<T> where [T: ?Sized] {
        fn __shape_of() -> fn() -> Type { opaque::<T> }
        fn __pointee() -> Slot<T> { Slot::NEW }
        fn __datum(_value: &T) -> Fact {
            Fact::Unusable(format!("a device cannot hold a `{}`", std::any::type_name::<T>()))
        }
    }
}

// Behind a `Deref` of the user's, one field has two names, and a region cannot go by either.
levels! {
    Dereferences<T> for &Probe<T> where [T: Deref + ?Sized] {
        fn __has_own_fields() -> bool { false }
    }
    OwnFields<T> for Probe<T> where [T: ?Sized] {
        fn __has_own_fields() -> bool { true }
    }
}

#[diagnostic::on_unimplemented(
    message = "an offloaded loop cannot pass on a `&mut` from behind another reference as `*r`",
    note = "borrow it anew, as `&mut **r`"
)]
pub trait IsCopied {}
impl IsCopied for () {}

/// What reading `*r` gives, if it is not a copy.
pub struct Taken<T>(Slot<T>);

impl<T> Taken<T> {
    pub fn confirm(self)
    where
        T: IsCopied,
    {
    }
}

levels! {
    Reborrowed<T> for &Probe<&mut T> where [T: ?Sized] {
        fn __copied() -> Taken<*mut T> { Taken(Slot::NEW) }
    }
    Copied<T> for Probe<T> where [T: ?Sized] {
        fn __copied() -> Taken<()> { Taken(Slot::NEW) }
    }
}

// Where `create` found a reference pointing.
levels! {
    UniqueReference<T> for &Probe<&mut T> where [T: ?Sized] {
        fn __referent(place: &&mut T) -> Option<*const u8> {
            Some(std::ptr::from_ref::<T>(place).cast())
        }
    }
    NoReference<T> for Probe<T> where [T: ?Sized] {
        fn __referent(_place: &T) -> Option<*const u8> { None }
    }
}

// What an argument of `swap` points to. Where that is unknown, the pointer gets a type that the other
// side's cannot have, so that the call counts as any other use.
levels! {
    PointsToSized<P> for &Probe<P> where [P: Pointer<Pointee: Sized>] {
        fn __swapped(pointer: &P, _unique: impl Sized) -> *const Once<P> {
            // SAFETY: a reference is live.
            unsafe { P::pointee(pointer) }
        }
    }
    PointsElsewhere<T> for Probe<T> where [T: ?Sized] {
        fn __swapped<U>(_pointer: &T, _unique: U) -> *const U {
            std::ptr::null()
        }
    }
}

/// Whether host code may use the place without looking at any array.
#[inline(always)]
pub fn is_number<T: ?Sized>(slot: Slot<T>) -> bool {
    super::slot::number(slot).is_some()
}
