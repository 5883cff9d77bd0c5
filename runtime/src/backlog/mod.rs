//! Jobs that are recorded and have not run: the one place that decides to put a loop off.
//!
//! A backlog belongs to a stretch of one function in which the macro sees all the host code: a run of
//! neighbouring loops, or a `time_block` loop. It is flushed before any of that code uses more than a
//! number, before a loop runs in any other way, before a region gives an array back, and when it is
//! dropped. So no other code, on this thread or another, ever meets a recorded job.

mod neighbours;
mod overdue;

use crate::backend::Hazard;
use crate::device::Device;
use crate::fork;
use crate::holding::pending::{self, Pending};
use crate::job::{Job, Outcome, Stop, Stopwatch};
use crate::later::Totals;
use crate::place::Place;
use crate::report::Location;
use crate::stack;
use crate::time_block::{Recorded, TimeBlock};
use neighbours::Neighbours;
use offload_compiler::Table;
use offload_compiler::ir::{Input, Nest, PathId};
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

pub struct Backlog {
    /// The first loop that is recorded, and its device.
    first: Cell<Option<(Location, &'static Device)>>,
    /// The addresses of the arrays that the jobs write.
    written: RefCell<SmallVec<[Range<usize>; 2]>>,
    policy: Policy,
}

enum Policy {
    Neighbours(Neighbours),
    Steps(Box<TimeBlock>),
}

/// A job that is ready to run.
pub(crate) struct Offer<'a> {
    pub job: &'a Job,
    pub device: &'static Device,
    pub stopwatch: Option<Stopwatch>,
    /// Its captures outlive the backlog, and another loop follows.
    pub may_wait: bool,
}

pub(crate) enum Answer {
    /// With the totals that it will have, if it reduces.
    Recorded(Option<Arc<Totals>>),
    /// It has run with the jobs before it, and is still to be concluded.
    Ran(Box<Outcome>),
    /// The jobs before it have run, and it is the caller's.
    Refused,
}

impl Backlog {
    /// For neighbouring loops. `reduces` says that one of them does.
    ///
    /// # Safety
    /// It must be dropped where it was made, and be flushed as the module says.
    #[inline]
    pub unsafe fn of_neighbours(reduces: bool) -> Backlog {
        Backlog::new(Policy::Neighbours(Neighbours::new(reduces)))
    }

    /// For a `time_block` loop, whose clause has the argument `depth`.
    ///
    /// # Safety
    /// As above.
    pub unsafe fn of_steps(depth: Option<usize>, file: &'static str, line: u32) -> Backlog {
        Backlog::new(Policy::Steps(Box::new(TimeBlock::new(depth, Location { file, line }))))
    }

    #[inline]
    fn new(policy: Policy) -> Backlog {
        Backlog { first: Cell::new(None), written: RefCell::default(), policy }
    }

    /// Comes after each step of a `time_block` loop.
    #[track_caller]
    pub fn end_step(&self) {
        if matches!(&self.policy, Policy::Steps(steps) if steps.end_step_is_full()) {
            self.flush();
        }
    }

    /// Runs the jobs.
    #[inline]
    #[track_caller]
    pub fn flush(&self) {
        if let Some((at, device)) = self.first.get() {
            self.run(at, device);
        }
    }

    #[cold]
    #[track_caller]
    fn run(&self, at: Location, device: &Device) {
        self.note_empty();
        let _under_way = fork::Unforkable::begin();
        let is_lost = fork::is_interrupted() || fork::is_stranded() && !device.target.native;
        let run = || match &self.policy {
            _ if is_lost => Err(Stop::Spoilt(Hazard::Forked.to_string())),
            Policy::Neighbours(neighbours) => neighbours.run(),
            Policy::Steps(steps) => steps.run(),
        };
        if let Err(stop) = stack::with_enough(run)
            && !std::thread::panicking()
        {
            stop.panic(at);
        }
    }

    fn note_empty(&self) {
        if self.first.take().is_some() {
            pending::clear();
            self.written.borrow_mut().clear();
        }
    }

    /// Whether where a loop runs must follow from its sizes alone, since that decides which kernels
    /// its neighbours get, and so how they round.
    #[inline]
    pub(crate) fn places_by_size(&self) -> bool {
        !matches!(&self.policy, Policy::Neighbours(neighbours) if !neighbours.reduces)
    }

    /// Whether its jobs are steps, which only gain if every loop joins them.
    #[inline]
    pub(crate) fn has_steps(&self) -> bool {
        self.first.get().is_some() && self.is_of_steps()
    }

    #[inline]
    pub(crate) fn is_of_steps(&self) -> bool {
        matches!(self.policy, Policy::Steps(_))
    }

    /// Runs the jobs first if `nest` takes a scalar from an array that one of them writes.
    #[track_caller]
    pub(crate) fn before_inputs(&self, nest: &Nest, places: &Table<PathId, Place>) {
        let is_written =
            |address| self.written.borrow().iter().any(|array| array.contains(&address));
        let is_stale = |&(_, input): &(_, Input)| match input {
            Input::Scalar(path, offset) => is_written(places[path].address.addr() + offset),
            _ => false,
        };
        if self.first.get().is_some() && nest.inputs.iter().any(is_stale) {
            self.flush();
        }
    }

    #[track_caller]
    pub(crate) fn offer(&self, offer: Offer) -> Result<Answer, Stop> {
        if self.first.get().is_none() {
            pending::flush();
        }
        let Offer { job, device, .. } = offer;
        let answer = match &self.policy {
            Policy::Steps(steps) => steps
                .offer(job, device)
                .map_or(Answer::Refused, |Recorded(totals)| Answer::Recorded(totals)),
            Policy::Neighbours(neighbours) => {
                if !neighbours.admits(&offer) {
                    self.flush();
                }
                neighbours.offer(offer).inspect_err(|_| self.note_empty())?
            }
        };
        match answer {
            Answer::Recorded(_) => {
                self.first.set(self.first.get().or(Some((job.at(), device))));
                // SAFETY: a backlog stays in place, and is flushed when it is dropped.
                unsafe { pending::set(self) };
                let mut written = self.written.borrow_mut();
                for array in job.written() {
                    if !written.contains(&array) {
                        written.push(array);
                    }
                }
            }
            _ => self.flush(),
        }
        Ok(answer)
    }
}

impl Pending for Backlog {
    fn flush(&self) {
        Backlog::flush(self);
    }
}

impl Drop for Backlog {
    #[inline]
    fn drop(&mut self) {
        self.flush();
    }
}
