//! Why a back end did not do something.

use super::opencl;
use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    OpenCl(opencl::Error),
    /// The host has no room for so many bytes.
    Allocation(usize),
    /// Why no machine code was made.
    Build(String),
}

/// A state of the process in which a back end is not even asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hazard {
    Forked,
    /// So many more bytes could not be mapped.
    AddressSpace(u64),
    NoLinker,
    ChildrenIgnored,
    /// This one bars the native back end, and the others bar drivers.
    #[cfg_attr(not(feature = "native"), expect(dead_code))]
    NoExecutableMemory,
}

impl Error {
    /// Whether a launch was refused that might have worked with smaller work-groups.
    pub fn is_group_too_large(&self) -> bool {
        matches!(self, Error::OpenCl(error) if error.is_group_too_large())
    }

    /// Whether the call may succeed once some device memory is freed.
    pub fn is_out_of_memory(&self) -> bool {
        match self {
            Error::OpenCl(error) => error.is_out_of_memory(),
            _ => matches!(self, Error::Allocation(_)),
        }
    }

    /// The compiler's log, after a failed build.
    pub fn log(&self) -> &str {
        match self {
            Error::OpenCl(error) => &error.log,
            _ => "",
        }
    }
}

impl From<opencl::Error> for Error {
    fn from(error: opencl::Error) -> Error {
        Error::OpenCl(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::OpenCl(error) => error.fmt(f),
            Error::Allocation(bytes) => write!(f, "the host is out of memory for {bytes} bytes"),
            Error::Build(why) => write!(f, "the native back end rejected the kernel: {why}"),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Hazard::Forked => f.write_str(
                "this process was forked from one that had started OpenCL or was inside a loop, \
                 which does not survive that (fork before the first loop, or start the child with `exec`)",
            ),
            Hazard::AddressSpace(bytes) => write!(
                f,
                "a driver may need {} MiB of address space, and the process's limit leaves less \
                 (see `ulimit -v` and `ulimit -d`)",
                bytes >> 20
            ),
            Hazard::NoLinker => {
                f.write_str("pocl needs a linker, and there is no `ld` on the PATH")
            }
            Hazard::ChildrenIgnored => {
                f.write_str("pocl cannot wait for its linker while SIGCHLD is ignored")
            }
            Hazard::NoExecutableMemory => {
                f.write_str("the system does not let this process make memory executable")
            }
        }
    }
}
