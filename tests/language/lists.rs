//! Vectors of vectors, and of structs that hold vectors.

use crate::{refused, scattered};
use offload::offload;
use offload_tests::{agree, same_panic};

fn rows(lengths: impl IntoIterator<Item = usize>) -> Vec<Vec<i64>> {
    let row = |(i, n)| (0..n).map(|j| (i * 31 + j * 7) as i64 % 19 - 9).collect();
    lengths.into_iter().enumerate().map(row).collect()
}

#[test]
fn a_product() {
    #[offload]
    fn product(a: &[Vec<i64>], b: &Vec<Vec<i64>>, c: &mut [Vec<i64>]) {
        for i in 0..c.len() {
            for j in 0..c[i].len() {
                for k in 0..b.len() {
                    c[i][j] += a[i][k] * b[k][j];
                }
            }
        }
    }
    let (a, b) = (rows([20; 33]), rows([40; 20]));
    for lengths in [vec![40; 33], scattered(33, 41), vec![]] {
        agree(|| {
            let (mut c, mut even) = (rows(lengths.clone()), rows([40; 33]));
            product(&a, &b, &mut c);
            product(&a, &b, &mut even);
            (c, even)
        });
    }
    let mut short = b.clone();
    short[11].truncate(17);
    same_panic(|| product(&a, &short, &mut rows([40; 33])));
    same_panic(|| product(&a[..30], &b, &mut rows([40; 33])));
}

#[test]
fn ragged_rows_by_iterators() {
    #[offload]
    fn run(neighbours: &[Vec<usize>], table: &mut Vec<Vec<i64>>) -> Vec<usize> {
        for (row, near) in table.iter_mut().zip(neighbours) {
            row.iter_mut().rev().zip(near).for_each(|(x, &k)| *x += neighbours[k].len() as i64);
            row.sort();
        }
        neighbours.iter().map(|near| near.iter().flat_map(|&k| &neighbours[k]).sum()).collect()
    }
    let neighbours: Vec<_> = scattered(80, 9).into_iter().map(|n| scattered(n, 80)).collect();
    agree(|| {
        let mut table = rows(scattered(70, 12));
        (run(&neighbours, &mut table), table)
    });
}

#[derive(Debug, PartialEq)]
struct Level {
    name: String,
    scale: i64,
    cells: Vec<i64>,
    halo: Option<Box<[i64]>>,
}

fn levels() -> Vec<Level> {
    let level = |cells: Vec<i64>| Level {
        name: format!("{}", cells.len()),
        scale: cells[1],
        halo: (cells.len() % 64 == 0).then(|| cells[..3].into()),
        cells,
    };
    rows([128, 64, 32, 16]).into_iter().map(level).collect()
}

#[test]
fn rows_at_invariant_indices() {
    #[offload]
    fn restrict(levels: &mut [Level], from: usize, to: usize) {
        for i in 0..levels[to].cells.len() {
            levels[to].cells[i] = levels[from].scale * levels[from].cells[i] + 1;
        }
    }
    agree(|| {
        let mut levels = levels();
        (0..3).for_each(|l| restrict(&mut levels, l, l + 1));
        levels
    });
    same_panic(|| restrict(&mut levels(), 4, 1));
    same_panic(|| restrict(&mut levels(), 2, 1));
}

#[test]
fn one_row_under_two_indices() {
    #[offload]
    fn shift(rows: &mut [Vec<i64>], from: usize, to: usize) {
        for i in 1..rows[to].len() {
            rows[to][i] = rows[from][i - 1] + 1;
        }
    }
    let shifted = |from| {
        let mut rows = rows([500; 2]);
        shift(&mut rows, from, 1);
        rows
    };
    agree(|| shifted(0));
    let expected = offload_tests::on_host(|| shifted(1));
    for mode in offload_tests::modes() {
        assert_eq!(mode.settings().strict(false).scope(|| shifted(1)), expected);
    }
}

#[test]
fn structs_that_hold_vectors() {
    #[offload]
    fn run(levels: &mut [Level]) {
        for level in levels {
            level.scale += level.halo.as_ref().map_or(-1, |halo| halo.iter().sum());
            for cell in &mut level.cells {
                *cell *= level.scale;
            }
        }
    }
    agree(|| {
        let mut levels = levels();
        run(&mut levels);
        levels
    });
}

#[test]
fn three_deep() {
    #[offload]
    fn run(cube: &mut [Vec<Vec<i64>>]) {
        for i in 0..cube.len() {
            for j in 0..cube[i].len() {
                for k in 0..cube[i][j].len() {
                    cube[i][j][k] += (i * 100 + j * 10 + k) as i64;
                }
            }
        }
    }
    agree(|| {
        let mut even = vec![rows([5; 4]); 9];
        let mut ragged: Vec<_> = (0..9).map(|n| rows(scattered(n, 6))).collect();
        run(&mut even);
        run(&mut ragged);
        (even, ragged)
    });
}

#[test]
fn a_row_keeps_its_length() {
    #[offload]
    fn run(rows: &mut [Vec<i64>]) {
        for row in rows {
            row.push(1);
        }
    }
    refused("give this one its length before the loop", || run(&mut rows([3; 9])));
}

#[test]
fn among_loops_that_a_region_defers() {
    #[offload]
    fn run(levels: &mut [Level], x: &mut [i64]) {
        #[offload(data)]
        for _ in 0..3 {
            let mut chosen = 0;
            #[offload(reduction(+: chosen))]
            for x in x.iter() {
                chosen += x.unsigned_abs() as usize;
            }
            #[offload]
            for i in 0..16 {
                levels[chosen % 4].cells[i] += x[i];
            }
            #[offload]
            for i in 0..x.len() {
                x[i] += levels[i % 4].cells[i % 16] + vec![1; chosen % 40].iter().sum::<i64>();
            }
        }
    }
    agree(|| {
        let (mut levels, mut x) = (levels(), rows([99]).concat());
        run(&mut levels, &mut x);
        (levels, x)
    });
}

/// Several threads copy these, into memory that an earlier launch has used.
#[test]
fn megabytes_of_rows() {
    #[offload]
    fn run(from: &[Vec<i64>], to: &mut [Vec<i64>]) {
        for (from, to) in from.iter().zip(to) {
            to.iter_mut().zip(from).for_each(|(x, y)| *x += 2 * y);
        }
    }
    let (long, short) = (rows([400_001, 0, 333_333, 400_000]), rows([300_000, 5, 0, 350_001]));
    agree(|| {
        let (mut a, mut b) = (long.clone(), short.clone());
        run(&short, &mut a);
        run(&a, &mut b);
        (a, b)
    });
}
