//! The value of a `fill`, which is written only where and when it is needed.

use super::{Block, Host, Result, crew, upload};
use crate::backend::Queue;
use crate::device::Device;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, slice};

/// A fill spreads from a run this long, which stays in the cache.
const SEED_BYTES: usize = 16 << 10;

/// The bytes of one element, padding included.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pattern(Box<[MaybeUninit<u8>]>);

impl Pattern {
    pub fn of<T>(value: &T) -> Pattern {
        // SAFETY: any byte of a value may be read as one that may be uninitialised.
        Pattern(
            unsafe { slice::from_raw_parts(ptr::from_ref(value).cast(), size_of::<T>()) }.into(),
        )
    }

    /// The start of what belongs in `range`. If that is not all of it, it is whole periods.
    fn seed(&self, range: &Range<usize>) -> Vec<MaybeUninit<u8>> {
        let mut period = self.0.to_vec();
        period.rotate_left(range.start % self.0.len());
        let mut seed = period.repeat(SEED_BYTES.min(range.len()).div_ceil(period.len()));
        seed.truncate(range.len());
        seed
    }

    pub(super) fn write_to_host(&self, host: &Host, range: &Range<usize>) {
        crew::in_parts(range, |part| {
            let seed = self.seed(&part);
            for start in part.clone().step_by(seed.len()) {
                // SAFETY: the seed is as long as this step.
                unsafe {
                    host.store(start..part.end.min(start + seed.len()), seed.as_ptr().cast())
                };
            }
        });
    }

    /// Writes what belongs in `range` to `block`, from `offset` on.
    pub(super) fn write_to_device(
        &self,
        device: &'static Device,
        queue: &'static Queue,
        (block, offset): (&Block, usize),
        range: &Range<usize>,
    ) -> Result<()> {
        let (size, buffer) = (self.0.len(), block.buffer());
        block.before_write(queue)?;
        let whole = (range.start | range.end | offset).is_multiple_of(size);
        if size.is_power_of_two() && size <= 128 && whole {
            // SAFETY: the bytes only go to the driver, which copies them.
            let pattern = unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), size) };
            queue.fill(buffer, offset, range.len(), pattern)?;
        } else {
            let mut seed = self.seed(range);
            let mut done = seed.len();
            // SAFETY: the seed outlives the upload.
            let host = unsafe { Host::new(seed.as_mut_ptr().cast(), done) };
            upload(device, queue, &host, 0..done, (block, offset))?;
            while done < range.len() {
                let more = done.min(range.len() - done);
                queue.copy((buffer, offset), (buffer, offset + done), more)?;
                done += more;
            }
        }
        block.after_write(queue);
        Ok(())
    }
}
