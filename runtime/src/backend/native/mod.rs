//! The library's own back end for the CPU: machine code, run on rayon's threads.

mod buffer;
#[cfg(feature = "native")]
mod executable;
#[cfg(not(feature = "native"))]
#[path = "absent.rs"]
mod executable;
#[cfg(feature = "native")]
mod helpers;
#[cfg(all(test, feature = "native"))]
mod tests;
#[cfg(feature = "native")]
mod work;

pub(super) use buffer::Buffer;
pub(super) use executable::{Executable, properties};
