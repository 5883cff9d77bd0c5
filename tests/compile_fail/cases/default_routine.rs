//! An `impl` could override the method, and keep the companion of the default.
trait Shape {
    #[offload::offload(routine)]
    fn area(&self) -> f32 {
        1.0
    }
}

fn main() {}
