//! The dot product.

use bytemuck::{bytes_of, cast_slice};
use offload::{View, offload};
use rayon::prelude::*;

use super::{WITH_OPENACC, stream::CHUNK};
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Real, scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload]
fn offloaded<T: Real>(x: View<T>, y: View<T>) -> T {
    let mut sum = T::zero();
    #[offload(reduction(+: sum))]
    for i in 0..x.len() {
        sum += x[i] * y[i];
    }
    sum
}

/// Several running sums, without which rustc may not vectorise.
pub fn in_lanes<T: Real>(x: &[T], y: &[T]) -> T {
    let ((x, x_rest), (y, y_rest)) = (x.as_chunks::<32>(), y.as_chunks::<32>());
    let mut sums = [T::zero(); 32];
    for (x, y) in x.iter().zip(y) {
        sums = std::array::from_fn(|lane| sums[lane] + x[lane] * y[lane]);
    }
    let rest = x_rest.iter().zip(y_rest).map(|(&x, &y)| x * y);
    sums.into_iter().chain(rest).fold(T::zero(), T::add)
}

pub fn with_rayon<T: Real>(x: &[T], y: &[T]) -> T {
    let chunks = x.par_chunks(CHUNK).zip(y.par_chunks(CHUNK));
    chunks.map(|(x, y)| in_lanes(x, y)).reduce(T::zero, T::add)
}

pub fn run<T: Real>(setup: &Setup) -> Outcome {
    let n = setup.size(10_007);
    // Small integers of both signs sum exactly in any order, so one lost element shows.
    let integer =
        |stream: usize, i: usize| [-2, -1, 1, 2][scramble((2 * i + stream) as u64) as usize >> 54];
    let [x, y] = &[0, 1].map(|stream| tabulate(n, |i| T::of(integer(stream, i) as f32)));
    let sum: i32 = (0..n).into_par_iter().map(|i| integer(0, i) * integer(1, i)).sum();
    let check = Check::exact(|_| T::of(sum as f32));
    let mut contest = Contest::new(setup, 2 * n * size_of::<T>(), Unit::Bytes, check);
    let zero = [T::zero()];
    contest.enter(
        Peer::Offload,
        || (zero, [x, y].map(|it| setup.operand(it))),
        |(sum, [x, y])| *sum = [offloaded(x.view(), y.view())],
    );
    contest.enter(Peer::Serial, || zero, |sum| *sum = [in_lanes(x, y)]);
    contest.enter(Peer::Rayon, || zero, |sum| *sum = [with_rayon(x, y)]);
    let arrays = [bytes_of(&zero[0]), cast_slice(x), cast_slice(y)];
    contest.enter_native(WITH_OPENACC, &T::symbol("dot"), &arrays, &[n]);
    contest.finish()
}
