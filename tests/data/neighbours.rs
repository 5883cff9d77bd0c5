//! Neighbouring loops share a kernel where that changes nothing.

use crate::meter::{alone, noise};
use offload::{Array, offload};
use offload_tests::{agree, counting_kernels, modes, on_host, panic_of, same_panic};
use std::fmt::Debug;
use std::ops::Deref;

const LEN: usize = 3001;

/// Requires the plain result from so many kernels.
#[track_caller]
fn takes<R: PartialEq + Debug>(wanted: u64, work: impl Fn() -> R) {
    let _alone = alone();
    let plain = on_host(&work);
    for mode in modes() {
        let (found, kernels) = mode.run(|| counting_kernels(&work));
        assert!(found == plain, "{mode:?} differs from the plain loops");
        assert_eq!(kernels, wanted, "{mode:?}");
    }
}

#[test]
fn maps_in_any_spelling_with_arithmetic_between() {
    #[offload]
    fn stages(x: &[u32], y: &mut [u32], z: &mut Array<u32>, mut key: u32) {
        #[offload]
        for i in 0..x.len() {
            y[i] = x[i] ^ key;
        }
        let half = key / 2;
        key += half;
        #[offload]
        y.iter_mut().for_each(|v| *v = v.rotate_left(3) ^ key);
        #[offload]
        for (z, y) in z.iter_mut().zip(&*y) {
            if y % 3 == 0 {
                continue;
            }
            *z ^= y | half;
        }
        #[offload]
        for i in 0..y.len() {
            y[i] ^= z[i];
        }
    }
    takes(1, || {
        let (mut y, mut z) = (vec![0; LEN], Array::from(noise(LEN, 1)));
        stages(&noise(LEN, 2), &mut y, &mut z, 77);
        (y, z)
    });
}

#[test]
fn a_loop_that_needs_other_iterations_starts_a_new_kernel() {
    #[offload]
    fn stages(a: &mut [u32], b: &mut [u32], w: usize) {
        for y in 1..a.len() / w {
            for x in 1..w {
                b[y * w + x] = a[y * w + x] >> 1;
            }
        }
        for y in 1..a.len() / w {
            for x in 1..w {
                b[y * w + x] ^= a[y * w + x - w];
            }
        }
        // Only the inner loop stands in the way of this one.
        for y in 1..a.len() / w {
            for x in 1..w {
                a[y * w + x] ^= b[y * w + x - 1];
            }
        }
        for y in 1..a.len() / w {
            for x in 1..w {
                a[y * w + x] ^= x as u32;
            }
        }
    }
    takes(2, || {
        let (mut a, mut b) = (noise(LEN, 3), noise(LEN, 4));
        stages(&mut a, &mut b, 50);
        (a, b)
    });
}

#[test]
fn parts_of_one_array_keep_their_order() {
    #[offload]
    fn shifted(mut a: Vec<u32>, mut b: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
        let later = &a[1..];
        for i in 0..LEN - 1 {
            b[i] = later[i];
        }
        for i in 0..LEN - 1 {
            a[i] = i as u32;
        }
        (a, b)
    }
    takes(2, || shifted(noise(LEN, 5), noise(LEN, 6)));
}

struct First(Vec<[u32; 1]>, usize);

struct Cell {
    value: usize,
}

impl Deref for First {
    type Target = Cell;

    fn deref(&self) -> &Cell {
        &[Cell { value: 5 }, Cell { value: 9 }][self.0[self.1][0] as usize % 2]
    }
}

#[test]
fn host_code_between_them_sees_the_earlier_ones() {
    fn consume(a: Vec<u32>) -> usize {
        a[7] as usize % 2 + LEN - 1
    }
    #[offload]
    fn stages(mut a: Vec<u32>, mut b: Vec<u32>, mut first: First) -> Vec<u32> {
        let (mut spare, mut other);
        for i in 0..LEN {
            a[i] ^= 1;
        }
        for i in 0..LEN.min(a[3] as usize % 2 + LEN - 1) {
            b[i] ^= a[i];
        }
        for i in 0..LEN {
            first.0[i][0] = 1;
        }
        for i in 0..LEN {
            b[i] ^= first.value as u32;
        }
        spare = a;
        a = b;
        b = spare;
        for i in 0..LEN {
            a[i] ^= b[i];
        }
        for i in 0..consume(b) {
            a[i] ^= 3;
        }
        for v in noise(LEN, 7).iter().zip(&mut a) {
            *v.1 ^= v.0;
        }
        spare = noise(LEN, 8);
        other = spare;
        other.reverse();
        for i in 0..LEN {
            a[i] ^= other[i];
        }
        a
    }
    let _alone = alone();
    agree(|| stages(noise(LEN, 9), noise(LEN, 10), First(vec![[0]; LEN], 2)));
}

#[test]
fn every_way_out_finishes_the_loops_that_wait() {
    #[offload]
    fn stages(a: &mut [u32], divisor: u32, end: Option<usize>, is_large: bool) -> Option<()> {
        #[offload]
        for v in a.iter_mut() {
            *v ^= 1;
        }
        let share = 100 / divisor;
        #[offload(if(is_large))]
        for i in 0..end? {
            a[i] ^= share;
        }
        Some(())
    }
    let _alone = alone();
    for (divisor, end, is_large) in
        [(0, None, true), (1, None, true), (1, Some(0), true), (2, Some(LEN), false)]
    {
        agree(|| {
            let mut a = noise(LEN, 11);
            let fault = (divisor == 0).then(|| panic_of(|| stages(&mut a, divisor, end, is_large)));
            (fault.is_some() || stages(&mut a, divisor, end, is_large).is_some(), fault, a)
        });
    }
}

#[test]
fn a_fault_leaves_the_loop_before_it_whole_and_the_next_untouched() {
    #[offload]
    fn stages(a: &mut [u32], b: &mut [u32], c: &mut [u32]) {
        for i in 0..a.len() {
            a[i] = (i as u32).abs_diff(50);
        }
        for i in 0..a.len() {
            b[i] = 1000 / a[i];
        }
        for i in 0..a.len() {
            c[i] = 1;
        }
    }
    let _alone = alone();
    same_panic(|| stages(&mut [0; 99], &mut [0; 99], &mut [0; 99]));
    agree(|| {
        let [mut a, mut b, mut c] = [0; 3].map(|_| vec![0; LEN]);
        panic_of(|| stages(&mut a, &mut b, &mut c));
        (a, c)
    });
}
