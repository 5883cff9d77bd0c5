//! Only what is needed moves.

use crate::arrays::{mix, parity, scramble};
use crate::meter::{MIB, alone, discrete, moved, noise};
use offload::{Array, View, ViewMut, offload};
use offload_tests::{Child, Mode, agree, counting_kernels, modes, on_host};

const LEN: usize = 100_000;
const BYTES: usize = 4 * LEN;

fn in_discrete_modes(work: impl Fn()) {
    let _alone = alone();
    discrete().for_each(|mode| mode.run(&work));
}

#[offload]
fn number(out: &mut [u32], step: usize) {
    for i in (0..out.len()).step_by(step) {
        out[i] = i as u32;
    }
}

#[test]
fn an_array_goes_up_once_and_comes_back_by_ranges() {
    in_discrete_modes(|| {
        let mut a = Array::from(noise(LEN, 0));
        assert_eq!(moved(|| (0..5).for_each(|key| scramble(a.view_mut(..), key))), (BYTES, 0));
        assert_eq!(moved(|| assert_eq!(a[100..300].len() + a.len(), 200 + LEN)), (0, 800));
        assert_eq!(moved(|| a[250..350].reverse()), (0, 200));
        assert_eq!(moved(|| scramble(a.view_mut(..), 1)), (400, 0));
        assert_eq!(moved(|| assert_eq!(a.iter().count(), LEN)), (0, BYTES));
        assert_eq!(moved(|| scramble(a.view_mut(..), 2)), (0, 0));
    });
}

#[test]
fn fills_and_clones_move_nothing() {
    in_discrete_modes(|| {
        let mut last = Array::default();
        let work = || {
            let mut a = Array::filled(LEN, 3);
            scramble(a.view_mut(10..), 1);
            let mut b = a.clone();
            a.view_mut(..LEN / 2).fill(9);
            mix(b.view_mut(..), a.view(..));
            a.clone_from(&b);
            last = a;
        };
        assert_eq!(moved(work), (0, 0));
        assert_eq!(last[..2], [3 * 31 + 9; 2]);
    });
}

#[test]
fn an_array_that_resets_a_resident_one_goes_up_once() {
    in_discrete_modes(|| {
        let start: Array<u32> = (0..LEN as u32).collect();
        let mut state = Array::filled(LEN, 0);
        scramble(state.view_mut(..), 1);
        for uploaded in [BYTES, 0, 0] {
            let again = || {
                state.clone_from(&start);
                scramble(state.view_mut(..), 1);
            };
            assert_eq!(moved(again), (uploaded, 0));
        }
        let mut wanted: Array<u32> = (0..LEN as u32).collect();
        scramble(wanted.view_mut(..), 1);
        assert!(state == wanted && start.iter().copied().eq(0..LEN as u32));
    });
}

#[test]
fn a_host_slice_moves_only_its_footprint() {
    #[offload]
    fn window(a: &mut [u32], from: &[u32], at: usize) {
        for i in at..at + 1000 {
            a[i] ^= from[i + 50];
        }
    }
    in_discrete_modes(|| {
        let (mut a, from) = (noise(LEN, 0), noise(LEN, 1));
        assert_eq!(moved(|| window(&mut a, &from, 77_777)), (8000, 4000));
    });
}

#[test]
fn what_is_wholly_overwritten_is_not_uploaded() {
    in_discrete_modes(|| {
        let mut out = noise(LEN, 0);
        assert_eq!(moved(|| number(&mut out, 1)), (0, BYTES));
    });
    let _alone = alone();
    agree(|| {
        let mut out = noise(LEN, 0);
        number(&mut out, 3);
        out
    });
}

#[test]
fn a_scan_by_index_fetches_the_array_once() {
    in_discrete_modes(|| {
        let mut a = Array::from(noise(LEN, 0));
        scramble(a.view_mut(..), 1);
        let wanted = parity(a.view(..));
        let scan = || assert_eq!((0..LEN).rev().fold(0, |all, i| all ^ a[i]), wanted);
        assert_eq!(moved(scan), (0, BYTES));
    });
}

