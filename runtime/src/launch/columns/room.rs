//! The host memory of a column. Faulting in fresh pages takes longer than filling them, so large
//! rooms are kept for later launches.

use std::cell::UnsafeCell;
use std::sync::Mutex;

/// The allocator reuses anything smaller by itself.
const LARGE: usize = 128 << 10;

/// The most bytes that are kept in all. With the 96 MiB of staging, the library keeps at most 256 MiB.
const KEPT: usize = 160 << 20;

type Memory = Box<[UnsafeCell<u128>]>;

/// The shortest comes first. Nobody waits for the lock, which a `fork` may leave taken for good.
static SPARES: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

/// It starts with any bytes.
pub(super) struct Room {
    memory: Memory,
    bytes: usize,
}

// SAFETY: it only hands out an address, whose users answer for their accesses.
unsafe impl Sync for Room {}

impl Room {
    pub fn new(bytes: usize) -> Room {
        let len = bytes.div_ceil(size_of::<u128>());
        let spare = (bytes >= LARGE).then(|| spare(len)).flatten();
        Room { memory: spare.unwrap_or_else(|| zeros(len)), bytes }
    }

    pub fn start(&self) -> *mut u8 {
        UnsafeCell::raw_get(self.memory.as_ptr()).cast()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// The shortest spare that is long enough. If there is none, the longest makes way for a new one.
fn spare(len: usize) -> Option<Memory> {
    let mut spares = SPARES.try_lock().ok()?;
    let at = spares.partition_point(|spare| spare.len() < len).min(spares.len().checked_sub(1)?);
    Some(spares.remove(at)).filter(|spare| spare.len() >= len)
}

/// Zeroed pages cost nothing until they are used.
fn zeros(len: usize) -> Memory {
    let zeros = Box::into_raw(vec![0u128; len].into_boxed_slice());
    // SAFETY: an `UnsafeCell` has the layout of what it holds.
    unsafe { Box::from_raw(zeros as *mut [UnsafeCell<u128>]) }
}

impl Drop for Room {
    fn drop(&mut self) {
        let bytes = |memory: &Memory| size_of_val(&**memory);
        if self.bytes >= LARGE
            && let Ok(mut spares) = SPARES.try_lock()
            && spares.iter().map(bytes).sum::<usize>() + bytes(&self.memory) <= KEPT
        {
            let at = spares.partition_point(|spare| spare.len() < self.memory.len());
            spares.insert(at, std::mem::take(&mut self.memory));
        }
    }
}
