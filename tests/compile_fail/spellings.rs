//! The less common spellings of reductions and atomic updates compile, and mean what they say.

use offload::offload;
use offload_tests::agree;
use std::cmp;

fn samples() -> Vec<i32> {
    (0..3000).map(|n| n * 611 % 977 - 400).collect()
}

#[offload]
fn sums(a: &[i32], total: &mut i64) -> [i32; 3] {
    let (mut chained, mut chosen, mut wrapped) = (1, 2, 3i32);
    #[offload(reduction(+: total, chained, chosen, wrapped))]
    for &v in a {
        *total += i64::from(v);
        chained = 1 + (chained + v) - v / 2;
        chosen = if v < 0 { chosen } else { chosen + v };
        wrapped = v.wrapping_mul(1 << 28).wrapping_add(wrapped);
    }
    [chained, chosen, wrapped]
}

#[test]
fn of_sums() {
    agree(|| {
        let mut total = 5;
        (sums(&samples(), &mut total), total)
    });
}

#[offload]
fn extremes(a: &[i32]) -> [i32; 7] {
    let [mut path, mut chosen, mut kept, mut before, mut after, mut high] = [i32::MIN; 6];
    let mut low = i32::MAX;
    #[offload(reduction(max: path, chosen, kept, before, after, high), reduction(min: low))]
    for i in 0..a.len() {
        let v = a[i];
        path = cmp::max(v, i32::max(path, -v));
        chosen = if v / 2 > chosen { v / 2 } else { chosen };
        kept = if kept > v + 1 { kept } else { v + 1 };
        if v % 7 == 0 && before < a[i] {
            before = a[i];
        }
        if v >= after && i % 50 == 1 {
            after = v;
        }
        (low, high) = (low.min(v), high.max(v));
    }
    [path, chosen, kept, before, after, low, high]
}

#[test]
fn of_extremes() {
    agree(|| extremes(&samples()));
}

#[offload]
fn flags(a: &[i32], wanted: i32) -> [bool; 4] {
    let (mut set, mut any, mut cleared, mut all) = (false, false, true, true);
    #[offload(reduction(||: set, any), reduction(&&: cleared, all))]
    for &v in a {
        if v == wanted {
            set = true;
            cleared = false;
        }
        any = v == wanted + 1 || any;
        all = all && v != wanted && v < 9999;
    }
    [set, any, cleared, all]
}

#[test]
fn of_flags() {
    agree(|| [17, 5000].map(|wanted| flags(&samples(), wanted)));
}

#[offload]
fn per_class(a: &[i32], highest: &mut [i32], next: &mut [u32], slots: &mut [u8]) {
    let class = |v: i32| v.rem_euclid(4) as usize;
    for &v in a {
        #[offload(atomic)]
        if v > highest[class(v)] {
            highest[class(v)] = v;
        }
        #[offload(atomic)]
        {
            let slot = next[0] as usize;
            next[0] += 1;
            #[offload(atomic)]
            slots[slot] += 1;
        }
    }
}

#[test]
fn of_atomics() {
    agree(|| {
        let (mut highest, mut next, mut slots) = ([0; 4], [5], vec![0; 3010]);
        per_class(&samples(), &mut highest, &mut next, &mut slots);
        (highest, next, slots)
    });
}
