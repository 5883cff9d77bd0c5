//! Edges that wrap, clamp or have loops of their own, flat indices, and reductions.

use crate::resident::fused;
use crate::{kernels, noise};
use offload::offload;
use offload_tests::Child;
use std::mem::swap;

#[offload]
fn ring(n: usize, steps: usize) -> Vec<f32> {
    let (mut a, mut b) = (noise(n, 1), noise(n, 2));
    #[offload(data, time_block(5))]
    for _ in 0..steps {
        #[offload]
        for i in 0..n {
            b[i] = 0.5 * a[(i + 2) % n] + 0.25 * if i == 0 { a[n - 1] } else { a[i - 1] };
        }
        swap(&mut a, &mut b);
    }
    [a, b].concat()
}

/// All eight neighbours, and a source that depends on where the cell is.
#[offload]
fn torus(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut a, mut b, wind) = (noise(w * h, 1), noise(w * h, 2), noise(h, 3));
    #[offload(data, time_block(4))]
    for _ in 0..steps {
        #[offload]
        for y in 0..h {
            for x in 0..w {
                let mut sum = wind[y] + x as f32;
                for dy in [h - 1, 0, 1] {
                    for dx in [w - 1, 0, 1] {
                        sum = 0.5 * sum + a[(y + dy) % h * w + (x + dx) % w];
                    }
                }
                b[y * w + x] = 0.25 * sum;
            }
        }
        swap(&mut a, &mut b);
    }
    [a, b].concat()
}

/// It mirrors at the top and clamps elsewhere, and gives the change and the count of the last step.
#[offload]
fn walls(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut a, mut b) = (noise(w * h, 1), noise(w * h, 2));
    let (mut change, mut risen) = (9.0f32, 0u32);
    #[offload(data, time_block(4))]
    for _ in 0..steps {
        change = 0.0;
        risen = 0;
        #[offload(reduction(max: change), reduction(^: risen))]
        for y in 0..h {
            for x in 0..w {
                let (up, down) = (y.abs_diff(1), (y + 1).min(h - 1));
                let (left, right) = (x.saturating_sub(2), (x + 1).min(w - 1));
                b[y * w + x] =
                    0.5 * a[up * w + left] + 0.25 * a[down * w + right] + 0.125 * a[y * w + x];
                change = change.max((b[y * w + x] - a[y * w + x]).abs());
                risen ^= b[y * w + x].to_bits();
            }
        }
        swap(&mut a, &mut b);
    }
    [a, b, vec![change, (risen % 9999) as f32]].concat()
}

/// Ghost cells: periodic from top to bottom, and copies at the sides. A flat loop copies back.
#[offload]
fn ghosts(w: usize, h: usize, steps: usize) -> Vec<f32> {
    let (mut a, mut b) = (noise(w * h, 1), noise(w * h, 2));
    #[offload(data, time_block(2))]
    for _ in 0..steps {
        #[offload]
        for x in 1..w - 1 {
            a[x] = a[(h - 2) * w + x];
            a[(h - 1) * w + x] = a[w + x];
        }
        #[offload]
        for y in 0..h {
            a[y * w] = a[y * w + 1];
            a[y * w + w - 1] = -a[y * w + w - 2];
        }
        #[offload]
        for y in 1..h - 1 {
            for x in 1..w - 1 {
                let c = y * w + x;
                b[c] = 0.25 * (a[c - w] + a[c - 1] + a[c + 1] + a[c + w]);
            }
        }
        #[offload]
        for (a, b) in a.iter_mut().zip(&b) {
            *a = *b;
        }
    }
    [a, b].concat()
}

#[offload]
fn flat(w: usize, h: usize, steps: usize, divides: bool) -> Vec<f32> {
    let (mut a, mut b) = (noise(w * h, 1), noise(w * h, 2));
    if divides {
        #[offload(data, time_block(4))]
        for _ in 0..steps {
            #[offload]
            for c in 0..w * h {
                let (y, x) = (c / w, c % w);
                b[c] = 0.5 * a[(y + 1) % h * w + x] + 0.25 * a[y * w + x.max(1) - 1];
            }
            swap(&mut a, &mut b);
        }
    } else {
        #[offload(data, time_block(4))]
        for _ in 0..steps {
            #[offload]
            for c in w + 3..w * h - w {
                b[c] = 0.25 * (a[c - w] + a[c - 1] + a[c + 1] + a[c + w]);
            }
            swap(&mut a, &mut b);
        }
    }
    [a, b].concat()
}

#[test]
fn rings_of_any_length() {
    fused(17, || ring(5003, 17));
    for n in [2, 10, 23] {
        kernels(|| ring(n, 11));
    }
}

#[test]
fn a_torus_of_any_size() {
    fused(13, || torus(131, 70, 13));
    fused(8, || torus(11, 301, 8));
    kernels(|| torus(3, 2, 5));
}

#[test]
fn edges_that_clamp_or_mirror_with_the_last_step_s_residual() {
    fused(14, || walls(97, 75, 14));
    for steps in [0, 1, 2] {
        kernels(|| walls(20, 9, steps));
    }
}

#[test]
fn loops_along_the_edges() {
    fused(24, || ghosts(75, 90, 8));
}

#[test]
fn flat_indices() {
    for divides in [true, false] {
        fused(12, || flat(70, 85, 12, divides));
    }
}

#[test]
fn tiles_at_the_edges_neither_race_nor_stray() {
    Child::under_oclgrind().run(|| {
        fused(5, || torus(37, 13, 5));
        fused(6, || walls(35, 19, 6));
        fused(8, || ghosts(35, 19, 2));
    });
}
