//! `ndarray` arrays and views. Those that copy on write are left out.

use super::call::Builtin;
use super::decoy::exports;
use super::index::{Indexed, Iterable, Listed};
use super::method::{methods, row};
use super::rival::{Alone, Imported};
use super::search::{Taking, taking};
use super::shape::{self, Shape, shapes};
use crate::describe::value::{Data, values};
use crate::place::{Grid, Target, accessor};
use ndarray::iter::{Lanes, LanesMut};
use ndarray::{
    ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, Dim, Dimension, LayoutRef, OwnedRepr,
    RawData, ViewRepr, Zip,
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

impl<T, D> super::object::Sequence for ArrayRef<T, D> {}

exports!([ZipsFrom] [] [rows]);

/// What has the methods that tell the sizes.
pub trait Measured {}
impl<S: RawData<Elem = T>, T: Data, const N: usize> Measured for ArrayBase<S, Axes<N>, T> {}
impl<T: Data, const N: usize> Measured for LayoutRef<T, Axes<N>> {}

// Those that compute are in `foreign`.
methods! {
    Sizes shared [T: Measured + ?Sized] T, [dim() shape() nrows() ncols() len() is_empty() len_of(_) ndim()]
    Finds shared [T: Data, const N: usize] ArrayRef<T, Axes<N>>, [
        get(_) uget(_) iter() row(_) column(_) rows() columns() outer_iter() axis_iter(_)
        index_axis(_ _) indexed_iter() view() t() slice(_) to_vec() as_slice() as_slice_memory_order()
        fold(_ _) for_each(_)
    ]
    Changes unique [T: Data, const N: usize] ArrayRef<T, Axes<N>>, [
        get_mut(_) uget_mut(_) iter_mut() fill(_) row_mut(_) column_mut(_) rows_mut() columns_mut()
        outer_iter_mut() axis_iter_mut(_) index_axis_mut(_ _) indexed_iter_mut() view_mut()
        slice_mut(_) as_slice_mut() map_inplace(_) mapv_inplace(_)
    ]
    Whole unique [S: RawData<Elem = T>, T: Data, const N: usize] ArrayBase<S, Axes<N>, T>, [as_slice_mut()]
    // These are of `IndexLonger`.
    Longer last<Imported> [T: Data, const N: usize] ArrayView<'_, T, Axes<N>>, [get(_) uget(_)]
    Zip value [Parts, D] Zip<Parts, D>, [and(_) for_each(_) all(_) any(_) fold(_ _)]
}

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

/// The companions of the functions that make a `Zip`.
pub trait ZipsFrom: Sized {
    fn __indexed_needs_offload_routine(_: impl Sized, _: Self) -> Builtin {
        Builtin
    }
    fn __from_needs_offload_routine(_: impl Sized, _: Self) -> Builtin {
        Builtin
    }
}

impl<Parts, D> ZipsFrom for Zip<Parts, D> {}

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
