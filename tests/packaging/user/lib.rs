//! Routines that another crate's loops call.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]

use library::{offload, Value};

/// A number of things.
#[derive(Clone, Copy, Value)]
pub struct Count {
    things: u32,
}

#[offload(routine)]
impl Count {
    /// That many.
    pub fn new(things: u32) -> Count {
        Count { things }
    }

    /// Three for each.
    pub fn legs(&self) -> u32 {
        self.things * 3
    }
}

/// The odd number at that position.
#[offload(routine)]
pub fn odd(position: &usize) -> u32 {
    2 * *position as u32 + 1
}
