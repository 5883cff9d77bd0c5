//! What a user could change to make a loop faster.

use super::Run;
use crate::report::explain::{MUCH, OFTEN};
use crate::report::{Bytes, emit};
use offload_compiler::ir::{FaultKind, StmtKind};
use offload_compiler::target::Family;
use std::sync::atomic::{AtomicU64, Ordering};

/// What the first launch shows.
pub(super) fn of(run: &Run) -> Vec<String> {
    let (nest, work) = (run.nest, run.work);
    let mut advice = Vec::new();
    let overflows = |&check| matches!(nest.symbols.checks[check].kind, FaultKind::Overflow(_));
    if run.proof.checks().iter().any(overflows) {
        advice.push("overflow checks are on, as in a debug build; `--release` turns them off");
    }
    if !nest.fast_math && work.flops > 1e8 && work.flops > 16.0 * work.bytes as f64 {
        advice.push("it is bound by arithmetic; `fast_math` would allow fused multiply-add");
    }
    let items: usize = run.grids.iter().map(|(_, grid)| grid.items).max().unwrap_or(0);
    let target = &run.device.target;
    let wanted = target.compute_units as usize * if target.family == Family::Gpu { 128 } else { 1 };
    if items < wanted && work.operations > 1e7 {
        let is_loop = |stmt: &_| matches!(stmt, StmtKind::For(_));
        advice.push(match nest.root.body.iter().any(|stmt| is_loop(&stmt.kind)) {
            true => "too few iterations spread to fill the device; see which loops are in order",
            false => "too few iterations to fill the device",
        });
    }
    advice.into_iter().map(String::from).collect()
}

/// Counts the calls of a loop that copy much, and speaks up once.
pub(super) fn copies(run: &Run, calls: &AtomicU64) {
    let bytes = run.moved.up + run.moved.down;
    if bytes < MUCH || run.parts > 1 && run.device.memory_limit() < run.work.bytes {
        return;
    }
    if calls.fetch_add(1, Ordering::Relaxed) + 1 == OFTEN {
        let names = run.moved.buffers.iter().map(|moved| &*run.nest.symbols.buffers[moved.0].name);
        let cure = if run.moved.buffers.iter().all(|moved| (run.is_resident)(moved.0)) {
            "host code between its calls writes them, or their region ends too soon"
        } else {
            "keep them on the device with a `data` region around its calls and `#[offload]` on each \
             function between the two, or in an `Array`"
        };
        emit(&format!(
            "offload: {}: advice: this loop copies {} at each call, for `{}`; {cure}",
            run.at,
            Bytes(bytes as u64),
            names.collect::<Vec<_>>().join("`, `"),
        ));
    }
}
