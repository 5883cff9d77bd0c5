//! The gaps of a strided `ndarray` view are never written back.

use crate::meter::alone;
use ndarray::{Array2, ArrayViewMut2, s};
use offload::offload;
use offload_tests::agree;

/// Between its loops, the host writes the view that fills the other's gaps.
#[offload]
fn interleave(mut even: ArrayViewMut2<u32>, mut odd: ArrayViewMut2<u32>) {
    let (rows, columns) = even.dim();
    #[offload(data)]
    for round in 1..4u32 {
        #[offload]
        for y in 0..rows {
            for x in 0..columns {
                even[[y, x]] = even[[y, x]].wrapping_mul(7) + round;
            }
        }
        odd.mapv_inplace(|x| x + round);
    }
}

#[test]
fn a_view_keeps_off_the_one_in_its_gaps() {
    let _alone = alone();
    // The larger one goes through staging.
    for (rows, columns) in [(7, 10), (700, 1000)] {
        agree(|| {
            let mut all = Array2::from_shape_fn((rows, columns), |(y, x)| (y * 31 + x) as u32);
            let (even, odd) = all.multi_slice_mut((s![..;-1, ..;2], s![.., 1..;2]));
            interleave(even, odd);
            all
        });
    }
}
