//! Conjugate gradients on a screened Poisson equation, for a fixed number of iterations.

use bytemuck::cast_slice;
use offload::offload;
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{noise_at, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::rows::dot::{in_lanes, with_rayon as dot};
use crate::worker::Setup;

const ITERATIONS: usize = 50;
const DIAGONAL: f64 = 4.1;

/// Solves on an `n × n` grid whose edge, like that of `b`, is zero.
#[offload]
fn offloaded(n: usize, b: &[f64]) -> Vec<f64> {
    let (mut x, mut q) = (vec![0.0; n * n], vec![0.0; n * n]);
    let (mut r, mut p) = (b.to_vec(), b.to_vec());
    #[offload(data, copy(x), create(r, p, q))]
    {
        let mut norm = 0.0;
        #[offload(reduction(+: norm))]
        for c in 0..n * n {
            norm += r[c] * r[c];
        }
        for _ in 0..ITERATIONS {
            let mut curvature = 0.0;
            #[offload(reduction(+: curvature))]
            for i in 1..n - 1 {
                for j in 1..n - 1 {
                    let c = i * n + j;
                    q[c] = DIAGONAL * p[c] - p[c - 1] - p[c + 1] - p[c - n] - p[c + n];
                    curvature += p[c] * q[c];
                }
            }
            let alpha = norm / curvature;
            let mut next_norm = 0.0;
            #[offload(reduction(+: next_norm))]
            for c in 0..n * n {
                x[c] += alpha * p[c];
                r[c] -= alpha * q[c];
                next_norm += r[c] * r[c];
            }
            let beta = next_norm / norm;
            norm = next_norm;
            #[offload]
            for c in 0..n * n {
                p[c] = r[c] + beta * p[c];
            }
        }
    }
    x
}

fn with_rayon(n: usize, b: &[f64]) -> Vec<f64> {
    let (mut x, mut q) = (vec![0.0; n * n], vec![0.0; n * n]);
    let (mut r, mut p) = (b.to_vec(), b.to_vec());
    let mut norm = dot(&r, &r);
    for _ in 0..ITERATIONS {
        let apply = |(i, q): (usize, &mut [f64])| {
            let (q, c) = (&mut q[1..][..n - 2], (i + 1) * n + 1);
            let [here, left, right, up, down] =
                [c, c - 1, c + 1, c - n, c + n].map(|c| &p[c..][..n - 2]);
            for j in 0..n - 2 {
                q[j] = DIAGONAL * here[j] - left[j] - right[j] - up[j] - down[j];
            }
            in_lanes(here, q)
        };
        let alpha = norm / q[n..n * (n - 1)].par_chunks_mut(n).enumerate().map(apply).sum::<f64>();
        let rows = (x.par_chunks_mut(n), r.par_chunks_mut(n), p.par_chunks(n), q.par_chunks(n));
        let descend = |(x, r, p, q): (&mut [f64], &mut [f64], &[f64], &[f64])| {
            x.iter_mut().zip(p).for_each(|(x, p)| *x += alpha * p);
            r.iter_mut().zip(q).for_each(|(r, q)| *r -= alpha * q);
            in_lanes(r, r)
        };
        let next_norm: f64 = rows.into_par_iter().map(descend).sum();
        let beta = next_norm / norm;
        norm = next_norm;
        p.par_chunks_mut(n).zip(r.par_chunks(n)).for_each(|(p, r)| {
            p.iter_mut().zip(r).for_each(|(p, r)| *p = r + beta * *p);
        });
    }
    x
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(67);
    let inside = |i: usize| (1..n - 1).contains(&i);
    let source = |c| if inside(c / n) && inside(c % n) { noise_at(1, c) } else { 0.0 };
    let b = &tabulate(n * n, source);
    let expected = with_rayon(n, b);
    let mut result = b.clone();
    let landing = result.as_mut_ptr().expose_provenance();
    let mut contest =
        Contest::new(setup, 1, Unit::Calls, Check::exact(|c| expected[c]).within(1e-8));
    contest.enter(Peer::Offload, Vec::new, |x| *x = offloaded(n, b));
    contest.enter(Peer::Rayon, Vec::new, |x| *x = with_rayon(n, b));
    let (grid, sizes) = (cast_slice(b), [n, ITERATIONS, b.as_ptr().expose_provenance(), landing]);
    contest.enter_native(&[Peer::Cuda], "program_cg", &[grid, grid, grid, grid, &[0; 24]], &sizes);
    contest.finish()
}
