//! In-order command queues. They last as long as the process.

use super::error::{check, create, injected, unforked};
use super::ffi;
use super::ledger::{Page, Sign};
use super::rectangle::Rectangle;
use super::{Buffer, Command, Context, Event, Handle, Result, Track};
use crate::fork;
use crate::settings::Failure;
use crate::{backend, stack};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

#[derive(Debug)]
pub(crate) struct Queue {
    pub(super) handle: Handle,
    context: &'static Context,
    page: Page,
    track: &'static Track,
    /// How many commands were queued, and how many of those are known to have ended well.
    queued: AtomicU64,
    ended: AtomicU64,
    /// The latest marker of [`Queue::pace`], and how many commands were queued before it.
    milestone: Mutex<Option<Event>>,
    paced: AtomicU64,
    /// The latest command has no event.
    is_unmarked: AtomicBool,
}

/// All that a queue held at one moment. Unlike an [`Event`], it costs nothing to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fence {
    queue: &'static Queue,
    commands: u64,
}

static QUEUES: Mutex<Vec<&'static Queue>> = Mutex::new(Vec::new());

/// Waits for the work of every thread on every device, and gives the first failure.
pub(crate) fn finish_all() -> Result<()> {
    if fork::is_stranded() {
        // The work is the parent's.
        return Ok(());
    }
    let queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let results: Vec<_> = queues.into_iter().map(|queue| queue.fence().wait()).collect();
    results.into_iter().collect()
}

/// A driver that is unloaded under running kernels may crash.
extern "C" fn finish_at_exit() {
    let _ = finish_all();
}

impl Fence {
    /// Whether the commands are known to have ended, without asking the driver.
    pub fn has_passed(self) -> bool {
        self.queue.ended.load(Ordering::Acquire) >= self.commands
    }

    /// Whether nothing has been queued since.
    pub fn is_latest(self) -> bool {
        self.queue.queued.load(Ordering::Acquire) == self.commands
    }

    /// Of what has been queued since, it waits at most for brief commands.
    pub fn wait(self) -> Result<()> {
        let Fence { queue, commands } = self;
        if self.has_passed() {
            return Ok(());
        } else if self.is_latest() {
            return queue.finish();
        }
        unforked()?;
        match queue.context.ledger.sign(queue.page, commands) {
            Sign::Seen => queue.context.ledger.audit()?,
            Sign::Event(event) => {
                queue.flush()?;
                stack::with_enough(|| event.wait())?;
            }
            Sign::None => return queue.finish(),
        }
        queue.ended.fetch_max(commands, Ordering::Release);
        Ok(())
    }

    pub fn queue(self) -> &'static Queue {
        self.queue
    }
}

impl Queue {
    pub fn new(context: &'static Context, track: &'static Track) -> Result<&'static Queue> {
        let properties = if track.observer.is_some() { ffi::CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is the context's own.
        let handle = Handle(create("clCreateCommandQueue", |code| unsafe {
            ffi::clCreateCommandQueue(context.handle.0, context.adapter.device.0, properties, code)
        })?);
        let [queued, ended, paced] = [0; 3].map(AtomicU64::new);
        let (milestone, page) = (Mutex::new(None), context.ledger.new_page());
        let is_unmarked = AtomicBool::new(false);
        let queue =
            Queue { handle, context, page, track, queued, ended, milestone, paced, is_unmarked };
        let queue = &*Box::leak(Box::new(queue));
        let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
        if !queues.iter().any(|other| std::ptr::eq(other.context, context)) {
            // SAFETY: the function does not unwind. It runs before the handlers that the driver
            // registered when it made the context.
            unsafe { libc::atexit(finish_at_exit) };
        }
        queues.push(queue);
        Ok(queue)
    }

