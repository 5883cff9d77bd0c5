//! Memory that a device can reach.

use super::error::{create, injected};
use super::ffi;
use super::{Context, Handle, Queue, Result};
use crate::settings::Failure;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

/// Dropping one is safe while queued commands use it: the driver frees it after them.
#[derive(Debug)]
pub(crate) struct Buffer {
    pub(super) handle: Handle,
    /// Never used twice, unlike the handle.
    pub(super) serial: u64,
    bytes: usize,
}

impl Buffer {
    /// Device memory with unspecified contents. Some drivers find out only at the first use that
    /// they have no room for it.
    pub fn new(context: &Context, bytes: usize) -> Result<Buffer> {
        // SAFETY: no host memory is involved.
        unsafe { Buffer::create(context, ffi::CL_MEM_READ_WRITE, bytes, ptr::null_mut()) }
    }

    /// Host memory that kernels use in place. See [`Queue::publish`] for what they write.
    ///
    /// # Safety
    /// The bytes must stay allocated until every command that uses the buffer has ended. Meanwhile
    /// the host must not write them, nor read those that a command writes.
    pub unsafe fn wrap(
        context: &Context,
        address: *mut u8,
        bytes: usize,
        written: bool,
    ) -> Result<Buffer> {
        let access = if written { ffi::CL_MEM_READ_WRITE } else { ffi::CL_MEM_READ_ONLY };
        let flags = if bytes == 0 { access } else { access | ffi::CL_MEM_USE_HOST_PTR };
        let address = if bytes == 0 { ptr::null_mut() } else { address };
        // SAFETY: the caller keeps the bytes allocated and undisturbed for the driver.
        unsafe { Buffer::create(context, flags, bytes, address) }
    }

    unsafe fn create(context: &Context, flags: u64, bytes: usize, host: *mut u8) -> Result<Buffer> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        injected("clCreateBuffer", Failure::Allocation)?;
        // SAFETY: the caller vouches for `host`. OpenCL has no empty buffers, hence the one byte.
        let handle = create("clCreateBuffer", |code| unsafe {
            ffi::clCreateBuffer(context.handle.0, flags, bytes.max(1), host.cast(), code)
        })?;
        Ok(Buffer { handle: Handle(handle), serial: SERIAL.fetch_add(1, Ordering::Relaxed), bytes })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creating it gave.
        unsafe { ffi::clReleaseMemObject(self.handle.0) };
    }
}

/// Host memory that the driver copies to and from at full speed. It is mapped once.
#[derive(Debug)]
pub(crate) struct Pinned {
    buffer: Buffer,
    address: Handle,
    queue: &'static Queue,
}

impl Pinned {
    pub fn new(queue: &'static Queue, bytes: usize) -> Result<Pinned> {
        let flags = ffi::CL_MEM_READ_WRITE | ffi::CL_MEM_ALLOC_HOST_PTR;
        // SAFETY: the driver allocates the host memory.
        let buffer = unsafe { Buffer::create(queue.context(), flags, bytes, ptr::null_mut()) }?;
        let address = queue.map(&buffer, ffi::CL_MAP_READ | ffi::CL_MAP_WRITE)?;
        Ok(Pinned { buffer, address, queue })
    }

    /// Valid until this is dropped.
    pub fn address(&self) -> *mut u8 {
        self.address.0.cast()
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // If this fails the device is lost, and the mapping with it.
        let _ = self.queue.unmap(&self.buffer, self.address);
    }
}
