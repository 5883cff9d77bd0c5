//! Rows with several passes, extremes, running values, and sums down columns.

use crate::{every_candidate, noise, whole};
use offload::offload;
use offload_compiler::schedule::{Feature::*, Transform::*};
use offload_tests::bits;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[offload(fast_math)]
fn standardise(y: &mut [f32], x: &[f32], n: usize) {
    for (out, row) in y.chunks_exact_mut(n).zip(x.chunks_exact(n)) {
        let top = row.iter().fold(f32::MIN, |top, &value| top.max(value));
        let mut sum = 1.0;
        for j in 0..n {
            out[j] = row[j] - top;
            sum += out[j];
        }
        for value in out.iter_mut().rev() {
            *value *= sum;
        }
    }
}

fn standardised(rows: usize, n: usize) -> Vec<f32> {
    let mut y = vec![0.0; rows * n];
    standardise(&mut y, &whole(rows * n, 1), n);
    y
}

#[test]
fn each_pass_sees_what_the_last_one_stored() {
    every_candidate(&[Teams], || standardised(5, 76));
}

#[test]
fn a_few_long_rows_are_cut_into_chunks() {
    every_candidate(&[Teams, Made(Split)], || standardised(2, 333));
}

/// Rows with ties, zeros of both signs, and NaNs at the start and further on.
fn awkward(rows: usize, n: usize) -> Vec<f32> {
    let mut x = whole(rows * n, 3);
    x[..n].iter_mut().enumerate().for_each(|(j, x)| *x = [0.0, -0.0, -1.0][j * j % 7 % 3]);
    (x[n], x[2 * n + 9]) = (f32::NAN, f32::NAN);
    x
}

#[test]
fn the_first_greatest_is_found_by_its_position() {
    #[offload]
    fn positions(y: &mut [u32], x: &[f32], n: usize) {
        for r in 0..y.len() {
            let mut best = 0;
            for j in 1..n {
                if x[r * n + j] > x[r * n + best] {
                    best = j;
                }
            }
            y[r] = best as u32;
        }
    }
    every_candidate(&[Made(Settle), Made(Extremes), Made(Split), Teams], || {
        let mut y = vec![0; 5];
        positions(&mut y, &awkward(5, 140), 140);
        y
    });
}

#[test]
fn one_loop_may_look_up_three_extremes() {
    #[offload]
    fn positions(y: &mut [[usize; 3]], x: &[f32], n: usize) {
        for (y, row) in y.iter_mut().zip(x.chunks_exact(n)) {
            let (mut least, mut greatest, mut widest) = (0, 0, 0);
            for j in 0..n {
                if row[j] < row[least] {
                    least = j;
                }
                if row[j] > row[greatest] {
                    greatest = j;
                }
                if row[j].abs() > row[widest].abs() {
                    widest = j;
                }
            }
            *y = [least, greatest, widest];
        }
    }
    every_candidate(&[Made(Extremes), Teams], || {
        let mut y = vec![[0; 3]; 3];
        positions(&mut y, &awkward(3, 40), 40);
        y
    });
}

#[test]
fn the_standard_searches_are_extremes() {
    macro_rules! search {
        ($x:expr, |$row:ident| $best:expr) => {{
            #[offload]
            fn positions(y: &mut [usize], x: &[f32], n: usize) {
                for (y, $row) in y.iter_mut().zip(x.chunks_exact(n)) {
                    *y = $best;
                }
            }
            every_candidate(&[Made(Extremes), Teams], || {
                let mut y = vec![0; 3];
                let found = catch_unwind(AssertUnwindSafe(|| positions(&mut y, &$x, 40)));
                found.ok().map(|()| y)
            });
        }};
    }
    let (odd, plain) = (awkward(3, 40), whole(3 * 40, 1));
    search!(odd, |row| row
        .iter()
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(b.1))
        .map_or(0, |best| best.0));
    search!(plain, |row| row
        .iter()
        .enumerate()
        .max_by(|a, b| a.1.partial_cmp(b.1).unwrap())
        .unwrap()
        .0);
    search!(odd, |row| (0..row.len())
        .min_by(|&a, &b| row[a].partial_cmp(&row[b]).unwrap())
        .unwrap());
    search!(plain, |row| (0..row.len()).max_by_key(|&j| row[j].abs() as u8).unwrap());
    search!(plain, |row| row.iter().copied().reduce(f32::max).unwrap() as usize);
}

