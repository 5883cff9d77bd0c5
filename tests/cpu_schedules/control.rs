//! Lanes that part ways: branches, loops of unequal length, jumps and private arrays.

use crate::{VECTORS, floats, forced, integers};
use offload::offload;
use offload_tests::bits;

#[test]
#[allow(clippy::manual_checked_ops, reason = "the guarded division is what is tested")]
fn branches_touch_memory_only_in_their_own_lanes() {
    #[offload]
    fn sort_out(keys: &[u32], table: &[f32], low: &mut [f32], high: &mut [u32]) {
        for i in 0..keys.len() {
            let key = keys[i];
            if key < 40 {
                low[i] += table[key as usize];
            } else if key % 7 != 0 {
                high[i] = 1000 / (key % 7) + high[i] / 2;
            }
        }
    }
    forced(VECTORS, || {
        [(333, 90), (70, 40), (5, 90)].map(|(n, below)| {
            let (mut low, mut high) = (floats(n, 1), integers(n, 99, 2));
            sort_out(&integers(n, below, 3), &floats(40, 4), &mut low, &mut high);
            (bits(&low), high)
        })
    });
}

#[test]
fn lanes_leave_a_loop_at_different_times() {
    #[offload]
    fn escape(starts: &[f32], rounds: &mut [u32], last: &mut [f32]) {
        for i in 0..starts.len() {
            let (mut z, mut count) = (0.0f32, 0);
            while count < 40 {
                z = z * z + starts[i];
                if z.abs() > 3.0 {
                    break;
                }
                count += 1;
            }
            rounds[i] = count;
            last[i] = z;
        }
    }
    forced(VECTORS, || {
        let (mut rounds, mut last) = (vec![0; 2203], vec![0.0; 2203]);
        escape(&floats(2203, 1), &mut rounds, &mut last);
        (rounds, bits(&last))
    });
}

#[test]
fn jumps_cross_several_loops() {
    #[offload]
    fn wander(seeds: &[u32], out: &mut [u32]) {
        for i in 0..seeds.len() {
            let (seed, mut total) = (seeds[i], 1u32);
            'outer: for a in seed % 3..seed % 11 {
                for b in 0..6u32 {
                    let mixed = total.wrapping_mul(31).wrapping_add(a ^ b ^ seed);
                    match mixed % 13 {
                        0 => break 'outer,
                        1 | 2 => continue 'outer,
                        3 => break,
                        4 => continue,
                        _ => total = mixed,
                    }
                    total ^= b;
                }
                total = total.rotate_left(3);
            }
            if total % 5 == 0 {
                continue;
            }
            out[i] = total;
        }
    }
    forced(VECTORS, || {
        let mut out = vec![7; 531];
        wander(&integers(531, 100_000, 1), &mut out);
        out
    });
}

#[test]
fn each_lane_has_its_own_private_array() {
    #[offload]
    fn shuffle(seeds: &[u32], n: usize, out: &mut [f32]) {
        for i in 0..seeds.len() {
            let mut own = [0.5f32; 50];
            for k in 0..n.min(50) {
                own[k] = (seeds[i] + k as u32) as f32;
                if seeds[i] % 2 == 0 {
                    own[(seeds[i] as usize + k) % 50] *= 0.3;
                }
            }
            out[i] = own[seeds[i] as usize % 50] + own[n % 50];
        }
    }
    forced(VECTORS, || {
        let mut out = vec![0.0; 301];
        shuffle(&integers(301, 1000, 1), 43, &mut out);
        bits(&out)
    });
}

#[test]
fn triangular_loops_keep_their_sums_in_order() {
    #[offload]
    fn tails(a: &[f32], out: &mut [f32]) {
        for i in 0..a.len() {
            let mut sum = 0.0;
            for j in i..a.len() {
                sum += a[j] * a[i];
            }
            out[i] = sum;
        }
    }
    forced(VECTORS, || {
        let mut out = vec![0.0; 171];
        tails(&floats(171, 1), &mut out);
        bits(&out)
    });
}

#[test]
#[allow(clippy::eq_op, reason = "the compiler is to find that nothing is pushed")]
fn a_vector_that_stays_empty_is_still_each_lanes_own() {
    #[offload]
    fn hashes(a: &[u32], width: usize, out: &mut [u32]) {
        for i in 0..out.len() {
            let mut kept = Vec::new();
            for &x in &a[i * width..(i + 1) * width] {
                if x < x { kept.push(x) } else { kept.clear() }
            }
            out[i] = kept.iter().fold(kept.len() as u32, |hash, &x| hash.wrapping_mul(31) ^ x);
        }
    }
    forced(VECTORS, || {
        let mut out = vec![1; 1000];
        hashes(&integers(40_000, 99, 1), 40, &mut out);
        out
    });
}
