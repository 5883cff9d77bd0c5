//! Safe wrappers of OpenCL. No other module names `ocl`.
//!
//! They stand on the bindings of `ocl::core`, and own their handles themselves: the handles of
//! `ocl` panic when a release fails, which must not happen in a `Drop` after a device is lost.

mod buffer;
mod context;
#[cfg(stand_in)]
mod entry_points;
mod environment;
mod error;
mod event;
mod executable;
#[cfg(not(target_os = "macos"))]
mod ffi;
#[cfg(feature = "interop")]
mod foreign;
#[cfg(not(target_os = "macos"))]
mod forward;
mod hazard;
mod info;
mod kernel;
mod ledger;
#[cfg(not(target_os = "macos"))]
mod loader;
mod platform;
mod program;
mod queue;
mod rectangle;
mod signals;
mod turns;

pub(super) use buffer::{Buffer, Pinned};
pub(super) use context::Context;
pub(crate) use error::Error;
pub(super) use event::Event;
pub(super) use executable::Executable;
#[cfg(feature = "interop")]
pub use foreign::ocl;
pub(super) use platform::{Adapter, adapters};
pub(crate) use platform::{barred, has_loader};
pub(super) use queue::{Fence, Queue, finish_all};

use super::{Argument, Command, Grid, Hazard, Kind, Length, Properties, Resources, Times, Track};
use error::Result;
#[cfg(target_os = "macos")]
use ocl::core::ffi;
use program::Program;
use std::ffi::c_void;

/// A pointer to one of the driver's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
struct Handle(*mut c_void);

// SAFETY: every OpenCL call may be made from any thread, except for setting the arguments of a
// kernel, which `Kernel` does under a lock.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}
