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
#[cfg(not(target_os = "macos"))]
mod ffi;
#[cfg(feature = "interop")]
mod foreign;
#[cfg(not(target_os = "macos"))]
mod forward;
pub(crate) mod hazard;
mod info;
mod kernel;
mod ledger;
#[cfg(not(target_os = "macos"))]
mod loader;
mod platform;
mod program;
mod queue;
mod signals;
mod turns;

pub(crate) use buffer::{Buffer, Pinned};
pub(crate) use context::Context;
pub(crate) use error::{Error, Result};
pub(crate) use event::{Event, Times};
#[cfg(feature = "interop")]
pub use foreign::ocl;
pub(crate) use hazard::Hazard;
pub(crate) use kernel::{Argument, Grid, Kernel, Resources};
pub(crate) use platform::{Adapter, Kind, Properties, adapters, barred, has_loader};
pub(crate) use program::Program;
pub(crate) use queue::{Command, Fence, Lane, Queue, finish_all};
pub(crate) use turns::Turns;

use super::fork;
#[cfg(target_os = "macos")]
use ocl::core::ffi;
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
