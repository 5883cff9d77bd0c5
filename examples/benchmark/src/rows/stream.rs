//! Loops that only stream through memory: saxpy in its several forms, and triad.

use bytemuck::cast_slice;
use ndarray::Array2;
use offload::{Settings, View, ViewMut, offload};
use rayon::prelude::*;

use super::WITH_OPENACC;
use crate::check::Check;
use crate::clock::Clock;
use crate::contest::Contest;
use crate::data::{Output, PageAligned, Real, duplicate, noise};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

/// The factor, here and in the C peers.
pub const A: f32 = 1.5;
const SMALL: usize = 10_007;
/// Elements that a rayon task takes.
pub const CHUNK: usize = 1 << 16;

#[offload]
pub fn indexed<T: Real>(a: T, x: View<T>, mut y: ViewMut<T>) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[offload]
pub fn on_slices(a: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] += a * x[i];
    }
}

#[offload]
fn zipped(a: f32, x: View<f32>, mut y: ViewMut<f32>) {
    for (y, x) in y.iter_mut().zip(x.iter()) {
        *y += a * x;
    }
}

/// An `Array2` stays on the device only in a region, so the clock runs inside one.
#[offload]
fn on_matrices(a: f32, x: &Array2<f32>, y: &mut Array2<f32>, clock: &mut Clock) {
    let (rows, columns) = y.dim();
    clock.discard_first_call();
    #[offload(data)]
    while clock.running() {
        #[offload]
        for i in 0..rows {
            for j in 0..columns {
                y[[i, j]] += a * x[[i, j]];
            }
        }
    }
}

#[offload]
fn by_zip(a: f32, x: &Array2<f32>, y: &mut Array2<f32>, clock: &mut Clock) {
    clock.discard_first_call();
    #[offload(data)]
    while clock.running() {
        #[offload]
        ndarray::Zip::from(&mut *y).and(x).for_each(|y, &x| *y += a * x);
    }
}

#[offload]
fn offloaded_triad(s: f64, b: View<f64>, c: View<f64>, mut a: ViewMut<f64>) {
    for i in 0..a.len() {
        a[i] = b[i] + s * c[i];
    }
}

fn plain<T: Real>(a: T, x: &[T], y: &mut [T]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y += a * x);
}

fn plain_triad(s: f64, b: &[f64], c: &[f64], a: &mut [f64]) {
    a.iter_mut().zip(b).zip(c).for_each(|((a, b), c)| *a = b + s * c);
}

/// The inputs of a saxpy.
pub struct Saxpy<T> {
    pub x: Vec<T>,
    pub y: Vec<T>,
}

impl<T: Real> Saxpy<T> {
    pub fn new(len: usize) -> Self {
        Saxpy { x: noise(1, len), y: noise(2, len) }
    }

    pub fn check(&self) -> Check<'_, T> {
        Check::exact(|i| self.y[i] + T::of(A) * self.x[i])
    }

    fn contest<'a>(&'a self, setup: &'a Setup) -> Contest<'a, T> {
        Contest::new(setup, 3 * size_of_val(&self.x[..]), Unit::Bytes, self.check())
    }

    fn enter_indexed(&self, peer: Peer, setup: &Setup, contest: &mut Contest<T>) {
        let operands = || (setup.operand(&self.y), setup.operand(&self.x));
        contest.enter(peer, operands, |(y, x)| indexed(T::of(A), x.view(), y.view_mut()));
    }
}

/// Enters the device's own copy of `from` over `to`, which is as fast as its memory goes.
fn enter_copy<'a, T: Real>(contest: &mut Contest<'a, T>, to: &[T], from: &'a [T]) {
    let (bytes, arrays) = (size_of_val(from), [cast_slice(to), cast_slice(from)]);
    contest.change_task(2 * bytes, Check::exact(|i| from[i]));
    contest.enter_native(&[Peer::Copy], "copy", &arrays, &[bytes]);
}

pub fn saxpy<T: Real>(setup: &Setup) -> Outcome {
    let inputs = Saxpy::<T>::new(setup.size(SMALL));
    let (a, Saxpy { x, y }) = (T::of(A), &inputs);
    let mut contest = inputs.contest(setup);
    inputs.enter_indexed(Peer::Offload, setup, &mut contest);
    contest.enter(Peer::Serial, || duplicate(y), move |y| plain(a, x, y));
    contest.enter(
        Peer::Rayon,
        || duplicate(y),
        move |y| y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK)).for_each(|(y, x)| plain(a, x, y)),
    );
    let arrays = [cast_slice(y), cast_slice(x)];
    contest.enter_native(WITH_OPENACC, &T::symbol("saxpy"), &arrays, &[x.len()]);
    enter_copy(&mut contest, y, x);
    contest.finish()
}

