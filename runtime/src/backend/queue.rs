//! In-order command queues. They last as long as the process.

use super::{Buffer, Command, Context, Event, Lane, Observer, Result, Times, Track, opencl};
use std::sync::LazyLock;
use std::time::Instant;

#[derive(Debug)]
pub(crate) struct Queue {
    context: &'static Context,
    track: &'static Track,
    pub(super) driver: Option<&'static opencl::Queue>,
}

/// All that a queue held at one moment. Unlike an [`Event`], it costs nothing to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fence {
    queue: &'static Queue,
    driver: Option<opencl::Fence>,
}

/// Waits for the work of every thread on every device, and gives the first failure.
pub(crate) fn finish_all() -> Result<()> {
    Ok(opencl::finish_all()?)
}

impl Fence {
    /// Whether the commands are known to have ended, without asking the driver.
    pub fn has_passed(self) -> bool {
        self.driver.is_none_or(opencl::Fence::has_passed)
    }

    /// Whether nothing that has been queued since may still run.
    pub fn is_latest(self) -> bool {
        self.driver.is_none_or(opencl::Fence::is_latest)
    }

    /// Of what has been queued since, it waits at most for brief commands.
    pub fn wait(self) -> Result<()> {
        Ok(self.driver.map_or(Ok(()), opencl::Fence::wait)?)
    }

    pub fn queue(self) -> &'static Queue {
        self.queue
    }
}

