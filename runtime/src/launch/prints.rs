//! Runs a loop that prints, in pieces whose lines fit in a device buffer.

use super::host::{HostMemory, Printer};
use super::snapshot::Snapshot;
use super::{Job, Outcome, Plan, Stop};
use crate::device::Device;
use offload_compiler::ir::{self, Nest, Op, Stmt, StmtKind};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::{interpret, schedule};
use std::ops::Range;

/// The most device memory that the lines of one launch take.
const BUFFER: u64 = 32 << 20;
/// A loop that could print more than this many buffers surely prints far less than it could. It is
/// tried in one piece, with a copy to go back to.
const CERTAIN_PIECES: u64 = 64;

/// If the nest prints, this makes its root's bounds variables of their own, so that a job can be
/// narrowed, and gives the most operands of a line.
pub(super) fn prepare(nest: &mut Nest) -> Option<usize> {
    let mut most = None;
    ir::walk(&nest.root.body, &mut |stmt| {
        if let StmtKind::Print(_, operands) = &stmt.kind {
            most = most.max(Some(operands.len()));
        }
    });
    if most.is_some() {
        for bound in [&mut nest.root.start, &mut nest.root.end] {
            let var = nest.symbols.var(Scalar::U64);
            nest.prologue.push(Stmt::new(StmtKind::Let(var, Op::Copy(*bound)), nest.root.origin));
            *bound = var.into();
        }
    }
    most
}

fn capacity(operands: usize, device: &Device) -> u64 {
    // A line has a word for each operand, one for its iteration and one for its message.
    (BUFFER.min(device.memory_limit() / 64) / (8 * (operands as u64 + 2))).max(1)
}

/// The lines that a launch gets room for.
pub(super) fn room_for(job: &Job, plan: &Plan, device: &Device) -> u64 {
    let Some(operands) = job.prepared.line_operands else { return 0 };
    schedule::lines(job.nest(), &plan.proof).min(capacity(operands, device))
}

/// Runs any job, and hands over its lines in the loop's order, up to its fault.
pub(super) fn run(
    job: &Job,
    devices: &[&'static Device],
    printer: &mut Printer,
) -> Result<Outcome, Stop> {
    let Some(operands) = job.prepared.line_operands else { return job.run_whole(devices) };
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
        return piece.run_whole(devices).map(Some);
    }
    if most / room < CERTAIN_PIECES && most / (range.end - range.start) <= room {
        return Ok(None);
    }
    let before = Snapshot::take(piece)?;
    let outcome = piece.run_whole(devices)?;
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
