//! Lends an `Array`'s device buffer to hand-written OpenCL.

use super::pool::Busy;
use super::replica::{Fit, Pin};
use super::{Access, Result, Storage};
use crate::backend::{Buffer, Queue};
use crate::device::Device;
use std::sync::Arc;

/// A buffer that starts with all of an array, current for one queue. Dropping it accepts what has
/// been queued there since.
pub(crate) struct Exposed<'a> {
    storage: &'a Storage,
    queue: &'static Queue,
    access: Access,
    backing: Backing,
    _busy: Busy,
}

enum Backing {
    Wrapped(Buffer),
    Resident(Pin),
}

impl Storage {
    /// # Safety
    /// The array must stay borrowed for `access` until the result is dropped.
    pub unsafe fn expose<'a>(
        self: &'a Arc<Self>,
        device: &'static Device,
        queue: &'static Queue,
        access: Access,
    ) -> Result<Exposed<'a>> {
        let (all, _busy) = (0..self.bytes(), Busy::enter());
        let backing = if device.shares_memory {
            self.prepare(&all, access)?;
            let written = access == Access::Write;
            // SAFETY: the array is borrowed, and `drop` waits for the queue.
            let wrapped =
                unsafe { Buffer::wrap(&device.context, self.address(), all.end, written) };
            Backing::Wrapped(wrapped?)
        } else {
            let pin = loop {
                let pin = self.pin(device, queue, &all, Fit::Whole)?;
                if self.supply(&pin, queue, &all)?.is_some() {
                    break pin;
                }
            };
            match access {
                Access::Read => pin.block.before_read(queue)?,
                Access::Write => pin.block.before_write(queue)?,
            }
            Backing::Resident(pin)
        };
        Ok(Exposed { storage: self, queue, access, backing, _busy })
    }
}

impl Exposed<'_> {
    /// It may be longer than the array.
    pub fn buffer(&self) -> &Buffer {
        match &self.backing {
            Backing::Wrapped(buffer) => buffer,
            Backing::Resident(pin) => pin.block.buffer(),
        }
    }
}

impl Drop for Exposed<'_> {
    fn drop(&mut self) {
        // The queue has not counted the user's commands. A marker makes its fence cover them. If
        // any of this fails the device is lost, which its next use reports.
        let _ = self.queue.marker();
        match (&self.backing, self.access) {
            (Backing::Wrapped(buffer), access) => {
                if access == Access::Write {
                    let _ = self.queue.publish(buffer);
                }
                let _ = self.queue.finish();
            }
            (Backing::Resident(pin), Access::Read) => pin.block.after_read(self.queue),
            (Backing::Resident(pin), Access::Write) => {
                pin.block.after_write(self.queue);
                self.storage.written(pin, &(0..self.storage.bytes()));
            }
        }
    }
}
