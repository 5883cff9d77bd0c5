//! The methods of `ndarray` that compute. Those that only find elements are the compiler's.

use super::{callee, give_up, intrinsic, named_callee, regroup};
use crate::describe::call::Callee;
use crate::describe::constant;
use crate::describe::decoy::{decoys, exports};
use crate::describe::method::Primitive;
use crate::describe::rival::Imported;
use crate::describe::search::{Taking, taking};
use crate::describe::slot::never;
use crate::{Value, offload};
use ndarray::{ArrayBase, ArrayRef, ArrayView1, Data, Dim, Ix1, Ix2, LinalgScalar};
use num_traits::{Float, Num};
use offload_compiler::facts::{Fact, Routine};

exports!([Assigns Computes Dots DotsWhole] [Reads Writes] []);

pub trait Grids {}
impl<T, D> Grids for ArrayRef<T, D> {}

decoys!(Reads: super::super::Grids, &mut Self, none, [sum() product() mean() dot(_)]);
decoys!(Writes: super::super::Grids, &mut Self, shared, [scaled_add(_ _) assign(_)]);

/// A routine takes any rank in its place, since none here names an axis.
type Grid<T> = ArrayRef<T, Ix2>;

pub trait Number: Value + Num {}
impl<T: Value + Num> Number for T {}

pub trait Real: Number + Float + Primitive {}
impl<T: Number + Float + Primitive> Real for T {}

/// Each method has the routine of its name.
macro_rules! grid_methods {
    ($($name:ident<T: $bound:path> { $($method:ident($receiver:ty $(, $argument:tt)*) $(where $more:path)?;)* })*) => { pastey::paste! {$(
        pub trait $name<T: $bound> {$(
            fn [<__ $method _needs_offload_routine>](self: $receiver, $($argument: impl Sized,)* _: impl Sized) -> Taking<$receiver, impl Callee>
            $(where T: $more)?
            {
                taking(callee!($method<T>))
            }
        )*}
        impl<T: $bound, const N: usize> $name<T> for ArrayRef<T, Dim<[usize; N]>> {}
    )*}};
}

grid_methods! {
    Computes<T: Number> { sum(&Self); product(&Self); mean(&Self) where Real; scaled_add(&mut Self, _, _); }
    Assigns<T: Value> { assign(&mut Self, _); }
}

#[diagnostic::on_unimplemented(
    message = "in an offloaded loop `dot` takes two vectors, and this one gives a new array",
    label = "a device makes no `ndarray`s",
    note = "take the `dot` of each row or column in a loop"
)]
pub trait IsProduct<T> {}

#[diagnostic::do_not_recommend]
impl<T> IsProduct<T> for T {}

/// With an `impl Callee` for a result, rustc would give that error twice.
pub struct Dot<T>(T);
named_callee!([T: Number] Dot<T> => dot<T>);

pub trait Dots<T: Number> {
    fn __dot_needs_offload_routine(
        &self,
        _: impl Sized,
        _: impl IsProduct<T>,
    ) -> Taking<&Self, Dot<T>> {
        never()
    }
}

impl<T: Number, const N: usize> Dots<T> for ArrayRef<T, Dim<[usize; N]>> {}

/// The same from `linalg::Dot`. It takes `&self`, and the companion gives way to any other that does.
pub trait DotsWhole<T: Number> {
    fn __dot_needs_offload_routine(
        &mut self,
        _: impl Sized,
        _: impl IsProduct<T>,
    ) -> Taking<&Self, Dot<T>, Imported> {
        never()
    }
}

impl<S: Data<Elem = T>, T: Number + LinalgScalar, const N: usize> DotsWhole<T>
    for ArrayBase<S, Dim<[usize; N]>, T>
{
}

