//! Memory that a device can reach.

use super::{Context, Queue, Result, native, opencl};

/// Dropping one is safe while queued commands use it: it is freed after them.
#[derive(Debug)]
pub(crate) enum Buffer {
    OpenCl(opencl::Buffer),
    Native(native::Buffer),
}

impl Buffer {
    /// Device memory with unspecified contents. Some drivers find out only at the first use that
    /// they have no room for it.
    pub fn new(context: &Context, bytes: usize) -> Result<Buffer> {
        Ok(match &context.driver {
            Some(driver) => Buffer::OpenCl(opencl::Buffer::new(driver, bytes)?),
            None => Buffer::Native(native::Buffer::new(bytes)?),
        })
    }

    /// Host memory that kernels use in place. See [`Queue::publish`] for what they write.
    ///
    /// # Safety
    /// The bytes must stay allocated until every command that uses the buffer has ended. Meanwhile
    /// the host must not write them, nor read those that a command writes.
    #[inline]
    pub unsafe fn wrap(
        context: &Context,
        address: *mut u8,
        bytes: usize,
        written: bool,
    ) -> Result<Buffer> {
        // SAFETY: both ask what this function does.
        Ok(unsafe {
            match &context.driver {
                Some(it) => Buffer::OpenCl(opencl::Buffer::wrap(it, address, bytes, written)?),
                None => Buffer::Native(native::Buffer::wrap(address, bytes)),
            }
        })
    }

    pub fn bytes(&self) -> usize {
        match self {
            Buffer::OpenCl(buffer) => buffer.bytes(),
            Buffer::Native(buffer) => buffer.bytes(),
        }
    }

    pub fn is_of_driver(&self) -> bool {
        matches!(self, Buffer::OpenCl(_))
    }

    pub fn of_driver(&self) -> &opencl::Buffer {
        let Buffer::OpenCl(buffer) = self else { unreachable!("a buffer stays on its device") };
        buffer
    }

    pub(super) fn native(&self) -> &native::Buffer {
        let Buffer::Native(buffer) = self else { unreachable!("a buffer stays on its device") };
        buffer
    }
}

/// Host memory that the device copies to and from at full speed.
#[derive(Debug)]
pub(crate) enum Pinned {
    OpenCl(opencl::Pinned),
    Native(native::Buffer),
}

impl Pinned {
    pub fn new(queue: &'static Queue, bytes: usize) -> Result<Pinned> {
        Ok(match queue.driver {
            Some(driver) => Pinned::OpenCl(opencl::Pinned::new(driver, bytes)?),
            None => Pinned::Native(native::Buffer::new(bytes)?),
        })
    }

    /// Valid until this is dropped.
    pub fn address(&self) -> *mut u8 {
        match self {
            Pinned::OpenCl(pinned) => pinned.address(),
            Pinned::Native(buffer) => buffer.address(),
        }
    }
}
