//! What tests may learn of the launches of their own thread.

use super::Outcome;
use super::candidates::Candidate;
use crate::backend::Grid;
use crate::device::Device;
use offload_compiler::schedule::Feature;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// How a loop, or one part of it, ran.
pub(crate) struct Ran {
    pub device: &'static Device,
    pub candidate: Arc<Candidate>,
    /// All that there were to choose from.
    pub candidates: Candidates,
    pub grids: Grids,
}

type Candidates = Arc<[Arc<Candidate>]>;

/// Each launch, and which of the program's kernels it ran.
pub(crate) type Grids = SmallVec<[(usize, Grid); 2]>;

/// The schedule of a launch.
#[derive(Clone, Debug)]
pub struct LastSchedule {
    /// The features of each schedule that there was to choose from.
    pub candidates: Vec<Vec<Feature>>,
    /// Its description.
    pub lines: Vec<String>,
    pub source: String,
}

thread_local! {
    static KERNELS: Cell<u64> = const { Cell::new(0) };
    static LAST: RefCell<Option<(Arc<Candidate>, Candidates)>> = const { RefCell::new(None) };
    static GIVEN_UP: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn count_given_up() {
    GIVEN_UP.set(GIVEN_UP.get() + 1);
}

/// How often this thread has left a loop to the host without a warning, on account of its data.
pub fn launches_given_up() -> u64 {
    GIVEN_UP.get()
}

pub(crate) fn count_kernels(kernels: u64) {
    KERNELS.set(KERNELS.get() + kernels);
}

pub(crate) fn note(outcome: &Outcome) {
    count_kernels(outcome.kernels);
    if let Some(Ran { candidate, candidates, .. }) = &outcome.ran {
        // A loop may run while its thread's locals are being dropped.
        let _ = LAST.try_with(|last| last.replace(Some((candidate.clone(), candidates.clone()))));
    }
}

/// How many kernels the loops of this thread have launched.
pub fn kernels_launched() -> u64 {
    KERNELS.get()
}

/// The schedule of the last loop that this thread ran on a device.
pub fn last_schedule() -> Option<LastSchedule> {
    let (candidate, candidates) = LAST.with_borrow(Clone::clone)?;
    let source = candidate.built()?.text.source.clone();
    let candidates = candidates.iter().map(|each| each.schedule.features()).collect();
    Some(LastSchedule { candidates, lines: candidate.description.clone(), source })
}