#[test]
fn a_result_of_each_row_is_handed_to_the_column_sums() {
    #[offload(reduction(+: out))]
    fn normal(out: &mut [f32], a: &[f32], rows: usize, n: usize) {
        for r in 0..rows {
            let mut along = 0.0;
            for at in r * n..(r + 1) * n {
                along += a[at];
            }
            for j in 0..n {
                out[j] += along * a[r * n + j];
            }
        }
    }
    every_candidate(&[Made(Rebase), Made(Sums)], || {
        let mut out = vec![1.0; 20];
        normal(&mut out, &whole(9 * 20, 1), 9, 20);
        out
    });
}

#[test]
fn a_private_array_blends_rows_that_all_points_read() {
    #[offload]
    fn blend(y: &mut [[f32; 16]], table: &[[f32; 16]]) {
        for point in y.iter_mut() {
            let mut own = *point;
            for row in table {
                let along: f32 = (0..16).map(|d| own[d] * row[d]).sum();
                for d in 0..16 {
                    own[d] = 0.5 * own[d] + along * row[d];
                }
            }
            *point = own;
        }
    }
    every_candidate(&[Made(Warm)], || {
        let mut y = noise(16 * 9, 1);
        blend(y.as_chunks_mut().0, noise(16 * 37, 2).as_chunks().0);
        bits(&y)
    });
}

#[test]
fn the_last_least_keeps_its_companions() {
    #[offload]
    fn least(y: &mut [[f32; 3]], x: &[f32], n: usize) {
        for r in 0..y.len() {
            let (mut low, mut at, mut odd) = (0.0, usize::MAX, 0u8);
            for (j, &value) in x[r * n..][..n].iter().enumerate() {
                odd = odd.wrapping_add(u8::from(value > 1.0));
                if -value <= low {
                    (low, at) = (-value, j);
                }
            }
            y[r] = [low, at as f32, odd.into()];
        }
    }
    every_candidate(&[Made(Split), Teams], || {
        let mut y = vec![[0.0; 3]; 4];
        least(&mut y, &awkward(4, 75), 75);
        bits(y.as_flattened())
    });
}

#[test]
fn running_values_have_the_plain_bits() {
    #[offload]
    fn smooth(y: &mut [f32], last: &mut [f32], x: &[f32], n: usize) {
        for r in 0..last.len() {
            let (mut level, mut peak) = (0.5f32, 0.0f32);
            for j in 0..n {
                level = 0.9 * level + x[r * n + j];
                peak = peak.max(level);
                y[r * n + j] += peak - level;
            }
            last[r] = level;
        }
    }
    every_candidate(&[Relay], || {
        let (mut y, mut last) = (noise(3 * 148, 2), vec![0.0; 3]);
        smooth(&mut y, &mut last, &noise(3 * 148, 1), 148);
        (bits(&y), bits(&last))
    });
}

#[test]
fn a_sum_over_two_axes_meets_once() {
    #[offload]
    fn channels(y: &mut [u32], x: &[u32], images: usize, n: usize) {
        let count = y.len();
        for c in 0..count {
            let mut sum = 7u32;
            for image in 0..images {
                for at in 0..n {
                    sum = sum.wrapping_add(x[(image * count + c) * n + at]);
                }
            }
            y[c] = sum;
        }
    }
    let x: Vec<_> = noise(5 * 3 * 44, 1).into_iter().map(f32::to_bits).collect();
    every_candidate(&[Teams], || {
        let mut y = vec![0; 3];
        channels(&mut y, &x, 5, 44);
        y
    });
}

#[test]
fn a_team_takes_the_steps_of_a_row_together() {
    #[offload]
    fn relax(x: &mut [i32], n: usize, steps: usize) {
        for row in x.chunks_exact_mut(n) {
            for _ in 0..steps {
                let top = row.iter().fold(0, |top, &value| top.max(value));
                for value in row.iter_mut() {
                    *value = (*value ^ top) / 2;
                }
            }
        }
    }
    every_candidate(&[Teams], || {
        let mut x: Vec<_> = noise(3 * 40, 1).into_iter().map(|x| (1e6 * x) as i32).collect();
        relax(&mut x, 40, 5);
        x
    });
}

#[test]
fn sums_along_rows_and_down_columns_in_one_pass() {
    #[offload(fast_math, reduction(+: columns))]
    fn margins(rows: &mut [f32], columns: &mut [f32], a: &[f32], n: usize) {
        for i in 0..rows.len() {
            rows[i] = 1.0;
            for j in 0..n {
                columns[j] += 2.0 * a[i * n + j];
                rows[i] += a[i * n + j];
            }
        }
    }
    every_candidate(&[Made(Sums), Made(Split), Teams], || {
        let (mut rows, mut columns) = (vec![0.0; 21], whole(36, 2));
        margins(&mut rows, &mut columns, &whole(21 * 36, 1), 36);
        (rows, columns)
    });
}
