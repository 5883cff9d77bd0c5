//! Records that run together: their arrays, and the way that suits them.

use super::record::Record;
use super::{Notice, is_first, resident, streamed};
use crate::backend::{Buffer, Queue};
use crate::device::Device;
use crate::job::{Plan, Stop, count_kernels};
use crate::memory::{Footprint, Operands};
use crate::report::{self, Location};
use crate::settings;
use offload_compiler::Table;
use offload_compiler::analysis::Window;
use offload_compiler::blocking::{ArrayId, Obstacle, Sequence, Stage};
use offload_compiler::ir::BufferId;
use std::ops::Range;
use std::sync::Arc;

pub struct Batch<'a> {
    pub records: &'a [Record],
    pub device: &'static Device,
    /// The most stages in a pass, if the user has said.
    pub depth: Option<usize>,
    /// The `time_block` loop.
    pub at: Location,
    /// These two are by [`buffer`]. Whatever is touched counts as read.
    pub operands: Operands,
    pub footprints: Table<BufferId, Footprint>,
    /// For each record, the array of each of its buffers.
    arrays: Vec<Table<BufferId, Option<ArrayId>>>,
    /// The addresses and the name of each array.
    identities: Table<ArrayId, (Range<usize>, &'a str)>,
}

/// Whether the records have run. If not, nothing has changed.
pub enum Attempt {
    Ran,
    Declined,
    /// Their reach is not fixed.
    Blocked(Obstacle),
}

/// The number of an array among a batch's operands.
pub fn buffer(array: ArrayId) -> BufferId {
    BufferId(array.0)
}

impl<'a> Batch<'a> {
    /// There is at least one record.
    pub fn new(records: &'a [Record], depth: Option<usize>, at: Location) -> Batch<'a> {
        let mut identities = Table::<ArrayId, (Range<usize>, &str)>::default();
        let (mut parts, mut footprints, mut arrays) = (Vec::new(), Table::default(), Vec::new());
        for Record { job, .. } in records {
            arrays.push(job.plan.footprints.ids().map(|_| None).collect::<Table<_, _>>());
        }
        for (record, arrays) in records.iter().zip(&mut arrays) {
            for (own, addresses) in record.arrays() {
                let known = identities.ids().find(|&array| identities[array].0 == addresses);
                let array = known.unwrap_or_else(|| {
                    parts.push((&record.job.operands, own));
                    footprints.push(Footprint::default());
                    identities.push((addresses, &record.job.nest().symbols.buffers[own].name))
                });
                arrays[own] = Some(array);
                let all: &mut Footprint = &mut footprints[buffer(array)];
                all.absorb(&record.job.plan.footprints[own]);
                all.read = all.touched();
            }
        }
        let (device, operands) = (records[0].device, Operands::gather(parts));
        Batch { records, device, depth, at, operands, footprints, arrays, identities }
    }

    pub fn array_ids(&self) -> impl Iterator<Item = ArrayId> {
        self.identities.ids()
    }

    /// Runs the records in passes.
    pub fn run(&self) -> Result<Attempt, Stop> {
        let stage = |(record, arrays): (&'a Record, _)| {
            let (job, sweep) = (&record.job, record.sweep.as_ref().map_err(Obstacle::clone)?);
            Ok(Stage { nest: job.nest(), values: job.values(), proof: job.proof(), sweep, arrays })
        };
        let stages =
            self.records.iter().zip(&self.arrays).map(stage).collect::<Result<Vec<_>, _>>();
        let sequence = stages.as_ref().map_err(Obstacle::clone).and_then(|stages| {
            self.refuse_overlap().and_then(|()| Sequence::new(stages, self.identities.len()))
        });
        let _turns = self.operands.take_turns();
        match sequence {
            Ok(sequence) if self.operands.fit(self.device, &self.footprints).is_ok() => {
                resident::run(self, &sequence)
            }
            Ok(sequence) => streamed::run(self, &sequence),
            Err(obstacle) => Ok(Attempt::Blocked(obstacle)),
        }
    }

    /// Two parts of one array have different rows, so no distance between them is known.
    fn refuse_overlap(&self) -> Result<(), Obstacle> {
        for (array, (addresses, name)) in self.identities.iter() {
            let mut others =
                self.identities.iter().filter(|other| other.0 != array).map(|other| &other.1.0);
            if !self.footprints[buffer(array)].written.is_empty()
                && others.any(|other| other.start < addresses.end && addresses.start < other.end)
            {
                return Err(Obstacle::Reach(name.to_string()));
            }
        }
        Ok(())
    }

    /// Proves a window of a stage, and builds its kernels.
    pub fn prepare(&self, stage: usize, window: Window) -> Result<Arc<Plan>, Stop> {
        let job = &self.records[stage].job;
        let _row = job.enter();
        let plan = job.prove(window)?;
        job.build(&plan, self.device)?;
        Ok(plan)
    }

    /// Queues one stage, or a window of it, with its ordinary kernels.
    ///
    /// # Safety
    /// `memory` must give a buffer and its origin for each array, which hold what that part touches
    /// and are as well aligned as the array's operand says.
    pub unsafe fn launch<'m>(
        &'m self,
        stage: usize,
        window: Option<&Plan>,
        queue: &'static Queue,
        memory: &'m dyn Fn(ArrayId) -> Option<(&'m Buffer, i64)>,
    ) -> Result<(), Stop> {
        let job = &self.records[stage].job;
        let _row = job.enter();
        let bindings = move |buffer: BufferId| memory((*self.arrays[stage].get(buffer)?)?);
        // SAFETY: the caller's memory holds the footprints of this stage or window.
        unsafe { job.run_bound(window.unwrap_or(&job.plan), self.device, queue, &bindings) }?;
        count_kernels(1);
        Ok(())
    }

    pub fn explain(&self, how: impl FnOnce() -> String) {
        if settings::current().explain && is_first(self.at, Notice::Explanation) {
            report::emit(&format!("offload: {}: time_block: {}", self.at, how()));
        }
    }
}
