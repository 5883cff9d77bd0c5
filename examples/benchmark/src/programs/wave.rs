//! A wave in an uneven medium, driven at one point by host code, which also records a trace.

use std::mem::swap;

use bytemuck::cast_slice;
use offload::offload;
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{noise, noise_at, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

const STEPS: usize = 200;

fn drive(step: usize) -> f32 {
    (0.3 * step as f32).sin()
}

/// Gives the last field, followed by the trace.
#[offload]
fn offloaded(n: usize, speed: &[f32], start: &[f32]) -> Vec<f32> {
    let (mut now, mut other) = (start.to_vec(), start.to_vec());
    let (source, mut trace) = (n * (n / 2) + n / 2, Vec::new());
    #[offload(data, copyin(speed), copy(now), create(other))]
    for step in 0..STEPS {
        now[source] += drive(step);
        #[offload]
        for y in 1..n - 1 {
            for x in 1..n - 1 {
                let c = y * n + x;
                let bend = now[c - 1] + now[c + 1] + now[c - n] + now[c + n] - 4.0 * now[c];
                other[c] = 2.0 * now[c] - other[c] + speed[c] * bend;
            }
        }
        swap(&mut now, &mut other);
        trace.push(now[source + 9]);
    }
    now.extend(trace);
    now
}

fn with_rayon(n: usize, speed: &[f32], start: &[f32]) -> Vec<f32> {
    let (mut now, mut other) = (start.to_vec(), start.to_vec());
    let (source, mut trace) = (n * (n / 2) + n / 2, Vec::new());
    for step in 0..STEPS {
        now[source] += drive(step);
        other[n..n * (n - 1)].par_chunks_mut(n).enumerate().for_each(|(y, row)| {
            let c = (y + 1) * n + 1;
            let (row, speed) = (&mut row[1..][..n - 2], &speed[c..][..n - 2]);
            let [here, left, right, up, down] =
                [c, c - 1, c + 1, c - n, c + n].map(|c| &now[c..][..n - 2]);
            for x in 0..n - 2 {
                let bend = left[x] + right[x] + up[x] + down[x] - 4.0 * here[x];
                row[x] = 2.0 * here[x] - row[x] + speed[x] * bend;
            }
        });
        swap(&mut now, &mut other);
        trace.push(now[source + 9]);
    }
    now.extend(trace);
    now
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(67);
    let (speed, start) = (&tabulate(n * n, |c| 0.4 * noise_at::<f32>(1, c)), &noise(2, n * n));
    let expected = with_rayon(n, speed, start);
    let mut result = vec![1.0f32; n * n + STEPS];
    let mut contest = Contest::new(setup, 1, Unit::Calls, Check::exact(|c| expected[c]));
    contest.enter(Peer::Offload, Vec::new, |field| *field = offloaded(n, speed, start));
    contest.enter(Peer::Rayon, Vec::new, |field| *field = with_rayon(n, speed, start));
    let [speed_at, start_at] = [speed, start].map(|it| it.as_ptr().expose_provenance());
    let sizes = [n, STEPS, speed_at, start_at, result.as_mut_ptr().expose_provenance()];
    let (field, grid) = (vec![0; size_of_val(&expected[..])], cast_slice(start));
    contest.enter_native(&[Peer::Cuda], "program_wave", &[&field, grid, grid, grid], &sizes);
    contest.finish()
}
