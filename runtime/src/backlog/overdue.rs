//! Runs jobs that were put off, whose plain loops are past.

use crate::device::Device;
use crate::job::{HostMemory, Job, Outcome, Stop};
use crate::memory::Access;
use crate::report::{explain, profile};
use crate::split;
use offload_compiler::interpret;
use std::sync::atomic::Ordering::Relaxed;

/// Runs a fused job. The reports give all its cost to the first of its `members`.
pub(super) fn fused(job: &Job, members: &[&Job], device: &'static Device) -> Result<Outcome, Stop> {
    let outcome = split::run(job, &[device])?;
    job.note_call();
    for member in &members[1..] {
        profile::call(member.at(), Some(profile::Traffic::default()));
        if job.settings.explain && member.prepared.explained.is_first_fusion() {
            explain::fused(member.at(), job.at());
        }
    }
    Ok(outcome)
}

/// Runs a job that was put off. If the device turns it down after all, the interpreter stands in
/// for the plain loop. That is slow, so the loop is never put off again.
pub(super) fn alone(job: &Job, device: &'static Device) -> Result<(), Stop> {
    let why = match split::run(job, &[device]) {
        Err(Stop::Fallback(why)) if !job.settings.strict => why,
        result => return result.map(|_| job.note_call()),
    };
    job.prepared.has_let_down.store(true, Relaxed);
    job.prepared.site.fallback(&why);
    profile::call(job.at(), None);
    for (buffer, footprint) in job.plan.footprints.iter() {
        let prepare = |range, access| job.operands.prepare(buffer, range, access);
        let prepared =
            prepare(&footprint.read, Access::Read).and(prepare(&footprint.written, Access::Write));
        prepared.map_err(|error| Stop::from(error).midway())?;
    }
    let ran = interpret::root(job.nest(), &job.values, &mut HostMemory::new(&job.operands));
    assert!(ran.is_ok(), "its checks are proved");
    Ok(())
}