/// Joins terms as `ndarray` does those that are next to each other: in eight lanes while eight are
/// left, and then one by one.
#[offload(routine)]
fn in_lanes<T: Number>(
    len: usize,
    first: T,
    term: impl Fn(usize) -> T,
    join: impl Fn(T, T) -> T,
) -> T {
    let mut lanes = [first; 8];
    for round in 0..len / 8 {
        for (k, lane) in lanes.iter_mut().enumerate() {
            *lane = join(*lane, term(8 * round + k));
        }
    }
    let total = (0..4).fold(first, |total, k| join(total, join(lanes[k], lanes[k + 4])));
    (len / 8 * 8..len).fold(total, |total, k| join(total, term(k)))
}

#[offload(routine)]
fn total<T: Number>(grid: &Grid<T>, first: T, join: impl Fn(T, T) -> T) -> T {
    let of_run = |run: &[T]| in_lanes(run.len(), first, |k| run[k], &join);
    if let Some(all) = grid.as_slice_memory_order() {
        return of_run(all);
    }
    grid.rows().into_iter().fold(first, |total, row| {
        let in_order = || row.iter().fold(first, |total, &x| join(total, x));
        join(total, row.as_slice().map_or_else(in_order, &of_run))
    })
}

#[offload(routine)]
fn sum<T: Number>(grid: &Grid<T>) -> T {
    total(grid, T::zero(), |a, b| a + b)
}

#[offload(routine)]
fn product<T: Number>(grid: &Grid<T>) -> T {
    total(grid, T::one(), |a, b| a * b)
}

#[offload(routine)]
fn mean<T: Real>(grid: &Grid<T>) -> Option<T> {
    let len: T = regroup(grid.len());
    (!grid.is_empty()).then(|| sum(grid) / len)
}

#[offload(routine)]
fn dot<T: Number>(a: &ArrayRef<T, Ix1>, b: &ArrayRef<T, Ix1>) -> T {
    without_blas();
    if a.len() != b.len() {
        give_up();
    }
    match a.as_slice().zip(b.as_slice()) {
        Some(_) => in_lanes(a.len(), T::zero(), |k| a[k] * b[k], |x, y| x + y),
        None => (0..a.len()).fold(T::zero(), |sum, k| sum + a[k] * b[k]),
    }
}

/// The host does any broadcasting.
#[offload(routine)]
fn update<T: Value>(grid: &mut Grid<T>, other: &Grid<T>, new: impl Fn(T, T) -> T) {
    if grid.ndim() != other.ndim() || (0..grid.ndim()).any(|k| grid.shape()[k] != other.shape()[k])
    {
        give_up();
    }
    for (x, &y) in grid.iter_mut().zip(other) {
        *x = new(*x, y);
    }
}

#[offload(routine)]
fn assign<T: Value>(grid: &mut Grid<T>, other: &Grid<T>) {
    update(grid, other, |_, y| y);
}

#[offload(routine)]
fn scaled_add<T: Number>(grid: &mut Grid<T>, factor: T, other: &Grid<T>) {
    update(grid, other, |x, y| x + factor * y);
}

intrinsic! {
    /// Comes first in a routine whose original may call a BLAS.
    fn without_blas() -> () => Blas
}

pub struct Blas;

impl Callee for Blas {
    /// No `cfg` here can see the features of `ndarray`, so its results are looked at.
    fn fact(_: Routine) -> Fact {
        fn is_own<T: Real + LinalgScalar>() -> bool {
            let terms: Vec<T> = (1..400).filter_map(|k| T::from(f64::from(k * k).sin())).collect();
            (100..terms.len()).step_by(13).all(|len| {
                let (a, b) = (&terms[..len], &terms[terms.len() - len..]);
                let ours = in_lanes(len, T::zero(), |k| a[k] * b[k], |x, y| x + y);
                ArrayView1::from(a).dot(&ArrayView1::from(b)) == ours
            })
        }
        match is_own::<f32>() && is_own::<f64>() {
            true => constant::fact(&()),
            false => Fact::Unusable(
                "a device cannot round `dot` as the feature `blas` of `ndarray` does; write it with \
                 `zip`, `map` and `sum`"
                    .to_owned(),
            ),
        }
    }
}
