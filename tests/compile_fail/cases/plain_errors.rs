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

fn main() {}
