//! The schedules that a loop may run with, each built when it is first wanted.

use super::build::Built;
use super::rounding::Rounding;
use super::search::{Search, Turn};
use super::{Job, Plan, Stop, explain, guard};
use crate::cache::{Key, Kind, Store};
use crate::device::Device;
use offload_compiler::ir::{BufferId, Nest};
use offload_compiler::schedule::{self, Placement, Request, Schedule};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// With fewer operations than this, a launch is too short to be worth timing.
const SEARCHED: f64 = (1 << 21) as f64;

/// One schedule on one device.
pub(crate) struct Candidate {
    pub schedule: Schedule,
    pub description: Vec<String>,
    built: OnceLock<Result<Built, Stop>>,
    /// The device would not launch it.
    refused: OnceLock<Stop>,
}

/// The candidates for launches of about one size.
pub(crate) struct Choice {
    pub candidates: Arc<[Arc<Candidate>]>,
    /// The one to use, once that is known.
    settled: OnceLock<usize>,
    search: Option<Mutex<Search>>,
    /// One thread at a time has its launches timed.
    timing: AtomicBool,
}

/// All that a loop has chosen. It grows with the kinds of schedule, and not with the sizes.
#[derive(Default)]
pub(crate) struct Catalogue(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    candidates: HashMap<(usize, Schedule), Arc<Candidate>>,
    /// By the device, the schedules, and the magnitude of the work if it is worth a search.
    choices: HashMap<(usize, Vec<Schedule>, Option<u32>), Arc<Choice>>,
}

/// The choices of one plan.
#[derive(Default)]
pub(crate) struct Choices(Mutex<Vec<(Circumstances, Chosen)>>);

type Chosen = Result<Arc<Choice>, Stop>;

#[derive(PartialEq)]
struct Circumstances {
    device: usize,
    placements: SmallVec<[Placement; 8]>,
    forced: Option<usize>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Candidate {
    pub fn built(&self) -> Option<&Built> {
        self.built.get()?.as_ref().ok()
    }

    pub fn build(&self, job: &Job, device: &'static Device) -> Result<&Built, Stop> {
        if let Some(stop) = self.refused.get() {
            return Err(stop.clone());
        }
        let build = || {
            let compile = || Ok(schedule::compile(job.nest(), &self.schedule, &device.target)?);
            Built::new(guard::with_room(compile)?, device, job.at())
        };
        // A failure that a test has injected is not remembered.
        if job.settings.failure.is_some() && self.built.get().is_none() {
            let _ = self.built.set(Ok(build()?));
        }
        self.built.get_or_init(build).as_ref().map_err(Stop::clone)
    }

    pub fn refuse(&self, stop: &Stop) {
        self.refused.get_or_init(|| stop.clone());
    }
}

/// Permission to time one launch for the search.
pub(crate) struct Trial<'a> {
    choice: &'a Choice,
    candidate: usize,
}

impl Choice {
    /// The candidate that is best so far.
    pub fn best(&self) -> usize {
        let searching = || self.search.as_ref().map_or(0, |search| lock(search).best());
        self.settled.get().copied().unwrap_or_else(searching)
    }

    /// The candidate for the next launch, and whether to time it.
    pub fn next(&self, operations: f64) -> (usize, Option<Trial<'_>>) {
        let (None, Some(search)) = (self.settled.get(), &self.search) else {
            return (self.best(), None);
        };
        let mut search = lock(search);
        let built = self.candidates[search.best()].built();
        match search.turn(operations, built.map_or(Duration::ZERO, Built::cost)) {
            Turn::Final(candidate) => (*self.settled.get_or_init(|| candidate), None),
            Turn::Trial(candidate) if !self.timing.swap(true, Ordering::Acquire) => {
                (candidate, Some(Trial { choice: self, candidate }))
            }
            _ => (search.best(), None),
        }
    }
}

impl Trial<'_> {
    /// `None` says that the candidate could not run.
    pub fn report(self, job: &Job, operations: f64, took: Option<Duration>) {
        let Some(search) = &self.choice.search else { return };
        let gain = lock(search).report(self.candidate, operations, took);
        if let Some(gain) = gain.filter(|_| job.settings.explain) {
            explain::improved(job.at(), gain, &self.choice.candidates[self.candidate].description);
        }
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        self.choice.timing.store(false, Ordering::Release);
    }
}

impl Job {
    pub(crate) fn choice(&self, plan: &Plan, device: &'static Device) -> Chosen {
        let placement = |buffer: BufferId| Placement {
            alignment: self.operands.alignment(buffer, device).min(16) as u32,
            small: self.operands.largest_buffer(buffer) as u64 <= Placement::SMALL,
        };
        let placements = self.nest().symbols.buffers.ids().map(placement).collect();
        let wanted =
            Circumstances { device: device.id, placements, forced: self.settings.candidate };
        if let Some((_, choice)) = lock(&plan.choices.0).iter().find(|known| known.0 == wanted) {
            return choice.clone();
        }
        let choice = guard::contained(|| self.choose(plan, device, &wanted));
        let mut known = lock(&plan.choices.0);
        // Slices may come at every alignment, in every combination.
        if known.len() == 64 {
            known.clear();
        }
        known.push((wanted, choice.clone()));
        choice
    }

    fn choose(&self, plan: &Plan, device: &Device, wanted: &Circumstances) -> Chosen {
        let nest = self.nest();
        let schedules = schedule::choose(&Request {
            nest,
            proof: &plan.proof,
            values: &self.values,
            window: plan.window,
            target: &device.target,
            placements: &wanted.placements.iter().copied().collect(),
            exhaustive: wanted.forced.is_some(),
        })?;
        let mut entries = lock(&self.prepared.catalogue.0);
        if let Some(number) = wanted.forced {
            let choice = entries.choice(nest, device, &schedules, None);
            choice.settled.get_or_init(|| number % schedules.len());
            return Ok(Arc::new(choice));
        }
        // A float reduction gives the same bits on every run, so time must not pick its order.
        let same_bits = self.prepared.rounding != Rounding::ByOrder
            || schedules.iter().all(|other| other.rounds_like(&schedules[0]));
        let searched = schedules.len() > 1 && plan.work.operations >= SEARCHED && same_bits;
        let key = (device.id, schedules, searched.then(|| plan.work.operations.log2() as u32));
        if let Some(choice) = entries.choices.get(&key) {
            return Ok(choice.clone());
        }
        let search = key.2.map(|magnitude| {
            let parts = [nest.to_string(), format!("{:?} {magnitude}", key.1)];
            let name = Key::new(Kind::Choice, device.properties(), &[&parts[0], &parts[1]]);
            Search::new(key.1.len(), Store::open(&self.settings).map(|store| (store, name)))
        });
        let choice = Arc::new(entries.choice(nest, device, &key.1, search));
        entries.choices.insert(key, choice.clone());
        Ok(choice)
    }
}

impl Entries {
    fn choice(
        &mut self,
        nest: &Nest,
        device: &Device,
        schedules: &[Schedule],
        search: Option<Search>,
    ) -> Choice {
        let candidate = |schedule: &Schedule| {
            let new = || {
                let (built, refused) = Default::default();
                let (schedule, description) = (schedule.clone(), schedule.describe(nest));
                Arc::new(Candidate { schedule, description, built, refused })
            };
            self.candidates.entry((device.id, schedule.clone())).or_insert_with(new).clone()
        };
        Choice {
            candidates: schedules.iter().map(candidate).collect(),
            settled: OnceLock::new(),
            search: search.map(Mutex::new),
            timing: AtomicBool::new(false),
        }
    }
}