pub fn iterator_form(setup: &Setup) -> Outcome {
    let inputs = Saxpy::new(setup.size(SMALL));
    let mut contest = inputs.contest(setup);
    let operands = || (setup.operand(&inputs.y), setup.operand(&inputs.x));
    contest.enter(Peer::Offload, operands, |(y, x)| zipped(A, x.view(), y.view_mut()));
    inputs.enter_indexed(Peer::IndexForm, setup, &mut contest);
    contest.finish()
}

pub fn square(n: usize, values: &[f32]) -> Array2<f32> {
    Array2::from_shape_vec((n, n), duplicate(values)).expect("it has n² values")
}

pub fn ndarray_form(setup: &Setup) -> Outcome {
    on_arrays(setup, on_matrices)
}

pub fn zip_form(setup: &Setup) -> Outcome {
    on_arrays(setup, by_zip)
}

fn on_arrays(setup: &Setup, saxpy: fn(f32, &Array2<f32>, &mut Array2<f32>, &mut Clock)) -> Outcome {
    let n = setup.size(101);
    let inputs = Saxpy::new(n * n);
    let mut contest = inputs.contest(setup);
    let matrices = || (square(n, &inputs.y), square(n, &inputs.x));
    contest.enter_looping(Peer::Offload, matrices, move |(y, x), clock| saxpy(A, x, y, clock));
    inputs.enter_indexed(Peer::IndexForm, setup, &mut contest);
    contest.finish()
}

pub fn from_host(setup: &Setup) -> Outcome {
    with_copies(setup, |x, y| on_slices(A, x, y))
}

/// With device memory for an eighth of the data.
pub fn streamed(setup: &Setup) -> Outcome {
    with_copies(setup, |x, y| {
        Settings::current().memory(size_of_val(x) as u64 / 4).scope(|| on_slices(A, x, y));
    })
}

fn with_copies(setup: &Setup, saxpy: fn(&[f32], &mut [f32])) -> Outcome {
    let inputs = Saxpy::new(setup.size(SMALL));
    let Saxpy { x, y } = &inputs;
    let mut contest = inputs.contest(setup);
    contest.enter(Peer::Offload, || duplicate(y), move |y| saxpy(x, y));
    // The peer keeps its device arrays between calls, and copies from and to these.
    let mut result = duplicate(y);
    let sizes = [x.len(), result.as_mut_ptr() as usize, x.as_ptr() as usize];
    let arrays = [cast_slice(y), cast_slice(x)];
    contest.enter_native(&[Peer::Cuda], "saxpy_from_host", &arrays, &sizes);
    contest.finish()
}

pub fn any_size(setup: &Setup) -> Outcome {
    let inputs = Saxpy::new(setup.size(SMALL));
    let (x, fresh) = (PageAligned::new(&inputs.x), || PageAligned::new(&inputs.y));
    let mut contest = inputs.contest(setup);
    contest.enter(Peer::Offload, fresh, |y| on_slices(A, x.output(), y.as_mut_slice()));
    contest.enter(Peer::Serial, fresh, |y| plain(A, x.output(), y.as_mut_slice()));
    contest.finish()
}

pub fn triad(setup: &Setup) -> Outcome {
    let (n, s) = (setup.size(SMALL), f64::from(A));
    let [a, b, c] = &[1, 2, 3].map(|stream| noise::<f64>(stream, n));
    let mut contest = Contest::new(setup, 24 * n, Unit::Bytes, Check::exact(|i| b[i] + s * c[i]));
    contest.enter(
        Peer::Offload,
        || (setup.operand(a), [b, c].map(|it| setup.operand(it))),
        |(a, [b, c])| offloaded_triad(s, b.view(), c.view(), a.view_mut()),
    );
    contest.enter(Peer::Serial, || duplicate(a), |a| plain_triad(s, b, c, a));
    contest.enter(
        Peer::Rayon,
        || duplicate(a),
        |a| {
            let chunks = (a.par_chunks_mut(CHUNK), b.par_chunks(CHUNK), c.par_chunks(CHUNK));
            chunks.into_par_iter().for_each(|(a, b, c)| plain_triad(s, b, c, a));
        },
    );
    contest.enter_native(WITH_OPENACC, "triad", &[a, b, c].map(|it| cast_slice(it)), &[n]);
    enter_copy(&mut contest, a, b);
    contest.finish()
}
