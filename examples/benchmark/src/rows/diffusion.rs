//! The 5-point stencil: one step in several forms, and many steps under `time_block`.

use std::mem::{swap, take};

use bytemuck::cast_slice;
use ndarray::Array2;
use offload::{Array, View, ViewMut, offload};
use rayon::prelude::*;

use super::{HAND_WRITTEN, WITH_OPENACC, stream::square};
use crate::check::Check;
use crate::clock::Clock;
use crate::contest::Contest;
use crate::data::{Real, duplicate, noise_at, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

pub(super) const WEIGHT: f32 = 0.2;
pub(super) const SMALL: usize = 301;

#[offload]
fn indexed<T: Real>(n: usize, old: View<T>, mut new: ViewMut<T>) {
    let weight = T::of(WEIGHT);
    for y in 1..n - 1 {
        for x in 1..n - 1 {
            let c = y * n + x;
            new[c] = weight * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]);
        }
    }
}

#[offload]
fn by_rows(n: usize, old: View<f32>, mut new: ViewMut<f32>) {
    for (y, row) in new.chunks_exact_mut(n).enumerate().skip(1).take(n - 2) {
        let above = &old[(y - 1) * n..][..n];
        let here = &old[y * n..][..n];
        let below = &old[(y + 1) * n..][..n];
        for (x, (cell, near)) in row[1..].iter_mut().zip(here.windows(3)).enumerate() {
            *cell = WEIGHT * (near[1] + near[0] + near[2] + above[x + 1] + below[x + 1]);
        }
    }
}

/// An `Array2` stays on the device only in a region, so the clock runs inside one.
#[offload]
fn on_matrices(old: &Array2<f32>, new: &mut Array2<f32>, clock: &mut Clock) {
    let (rows, columns) = old.dim();
    clock.discard_first_call();
    #[offload(data)]
    while clock.running() {
        #[offload]
        for y in 1..rows - 1 {
            for x in 1..columns - 1 {
                let across = old[[y, x]] + old[[y, x - 1]] + old[[y, x + 1]];
                new[[y, x]] = WEIGHT * (across + old[[y - 1, x]] + old[[y + 1, x]]);
            }
        }
    }
}

/// The same time loop, on ordinary vectors and on resident arrays.
macro_rules! time_blocked {
    ($name:ident, $grid:ty) => {
        #[offload]
        fn $name<T: Real>(n: usize, steps: usize, grids: ($grid, $grid)) -> ($grid, $grid) {
            let (mut old, mut new) = grids;
            let weight = T::of(WEIGHT);
            #[offload(data, time_block)]
            for _ in 0..steps {
                #[offload]
                for y in 1..n - 1 {
                    for x in 1..n - 1 {
                        let c = y * n + x;
                        new[c] =
                            weight * (old[c] + old[c - 1] + old[c + 1] + old[c - n] + old[c + n]);
                    }
                }
                std::mem::swap(&mut old, &mut new);
            }
            (old, new)
        }
    };
}
time_blocked!(blocked_vectors, Vec<T>);
time_blocked!(blocked_arrays, Array<T>);

/// One row from three, sliced so that rustc drops the bounds checks and vectorises.
fn plain_row<T: Real>((row, old): (&mut [T], &[T])) {
    let n = row.len();
    let [centre, left, right, above, below] =
        [n + 1, n, n + 2, 1, 2 * n + 1].map(|at| &old[at..][..n - 2]);
    let row = &mut row[1..][..n - 2];
    for x in 0..n - 2 {
        row[x] = T::of(WEIGHT) * (centre[x] + left[x] + right[x] + above[x] + below[x]);
    }
}

/// Steps that leave the result in the first grid.
fn plain<T: Real>(n: usize, steps: usize, (old, new): &mut (Vec<T>, Vec<T>)) {
    for _ in 0..steps {
        new[n..].chunks_mut(n).zip(old.windows(3 * n).step_by(n)).for_each(plain_row);
        swap(old, new);
    }
}

fn with_rayon<T: Real>(n: usize, steps: usize, (old, new): &mut (Vec<T>, Vec<T>)) {
    for _ in 0..steps {
        let rows = new[n..n * (n - 1)].par_chunks_mut(n).enumerate();
        rows.for_each(|(y, row)| plain_row((row, &old[y * n..])));
        swap(old, new);
    }
}

/// The first grid repeats with this period, and so does the result away from the edges. So a small
/// grid with the same edges gives every cell of the result.
const PERIOD: usize = 37;

pub(super) type Grids<T> = (Vec<T>, Vec<T>);

