//! Devices, the launch path, threads, and what happens when something fails.

mod devices;
mod failures;
#[cfg(target_os = "linux")]
mod fork;
#[cfg(target_os = "linux")]
mod hazards;
#[cfg(feature = "native")]
mod native;
mod process;
mod same_bits;
mod sizes;
mod small_loops;
#[cfg(target_os = "linux")]
mod strict_driver;
mod threads;

use offload::offload;
use offload_tests::Child;

fn without_drivers() -> Child {
    Child::new().env("OCL_ICD_VENDORS", "/nonexistent").env("OCL_ICD_FILENAMES", "")
}

/// Its result shows how often it ran.
#[offload]
fn advance(values: &mut [u32], step: u32) {
    for i in 0..values.len() {
        values[i] = values[i].wrapping_mul(3).wrapping_add(step ^ i as u32);
    }
}

fn advanced(len: usize) -> Vec<u32> {
    let mut values = vec![1; len];
    advance(&mut values, 7);
    values
}
