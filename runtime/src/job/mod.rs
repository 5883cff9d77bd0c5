//! One call of a loop, with its values and its arrays, and how it runs on one device.

mod build;
mod candidates;
mod estimate;
mod execute;
mod explain;
mod fused;
pub(crate) mod guard;
mod host;
pub(crate) mod lines;
pub(crate) mod observe;
mod passed;
mod prepared;
mod rounding;
mod search;
pub(crate) mod worth;

pub(crate) use build::{Built, Halt};
pub(crate) use estimate::{Estimate, Known};
pub(crate) use execute::Bindings;
pub(crate) use host::{HostMemory, Printer};
pub(crate) use observe::{count_kernels, kernels_launched};
pub(crate) use prepared::{Plan, Prepared};
pub(crate) use rounding::Rounding;
pub(crate) use worth::Stopwatch;

use crate::backend::{self, Lane, Queue};
use crate::device::Device;
use crate::memory::{self, Lease, Moved, Operands, Storage};
use crate::place::Places;
use crate::report::Location;
use crate::report::profile::{self, Traffic};
use crate::settings::{self, Active, Profile};
use execute::Trust;
use observe::Ran;
use offload_compiler::analysis::{Proof, Sizes, Window};
use offload_compiler::interpret::{self, Failure};
use offload_compiler::ir::{self, BufferId, CheckId, FaultKind, Nest, StmtKind, Values};
use offload_compiler::kernel::{self, Line, Unsupported};
use passed::Passed;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// It may be used from any thread, and later, for as long as its arrays stay in place.
#[derive(Clone)]
pub(crate) struct Job {
    pub(crate) prepared: &'static Prepared,
    pub(crate) settings: Arc<Active>,
    pub(crate) values: Values,
    pub operands: Operands,
    /// Of the whole loop.
    pub plan: Arc<Plan>,
    /// Its reductions may stay on the device, or be put off.
    pub keeps_totals: bool,
}

/// What some of a loop's iterations left for the host.
pub(crate) struct Outcome {
    pub(crate) results: kernel::Outcome,
    pub(crate) lines: Vec<Line>,
    /// There were more lines than room, and `lines` lacks some.
    pub(crate) overflowed: bool,
    /// How the first part ran, how many parts there were, and how many kernels.
    pub(crate) ran: Option<Ran>,
    pub(crate) parts: u64,
    pub(crate) kernels: u64,
    pub moved: Moved,
    /// The host has waited for what the kernels report.
    pub(crate) waited: bool,
    /// The reductions are here, and not in `results`.
    pub(crate) totals: Option<Arc<Storage>>,
}

/// Why a loop did not run on a device, in words that follow "this loop runs on the host:".
#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// Nothing has changed, so the plain loop may run.
    Fallback(String),
    /// The loop's outputs are partly written.
    Spoilt(String),
}

impl Stop {
    /// The same failure, after a part of the loop has had its effect.
    pub fn midway(self) -> Stop {
        let (Stop::Fallback(why) | Stop::Spoilt(why)) = self;
        Stop::Spoilt(why)
    }

    #[track_caller]
    pub fn panic(self, at: Location) -> ! {
        match self {
            Stop::Fallback(why) => {
                panic!(
                    "offload: {at}: OFFLOAD_STRICT is set, and this loop would run on the host: {why}"
                )
            }
            Stop::Spoilt(why) => panic!("offload: {at}: the device failed during this loop: {why}"),
        }
    }
}

impl From<backend::Error> for Stop {
    fn from(error: backend::Error) -> Stop {
        Stop::Fallback(error.to_string())
    }
}

impl From<memory::Error> for Stop {
    fn from(error: memory::Error) -> Stop {
        Stop::Fallback(error.to_string())
    }
}

impl From<Unsupported> for Stop {
    fn from(unsupported: Unsupported) -> Stop {
        Stop::Fallback(unsupported.message)
    }
}

impl Outcome {
    /// That of no iterations.
    pub fn new(nest: &Nest) -> Outcome {
        Outcome {
            results: kernel::Outcome::new(nest),
            lines: Vec::new(),
            overflowed: false,
            ran: None,
            parts: 0,
            kernels: 0,
            moved: Moved::default(),
            waited: false,
            totals: None,
        }
    }

    pub fn faulted(&self) -> bool {
        self.results.fault.is_some()
    }

