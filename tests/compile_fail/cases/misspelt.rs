//! rustc's advice on a method that does not exist, or is not in scope, names no decoy.
#[offload::offload]
fn run(points: &[glam::Vec3], out: &mut [f32]) {
    for (point, out) in points.iter().zip(out) {
        *out = point.x.sqroot();
        *out += point.zx().y;
    }
}

fn main() {}