pub(super) struct Problem<T> {
    n: usize,
    steps: usize,
    pub start: Vec<T>,
}

impl<T: Real> Problem<T> {
    pub fn new(n: usize, steps: usize) -> Self {
        let mut start = tabulate(n * n, |_| T::zero());
        start.par_chunks_mut(n).enumerate().for_each(|(y, row)| {
            let period: [T; PERIOD] = std::array::from_fn(|x| noise_at((y % PERIOD) as u64, x));
            row.chunks_mut(PERIOD).for_each(|it| it.copy_from_slice(&period[..it.len()]));
        });
        Problem { n, steps, start }
    }

    fn contest<'a>(&self, setup: &'a Setup) -> Contest<'a, T> {
        self.contest_of(setup, plain)
    }

    /// `plain` takes a side, a number of steps and the grids.
    pub fn contest_of<'a>(
        &self,
        setup: &'a Setup,
        plain: fn(usize, usize, &mut Grids<T>),
    ) -> Contest<'a, T> {
        let (n, edge) = (self.n, self.steps + 1);
        let side = n - (n - 2 * edge - PERIOD) / PERIOD * PERIOD;
        let mut small = Self::new(side, self.steps).grids();
        plain(side, self.steps, &mut small);
        let fold = tabulate(n, |i| match i {
            _ if i < edge => i,
            _ if i >= n - edge => i - (n - side),
            _ => edge + (i - edge) % PERIOD,
        });
        let check = Check::exact(move |c| small.0[fold[c / n] * side + fold[c % n]]);
        Contest::new(setup, 2 * n * n * size_of::<T>() * self.steps, Unit::Bytes, check)
    }

    pub fn grids(&self) -> (Vec<T>, Vec<T>) {
        (duplicate(&self.start), duplicate(&self.start))
    }

    fn enter_indexed(&self, peer: Peer, setup: &Setup, contest: &mut Contest<T>) {
        let (n, grids) = (self.n, || (setup.operand(&self.start), setup.operand(&self.start)));
        contest.enter(peer, grids, move |(new, old)| indexed(n, old.view(), new.view_mut()));
    }

    fn against_peers(&self, mut contest: Contest<T>, native: &[Peer]) -> Outcome {
        let (n, steps) = (self.n, self.steps);
        contest.enter(Peer::Serial, || self.grids(), move |grids| plain(n, steps, grids));
        contest.enter(Peer::Rayon, || self.grids(), move |grids| with_rayon(n, steps, grids));
        let arrays = [cast_slice(&self.start); 2];
        contest.enter_native(native, &T::symbol("diffusion"), &arrays, &[n, steps]);
        contest.finish()
    }
}

pub fn one_step<T: Real>(setup: &Setup) -> Outcome {
    let problem = Problem::<T>::new(setup.size(SMALL), 1);
    let mut contest = problem.contest(setup);
    problem.enter_indexed(Peer::Offload, setup, &mut contest);
    problem.against_peers(contest, WITH_OPENACC)
}

pub fn blocked<T: Real>(setup: &Setup) -> Outcome {
    let (n, steps) = (setup.size(SMALL), 64);
    let problem = Problem::<T>::new(n, steps);
    let mut contest = problem.contest(setup);
    if setup.on_gpu() {
        let arrays = || (duplicate(&problem.start).into(), duplicate(&problem.start).into());
        contest.enter(Peer::Offload, arrays, |it| *it = blocked_arrays(n, steps, take(it)));
    } else {
        let vectors = || problem.grids();
        contest.enter(Peer::Offload, vectors, |it| *it = blocked_vectors(n, steps, take(it)));
    }
    problem.against_peers(contest, HAND_WRITTEN)
}

pub fn iterator_form(setup: &Setup) -> Outcome {
    let n = setup.size(SMALL);
    let problem = Problem::new(n, 1);
    let mut contest = problem.contest(setup);
    let grids = || (setup.operand(&problem.start), setup.operand(&problem.start));
    contest.enter(Peer::Offload, grids, |(new, old)| by_rows(n, old.view(), new.view_mut()));
    problem.enter_indexed(Peer::IndexForm, setup, &mut contest);
    contest.finish()
}

pub fn ndarray_form(setup: &Setup) -> Outcome {
    let n = setup.size(SMALL);
    let problem = Problem::new(n, 1);
    let mut contest = problem.contest(setup);
    let grids = || (square(n, &problem.start), square(n, &problem.start));
    contest.enter_looping(Peer::Offload, grids, |(new, old), clock| on_matrices(old, new, clock));
    problem.enter_indexed(Peer::IndexForm, setup, &mut contest);
    contest.finish()
}