    pub fn context(&self) -> &'static Context {
        self.context
    }

    pub fn fence(&'static self) -> Fence {
        Fence { queue: self, commands: self.queued.load(Ordering::Acquire) }
    }

    /// Makes later commands wait for `fence`, which may be of any queue of any device.
    #[inline]
    pub fn after(&'static self, fence: Fence) -> Result<()> {
        if std::ptr::eq(fence.queue, self) || fence.has_passed() {
            Ok(())
        } else if std::ptr::eq(fence.queue.context, self.context) {
            self.after_event(&fence.queue.marker()?)
        } else {
            fence.wait()
        }
    }

    /// Makes later commands wait for `event`, which must be of this device.
    pub fn after_event(&'static self, event: &Event) -> Result<()> {
        // SAFETY: the list holds one live event.
        self.enqueue("clEnqueueBarrierWithWaitList", None, |done| unsafe {
            ffi::clEnqueueBarrierWithWaitList(self.handle.0, 1, &event.handle.0, done)
        })
    }

    /// An event that ends with all that is queued so far. The queue is flushed, as it must be
    /// before another queue waits for it.
    pub fn marker(&'static self) -> Result<Event> {
        // SAFETY: the list is empty.
        self.start("clEnqueueMarkerWithWaitList", None, |done| unsafe {
            ffi::clEnqueueMarkerWithWaitList(self.handle.0, 0, null(), done)
        })
    }

    /// Has the device start on what is queued.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: queues are never released.
        check("clFlush", unsafe { ffi::clFlush(self.handle.0) })
    }

    /// Starts what is queued, and keeps the host from getting so far ahead that the driver's list
    /// of commands takes much memory. The device is never left idle by this.
    #[inline]
    pub fn pace(&'static self) -> Result<()> {
        const STRETCH: u64 = 1024;
        let queued = self.queued.load(Ordering::Relaxed);
        let known = self.paced.load(Ordering::Relaxed).max(self.ended.load(Ordering::Relaxed));
        if queued < known + STRETCH {
            // NVIDIA's driver starts each command unasked.
            return if self.context.adapter.properties.target.nvidia {
                Ok(())
            } else {
                self.flush()
            };
        }
        self.paced.store(queued, Ordering::Relaxed);
        let marker = self.marker()?;
        let earlier = self.milestone.lock().unwrap_or_else(PoisonError::into_inner).replace(marker);
        earlier.map_or(Ok(()), |marker| marker.wait())
    }

    pub fn finish(&self) -> Result<()> {
        let commands = self.queued.load(Ordering::Acquire);
        // SAFETY: queues are never released.
        let finish = || unsafe { ffi::clFinish(self.handle.0) };
        unforked()?;
        let finished = check("clFinish", stack::with_enough(finish));
        self.context.ledger.audit().and(finished)?;
        injected("clFinish", Failure::Lost)?;
        self.ended.fetch_max(commands, Ordering::Release);
        Ok(())
    }

    /// Copies `from` to the device, and returns when `from` may be used again.
    pub fn write(&'static self, to: &Buffer, offset: usize, from: &[u8]) -> Result<()> {
        let (address, bytes) = (from.as_ptr().cast(), from.len());
        // SAFETY: the call blocks, and the driver checks the buffer's bounds.
        self.enqueue("clEnqueueWriteBuffer", Some(Command::Upload(bytes)), |done| unsafe {
            let (queue, to) = (self.handle.0, to.handle.0);
            ffi::clEnqueueWriteBuffer(queue, to, 1, offset, bytes, address, 0, null(), done)
        })
    }

    /// Waits for the queue, and copies from the device.
    pub fn read(&'static self, from: &Buffer, offset: usize, to: &mut [u8]) -> Result<()> {
        let (address, bytes) = (to.as_mut_ptr().cast(), to.len());
        if bytes == 0 {
            return Ok(());
        }
        let before = self.queued.load(Ordering::Acquire);
        // SAFETY: the call blocks, and the driver checks the buffer's bounds.
        self.enqueue("clEnqueueReadBuffer", Some(Command::Download(bytes)), |done| unsafe {
            let (queue, from) = (self.handle.0, from.handle.0);
            ffi::clEnqueueReadBuffer(queue, from, 1, offset, bytes, address, 0, null(), done)
        })?;
        self.context.ledger.audit()?;
        // The read itself counts too, unless another thread has queued something meanwhile.
        let alone = self.queued.load(Ordering::Acquire) == before + 1;
        self.ended.fetch_max(before + u64::from(alone), Ordering::Release);
        Ok(())
    }

    /// As [`Queue::write`], to rows of `width` bytes that start `pitch` apart on the device.
    ///
    /// The last row goes by itself, so that every line of a rectangle lies whole in the buffer.
    pub fn write_rows(
        &'static self,
        to: &Buffer,
        (offset, pitch, width): (usize, usize, usize),
        from: &[u8],
    ) -> Result<()> {
        let (rows, last) = from.split_at(from.len() - width);
        for Rectangle { corner, within, size } in Rectangle::cover(offset, pitch, width, rows.len())
        {
            let (address, command) = (rows.as_ptr().cast(), Command::Upload(size[0] * size[1]));
            // SAFETY: the call blocks, the rectangle lies in `rows`, and the driver checks the
            // buffer's bounds.
            self.enqueue("clEnqueueWriteBufferRect", Some(command), |done| unsafe {
                let (queue, to, none) = (self.handle.0, to.handle.0, null());
                let (corner, within, size) = (corner.as_ptr(), within.as_ptr(), size.as_ptr());
                ffi::clEnqueueWriteBufferRect(
                    queue, to, 1, corner, within, size, pitch, 0, width, 0, address, 0, none, done,
                )
            })?;
        }
        self.write(to, offset + rows.len() / width * pitch, last)
    }

    /// As [`Queue::read`], from such rows.
    pub fn read_rows(
        &'static self,
        from: &Buffer,
        (offset, pitch, width): (usize, usize, usize),
        to: &mut [u8],
    ) -> Result<()> {
        let (rows, last) = to.split_at_mut(to.len() - width);
        for Rectangle { corner, within, size } in Rectangle::cover(offset, pitch, width, rows.len())
        {
            let (address, command) =
                (rows.as_mut_ptr().cast(), Command::Download(size[0] * size[1]));
            // SAFETY: the call blocks, the rectangle lies in `rows`, and the driver checks the
            // buffer's bounds.
            self.enqueue("clEnqueueReadBufferRect", Some(command), |done| unsafe {
                let (queue, from, none) = (self.handle.0, from.handle.0, null());
                let (corner, within, size) = (corner.as_ptr(), within.as_ptr(), size.as_ptr());
                ffi::clEnqueueReadBufferRect(
                    queue, from, 1, corner, within, size, pitch, 0, width, 0, address, 0, none,
                    done,
                )
            })?;
        }
        self.read(from, offset + rows.len() / width * pitch, last)
    }

    /// Starts a copy to the device. It must not be empty.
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
        // SAFETY: by this function's contract. The driver checks the buffer's bounds.
        self.start("clEnqueueWriteBuffer", Some(Command::Upload(bytes)), |done| unsafe {
            let (queue, to) = (self.handle.0, to.handle.0);
            ffi::clEnqueueWriteBuffer(queue, to, 0, offset, bytes, from.cast(), 0, null(), done)
        })
    }

    /// Starts a copy from the device. It must not be empty.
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
        // SAFETY: by this function's contract. The driver checks the buffer's bounds.
        self.start("clEnqueueReadBuffer", Some(Command::Download(bytes)), |done| unsafe {
            let (queue, from) = (self.handle.0, from.handle.0);
            ffi::clEnqueueReadBuffer(queue, from, 0, offset, bytes, to.cast(), 0, null(), done)
        })
    }

    /// Queues a copy within the device. The two ranges must not overlap.
    pub fn copy(
        &'static self,
        (from, source): (&Buffer, usize),
        (to, target): (&Buffer, usize),
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the driver checks the bounds and the overlap.
        self.enqueue("clEnqueueCopyBuffer", Some(Command::Internal(bytes)), |done| unsafe {
            let (queue, from, to) = (self.handle.0, from.handle.0, to.handle.0);
            ffi::clEnqueueCopyBuffer(queue, from, to, source, target, bytes, 0, null(), done)
        })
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
        let (address, len) = (pattern.as_ptr().cast(), pattern.len());
        // SAFETY: the driver copies the pattern before it returns, and checks the bounds.
        self.enqueue("clEnqueueFillBuffer", Some(Command::Internal(bytes)), |done| unsafe {
            let (queue, to) = (self.handle.0, to.handle.0);
            ffi::clEnqueueFillBuffer(queue, to, address, len, offset, bytes, 0, null(), done)
        })
    }

    /// Makes sure that what kernels wrote to a [wrapped](Buffer::wrap) buffer is in host memory
    /// once the queue has finished. A driver may work on a copy until the buffer is mapped; pocl
    /// never does.
    pub fn publish(&'static self, wrapped: &Buffer) -> Result<()> {
        if self.context.adapter.properties.is_pocl() || wrapped.bytes() == 0 {
            return Ok(());
        }
        self.unmap(wrapped, self.map(wrapped, ffi::CL_MAP_READ)?)
    }

    pub(super) fn map(&'static self, buffer: &Buffer, flags: u64) -> Result<Handle> {
        let (queue, bytes) = (self.handle.0, buffer.bytes().max(1));
        let (mut address, mut code) = (null_mut(), ffi::CL_SUCCESS);
        // SAFETY: the call blocks, and maps the whole buffer.
        self.enqueue("clEnqueueMapBuffer", None, |done| unsafe {
            let (buffer, status) = (buffer.handle.0, &raw mut code);
            address =
                ffi::clEnqueueMapBuffer(queue, buffer, 1, flags, 0, bytes, 0, null(), done, status);
            code
        })?;
        self.context.ledger.audit()?;
        Ok(Handle(address))
    }

    pub(super) fn unmap(&'static self, buffer: &Buffer, address: Handle) -> Result<()> {
        // SAFETY: `address` came from mapping this buffer.
        self.enqueue("clEnqueueUnmapMemObject", None, |done| unsafe {
            ffi::clEnqueueUnmapMemObject(self.handle.0, buffer.handle.0, address.0, 0, null(), done)
        })
    }

    /// Queues a command. Moving no bytes is an error to OpenCL, and nothing here.
    ///
    /// On NVIDIA's driver an event adds half to the cost of a launch, and is no help in finding a
    /// failure: every later wait reports that. So a brief command has none there.
    #[inline]
    pub(super) fn enqueue(
        &'static self,
        call: &'static str,
        command: Option<Command>,
        send: impl FnOnce(*mut ffi::cl_event) -> i32,
    ) -> Result<()> {
        match command {
            Some(Command::Upload(0) | Command::Download(0) | Command::Internal(0)) => Ok(()),
            Some(_) if self.track.observer.is_some() => self.start(call, command, send).map(drop),
            Some(it) if it.is_brief() && self.context.adapter.properties.target.nvidia => {
                self.send(call, || send(null_mut()))?;
                self.is_unmarked.store(true, Ordering::Relaxed);
                self.queued.fetch_add(1, Ordering::AcqRel);
                Ok(())
            }
            _ => {
                let is_work =
                    matches!(command, Some(Command::Kernel { .. } | Command::Internal(_)));
                if is_work && self.is_unmarked.load(Ordering::Relaxed) {
                    // Whoever waits for the commands so far need not wait for this one.
                    self.marker()?;
                }
                let (event, before) = self.send_with_event(call, send)?;
                self.enter(call, event, before);
                Ok(())
            }
        }
    }

    /// Queues a command, flushes, and gives its event.
    fn start(
        &'static self,
        call: &'static str,
        command: Option<Command>,
        send: impl FnOnce(*mut ffi::cl_event) -> i32,
    ) -> Result<Event> {
        let moment = self.track.observer.map(|observer| (observer, std::time::Instant::now()));
        let (event, before) = self.send_with_event(call, send)?;
        self.enter(call, event.clone(), before);
        if let (Some(command), Some((observer, moment))) = (command, moment) {
            observer(self.track, command, moment, backend::Event::OpenCl(event.clone()));
        }
        // The command is queued whatever this says, and waiting for it will tell of any failure.
        let _ = self.flush();
        Ok(event)
    }

    #[inline]
    fn send(&self, call: &'static str, send: impl FnOnce() -> i32) -> Result<()> {
        unforked()?;
        injected(call, Failure::Lost)?;
        self.context.ledger.verdict()?;
        check(call, stack::with_enough(send))
    }

    /// Also gives how many commands surely run before this one.
    #[inline]
    fn send_with_event(
        &self,
        call: &'static str,
        send: impl FnOnce(*mut ffi::cl_event) -> i32,
    ) -> Result<(Event, u64)> {
        let (mut done, before) = (null_mut(), self.queued.load(Ordering::Acquire));
        self.send(call, || send(&mut done))?;
        Ok((Event { handle: Handle(done), context: self.context }, before))
    }

    /// Counts a command that has been queued after at least so many. Whoever waits for it from now
    /// on hears if it failed.
    #[inline]
    pub(super) fn enter(&self, call: &'static str, event: Event, before: u64) {
        self.is_unmarked.store(false, Ordering::Relaxed);
        self.context.ledger.enter(self.page, call, event, || {
            // Threads that share a queue may count their commands in another order than they run.
            let is_alone = self.queued.fetch_add(1, Ordering::AcqRel) == before;
            before + u64::from(is_alone)
        });
    }
}
