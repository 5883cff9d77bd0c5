//! Runs a loop in slabs: on several devices, through memory that is too small for it, or to overlap
//! its copies with its kernels.

mod claims;
mod devices;
mod part;
mod pipeline;
mod stream;

use crate::device::Device;
use crate::launch::{Job, Outcome, Stop};
use offload_compiler::analysis::Sizes;
use offload_compiler::slab::Subject;

/// Runs the loop in slabs if it must or should be. `None` says that nothing ran, and that it fits
/// on the first device in one piece.
#[inline]
pub(crate) fn run(job: &Job, devices: &[&'static Device]) -> Result<Option<Outcome>, Stop> {
    let fit = job.operands.fit(devices[0], &job.plan.footprints);
    if devices.len() == 1 && fit.is_ok() && !pipeline::may_pay(job, devices[0]) {
        return Ok(None);
    }
    let buffers = job.nest().symbols.buffers.ids();
    let sizes: Sizes = buffers.map(|buffer| job.operands.bytes(buffer) as u64).collect();
    let (nest, values, window) = (job.nest(), job.values(), job.plan.window);
    let subject = Subject { nest, values, sizes: &sizes, window, proof: job.proof() };
    job.operands.mind_round_trips();
    if devices.len() > 1
        && let Some(outcome) = devices::run(job, subject, devices)?
    {
        return Ok(Some(outcome));
    }
    match fit {
        Ok(()) => pipeline::run(job, subject, devices[0]),
        Err(shortage) => stream::through(job, subject, devices, shortage).map(Some),
    }
}
