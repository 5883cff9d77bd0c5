//! Stencils whose interior is split from their edges, and the ends of rows.

use crate::{VECTORS, floats, forced};
use offload::offload;
use offload_tests::bits;

fn on_grids(step: impl Fn(&[f32], &mut [f32], usize, usize)) {
    forced(VECTORS, || {
        [(5, 131), (3, 64), (4, 17), (2, 1)].map(|(h, w)| {
            let mut new = floats(h * w, 2);
            step(&floats(h * w, 1), &mut new, h, w);
            bits(&new)
        })
    });
}

#[test]
fn guarded_neighbours() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: usize, w: usize) {
        for y in 0..h {
            for x in 0..w {
                let left = if x > 0 { old[y * w + x - 1] } else { 9.0 };
                let right = if x + 1 < w { old[y * w + x + 1] } else { 7.0 };
                let above = if y == 0 { 5.0 } else { old[(y - 1) * w + x] };
                new[y * w + x] += left - right * above;
            }
        }
    }
    on_grids(step);
}

#[test]
fn a_cell_is_written_before_its_guard_and_after() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: usize, w: usize) {
        for y in 0..h {
            for x in 0..w {
                new[y * w + x] = 0.0;
                let right = if x + 2 < w { old[y * w + x + 2] } else { 7.0 };
                new[y * w + x] = right * old[y * w + x];
            }
        }
    }
    on_grids(step);
}

#[test]
fn rows_are_fetched_ahead() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: usize, w: usize) {
        for y in 1..h {
            for x in 1..w {
                new[y * w + x] = old[y * w + x - 1] - old[(y - 1) * w + x];
            }
        }
    }
    forced("fetch_ahead(new", || {
        let mut new = floats(5 * 131, 2);
        step(&floats(5 * 131, 1), &mut new, 5, 131);
        bits(&new)
    });
}

#[test]
fn clamped_and_periodic_neighbours() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: usize, w: usize) {
        for y in 0..h {
            for x in 0..w {
                let clamped = old[y * w + x.saturating_sub(2)] - old[y * w + (x + 3).min(w - 1)];
                new[y * w + x] = clamped * old[y * w + (x + 1) % w] + old[y * w + (x + w - 1) % w];
            }
        }
    }
    on_grids(step);
}

#[test]
fn a_flattened_grid() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: usize, w: usize) {
        for cell in 0..h * w {
            let (y, x) = (cell / w, cell % w);
            if x != 0 && x != w - 1 {
                new[cell] = old[cell - 1] + old[cell + 1] * (y + x) as f32;
            }
        }
    }
    on_grids(step);
}

#[test]
fn a_window_with_signed_offsets() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], h: i32, w: i32, reach: i32) {
        for y in 0..h {
            for x in 0..w {
                let mut sum = 0.0;
                for dx in -reach..=reach {
                    if x + dx >= 0 && x + dx < w {
                        sum += old[(y * w + x + dx) as usize] * dx as f32;
                    }
                }
                new[(y * w + x) as usize] = sum;
            }
        }
    }
    on_grids(|old, new, h, w| step(old, new, h as i32, w as i32, 3));
}

#[test]
fn a_narrow_index_that_wraps_is_not_contiguous() {
    #[offload]
    fn rotate(table: &[f32; 256], shift: u8, out: &mut [f32]) {
        for i in 0..out.len() {
            out[i] += table[(i as u8).wrapping_add(shift) as usize];
        }
    }
    forced(VECTORS, || {
        let mut out = floats(700, 2);
        rotate(&floats(256, 1).try_into().unwrap(), 250, &mut out);
        bits(&out)
    });
}

#[test]
fn borders_of_every_kind_end_a_stretch() {
    #[offload]
    fn step(old: &[f32], new: &mut [f32], [period, hole]: [i32; 2]) {
        let n = new.len() as i32;
        for x in 0..n {
            let falling = n - 1 - x;
            let mut sum = old[(x - 3).rem_euclid(period) as usize] + (falling / period) as f32;
            if x != hole {
                sum += old[x as usize];
            }
            if falling > 4 {
                sum -= old[(falling - 5) as usize];
            }
            if 3 * x <= 3 * n - 20 {
                sum *= old[(x + 6) as usize];
            }
            new[x as usize] = sum;
        }
    }
    forced(VECTORS, || {
        [[700, 0], [67, 350], [130, 699], [699, 17]].map(|sizes| {
            let mut new = vec![0.0; 700];
            step(&floats(700, 1), &mut new, sizes);
            bits(&new)
        })
    });
}
