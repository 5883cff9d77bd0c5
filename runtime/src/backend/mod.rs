//! What the rest of the runtime sees of a device: a context, queues, buffers and programs.

pub(crate) mod fork;
mod opencl;

#[cfg(feature = "interop")]
pub use opencl::ocl;
pub(crate) use opencl::*;
