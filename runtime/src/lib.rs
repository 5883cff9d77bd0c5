//! Runs plain Rust loops on a GPU or on every CPU core.
#![allow(dead_code, unused_imports, missing_docs)]

mod array;
mod cache;
mod describe;
mod device;
#[cfg(feature = "interop")]
pub mod interop;
mod launch;
mod memory;
mod opencl;
mod region;
mod report;
mod settings;
mod split;
mod time_block;
mod value;
mod view;

pub use array::*;
pub use device::*;
pub use offload_macros::{Value, offload};
pub use settings::*;
pub use value::Value;
pub use view::*;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
