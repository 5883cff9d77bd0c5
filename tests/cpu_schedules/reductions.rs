//! Sums in vector lanes, jammed rows and private histograms.

use crate::{OWN_BINS, VECTORS, floats, forced, integers, whole};
use offload::offload;
use offload_tests::{Mode, bits, modes, panic_of};

#[test]
fn an_overlapped_last_vector_counts_nothing_twice() {
    #[offload(reduction(+: sum, count), reduction(max: most), reduction(min: least))]
    fn tally(a: &[f32], copy: &mut [f32], h: usize, w: usize) -> (f64, u32, f32, f32) {
        let (mut sum, mut count, mut most, mut least) = (0.5, 3, -9.0f32, 9.0f32);
        for y in 0..h {
            for x in 0..w {
                let value = a[y * w + x];
                copy[y * w + x] = value;
                sum += value as f64;
                most = most.max(value * x as f32);
                if value < least {
                    least = value;
                }
                if value > 0.0 {
                    count += 1;
                }
            }
        }
        (sum, count, most, least)
    }
    forced(VECTORS, || {
        [(3, 1101), (40, 17), (2, 16), (7, 15)].map(|(h, w)| {
            let mut copy = vec![0.0; h * w];
            (tally(&whole(h * w, 1), &mut copy, h, w), copy)
        })
    });
}

#[test]
fn a_rounded_sum_has_the_same_bits_on_every_run() {
    #[offload(reduction(+: sum))]
    fn total(a: &[f32]) -> f32 {
        let mut sum = 0.0;
        for x in a {
            sum += x;
        }
        sum
    }
    if modes().contains(&Mode::Cpu) {
        let a = floats(300_007, 1);
        let sums: Vec<u32> = (0..20).map(|_| Mode::Cpu.run(|| total(&a)).to_bits()).collect();
        assert_eq!(sums, [sums[0]; 20]);
    }
}

#[test]
fn rows_keep_their_order_unless_it_may_change() {
    #[offload]
    fn exact(a: &[f32], x: &[f32], y: &mut [f32]) {
        for i in 0..y.len() {
            y[i] = (0..x.len()).map(|k| a[i * x.len() + k] * x[k]).sum();
        }
    }
    #[offload(fast_math)]
    fn fast(a: &[f32], x: &[f32], y: &mut [f32]) {
        for i in 0..y.len() {
            for k in 0..x.len() {
                y[i] -= a[i * x.len() + k] * x[k];
            }
        }
    }
    forced(VECTORS, || {
        let (mut first, mut second) = (vec![0.0; 135], whole(135, 3));
        exact(&floats(135 * 87, 1), &floats(87, 2), &mut first);
        fast(&whole(135 * 87, 1), &whole(87, 2), &mut second);
        (bits(&first), second)
    });
}

#[test]
fn a_sum_that_is_also_read_stays_in_order() {
    #[offload(fast_math)]
    fn scan(a: &[u32], out: &mut [u32], w: usize) {
        for row in 0..a.len() / w {
            let mut sum = 0u32;
            for x in 0..w {
                sum = sum.wrapping_add(a[row * w + x]);
                out[row * w + x] = sum;
            }
        }
    }
    forced("kernel", || {
        let mut out = vec![0; 35 * 70];
        scan(&integers(35 * 70, 1000, 1), &mut out, 70);
        out
    });
}

#[test]
fn private_histograms_merge_into_what_was_there() {
    #[offload(reduction(+: counts, weights), reduction(max: highest))]
    fn bin(keys: &[u32], counts: &mut [u64], weights: &mut [f32], highest: &mut [u32; 5]) {
        for &key in keys {
            counts[3 + key as usize % 11] += 1 << 33;
            weights[key as usize % weights.len()] += 0.25;
            highest[key as usize % 4] = highest[key as usize % 4].max(key);
        }
    }
    forced(OWN_BINS, || {
        let (mut counts, mut weights, mut highest) = (vec![1; 20], whole(257, 2), [7; 5]);
        bin(&integers(9001, 100_000, 1), &mut counts, &mut weights, &mut highest);
        (counts, weights, highest)
    });
}

#[test]
fn neighbouring_bins_are_updated_as_a_vector() {
    /// So many bins get no private copies.
    const FAR: usize = 1 << 24;
    #[offload(reduction(+: sums), reduction(max: highest))]
    fn columns(a: &[f32], sums: &mut [f32], highest: &mut [f32], counts: &mut [f32]) {
        for i in 0..a.len() / sums.len() {
            for j in 0..sums.len() {
                let x = a[i * sums.len() + j];
                sums[j] += x;
                highest[j] = highest[j].max(x + i as f32);
                #[offload(atomic)]
                counts[j] += x.abs();
                #[offload(atomic)]
                counts[FAR + j] += x;
            }
        }
    }
    forced(VECTORS, || {
        [3, 71].map(|w| {
            let (mut sums, mut highest, mut counts) =
                (whole(w, 1), whole(w, 2), vec![0.0; FAR + w]);
            columns(&whole(301 * w, 3), &mut sums, &mut highest, &mut counts);
            [sums, highest, counts[..w].to_vec(), counts[FAR..].to_vec()]
        })
    });
}

