//! Runs a job whole, or in slabs: on several devices, through memory that is too small for it, to overlap
//! its copies with its kernels, or to stay within a watchdog's time.

mod claims;
mod devices;
mod part;
mod pipeline;
mod stream;
mod watchdog;

pub(crate) use watchdog::watched_seconds;

use crate::device::Device;
use crate::job::{Job, Outcome, Stop};
use offload_compiler::analysis::Sizes;
use offload_compiler::slab::Subject;
use watchdog::{in_slabs_if_watched, run_leased};

/// Runs every iteration, and leaves the arrays coherent. Lines, the fault and reductions stay in the
/// outcome.
pub(crate) fn run(job: &Job, devices: &[&'static Device]) -> Result<Outcome, Stop> {
    let (_turns, first) = (job.operands.take_turns(), devices[0]);
    let outcome = match in_slabs(job, devices)? {
        Some(outcome) => outcome,
        None => job.run_in_one_piece(first, |queue, lease| {
            in_slabs_if_watched(job, first, queue, lease)
        })?,
    };
    job.report(&outcome, first);
    Ok(outcome)
}

/// Runs the loop in slabs if it must or should be. `None` says that nothing ran, and that it fits
/// on the first device in one piece.
#[inline]
fn in_slabs(job: &Job, devices: &[&'static Device]) -> Result<Option<Outcome>, Stop> {
    let fit = job.operands.fit(devices[0], &job.plan.footprints);
    if devices.len() == 1 && fit.is_ok() && !pipeline::may_pay(job, devices[0]) {
        return Ok(None);
    }
    let sizes = job.sizes();
    let subject = subject(job, &sizes);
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

/// Whether the loop will run on `device`, whole or in slabs, with no need of the plain loop.
pub(crate) fn is_certain(job: &Job, device: &'static Device) -> bool {
    match job.operands.fit(device, &job.plan.footprints) {
        Ok(()) => job.build(&job.plan, device).is_ok(),
        Err(_) => stream::is_certain(job, subject(job, &job.sizes()), device),
    }
}

fn subject<'a>(job: &'a Job, sizes: &'a Sizes) -> Subject<'a> {
    let (nest, values, window) = (job.nest(), job.values(), job.plan.window);
    Subject { nest, values, sizes, window, proof: job.proof() }
}