#[test]
fn columns_move_alone_in_either_direction() {
    const WIDTH: usize = 5000;
    let rows = LEN / WIDTH;
    in_discrete_modes(|| {
        let (mut a, mut plain) = (Array::from(noise(LEN, 0)), noise(LEN, 0));
        scramble(a.view_mut(..), 1);
        on_host(|| scramble(ViewMut::from(&mut plain[..]), 1));
        let (up, down) = moved(|| {
            for y in 0..rows {
                assert_eq!(a[y * WIDTH + 3], plain[y * WIDTH + 3]);
            }
            for last in (1..=rows).rev().map(|y| y * WIDTH - 1) {
                a[last] ^= 1;
                plain[last] ^= 1;
            }
            scramble(a.view_mut(..), 2);
        });
        assert!(up == 4 * rows && down <= 8 * rows + 16, "{up} bytes went up, {down} came down");
        on_host(|| scramble(ViewMut::from(&mut plain[..]), 2));
        assert!(a[..] == plain);
    });
}

#[test]
fn pushes_onto_an_array_stay_on_the_device() {
    #[offload]
    fn keep_odd(a: &[u32], odd: &mut Array<u32>) {
        for &v in a {
            if v % 2 == 1 {
                odd.push(v);
            }
        }
    }
    in_discrete_modes(|| {
        let (a, mut odd) = (noise(LEN, 0), Array::new());
        let (_, down) = moved(|| keep_odd(&a, &mut odd));
        assert!(down < BYTES / 8, "{down} bytes came down");
        keep_odd(&a[..999], &mut odd);
        assert!(odd.iter().eq(a.iter().chain(&a[..999]).filter(|&v| v % 2 == 1)));
    });
}

#[test]
fn searches_and_extremes_fetch_only_their_item() {
    #[offload]
    fn largest(a: &mut Array<u32>) -> Option<&u32> {
        a.iter().max()
    }
    #[offload]
    fn pick(a: &Array<u32>, b: Array<u32>) -> impl PartialEq + use<> {
        let gap = a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max();
        let least = a.iter().copied().enumerate().min_by_key(|it| it.1);
        let last = b.iter().rev().find(|&&v| v % 1000 == 7).copied();
        (gap, least, last, (0..a.len()).map(|i| a[i] ^ b[i]).min())
    }
    let run = || {
        let [mut a, mut b] = [0, 1].map(|seed| Array::from(noise(LEN, seed)));
        scramble(a.view_mut(..), 1);
        scramble(b.view_mut(..), 2);
        (largest(&mut a).copied(), pick(&a, b))
    };
    in_discrete_modes(|| {
        let expected = on_host(run);
        let (_, down) = moved(|| assert!(run() == expected));
        assert!(down < BYTES / 8, "{down} bytes came down");
    });
}

#[test]
fn a_region_moves_each_array_once_whatever_it_swaps() {
    #[offload]
    fn smooth(mut old: Vec<u32>) -> (Vec<u32>, u32) {
        let (mut new, mut probe) = (old.clone(), 0);
        #[offload(data, copy(old), create(new))]
        for step in 0..9 {
            #[offload]
            for i in 0..old.len() {
                new[i] = old[i] / 2 + old[old.len() - 1 - i] / 3;
            }
            match step % 3 {
                0 => std::mem::swap(&mut old, &mut new),
                1 => (old, new) = (new, old),
                _ => [old, new] = [new, old],
            }
            probe ^= old[5];
        }
        (old, probe)
    }
    in_discrete_modes(|| {
        let (up, down) = moved(|| drop(smooth(noise(LEN, 0))));
        assert!((BYTES..BYTES + 100).contains(&up), "{up}");
        assert!((BYTES..BYTES + 100).contains(&down), "{down}");
    });
    let _alone = alone();
    agree(|| smooth(noise(LEN, 0)));
}

