//! The runtime's objects as those of `ocl`, for hand-written kernels.

use super::{Buffer, Context, Event, Handle, Queue, Result};
pub use ocl;
use ocl::core;

impl Context {
    pub fn as_ocl(&self) -> (ocl::Context, ocl::Device) {
        // SAFETY: both handles are live, and the context gets a reference of its own.
        unsafe {
            let context = core::Context::from_raw_copied_ptr(self.handle.0);
            (context.into(), core::DeviceId::from_raw(self.adapter.device.0).into())
        }
    }
}

impl Queue {
    pub fn as_ocl(&self) -> core::CommandQueue {
        // SAFETY: the handle is live, and the result gets a reference of its own.
        unsafe { core::CommandQueue::from_raw_copied_ptr(self.handle.0) }
    }

    /// Fails if a command on this device is known to have failed.
    pub fn verdict(&self) -> Result<()> {
        self.context().ledger.verdict()
    }

    /// Counts a kernel that `ocl` has queued here.
    pub fn adopt(&self, event: core::Event) {
        let event = Event { handle: Handle(event.into_raw()), context: self.context() };
        self.enter("clEnqueueNDRangeKernel", event, 0);
    }
}

impl Buffer {
    pub fn as_ocl(&self) -> core::Mem {
        // SAFETY: the handle is live, and the result gets a reference of its own.
        unsafe { core::Mem::from_raw_copied_ptr(self.handle.0) }
    }
}
