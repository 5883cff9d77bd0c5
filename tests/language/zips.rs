//! `ndarray`'s `Zip`, rows and lanes.

use ndarray::{Array1, Array2, Array3, Axis, Zip, azip, s};
use offload::offload;
use offload_tests::{agree, same_panic};

fn grid(rows: usize, columns: usize) -> Array2<i64> {
    Array2::from_shape_fn((rows, columns), |(i, j)| (i * 37 + j * 11) as i64 % 23 - 9)
}

#[test]
fn elements_in_any_layout() {
    #[offload]
    fn run(out: &mut Array2<i64>, a: &Array2<i64>, b: &Array2<i64>) {
        Zip::from(&mut *out).and(a).and(b.t()).for_each(|out, &a, &b| *out += a * b);
        Zip::indexed(out.slice_mut(s![1..;2, ..;-1]))
            .for_each(|(i, j), out| *out += (i * 100 + j) as i64);
        azip!((out in &mut *out, &a in a) *out -= a);
        out.map_inplace(|x| *x *= 3);
        out.mapv_inplace(|x| x + 1);
    }
    agree(|| {
        let mut out = grid(13, 21);
        run(&mut out, &grid(13, 21), &grid(21, 13));
        out
    });
    let message = same_panic(|| run(&mut grid(13, 21), &grid(13, 20), &grid(21, 13))).message;
    assert!(message.contains("Zip"), "{message}");
}

#[test]
fn rows_columns_and_planes() {
    #[offload]
    fn run(a: &mut Array2<i64>, cube: &Array3<i64>) -> (Array1<i64>, Vec<i64>, Vec<i64>, i64) {
        let mut sums = Array1::zeros(a.nrows());
        Zip::from(&mut sums)
            .and(a.rows())
            .for_each(|sum, row| *sum = row.iter().sum::<i64>() + row[1]);
        for (j, mut column) in a.columns_mut().into_iter().enumerate() {
            column[j % 3] = column.len() as i64;
        }
        for mut row in a.outer_iter_mut() {
            Zip::from(&mut row).and(&cube.index_axis(Axis(0), 1).row(2)).for_each(|x, &y| *x += y);
        }
        let planes =
            cube.axis_iter(Axis(1)).map(|plane| plane[[1, 2]] + plane.column(3)[0]).collect();
        let firsts = (0..a.nrows()).map(|i| unsafe { *a.uget((i, 0)) } + a.row(i)[2]).collect();
        let weighted = a.indexed_iter().map(|((i, j), x)| x * (i + 2 * j) as i64).sum();
        (sums, planes, firsts, weighted)
    }
    let cube = grid(20, 9).into_shape_with_order((4, 5, 9)).unwrap();
    agree(|| {
        let mut a = grid(30, 9);
        (run(&mut a, &cube), a)
    });
}
