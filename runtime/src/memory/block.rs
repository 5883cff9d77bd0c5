//! A pooled device buffer, and the order of the commands that use it.

use super::{Pool, Result, lock};
use crate::backend::{Buffer, Fence, Queue};
use crate::fork;
use smallvec::SmallVec;
use std::ptr;
use std::sync::Mutex;

/// Device memory, which goes back to its pool when it is dropped.
///
/// Commands on one queue run in order. Those who use a block on several call `before_` and
/// `after_` around each command, and that orders the queues without an event for each.
pub(crate) struct Block {
    /// Only `drop` takes it.
    memory: Option<Memory>,
    pool: &'static Pool,
}

/// A buffer, whether it is in use or in the pool.
pub(super) struct Memory {
    pub buffer: Buffer,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    write: Option<Fence>,
    /// The queues that already wait for `write`.
    informed: SmallVec<[&'static Queue; 2]>,
    /// The last use on each queue that no later write waits for.
    uses: SmallVec<[Fence; 2]>,
}

impl Memory {
    pub fn new(buffer: Buffer) -> Memory {
        Memory { buffer, history: Mutex::default() }
    }

    /// Whether `queue` could write it without waiting for another.
    pub fn is_ready_for(&self, queue: &Queue) -> bool {
        lock(&self.history).uses.iter().all(|at| ptr::eq(at.queue(), queue) || at.has_passed())
    }

    /// Frees the buffer now, where the driver would do so only after the queued commands.
    pub fn free(self) {
        for fence in &lock(&self.history).uses {
            // The commands of a lost device never end, and the arrays that they spoilt say so.
            let _ = fence.wait();
        }
    }
}

impl Block {
    pub(super) fn new(memory: Memory, pool: &'static Pool) -> Block {
        Block { memory: Some(memory), pool }
    }

    fn memory(&self) -> &Memory {
        self.memory.as_ref().expect("a block has its memory until it is dropped")
    }

    /// It may be longer than was asked for.
    pub fn buffer(&self) -> &Buffer {
        &self.memory().buffer
    }

    pub fn before_read(&self, queue: &'static Queue) -> Result<()> {
        let mut history = lock(&self.memory().history);
        if let Some(write) = history.write
            && !ptr::eq(write.queue(), queue)
            && !history.informed.iter().any(|&other| ptr::eq(other, queue))
        {
            queue.after(write)?;
            history.informed.push(queue);
        }
        Ok(())
    }

    pub fn before_write(&self, queue: &'static Queue) -> Result<()> {
        let mut history = lock(&self.memory().history);
        history.uses.iter().try_for_each(|&fence| queue.after(fence))?;
        // Whoever waits for this queue from now on waits for those too.
        history.uses.clear();
        history.uses.push(queue.fence());
        Ok(())
    }

    pub fn after_read(&self, queue: &'static Queue) {
        lock(&self.memory().history).note(queue.fence());
    }

    pub fn after_write(&self, queue: &'static Queue) {
        let mut history = lock(&self.memory().history);
        let fence = queue.fence();
        history.note(fence);
        history.write = Some(fence);
        history.informed.clear();
    }

    pub(super) fn last_write(&self) -> Option<Fence> {
        lock(&self.memory().history).write
    }
}

impl History {
    fn note(&mut self, fence: Fence) {
        self.uses.retain(|other| !ptr::eq(other.queue(), fence.queue()));
        self.uses.push(fence);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(mut memory) = self.memory.take() else { return };
        if fork::is_interrupted() || fork::is_stranded() && memory.buffer.is_of_driver() {
            return std::mem::forget(memory);
        }
        // Its owner may have queued more since it last said so.
        let history = memory.history.get_mut().unwrap_or_else(|poison| poison.into_inner());
        if let [only] = &mut history.uses[..] {
            *only = only.queue().fence();
        }
        self.pool.take_back(memory);
    }
}
