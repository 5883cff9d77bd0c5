//! The end of one command.

use super::error::{check, injected};
use super::ffi;
use super::{Context, Handle, Result, Times, info};
use crate::settings::Failure;
use std::fmt;
use std::ptr::null_mut;

pub(crate) struct Event {
    pub(super) handle: Handle,
    pub(super) context: &'static Context,
}

impl Event {
    /// It fails if this command or any that ended before it did.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        let waited = check("clWaitForEvents", unsafe { ffi::clWaitForEvents(1, &self.handle.0) });
        self.context.ledger.audit().and(waited)?;
        injected("clWaitForEvents", Failure::Lost)
    }

    /// Whether the command has ended, well or badly.
    pub fn has_ended(&self) -> bool {
        self.ending().is_some()
    }

    /// `None` until the command has ended. An error is the driver's number for it.
    pub(super) fn ending(&self) -> Option<std::result::Result<(), i32>> {
        let mut status = ffi::CL_COMPLETE;
        // SAFETY: the event is live, and there is room for the answer.
        let code = unsafe {
            let (question, answer) = (ffi::CL_EVENT_COMMAND_EXECUTION_STATUS, &raw mut status);
            ffi::clGetEventInfo(
                self.handle.0,
                question,
                size_of::<i32>(),
                answer.cast(),
                null_mut(),
            )
        };
        match if code == ffi::CL_SUCCESS { status } else { code } {
            ffi::CL_COMPLETE => Some(Ok(())),
            failure @ ..0 => Some(Err(failure)),
            _ => None,
        }
    }

    /// Zeros, unless the command has ended and its queue is a timed one.
    pub fn times(&self) -> Times {
        let time = |question| {
            // SAFETY: the event is live, and `info` passes the room that it says.
            info::number(|room, answer, size| unsafe {
                ffi::clGetEventProfilingInfo(self.handle.0, question, room, answer, size)
            })
        };
        Times {
            queued: time(ffi::CL_PROFILING_COMMAND_QUEUED),
            start: time(ffi::CL_PROFILING_COMMAND_START),
            end: time(ffi::CL_PROFILING_COMMAND_END),
        }
    }
}

/// The context would show its events in turn.
impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.handle.fmt(f)
    }
}

impl Clone for Event {
    fn clone(&self) -> Event {
        // SAFETY: the event is live.
        unsafe { ffi::clRetainEvent(self.handle.0) };
        Event { ..*self }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: each `Event` owns one reference.
        unsafe { ffi::clReleaseEvent(self.handle.0) };
    }
}
