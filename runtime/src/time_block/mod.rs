//! Runs several steps of a `time_block` loop in each pass over memory.
//!
//! The loops of the steps are recorded and not run. A record names arrays and not variables, so a
//! swap needs nothing. The records run together when there are many, when the loop ends, and before
//! anything else could look at their arrays.

mod batch;
mod kernels;
mod record;
mod resident;
mod streamed;

use crate::backend::{Hazard, fork};
use crate::describe::place::Place;
use crate::device::Device;
use crate::launch::{Job, Stop};
use crate::report::{self, Location};
use crate::stack;
use batch::Batch;
use offload_compiler::Table;
use offload_compiler::ir::{Input, Nest, PathId};
use record::{Record, Rejection};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The steps that are recorded before any runs. A pass over streamed arrays takes some hundreds.
const MAX_STEPS: usize = 1024;

/// The state of one run of a `time_block` loop.
pub struct TimeBlock {
    /// The steps in a pass, if the clause says.
    depth: Option<usize>,
    at: Location,
    pending: RefCell<Pending>,
    /// Its steps cannot be blocked, so nothing more is recorded.
    stepwise: Cell<bool>,
}

#[derive(Default)]
struct Pending {
    records: Vec<Record>,
    /// The addresses of the arrays that they write.
    written: Vec<Range<usize>>,
    steps: usize,
    /// The records of the steps that have ended, and the most that one of them has.
    ended: usize,
    loops_a_step: usize,
}

/// What is said at most once of each `time_block` loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Notice {
    Warning,
    Explanation,
}

fn is_first(at: Location, notice: Notice) -> bool {
    static GIVEN: Mutex<BTreeSet<(Location, Notice)>> = Mutex::new(BTreeSet::new());
    GIVEN.lock().unwrap_or_else(PoisonError::into_inner).insert((at, notice))
}

impl TimeBlock {
    /// `depth` is the clause's argument.
    pub fn new(depth: Option<usize>, file: &'static str, line: u32) -> TimeBlock {
        let depth = depth.map(|depth| depth.clamp(1, MAX_STEPS));
        let at = Location { file, line };
        TimeBlock { depth, at, pending: RefCell::default(), stepwise: (depth == Some(1)).into() }
    }

    /// Called after each step.
    #[track_caller]
    pub fn end_step(&self) {
        let mut pending = self.pending.borrow_mut();
        pending.close_step();
        // Whole passes only, so that no short one comes in the middle of a run.
        let full = pending.steps + self.depth.unwrap_or(1) > MAX_STEPS;
        drop(pending);
        if full {
            self.flush();
        }
    }

    /// Runs the loops that are recorded.
    #[track_caller]
    pub fn flush(&self) {
        let mut pending = self.pending.take();
        if pending.records.is_empty() {
            return;
        }
        pending.close_step();
        let depth = self.depth.map(|steps| steps * pending.loops_a_step);
        let (_settings, _under_way) = (pending.records[0].job.enter(), fork::Unforkable::begin());
        // The plain loops are past, so nothing can stand in for the device any more.
        let is_native = pending.records[0].device.target.native;
        let run = || match fork::is_interrupted() || fork::is_stranded() && !is_native {
            true => Err(Stop::Spoilt(Hazard::Forked.to_string())),
            false => Batch::new(&pending.records, depth, self.at).run(|why| self.give_up(why)),
        };
        if let Err(stop) = stack::with_enough(run)
            && !std::thread::panicking()
        {
            stop.midway().panic(self.at);
        }
    }

    pub(crate) fn is_recording(&self) -> bool {
        !self.pending.borrow().records.is_empty()
    }

    /// Runs the records first if `nest` takes a scalar from an array that one of them writes.
    #[track_caller]
    pub(crate) fn before_inputs(&self, nest: &Nest, places: &Table<PathId, Place>) {
        let pending = self.pending.borrow();
        let written = |address| pending.written.iter().any(|array| array.contains(&address));
        let stale = nest.inputs.iter().any(|&(_, input)| match input {
            Input::Scalar(path, offset) => written(places[path].address.addr() + offset),
            _ => false,
        });
        drop(pending);
        if stale {
            self.flush();
        }
    }

    /// Whether `job` is recorded. If not, the caller flushes and then runs it.
    pub(crate) fn record(&self, job: &Job, devices: &[&'static Device]) -> bool {
        // Several devices exchange their halos after every step.
        let (&[device], false) = (devices, self.stepwise.get()) else { return false };
        let mut pending = self.pending.borrow_mut();
        match Record::new(job, device, &pending.records) {
            Ok(record) => {
                for array in record.iter().flat_map(Record::written) {
                    if !pending.written.contains(&array) {
                        pending.written.push(array);
                    }
                }
                pending.records.extend(record);
                true
            }
            Err(Rejection::RunsNow) => false,
            Err(Rejection::Unblockable(why)) => {
                self.give_up(&why);
                false
            }
        }
    }

    fn give_up(&self, why: &dyn Display) {
        self.stepwise.set(true);
        if is_first(self.at, Notice::Warning) {
            report::warn(
                Some(self.at),
                format_args!("the steps of this `time_block` loop run one by one: {why}"),
            );
        }
    }
}

impl Pending {
    fn close_step(&mut self) {
        self.loops_a_step = self.loops_a_step.max(self.records.len() - self.ended);
        self.ended = self.records.len();
        self.steps += usize::from(self.ended > 0);
    }
}

impl Drop for TimeBlock {
    fn drop(&mut self) {
        self.flush();
    }
}
