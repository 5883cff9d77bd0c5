//! Remembers the data with which a plan's checks have held, so that the host need not wait to hear
//! it again. An index array is thus checked once for as long as it does not change.

use super::{Job, guard};
use crate::memory::Edition;
use offload_compiler::analysis::Deciders;
use offload_compiler::scalar::Constant;
use smallvec::SmallVec;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A plan remembers this many sets of data, such as the matrices of one size that share a loop.
const MOST: usize = 16;

#[derive(Default)]
pub(crate) struct Passed {
    deciders: OnceLock<Option<Deciders>>,
    /// The oldest comes first.
    known: Mutex<Vec<Data>>,
}

/// All that decides a launch's checks, besides its plan.
#[derive(PartialEq)]
pub(crate) struct Data(SmallVec<[(Edition, usize); 2]>, SmallVec<[Option<Constant>; 4]>);

impl Passed {
    /// That of a job whose buffers are leased, if it can be named.
    pub fn data(job: &Job) -> Option<Data> {
        let find = || guard::contained(|| Ok(Deciders::of(job.nest(), job.proof()))).ok()?;
        let Deciders { buffers, vars } = job.plan.passed.deciders.get_or_init(find).as_ref()?;
        let read = buffers.iter().filter(|&&buffer| !job.plan.footprints[buffer].read.is_empty());
        let contents = read.map(|&buffer| job.operands.contents(buffer)).collect::<Option<_>>()?;
        Some(Data(contents, vars.iter().map(|&var| job.values[var]).collect()))
    }

    fn known(&self) -> MutexGuard<'_, Vec<Data>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has(&self, data: &Data) -> bool {
        self.known().contains(data)
    }

    pub fn add(&self, data: Data) {
        let mut known = self.known();
        if known.len() == MOST {
            known.remove(0);
        }
        known.push(data);
    }
}
