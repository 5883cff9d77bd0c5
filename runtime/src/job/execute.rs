//! Runs a job over one plan, on one device, with buffers that are already there.

use super::build::{self, Built, Halt};
use super::candidates::Choice;
use super::observe::{Grids, Ran};
use super::{Job, Outcome, Plan, Stop, guard, lines};
use crate::backend::{Buffer, Length, Queue};
use crate::device::Device;
use crate::memory::{self, Lease, Storage};
use offload_compiler::ir::{BufferId, Values};
use offload_compiler::kernel;
use std::ptr;
use std::sync::{Arc, PoisonError};
use std::time::Instant;

/// Gives each buffer's device memory, and the offset in the array that its first byte has. A buffer
/// whose footprint is empty need have none.
pub(crate) type Bindings<'a> = dyn Fn(BufferId) -> Option<(&'a Buffer, i64)> + 'a;

/// If this many candidates fail, the others will too, and each build takes time.
const ATTEMPTS: usize = 4;

/// A GPU does this many operations in about the time of a launch.
const BRIEF: f64 = (1 << 22) as f64;

/// A plan's latest launches, which the next call mostly repeats, and all else that they depend on.
pub(crate) struct LastLaunches {
    /// The address of a [`Built`], which is never freed.
    program: usize,
    lines: u64,
    values: Values,
    launches: Arc<kernel::Plan>,
}

/// What the host need not wait to read of a launch that prints nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    None,
    /// No check will fail.
    Checks,
    /// Nor are the reductions wanted on the host.
    ChecksAndTotals,
}

/// A candidate that did not run.
enum Miss {
    /// Another one may.
    Candidate(Stop),
    Final(Stop),
}

/// The candidates to try: `first`, then the most promising others, then the plainest.
fn order(choice: &Choice, first: usize) -> impl Iterator<Item = usize> {
    let (count, last) = (choice.candidates.len(), choice.candidates.len() - 1);
    let others = (0..count).filter(move |&other| other < ATTEMPTS - 2 || other == last);
    std::iter::once(first).chain(others.filter(move |&other| other != first))
}

impl Job {
    /// Builds what [`Job::run`] needs, so that a failure shows before anything has changed.
    pub fn build(&self, plan: &Plan, device: &'static Device) -> Result<(), Stop> {
        self.with_built(plan, device, |_| Ok(()))
    }

    /// The same, and gives the bytes that the launches allocate for themselves.
    pub fn scratch_bytes(&self, plan: &Plan, device: &'static Device) -> Result<usize, Stop> {
        self.with_built(plan, device, |built| {
            let scratch = &self.launches(built, plan, device)?.scratch;
            Ok(scratch.values().map(|scratch| memory::rounded(scratch.bytes as usize)).sum())
        })
    }

    /// Asks about the first candidate that builds.
    fn with_built<R>(
        &self,
        plan: &Plan,
        device: &'static Device,
        ask: impl Fn(&Built) -> Result<R, Stop>,
    ) -> Result<R, Stop> {
        let choice = self.choice(plan, device)?;
        let mut answers =
            order(&choice, choice.best()).map(|k| ask(choice.candidates[k].build(self, device)?));
        let first = answers.next().expect("there is a candidate");
        first.or_else(|stop| answers.find_map(Result::ok).ok_or(stop))
    }

    fn launches(
        &self,
        built: &Built,
        plan: &Plan,
        device: &Device,
    ) -> Result<Arc<kernel::Plan>, Stop> {
        let (lines, program) = (lines::room_for(self, plan, device), ptr::from_ref(built).addr());
        let mut last = plan.last_launches.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = &*last
            && (last.program, last.lines, &last.values) == (program, lines, &self.values)
        {
            return Ok(last.launches.clone());
        }
        let work_out = || Ok(built.program.plan(&self.values, &plan.proof, plan.window, lines));
        let launches = Arc::new(guard::contained(work_out)?);
        let values = self.values.clone();
        Ok(last.insert(LastLaunches { program, lines, values, launches }).launches.clone())
    }

    /// Queues the kernels, and waits for them only if they report something. It commits nothing.
    pub fn run(
        &self,
        plan: &Plan,
        device: &'static Device,
        queue: &'static Queue,
        lease: &Lease,
    ) -> Result<Outcome, Stop> {
        // SAFETY: a lease holds the footprints that it was taken for.
        unsafe { self.run_bound(plan, device, queue, &|buffer| lease.binding(buffer)) }
    }

    /// The same, for the whole loop.
    pub(crate) fn run_trusting(
        &self,
        trust: Trust,
        device: &'static Device,
        queue: &'static Queue,
        lease: &Lease,
    ) -> Result<Outcome, Stop> {
        // SAFETY: as above.
        unsafe {
            self.run_best((&self.plan, trust), device, queue, &|buffer| lease.binding(buffer))
        }
    }

