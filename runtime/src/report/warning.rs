//! The one way out for warnings.

use super::{Location, emit};
use std::fmt::Display;

/// Sends a warning to the program's logger if it has one, or else to standard error. The caller
/// sees to it that each is given once.
pub(crate) fn warn(at: Option<Location>, message: impl Display) {
    let at = at.map(|at| format!("{at}: ")).unwrap_or_default();
    // The level stays `Off` until a logger is installed.
    if log::max_level() == log::LevelFilter::Off {
        emit(&format!("offload: warning: {at}{message}"));
    } else {
        log::warn!(target: "offload", "{at}{message}");
    }
}
