//! Several loops in a row, with sums that feed later ones.

use offload::{Array, View, ViewMut, offload};
use rayon::prelude::*;

use super::plain::dot;
use super::task::{Match::*, Task, Work::*, zeros};
use super::{Loop, entry};
use crate::outcome::Outcome;

const ITERATIONS: usize = 50;
const DIAGONAL: f32 = 4.1;

#[offload]
fn tone_curve(light: View<f32>, mut shade: ViewMut<f32>) {
    for i in 0..light.len() {
        shade[i] = 3.0 * light[i] - 1.75;
    }
    for it in shade.iter_mut() {
        *it = it.abs();
    }
    for i in 0..light.len() {
        shade[i] = shade[i] * light[i] + 0.5;
    }
    for it in shade.iter_mut() {
        *it = it.min(1.5);
    }
}

/// Conjugate gradients with a loop for each operation, on a grid whose rim stays zero.
#[offload]
fn solve(n: usize, source: View<f32>, mut x: ViewMut<f32>) {
    let [mut r, mut p, mut q] = [(); 3].map(|()| Array::filled(n * n, 0.0f32));
    x.fill(0.0);
    let mut norm = 0.0;
    #[offload(reduction(+: norm))]
    for y in 1..n - 1 {
        for c in y * n + 1..(y + 1) * n - 1 {
            (r[c], p[c]) = (source[c], source[c]);
            norm += source[c] * source[c];
        }
    }
    for _ in 0..ITERATIONS {
        #[offload]
        for y in 1..n - 1 {
            for x in 1..n - 1 {
                let c = y * n + x;
                q[c] = DIAGONAL * p[c] - p[c - 1] - p[c + 1] - p[c - n] - p[c + n];
            }
        }
        #[offload]
        let curvature: f32 = p.iter().zip(&q).map(|(p, q)| p * q).sum();
        let alpha = norm / curvature;
        #[offload]
        for c in 0..n * n {
            x[c] += alpha * p[c];
        }
        #[offload]
        for c in 0..n * n {
            r[c] -= alpha * q[c];
        }
        #[offload]
        let next_norm: f32 = r.iter().map(|r| r * r).sum();
        let beta = next_norm / norm;
        norm = next_norm;
        #[offload]
        for c in 0..n * n {
            p[c] = r[c] + beta * p[c];
        }
    }
}

fn solve_with_rayon(n: usize, source: &[f32], x: &mut [f32]) {
    let [mut r, mut q] = [(); 2].map(|()| vec![0.0f32; n * n]);
    x.fill(0.0);
    for inner in (1..n - 1).map(|y| y * n + 1..(y + 1) * n - 1) {
        r[inner.clone()].copy_from_slice(&source[inner]);
    }
    let (mut p, mut norm) = (r.clone(), r.par_chunks(n).map(|r| dot(r, r)).sum::<f32>());
    for _ in 0..ITERATIONS {
        let apply = |(y, q): (usize, &mut [f32])| {
            let (q, c) = (&mut q[1..][..n - 2], (y + 1) * n + 1);
            let [here, left, right, up, down] =
                [c, c - 1, c + 1, c - n, c + n].map(|c| &p[c..][..n - 2]);
            for x in 0..n - 2 {
                q[x] = DIAGONAL * here[x] - left[x] - right[x] - up[x] - down[x];
            }
            dot(here, q)
        };
        let alpha = norm / q[n..n * (n - 1)].par_chunks_mut(n).enumerate().map(apply).sum::<f32>();
        let rows = (x.par_chunks_mut(n), r.par_chunks_mut(n), p.par_chunks(n), q.par_chunks(n));
        let descend = |(x, r, p, q): (&mut [f32], &mut [f32], &[f32], &[f32])| {
            x.iter_mut().zip(p).for_each(|(x, p)| *x += alpha * p);
            r.iter_mut().zip(q).for_each(|(r, q)| *r -= alpha * q);
            dot(r, r)
        };
        let next_norm: f32 = rows.into_par_iter().map(descend).sum();
        let beta = next_norm / std::mem::replace(&mut norm, next_norm);
        p.par_chunks_mut(n).zip(r.par_chunks(n)).for_each(|(p, r)| {
            p.iter_mut().zip(r).for_each(|(p, r)| *p = r + beta * *p);
        });
    }
}

fn conjugate_gradients(task: Task, [n]: [usize; 1]) -> Outcome {
    let (source, work) = (task.noise(n * n), Flops(16 * ITERATIONS * n * n));
    task.run(
        work,
        Iterated,
        zeros(n * n),
        |x| solve(n, source.view(), x),
        |x| solve_with_rayon(n, &source, x),
    )
}

#[rustfmt::skip]
pub fn loops() -> Vec<Loop> {
    vec![
        entry("pipeline", "four maps in a row", 0.9, [[5001], [1 << 24], [1 << 26]], |task, [n]| {
            let light = task.noise(n);
            task.run(Bytes(8 * n), Exact, zeros(n), |out| tone_curve(light.view(), out), |out: &mut [f32]| {
                out.par_chunks_mut(1 << 14).zip(light.par_chunks(1 << 14)).for_each(|(out, light)| {
                    out.iter_mut().zip(light).for_each(|(out, it)| *out = ((3.0 * it - 1.75).abs() * it + 0.5).min(1.5));
                });
            })
        }),
        entry("cg-4096", "50 iterations of conjugate gradients, a loop for each operation", 1.1, [[67], [1024], [4096]], conjugate_gradients),
        entry("cg-256", "the same, where launches are most of the time", 0.6, [[40], [256], [256]], conjugate_gradients),
    ]
}
