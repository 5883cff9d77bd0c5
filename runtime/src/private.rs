//! What only the expansion of the macros uses. Any of it may change in any release.

pub use crate::describe::place::Capture;
pub use crate::launch::*;
pub use crate::region::*;
pub use crate::time_block::*;