    /// As [`Job::run`].
    ///
    /// # Safety
    /// `bindings` must hold the plan's footprints, as well aligned as the operands say.
    pub unsafe fn run_bound(
        &self,
        plan: &Plan,
        device: &'static Device,
        queue: &'static Queue,
        bindings: &Bindings,
    ) -> Result<Outcome, Stop> {
        // SAFETY: the caller's bindings hold this plan's footprints.
        unsafe { self.run_best((plan, Trust::None), device, queue, bindings) }
    }

    /// # Safety
    /// As for [`Job::run_bound`].
    unsafe fn run_best(
        &self,
        (plan, trust): (&Plan, Trust),
        device: &'static Device,
        queue: &'static Queue,
        bindings: &Bindings,
    ) -> Result<Outcome, Stop> {
        let (choice, operations) = (self.choice(plan, device)?, plan.work.operations);
        let (first, mut trial) = choice.next(operations);
        let mut first_miss = None;
        for index in order(&choice, first) {
            let (candidate, trial) = (&choice.candidates[index], trial.take());
            let attempt =
                candidate.build(self, device).map_err(Miss::Candidate).and_then(|built| {
                    let start =
                        trial.as_ref().map(|_| queue.fence().wait().map(|()| Instant::now()));
                    let start = start.transpose().map_err(|error| Miss::Final(error.into()))?;
                    // SAFETY: the candidate was chosen for this plan, whose footprints the bindings hold.
                    let (outcome, grids) =
                        unsafe { self.attempt(built, (plan, trust), device, queue, bindings) }?;
                    let took = start.map(|start| queue.fence().wait().map(|()| start.elapsed()));
                    let took = took.transpose().map_err(|error| self.miss(device, error.into()))?;
                    built.save();
                    Ok((outcome, grids, took))
                });
            match attempt {
                Ok((outcome, grids, took)) => {
                    if let Some(trial) = trial {
                        trial.report(self, operations, took);
                    }
                    let (candidate, candidates) = (candidate.clone(), choice.candidates.clone());
                    let ran = Some(Ran { device, candidate, candidates, grids });
                    return Ok(Outcome { ran, ..outcome });
                }
                // A test that forces a candidate must not be given another.
                Err(Miss::Candidate(stop)) if self.settings.candidate.is_none() => {
                    if self.settings.failure.is_none() {
                        candidate.refuse(&stop);
                    }
                    if let Some(trial) = trial {
                        trial.report(self, operations, None);
                    }
                    first_miss.get_or_insert(stop);
                }
                Err(Miss::Candidate(stop) | Miss::Final(stop)) => return Err(stop),
            }
        }
        Err(first_miss.expect("there is a candidate"))
    }

    /// # Safety
    /// As for [`Job::run_bound`].
    unsafe fn attempt(
        &self,
        built: &Built,
        (plan, trust): (&Plan, Trust),
        device: &'static Device,
        queue: &'static Queue,
        bindings: &Bindings,
    ) -> Result<(Outcome, Grids), Miss> {
        let (nest, program) = (self.nest(), &built.program);
        let launches = self.launches(built, plan, device).map_err(Miss::Candidate)?;
        let is_brief = plan.work.operations < BRIEF && !plan.work.guessed;
        let length = if is_brief { Length::Brief } else { Length::Long };
        // SAFETY: the launches are this program's, for the plan whose footprints are bound.
        let scratch =
            unsafe { built.enqueue((&launches, length), queue, bindings) }.map_err(|halt| {
                match halt {
                    Halt { error, midway: true } => self.miss(device, error),
                    Halt { error: memory::Error::Driver(error), .. }
                        if error.is_group_too_large() =>
                    {
                        Miss::Candidate(error.into())
                    }
                    Halt { error, .. } => Miss::Final(error.into()),
                }
            })?;
        let mut outcome = Outcome::new(nest);
        (outcome.parts, outcome.kernels) = (1, launches.launches.len() as u64);
        let words = nest.symbols.reductions.len();
        if let Some(totals) = program.totals(&launches).filter(|_| trust == Trust::ChecksAndTotals)
        {
            outcome.totals = Some(Storage::of_words(device, scratch.keep(totals), words));
        } else if program.reports() && (trust == Trust::None || words > 0) {
            outcome.waited = true;
            let read = |id, range| scratch.read(queue, id, range);
            let printed = outcome.results.absorb(nest, program, &launches, read);
            let printed = printed.map_err(|error| self.miss(device, error.into()))?;
            (outcome.lines, outcome.overflowed) = (printed.lines, printed.overflowed);
        }
        let grids = launches.launches.iter().map(|launch| (launch.entry, build::grid(launch)));
        Ok((outcome, grids.collect()))
    }

    /// A failure after kernels have started. It spoils nothing if they wrote only to copies.
    fn miss(&self, device: &Device, error: memory::Error) -> Miss {
        let mut written = self.plan.footprints.iter().filter(|(_, each)| !each.written.is_empty());
        let spoils =
            written.any(|(buffer, _)| device.shares_memory || self.operands.is_resident(buffer));
        Miss::Final(Halt { error, midway: spoils }.into())
    }
}
