//! Cuts a long launch on a GPU whose system resets it when a kernel runs for about two seconds.
//!
//! The cuts follow from the sizes alone, so that a reduction has the same bits on every call.

use super::part::Parts;
use crate::backend::Queue;
use crate::device::Device;
use crate::job::{Job, Outcome, Stop};
use crate::memory::{Footprint, Lease};
use offload_compiler::slab::{self, Cutting};

/// A loop whose length depends on the data may run this much longer than its estimate says.
const DOUBT: f64 = 32.0;
/// Each slab needs a proof of its own.
const MOST_SLABS: usize = 1 << 14;

/// The job's length in seconds, or zero if the device has no watchdog. It takes each compute unit
/// to do one operation a cycle, which even `f64` on a small GPU exceeds.
#[inline]
pub(crate) fn watched_seconds(job: &Job, device: &Device) -> f64 {
    let (properties, work) = (device.properties(), job.plan.work);
    if !properties.watchdog {
        return 0.0;
    }
    let megahertz = if properties.megahertz == 0 { 1000 } else { properties.megahertz };
    let speed = f64::from(device.target.compute_units) * f64::from(megahertz) * 1e6;
    work.operations * if work.guessed { DOUBT } else { 1.0 } / speed
}

/// Runs the job on the buffers of its `lease` in launches of about a second, if it takes longer.
#[inline]
pub(super) fn in_slabs_if_watched(
    job: &Job,
    device: &'static Device,
    queue: &'static Queue,
    lease: &Lease,
) -> Result<Option<Outcome>, Stop> {
    match watched_seconds(job, device).ceil() as usize {
        0 | 1 => Ok(None),
        slabs => in_slabs(job, slabs.min(MOST_SLABS), device, queue, lease).map(Some),
    }
}

/// The same, or else in one piece.
pub(super) fn run_leased(
    job: &Job,
    device: &'static Device,
    queue: &'static Queue,
    lease: &Lease,
) -> Result<Outcome, Stop> {
    in_slabs_if_watched(job, device, queue, lease)?
        .map_or_else(|| job.run(&job.plan, device, queue, lease), Ok)
}

fn in_slabs(
    job: &Job,
    mut wanted: usize,
    device: &'static Device,
    queue: &'static Queue,
    lease: &Lease,
) -> Result<Outcome, Stop> {
    let sizes = job.sizes();
    let subject = super::subject(job, &sizes);
    let axes = slab::axes(subject).into_iter().map(|axis| {
        let cut = axis.evenly(wanted);
        wanted = wanted.div_ceil(cut.parts());
        cut
    });
    let cutting = Cutting::new(subject, axes.collect());
    let parts = Parts::new(job.clone(), &cutting);
    let slabs = (0..parts.count()).map(|number| {
        let slab = parts.get(number)?.job;
        let mut footprints = slab.plan.footprints.values().zip(job.plan.footprints.values());
        if !footprints.all(|(part, whole)| holds(whole, part)) {
            return Err(Stop::Fallback("it cannot be cut short for the GPU's watchdog".into()));
        }
        slab.build(&slab.plan, device).map(|()| slab)
    });
    let mut all = Outcome::new(job.nest());
    for (done, slab) in slabs.collect::<Result<Vec<_>, _>>()?.iter().enumerate() {
        // Windows times all that is submitted together as one.
        let outcome = slab.run(&slab.plan, device, queue, lease).and_then(|outcome| {
            queue.flush().map(|()| outcome).map_err(|error| Stop::from(error).midway())
        });
        let outcome = outcome.map_err(|stop| if done > 0 { stop.midway() } else { stop })?;
        all = job.merge(all, outcome);
        if all.faulted() {
            break;
        }
    }
    Ok(all)
}

fn holds(whole: &Footprint, part: &Footprint) -> bool {
    let (whole, part) = (whole.touched(), part.touched());
    part.is_empty() || whole.start <= part.start && part.end <= whole.end
}
