//! Iterator chains beside the `for` loops that they stand for, scans, selections and searches.

use bytemuck::cast_slice;
use offload::{Array, View, ViewMut, offload};
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload]
fn fold_chain(x: View<u32>, y: View<u32>) -> u32 {
    x.iter().zip(y.iter()).fold(0, |sum: u32, (x, y)| sum.wrapping_add(x * y))
}

#[offload(reduction(+: sum))]
fn fold_loop(x: View<u32>, y: View<u32>) -> u32 {
    let mut sum = 0u32;
    for i in 0..x.len() {
        sum = sum.wrapping_add(x[i] * y[i]);
    }
    sum
}

#[offload(scan(+: total))]
fn prefix_sums(x: View<u32>, mut sums: ViewMut<u32>) {
    let mut total = 0u32;
    for i in 0..x.len() {
        total = total.wrapping_add(x[i]);
        sums[i] = total;
    }
}

#[offload]
fn odd(x: View<u32>) -> Array<u32> {
    x.iter().copied().filter(|v| v % 2 == 1).collect()
}

#[offload(scan(+: count))]
fn pack_odd(x: View<u32>, mut kept: ViewMut<u32>) {
    let mut count = 0;
    for i in 0..x.len() {
        if x[i] % 2 == 1 {
            kept[count] = x[i];
            count += 1;
        }
    }
}

#[offload]
fn position_of(x: View<u32>, wanted: u32) -> Option<usize> {
    x.iter().position(|&v| v == wanted)
}

fn numbers(stream: usize, len: usize) -> Vec<u32> {
    tabulate(len, |i| (scramble((2 * i + stream) as u64) >> 50) as u32)
}

pub fn fold(setup: &Setup) -> Outcome {
    let n = setup.size(10_007);
    let [x, y] = &[0, 1].map(|stream| numbers(stream, n));
    let sum = x.par_iter().zip(y).map(|(x, y)| x * y).reduce(|| 0, u32::wrapping_add);
    let mut contest = Contest::new(setup, 8 * n, Unit::Bytes, Check::exact(|_| sum));
    type Fold = fn(View<u32>, View<u32>) -> u32;
    for (peer, fold) in [(Peer::Offload, fold_chain as Fold), (Peer::IndexForm, fold_loop)] {
        contest.enter(
            peer,
            || ([0], [x, y].map(|it| setup.operand(it))),
            move |(sum, [x, y])| *sum = [fold(x.view(), y.view())],
        );
    }
    contest.finish()
}

pub fn scan(setup: &Setup) -> Outcome {
    let x = &numbers(0, setup.size(10_007));
    let serial = |sums: &mut Vec<u32>| {
        let mut total = 0u32;
        for (sum, &v) in sums.iter_mut().zip(x) {
            total = total.wrapping_add(v);
            *sum = total;
        }
    };
    let mut expected = x.clone();
    serial(&mut expected);
    let mut contest = Contest::new(setup, 8 * x.len(), Unit::Bytes, Check::exact(|i| expected[i]));
    contest.enter(
        Peer::Offload,
        || (setup.operand(x), setup.operand(x)),
        |(sums, x)| prefix_sums(x.view(), sums.view_mut()),
    );
    contest.enter(Peer::Serial, || x.clone(), serial);
    contest.enter_native(&[Peer::Cub], "scan", &[cast_slice(x), cast_slice(x)], &[x.len()]);
    contest.finish()
}

/// Keeping the odd numbers, with `enter` to add the offloaded loop, given the room for its output.
fn selection(
    setup: &Setup,
    enter: impl for<'a> FnOnce(&mut Contest<'a, u32>, &'a [u32], &[u32]),
) -> Outcome {
    let x = &numbers(0, setup.size(10_007));
    let with_rayon = || x.par_iter().copied().filter(|v| v % 2 == 1).collect::<Vec<_>>();
    let expected = with_rayon();
    let (bytes, room) = (4 * (x.len() + expected.len()), vec![0; expected.len()]);
    let mut contest = Contest::new(setup, bytes, Unit::Bytes, Check::exact(|i| expected[i]));
    enter(&mut contest, x, &room);
    contest.enter(Peer::Rayon, Vec::new, |kept| *kept = with_rayon());
    let arrays = [cast_slice(&room), cast_slice(x), &[0; 4]];
    contest.enter_native(&[Peer::Cub], "select_odd", &arrays, &[x.len()]);
    contest.finish()
}

pub fn select(setup: &Setup) -> Outcome {
    selection(setup, |contest, x, _| {
        let prepare = || (Array::default(), setup.operand(x));
        contest.enter(Peer::Offload, prepare, |(kept, x)| *kept = odd(x.view()));
    })
}

pub fn pack(setup: &Setup) -> Outcome {
    selection(setup, |contest, x, room| {
        let prepare = || (setup.operand(room), setup.operand(x));
        contest.enter(Peer::Offload, prepare, |(kept, x)| pack_odd(x.view(), kept.view_mut()));
    })
}

/// The answer ends the first of so many `PARTS`, and the rate counts the bytes up to it.
pub fn search<const PARTS: usize>(setup: &Setup) -> Outcome {
    let mut x = numbers(0, setup.size(10_007));
    let at = x.len() / PARTS - 1;
    x[at] = u32::MAX;
    let mut contest = Contest::new(setup, 4 * (at + 1), Unit::Bytes, Check::exact(|_| at as u32));
    contest.enter(
        Peer::Offload,
        || ([0], setup.operand(&x)),
        |(found, x)| *found = [position_of(x.view(), u32::MAX).map_or(0, |at| at as u32)],
    );
    contest.finish()
}
