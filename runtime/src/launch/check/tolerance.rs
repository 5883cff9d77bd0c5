//! How far a device's result may lie from the plain loop's.

use super::each_scalar;
use crate::job::Rounding;
use crate::job::{Job, Stop};
use crate::memory::Access;
use offload_compiler::ir::{self, BufferId, StmtKind};
use offload_compiler::scalar::{Constant, Scalar};
use std::collections::BTreeSet;

/// Covers OpenCL's bounds for the mathematical functions, and a few operations after them.
const SLACK: f64 = 256.0;

pub(super) struct Tolerance {
    /// How many roundings may differ in one result. With none, the bits must agree.
    roundings: f64,
    /// The largest float that the loop reads. Terms that cancel leave errors of their own size.
    scale: f64,
    /// The buffers that may depend on which slot an atomic capture gets.
    unordered: BTreeSet<BufferId>,
}

impl Tolerance {
    pub fn new(job: &Job) -> Result<Tolerance, Stop> {
        let nest = job.nest();
        let (mut captures, mut stored) = (false, BTreeSet::new());
        ir::walk(&nest.root.body, &mut |stmt| match &stmt.kind {
            StmtKind::Store(address, _) => drop(stored.insert(address.buffer)),
            StmtKind::Atomic { old, .. } => captures |= old.is_some(),
            _ => {}
        });
        // The errors of a long sum mostly cancel, but a serial one drifts once its terms are small
        // beside it, and that grows with their number.
        let (range, flops) = (job.prepared.range(&job.values), job.plan.work.flops);
        let roundings = match job.prepared.rounding {
            Rounding::ByOrder => SLACK + flops.min(job.plan.work.operations) / 8.0,
            Rounding::ByPlace => SLACK + flops / (range.end - range.start) as f64,
            Rounding::Exact => 0.0,
        };
        let scale = if roundings > 0.0 { largest_float(job)? } else { 0.0 };
        Ok(Tolerance {
            roundings,
            scale,
            unordered: if captures { stored } else { BTreeSet::new() },
        })
    }

    pub fn ignores(&self, buffer: BufferId) -> bool {
        self.unordered.contains(&buffer)
    }

    pub fn accepts(&self, plain: Constant, device: Constant) -> bool {
        if plain == device || !plain.ty().is_float() {
            return plain == device;
        }
        let epsilon = if plain.ty() == Scalar::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let (a, b) = (plain.as_float(), device.as_float());
        let allowed = self.roundings * epsilon * a.abs().max(b.abs()).max(self.scale);
        // Rust leaves open the bits of a NaN, and which zero `min` and `max` give.
        a == b || (a.is_nan() && b.is_nan()) || (allowed.is_finite() && (a - b).abs() <= allowed)
    }
}

fn largest_float(job: &Job) -> Result<f64, Stop> {
    let mut largest = 0f64;
    for (id, footprint) in job.plan.footprints.iter().filter(|(_, each)| !each.read.is_empty()) {
        let Some(host) = job.operands.host(id) else { continue };
        job.operands.prepare(id, &footprint.read, Access::Read)?;
        let buffer = &job.nest().symbols.buffers[id];
        let stretch = buffer.element.plain_size().unwrap_or(0).max(1) * 4096;
        for start in (footprint.read.start as usize..footprint.read.end as usize).step_by(stretch) {
            let mut bytes = vec![0; stretch.min(footprint.read.end as usize - start)];
            // SAFETY: there is room for the range, which is current.
            unsafe { host.load(start..start + bytes.len(), bytes.as_mut_ptr()) };
            each_scalar(buffer, start, &bytes, &mut |offset, ty| {
                let value = Constant::from_bytes(ty, &bytes[offset..]);
                if ty.is_float() && value.as_float().is_finite() {
                    largest = largest.max(value.as_float().abs());
                }
            });
        }
    }
    Ok(largest)
}
