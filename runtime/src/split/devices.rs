//! Splits a loop between devices.
//!
//! The cuts depend only on the loop's bounds and the devices, so each step of a solver finds its
//! part where the last one left it, and only the halos move.

use super::part::{Part, Parts};
use crate::backend::{Kind, Lane};
use crate::device::Device;
use crate::job::{Job, Outcome, Stop};
use crate::memory::crew;
use offload_compiler::slab::{self, Axis, Cutting, Subject};

/// `None` if what the parts write cannot be separated, or if they do not fit.
pub(super) fn run(
    job: &Job,
    subject: Subject,
    devices: &[&'static Device],
) -> Result<Option<Outcome>, Stop> {
    if slab::may_never_end(subject.nest, subject.proof) {
        return Ok(None);
    }
    let mut job = job.clone();
    job.operands.divide();
    let shares: Vec<_> = devices.iter().map(|device| share(device)).collect();
    let root = slab::root(subject);
    let cut = |axes: Vec<Axis>| separate(&job, &Cutting::new(subject, axes), devices);
    let inner = || {
        let mut inner = slab::axes(subject).into_iter().skip(1);
        inner.find_map(|axis| cut(vec![root.clone(), axis.in_proportion(&shares)]))
    };
    let parts = cut(vec![root.in_proportion(&shares)]).or_else(inner);
    parts.map(|parts| run_parts(&job, &parts, devices)).transpose()
}

/// A guess at a device's speed. A GPU's compute unit does the work of several cores.
fn share(device: &Device) -> u64 {
    let width = if device.properties().kind == Kind::Cpu { 1 } else { 4 };
    u64::from(device.target.compute_units.max(1)) * width
}

/// One part for each device, if no two write into the same range.
fn separate(job: &Job, cutting: &Cutting, devices: &[&'static Device]) -> Option<Vec<Part>> {
    let all = Parts::new(job.clone(), cutting);
    if all.count() != devices.len() {
        return None;
    }
    let mut parts = Vec::<Part>::new();
    for number in 0..all.count() {
        let part = all.get(number).ok()?;
        if parts.iter().any(|other| other.claim.meets(&part.claim)) {
            return None;
        }
        parts.push(part);
    }
    parts.iter().zip(devices).all(|(part, device)| part.try_on(device).is_ok()).then_some(parts)
}

fn run_parts(job: &Job, parts: &[Part], devices: &[&'static Device]) -> Result<Outcome, Stop> {
    // All halos move before any kernel is queued, or they would wait for it.
    let mut leases = Vec::new();
    for (Part { job, .. }, &device) in parts.iter().zip(devices) {
        let queue = device.queue(Lane::Compute)?;
        leases.push((queue, job.operands.lease(device, queue, &job.plan.footprints)?));
    }
    let start = |number: usize| {
        let (job, (queue, lease)) = (&parts[number].job, &leases[number]);
        let _context = job.enter();
        let outcome = super::run_leased(job, devices[number], queue, lease)?;
        queue.flush().map_err(|error| Stop::from(error).midway())?;
        Ok::<_, Stop>(outcome)
    };
    // A part that reports something is waited for, and the others must not wait with it.
    let symbols = &job.nest().symbols;
    let quiet = job.proof().checks().is_empty()
        && symbols.reductions.is_empty()
        && symbols.messages.is_empty();
    let results =
        if quiet { (0..parts.len()).map(start).collect() } else { crew::run(parts.len(), start) };
    let ran = results.iter().any(|result| !matches!(result, Err(Stop::Fallback(_))));
    let outcomes = results.into_iter().collect::<Result<Vec<_>, _>>();
    let outcomes = outcomes.map_err(|stop| if ran { stop.midway() } else { stop })?;
    let mut all = Outcome::new(job.nest());
    for (mut outcome, (_, lease)) in outcomes.into_iter().zip(leases) {
        outcome.moved = lease.commit().map_err(|error| Stop::from(error).midway())?;
        all = job.merge(all, outcome);
    }
    Ok(all)
}