    /// What each reduction has come to, where none has companions.
    pub fn words(&self) -> Vec<u64> {
        self.results.reduced.values().map(|parts| parts[0].bits()).collect()
    }
}

impl Job {
    /// `places` and `values` are those of the prepared nest.
    pub fn new(prepared: &'static Prepared, places: &Places, values: Values) -> Result<Job, Stop> {
        let operands = places.operands();
        let plan = prepared.plan(&values, &operands, None)?;
        let settings = settings::current().shared();
        let job = Job { prepared, settings, values, operands, plan, keeps_totals: false };
        job.refuse_overlap()?;
        Ok(job)
    }

    /// A job over a rewritten nest with the same reductions, checks and messages. `key` tells the
    /// loop's rewritten nests apart, and must not hold a size.
    pub fn derive(
        &self,
        key: impl Hash,
        rewrite: impl FnOnce() -> Nest,
        mut values: Values,
        operands: Operands,
        window: Option<Window>,
    ) -> Result<Job, Stop> {
        let prepared = self.prepared.variant(&prepared::key(key), rewrite);
        (values.len()..prepared.nest.symbols.vars.len()).for_each(|_| _ = values.push(None));
        let plan = prepared.plan(&values, &operands, window)?;
        let settings = self.settings.clone();
        Ok(Job { prepared, settings, values, operands, plan, keeps_totals: false })
    }

    /// Whether `device` has all that the nest needs.
    pub fn suits(&self, device: &Device) -> bool {
        device.target.lacks(self.prepared.needs).is_none()
    }

    /// The addresses of the arrays that it writes.
    pub fn written(&self) -> impl Iterator<Item = Range<usize>> {
        let written = self.plan.footprints.iter().filter(|(_, each)| !each.written.is_empty());
        written.filter_map(|(buffer, _)| Some(self.operands.host(buffer)?.addresses()))
    }

    pub fn at(&self) -> Location {
        self.prepared.at
    }

    pub fn nest(&self) -> &'static Nest {
        &self.prepared.nest
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    pub fn proof(&self) -> &Proof {
        &self.plan.proof
    }

    /// Makes this thread work for the job, with its settings and its row of the profile, until the
    /// result is dropped.
    pub fn enter(&self) -> impl Sized + use<> {
        (self.settings.enter(), profile::attribute(self.at()))
    }

    /// The plan of one window.
    pub fn prove(&self, window: Window) -> Result<Arc<Plan>, Stop> {
        self.prepared.plan(&self.values, &self.operands, Some(window))
    }

    /// What `earlier` iterations and the `later` ones leave together.
    pub fn merge(&self, mut earlier: Outcome, later: Outcome) -> Outcome {
        if !earlier.faulted() {
            earlier.lines.extend(later.lines);
            earlier.overflowed |= later.overflowed;
        }
        earlier.results.then(self.nest(), later.results);
        earlier.ran = earlier.ran.or(later.ran);
        earlier.parts += later.parts;
        earlier.kernels += later.kernels;
        earlier.waited |= later.waited;
        earlier.moved.merge(&later.moved);
        earlier
    }

    /// The bytes of each buffer.
    pub fn sizes(&self) -> Sizes {
        self.nest().symbols.buffers.ids().map(|id| self.operands.bytes(id) as u64).collect()
    }

    /// Tells the reports of a run of every iteration.
    pub fn report(&self, outcome: &Outcome, first: &Device) {
        observe::note(outcome);
        if outcome.waited || outcome.moved.down > 0 || first.shares_memory {
            profile::wait(Some(self.at()));
        }
        if self.settings.explain {
            self.explain(outcome);
        }
    }

    /// Whether the device may be unable to tell how the plain loop would end.
    #[inline]
    pub fn may_doubt(&self) -> bool {
        let nest = self.nest();
        let is_doubt = |id: CheckId| matches!(nest.symbols.checks[id].kind, FaultKind::Doubt(_));
        self.proof().checks().iter().any(|&id| is_doubt(id))
            || ir::any(
                &nest.epilogue,
                &mut |stmt| matches!(&stmt.kind, StmtKind::Check(check) if is_doubt(check.id)),
            )
    }

    /// Whether all of it runs at once, and ends as its outcome says.
    pub fn is_plain(&self) -> bool {
        self.prepared.line_operands.is_none() && !self.may_doubt()
    }

