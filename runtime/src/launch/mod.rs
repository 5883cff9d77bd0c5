//! Runs one loop.

use crate::describe::place::Capture;
use crate::report::Location;
use crate::time_block::TimeBlock;
use offload_compiler::facts::Described;

/// One offloaded loop in the user's source.
pub struct LoopSite {
    pub(crate) at: Location,
}

impl LoopSite {
    pub const fn new(file: &'static str, line: u32) -> LoopSite {
        LoopSite { at: Location { file, line } }
    }
}

/// What became of a launch.
#[must_use]
pub struct Launch {
    plain: bool,
}

impl Launch {
    /// Whether the caller must run the plain loop, and then call [`Launch::finish`].
    #[inline]
    pub fn runs_plain(&self) -> bool {
        self.plain
    }

    #[inline]
    pub fn finish(self) {}
}

/// Runs a loop on the device, or leaves it to the caller.
///
/// # Safety
/// `describe` must describe the loop whose live `captures` these are.
pub unsafe fn launch(
    _site: &'static LoopSite,
    _describe: fn() -> Described,
    _captures: &[Capture],
    _time_block: Option<&TimeBlock>,
    _condition: bool,
) -> Launch {
    Launch { plain: true }
}

/// How many kernels this thread has launched.
pub fn kernels_launched() -> u64 {
    0
}
