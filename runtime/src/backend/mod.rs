//! What the rest of the runtime sees of a device: a context, queues, buffers and programs.
//!
//! Behind each is an OpenCL driver, or the native back end. That one runs every command before the
//! call returns, so it needs neither queues nor events of its own.

mod adapter;
mod buffer;
mod command;
mod error;
mod native;
mod opencl;
mod program;
mod properties;
mod queue;

pub(crate) use adapter::{Adapter, Context, adapters, barred, native_adapter};
pub(crate) use buffer::{Buffer, Pinned};
pub(crate) use command::{
    Argument, Command, Event, Grid, Lane, Length, Observer, Resources, Times, Track,
};
pub(crate) use error::{Error, Hazard, Result};
#[cfg(feature = "interop")]
pub use opencl::ocl;
pub(crate) use opencl::{barred as drivers_barred, has_loader};
pub(crate) use program::Program;
pub(crate) use properties::{Kind, Properties};
pub(crate) use queue::{Fence, Queue, finish_all};
