//! Quantities, as reports show them.

use std::fmt;
use std::time::Duration;

pub(crate) struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let power = (self.0.checked_ilog2().unwrap_or(0) / 10).min(4);
        let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
        let decimals = usize::from(power > 0);
        f.pad(&format!("{:.decimals$} {unit}", self.0 as f64 / (1u64 << (10 * power)) as f64))
    }
}

pub(crate) struct Time(pub Duration);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&match self.0.as_secs_f64() {
            seconds if seconds < 1e-3 => format!("{:.1} µs", seconds * 1e6),
            seconds if seconds < 1.0 => format!("{:.1} ms", seconds * 1e3),
            seconds => format!("{seconds:.2} s"),
        })
    }
}
