//! Counts what a device has allocated and moved, for tests.

use super::Pool;
use crate::{device, settings};
use std::sync::atomic::{AtomicUsize, Ordering};

/// What the library has done with one device's memory, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// In device buffers now, spare ones included.
    pub allocated: usize,
    /// The most that was, since the last call of [`take_usage`].
    pub peak: usize,
    /// Since that call.
    pub uploaded: usize,
    /// Since that call.
    pub downloaded: usize,
}

#[derive(Default)]
pub(super) struct Counter(AtomicUsize);

impl Counter {
    pub fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }

    fn take(&self) -> usize {
        self.0.swap(0, Ordering::Relaxed)
    }
}

/// The usage of each device that loops run on. Its counts start again, with no spare buffers.
pub fn take_usage() -> Vec<Usage> {
    let settings = settings::current();
    let pools = device::chosen(&settings).iter().map(|device| Pool::of(device));
    let usage = pools.map(|pool| {
        let (allocated, peak) = pool.take_usage();
        Usage {
            allocated,
            peak,
            uploaded: pool.uploaded.take(),
            downloaded: pool.downloaded.take(),
        }
    });
    usage.collect()
}
