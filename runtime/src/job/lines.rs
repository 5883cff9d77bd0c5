//! The room that printed lines get on a device.

use super::{Job, Plan};
use crate::device::Device;
use offload_compiler::ir::{self, Nest, Op, Stmt, StmtKind};
use offload_compiler::scalar::Scalar;
use offload_compiler::schedule;

/// The most device memory that the lines of one launch take.
const BUFFER: u64 = 32 << 20;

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

pub(crate) fn capacity(operands: usize, device: &Device) -> u64 {
    // A line has a word for each operand, one for its iteration and one for its message.
    (BUFFER.min(device.memory_limit() / 64) / (8 * (operands as u64 + 2))).max(1)
}

/// The lines that a launch gets room for.
pub(super) fn room_for(job: &Job, plan: &Plan, device: &Device) -> u64 {
    let Some(operands) = job.prepared.line_operands else { return 0 };
    schedule::lines(job.nest(), &plan.proof).min(capacity(operands, device))
}
