//! Finds what `a[i]` means.

use super::answer::Answer;
use super::method::Integer;
use super::operator::op::{Index, IndexMut};
use super::pointer::Pointer;
use super::probe::{Probe, levels};
use super::shape::Shape;
use super::slot::Slot;
use crate::{Value, View};
use offload_compiler::facts::{Described, Fact, Routine};
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// Mirrors `Index` and `IndexMut`, which are the modes.
#[diagnostic::on_unimplemented(
    message = "an offloaded loop cannot index `{Self}` with `{I}`",
    label = "not an array that a device can hold",
    note = "the elements must be numbers, or derive `offload::Value`; an `Index` or `IndexMut` of your own needs `#[offload(routine)]` on its `impl`; copy a map's values into a `Vec` first",
    note = "the types of `glam` 0.30, `half` 2 and `ndarray` 0.17 need the feature of that name in `offload-rs`"
)]
pub trait Indexed<Mode, I, Demand = Part> {
    const ROUTINE: Option<fn() -> Described> = None;
}

/// The element is used as a value.
pub enum Whole {}
/// It may be any struct, of which only some fields are used.
pub enum Part {}

pub trait Admits<T> {}
impl<T: Shape> Admits<T> for Whole {}
impl<T> Admits<T> for Part {}

/// An index that no crate but the standard library can give a meaning on a slice. rustc itself
/// refuses those that are not of `usize`.
pub trait Position {}
impl<T: Integer> Position for T {}
impl<T: Integer> Position for Range<T> {}
impl<T: Integer> Position for RangeFrom<T> {}
impl Position for RangeFull {}
impl<T: Integer> Position for RangeInclusive<T> {}
impl<T: Integer> Position for RangeTo<T> {}
impl<T: Integer> Position for RangeToInclusive<T> {}

#[diagnostic::do_not_recommend]
impl<Mode, I: Position, D: Admits<T>, T> Indexed<Mode, I, D> for [T] {}
#[diagnostic::do_not_recommend]
impl<Mode, I: Position, D: Admits<T>, T, const N: usize> Indexed<Mode, I, D> for [T; N] {}
#[diagnostic::do_not_recommend]
impl<Mode, I, D, P: Pointer<Pointee: Indexed<Mode, I, D>>> Indexed<Mode, I, D> for P {
    const ROUTINE: Option<fn() -> Described> = <P::Pointee as Indexed<Mode, I, D>>::ROUTINE;
}

fn fact(shared: Option<fn() -> Described>, unique: Option<fn() -> Described>) -> Fact {
    shared.map_or(Fact::Builtin, |shared| Fact::Index {
        shared: Routine(shared),
        unique: unique.map(Routine),
    })
}

/// An index that is only read.
pub fn index<B: Indexed<Index, I> + ?Sized, I>(_: Slot<B>, _: Slot<I>) -> Answer {
    || fact(B::ROUTINE, None)
}

/// The same, for an element that is used as a value.
pub fn index_value<B: Indexed<Index, I, Whole> + ?Sized, I>(_: Slot<B>, _: Slot<I>) -> Answer {
    || fact(B::ROUTINE, None)
}

/// An index that is written.
pub fn index_mut<B: Writable<I> + ?Sized, I>(_: Slot<B>, _: Slot<I>) -> Answer {
    || fact(<B as Indexed<Index, I>>::ROUTINE, <B as Indexed<IndexMut, I>>::ROUTINE)
}

#[diagnostic::on_unimplemented(
    message = "an offloaded loop cannot write to an element of `{Self}`",
    label = "not an array that a device can hold",
    note = "the elements must be numbers, or derive `offload::Value`; an `Index` and `IndexMut` of your own both need `#[offload(routine)]` on their `impl`",
    note = "the types of `glam` 0.30 and `ndarray` 0.17 need the feature of that name in `offload-rs`"
)]
pub trait Writable<I>: Indexed<Index, I> + Indexed<IndexMut, I> {}

#[diagnostic::do_not_recommend]
impl<I, B: Indexed<Index, I> + Indexed<IndexMut, I> + ?Sized> Writable<I> for B {}

/// An index that is written if the method that is called on it takes `&mut self`.
pub struct Receiver<B: ?Sized, I>(pub Slot<B>, pub Slot<I>);

levels! {
    MayWrite<B, I> for &Receiver<B, I> where [B: Writable<I> + ?Sized] {
        fn __index(_read: Answer) -> Answer { index_mut::<B, I>(Slot::NEW, Slot::NEW) }
    }
    OnlyReads<B, I> for Receiver<B, I> where [B: ?Sized] {
        fn __index(read: Answer) -> Answer { read }
    }
}

// Whether `into_iter` gives the elements themselves.
levels! {
    OwnsItems<T> for &Probe<Vec<T>> where [T: Shape] {
        fn __items() -> Answer { || Fact::Type(T::__shape()) }
    }
    OwnsBoxed<T> for &Probe<Box<[T]>> where [T: Shape] {
        fn __items() -> Answer { || Fact::Type(T::__shape()) }
    }
    LendsItems<T> for Probe<T> where [T: ?Sized] {
        fn __items() -> Answer { || Fact::Builtin }
    }
}

/// What a `for` may run over, if it comes from outside the loop.
#[diagnostic::on_unimplemented(
    message = "an offloaded loop cannot run over `{Self}`",
    label = "not a range or a borrowed array of values",
    note = "borrow a vector, as in `for x in &v`; write an iterator chain in the header itself; collect anything else into a vector first"
)]
pub trait Iterable {}

/// What lends its elements to a `for`.
pub trait Listed {}
impl<T> Listed for [T] {}
impl<T, const N: usize> Listed for [T; N] {}
impl<T> Listed for Option<T> {}
impl<P: Pointer<Pointee: Listed>> Listed for P {}

macro_rules! iterables {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Iterable for $ty {}
    )*};
}

iterables! {
    [T: Listed + ?Sized] &T;
    [T: Listed + ?Sized] &mut T;
    [T] Option<T>;
    [T: Shape, const N: usize] [T; N];
    [T: Value] Range<T>;
    [T: Value] View<'_, T>;
}

pub fn iterable<T: Iterable>(_: Slot<T>) {}
