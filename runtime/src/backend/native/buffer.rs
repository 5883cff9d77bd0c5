//! Buffers in the host's memory.

use crate::backend::{Error, Result};
use crate::settings::{self, Failure};
use std::alloc::{self, Layout};

/// Scratch memory starts at a pair of cache lines, as the schedules expect.
const ALIGNMENT: usize = 128;

#[derive(Debug)]
pub(crate) struct Buffer {
    address: *mut u8,
    bytes: usize,
    /// The allocation, unless the memory is another's.
    owned: Option<(*mut u8, Layout)>,
}

// SAFETY: it is plain bytes, to which no reference is ever made. As on any device, whoever uses a
// buffer on several threads orders the commands that write it.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub fn new(bytes: usize) -> Result<Buffer> {
        // An allocator would clear well aligned memory by writing to every page of it.
        let layout = Layout::array::<u8>(bytes.saturating_add(ALIGNMENT)).ok();
        let is_refused = settings::injected_failure() == Some(Failure::Allocation);
        let layout = layout.filter(|_| !is_refused).ok_or(Error::Allocation(bytes))?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        if start.is_null() {
            return Err(Error::Allocation(bytes));
        }
        let address = start.map_addr(|address| address.next_multiple_of(ALIGNMENT));
        Ok(Buffer { address, bytes, owned: Some((start, layout)) })
    }

    /// # Safety
    /// The bytes must be valid for whatever commands do with them.
    pub unsafe fn wrap(address: *mut u8, bytes: usize) -> Buffer {
        Buffer { address, bytes, owned: None }
    }

    pub fn address(&self) -> *mut u8 {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The address of a range that is checked to lie inside.
    pub fn part(&self, offset: usize, bytes: usize) -> *mut u8 {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset, "a command fits its buffer");
        self.address.wrapping_add(offset)
    }

    pub fn copy(&self, offset: usize, (from, source): (&Buffer, usize), bytes: usize) {
        // SAFETY: both ranges lie inside their buffers.
        unsafe { self.part(offset, bytes).copy_from(from.part(source, bytes), bytes) };
    }

    pub fn fill(&self, offset: usize, bytes: usize, pattern: &[u8]) {
        let (start, mut filled) = (self.part(offset, bytes), pattern.len().min(bytes));
        // SAFETY: the range lies inside the buffer, and no copy goes past its end.
        unsafe {
            start.copy_from(pattern.as_ptr(), filled);
            while filled < bytes {
                let more = filled.min(bytes - filled);
                start.add(filled).copy_from_nonoverlapping(start, more);
                filled += more;
            }
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some((start, layout)) = self.owned {
            // SAFETY: `new` allocated it so, and no command outlasts the call that runs it.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}
