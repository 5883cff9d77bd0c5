//! Where the bytes are, and how they move.
//!
//! A launch has [`Operands`], and takes a [`Lease`] of their footprints on a
//! device. An operand that belongs to an `Array` or to a region has a [`Storage`], which knows
//! where each of its bytes is current. Any other is copied in and out by the lease itself.
//!
//! Every range here is in bytes. No device memory is allocated while a storage is locked, since an
//! allocation may evict any storage.

mod block;
mod bulk;
mod column;
pub(crate) mod crew;
#[cfg(feature = "interop")]
mod exposed;
mod gaps;
mod host;
mod lease;
mod operands;
mod pattern;
mod pool;
mod prefetch;
mod ranges;
mod replica;
mod round_trip;
mod staging;
mod storage;
mod transfer;
mod usage;

pub(crate) use block::Block;
#[cfg(feature = "interop")]
pub(crate) use exposed::Exposed;
pub(crate) use gaps::Grid;
pub(crate) use host::Host;
pub(crate) use lease::{Lease, Moved};
pub(crate) use offload_compiler::analysis::Footprint;
pub(crate) use operands::{Attached, Operands};
pub(crate) use pattern::Pattern;
pub(crate) use pool::{Busy, allocate, limits, rounded};
pub(crate) use storage::{Access, Edition, Storage};
pub(crate) use transfer::{download, upload};
pub use usage::{Usage, take_usage};

use crate::backend;
use pool::Pool;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A device buffer starts at a multiple of this many bytes from the start of its array, so that an
/// index is as well aligned there as it would be in the whole array.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(crate) enum Error {
    /// This many bytes do not fit on the device, or in one buffer, whatever is evicted.
    Shortage {
        needed: usize,
        limit: usize,
    },
    Driver(backend::Error),
}

impl Error {
    /// Reports that a device has failed while it had the only copy of some elements.
    #[cold]
    #[track_caller]
    pub fn spoilt(self) -> ! {
        panic!("offload: the only current copy of an array was on a device that is lost: {self}")
    }
}

/// The result of work that needed the only current copy of some elements.
#[track_caller]
pub(crate) fn or_panic(result: Result<()>) {
    if let Err(error) = result {
        error.spoilt();
    }
}

impl From<backend::Error> for Error {
    fn from(error: backend::Error) -> Error {
        Error::Driver(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Shortage { needed, limit } => {
                write!(f, "it needs {needed} bytes of device memory, and the limit is {limit}")
            }
            Error::Driver(error) => error.fmt(f),
        }
    }
}

/// Nothing here panics between two steps that belong together, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
