// Rust's own errors read as they would without the directive, and appear once.
use offload::offload;

#[offload]
fn mistyped(a: &mut [f32], n: u32) {
    for i in 0..a.len() {
        a[i] = n;
    }
}

#[offload]
fn misspelt(a: &mut [f32]) {
    for i in 0..a.len() {
        a[i] = scale;
    }
}

#[offload]
fn immutable(a: &[f32]) {
    for i in 0..a.len() {
        a[i] = 0.0;
    }
}

#[derive(Clone, Copy, offload::Value)]
struct Point {
    x: f32,
}

#[offload(routine)]
impl Point {
    fn new(x: f32) -> Point {
        Point { x }
    }
}

#[offload]
fn calls_and_fields(a: &mut [Point], wide: f64) {
    for point in a {
        let root = 2.0;
        *point = Point::new(wide);
        point.x = wide.sqrt();
        point.y = root.sqrt();
    }
}

#[offload]
fn arms(a: &mut [f32], limit: Option<f32>) {
    for x in a {
        *x = match limit {
            Some(limit) => limit,
            None => 0,
        };
    }
}

#[offload]
fn missing_arm(a: &mut [f32], limit: Option<f32>) {
    for x in a {
        match limit {
            Some(limit) => *x = limit,
        }
    }
}

fn main() {}
