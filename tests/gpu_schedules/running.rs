//! Running values that a team works out in a tree.

use super::{every_candidate, noise, whole};
use offload::offload;
use offload_compiler::schedule::Feature::{Relay, Scan};
use offload_tests::bits;

fn numbers(len: usize) -> Vec<u32> {
    noise(len, 1).into_iter().map(|x| x.to_bits() >> 3).collect()
}

#[test]
fn a_row_has_a_running_sum_and_maximum_in_place() {
    #[offload]
    fn rows(x: &mut [u32], n: usize) {
        for row in x.chunks_exact_mut(n) {
            let (mut sum, mut peak) = (3u32, 1 << 20);
            for v in row {
                sum = sum.wrapping_add(*v);
                peak = peak.max(*v % 2_000_003);
                *v = sum ^ peak;
            }
        }
    }
    every_candidate(&[Scan], || {
        let mut x = numbers(3 * 148);
        rows(&mut x, 148);
        x
    });
}

#[test]
fn rows_of_any_length_have_running_sums() {
    #[offload(fast_math)]
    fn triangle(y: &mut [f32], x: &[f32], rows: usize, n: usize) {
        for r in 0..rows {
            let mut sum = 1.0;
            for j in 0..r * 1100 {
                y[r * n + j] = sum;
                sum += x[r * n + j];
            }
        }
    }
    every_candidate(&[Scan], || {
        let mut y = vec![0.0; 3 * 2200];
        triangle(&mut y, &whole(3 * 2200, 1), 3, 2200);
        bits(&y)
    });
}

#[test]
fn the_chunks_of_a_scan_are_shared() {
    #[offload(scan(+: total))]
    fn sums(y: &mut [u32], x: &[u32]) -> u32 {
        let mut total = 5u32;
        for i in 0..x.len() {
            total = total.wrapping_add(x[i]);
            y[i] = total;
        }
        total
    }
    every_candidate(&[Scan], || {
        let mut y = vec![0; 333];
        (sums(&mut y, &numbers(333)), y)
    });
}

#[test]
fn a_filter_keeps_its_order() {
    #[offload]
    fn odd(x: &[u32]) -> Vec<u32> {
        x.iter().copied().filter(|v| v % 2 == 1).collect()
    }
    every_candidate(&[Scan], || odd(&numbers(333)));
}

#[test]
fn a_counter_packs_pairs() {
    #[offload(scan(+: count))]
    fn pack(out: &mut [u32], x: &[u32]) -> usize {
        let mut count = 1;
        for i in 0..x.len() {
            if x[i] % 3 == 0 {
                continue;
            }
            out[count] = x[i];
            out[count + 1] = i as u32;
            count += 2;
        }
        count
    }
    every_candidate(&[Scan], || {
        let mut out = vec![7; 700];
        (pack(&mut out, &numbers(333)), out)
    });
}

#[test]
fn a_local_that_depends_on_a_relayed_value_starts_afresh() {
    #[offload]
    fn rows(y: &mut [f32], x: &[f32], n: usize) {
        for r in 0..y.len() {
            let mut level = 0.5f32;
            for j in 0..n {
                let mut step = x[r * n + j];
                if level > 0.0 {
                    step -= (level + 1.0).sqrt() / 3.0;
                    if step < -1.0 {
                        step /= level + 2.0;
                    }
                }
                level += step;
            }
            y[r] = level;
        }
    }
    every_candidate(&[Relay], || {
        let mut y = vec![0.0; 3];
        rows(&mut y, &noise(3 * 70, 1), 70);
        bits(&y)
    });
}
