//! The accelerations of bodies that all attract each other.

use bytemuck::cast_slice;
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{noise, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

/// Added to each squared distance, here and in the C peers.
const SOFTENING: f32 = 0.01;
/// Added to each result, so that one whose terms cancel can be checked by its relative error.
const BIAS: f32 = 4.0;

#[offload(fast_math)]
fn offloaded<const RSQRT: bool>(bodies: [View<f32>; 4], mut pull: ViewMut<f32>) {
    let [x, y, z, mass] = bodies;
    let n = mass.len();
    for i in 0..n {
        let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
        for j in 0..n {
            let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
            let squared = dx * dx + dy * dy + dz * dz + SOFTENING;
            let inverse = if RSQRT { squared.powf(-0.5) } else { 1.0 / squared.sqrt() };
            let strength = mass[j] * inverse * inverse * inverse;
            ax += dx * strength;
            ay += dy * strength;
            az += dz * strength;
        }
        pull[3 * i] = ax + BIAS;
        pull[3 * i + 1] = ay + BIAS;
        pull[3 * i + 2] = az + BIAS;
    }
}

fn plain([x, y, z, mass]: &[Vec<f32>; 4], i: usize) -> [f32; 3] {
    let mut sums = [0.0; 3];
    for (((xj, yj), zj), mass) in x.iter().zip(y).zip(z).zip(mass) {
        let d = [xj - x[i], yj - y[i], zj - z[i]];
        let inverse = 1.0 / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + SOFTENING).sqrt();
        let strength = mass * inverse * inverse * inverse;
        sums = std::array::from_fn(|axis| sums[axis] + d[axis] * strength);
    }
    sums.map(|sum| sum + BIAS)
}

fn run<const RSQRT: bool>(setup: &Setup, symbol: &str) -> Outcome {
    let n = setup.size(301);
    let mut bodies = [1, 2, 3, 4].map(|stream| noise::<f32>(stream, n));
    bodies[3].iter_mut().for_each(|mass| *mass /= 4.0 * n as f32);
    let bodies = &bodies;
    let check = Check::exact(|at| plain(bodies, at / 3)[at % 3]).within(1e-4).sampled();
    // By custom, an interaction counts as 20 operations.
    let mut contest = Contest::new(setup, 20 * n * n, Unit::Flops, check);
    let zeros = || tabulate(3 * n, |_| 0.0f32);
    contest.enter(
        Peer::Offload,
        || (setup.operand(&zeros()), bodies.each_ref().map(|it| setup.operand(it))),
        |(pull, it)| offloaded::<RSQRT>(it.each_ref().map(|it| it.view()), pull.view_mut()),
    );
    let body = |(i, pull): (usize, &mut [f32])| pull.copy_from_slice(&plain(bodies, i));
    contest.enter(Peer::Serial, zeros, move |pull| pull.chunks_mut(3).enumerate().for_each(body));
    contest
        .enter(Peer::Rayon, zeros, move |pull| pull.par_chunks_mut(3).enumerate().for_each(body));
    let [x, y, z, mass] = bodies;
    let pull = zeros();
    let arrays = [&pull, x, y, z, mass].map(|it| cast_slice(it));
    contest.enter_native(&[Peer::OpenMp, Peer::FastMath, Peer::Cuda], symbol, &arrays, &[n]);
    contest.finish()
}

pub fn with_sqrt(setup: &Setup) -> Outcome {
    run::<false>(setup, "nbody")
}

pub fn with_rsqrt(setup: &Setup) -> Outcome {
    run::<true>(setup, "nbody_rsqrt")
}
