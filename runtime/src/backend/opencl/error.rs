//! OpenCL's errors, each with its meaning.

use super::{Hazard, ffi};
use crate::fork;
use crate::settings::{self, Failure};
use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Error {
    cause: Cause,
    /// The compiler's log, after a failed build.
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Call {
        call: &'static str,
        code: i32,
    },
    /// The call was accepted, and what it queued failed later.
    Command {
        call: &'static str,
        status: i32,
    },
    /// The driver was not asked.
    Hazard(Hazard),
}

impl From<Hazard> for Error {
    fn from(hazard: Hazard) -> Error {
        Error { cause: Cause::Hazard(hazard), log: String::new() }
    }
}

impl Error {
    pub(super) fn new(call: &'static str, code: i32) -> Error {
        Error { cause: Cause::Call { call, code }, log: String::new() }
    }

    pub(super) fn of_command(call: &'static str, status: i32) -> Error {
        Error { cause: Cause::Command { call, status }, log: String::new() }
    }

    fn is_one_of(&self, codes: &[i32]) -> bool {
        matches!(self.cause, Cause::Call { code, .. } if codes.contains(&code))
    }

    /// Whether a launch was refused that might have worked with smaller work-groups.
    pub fn is_group_too_large(&self) -> bool {
        self.is_one_of(&[
            ffi::CL_INVALID_WORK_GROUP_SIZE,
            ffi::CL_INVALID_WORK_ITEM_SIZE,
            ffi::CL_OUT_OF_RESOURCES,
        ])
    }

    /// Whether the call may succeed once some device memory is freed.
    pub fn is_out_of_memory(&self) -> bool {
        self.is_one_of(&[
            ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE,
            ffi::CL_OUT_OF_RESOURCES,
            ffi::CL_OUT_OF_HOST_MEMORY,
            ffi::CL_INVALID_BUFFER_SIZE,
        ])
    }
}

pub(super) fn check(call: &'static str, code: i32) -> Result<()> {
    if code == ffi::CL_SUCCESS { Ok(()) } else { Err(Error::new(call, code)) }
}

/// Runs a call that makes an object and reports through its last parameter.
pub(super) fn create<T>(call: &'static str, make: impl FnOnce(*mut i32) -> T) -> Result<T> {
    let mut code = ffi::CL_SUCCESS;
    let made = make(&mut code);
    check(call, code).map(|()| made)
}

/// Must come before any call that waits for the driver's threads.
#[inline]
pub(super) fn unforked() -> Result<()> {
    if fork::is_stranded() { Err(Hazard::Forked.into()) } else { Ok(()) }
}

/// Fails as `call` would, if a test has asked for that kind of failure or for a lost device.
#[inline]
pub(super) fn injected(call: &'static str, kind: Failure) -> Result<()> {
    let code = match settings::injected_failure() {
        Some(Failure::Lost) => ffi::CL_DEVICE_NOT_AVAILABLE,
        Some(Failure::Build) if kind == Failure::Build => ffi::CL_BUILD_PROGRAM_FAILURE,
        Some(Failure::Allocation) if kind == Failure::Allocation => {
            ffi::CL_MEM_OBJECT_ALLOCATION_FAILURE
        }
        _ => ffi::CL_SUCCESS,
    };
    check(call, code)
}

macro_rules! meanings {
    ($($name:ident => $meaning:literal,)*) => {
        fn meaning(code: i32) -> Option<(&'static str, &'static str)> {
            match code {
                $(ffi::$name => Some((stringify!($name), $meaning)),)*
                _ => None,
            }
        }
    };
}

