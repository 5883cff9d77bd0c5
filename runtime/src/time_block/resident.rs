//! Runs a batch whose arrays fit the device, in fused kernels.

use super::batch::{Attempt, Batch, buffer};
use super::kernels::{self, Kernel};
use crate::backend::{Buffer, Lane, Length, Queue};
use crate::job::{Halt, Stop, count_kernels};
use crate::memory::{self, ALIGNMENT, Block, Lease};
use offload_compiler::Table;
use offload_compiler::blocking::{self, ArrayId, Fusion, Pass, Sequence, Side};
use std::ops::Range;

pub fn run(batch: &Batch, sequence: &Sequence) -> Result<Attempt, Stop> {
    let Batch { device, depth, at, ref operands, ref footprints, .. } = *batch;
    let aligned = |array| operands.alignment(buffer(array), device) >= 16;
    let mut passes = blocking::passes(sequence, depth, &device.target, &aligned).peekable();
    // No later pass has more stages to choose from than the first.
    if !matches!(passes.peek(), Some(Pass::Fused(_))) {
        return Ok(Attempt::Declined);
    }
    let queue = device.queue(Lane::Compute)?;
    let Ok(lease) = operands.lease(device, queue, footprints) else { return Ok(Attempt::Declined) };
    let spares = batch.array_ids().map(|_| None).collect();
    let mut run = Run { batch, queue, lease: &lease, spares };
    for pass in passes {
        let stages = match &pass {
            Pass::Single(stage) => *stage..stage + 1,
            Pass::Fused(fusion) => match kernels::of(fusion, device, at) {
                Some(kernel) if run.fused(fusion, &kernel)? => continue,
                _ => fusion.stages(),
            },
        };
        for stage in stages {
            // SAFETY: the lease holds every stage's footprints, and a spare is laid out alike.
            unsafe { batch.launch(stage, None, queue, &|array| run.memory(array, false)) }?;
        }
    }
    run.finish()?;
    lease.commit()?;
    Ok(Attempt::Ran)
}

struct Run<'a, 'b> {
    batch: &'a Batch<'a>,
    queue: &'static Queue,
    lease: &'a Lease<'b>,
    spares: Table<ArrayId, Option<Spare>>,
}

/// A second place for an array that a pass cannot write in place.
struct Spare {
    block: Block,
    origin: i64,
    /// The array is here now, and not in the lease.
    is_current: bool,
}

impl Run<'_, '_> {
    /// Where an array is now, or else its `other` place.
    fn memory(&self, array: ArrayId, other: bool) -> Option<(&Buffer, i64)> {
        match &self.spares[array] {
            Some(spare) if spare.is_current != other => Some((spare.block.buffer(), spare.origin)),
            _ => self.lease.binding(buffer(array)),
        }
    }

    /// Whether it has queued the pass. If not, nothing has changed.
    fn fused(&mut self, fusion: &Fusion, kernel: &Kernel) -> Result<bool, Stop> {
        let moves = fusion.moves();
        for &array in &moves {
            if self.spares[array].is_none() && !self.add_spare(array)? {
                return Ok(false);
            }
        }
        let plan = fusion.plan(&kernel.fused);
        let bindings = |parameter| {
            let (array, side) = fusion.array(parameter);
            self.memory(array, side == Side::After && moves.contains(&array))
        };
        // SAFETY: the kernel stays within the stages' footprints, which both places hold.
        match unsafe { kernel.built.enqueue((&plan, Length::Long), self.queue, &bindings) } {
            Ok(_) => kernel.built.save(),
            // The driver may find that a group of this kernel needs too many registers.
            Err(Halt { midway: false, .. }) => return Ok(false),
            Err(halt) => return Err(halt.into()),
        }
        self.queue.flush()?;
        count_kernels(plan.launches.len() as u64);
        for &array in &moves {
            self.spares[array].iter_mut().for_each(|spare| spare.is_current = !spare.is_current);
        }
        let stages = fusion.stages().len();
        self.batch.explain(|| format!("{stages} loops run in each pass, {}", fusion.describe()));
        Ok(true)
    }

    /// Whether there was room for it.
    fn add_spare(&mut self, array: ArrayId) -> Result<bool, Stop> {
        let Batch { device, footprints, .. } = self.batch;
        let bytes = |array| footprints[buffer(array)].touched().count();
        let spared =
            self.spares.ids().filter(|&other| other == array || self.spares[other].is_some());
        let needed: usize = self.batch.array_ids().chain(spared).map(bytes).sum();
        let (_, limit) = memory::limits(device);
        let Some((_, leased)) = self.memory(array, false).filter(|_| needed < limit - limit / 16)
        else {
            return Ok(false);
        };
        let touched = footprints[buffer(array)].touched();
        let origin = touched.start as i64 - (touched.start as i64 - leased) % ALIGNMENT as i64;
        let Ok(block) =
            memory::allocate(device, self.queue, (touched.end as i64 - origin) as usize)
        else {
            return Ok(false);
        };
        self.spares[array] = Some(Spare { block, origin, is_current: false });
        self.mirror(array, &touched)?;
        Ok(true)
    }

    /// Copies some bytes of an array from where it is to its other place.
    fn mirror(&self, array: ArrayId, bytes: &Range<u64>) -> Result<(), Stop> {
        let [from, to] = [false, true].map(|other| {
            let (buffer, origin) =
                self.memory(array, other).expect("an array with a spare is leased");
            (buffer, (bytes.start as i64 - origin) as usize)
        });
        Ok(self.queue.copy(from, to, (bytes.end - bytes.start) as usize)?)
    }

    /// Brings every array back into the lease.
    fn finish(self) -> Result<(), Stop> {
        for (array, spare) in self.spares.iter() {
            let Some(spare) = spare else { continue };
            if spare.is_current {
                self.mirror(array, &self.batch.footprints[buffer(array)].written)?;
            }
            spare.block.after_write(self.queue);
        }
        Ok(())
    }
}
