//! Commands, and what becomes of them.

use super::{Buffer, Properties, Result, opencl};
use offload_compiler::scalar::Constant;
use std::time::Instant;

/// What a queue is for. A thread has one of each on a device, so that the three overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Compute,
    Upload,
    Download,
}

/// What a command does, for the profile. The numbers are bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Kernel {
        /// The driver finishes building the kernel before it starts.
        builds: bool,
        length: Length,
    },
    Upload(usize),
    Download(usize),
    /// A copy or a fill within the device.
    Internal(usize),
}

/// Whether a kernel runs for longer than it takes to queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Brief,
    Long,
}

impl Command {
    /// Whether it is over in microseconds, with nothing for the host to wait for.
    #[inline]
    pub(super) fn is_brief(self) -> bool {
        matches!(
            self,
            Command::Kernel { length: Length::Brief, .. } | Command::Internal(..0x10_0000)
        )
    }
}

/// A queue as the profile knows it. Each has an address of its own.
#[derive(Debug)]
pub(crate) struct Track {
    pub device: &'static Properties,
    pub lane: Lane,
    /// With one, its commands are timed.
    pub observer: Option<Observer>,
}

/// Hears of each command of a queue, and of when it was queued.
pub(crate) type Observer = fn(&'static Track, Command, Instant, Event);

#[derive(Debug)]
pub(crate) enum Argument<'a, B = Buffer> {
    /// `None` is a null pointer.
    Buffer(Option<&'a B>),
    Scalar(Constant),
}

/// The work-items of one launch, along one axis. `items` is a multiple of `group`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub items: usize,
    pub group: usize,
}

/// What is known of a built kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resources {
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// The end of one command.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    OpenCl(opencl::Event),
    Ended(Times),
}

/// In nanoseconds on the device's own clock.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Times {
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

impl Event {
    /// It fails if this command or any that ended before it did.
    pub fn wait(&self) -> Result<()> {
        match self {
            Event::OpenCl(event) => Ok(event.wait()?),
            Event::Ended(_) => Ok(()),
        }
    }

    /// Whether the command has ended, well or badly.
    pub fn has_ended(&self) -> bool {
        match self {
            Event::OpenCl(event) => event.has_ended(),
            Event::Ended(_) => true,
        }
    }

    /// Zeros, unless the command has ended and its queue is a timed one.
    pub fn times(&self) -> Times {
        match self {
            Event::OpenCl(event) => event.times(),
            Event::Ended(times) => *times,
        }
    }
}
