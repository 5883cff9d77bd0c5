//! Ordinary numerical loops are proved parallel, and lose all their checks, without any clause.

use ndarray::{Array2, s};
use offload::offload;
use offload_tests::{Child, modes, on_host, panic_of};

const W: usize = 13;
const H: usize = 9;

fn numbered() -> Vec<u32> {
    (0..4 * W as u32 * H as u32).collect()
}

/// Requires that `work`, which has one loop, runs on a device without a check, and rightly.
#[track_caller]
fn proved(work: fn(&mut [u32], usize, usize)) {
    let Some(&mode) = modes().first() else { return };
    let run = || {
        let mut a = numbered();
        work(&mut a, W, H);
        a
    };
    let compare =
        || assert_eq!(on_host(run), mode.run_with(|settings| settings.explain(true), run));
    let Some(child) = Child::new().run(compare) else { return };
    assert!(child.stderr.contains("none remain"), "{}", child.stderr);
}

/// One test for each loop.
macro_rules! proved {
    ($($name:ident $function:item)*) => {$(
        #[test]
        fn $name() {
            $function
            proved(work);
        }
    )*};
}

proved! {
    three_padded_axes_in_any_order
    #[offload(collapse(3))]
    fn work(a: &mut [u32], w: usize, h: usize) {
        for y in 0..h {
            for x in (0..w - 2).rev() {
                for z in 0..3 {
                    a[z * (w * h + 5) + y * w + x] ^= 1;
                }
            }
        }
    }

    red_black_by_steps
    #[offload(collapse(2))]
    fn work(a: &mut [u32], w: usize, h: usize) {
        for y in 1..h - 1 {
            for x in (1 + y % 2..w - 1).step_by(2) {
                let c = y * w + x;
                a[c] = a[c - 1] ^ a[c + 1] ^ a[c - w] ^ a[c + w];
            }
        }
    }

    red_black_by_a_guard_in_three_axes
    #[offload(collapse(3))]
    fn work(a: &mut [u32], w: usize, h: usize) {
        for z in 1..3 {
            for y in 1..h - 1 {
                for x in 1..w - 1 {
                    let c = (z * h + y) * w + x;
                    if (x + y + z) & 1 == 1 {
                        a[c] = a[c - 1] ^ a[c + w] ^ a[c - w * h] ^ a[c + w * h];
                    }
                }
            }
        }
    }

    halo_copies_within_one_array
    #[offload]
    fn work(a: &mut [u32], w: usize, h: usize) {
        for i in 1..h - 1 {
            a[i * w] = a[i * w + w - 2];
            a[i * w + w - 1] = a[i * w + 1];
            a[i] = a[(h - 2) * w + i + 1];
        }
    }

    a_transpose_in_place
    #[offload(collapse(2))]
    fn work(a: &mut [u32], w: usize, _: usize) {
        for i in 0..w {
            for j in i + 1..w {
                a.swap(i * w + j, j * w + i);
            }
        }
    }

    a_pivot_row_and_column_that_are_skipped
    #[offload(collapse(2))]
    fn work(a: &mut [u32], w: usize, k: usize) {
        for i in 0..w {
            for j in 0..w {
                if i == k || j == k {
                    continue;
                }
                a[i * w + j] = a[i * w + j].min(a[i * w + k] ^ a[k * w + j]);
            }
        }
    }

    periodic_neighbours
    #[offload(collapse(2))]
    fn work(a: &mut [u32], w: usize, h: usize) {
        let (from, to) = a.split_at_mut(w * h);
        for y in 0..h {
            for x in 0..w {
                let west = if x == 0 { w - 1 } else { x - 1 };
                let north = (y as i32 - 1).rem_euclid(h as i32) as usize;
                to[(y + 1) % h * w + (x + w - 1) % w] = from[north * w + west];
            }
        }
    }

    a_flat_index_taken_apart
    #[offload]
    fn work(a: &mut [u32], w: usize, h: usize) {
        let (from, to) = a.split_at_mut(w * h);
        for c in 0..w * h {
            let (y, x) = (c / w, c % w);
            to[x * h + y] = if x + 1 < w && y > 0 { from[c + 1 - w] } else { from[c] };
        }
    }

    butterflies
    #[offload]
    fn work(a: &mut [u32], _: usize, h: usize) {
        let half = h - 1;
        for i in 0..128usize {
            let low = (i & !(half - 1)) << 1 | (i & (half - 1));
            (a[low], a[low + half]) = (a[low] ^ a[low + half], a[low]);
        }
    }

    signed_offsets_under_guards
    #[offload]
    fn work(a: &mut [u32], w: usize, h: usize) {
        let (from, to) = a.split_at_mut(w * h);
        for y in 0..h as i32 {
            for x in 0..w as i32 {
                for (dy, dx) in [(-1, 0), (1, 1), (0, -2)] {
                    let (row, column) = (y + dy, (x + dx).clamp(0, w as i32 - 1));
                    if row < 0 || row >= h as i32 {
                        continue;
                    }
                    to[y as usize * w + x as usize] ^= from[row as usize * w + column as usize];
                }
            }
        }
    }

    data_as_an_index_into_a_table_and_a_row_of_its_own
    #[offload]
    fn work(a: &mut [u32], w: usize, h: usize) {
        let (keys, rows) = a.split_at_mut(256);
        for y in 0..h {
            let row = &mut rows[y * w..][..w];
            row[keys[keys[y] as u8 as usize] as usize % w] = 7;
        }
    }

    cursors_that_only_advance
    #[offload]
    fn work(a: &mut [u32], w: usize, h: usize) {
        for y in 0..h {
            let mut kept = y * w;
            for x in 0..w {
                if a[y * w + x] % 3 == 0 {
                    a[kept] = a[y * w + x];
                    kept += 1;
                }
            }
            let mut at = y * w + 5;
            while at < (y + 1) * w {
                a[at] ^= 1;
                at += 2;
            }
        }
    }

    neighbouring_fields_of_one_array
    #[offload]
    fn work(a: &mut [u32], w: usize, _: usize) {
        let mut pairs: Vec<(u32, u8)> = a.iter().map(|&x| (x, x as u8)).collect();
        for i in 1..w {
            pairs[i].0 = u32::from(pairs[i - 1].1);
        }
        a.iter_mut().zip(pairs).for_each(|(x, pair)| *x = pair.0);
    }

    a_grid_with_negative_strides
    #[offload(collapse(2))]
    fn work(a: &mut [u32], w: usize, h: usize) {
        let mut grid = Array2::from_shape_vec((2 * h, 2 * w), a.to_vec()).unwrap();
        let mut view = grid.slice_mut(s![..;-2, ..;-1]);
        for x in 0..w {
            for y in 0..h {
                view[[y, x]] ^= view[[y, x + w]];
            }
        }
        a.copy_from_slice(grid.as_slice().unwrap());
    }
}

#[test]
fn a_conflict_names_the_array_and_both_lines() {
    #[offload]
    fn rows(cells: &mut [u32], stride: usize) {
        for y in 0..H {
            for x in 0..W {
                let old = cells[y * stride + x + 1];
                cells[y * stride + x] = old;
            }
        }
    }
    let (read, write) = (line!() - 5, line!() - 4);
    let Some(&mode) = modes().first() else { return };
    mode.run(|| rows(&mut numbered(), W + 1));
    let message = panic_of(|| mode.run(|| rows(&mut numbered(), W))).message;
    let expected = format!("of `cells` at line {write} that another reads at line {read}");
    assert!(message.contains(&expected), "{message}");
}
