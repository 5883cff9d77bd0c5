//! Runs a loop so that the plain loop can take over, if the device cannot tell how that would end.

use super::prints;
use super::snapshot::Snapshot;
use crate::device::Device;
use crate::job::{Job, Outcome, Printer, Stop};
use offload_compiler::interpret::Failure;
use offload_compiler::ir::{self, FaultKind, StmtKind};
use offload_compiler::scalar::Constant;

/// How a launch ended.
pub(super) enum Ending {
    Complete,
    Fault(Failure),
    /// With the operands of [`FaultKind::Exit`].
    Exit(Vec<Constant>),
    /// It has printed nothing, and whatever it has changed the plain loop writes again.
    Doubt,
}

/// Runs the job to its end, and stores its reductions.
pub(super) fn run(
    job: &Job,
    devices: &[&'static Device],
    printer: &mut Printer,
) -> Result<Ending, Stop> {
    if !job.may_doubt() {
        return Ok(conclude(job, prints::run(job, devices, printer)?));
    }
    // Where an atomic update gives a slot, the plain loop may not write what the device did.
    let all = ir::any(&job.nest().root.body, &mut |stmt| {
        matches!(stmt.kind, StmtKind::Atomic { old: Some(_), .. })
    });
    let before = Snapshot::of(job, |footprint| {
        let (read, written) = (&footprint.read, &footprint.written);
        !written.is_empty() && (all || read.start < written.end && written.start < read.end)
    })?;
    let mut lines = Vec::new();
    let keep = &mut |message, operands: &[_]| lines.push((message, operands.to_vec()));
    let ending = ending(job, job.conclude(prints::run(job, devices, keep)?), true);
    match ending {
        Ending::Doubt => before.restore(job)?,
        _ => lines.iter().for_each(|(message, operands)| printer(*message, operands)),
    }
    Ok(ending)
}

/// Stores the reductions of a job that is plain.
pub(super) fn conclude(job: &Job, outcome: Outcome) -> Ending {
    ending(job, job.conclude(outcome), false)
}

fn ending(job: &Job, result: Result<(), Failure>, may_doubt: bool) -> Ending {
    let Err(failure) = result else { return Ending::Complete };
    match job.nest().symbols.checks[failure.id].kind {
        FaultKind::Exit => Ending::Exit(failure.operands),
        // The plain loop knows nothing of sections.
        FaultKind::Section(_) => Ending::Fault(failure),
        _ if may_doubt => Ending::Doubt,
        _ => Ending::Fault(failure),
    }
}
