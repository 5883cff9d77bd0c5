//! Passes slabs through devices.
//!
//! Each of several threads uploads a slab, runs it and downloads it, on a queue of its own. So one
//! slab's copies overlap another's kernel, and no thread has to plan that.

use super::claims::Claims;
use super::part::{Part, Parts};
use crate::backend::Lane;
use crate::device::Device;
use crate::job::{Job, Outcome, Stop};
use crate::memory::crew::{self, Tickets};
use crate::memory::{self, Attached, Footprint, Moved};
use offload_compiler::ir::BufferId;
use offload_compiler::slab::{self, Room, Streaming, Subject};
use std::sync::atomic::{AtomicBool, Ordering};

/// One slab going up, one running, one coming down, and one to make up for uneven stages.
const AT_ONCE: usize = 4;

/// Below this many bytes, a slab costs more to start than its overlap gains.
const SMALL_SLAB: usize = 1 << 20;

/// Room for a fault record and the partial results of several reductions, however small the memory.
const LEAST_SPARE: usize = 4 << 10;

/// Runs a loop that does not fit on the first device.
pub(super) fn through(
    job: &Job,
    subject: Subject,
    devices: &[&'static Device],
    shortage: memory::Error,
) -> Result<Outcome, Stop> {
    let able = |device: &&'static Device| job.build(&job.plan, device).is_ok();
    let others = devices[1..].iter().copied().filter(able);
    let devices: Vec<_> = std::iter::once(devices[0]).chain(others).collect();
    let room = devices.iter().map(|device| room(job, device)).reduce(|a, b| Room {
        total: a.total.min(b.total),
        largest: a.largest.min(b.largest),
        at_once: a.at_once.min(b.at_once),
    });
    let streaming = slab::stream(subject, room.expect("there is a device"))
        .map_err(|why| Stop::Fallback(format!("{shortage}, and {why}")))?;
    let (footprints, mut job) = (&job.plan.footprints, job.clone());
    for (buffer, footprint) in footprints.iter() {
        if !streaming.kept.contains(&buffer) && !footprint.touched().is_empty() {
            // A rectangle may reach beyond the footprint.
            let all = 0..subject.sizes[buffer];
            let written = if footprint.written.is_empty() { 0..0 } else { all.clone() };
            let widened = Footprint { read: all, written, overwritten: false };
            let footprint = if streaming.cutting.packs(buffer) { &widened } else { footprint };
            memory::or_panic(job.operands.detach(buffer, footprint));
        }
    }
    job.operands.divide();
    run(job, &streaming, &devices)
}

/// Whether [`through`] will not leave the loop to the host. It changes nothing, so it cannot try
/// slabs that are packed, and says no for those.
pub(super) fn is_certain(job: &Job, subject: Subject, device: &'static Device) -> bool {
    slab::stream(subject, room(job, device)).is_ok_and(|Streaming { cutting, .. }| {
        let parts = Parts::new(job.clone(), &cutting);
        let runs = |number| parts.get(number).and_then(|part| part.try_on(device)).is_ok();
        cutting.recipe().is_none() && (0..parts.count()).all(runs)
    })
}

fn room(job: &Job, device: &Device) -> Room {
    if job.operands.are_in_place(device) {
        return Room { total: u64::MAX, largest: device.properties().buffer_bytes, at_once: 1 };
    }
    let (largest, all) = memory::limits(device);
    // The rest is for partial results, for alignment, and for slabs larger than those sampled.
    let less = |bytes: usize| (bytes - (bytes / 16).max(LEAST_SPARE.min(bytes / 4))) as u64;
    let at_once = (all / SMALL_SLAB).clamp(1, AT_ONCE);
    Room { total: less(all), largest: less(largest), at_once }
}

/// Runs every slab. Buffers that are not kept must be plain host memory, or only be read.
pub(super) fn run(
    mut job: Job,
    Streaming { cutting, kept, at_once }: &Streaming,
    devices: &[&'static Device],
) -> Result<Outcome, Stop> {
    let attached: Vec<_> = kept.iter().filter_map(|&buffer| job.operands.attach(buffer)).collect();
    let parts = Parts::new(job.clone(), cutting);
    let alone = parts.count() == 1
        || slab::may_never_end(job.nest(), job.proof())
        || kept.iter().any(|&buffer| !job.plan.footprints[buffer].written.is_empty())
        || parts.get(0)?.claim.meets(&parts.get(1)?.claim);
    let (devices, workers) =
        if alone { (&devices[..1], 1) } else { (devices, at_once * devices.len()) };

    // Once a slab has come back, it is too late for the plain loop.
    each(&job, workers, parts.count(), |_, number| {
        let part = parts.get(number)?;
        devices.iter().try_for_each(|device| part.try_on(device)).map(|()| None)
    })?;
    let mut moved = Moved::default();
    for device in devices {
        moved.merge(&upload(&job, kept, device)?);
    }

    let (claims, changed) = (Claims::default(), AtomicBool::new(false));
    let result = each(&job, workers, parts.count(), |worker, number| {
        let (Part { job, claim }, device) = (parts.get(number)?, devices[worker % devices.len()]);
        let _held = claims.hold(number, claim);
        let queue = device.queue(Lane::Compute)?;
        let lease = job.operands.lease(device, queue, &job.plan.footprints)?;
        let mut outcome = super::run_leased(&job, device, queue, &lease)?;
        changed.store(true, Ordering::Relaxed);
        outcome.moved = lease.commit()?;
        Ok(Some(outcome))
    });
    let result = result.and_then(|mut outcome| {
        attached.into_iter().try_for_each(Attached::copy_back)?;
        outcome.moved.merge(&moved);
        Ok(outcome)
    });
    result.map_err(|stop| if changed.into_inner() { stop.midway() } else { stop })
}

/// Brings the kept buffers to a device once, before the slabs ask for them all at the same time.
fn upload(job: &Job, kept: &[BufferId], device: &'static Device) -> Result<Moved, Stop> {
    let read = |(buffer, footprint): (BufferId, &Footprint)| {
        let read = if kept.contains(&buffer) { footprint.touched() } else { 0..0 };
        Footprint { read, ..Footprint::default() }
    };
    let footprints = job.plan.footprints.iter().map(read).collect();
    Ok(job.operands.lease(device, device.queue(Lane::Compute)?, &footprints)?.commit()?)
}

/// Has some threads call `work` with their own number and that of each slab, until a slab faults
/// or fails. Slabs start in order, so all before that one have run.
fn each(
    job: &Job,
    workers: usize,
    count: usize,
    work: impl Fn(usize, usize) -> Result<Option<Outcome>, Stop> + Sync,
) -> Result<Outcome, Stop> {
    let tickets = Tickets::new(count);
    let worker = |worker| {
        let _context = job.enter();
        let mut outcomes = Vec::new();
        while let Some(number) = tickets.draw() {
            let outcome = work(worker, number).inspect_err(|_| tickets.cancel())?;
            if outcome.as_ref().is_some_and(Outcome::faulted) {
                tickets.cancel();
            }
            outcomes.extend(outcome.map(|outcome| (number, outcome)));
        }
        Ok::<_, Stop>(outcomes)
    };
    let mut results = crew::run(workers.min(count), worker);
    // A failure that has spoilt something must not be hidden by one that has not.
    results.sort_by_key(|result| !matches!(result, Err(Stop::Spoilt(_))));
    let outcomes = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
    outcomes.sort_unstable_by_key(|(number, _)| *number);
    let merge = |earlier, (_, later)| job.merge(earlier, later);
    Ok(outcomes.into_iter().fold(Outcome::new(job.nest()), merge))
}
