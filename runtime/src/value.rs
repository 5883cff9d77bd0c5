//! The types that a device can hold.

use offload_compiler::types::Type;

/// A type that can be described to the compiler.
pub trait Shape {
    fn shape() -> Type;
}

/// Plain data that a device can hold.
///
/// # Safety
/// `shape` gives the type's true layout.
pub unsafe trait Value: Shape + Copy + Send + Sync + 'static {}
