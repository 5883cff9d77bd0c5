//! `ndarray` arrays and views.

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView3, ArrayViewMut2, s};
use offload::offload;
use offload_tests::{agree, modes, on_host, panic_of};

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
