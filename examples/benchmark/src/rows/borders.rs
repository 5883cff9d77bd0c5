//! The 5-point stencil under `time_block`, with edges that wrap or clamp.

use std::mem::swap;

use bytemuck::cast_slice;
use offload::{Array, offload};
use rayon::prelude::*;

use super::diffusion::{Grids, Problem, SMALL, WEIGHT};
use crate::outcome::Outcome;
use crate::peer::Peer;
use crate::worker::Setup;

const STEPS: usize = 64;

/// The places before and after one of `n`.
#[offload(routine)]
fn beside(at: usize, n: usize, wraps: bool) -> (usize, usize) {
    if wraps {
        ((at + n - 1) % n, (at + 1) % n)
    } else {
        (at.saturating_sub(1), (at + 1).min(n - 1))
    }
}

#[offload]
fn blocked<const WRAPS: bool>(n: usize, old: &mut Array<f32>, new: &mut Array<f32>) {
    #[offload(data, time_block)]
    for _ in 0..STEPS {
        #[offload]
        for y in 0..n {
            for x in 0..n {
                let ((up, down), (left, right)) = (beside(y, n, WRAPS), beside(x, n, WRAPS));
                let across = old[y * n + x] + old[y * n + left] + old[y * n + right];
                new[y * n + x] = WEIGHT * (across + old[up * n + x] + old[down * n + x]);
            }
        }
        swap(old, new);
    }
}

/// The ends of each row are apart, so that rustc vectorises the rest.
fn with_rayon<const WRAPS: bool>(n: usize, steps: usize, (old, new): &mut Grids<f32>) {
    for _ in 0..steps {
        new.par_chunks_mut(n).enumerate().for_each(|(y, row)| {
            let (up, down) = beside(y, n, WRAPS);
            let (row, [here, up, down]) =
                (&mut row[..n], [y, up, down].map(|y| &old[y * n..][..n]));
            for x in 1..n - 1 {
                row[x] = WEIGHT * (here[x] + here[x - 1] + here[x + 1] + up[x] + down[x]);
            }
            for x in [0, n - 1] {
                let (left, right) = beside(x, n, WRAPS);
                row[x] = WEIGHT * (here[x] + here[left] + here[right] + up[x] + down[x]);
            }
        });
        swap(old, new);
    }
}

pub fn run<const WRAPS: bool>(setup: &Setup) -> Outcome {
    let n = setup.size(SMALL);
    let problem = Problem::<f32>::new(n, STEPS);
    let mut contest = problem.contest_of(setup, with_rayon::<WRAPS>);
    let arrays = || {
        let (old, new) = problem.grids();
        (Array::from(old), Array::from(new))
    };
    contest.enter(Peer::Offload, arrays, |(old, new)| blocked::<WRAPS>(n, old, new));
    contest.enter(Peer::Rayon, || problem.grids(), |grids| with_rayon::<WRAPS>(n, STEPS, grids));
    let symbol = if WRAPS { "diffusion_torus" } else { "diffusion_clamped" };
    contest.enter_native(&[Peer::Cuda], symbol, &[cast_slice(&problem.start); 2], &[n, STEPS]);
    contest.finish()
}
