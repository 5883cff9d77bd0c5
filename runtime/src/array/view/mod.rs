//! `View` and `ViewMut`: part of an `Array`, or a host slice.

mod shared;
mod unique;

pub use shared::View;
pub use unique::ViewMut;
