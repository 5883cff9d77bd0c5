//! Child processes whose first device claims less than it has.

use offload_tests::{Child, Preload};
use std::sync::LazyLock;

/// `preload/lesser_device.rs` knows them by name.
#[derive(Clone, Copy, Debug)]
pub enum Lack {
    InexactDivision,
    NoF64,
    NoSubnormals,
    /// It is a GPU of 1 MHz, so that a short loop seems long.
    Watchdog,
}

pub fn first_device_has(lacks: &[Lack]) -> Child {
    static LIBRARY: LazyLock<Preload> =
        LazyLock::new(|| Preload::build("drivers/preload/lesser_device.rs"));
    let child = Child::new().preload(&LIBRARY);
    child.env("LESSER_DEVICE", format!("{lacks:?}")).env("OFFLOAD_CACHE", "off")
}

/// The same with pocl alone, which shows these of its kinds of CPU device.
pub fn first_of_pocl_has(kinds: &str, lacks: &[Lack]) -> Child {
    first_device_has(lacks).with_pocl_alone(kinds)
}
