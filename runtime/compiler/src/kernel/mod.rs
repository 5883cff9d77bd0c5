//! Kernels, and how to launch them.
//!
//! A [`Module`] holds kernels as IR. [`Module::finish`] makes it a [`Program`], which gives a
//! [`Plan`] for the sizes of each launch. An [`Outcome`] reads what the kernels left for the host.

mod derived;
mod effects;
mod module;
mod outcome;
mod plan;
mod program;
mod records;
mod rewrite;
mod shuffle;

pub use derived::Derived;
pub use effects::{combine, polls};
pub(crate) use effects::{from_word, to_word};
pub use module::{Extras, Gate, Given, Kernel, Module, Order, Rule};
pub use outcome::{Line, Outcome, Printed};
pub use plan::{Argument, Launch, Plan, Scratch};
#[cfg(feature = "machine")]
pub(crate) use program::Function;
pub use program::{Entry, Parameter, Program};
pub(crate) use records::fault_layout;
pub use records::{PRINT_BYTES, ScratchId};
pub use rewrite::rewrite;

use std::fmt;

/// Why a device cannot run a loop and keep its meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    /// One clause, such as "the device has no `f64`".
    pub message: String,
}

impl Unsupported {
    pub fn new(message: impl Into<String>) -> Unsupported {
        Unsupported { message: message.into() }
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Unsupported {}
