//! The one way out for warnings.

use super::{Location, emit};
use std::fmt::Display;

/// Sends a warning to the program's logger if it has one that wants it, or else to standard error.
/// The caller sees to it that each is given once.
pub(crate) fn warn(at: Option<Location>, message: impl Display) {
    let at = at.map(|at| format!("{at}: ")).unwrap_or_default();
    if log::log_enabled!(target: "offload", log::Level::Warn) {
        log::warn!(target: "offload", "{at}{message}");
    } else {
        emit(&format!("offload: warning: {at}{message}"));
    }
}
