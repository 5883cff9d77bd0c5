//! What transforms and shapes know of a nest: its spaces, its indices, and what its loops carry.

mod carry;
mod draft;
mod extreme;
mod forms;
mod phases;
mod refusal;
mod sharing;
mod space;

pub use carry::{Carry, Fold, any_order};
pub use draft::{Draft, Normal};
pub use extreme::{Extreme, Timed};
pub use forms::{Forms, Linear, signed};
pub use phases::Phases;
pub use refusal::Refusal;
pub use sharing::Sharing;
pub use space::{Axis, Space};
