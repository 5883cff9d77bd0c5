//! One slab, ready to run.

use crate::device::Device;
use crate::job::{Job, Stop};
use offload_compiler::ir::BufferId;
use offload_compiler::slab::{Cutting, Recipe, Rectangle};

pub(super) struct Part {
    /// Its plan is that of the slab.
    pub job: Job,
    /// The host memory that it may write back.
    pub claim: Claim,
}

#[derive(Clone)]
pub(super) struct Claim(Vec<(BufferId, Rectangle)>);

impl Claim {
    pub fn meets(&self, other: &Claim) -> bool {
        let meets = |(buffer, ours): &(BufferId, Rectangle)| {
            other.0.iter().any(|(same, theirs)| same == buffer && ours.meets(theirs))
        };
        self.0.iter().any(meets)
    }
}

/// Makes the parts of one cutting.
pub(super) struct Parts<'a> {
    job: Job,
    cutting: &'a Cutting<'a>,
    recipe: Option<(Vec<u64>, Recipe)>,
}

impl<'a> Parts<'a> {
    pub fn new(job: Job, cutting: &'a Cutting<'a>) -> Parts<'a> {
        Parts { job, cutting, recipe: cutting.recipe().map(|recipe| (recipe.key(), recipe)) }
    }

    pub fn count(&self) -> usize {
        self.cutting.count()
    }

    pub fn get(&self, number: usize) -> Result<Part, Stop> {
        let slab =
            self.cutting.slab(number).map_err(|conflict| Stop::Fallback(conflict.message))?;
        let job = match &self.recipe {
            None => {
                let mut job = self.job.clone();
                job.plan = job.prove(slab.window)?;
                job
            }
            Some((key, recipe)) => {
                let mut operands = self.job.operands.clone();
                slab.rectangles.iter().for_each(|&(buffer, rows)| operands.pack(buffer, rows));
                let rewrite = || recipe.apply(self.job.nest());
                self.job.derive(key, rewrite, slab.values, operands, Some(slab.window))?
            }
        };
        let written = job.plan.footprints.iter().filter(|(_, each)| !each.written.is_empty());
        let claim = written.map(|(buffer, footprint)| {
            let packed = slab.rectangles.iter().find(|packed| packed.0 == buffer);
            packed.copied().unwrap_or_else(|| (buffer, Rectangle::row(&footprint.written)))
        });
        Ok(Part { claim: Claim(claim.collect()), job })
    }
}

impl Part {
    /// Finds out, before anything has changed, whether it can run on `device`.
    pub fn try_on(&self, device: &'static Device) -> Result<(), Stop> {
        let Job { operands, plan, .. } = &self.job;
        let scratch = self.job.scratch_bytes(plan, device)?;
        Ok(operands.fit_beside(device, &plan.footprints, scratch)?)
    }
}
