//! The methods that an `ndarray` array or view reaches by a dereference, where a user's comes first.
//!
//! Iterators and users' own types have methods of these names too, and a second call on those might
//! not compile. So the companion picks the receiver for the decoy: the array itself if the
//! companion is [`Derefed`], and [`Elsewhere`] if not. These decoys take `&mut self`, which comes
//! last in rustc's search, and so they are tried behind a receiver's own `&mut`.

use super::answer::Describe;
use super::call::Callee;
use super::method::IsUnshadowed;
pub use super::method::Unshadowed;
use super::pointer::Pointer;
use super::probe::{Probe, levels};
use super::slot::Slot;
use super::value::Data;
use offload_compiler::facts::{Fact, Routine};

/// The result of a companion on `ArrayRef`, or of one that takes another crate's value as `self`.
pub struct Derefed<C>(pub C);

impl<C> Derefed<C> {
    pub fn __decoyed<T: ?Sized>(&self, array: Slot<T>) -> Slot<T> {
        array
    }
}

impl<C: Callee> Callee for Derefed<C> {
    fn fact(routine: Routine) -> Fact {
        C::fact(routine)
    }

    fn describer() -> impl Describe {
        C::describer()
    }
}

pub trait NotDerefed {
    fn __decoyed<T: ?Sized>(&self, _: Slot<T>) -> Slot<Elsewhere> {
        Slot::NEW
    }
}

impl<C> NotDerefed for C {}

/// A receiver on which nothing comes before a decoy.
pub struct Elsewhere;

/// An `ArrayBase`, behind any pointers.
pub trait Based {}

impl<P: Pointer<Pointee: Based>> Based for P {}

levels! {
    BehindShared<T> for &&&Probe<&&mut T> where [T: Based] {
        fn __based() -> Slot<T> { Slot::NEW }
    }
    BehindUnique<T> for &&Probe<&mut T> where [T: Based] {
        fn __based() -> Slot<T> { Slot::NEW }
    }
    InReach<T> for &Probe<T> where [T: Based] {
        fn __based() -> Slot<T> { Slot::NEW }
    }
    OutOfReach<T> for Probe<T> where [T: ?Sized] {
        fn __based() -> Slot<Elsewhere> { Slot::NEW }
    }
}

levels! {
    PointsTwice<T> for &&Probe<&T> where [T: Pointer<Pointee: Data>] {
        fn __pointer() -> Slot<T> { Slot::NEW }
    }
    PointsOnce<T> for &Probe<T> where [T: Pointer<Pointee: Data>] {
        fn __pointer() -> Slot<T> { Slot::NEW }
    }
    PointsNot<T> for Probe<T> where [T: ?Sized] {
        fn __pointer() -> Slot<Elsewhere> { Slot::NEW }
    }
}

/// Finds the pointer through which a receiver leads to a value.
pub mod pointers {
    pub use super::{PointsNot as _, PointsOnce as _, PointsTwice as _};
}

pub fn unshadowed(_: impl IsUnshadowed) {}

/// The same for `get` and `uget`. `ndarray`'s own `IndexLonger` gives a view those, with one meaning.
pub fn unshadowed_or_longer<T: ?Sized>(_: Slot<T>, _: impl IsUnshadowed<T>) {}

/// A view, behind any pointers.
pub trait Viewing {}

impl<P: Pointer<Pointee: Viewing>> Viewing for P {}

macro_rules! longer {
    ($($result:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<View: Viewing, T> IsUnshadowed<View> for $result {}
    )*};
}
longer!(&T, &mut T, Option<&T>, Option<&mut T>);

pub mod decoys {
    pub use super::Decoys as _;
    pub use super::NotDerefed as _;
    pub use super::{BehindShared as _, BehindUnique as _, InReach as _, OutOfReach as _};
}

/// The compiler knows those that find elements. Those that compute are routines.
macro_rules! methods {
    (finding [$($finding:ident($($index:tt)*))*] computing [$($computing:ident $arguments:tt)*]) => {
        methods!(@decoys $($finding($($index)*))* $($computing $arguments)*);

        #[cfg(feature = "ndarray")]
        pastey::paste! {
            pub trait Finds {$(
                fn [<__ $finding _needs_offload_routine>](&self, $($index: impl Sized,)* _: impl Sized) -> Derefed<super::call::Builtin> {
                    Derefed(super::call::Builtin)
                }
            )*}
        }
    };
    (@decoys $($method:ident($($argument:tt)*))*) => {
        pub trait Decoys {$(
            fn $method(&mut self, $($argument: impl Sized),*) -> Unshadowed {
                Unshadowed
            }
        )*}

        #[allow(clippy::wrong_self_convention)]
        impl Elsewhere {$(
            pub fn $method(self, $($argument: impl Sized),*) -> Unshadowed {
                Unshadowed
            }
        )*}
    };
}

// `macros/src/lower/method.rs` has the same list.
methods! {
    finding [
        get(_) get_mut(_) iter() iter_mut() uget(_) uget_mut(_) fill(_) row(_) row_mut(_) column(_)
        column_mut(_) rows() rows_mut() columns() columns_mut() outer_iter() outer_iter_mut()
        axis_iter(_) axis_iter_mut(_) index_axis(_ _) index_axis_mut(_ _) indexed_iter()
        indexed_iter_mut() view() view_mut() t() map_inplace(_) mapv_inplace(_) slice(_) slice_mut(_)
        to_vec() as_slice() as_slice_memory_order() fold(_ _) for_each(_)
    ]
    computing [sum() product() mean() dot(_) assign(_) scaled_add(_ _)]
}
