//! A sparse matrix in compressed rows times a vector.

use bytemuck::cast_slice;
use offload::{View, ViewMut, offload};
use rayon::prelude::*;

use super::HAND_WRITTEN;
use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Element, duplicate, noise, scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload(fast_math)]
fn offloaded(
    starts: View<u32>,
    columns: View<u32>,
    values: View<f32>,
    x: View<f32>,
    mut y: ViewMut<f32>,
) {
    for row in 0..y.len() {
        let mut sum = 0.0;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        y[row] = sum;
    }
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(1009);
    let mut starts = vec![0u32];
    (0..n).for_each(|row| starts.push(starts[row] + 16 + (scramble(row as u64) % 96) as u32));
    let (starts, entries) = (&starts, starts[n] as usize);
    // Within a band around the diagonal, as a mesh gives.
    let column = |k: usize| (k * n / entries + scramble(k as u64) as usize % 2048) % n;
    let columns = &tabulate(entries, |k| column(k) as u32);
    let (values, x) = (&noise::<f32>(1, entries), &noise::<f32>(2, n));
    let product = |row: usize| {
        let range = starts[row] as usize..starts[row + 1] as usize;
        values[range.clone()].iter().zip(&columns[range]).map(|(v, &c)| v * x[c as usize]).sum()
    };
    let check = Check::exact(product).within(f32::ROUNDING);
    let mut contest = Contest::new(setup, 8 * entries + 12 * n, Unit::Bytes, check);
    contest.enter(
        Peer::Offload,
        || {
            let indices = [starts, columns].map(|it| setup.operand(it));
            (setup.operand(x), (indices, [values, x].map(|it| setup.operand(it))))
        },
        |(y, ([starts, columns], [values, x]))| {
            offloaded(starts.view(), columns.view(), values.view(), x.view(), y.view_mut());
        },
    );
    let (fresh, set) = (|| duplicate(x), |(row, y): (usize, &mut f32)| *y = product(row));
    contest.enter(Peer::Serial, fresh, move |y| y.iter_mut().enumerate().for_each(set));
    contest.enter(Peer::Rayon, fresh, move |y| y.par_iter_mut().enumerate().for_each(set));
    let (x, values) = (cast_slice(x), cast_slice(values));
    let arrays = [x, cast_slice(starts), cast_slice(columns), values, x];
    contest.enter_native(HAND_WRITTEN, "csr", &arrays, &[n]);
    contest.finish()
}
