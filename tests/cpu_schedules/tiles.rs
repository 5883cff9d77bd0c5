//! Nests with reuse, in any order of loops: restructured, tiled and packed.

use crate::{TILES, VECTORS, floats, forced};
use offload::offload;
use offload_tests::bits;

/// Rows, columns and depth: more than one block each way, less than one tile, and no depth.
const SIZES: [[usize; 3]; 3] = [[75, 101, 83], [3, 5, 2], [9, 33, 0]];

fn on_matrices(multiply: impl Fn(&[f32], &[f32], &mut [f32], [usize; 3])) {
    forced(TILES, || {
        SIZES.map(|[m, n, k]| {
            let mut c = floats(m * n, 3);
            multiply(&floats(m * k, 1), &floats(k * n, 2), &mut c, [m, n, k]);
            bits(&c)
        })
    });
}

#[test]
fn a_product_by_inner_sums_with_a_transposed_operand() {
    #[offload]
    fn multiply(a: &[f32], b: &[f32], c: &mut [f32], [m, n, k]: [usize; 3]) {
        for i in 0..m {
            for j in 0..n {
                let mut sum = 0.0;
                for l in 0..k {
                    sum += a[i * k + l] * b[j * k + l];
                }
                c[i * n + j] = sum.max(0.0) + 0.5 * c[i * n + j];
            }
        }
    }
    on_matrices(multiply);
}

#[test]
fn a_column_major_product_that_scales_first() {
    #[offload]
    fn multiply(a: &[f32], b: &[f32], c: &mut [f32], [m, n, k]: [usize; 3]) {
        for j in 0..n {
            for i in 0..m {
                c[j * m + i] *= 0.3;
            }
            for l in 0..k {
                let factor = 1.7 * b[j * k + l];
                for i in 0..m {
                    c[j * m + i] += a[l * m + i] * factor;
                }
            }
        }
    }
    on_matrices(multiply);
}

#[test]
fn a_min_plus_product_that_stores_only_improvements() {
    #[offload]
    fn relax(a: &[f32], b: &[f32], c: &mut [f32], [m, n, k]: [usize; 3]) {
        for i in 0..m {
            for l in 0..k {
                for j in 0..n {
                    let through = a[l * m + i] + b[l * n + j];
                    if through < c[i * n + j] {
                        c[i * n + j] = through;
                    }
                }
            }
        }
    }
    on_matrices(relax);
}

#[test]
fn a_minimum_that_starts_from_a_nan() {
    #[offload]
    fn relax(a: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                for l in 0..n {
                    c[i * n + j] = c[i * n + j].min(a[i * n + l] + a[l * n + j]);
                }
            }
        }
    }
    forced(TILES, || {
        let (mut a, mut c) = (floats(70 * 70, 1), floats(70 * 70, 2));
        a[..80].fill(f32::NAN);
        (c[3], c[200]) = (f32::NAN, f32::NAN);
        relax(&a, &mut c, 70);
        bits(&c)
    });
}

#[test]
fn a_walk_down_columns_goes_in_strips() {
    #[offload]
    fn project(a: &[f32], x: &[f32], y: &mut [f32]) {
        for j in 0..y.len() {
            for l in 0..x.len() {
                y[j] += a[l * y.len() + j] * x[l];
            }
        }
    }
    forced("local float", || {
        let mut y = floats(331, 3);
        project(&floats(21 * 331, 1), &floats(21, 2), &mut y);
        bits(&y)
    });
}

#[test]
fn a_product_over_iterators() {
    #[offload]
    fn multiply(a: &[f32], b: &[f32], c: &mut [f32], n: usize, k: usize) {
        for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(k)) {
            for (x, b_row) in a_row.iter().zip(b.chunks(n)) {
                for (z, y) in c_row.iter_mut().zip(b_row) {
                    *z += x * y;
                }
            }
        }
    }
    on_matrices(|a, b, c, [_, n, k]| multiply(a, b, c, n, k.max(1)));
}

#[test]
fn batches_of_distances_with_two_cells_and_a_reduction() {
    #[offload(reduction(+: near))]
    fn measure(a: &[f32], b: &[f32], out: &mut [f64], [batches, n, d]: [usize; 3]) -> u32 {
        let mut near = 0;
        for batch in 0..batches {
            for i in 0..n {
                for j in 0..n {
                    let (mut sum, mut widest) = (0.0f64, i as f32 * 0.01);
                    for l in 1..d {
                        let apart = a[(batch * n + i) * d + l] - b[(batch * d + l) * n + j];
                        sum += apart as f64 * (l + j) as f64;
                        widest = widest.max(apart.abs());
                    }
                    out[(batch * n + i) * n + j] = sum / widest as f64;
                    near += u32::from(widest < 3.0);
                }
            }
        }
        near
    }
    forced(TILES, || {
        let mut out = vec![0.0; 3 * 41 * 41];
        let near = measure(&floats(3 * 41 * 19, 1), &floats(3 * 41 * 19, 2), &mut out, [3, 41, 19]);
        (near, bits(&out))
    });
}

#[test]
fn a_convolution_of_several_channels_is_jammed() {
    #[offload]
    fn convolve(input: &[f32], weights: &[f32], out: &mut [f32], [filters, w, taps]: [usize; 3]) {
        for f in 0..filters {
            for x in 0..w {
                for channel in 0..5 {
                    for tap in 0..taps {
                        let weight = weights[(f * 5 + channel) * taps + tap];
                        out[f * w + x] += weight * input[channel * (w + taps) + x + tap];
                    }
                }
            }
        }
    }
    forced(VECTORS, || {
        let mut out = floats(139 * 77, 3);
        convolve(&floats(5 * 84, 1), &floats(139 * 35, 2), &mut out, [139, 77, 7]);
        bits(&out)
    });
}

#[test]
fn rows_of_a_filter_share_their_lines_and_keep_their_order() {
    #[offload]
    fn filter(image: &[f32], taps: &[f32], out: &mut [f32], [h, w, k]: [usize; 3]) {
        for y in 0..h {
            for x in 0..w {
                let mut sum = 0.0;
                for dy in 1..k {
                    for dx in 0..k {
                        sum += taps[dy * k + dx] * image[(y + dy) * (w + k) + x + dx];
                    }
                }
                out[y * w + x] = sum;
            }
        }
    }
    forced(VECTORS, || {
        let mut out = vec![0.0; 201 * 85];
        filter(&floats(206 * 90, 1), &floats(25, 2), &mut out, [201, 85, 5]);
        bits(&out)
    });
}

#[test]
fn a_row_that_needs_the_one_before_is_not_interchanged() {
    #[offload]
    fn skew(a: &mut [f32], [planes, h, w]: [usize; 3]) {
        for p in 0..planes {
            for y in 1..h {
                for x in 0..w - 1 {
                    a[(p * h + y) * w + x] += a[(p * h + y - 1) * w + x + 1];
                }
            }
        }
    }
    forced(VECTORS, || {
        let mut a = floats(3 * 9 * 45, 1);
        skew(&mut a, [3, 9, 45]);
        bits(&a)
    });
}
