//! A method of the user's comes before one that lies behind a dereference.
use ndarray::{Array2, ArrayView1, ArrayView2};
use offload::{Array, offload};

trait Stats {
    fn sum(&self) -> f64 {
        0.0
    }
}

impl Stats for ArrayView1<'_, f64> {}

#[offload]
fn sums(a: ArrayView2<f64>, out: &mut [f64]) {
    for i in 0..out.len() {
        out[i] = a.row(i).sum();
    }
}

trait Lines {
    fn column(&self, _: usize) -> [f64; 1] {
        [0.0]
    }
}

impl Lines for Array2<f64> {}

#[offload]
fn behind_unique(a: &mut Array2<f64>, out: &mut [f64]) {
    for i in 0..out.len() {
        out[i] = a.column(i)[0];
    }
}

trait Near {
    fn contains(self, _: &f64) -> bool;
}

impl Near for offload::View<'_, f64> {
    fn contains(self, _: &f64) -> bool {
        true
    }
}

#[offload]
fn resident(a: offload::View<f64>, out: &mut Array<bool>) {
    for i in 0..out.len() {
        out[i] = a.contains(&1.0);
    }
}

fn main() {}