impl Queue {
    pub fn new(
        context: &'static Context,
        lane: Lane,
        observer: Option<Observer>,
    ) -> Result<&'static Queue> {
        let track = &*Box::leak(Box::new(Track { device: context.properties, lane, observer }));
        let driver = context.driver.as_ref().map(|driver| opencl::Queue::new(driver, track));
        Ok(Box::leak(Box::new(Queue { context, track, driver: driver.transpose()? })))
    }

    pub fn context(&self) -> &'static Context {
        self.context
    }

    /// # Panics
    /// If it is a native one.
    pub fn of_driver(&self) -> &'static opencl::Queue {
        self.driver.expect("the device is a driver's")
    }

    /// Makes a call that only a driver has need of.
    #[inline]
    fn ask(
        &self,
        call: impl FnOnce(&'static opencl::Queue) -> std::result::Result<(), opencl::Error>,
    ) -> Result<()> {
        Ok(self.driver.map_or(Ok(()), call)?)
    }

    /// Runs a command of the native back end.
    #[inline]
    pub(super) fn at_once(&self, command: Command, work: impl FnOnce()) -> Result<()> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let is_empty =
            matches!(command, Command::Upload(0) | Command::Download(0) | Command::Internal(0));
        let observer = self.track.observer.filter(|_| !is_empty);
        let clock = observer.map(|observer| (observer, *EPOCH, Instant::now()));
        work();
        if let Some((observer, epoch, began)) = clock {
            let [start, end] = [began - epoch, epoch.elapsed()].map(|time| time.as_nanos() as u64);
            let event = Event::Ended(Times { queued: start, start, end });
            observer(self.track, command, began, event);
        }
        Ok(())
    }

    pub fn fence(&'static self) -> Fence {
        Fence { queue: self, driver: self.driver.map(opencl::Queue::fence) }
    }

    /// Makes later commands wait for `fence`, which may be of any queue of any device.
    #[inline]
    pub fn after(&'static self, fence: Fence) -> Result<()> {
        match self.driver.zip(fence.driver) {
            Some((driver, fence)) => Ok(driver.after(fence)?),
            None => fence.wait(),
        }
    }

    /// An event that ends with all that is queued so far.
    pub fn marker(&'static self) -> Result<Event> {
        let event = self.driver.map(opencl::Queue::marker).transpose()?;
        Ok(event.map_or(Event::Ended(Times::default()), Event::OpenCl))
    }

    /// Has the device start on what is queued.
    pub fn flush(&self) -> Result<()> {
        self.ask(|driver| driver.flush())
    }

    /// The same, and keeps the host from getting far ahead.
    #[inline]
    pub fn pace(&'static self) -> Result<()> {
        self.ask(opencl::Queue::pace)
    }

    pub fn finish(&self) -> Result<()> {
        self.ask(|driver| driver.finish())
    }

    /// Copies `from` to the device, and returns when `from` may be used again.
    pub fn write(&'static self, to: &Buffer, offset: usize, from: &[u8]) -> Result<()> {
        match to {
            Buffer::OpenCl(to) => Ok(self.of_driver().write(to, offset, from)?),
            // SAFETY: the copy ends before the call does.
            _ => unsafe { self.start_write(to, offset, from.as_ptr(), from.len()) }.map(drop),
        }
    }

    /// Waits for the queue, and copies from the device.
    pub fn read(&'static self, from: &Buffer, offset: usize, to: &mut [u8]) -> Result<()> {
        match from {
            Buffer::OpenCl(from) => Ok(self.of_driver().read(from, offset, to)?),
            // SAFETY: the copy ends before the call does.
            _ => unsafe { self.start_read(from, offset, to.as_mut_ptr(), to.len()) }.map(drop),
        }
    }

    /// As [`Queue::write`], to rows of `width` bytes that start `pitch` apart on the device.
    pub fn write_rows(
        &'static self,
        to: &Buffer,
        rows @ (offset, pitch, width): (usize, usize, usize),
        from: &[u8],
    ) -> Result<()> {
        match self.driver {
            Some(driver) => Ok(driver.write_rows(to.of_driver(), rows, from)?),
            None => (0..)
                .zip(from.chunks(width))
                .try_for_each(|(row, from)| self.write(to, offset + row * pitch, from)),
        }
    }

    /// As [`Queue::read`], from such rows.
    pub fn read_rows(
        &'static self,
        from: &Buffer,
        rows @ (offset, pitch, width): (usize, usize, usize),
        to: &mut [u8],
    ) -> Result<()> {
        match self.driver {
            Some(driver) => Ok(driver.read_rows(from.of_driver(), rows, to)?),
            None => (0..)
                .zip(to.chunks_mut(width))
                .try_for_each(|(row, to)| self.read(from, offset + row * pitch, to)),
        }
    }

    /// Starts a copy to the device. For a driver it must not be empty.
    ///
    /// # Safety
    /// The bytes at `from` must stay allocated and unchanged until the event ends.
    pub unsafe fn start_write(
        &'static self,
        to: &Buffer,
        offset: usize,
        from: *const u8,
        bytes: usize,
    ) -> Result<Event> {
        // SAFETY: the caller vouches for `from`, and either back end checks the buffer's bounds.
        unsafe {
            if let Some(driver) = self.driver {
                return Ok(Event::OpenCl(driver.start_write(
                    to.of_driver(),
                    offset,
                    from,
                    bytes,
                )?));
            }
            let to = to.native().part(offset, bytes);
            self.at_once(Command::Upload(bytes), || to.copy_from(from, bytes))?;
        }
        self.marker()
    }

    /// Starts a copy from the device. For a driver it must not be empty.
    ///
    /// # Safety
    /// The bytes at `to` must stay allocated and otherwise unused until the event ends.
    pub unsafe fn start_read(
        &'static self,
        from: &Buffer,
        offset: usize,
        to: *mut u8,
        bytes: usize,
    ) -> Result<Event> {
        // SAFETY: the caller vouches for `to`, and either back end checks the buffer's bounds.
        unsafe {
            if let Some(driver) = self.driver {
                return Ok(Event::OpenCl(driver.start_read(
                    from.of_driver(),
                    offset,
                    to,
                    bytes,
                )?));
            }
            let from = from.native().part(offset, bytes);
            self.at_once(Command::Download(bytes), || to.copy_from(from, bytes))?;
        }
        self.marker()
    }

    /// Queues a copy within the device. The two ranges must not overlap.
    pub fn copy(
        &'static self,
        (from, source): (&Buffer, usize),
        (to, target): (&Buffer, usize),
        bytes: usize,
    ) -> Result<()> {
        match self.driver {
            Some(it) => Ok(it.copy((from.of_driver(), source), (to.of_driver(), target), bytes)?),
            None => self.at_once(Command::Internal(bytes), || {
                to.native().copy(target, (from.native(), source), bytes);
            }),
        }
    }

    /// Queues a fill. The pattern's length is a power of two up to 128 that divides `offset` and
    /// `bytes`.
    pub fn fill(
        &'static self,
        to: &Buffer,
        offset: usize,
        bytes: usize,
        pattern: &[u8],
    ) -> Result<()> {
        match to {
            Buffer::OpenCl(to) => Ok(self.of_driver().fill(to, offset, bytes, pattern)?),
            Buffer::Native(to) => {
                self.at_once(Command::Internal(bytes), || to.fill(offset, bytes, pattern))
            }
        }
    }

    /// Makes sure that what kernels wrote to a [wrapped](Buffer::wrap) buffer is in host memory
    /// once the queue has finished.
    pub fn publish(&'static self, wrapped: &Buffer) -> Result<()> {
        self.ask(|driver| driver.publish(wrapped.of_driver()))
    }
}
