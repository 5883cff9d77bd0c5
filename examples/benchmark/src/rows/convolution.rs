//! A square filter over an image. Nobody knows the filter's size until run time.

use bytemuck::cast_slice;
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use super::HAND_WRITTEN;
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Element, duplicate, noise};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload(fast_math)]
fn offloaded(n: usize, k: usize, image: View<f32>, filter: View<f32>, mut out: ViewMut<f32>) {
    let width = n + k - 1;
    for y in 0..n {
        for x in 0..n {
            let mut sum = 0.0;
            for dy in 0..k {
                for dx in 0..k {
                    sum += filter[dy * k + dx] * image[(y + dy) * width + x + dx];
                }
            }
            out[y * n + x] = sum;
        }
    }
}

pub fn run(setup: &Setup) -> Outcome {
    let (n, k) = (setup.size(75), std::hint::black_box(9));
    let width = n + k - 1;
    let [out, image, filter] = &[n, width, k].map(|side| noise::<f32>(side as u64, side * side));
    let under = move |tap: usize, y: usize| &image[(y + tap / k) * width + tap % k..];
    let cell = |c: usize| (0..k * k).map(|tap| filter[tap] * under(tap, c / n)[c % n]).sum();
    let check = Check::exact(cell).within(f32::ROUNDING).sampled();
    let mut contest = Contest::new(setup, 2 * n * n * k * k, Unit::Flops, check);
    contest.enter(
        Peer::Offload,
        || (setup.operand(out), [image, filter].map(|it| setup.operand(it))),
        |(out, [image, filter])| offloaded(n, k, image.view(), filter.view(), out.view_mut()),
    );
    // A whole row for each tap, which vectorises.
    let row = move |(y, row): (usize, &mut [f32])| {
        row.fill(0.0);
        for (tap, &weight) in filter.iter().enumerate() {
            row.iter_mut().zip(under(tap, y)).for_each(|(sum, pixel)| *sum += weight * pixel);
        }
    };
    let fresh = || duplicate(out);
    contest.enter(Peer::Serial, fresh, move |out| out.chunks_mut(n).enumerate().for_each(row));
    contest.enter(Peer::Rayon, fresh, move |out| out.par_chunks_mut(n).enumerate().for_each(row));
    let arrays = [out, image, filter].map(|it| cast_slice(it));
    contest.enter_native(HAND_WRITTEN, "convolution", &arrays, &[n, k]);
    contest.finish()
}
