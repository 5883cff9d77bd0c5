//! Hand-written OpenCL, or a library such as CLBlast, on an [`Array`]'s device buffer.
//!
//! A [`Session`] gives the context, queue and buffers that offloaded loops use, so nothing is copied
//! and commands run in order with the loops before and after.
//!
//! ```
//! use offload::Array;
//! use offload::interop::ocl::{Program, core};
//! use offload::interop::{Error, Session};
//!
//! fn double(values: &mut Array<f32>) -> Result<(), Error> {
//!     let len = values.len();
//!     Session::run(|session| {
//!         let program = Program::builder()
//!             .src("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
//!             .devices(session.device())
//!             .build(&session.context())?;
//!         let kernel = core::create_kernel(&program, "twice")?;
//!         core::set_kernel_arg(&kernel, 0, core::ArgVal::mem(&session.write(values)?))?;
//!         // SAFETY: each of the `len` items writes its own element.
//!         unsafe { session.enqueue(&kernel, [len, 1, 1], None) }
//!     })
//! }
//!
//! let mut values = Array::from(vec![1.0, 2.0, 3.0]);
//! match double(&mut values) {
//!     Err(Error::NoDevice) => {}
//!     result => assert_eq!((result.is_ok(), values.into_vec()), (true, vec![2.0, 4.0, 6.0])),
//! }
//! ```

pub use crate::backend::ocl;

use crate::backend::{Lane, Queue};
use crate::device::Device;
use crate::memory::{Access, Exposed};
use crate::{Array, Value, settings};
use ocl::core::{self, CommandQueue, Mem};
use std::fmt;

/// Lends [`Array`]s to OpenCL commands of the program's own. See the [module](self) for an example.
///
/// The arrays stay borrowed until the session ends. That waits for its commands on a CPU and on
/// pocl; elsewhere the next use of an array does.
pub struct Session<'a> {
    device: &'static Device,
    queue: &'static Queue,
    lent: Vec<Exposed<'a>>,
}

/// Why a [`Session`] could not do something.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The settings choose the host or the native back end, or there is no OpenCL device.
    NoDevice,
    /// An array does not fit on the device, or the device has failed.
    Device(String),
    /// A call of `ocl` failed.
    Ocl(ocl::Error),
}

impl<'a> Session<'a> {
    /// Runs `work` on the device that this thread's loops run on, or on the first of several.
    pub fn run<R>(work: impl FnOnce(&mut Session<'a>) -> Result<R, Error>) -> Result<R, Error> {
        let first = crate::device::chosen(&settings::current()).first().copied();
        let device = first.filter(|device| !device.target.native).ok_or(Error::NoDevice)?;
        let queue = device.queue(Lane::Compute).map_err(Error::of_device)?;
        let result = work(&mut Session { device, queue, lent: Vec::new() });
        result
            .and_then(|value| queue.of_driver().verdict().map(|()| value).map_err(Error::of_device))
    }

    /// The device's context. It is the same in every session, so programs can be built once.
    pub fn context(&self) -> ocl::Context {
        self.device.context.of_driver().as_ocl().0
    }

    /// The device.
    pub fn device(&self) -> ocl::Device {
        self.device.context.of_driver().as_ocl().1
    }

    /// The in-order queue that commands on the session's buffers must go to, before it ends.
    pub fn queue(&self) -> CommandQueue {
        self.queue.of_driver().as_ocl()
    }

    /// The buffer that starts with `array`'s current elements. Commands may only read it.
    pub fn read<T: Value>(&mut self, array: &'a Array<T>) -> Result<Mem, Error> {
        self.lend(array, Access::Read)
    }

    /// The same, for commands that also write it. They must leave valid values of `T`.
    pub fn write<T: Value>(&mut self, array: &'a mut Array<T>) -> Result<Mem, Error> {
        self.lend(array, Access::Write)
    }

    /// Queues `kernel`, whose arguments are set, on a grid of `items` in groups of `group`.
    ///
    /// # Safety
    /// The kernel must stay within its buffers, and use them as they were lent.
    pub unsafe fn enqueue(
        &self,
        kernel: &core::Kernel,
        items: [usize; 3],
        group: Option<[usize; 3]>,
    ) -> Result<(), Error> {
        if items.contains(&0) {
            return Ok(());
        }
        let (queue, after, mut event) = (self.queue(), None::<core::Event>, core::Event::null());
        let done = Some(&mut event);
        // SAFETY: the caller keeps the kernel within the buffers that this session holds.
        unsafe { core::enqueue_kernel(&queue, kernel, 3, None, &items, group, after, done) }?;
        self.queue.of_driver().adopt(event);
        Ok(())
    }

    fn lend<T: Value>(&mut self, array: &'a Array<T>, access: Access) -> Result<Mem, Error> {
        // SAFETY: the session borrows the array for this access, and drops the result.
        let exposed = unsafe { array.storage().expose(self.device, self.queue, access) };
        let exposed = exposed.map_err(Error::of_device)?;
        let buffer = exposed.buffer().of_driver().as_ocl();
        self.lent.push(exposed);
        Ok(buffer)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // pocl may still be compiling the user's kernels, and crashes if the process exits meanwhile.
        if self.device.properties().is_pocl() {
            // The queue remembers a failure.
            let _ = self.queue.finish();
        }
    }
}

impl Error {
    fn of_device(error: impl fmt::Display) -> Error {
        Error::Device(error.to_string())
    }
}

impl fmt::Debug for Session<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Session on {}", self.device)
    }
}

impl From<ocl::Error> for Error {
    fn from(error: ocl::Error) -> Error {
        Error::Ocl(error)
    }
}

impl From<core::Error> for Error {
    fn from(error: core::Error) -> Error {
        Error::Ocl(error.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::NoDevice => f.write_str("no OpenCL device is chosen"),
            Error::Device(why) => write!(f, "the device cannot be used: {why}"),
            Error::Ocl(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
