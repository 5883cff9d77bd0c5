//! Nests with a matrix product's reuse and another expression inside.

use offload::{View, ViewMut, offload};

use super::HAND_WRITTEN;
use super::matmul::Matrices;
use crate::contest::Contest;
use crate::data::Element;
use crate::outcome::Outcome;
use crate::peer::Peer;
use crate::worker::Setup;

#[offload]
fn shortest_paths(n: usize, a: View<f32>, b: View<f32>, mut c: ViewMut<f32>) {
    for i in 0..n {
        for j in 0..n {
            let mut shortest = f32::MAX;
            for k in 0..n {
                shortest = shortest.min(a[i * n + k] + b[k * n + j]);
            }
            c[i * n + j] = shortest;
        }
    }
}

/// Between the rows of `a` and the columns of `b`.
#[offload(fast_math)]
fn squared_distances(n: usize, a: View<f32>, b: View<f32>, mut c: ViewMut<f32>) {
    for i in 0..n {
        for j in 0..n {
            let mut sum = 0.0;
            for k in 0..n {
                let difference = a[i * n + k] - b[k * n + j];
                sum += difference * difference;
            }
            c[i * n + j] = sum;
        }
    }
}

/// No library has these products, so the yardstick is the ordinary one of the same size.
fn finish<'a>(matrices: &'a Matrices<f32>, mut contest: Contest<'a, f32>, name: &str) -> Outcome {
    matrices.enter_native(&mut contest, HAND_WRITTEN, name);
    matrices.enter_native(&mut contest, &[Peer::FastMath], name);
    contest.change_task(matrices.work(), matrices.check_product());
    matrices.enter_native(&mut contest, &[Peer::Cublas], "gemm");
    contest.finish()
}

pub fn min_plus(setup: &Setup) -> Outcome {
    let matrices = Matrices::new(setup);
    // A comparison is one vector instruction, where `min` is three.
    let fold = |c: f32, a: f32, b: f32| if a + b < c { a + b } else { c };
    let check = matrices.check(f32::MAX, fold);
    finish(&matrices, matrices.contest(setup, check, shortest_paths, f32::MAX, fold), "min_plus")
}

pub fn distances(setup: &Setup) -> Outcome {
    let matrices = Matrices::new(setup);
    let fold = |c: f32, a: f32, b: f32| c + (a - b) * (a - b);
    let check = matrices.check(0.0, fold).within(f32::ROUNDING);
    finish(&matrices, matrices.contest(setup, check, squared_distances, 0.0, fold), "distances")
}