    /// Builds what the whole loop needs, unless that has been done for some device.
    pub(crate) fn build_once(&self, device: &'static Device) -> Result<(), Stop> {
        if !self.plan.is_built.load(Ordering::Relaxed) {
            self.build(&self.plan, device)?;
            self.plan.is_built.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Runs every iteration on buffers that fit. `instead` may run the kernels in its own way.
    pub fn run_in_one_piece(
        &self,
        device: &'static Device,
        instead: impl FnOnce(&'static Queue, &Lease) -> Result<Option<Outcome>, Stop>,
    ) -> Result<Outcome, Stop> {
        let queue = device.queue(Lane::Compute)?;
        // A build that fails should not have moved anything.
        self.build_once(device)?;
        let lease = self.operands.lease(device, queue, &self.plan.footprints)?;
        // A device that works in the host's memory is waited for anyway.
        let (is_proved, may_leave) = (self.proof().checks().is_empty(), !device.shares_memory);
        let data = (may_leave && !is_proved).then(|| Passed::data(self)).flatten();
        let holds = is_proved || data.as_ref().is_some_and(|data| self.plan.passed.has(data));
        let is_quiet = may_leave && holds && self.prepared.line_operands.is_none();
        let trust = match (is_quiet, self.keeps_totals) {
            (false, _) => Trust::None,
            (true, false) => Trust::Checks,
            (true, true) => Trust::ChecksAndTotals,
        };
        let mut outcome = match instead(queue, &lease)? {
            Some(outcome) => outcome,
            None => self.run_trusting(trust, device, queue, &lease)?,
        };
        if let Some(data) = data.filter(|_| !holds && !outcome.faulted()) {
            self.plan.passed.add(data);
        }
        outcome.moved = lease.commit().map_err(|error| Stop::from(error).midway())?;
        Ok(outcome)
    }

    /// Gives the loop's fault, or else stores its reductions.
    pub(crate) fn conclude(&self, outcome: Outcome) -> Result<(), Failure> {
        let kernel::Outcome { reduced, fault } = outcome.results;
        match fault {
            Some(failure) => Err(failure),
            None => {
                let mut memory = HostMemory::new(&self.operands);
                interpret::epilogue(self.nest(), &self.values, reduced, &mut memory)
            }
        }
    }

    /// Safe Rust never lets a written array overlap another, and the proof relies on that.
    pub(crate) fn refuse_overlap(&self) -> Result<(), Stop> {
        // Views with gaps may interleave without sharing an element.
        let addresses = |buffer: BufferId, range: &Range<u64>| {
            let host =
                self.operands.host(buffer).filter(|host| host.is_dense() && !range.is_empty())?;
            let start = host.address().addr() as u64;
            Some(start + range.start..start + range.end)
        };
        for (buffer, footprint) in self.plan.footprints.iter() {
            let Some(written) = addresses(buffer, &footprint.written) else { continue };
            for (other, theirs) in self.plan.footprints.iter().filter(|other| other.0 != buffer) {
                let touched = addresses(other, &theirs.touched());
                if touched.is_some_and(|to| to.start < written.end && written.start < to.end) {
                    let [a, b] = [buffer, other].map(|id| &self.nest().symbols.buffers[id].name);
                    return Err(Stop::Fallback(format!("`{a}` and `{b}` overlap in memory")));
                }
            }
        }
        Ok(())
    }

    /// Counts a call in the profile.
    pub fn note_call(&self) {
        if matches!(self.settings.profile, Profile::Off) {
            return;
        }
        let estimator = &self.prepared.estimator;
        let estimate = estimator.given(&self.values);
        let (bytes, guessed) =
            (self.plan.work.bytes as f64, estimate.guessed || estimator.branches);
        profile::call(self.at(), Some(Traffic { bytes, flops: estimate.flops, guessed }));
    }

    fn explain(&self, outcome: &Outcome) {
        let Some(Ran { device, candidate, grids, .. }) = &outcome.ran else { return };
        let Some(built) = candidate.built() else { return };
        self.prepared.explained.ran(&explain::Run {
            at: self.at(),
            nest: self.nest(),
            proof: self.proof(),
            work: self.plan.work,
            device,
            schedule: &candidate.description,
            built,
            grids,
            parts: outcome.parts,
            moved: &outcome.moved,
            is_resident: &|buffer| self.operands.is_resident(buffer),
        });
    }
}
