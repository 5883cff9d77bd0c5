//! What the tests share: the device modes, comparison with the plain loop, and child processes.
//!
//! A test that lacks a device or a tool says so and passes. With `OFFLOAD_TESTS_REQUIRED=1`, which
//! `tests/run` sets, it fails instead.

mod child;
mod compare;
mod mode;
#[cfg(test)]
mod own_tests;
mod panics;
mod preload;
mod skip;

pub use child::{Child, Finished};
pub use compare::{Bits, agree, agree_by, agree_in_schedules, assert_close, bits};
pub use mode::{Mode, counting_kernels, driver_modes, has_device, modes, on_host};
pub use panics::{Panic, panic_of, same_panic};
pub use preload::Preload;
pub use skip::{has_pocl, has_program, skip};

#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}
