//! The matrix product, in the orders and forms in which people write it.

use bytemuck::cast_slice;
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Element, Real, duplicate, noise};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload(fast_math)]
fn ijk<T: Real>(n: usize, a: View<T>, b: View<T>, mut c: ViewMut<T>) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = T::zero();
            for k in 0..n {
                sum += a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

#[offload]
fn ijk_exact(n: usize, a: View<f32>, b: View<f32>, mut c: ViewMut<f32>) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                sum += a[i * n + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

/// The order of the reference BLAS, on column-major matrices.
#[offload(fast_math)]
fn jli(n: usize, a: View<f32>, b: View<f32>, mut c: ViewMut<f32>) {
    for j in 0..n {
        for i in 0..n {
            c[i + j * n] = 0.0;
        }
        for l in 0..n {
            let factor = b[l + j * n];
            for i in 0..n {
                c[i + j * n] += factor * a[i + l * n];
            }
        }
    }
}

#[offload(fast_math)]
fn by_rows(n: usize, a: View<f32>, b: View<f32>, mut c: ViewMut<f32>) {
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)) {
        for (j, cell) in c_row.iter_mut().enumerate() {
            *cell = a_row.iter().enumerate().map(|(k, a)| a * b[k * n + j]).sum();
        }
    }
}

pub type Offloaded<T> = fn(usize, View<T>, View<T>, ViewMut<T>);

/// Square matrices for `c[i][j] = fold over k of (a[i][k], b[k][j])`.
pub struct Matrices<T> {
    n: usize,
    a: Vec<T>,
    b: Vec<T>,
    c: Vec<T>,
}

impl<T: Real> Matrices<T> {
    pub fn new(setup: &Setup) -> Self {
        let n = setup.size(67);
        Matrices { n, a: noise(1, n * n), b: noise(2, n * n), c: noise(3, n * n) }
    }

    pub fn work(&self) -> usize {
        2 * self.n.pow(3)
    }

    pub fn check<'a>(&'a self, start: T, fold: impl Fn(T, T, T) -> T + Sync + 'a) -> Check<'a, T> {
        let Matrices { n, a, b, .. } = self;
        let cell = move |i, j| (0..*n).fold(start, |it, k| fold(it, a[i * n + k], b[k * n + j]));
        Check::exact(move |c| cell(c / n, c % n)).sampled()
    }

    pub fn check_product(&self) -> Check<'_, T> {
        self.check(T::zero(), |sum, a, b| sum + a * b)
    }

    /// A contest of the offloaded loop, and of Rust in the ikj order, which vectorises.
    pub fn contest<'a>(
        &'a self,
        setup: &'a Setup,
        check: Check<'a, T>,
        offloaded: Offloaded<T>,
        start: T,
        fold: impl Fn(T, T, T) -> T + Copy + Send + Sync + 'a,
    ) -> Contest<'a, T> {
        let (n, Matrices { a, b, c, .. }) = (self.n, self);
        let mut contest = Contest::new(setup, self.work(), Unit::Flops, check);
        contest.enter(
            Peer::Offload,
            || (setup.operand(c), [a, b].map(|it| setup.operand(it))),
            move |(c, [a, b])| offloaded(n, a.view(), b.view(), c.view_mut()),
        );
        let row = move |(c, a): (&mut [T], &[T])| {
            c.fill(start);
            for (&a, b) in a.iter().zip(b.chunks_exact(n)) {
                c.iter_mut().zip(b).for_each(|(c, &b)| *c = fold(*c, a, b));
            }
        };
        let fresh = || duplicate(c);
        contest.enter(Peer::Serial, fresh, move |c| c.chunks_mut(n).zip(a.chunks(n)).for_each(row));
        contest.enter(Peer::Rayon, fresh, move |c| {
            c.par_chunks_mut(n).zip(a.par_chunks(n)).for_each(row);
        });
        contest
    }

    pub fn enter_native(&self, contest: &mut Contest<T>, peers: &[Peer], name: &str) {
        let arrays = [&self.c, &self.a, &self.b].map(|it| cast_slice(it));
        contest.enter_native(peers, &T::symbol(name), &arrays, &[self.n]);
    }
}

fn product<T: Real>(setup: &Setup, offloaded: Offloaded<T>, error: f64, more: &[Peer]) -> Outcome {
    let matrices = Matrices::new(setup);
    let check = matrices.check_product().within(error);
    let mut contest = matrices.contest(setup, check, offloaded, T::zero(), |c, a, b| c + a * b);
    matrices.enter_native(&mut contest, &[super::HAND_WRITTEN, more].concat(), "matmul");
    matrices.enter_native(&mut contest, &[Peer::Cublas], "gemm");
    contest.finish()
}

pub fn fast<T: Real>(setup: &Setup) -> Outcome {
    product::<T>(setup, ijk, T::ROUNDING, &[Peer::FastMath])
}

pub fn exact(setup: &Setup) -> Outcome {
    product(setup, ijk_exact, 0.0, &[Peer::OpenAcc])
}

pub fn column_major(setup: &Setup) -> Outcome {
    // Read by columns, row-major `a · b` is `b · a`.
    product(setup, |n, a, b, c| jli(n, b, a, c), f32::ROUNDING, &[])
}

pub fn iterator_form(setup: &Setup) -> Outcome {
    product(setup, by_rows, f32::ROUNDING, &[])
}
