//! Overlaps the uploads, kernels and downloads of a loop over large host slices.

use super::stream;
use crate::device::Device;
use crate::job::{Job, Outcome, Stop};
use crate::memory::Footprint;
use offload_compiler::ir::BufferId;
use offload_compiler::slab::{self, Cutting, Streaming, Subject};
use std::ops::RangeInclusive;

/// A slab should move at least this many bytes.
const SLAB_BYTES: u64 = 8 << 20;
const SLABS: RangeInclusive<u64> = 4..=16;

/// One slab going up, one running and one coming down.
const AT_ONCE: usize = 3;

/// The operations for each byte at which slabs pay. With fewer there is no kernel to hide: on an
/// H100, saxpy in slabs is a tenth slower. With more, the copies hardly count, and the kernel loses
/// by being cut.
const INTENSITY: RangeInclusive<f64> = 128.0..=4096.0;

/// A quick test, for every launch.
#[inline]
pub(super) fn may_pay(job: &Job, device: &Device) -> bool {
    let (work, least) = (job.plan.work, SLABS.start() * SLAB_BYTES);
    !device.shares_memory
        && work.bytes >= least
        && INTENSITY.contains(&(work.operations / work.bytes as f64))
        && moving_bytes(job) >= least
}

/// What must move. Slabs cannot share a resident array that they write, so then it gives 0.
fn moving_bytes(job: &Job) -> u64 {
    let mut bytes = 0;
    for (buffer, footprint) in job.plan.footprints.iter() {
        if !job.operands.is_resident(buffer) {
            bytes += if footprint.overwritten { 0 } else { touched(footprint) };
            bytes += footprint.written.end - footprint.written.start;
        } else if !footprint.written.is_empty() {
            return 0;
        }
    }
    bytes
}

fn touched(footprint: &Footprint) -> u64 {
    let range = footprint.touched();
    range.end - range.start
}

/// `None` if the loop is better run in one piece.
pub(super) fn run(
    job: &Job,
    subject: Subject,
    device: &'static Device,
) -> Result<Option<Outcome>, Stop> {
    if !may_pay(job, device) || slab::may_never_end(subject.nest, subject.proof) {
        return Ok(None);
    }
    let count = (moving_bytes(job) / SLAB_BYTES).min(*SLABS.end()) as usize;
    let cutting = Cutting::new(subject, vec![slab::root(subject).evenly(count)]);
    let sample = job.prove(cutting.window(cutting.count() / 2))?;
    let mut kept = Vec::<BufferId>::new();
    for (buffer, whole) in job.plan.footprints.iter().filter(|(_, each)| touched(each) > 0) {
        // Slabs that share much of an array would each move it.
        let all = touched(&sample.footprints[buffer]) * cutting.count() as u64;
        if all > touched(whole) + touched(whole) / 8 || job.operands.is_resident(buffer) {
            if !whole.written.is_empty() {
                return Ok(None);
            }
            kept.push(buffer);
        }
    }
    if job.plan.footprints.values().filter(|each| touched(each) > 0).count() == kept.len() {
        return Ok(None);
    }
    stream::run(job.clone(), &Streaming { cutting, kept, at_once: AT_ONCE }, &[device]).map(Some)
}
