//! Overlaps the uploads, kernels and downloads of a loop over large host slices.

use super::stream;
use crate::device::Device;
use crate::launch::{Job, Outcome, Stop};
use crate::memory::{Footprint, crew};
use offload_compiler::ir::BufferId;
use offload_compiler::slab::{self, Cutting, Streaming, Subject};

/// A slab should move at least this many bytes, and a loop have at least this many slabs.
const SLAB_BYTES: u64 = 8 << 20;
const SLABS: u64 = 4;

/// With more slabs for each thread, the first and the last no longer hold the others up.
const SLABS_A_THREAD: usize = 6;

/// With more operations for each byte, the kernel takes longer than the copies, and would lose
/// more from being cut than the overlap gains.
const INTENSITY: f64 = 200.0;

/// A quick test, for every launch.
#[inline]
pub(super) fn may_pay(job: &Job, device: &Device) -> bool {
    let work = job.plan.work;
    !device.shares_memory
        && work.bytes >= SLABS * SLAB_BYTES
        && work.operations <= INTENSITY * work.bytes as f64
        && two_way_bytes(job) >= SLABS * SLAB_BYTES
}

/// What must move, if some of it goes each way. Slabs cannot share a resident array that they write.
fn two_way_bytes(job: &Job) -> u64 {
    let (mut up, mut down) = (0, 0);
    for (buffer, footprint) in job.plan.footprints.iter() {
        if !job.operands.is_resident(buffer) {
            up += if footprint.overwritten { 0 } else { touched(footprint) };
            down += footprint.written.end - footprint.written.start;
        } else if !footprint.written.is_empty() {
            return 0;
        }
    }
    if up.min(down) < SLAB_BYTES { 0 } else { up + down }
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
    let at_once = crew::copiers().max(2);
    let count = ((two_way_bytes(job) / SLAB_BYTES) as usize).min(at_once * SLABS_A_THREAD);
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
    stream::run(job.clone(), &Streaming { cutting, kept, at_once }, &[device]).map(Some)
}
