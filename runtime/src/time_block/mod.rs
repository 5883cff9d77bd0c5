//! Runs several steps of a `time_block` loop in each pass over memory.
//!
//! The loops of the steps are recorded and not run. A record names arrays and not variables, so a
//! swap needs nothing. The records run together when there are many, when the loop ends, and before
//! anything else could look at their arrays.
//!
//! A loop that reduces is recorded without its reductions. It runs whole and alone only if something
//! still has their results by then, as a variable has those of the last step.

mod batch;
mod kernels;
mod record;
mod regrid;
mod resident;
mod streamed;

use crate::device::Device;
use crate::job::{Job, Stop};
use crate::later::Totals;
use crate::report::{self, Location};
use crate::split;
use batch::{Attempt, Batch};
use offload_compiler::compose::late;
use record::{Record, Rejection};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

/// The steps that are recorded before any runs. A pass over streamed arrays takes some hundreds.
const MAX_STEPS: usize = 1024;

/// The state of one run of a `time_block` loop.
pub(crate) struct TimeBlock {
    /// The steps in a pass, if the clause says.
    depth: Option<usize>,
    at: Location,
    pending: RefCell<Pending>,
    /// Its steps cannot be blocked, so nothing more is recorded.
    stepwise: Cell<bool>,
}

/// A job that will run later, and the totals that it will have if it reduces.
pub(crate) struct Recorded(pub Option<Arc<Totals>>);

#[derive(Default)]
struct Pending {
    records: Vec<Record>,
    reductions: Vec<Reduction>,
    steps: usize,
    /// The records of the steps that have ended, and the most that one of them has.
    ended: usize,
    loops_a_step: usize,
}

struct Reduction {
    job: Job,
    device: &'static Device,
    totals: Arc<Totals>,
    /// The job's record without its reductions, or its place among the records if it has none.
    records: std::ops::Range<usize>,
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
    pub fn new(depth: Option<usize>, at: Location) -> TimeBlock {
        let depth = depth.map(|depth| depth.clamp(1, MAX_STEPS));
        TimeBlock { depth, at, pending: RefCell::default(), stepwise: (depth == Some(1)).into() }
    }

    /// Comes after each step, and says whether the records should run now.
    pub fn end_step_is_full(&self) -> bool {
        let mut pending = self.pending.borrow_mut();
        pending.close_step();
        // Whole passes only, so that no short one comes in the middle of a run.
        pending.steps + self.depth.unwrap_or(1) > MAX_STEPS
    }

    /// Runs the records. The plain loops are past, so nothing can stand in for the device any more.
    pub fn run(&self) -> Result<(), Stop> {
        let mut pending = self.pending.take();
        pending.close_step();
        let depth = self.depth.map(|steps| steps * pending.loops_a_step);
        let run = |records: &[Record]| {
            let Some(first) = records.first() else { return Ok(()) };
            let _settings = first.job.enter();
            self.run_together(records, depth).map_err(Stop::midway)
        };
        let mut next = 0;
        for wanted in pending.reductions.iter().filter(|it| Arc::strong_count(&it.totals) > 1) {
            run(&pending.records[next..wanted.records.start])?;
            let _row = wanted.job.enter();
            wanted
                .totals
                .deliver(split::run(&wanted.job, &[wanted.device]).map_err(Stop::midway)?.words());
            next = wanted.records.end;
        }
        run(&pending.records[next..])
    }

    /// Tries the loops as they are, then as stencils over one grid, and else runs them one by one.
    fn run_together(&self, records: &[Record], depth: Option<usize>) -> Result<(), Stop> {
        let batch = Batch::new(records, depth, self.at);
        let mut attempt = batch.run()?;
        if !matches!(attempt, Attempt::Ran)
            && let Some(stencils) = regrid::as_stencils(records)
        {
            let depth = depth.map(|loops| (loops * stencils.len()).div_ceil(records.len()));
            match Batch::new(&stencils, depth, self.at).run()? {
                Attempt::Blocked(_) => {}
                better => attempt = better,
            }
        }
        match attempt {
            Attempt::Ran => return Ok(()),
            Attempt::Blocked(obstacle) => self.give_up(&obstacle),
            Attempt::Declined if records.len() > 1 => batch.explain(|| {
                "its loops run one by one, as no tiling of them pays or fits here".into()
            }),
            Attempt::Declined => {}
        }
        records.iter().try_for_each(|Record { job, device, .. }| {
            let _row = job.enter();
            split::run(job, &[device]).map(drop)
        })
    }

    /// `None` if the job is the caller's to run.
    pub fn offer(&self, job: &Job, device: &'static Device) -> Option<Recorded> {
        if self.stepwise.get() {
            return None;
        }
        match self.pending.borrow_mut().record(job, device) {
            Ok(totals) => {
                job.note_call();
                Some(Recorded(totals))
            }
            Err(Rejection::RunsNow) => None,
            Err(Rejection::Unblockable(why)) => {
                self.give_up(&why);
                None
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
    fn record(
        &mut self,
        job: &Job,
        device: &'static Device,
    ) -> Result<Option<Arc<Totals>>, Rejection> {
        if !job.keeps_totals {
            self.records.extend(Record::new(job, device, &[], &self.records)?);
            return Ok(None);
        }
        let is_known =
            self.reductions.iter().rev().take(4).any(|it| Arc::ptr_eq(&it.job.plan, &job.plan));
        let mut touched = job.plan.footprints.iter().filter(|(_, each)| !each.touched().is_empty());
        if !touched.all(|(buffer, _)| job.operands.is_resident(buffer))
            || !is_known && !split::is_certain(job, device)
        {
            return Err(Rejection::RunsNow);
        }
        let (values, operands) = (job.values().clone(), job.operands.clone());
        let bare =
            job.derive("bare", || late::without_reductions(job.nest()), values, operands, None);
        let (start, totals) = (self.records.len(), Totals::awaited(job.at()));
        self.records.extend(Record::new(
            &bare.map_err(|_| Rejection::RunsNow)?,
            device,
            &[],
            &self.records,
        )?);
        let mut job = job.clone();
        job.keeps_totals = false;
        let records = start..self.records.len();
        self.reductions.push(Reduction { job, device, totals: totals.clone(), records });
        Ok(Some(totals))
    }

    fn close_step(&mut self) {
        self.loops_a_step = self.loops_a_step.max(self.records.len() - self.ended);
        self.ended = self.records.len();
        self.steps += usize::from(self.ended > 0 || !self.reductions.is_empty());
    }
}
