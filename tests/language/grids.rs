//! `ndarray` arrays and views.

// This brings in `IndexLonger`, which gives a view another `get`.
use ndarray::*;
use offload::offload;
use offload_tests::{agree, modes, on_host, panic_of, same_panic};

#[offload]
fn project(cube: ArrayView3<i32>, weights: ArrayView1<i32>, mut out: ArrayViewMut2<i32>) {
    for i in 0..out.nrows() {
        for j in 0..out.ncols() {
            for k in 0..cube.dim().2 {
                out[(i, j)] += cube[[i, j, k]] * weights[k] + cube.shape()[k % 3] as i32;
            }
            out[[i, j]] += cube.get((j, i, 0)).copied().unwrap_or(cube.len() as i32);
        }
    }
}

fn inputs() -> (Array3<i32>, Array1<i32>) {
    (Array3::from_shape_fn((6, 7, 8), |(i, j, k)| (100 * i + 10 * j + k) as i32), (1..9).collect())
}

#[test]
fn any_strides() {
    let (cube, weights) = inputs();
    agree(|| {
        let mut out = Array2::from_elem((12, 9), 1);
        project(cube.view(), weights.view(), out.slice_mut(s![..;2, 1..8]));
        let turned = cube.slice(s![..;-1, 1.., ..;-2]).reversed_axes();
        project(turned, weights.slice(s![..;-1]), out.slice_mut(s![..6;-1, ..4]).reversed_axes());
        out
    });
}

#[test]
fn each_axis_has_its_own_bound() {
    let (cube, weights) = inputs();
    let overrun = || project(cube.view(), weights.view(), Array2::zeros((2, 8)).view_mut());
    // With debug assertions on, `ndarray` adds the index to its message.
    let line = on_host(|| panic_of(overrun)).line;
    for mode in modes() {
        let panic = mode.settings().scope(|| panic_of(overrun));
        assert!(panic.message.contains("out of bounds"), "{}", panic.message);
        assert_eq!(panic.line, line);
    }
}

/// Their sum rounds differently in every order.
fn uneven(len: usize) -> Array1<f32> {
    Array1::from_shape_fn(len, |k| ((k * k) as f32).sin() * (1 + k % 5 * 30) as f32 / 40.0)
}

#[test]
fn totals_round_as_ndarray_does() {
    #[offload]
    fn of_rows(a: ArrayView2<f32>, x: ArrayView1<f32>) -> Vec<[f32; 4]> {
        a.outer_iter()
            .map(|row| [row.sum(), row.dot(&x), row.mean().unwrap_or(7.0), row.product()])
            .collect()
    }
    #[offload]
    fn of_planes(cube: ArrayView3<f32>) -> Vec<f32> {
        cube.axis_iter(Axis(0)).map(|plane| plane.sum()).collect()
    }
    let cube = uneven(3 * 21 * 21).into_shape_with_order((3, 21, 21)).unwrap();
    let (a, x) = (cube.index_axis(Axis(0), 1), uneven(21));
    agree(|| {
        let rows = [a, a.t(), a.slice(s![.., ..;-1]), a.slice(s![.., ..5]), a.slice(s![.., ..0])];
        let planes = [s![.., .., ..], s![.., ..;-1, ..], s![.., 2.., 1..], s![.., .., ..;2]];
        (
            rows.map(|a| of_rows(a, x.slice(s![..a.ncols()]))),
            planes.map(|part| of_planes(cube.slice(part))),
            of_planes(cube.view().permuted_axes([0, 2, 1])),
        )
    });
    same_panic(|| of_rows(a, x.slice(s![1..])));
}

#[test]
fn slices_and_whole_rows() {
    #[offload]
    fn run(a: &Array2<f32>, out: &mut Array2<f32>, reach: usize) {
        for i in 1..a.nrows() - 1 {
            for j in 1..a.ncols() - 1 {
                out[[i, j]] = a.slice(s![i - 1..=i + reach, j - 1..j + 2]).sum()
                    - a.slice(s![-1, ..-2]).sum();
            }
        }
        for (i, mut row) in out.outer_iter_mut().enumerate() {
            row += &a.row(i);
            row /= a.row(i).fold(1.0, |most: f32, x| most.max(*x));
            row.scaled_add(0.3, &a.row(0));
            row.slice_mut(s![..2]).assign(&a.slice(s![..2, i]));
            row.as_slice_mut().unwrap().reverse();
        }
    }
    let a = uneven(9 * 12).into_shape_with_order((9, 12)).unwrap();
    let attempt = |reach| {
        let mut out = Array2::ones((9, 12));
        run(&a, &mut out, reach);
        out
    };
    agree(|| attempt(1));
    same_panic(|| attempt(2));
}

mod own_methods {
    use super::*;

    #[offload(routine)]
    trait Stats {
        fn sum(&self) -> i32;
    }

    #[offload(routine)]
    impl Stats for ArrayView1<'_, i32> {
        fn sum(&self) -> i32 {
            self[0] - self[1]
        }
    }

    #[offload]
    fn sums(a: ArrayView2<i32>, out: &mut [i32]) {
        for i in 0..out.len() {
            out[i] = a.row(i).sum() + a.sum();
        }
    }

    #[test]
    fn a_routine_comes_before_the_method_of_ndarray() {
        let (cube, _) = inputs();
        agree(|| {
            let mut out = vec![0; 7];
            sums(cube.index_axis(Axis(0), 1), &mut out);
            out
        });
    }
}
