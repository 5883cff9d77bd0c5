//! The spellings of reductions and atomic updates.

use crate::{scattered, signed};
use offload::offload;
use offload_tests::{agree, bits, same_panic};

#[test]
fn spellings_and_operands() {
    #[derive(Debug, PartialEq)]
    struct Tally {
        sum: i64,
        hash: u32,
        momentum: [i32; 3],
    }
    #[offload]
    fn tally(a: &[i32], least: &mut i32) -> (Tally, u64, u8, bool) {
        let mut tally = Tally { sum: -5, hash: 1, momentum: [1, 2, 3] };
        let (mut left, mut mask, mut seen) = (u64::MAX, 0u8, false);
        #[offload(reduction(+: tally.sum, tally.momentum, left), reduction(*: tally.hash))]
        #[offload(reduction(min: least), reduction(^: mask), reduction(||: seen))]
        for x in a {
            tally.sum = (*x as i64) * (1 << 40) + tally.sum;
            tally.hash = tally.hash.wrapping_mul(*x as u32 | 1);
            for axis in 0..3 {
                tally.momentum[axis] -= x * axis as i32;
            }
            left -= x.unsigned_abs() as u64 * (1 << 33);
            if *x < *least {
                *least = *x;
            }
            mask ^= *x as u8;
            seen = seen || *x == 50;
        }
        (tally, left, mask, seen)
    }
    for n in [1, 5000] {
        agree(|| {
            let mut least = 7;
            (tally(&signed(n), &mut least), least)
        });
    }
}

#[test]
fn each_spelling_treats_a_nan_in_its_own_way() {
    #[offload(reduction(max: method, test, first), reduction(min: last))]
    fn extremes(a: &[f32], start: f32) -> ([f32; 4], [usize; 2]) {
        let (mut method, mut test, mut first, mut last) = (start, start, (start, 99), (99, start));
        for i in 0..a.len() {
            method = method.max(a[i]);
            if a[i] > test {
                test = a[i];
            }
            if a[i] > first.0 {
                first = (a[i], i);
            }
            if a[i] <= last.1 {
                last = (i, a[i]);
            }
        }
        ([method, test, first.0, last.1], [first.1, last.0])
    }
    let ties: Vec<f32> =
        signed(3000).iter().map(|&x| if x == 0 { f32::NAN } else { x as f32 }).collect();
    for a in [&ties[..], &[f32::NAN; 3]] {
        for start in [f32::NAN, 1.0, 50.0] {
            agree(|| {
                let (values, places) = extremes(a, start);
                (bits(&values), places)
            });
        }
    }
}

#[test]
fn a_fault_on_the_right_counts_only_if_it_is_reached() {
    #[offload(reduction(&&: all))]
    fn all_positive(table: &[i32], keys: &[usize], mut all: bool) -> bool {
        for i in 0..keys.len() {
            all = all && table[keys[i]] > 0;
        }
        all
    }
    let keys = |first, second| {
        let mut keys = vec![0; 4000];
        (keys[1500], keys[2500], keys[3000]) = (first, second, second * 2);
        keys
    };
    assert!(agree(|| all_positive(&[1, -1], &keys(0, 0), true)));
    assert!(!agree(|| all_positive(&[1, -1], &keys(1, 7), true)));
    assert!(!agree(|| all_positive(&[1, -1], &keys(7, 1), false)));
    same_panic(|| all_positive(&[1, -1], &keys(7, 1), true));
}

#[test]
#[cfg(debug_assertions)]
fn a_result_that_overflows_is_a_fault() {
    #[offload(reduction(+: narrow, wide, down), reduction(*: product))]
    fn reduce(n: usize, [a, b, c, d]: [i64; 4]) -> (u8, i64, u64, i32) {
        let (mut narrow, mut wide, mut down, mut product) = (5u8, 7i64, u64::MAX, -1i32);
        for _ in 0..n {
            narrow += a as u8;
            wide += b;
            down -= c as u64;
            product *= d as i32;
        }
        (narrow, wide, down, product)
    }
    agree(|| reduce(31, [8, i64::MAX / 31, (u64::MAX / 31) as i64, 2]));
    agree(|| reduce(31, [0, i64::MIN / 31, 0, 0]));
    let third = (u64::MAX / 31) as i64 + 1;
    for steps in [[9, 0, 0, 1], [0, i64::MAX / 31 + 1, 0, 1], [0, 0, third, 1], [0, 0, 0, -2]] {
        same_panic(|| reduce(31, steps));
    }
}

#[test]
fn arrays_and_atomics() {
    #[offload]
    fn bin(keys: &[usize]) -> ([u32; 5], Vec<(u16, i64)>, Vec<u32>) {
        let (mut counts, mut cells) = ([1u32; 5], vec![(0u16, 0i64); 9]);
        let (mut next, mut tickets) = (10u32, vec![0; keys.len()]);
        #[offload(reduction(+: counts))]
        for (i, &k) in keys.iter().enumerate() {
            counts[k % 5] += 2;
            counts[0] += 1;
            #[offload(atomic)]
            cells[k % 9].0 |= 1 << (k % 16);
            #[offload(atomic)]
            cells[k % 9].1 -= k as i64;
            #[offload(atomic)]
            {
                let ticket = next;
                next += 1;
                tickets[i] = ticket;
            }
        }
        tickets.sort();
        (counts, cells, tickets)
    }
    agree(|| bin(&scattered(3000, 50)));
}
