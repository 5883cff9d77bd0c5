//! Kernels, and their launches.

use super::error::{check, create};
use super::ffi;
use super::{
    Argument, Buffer, Command, Error, Grid, Handle, Length, Program, Queue, Resources, Result, info,
};
use offload_compiler::scalar::Constant;
use std::ffi::CString;
use std::ptr::null;
use std::sync::{Mutex, PoisonError};

#[derive(Debug)]
pub(crate) struct Kernel {
    handle: Handle,
    pub resources: Resources,
    /// A kernel holds its arguments, so setting them and launching happen under one lock.
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Setting an argument costs more than seeing that it has not changed.
    held: Vec<Option<Held>>,
    launched: Vec<Variant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Held {
    Buffer(Option<u64>),
    Scalar(Constant),
}

/// pocl compiles a kernel once more for each of these, on a worker thread, and a process that
/// exits meanwhile may crash. So the first launch of each is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Variant {
    group: usize,
    small_grid: bool,
}

impl Variant {
    fn of(grid: Grid) -> Variant {
        Variant { group: grid.group, small_grid: grid.items < usize::from(u16::MAX) }
    }
}

impl Kernel {
    pub fn new(program: &Program, name: &str) -> Result<Kernel> {
        const CALL: &str = "clCreateKernel";
        let name = CString::new(name).map_err(|_| Error::new(CALL, ffi::CL_INVALID_KERNEL_NAME))?;
        // SAFETY: the program is live, and the name ends in a zero.
        let handle = create(CALL, |code| unsafe {
            ffi::clCreateKernel(program.handle.0, name.as_ptr(), code)
        })?;
        let device = program.context.adapter.device.0;
        let ask = |question| {
            // SAFETY: the kernel is live, and `info` passes the room that it says.
            move |room, answer, size| unsafe {
                ffi::clGetKernelWorkGroupInfo(handle, device, question, room, answer, size)
            }
        };
        let resources = Resources {
            local_bytes: info::number(ask(ffi::CL_KERNEL_LOCAL_MEM_SIZE)),
            private_bytes: info::number(ask(ffi::CL_KERNEL_PRIVATE_MEM_SIZE)),
        };
        Ok(Kernel { handle: Handle(handle), resources, state: Mutex::default() })
    }

    /// Whether pocl would compile the kernel again for this grid.
    pub fn is_new_at(&self, grid: Grid) -> bool {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        !state.launched.contains(&Variant::of(grid))
    }

    /// Queues one launch of a grid that is not empty, and says whether it must be waited for.
    ///
    /// # Safety
    /// With these arguments and this grid, the kernel must stay within its buffers.
    pub unsafe fn launch<'a>(
        &self,
        queue: &'static Queue,
        (grid, length): (Grid, Length),
        arguments: impl IntoIterator<Item = Argument<'a, Buffer>>,
    ) -> Result<bool> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, argument) in arguments.into_iter().enumerate() {
            let wanted = Some(match argument {
                Argument::Buffer(buffer) => Held::Buffer(buffer.map(|buffer| buffer.serial)),
                Argument::Scalar(value) => Held::Scalar(value),
            });
            if index == state.held.len() {
                state.held.push(None);
            }
            if state.held[index] != wanted {
                state.held[index] = None;
                self.set(index as u32, argument)?;
                state.held[index] = wanted;
            }
        }
        let variant = Variant::of(grid);
        let is_first = !state.launched.contains(&variant);
        let builds = is_first && queue.context().adapter.properties.is_pocl();
        let command = Some(Command::Kernel { builds, length });
        // SAFETY: by this function's contract. Both lists have one entry.
        queue.enqueue("clEnqueueNDRangeKernel", command, |done| unsafe {
            let (queue, kernel) = (queue.handle.0, self.handle.0);
            let (items, group) = (&grid.items, &grid.group);
            ffi::clEnqueueNDRangeKernel(queue, kernel, 1, null(), items, group, 0, null(), done)
        })?;
        if is_first {
            state.launched.push(variant);
        }
        Ok(is_first)
    }

    fn set(&self, index: u32, argument: Argument<Buffer>) -> Result<()> {
        let (bytes, word) = match argument {
            Argument::Buffer(buffer) => {
                (size_of::<Handle>(), buffer.map_or(0, |buffer| buffer.handle.0 as u64))
            }
            Argument::Scalar(value) => (value.ty().size(), value.bits()),
        };
        let word = word.to_le();
        let value = (&raw const word).cast();
        // SAFETY: the driver copies the word's first bytes, and the caller holds the lock.
        check("clSetKernelArg", unsafe { ffi::clSetKernelArg(self.handle.0, index, bytes, value) })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creating it gave. Queued launches hold their own.
        unsafe { ffi::clReleaseKernel(self.handle.0) };
    }
}
