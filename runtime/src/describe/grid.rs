//! `ndarray` arrays and views. Those that copy on write are left out.

use super::call::Builtin;
use super::derefed::{Based, Decoys, Finds, Viewing};
use super::index::{Indexed, Iterable, Listed};
use super::method::Grid as HasGridMethods;
use super::shape::{self, Shape, shapes};
use crate::describe::value::{Data, values};
use crate::place::{Grid, Target, accessor};
use ndarray::iter::{Lanes, LanesMut};
use ndarray::{
    ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, Dim, Dimension, OwnedRepr, RawData,
    ViewRepr, Zip,
};
use offload_compiler::types::{StructKind, Type};
use std::sync::Arc;

type Axes<const N: usize> = Dim<[usize; N]>;

/// What indexes every axis of a grid at once.
pub trait Coordinates {}
impl Coordinates for usize {}
impl Coordinates for (usize, usize) {}
impl Coordinates for (usize, usize, usize) {}
impl Coordinates for (usize, usize, usize, usize) {}
impl<const N: usize> Coordinates for [usize; N] {}

macro_rules! grids {
    ($($ty:ty, |$address:ident| $grid:expr;)*) => {$(
        // SAFETY: the accessor is made for this type, and gives the span of its elements.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Data, const N: usize> Shape for $ty
        where
            Axes<N>: Dimension,
        {
            fn __shape() -> Type {
                // SAFETY: an accessor is only called with the address of its own type.
                let follow = accessor(|$address| span::<T, Axes<N>>(unsafe { $grid }));
                Type::Grid { element: Arc::new(T::__shape()), rank: N, follow }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Data, const N: usize, Mode, I: Coordinates, D> Indexed<Mode, I, D> for $ty {}
        impl<T: Data, const N: usize> HasGridMethods for $ty {}
        impl<T: Data, const N: usize> Listed for $ty {}
    )*};
}

grids! {
    ArrayBase<OwnedRepr<T>, Axes<N>, T>, |address| &*address.cast::<Self>();
    ArrayBase<ViewRepr<&T>, Axes<N>, T>, |address| &*address.cast::<Self>();
    ArrayBase<ViewRepr<&mut T>, Axes<N>, T>, |address| &*address.cast::<Self>();
    // It ends in a slice that holds nothing, only to be unsized.
    ArrayRef<T, Axes<N>>, |address| &*(std::ptr::slice_from_raw_parts(address, 0) as *const Self);
}

impl<S: RawData<Elem = T>, D, T> Based for ArrayBase<S, D, T> {}
impl<S: RawData<Elem = T>, D, T> Decoys for ArrayBase<S, D, T> {}
impl<R, D, T> Viewing for ArrayBase<ViewRepr<R>, D, T> where ViewRepr<R>: RawData<Elem = T> {}
impl<T: Data, const N: usize> Finds for ArrayRef<T, Axes<N>> {}
impl<T, D> super::object::Sequence for ArrayRef<T, D> {}

macro_rules! iterables {
    ($($ty:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Data, const N: usize> Iterable for $ty<'_, T, Axes<N>> {}
    )*};
}
iterables!(ArrayView ArrayViewMut Lanes LanesMut);

shapes! {
    [] Axis => shape::structure::<Self>(StructKind::Tuple, vec![shape::field::<usize>("0", 0)]);
}
values! { [] Axis; }

/// The companions of `Zip`.
pub trait Zipped: Sized {
    fn __indexed_needs_offload_routine(_: impl Sized, _: Self) -> Builtin {
        Builtin
    }
    fn __and_needs_offload_routine(self, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
    }
    fn __for_each_needs_offload_routine(self, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
    }
    fn __all_needs_offload_routine(self, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
    }
    fn __any_needs_offload_routine(self, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
    }
    fn __fold_needs_offload_routine(self, _: impl Sized, _: impl Sized, _: impl Sized) -> Builtin {
        Builtin
    }
    fn __from_needs_offload_routine(_: impl Sized, _: Self) -> Builtin {
        Builtin
    }
}

impl<Parts, D> Zipped for Zip<Parts, D> {}

pub(crate) fn span<T, D: Dimension>(array: &ArrayRef<T, D>) -> Target {
    let rank = array.ndim();
    let mut grid =
        Grid { rank, extents: Default::default(), strides: Default::default(), first: 0 };
    grid.extents[..rank].copy_from_slice(array.shape());
    grid.strides[..rank].copy_from_slice(array.strides());
    let mut len = 0;
    if !array.is_empty() {
        len = 1;
        for (&extent, &stride) in array.shape().iter().zip(array.strides()) {
            let reach = (extent - 1) * stride.unsigned_abs();
            len += reach;
            grid.first += if stride < 0 { reach } else { 0 };
        }
    }
    let lowest = Target::at(array.as_ptr().wrapping_sub(grid.first));
    Target { len, grid: Some(Box::new(grid)), ..lowest }
}
