//! Products that are not spelled as the textbook's, all of which reach tiles.

use crate::{every_candidate, noise};
use offload::offload;
use offload_compiler::schedule::{Feature::*, Transform::*};
use offload_tests::{Bits, bits};

/// Runs a product of square matrices.
fn square(product: fn(&mut [f32], &[f32], &[f32], usize), n: usize) -> Vec<Bits> {
    let mut c = noise(n * n, 3);
    product(&mut c, &noise(n * n, 1), &noise(n * n, 2), n);
    bits(&c)
}

#[test]
fn a_triangle_that_is_summed_in_memory() {
    #[offload]
    fn lower(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
        for i in 0..n {
            for j in 0..=i {
                c[i * n + j] *= 0.5;
            }
            for k in 0..n {
                for j in 0..=i {
                    c[i * n + j] += a[i * n + k] * b[j * n + k];
                }
            }
        }
    }
    every_candidate(&[Made(Flatten), Tiles], || square(lower, 19));
}

#[test]
fn a_triangular_factor() {
    #[offload]
    fn upper(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                c[i * n + j] = (i..n).map(|k| a[i * n + k] * b[k * n + j]).sum();
            }
        }
    }
    every_candidate(&[Made(Flatten), Tiles], || square(upper, 18));
}

#[test]
fn tiles_skip_what_lies_outside_a_triangle() {
    #[offload]
    fn band(c: &mut [f32], a: &[f32], b: &[f32], [m, n]: [usize; 2]) {
        for i in 0..m {
            for j in 0..n {
                let terms = (0..m).filter(|&k| k <= i && k + 33 > i);
                c[i * n + j] = terms.map(|k| a[i * m + k] * b[k * n + j]).sum();
            }
        }
    }
    #[offload]
    fn half(c: &mut [f32], a: &[f32], b: &[f32], [m, n]: [usize; 2]) {
        for i in 0..m {
            for j in i..m {
                c[i * m + j] = (0..n).map(|k| a[i * n + k] * b[k * m + j]).sum();
            }
        }
    }
    for (product, sizes @ [m, _]) in [(band as fn(&mut _, &_, &_, _), [101, 16]), (half, [67, 16])]
    {
        every_candidate(&[Skips], || {
            let mut c = noise(m * m, 3);
            product(&mut c[..], &noise(m * m, 1)[..], &noise(m * m, 2)[..], sizes);
            bits(&c)
        });
    }
}

#[test]
fn one_index_that_is_taken_apart() {
    #[offload]
    fn flat(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
        for at in 3..n * n - 2 {
            c[at] = (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum();
        }
    }
    every_candidate(&[Made(Unflatten), Tiles], || square(flat, 17));
}

#[test]
fn terms_under_a_guard() {
    #[offload]
    fn positive(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                let mut sum = 0.0;
                for k in 0..n {
                    if a[i * n + k] > 0.0 {
                        sum += a[i * n + k] * b[k * n + j];
                    }
                }
                c[i * n + j] = sum;
            }
        }
    }
    every_candidate(&[Made(Flatten), Tiles], || square(positive, 18));
}

#[test]
fn a_padded_convolution_over_many_axes() {
    #[offload]
    fn layer(y: &mut [f32], x: &[f32], w: &[f32], [inputs, outputs, n]: [usize; 3]) {
        for o in 0..outputs {
            for i in 0..n {
                for j in 0..n {
                    let mut sum = 0.0;
                    for c in 0..inputs {
                        for p in 0..3 {
                            if (1..=n).contains(&(i + p)) {
                                sum += x[(c * n + i + p - 1) * n + j] * w[(o * inputs + c) * 3 + p];
                            }
                        }
                    }
                    y[(o * n + i) * n + j] = sum;
                }
            }
        }
    }
    every_candidate(&[Made(Flatten), Made(Collapse), Tiles], || {
        let mut y = vec![0.0; 6 * 5 * 5];
        layer(&mut y, &noise(4 * 5 * 5, 1), &noise(6 * 4 * 3, 2), [4, 6, 5]);
        bits(&y)
    });
}

#[test]
fn fused_sums_of_f64_keep_their_order() {
    #[offload]
    fn product(c: &mut [f64], a: &[f64], b: &[f64], [m, n, depth]: [usize; 3]) {
        for i in 0..m {
            for j in 0..n {
                for k in 0..depth {
                    c[i * n + j] = a[i * depth + k].mul_add(b[k * n + j], c[i * n + j]);
                }
            }
        }
    }
    let thirds =
        |len, seed| noise(len, seed).into_iter().map(|x| f64::from(x) / 3.0).collect::<Vec<_>>();
    every_candidate(&[Tiles], || {
        let mut c = thirds(37 * 22, 3);
        product(&mut c, &thirds(37 * 19, 1), &thirds(19 * 22, 2), [37, 22, 19]);
        bits(&c)
    });
}

#[test]
fn few_outputs_split_an_exact_sum() {
    #[offload]
    fn gram(c: &mut [u32], a: &[u8], n: usize, long: usize) {
        for i in 0..n {
            for j in 0..n {
                let mut sum = 0u32;
                for k in 0..long {
                    sum = sum.wrapping_add(u32::from(a[i * long + k]) * u32::from(a[j * long + k]));
                }
                c[i * n + j] = sum;
            }
        }
    }
    let a: Vec<_> = noise(9 * 70, 1).into_iter().map(|x| x.to_bits() as u8).collect();
    every_candidate(&[Made(Split), Tiles], || {
        let mut c = vec![0; 81];
        gram(&mut c, &a, 9, 70);
        c
    });
}

#[test]
fn a_product_inside_a_minimum() {
    #[offload]
    fn nearest(found: &mut [u32], points: &[f32], centres: &[f32], m: usize, d: usize) {
        for i in 0..found.len() {
            let (mut least, mut best) = (f32::INFINITY, 0);
            for j in 0..m {
                let apart = |k: usize| points[i * d + k] - centres[j * d + k];
                let distance: f32 = (0..d).map(|k| apart(k) * apart(k)).sum();
                if distance < least {
                    (least, best) = (distance, j as u32);
                }
            }
            found[i] = best;
        }
    }
    every_candidate(&[Made(Tabulate), Tiles], || {
        let mut found = vec![0; 13];
        nearest(&mut found, &noise(13 * 17, 1), &noise(7 * 17, 2), 7, 17);
        found
    });
}
