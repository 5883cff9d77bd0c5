//! Register tiles with values staged in local memory.

use crate::{every_candidate, noise, whole};
use offload::offload;
use offload_compiler::schedule::Feature::*;
use offload_tests::bits;

#[offload]
fn product(c: &mut [f32], a: &[f32], b: &[f32], [m, n, k]: [usize; 3]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for l in 0..k {
                sum += a[i * k + l] * b[l * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

fn multiplied(size @ [m, n, k]: [usize; 3]) -> Vec<offload_tests::Bits> {
    let mut c = vec![0.0; m * n];
    product(&mut c, &noise(m * k, 1), &noise(k * n, 2), size);
    bits(&c)
}

#[test]
fn an_aligned_product() {
    every_candidate(&[Tiles], || multiplied([35, 36, 20]));
}

#[test]
fn a_ragged_product() {
    every_candidate(&[Tiles], || multiplied([9, 37, 19]));
}

#[test]
fn a_group_takes_several_tiles() {
    #[offload]
    fn fused(c: &mut [f32], a: &[f32], b: &[f32], n: usize, k: usize) {
        for i in 0..c.len() / n {
            for j in 0..n {
                c[i * n + j] = (0..k).fold(0.0, |sum, l| a[i * k + l].mul_add(b[l * n + j], sum));
            }
        }
    }
    every_candidate(&[Resident], || {
        let mut c = vec![0.0; 2 * 259];
        fused(&mut c, &noise(2 * 8, 1), &noise(8 * 259, 2), 259, 8);
        bits(&c)
    });
}

#[test]
fn a_scaled_update_in_column_major_order() {
    #[offload(fast_math)]
    fn update(c: &mut [f32], a: &[f32], b: &[f32], alpha: f32, [m, n, k]: [usize; 3]) {
        for j in 0..n {
            for l in 0..k {
                let scale = alpha * b[l + j * k];
                for i in 0..m {
                    c[i + j * m] += scale * a[i + l * m];
                }
            }
        }
    }
    every_candidate(&[Tiles], || {
        let mut c = whole(12 * 7, 3);
        update(&mut c, &whole(12 * 20, 1), &whole(20 * 7, 2), 2.0, [12, 7, 20]);
        c
    });
}

#[test]
fn batched_shortest_paths_in_f64_with_a_maximum() {
    #[offload]
    fn relax(out: &mut [f64], d: &[f64], batches: usize, n: usize) -> f64 {
        let mut longest = 0.0f64;
        #[offload(reduction(max: longest))]
        for batch in 0..batches {
            for i in 0..n {
                for j in 0..n {
                    let (base, mut best) = (batch * n * n, f64::INFINITY);
                    for k in 0..n {
                        best = best.min(d[base + i * n + k] + d[base + j * n + k]);
                    }
                    out[base + i * n + j] = best;
                    longest = longest.max(best + 9.0);
                }
            }
        }
        longest
    }
    every_candidate(&[Tiles], || {
        let d: Vec<f64> = noise(2 * 18 * 18, 1).into_iter().map(f64::from).collect();
        let mut out = vec![0.0; d.len()];
        (relax(&mut out, &d, 2, 18), out)
    });
}
