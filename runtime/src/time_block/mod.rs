//! Runs several steps of a `time_block` loop in each pass over memory.

use crate::describe::place::Place;
use offload_compiler::Table;
use offload_compiler::ir::{Nest, PathId};
use std::cell::Cell;

/// The state of one run of a `time_block` loop.
pub struct TimeBlock {
    depth: Option<usize>,
    file: &'static str,
    line: u32,
    steps: Cell<usize>,
}

impl TimeBlock {
    /// `depth` is the clause's argument.
    pub fn new(depth: Option<usize>, file: &'static str, line: u32) -> TimeBlock {
        TimeBlock { depth, file, line, steps: Cell::new(0) }
    }

    /// Called after each step.
    pub fn end_step(&self) {
        self.steps.set(self.steps.get() + 1);
    }

    /// Runs the loops that are recorded.
    pub fn flush(&self) {}

    pub(crate) fn is_recording(&self) -> bool {
        false
    }

    pub(crate) fn before_inputs(&self, _: &Nest, _: &Table<PathId, Place>) {}

    pub(crate) fn record<J>(&self, _job: &J, _: &[&'static crate::device::Device]) -> bool {
        false
    }
}