#[test]
fn a_region_moves_nothing_for_a_size() {
    use ndarray::{Array2, ArrayRef2};
    type Arrays<'a> = (Vec<u32>, &'a mut [u32], &'a mut [u32; 400], Box<[u32]>);
    #[offload]
    fn step((mut a, b, c, mut d): Arrays, mut e: Array2<u32>, f: &mut ArrayRef2<u32>) -> usize {
        let mut sizes = 0;
        #[offload(data)]
        for _ in 0..3 {
            #[offload]
            for i in 0..400 {
                (a[i], b[i], c[i], d[i]) = (a[i] + 1, b[i] + 1, c[i] + 1, d[i] + 1);
                (e[[i, 0]], f[[i, 0]]) = (e[[i, 0]] + 1, f[[i, 0]] + 1);
            }
            sizes += a.len() + a.capacity() + b.len() + c.len() + usize::from(d.is_empty());
            sizes += e.dim().0 + e.nrows() + f.shape()[0] + f.ncols();
        }
        sizes
    }
    in_discrete_modes(|| {
        let (flat, grid) = (|| vec![0; 400], || Array2::zeros((400, 1)));
        let work =
            || _ = step((flat(), &mut flat(), &mut [0; 400], flat().into()), grid(), &mut grid());
        assert_eq!(moved(work), (6 * 1600, 6 * 1600));
    });
}

#[test]
fn shared_memory_is_never_copied() {
    let _alone = alone();
    if modes().contains(&Mode::Cpu) {
        let (mut a, b) = (Array::from(noise(LEN, 0)), noise(LEN, 1));
        let work = || assert_eq!(moved(|| mix(a.view_mut(..), View::from(&b[..]))), (0, 0));
        Mode::Cpu.run(work);
    }
}

#[test]
fn large_transfers_arrive_whole() {
    let _alone = alone();
    let (to, from) = (noise(2 * MIB + 13, 0), noise(2 * MIB + 13, 1));
    agree(|| {
        let mut to = to.clone();
        mix(ViewMut::from(&mut to[1..]), View::from(&from[..]));
        to
    });
}

#[test]
fn a_long_kernel_overlaps_its_copies() {
    /// Its bounds promise much work, though little is done.
    #[offload]
    fn trailing_zeros(a: &mut [u64]) {
        for i in 0..a.len() {
            let mut zeros = 0;
            for bit in 0..1000 {
                if ((a[i] | 8) >> (bit % 64)) & 1 == 1 {
                    break;
                }
                zeros += 1;
            }
            a[i] = zeros;
        }
    }
    let input: Vec<_> = (0..2 * MIB as u64 + 5).collect();
    in_discrete_modes(|| {
        let mut a = input.clone();
        let (bytes, kernels) = counting_kernels(|| moved(|| trailing_zeros(&mut a)));
        assert!(kernels >= 4 && bytes == (8 * a.len(), 8 * a.len()), "{kernels}, {bytes:?}");
        assert!(a.iter().zip(&input).all(|(&zeros, x)| zeros as u32 == (x | 8).trailing_zeros()));
    });
}

#[test]
fn an_array_that_keeps_making_the_round_trip_gets_one_warning() {
    let steps = |step: fn(&mut Array<u32>)| {
        Child::new().run(|| {
            let mut a = Array::from(noise(LEN, 0));
            let work = || {
                for key in 0..30 {
                    scramble(a.view_mut(..), key);
                    step(&mut a);
                }
            };
            discrete().next().unwrap().run(work);
        })
    };
    if discrete().next().is_none() {
        return;
    }
    let runs = [steps(|a| number(a, 2)), steps(|a| a.reverse()), steps(|a| a[3] += 1)];
    for (run, warnings) in runs.into_iter().zip([1, 1, 0]) {
        let Some(run) = run else { return };
        assert_eq!(run.stderr.matches("round trip").count(), warnings, "{}", run.stderr);
        assert_eq!(run.stderr.contains("`View`"), warnings > 0);
    }
}