#[test]
fn rounded_bins_have_the_same_bits_on_every_call() {
    #[offload(reduction(+: bins))]
    fn weigh(keys: &[u32], weights: &[f32], bins: &mut [f32]) {
        for i in 0..keys.len() {
            bins[keys[i] as usize] += weights[i];
        }
    }
    if modes().contains(&Mode::Cpu) {
        let (keys, weights) = (integers(1_000_003, 70, 1), floats(1_000_003, 2));
        let call = |_| {
            let mut bins = floats(70, 3);
            Mode::Cpu.run(|| weigh(&keys, &weights, &mut bins));
            bits(&bins)
        };
        let calls: Vec<_> = (0..30).map(call).collect();
        assert!(calls.iter().all(|bins| *bins == calls[0]));
    }
}

#[test]
fn lanes_capture_distinct_slots() {
    #[offload]
    fn compact(keys: &[u32], next: &mut [u32; 1], slots: &mut [u32]) {
        for i in 0..keys.len() {
            if keys[i] % 3 == 0 {
                #[offload(atomic)]
                {
                    let slot = next[0];
                    next[0] = next[0].wrapping_add(1);
                    slots[i] = slot;
                }
            }
        }
    }
    forced(VECTORS, || {
        let (mut next, mut slots) = ([1], vec![0; 613]);
        compact(&integers(613, 100, 1), &mut next, &mut slots);
        slots.sort_unstable();
        (next, slots)
    });
}

#[test]
fn the_first_and_the_last_of_equal_extremes() {
    #[offload(reduction(max: first), reduction(min: last))]
    fn extremes(a: &[f32]) -> [(f32, usize); 2] {
        let (mut first, mut last) = ((f32::NEG_INFINITY, 9), (f32::INFINITY, 9));
        for i in 0..a.len() {
            if a[i] > first.0 {
                first = (a[i], i);
            }
            if a[i] <= last.0 {
                last = (a[i], i);
            }
        }
        [first, last]
    }
    forced("kernel", || {
        let mut a = whole(3001, 1);
        a[0] = f32::NAN;
        [extremes(&a), extremes(&[f32::INFINITY; 700]), extremes(&[f32::NAN; 5])]
    });
}

#[test]
fn rounds_take_turns_among_the_copies_of_few_bins() {
    #[offload]
    fn count(keys: &[u32], few: &mut [f32], many: &mut [i64]) {
        #[offload(reduction(+: few), reduction(^: many))]
        for i in 3..keys.len() {
            few[keys[i] as usize % 7 + 2] += 1.0;
            many[keys[i] as usize % 3000] ^= i as i64;
        }
    }
    let keys = integers(20_011, 5000, 11);
    forced("% 4ul", || {
        let (mut few, mut many) = (vec![5.0; 10], vec![-1; 3000]);
        count(&keys, &mut few, &mut many);
        (few, many)
    });
}

#[test]
fn the_first_key_without_a_bin_faults() {
    #[offload]
    fn flag(keys: &[u32], seen: &mut [u32]) {
        #[offload(reduction(|: seen))]
        for i in 0..keys.len() {
            seen[keys[i] as usize] |= i as u32;
        }
    }
    let mut keys = integers(9001, 50, 12);
    (keys[4101], keys[4102], keys[8000]) = (61, 62, 63);
    forced("% 4ul", || panic_of(|| flag(&keys, &mut [0; 50])));
}

#[test]
fn what_goes_with_an_extreme_is_that_of_its_own_round() {
    #[offload]
    fn rows(keys: &[u32], tags: &[f32], found: &mut [(u8, f32, usize, u32)], w: usize) {
        for (row, found) in found.iter_mut().enumerate() {
            let (mut least, mut tag, mut place) = (3, 0.5, usize::MAX);
            let (mut greatest, mut digits) = (7.0, 0);
            for at in row * w + 2..(row + 1) * w {
                let (key, label, mut ones) = (keys[at] as u8, 2.0 * tags[at], 0);
                for bit in 0..w % 7 {
                    ones += keys[at] >> bit & 1;
                }
                if key <= least {
                    (least, tag, place) = (key, label, at);
                }
                if f64::from(keys[at]) > greatest {
                    (greatest, digits) = (f64::from(keys[at]), ones);
                }
            }
            *found = (least, tag, place, digits);
        }
    }
    forced(VECTORS, || {
        [6, 40, 256].map(|below| {
            let mut found = vec![(0, 0.0, 0, 0); 9];
            rows(&integers(9 * 87, below, 1), &floats(9 * 87, 2), &mut found, 87);
            found
        })
    });
}

#[test]
fn a_short_sum_that_is_written_out_takes_each_term_once() {
    #[offload(fast_math)]
    fn project(a: &[f32], x: &[f32], y: &mut [f32]) {
        for i in 0..y.len() {
            y[i] = (0..19).fold(y[i], |sum, k| sum - a[i + k] * x[k]);
        }
    }
    forced(VECTORS, || {
        let mut y = whole(70, 3);
        project(&whole(88, 1), &whole(19, 2), &mut y);
        y
    });
}
