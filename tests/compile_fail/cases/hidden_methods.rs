//! A method of the user's trait comes earlier in rustc's search than the one that a device would run.
use glam::{Vec2, Vec3};
use ndarray::{Array2, ArrayView1};
use num_complex::Complex;
use offload::offload;

/// Gives a type methods that no loop can call.
macro_rules! unmarked {
    ($($name:ident for $ty:ty: $method:ident $parameters:tt $(-> $result:ty)?;)*) => {$(
        trait $name: Sized {
            fn $method $parameters $(-> $result)? {
                panic!()
            }
        }
        impl $name for $ty {}
    )*};
}

unmarked! {
    Taxicab for Vec3: length(&self) -> f32;
    Fallback for Option<f32>: unwrap_or(&self, _: f32) -> f32;
    Stats for ArrayView1<'_, f32>: sum(&self) -> f32;
    Lines for Array2<f32>: column(&self, _: usize) -> [f32; 1];
    Near for offload::View<'_, f32>: contains(self, _: &f32) -> bool;
    Steps for [f32; 2]: len(&self) -> usize;
    Mirror for [f32; 2]: reverse(&mut self);
}

#[offload(routine)]
fn on_references(point: &Vec3, option: &Option<f32>) -> f32 {
    let length = point.length();
    option.unwrap_or(length)
}

#[offload(routine)]
fn before_a_dereference(grid: &mut Array2<f32>, view: offload::View<f32>, mut pair: [f32; 2]) {
    grid.row(0).sum();
    grid.column(0);
    view.contains(&1.0);
    pair.len();
    pair.reverse();
}

// These are the type's own, since they come first.
#[offload(routine)]
fn on_values(point: Vec3, option: Option<f32>) -> f32 {
    option.unwrap_or(point.length())
}

unmarked! {
    Norm for Complex<f32>: norm_sqr(self) -> f32;
    Conjugate for Complex<f32>: conj(self) -> Self;
    Flat for Vec3: xy(self) -> Vec2;
    Log for Vec<f32>: push(&self, _: f32);
}

#[offload(routine)]
fn before_a_borrow(z: Complex<f32>) {
    z.norm_sqr();
    z.conj();
}

#[offload(routine)]
fn beside_a_trait_out_of_scope(point: Vec3) {
    point.xy();
}

#[offload]
fn pushes(a: &[f32], out: Vec<f32>) {
    for &x in a {
        out.push(x);
    }
}

fn main() {}