meanings! {
    CL_DEVICE_NOT_FOUND => "the platform has no such device",
    CL_DEVICE_NOT_AVAILABLE => "the device is lost, or another process has it to itself",
    CL_COMPILER_NOT_AVAILABLE => "the driver has no compiler",
    CL_MEM_OBJECT_ALLOCATION_FAILURE => "the device is out of memory",
    CL_OUT_OF_RESOURCES => "the device ran out of memory or registers, or was reset",
    CL_OUT_OF_HOST_MEMORY => "the driver is out of host memory",
    CL_PROFILING_INFO_NOT_AVAILABLE => "the command was not timed",
    CL_MEM_COPY_OVERLAP => "the source and the destination of a copy overlap",
    CL_BUILD_PROGRAM_FAILURE => "the driver's compiler rejected the kernel",
    CL_MAP_FAILURE => "the buffer could not be mapped into host memory",
    CL_MISALIGNED_SUB_BUFFER_OFFSET => "a part of a buffer is not aligned as the device needs",
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => "an earlier command failed on the device",
    CL_INVALID_VALUE => "the driver refused an argument",
    CL_INVALID_DEVICE_TYPE => "the driver does not know this kind of device",
    CL_INVALID_PLATFORM => "the platform is not usable",
    CL_INVALID_DEVICE => "the device is not usable",
    CL_INVALID_CONTEXT => "the context is gone, or the objects belong to different devices",
    CL_INVALID_QUEUE_PROPERTIES => "the device does not offer this kind of queue",
    CL_INVALID_COMMAND_QUEUE => "the queue is gone, as it is after the device is lost",
    CL_INVALID_HOST_PTR => "the driver refused the host memory",
    CL_INVALID_MEM_OBJECT => "the buffer is gone",
    CL_INVALID_BINARY => "the driver does not recognise the built kernel",
    CL_INVALID_BUILD_OPTIONS => "the driver's compiler refused an option",
    CL_INVALID_PROGRAM => "the program is gone",
    CL_INVALID_PROGRAM_EXECUTABLE => "the program is not built for this device",
    CL_INVALID_KERNEL_NAME => "the program has no kernel of that name",
    CL_INVALID_KERNEL_DEFINITION => "the kernel differs between devices",
    CL_INVALID_KERNEL => "the kernel is gone",
    CL_INVALID_ARG_INDEX => "the kernel has fewer parameters",
    CL_INVALID_ARG_VALUE => "the kernel's parameter does not take this value",
    CL_INVALID_ARG_SIZE => "the kernel's parameter has another size",
    CL_INVALID_KERNEL_ARGS => "one of the kernel's arguments is missing",
    CL_INVALID_WORK_DIMENSION => "the grid has too many axes",
    CL_INVALID_WORK_GROUP_SIZE => "the work-group is too large for this kernel on this device",
    CL_INVALID_WORK_ITEM_SIZE => "one side of the work-group is too long for this device",
    CL_INVALID_GLOBAL_OFFSET => "the grid's offset is too large",
    CL_INVALID_EVENT_WAIT_LIST => "the driver refused the commands to wait for",
    CL_INVALID_EVENT => "the event is gone",
    CL_INVALID_OPERATION => "the driver does not offer this operation",
    CL_INVALID_BUFFER_SIZE => "the buffer is larger than the device allows",
    CL_INVALID_GLOBAL_WORK_SIZE => "the grid is too large for this device",
    CL_INVALID_PROPERTY => "the driver refused a property of the context",
    CL_PLATFORM_NOT_FOUND_KHR => "no OpenCL driver is installed",
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.cause {
            Cause::Call { call, code } => match meaning(code) {
                Some((name, meaning)) => write!(f, "{meaning} ({name} from {call})")?,
                None => write!(f, "the driver failed (its own code {code} from {call})")?,
            },
            Cause::Hazard(hazard) => hazard.fmt(f)?,
            // Drivers choose these numbers freely.
            Cause::Command { call, status } => {
                write!(f, "a command failed on the device (status {status} after {call})")?;
            }
        }
        match self.log.lines().find(|line| line.contains("error")) {
            Some(line) => write!(f, ": {}", line.trim()),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
