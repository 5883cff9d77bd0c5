//! On a reference, a method of the user's that takes `&self` comes before one that takes `self`.
use glam::Vec3;
use offload::offload;

trait Taxicab {
    fn length(&self) -> f32 {
        0.0
    }
}

impl Taxicab for Vec3 {}

#[offload]
fn by_reference(points: &[Vec3], out: &mut [f32]) {
    for (out, point) in out.iter_mut().zip(points) {
        *out = point.length();
    }
}

// This is glam's own.
#[offload]
fn by_value(points: &[Vec3], out: &mut [f32]) {
    for (out, &point) in out.iter_mut().zip(points) {
        *out = point.length();
    }
}

fn main() {}
