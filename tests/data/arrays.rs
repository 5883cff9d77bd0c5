//! `Array` and its views behave as a vector and its slices do.

use crate::meter::{MIB, alone, discrete, moved, noise};
use offload::{Array, View, ViewMut, offload};
use offload_tests::{agree, modes, panic_of};
use std::ops::Bound;

#[offload]
pub fn scramble(mut a: ViewMut<u32>, key: u32) {
    for i in 0..a.len() {
        a[i] = a[i].rotate_left(5) ^ key.wrapping_add(i as u32);
    }
}

#[offload]
pub fn mix(mut to: ViewMut<u32>, from: View<u32>) {
    for i in 0..to.len() {
        to[i] = to[i].wrapping_mul(31).wrapping_add(from[i]);
    }
}

#[offload(reduction(^: all))]
pub fn parity(a: View<u32>) -> u32 {
    let mut all = 0;
    for i in 0..a.len() {
        all ^= a[i];
    }
    all
}

fn stale(len: usize) -> Array<u32> {
    let mut a = Array::from(noise(len, 1));
    scramble(a.view_mut(..), 7);
    a
}

#[test]
fn every_kind_of_index_fetches_what_it_selects() {
    let _alone = alone();
    agree(|| {
        let mut spent = 4..=6;
        spent.by_ref().for_each(drop);
        let parts = [
            vec![stale(99)[98]],
            stale(99)[3..9].to_vec(),
            stale(99)[3..=9].to_vec(),
            stale(99)[90..].to_vec(),
            stale(99)[..4].to_vec(),
            stale(99)[..=4].to_vec(),
            stale(99)[..].to_vec(),
            stale(99)[99..].to_vec(),
            stale(99)[spent].to_vec(),
            stale(99)[(Bound::Excluded(5), Bound::Included(8))].to_vec(),
            stale(99).view(10..).view(5..20)[2..7].to_vec(),
        ];
        (parts, format!("{:?}", stale(3)))
    });
}

#[test]
fn an_index_out_of_bounds_panics_as_on_a_slice() {
    let _alone = alone();
    let (plain, far) = (noise(9, 0), std::hint::black_box(12));
    for mode in modes() {
        let a = mode.run(|| stale(9));
        let found = [panic_of(|| a[far]), panic_of(|| a[2..far].len()), panic_of(|| a.view(far..))];
        let wanted = [
            panic_of(|| plain[far]),
            panic_of(|| plain[2..far].len()),
            panic_of(|| plain[far..].len()),
        ];
        for (found, wanted) in found.iter().zip(wanted) {
            assert_eq!((&found.message, &found.file), (&wanted.message, &wanted.file));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
struct Odd {
    weight: f32,
    count: u32,
    live: bool,
}

#[offload]
fn age(cells: &mut Array<Odd>, from: usize) {
    for i in from..cells.len() {
        if cells[i].live {
            cells[i].count += i as u32;
        }
    }
}

#[test]
fn elements_of_any_size_are_filled_on_the_device() {
    let _alone = alone();
    agree(|| {
        let mut cells = Array::filled(10_007, Odd { weight: 1.5, count: 3, live: true });
        age(&mut cells, 100);
        cells.view_mut(5000..9001).fill(Odd { weight: -1.0, count: 8, live: true });
        cells.view_mut(7..6000).fill(Odd { weight: 2.0, count: 1, live: false });
        age(&mut cells, 3);
        cells.into_vec()
    });
}

#[test]
fn two_views_of_one_array_meet_in_one_loop() {
    #[offload]
    fn difference(a: View<u32>, b: View<u32>, out: &mut [u32]) {
        for i in 0..out.len() {
            out[i] = a[i].wrapping_sub(b[i]);
        }
    }
    let _alone = alone();
    agree(|| {
        let (a, mut out) = (Array::from(noise(9000, 2)), vec![0; 3000]);
        difference(a.view(5001..), a.view(3..), &mut out);
        out
    });
}

#[test]
fn threads_read_one_array_in_every_way_at_once() {
    let _alone = alone();
    agree(|| {
        let (mut a, settings) = (Array::from(noise(300_000, 3)), offload::Settings::current());
        let mut seen = Vec::new();
        for round in 0..6 {
            scramble(a.view_mut(..), round);
            let read = |way: usize| match way % 4 {
                0 => a.iter().fold(0, |all, x| all ^ x),
                1 => (0..2000).fold(0, |all, i| all ^ a[i * 149 + way]),
                2 => parity(a.view(way * 1000..)),
                _ => a.clone()[way * 7],
            };
            std::thread::scope(|scope| {
                let (read, settings) = (&read, &settings);
                let start = |way| scope.spawn(move || settings.clone().scope(|| read(way)));
                let threads: Vec<_> = (0..8).map(start).collect();
                seen.extend(threads.into_iter().map(|thread| thread.join().unwrap()));
            });
        }
        seen
    });
}

#[test]
fn queued_work_follows_an_array_to_another_thread() {
    let _alone = alone();
    agree(|| {
        let mut a = stale(200_000);
        for key in 0..8 {
            let settings = offload::Settings::current();
            let work = move || settings.scope(|| (scramble(a.view_mut(..), key), a).1);
            a = std::thread::spawn(work).join().unwrap();
        }
        a.into_vec()
    });
}

#[test]
fn arrays_and_views_cross_threads_and_unwinding() {
    fn accepted<T: Send + Sync + std::panic::RefUnwindSafe>(value: T) -> T {
        value
    }
    let mut a = accepted(Array::filled(2, 1.0f32));
    accepted(a.view_mut(..))[1] = 2.0;
    assert_eq!(accepted(a.view(..))[..], [1.0, 2.0]);
}

#[test]
fn long_fills_and_clones_on_the_host_reach_every_element() {
    let value = [1u32, 2, 3];
    let a = Array::filled(1_000_003, value);
    assert!(a.iter().all(|&element| element == value));
    let b = Array::from(a.into_vec());
    assert!(b.clone() == b);
}

#[test]
fn a_change_of_length_moves_only_what_it_touches() {
    let _alone = alone();
    for mode in discrete() {
        let mut a = Array::filled(MIB, 3u32);
        let work = || {
            for round in 0..4 {
                scramble(a.view_mut(..), round);
                a.swap_remove(5);
                a.extend([round, 1, 2]);
                a.resize(a.len() + MIB / 2, 7);
                let (own, ghosts) = a.split_at_mut(MIB);
                ghosts[0] = own[9];
            }
        };
        let (up, down) = mode.run(|| moved(work));
        assert!(up + down < 200, "{up} bytes went up and {down} came down");
    }
}
