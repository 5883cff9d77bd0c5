//! Runs a loop that prints, in pieces whose lines fit in a device buffer.

use super::snapshot::Snapshot;
use crate::device::Device;
use crate::job::lines::capacity;
use crate::job::{HostMemory, Job, Outcome, Printer, Stop};
use crate::split;
use offload_compiler::scalar::Constant;
use offload_compiler::{interpret, schedule};
use std::ops::Range;

/// A loop that could print more than this many buffers surely prints far less than it could. It is
/// tried in one piece, with a copy to go back to.
const CERTAIN_PIECES: u64 = 64;

/// Runs any job, and hands over its lines in the loop's order, up to its fault.
pub(super) fn run(
    job: &Job,
    devices: &[&'static Device],
    printer: &mut Printer,
) -> Result<Outcome, Stop> {
    let Some(operands) = job.prepared.line_operands else { return split::run(job, devices) };
    let room = devices.iter().map(|device| capacity(operands, device)).min().unwrap_or(1);
    let (mut done, mut pieces) = (Outcome::new(job.nest()), vec![job.prepared.range(&job.values)]);
    let mut has_begun = false;
    while let Some(range) = pieces.pop().filter(|_| !done.faulted()) {
        let ran = narrowed(job, &range).and_then(|piece| match attempt(&piece, devices, room)? {
            None if range.end - range.start == 1 => Ok(Some(interpreted(&piece, printer))),
            outcome => Ok(outcome),
        });
        match ran.map_err(|stop| if has_begun { stop.midway() } else { stop })? {
            Some(mut outcome) => {
                outcome.lines.drain(..).for_each(|line| printer(line.message, &line.operands));
                (done, has_begun) = (job.merge(done, outcome), true);
            }
            None => {
                let middle = range.start.midpoint(range.end);
                pieces.extend([middle..range.end, range.start..middle]);
            }
        }
    }
    Ok(done)
}

fn narrowed(job: &Job, range: &Range<u64>) -> Result<Job, Stop> {
    let mut piece = job.clone();
    for (bound, value) in [(job.nest().root.start, range.start), (job.nest().root.end, range.end)] {
        piece.values[bound.var().expect("`prepare` made it a variable")] =
            Some(Constant::u64(value));
    }
    piece.plan = job.prepared.plan(&piece.values, &piece.operands, None)?;
    Ok(piece)
}

/// `None` if the lines do not fit, and then nothing has changed.
fn attempt(piece: &Job, devices: &[&'static Device], room: u64) -> Result<Option<Outcome>, Stop> {
    let (most, range) =
        (schedule::lines(piece.nest(), piece.proof()), piece.prepared.range(&piece.values));
    if most <= room {
        return split::run(piece, devices).map(Some);
    }
    if most / room < CERTAIN_PIECES && most / (range.end - range.start) <= room {
        return Ok(None);
    }
    let before = Snapshot::take(piece)?;
    let outcome = split::run(piece, devices)?;
    if outcome.overflowed { before.restore(piece).map(|()| None) } else { Ok(Some(outcome)) }
}

/// One iteration prints more than a buffer holds, so the host runs it.
fn interpreted(piece: &Job, printer: &mut Printer) -> Outcome {
    let (mut outcome, mut memory) = (Outcome::new(piece.nest()), HostMemory::new(&piece.operands));
    memory.printer = Some(printer);
    match interpret::root(piece.nest(), &piece.values, &mut memory) {
        Ok(reduced) => outcome.results.reduced = reduced,
        Err(failure) => outcome.results.fault = Some(failure),
    }
    outcome
}
