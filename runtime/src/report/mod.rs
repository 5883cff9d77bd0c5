//! Everything that goes to standard error.

pub(crate) mod explain;
pub(crate) mod keep;
pub(crate) mod profile;
mod units;
mod warning;

pub(crate) use units::{Bytes, Time};
pub(crate) use warning::warn;

use offload_compiler::ir::{Origin, Symbols};
use std::fmt;
use std::io::Write;

/// A line of the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Location {
    pub file: &'static str,
    pub line: u32,
}

impl Location {
    pub fn of(symbols: &Symbols, origin: Origin) -> Location {
        Location { file: symbols.units[origin.unit].file, line: origin.line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Writes one report in one piece. A closed standard error is no reason to stop the program.
pub(crate) fn emit(text: &str) {
    let _ = std::io::stderr().write_all(format!("{}\n", text.trim_end()).as_bytes());
}
