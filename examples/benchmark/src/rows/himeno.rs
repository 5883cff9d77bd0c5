//! Himeno's 19-point Jacobi sweep, in two passes, with noise in every coefficient.

use bytemuck::{bytes_of, cast_slice};
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use super::HAND_WRITTEN;
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{duplicate, noise};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

const OMEGA: f32 = 0.8;
/// The second sweep's residual is checked, and it depends on all that the first one wrote.
const SWEEPS: usize = 2;

/// One sweep of an `n × n × 2n` grid. Gives the sum of the squared residuals.
#[offload]
fn offloaded(
    n: usize,
    fields: [View<f32>; 12],
    mut p: ViewMut<f32>,
    mut next: ViewMut<f32>,
) -> f64 {
    let [a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, source, mask] = fields;
    let (row, plane) = (2 * n, 2 * n * n);
    let mut total = 0.0;
    #[offload(reduction(+: total))]
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            for k in 1..row - 1 {
                let m = i * plane + j * row + k;
                let (up, down) = (m + plane, m - plane);
                let sum = a0[m] * p[up]
                    + a1[m] * p[m + row]
                    + a2[m] * p[m + 1]
                    + b0[m] * (p[up + row] - p[up - row] - p[down + row] + p[down - row])
                    + b1[m] * (p[m + row + 1] - p[m - row + 1] - p[m + row - 1] + p[m - row - 1])
                    + b2[m] * (p[up + 1] - p[down + 1] - p[up - 1] + p[down - 1])
                    + c0[m] * p[down]
                    + c1[m] * p[m - row]
                    + c2[m] * p[m - 1]
                    + source[m];
                let residual = (sum * a3[m] - p[m]) * mask[m];
                total += f64::from(residual * residual);
                next[m] = p[m] + OMEGA * residual;
            }
        }
    }
    #[offload]
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            for k in 1..row - 1 {
                let m = i * plane + j * row + k;
                p[m] = next[m];
            }
        }
    }
    total
}

/// The first pass over the inside of plane `i`, sliced by rows so that rustc vectorises it.
fn plain_plane(n: usize, fields: &[Vec<f32>; 12], p: &[f32], i: usize, next: &mut [f32]) -> f64 {
    let (row, plane, len) = (2 * n, 2 * n * n, 2 * n - 2);
    let mut squares = vec![0.0f32; len];
    for j in 1..n - 1 {
        let m = i * plane + j * row + 1;
        let (up, down) = (m + plane, m - plane);
        let field = |which: usize| &fields[which][m..][..len];
        let (a0, a1, a2, a3) = (field(0), field(1), field(2), field(3));
        let (b0, b1, b2, source) = (field(4), field(5), field(6), field(10));
        let (c0, c1, c2, mask) = (field(7), field(8), field(9), field(11));
        let at = |start: usize| &p[start..][..len];
        let ij = (at(up + row), at(up - row), at(down + row), at(down - row));
        let jk = (at(m + row + 1), at(m - row + 1), at(m + row - 1), at(m - row - 1));
        let ik = (at(up + 1), at(down + 1), at(up - 1), at(down - 1));
        let (ahead, behind) =
            ((at(up), at(m + row), at(m + 1)), (at(down), at(m - row), at(m - 1)));
        let (here, next, squares) = (at(m), &mut next[j * row + 1..][..len], &mut squares[..len]);
        for k in 0..len {
            let sum = a0[k] * ahead.0[k]
                + a1[k] * ahead.1[k]
                + a2[k] * ahead.2[k]
                + b0[k] * (ij.0[k] - ij.1[k] - ij.2[k] + ij.3[k])
                + b1[k] * (jk.0[k] - jk.1[k] - jk.2[k] + jk.3[k])
                + b2[k] * (ik.0[k] - ik.1[k] - ik.2[k] + ik.3[k])
                + c0[k] * behind.0[k]
                + c1[k] * behind.1[k]
                + c2[k] * behind.2[k]
                + source[k];
            let residual = (sum * a3[k] - here[k]) * mask[k];
            squares[k] += residual * residual;
            next[k] = here[k] + OMEGA * residual;
        }
    }
    squares.into_iter().map(f64::from).sum()
}

fn plain(n: usize, fields: &[Vec<f32>; 12], [p, next]: &mut [Vec<f32>; 2]) -> f64 {
    let planes = next.chunks_mut(2 * n * n).enumerate().take(n - 1).skip(1);
    let total = planes.map(|(i, next)| plain_plane(n, fields, p, i, next)).sum();
    p.copy_from_slice(next);
    total
}

fn with_rayon(n: usize, fields: &[Vec<f32>; 12], [p, next]: &mut [Vec<f32>; 2]) -> f64 {
    let plane = 2 * n * n;
    let planes = next.par_chunks_mut(plane).enumerate().take(n - 1).skip(1);
    let total = planes.map(|(i, next)| plain_plane(n, fields, p, i, next)).sum();
    p.par_chunks_mut(plane).zip(next.par_chunks(plane)).for_each(|(p, it)| p.copy_from_slice(it));
    total
}

fn last_of_sweeps(mut sweep: impl FnMut() -> f64) -> [f64; 1] {
    [(0..SWEEPS).fold(0.0, |_, _| sweep())]
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(12);
    let mut fields: [Vec<f32>; 12] = std::array::from_fn(|it| noise(it as u64, 2 * n * n * n));
    // Small enough for the sweeps to converge.
    fields[3].par_iter_mut().for_each(|a3| *a3 /= 18.0);
    let (fields, start) = (&fields, &noise::<f32>(12, 2 * n * n * n));
    let fresh = || ([0.0], [duplicate(start), duplicate(start)]);
    let (_, mut grids) = fresh();
    let [expected] = last_of_sweeps(|| with_rayon(n, fields, &mut grids));
    let work = SWEEPS * 34 * (n - 2) * (n - 2) * (2 * n - 2);
    let mut contest =
        Contest::new(setup, work, Unit::Flops, Check::exact(|_| expected).within(1e-5));
    let operands = || fields.each_ref().map(|it| setup.operand(it));
    contest.enter(
        Peer::Offload,
        || ([0.0], (operands(), setup.operand(start), setup.operand(start))),
        |(total, (fields, p, next))| {
            let views = || fields.each_ref().map(|it| it.view());
            *total = last_of_sweeps(|| offloaded(n, views(), p.view_mut(), next.view_mut()));
        },
    );
    contest.enter(Peer::Serial, fresh, |(total, grids)| {
        *total = last_of_sweeps(|| plain(n, fields, grids));
    });
    contest.enter(Peer::Rayon, fresh, |(total, grids)| {
        *total = last_of_sweeps(|| with_rayon(n, fields, grids));
    });
    let mut arrays = vec![bytes_of(&0.0f64), cast_slice(start), cast_slice(start)];
    arrays.extend(fields.iter().map(|it| cast_slice::<f32, u8>(it)));
    contest.enter_native(HAND_WRITTEN, "himeno", &arrays, &[n, SWEEPS]);
    contest.finish()
}
