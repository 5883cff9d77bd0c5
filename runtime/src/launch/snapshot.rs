//! A copy of all that a job may write.

use crate::job::{Job, Stop};
use crate::memory::{Access, Footprint, Host};
use offload_compiler::ir::{self, BufferId, StmtKind};
use std::ops::Range;

pub(super) struct Snapshot(pub Vec<Part>);

/// A range of one buffer. The gaps of a grid hold zeros.
pub(super) struct Part {
    pub buffer: BufferId,
    pub range: Range<u64>,
    pub bytes: Vec<u8>,
    host: Host,
}

impl Snapshot {
    pub fn take(job: &Job) -> Result<Snapshot, Stop> {
        Snapshot::of(job, |_| true)
    }

    /// Of the buffers with such footprints.
    pub fn of(job: &Job, wanted: impl Fn(&Footprint) -> bool) -> Result<Snapshot, Stop> {
        let mut parts = Vec::new();
        for (buffer, footprint) in job.plan.footprints.iter().filter(|(_, each)| wanted(each)) {
            let Some(host) = job.operands.host(buffer) else { continue };
            let reduced = ir::any(
                &job.nest().epilogue,
                &mut |stmt| matches!(stmt.kind, StmtKind::Store(address, _) if address.buffer == buffer),
            );
            let range = if reduced { 0..host.bytes() as u64 } else { footprint.written.clone() };
            if !range.is_empty() {
                job.operands.prepare(buffer, &range, Access::Read)?;
                let mut part = Part { buffer, range, bytes: Vec::new(), host: host.clone() };
                part.bytes = part.on_host();
                parts.push(part);
            }
        }
        Ok(Snapshot(parts))
    }

    /// Undoes what `job` has written since.
    pub fn restore(&self, job: &Job) -> Result<(), Stop> {
        for part in &self.0 {
            let prepared = job.operands.prepare(part.buffer, &part.range, Access::Write);
            prepared.map_err(|error| Stop::from(error).midway())?;
            // SAFETY: the bytes came from this range, which the job may write.
            unsafe { part.host.store(part.offsets(), part.bytes.as_ptr()) };
        }
        Ok(())
    }
}

impl Part {
    fn offsets(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }

    /// What the host's copy of the range holds now.
    pub fn on_host(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.offsets().len()];
        // SAFETY: there is room for the range.
        unsafe { self.host.load(self.offsets(), bytes.as_mut_ptr()) };
        bytes
    }
}
