//! Loops that exceed one device: in slabs, and on several devices.

mod devices;
mod kernels;
#[allow(dead_code, reason = "the tests of data movement use the rest")]
#[path = "../data/meter.rs"]
mod meter;
mod streaming;
