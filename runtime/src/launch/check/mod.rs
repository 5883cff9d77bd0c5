//! `OFFLOAD_CHECK`: runs a loop on the device, undoes that, and compares it with the plain loop.
//!
//! The program goes on with the plain loop's result, so one difference does not cause others.

mod independence;
mod tolerance;

use super::call::raise_unless_plain;
use super::columns::Columns;
use super::doubt::{self, Ending};
use super::snapshot::{Part, Snapshot};
use crate::device::Device;
use crate::job::{Job, Stop};
use crate::place::Places;
use crate::report::{self, Location};
use offload_compiler::Table;
use offload_compiler::ir::{Buffer, BufferId, Storage};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::Type;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use tolerance::Tolerance;

/// What the device made of a loop, while the plain loop runs.
pub(super) struct Check {
    at: Location,
    buffers: &'static Table<BufferId, Buffer>,
    /// What it wrote, or the line at which it faulted. It is `None` once compared, or if the
    /// device left the loop to the host.
    found: Option<Result<Snapshot, Location>>,
    tolerance: Tolerance,
    /// The copies of rows that the device has had in place of the loop's own.
    pub columns: Option<Columns>,
}

/// The loops that something has been reported of.
static REPORTED: Mutex<BTreeSet<Location>> = Mutex::new(BTreeSet::new());

fn report(at: Location, finding: &str) {
    if REPORTED.lock().unwrap_or_else(PoisonError::into_inner).insert(at) {
        report::emit(&format!("offload: {at}: check failed: {finding}"));
    }
}

impl Check {
    /// Leaves the arrays as it found them.
    pub fn run(
        job: &Job,
        devices: &[&'static Device],
        places: &Places,
    ) -> Result<Box<Check>, Stop> {
        let (nest, before) = (job.nest(), Snapshot::take(job)?);
        let tolerance = Tolerance::new(job)?;
        if !REPORTED.lock().unwrap_or_else(PoisonError::into_inner).contains(&job.at()) {
            if let Some(finding) = independence::refute(job) {
                report(job.at(), &finding);
            }
            before.restore(job)?;
        }
        let found = match doubt::run(job, devices, &mut |_, _| {})? {
            Ending::Complete | Ending::Exit(_) => {
                Some(Ok(Snapshot::take(job).map_err(Stop::midway)?))
            }
            Ending::Doubt => None,
            Ending::Fault(failure) => {
                raise_unless_plain(job.prepared, &failure, places);
                let origin = nest.symbols.checks[failure.id].origin;
                Some(Err(Location::of(&nest.symbols, origin)))
            }
        };
        before.restore(job)?;
        let buffers = &nest.symbols.buffers;
        Ok(Box::new(Check { at: job.at(), buffers, found, tolerance, columns: None }))
    }

    /// Called when the plain loop has run to its end.
    pub fn compare(mut self) {
        self.columns.iter().for_each(Columns::gather);
        let finding = match self.found.take() {
            Some(Ok(found)) => found.0.iter().find_map(|part| self.difference(part)),
            Some(Err(at)) => {
                Some(format!("the device met a fault at {at}, and the plain loop none"))
            }
            None => None,
        };
        if let Some(finding) = finding {
            report(self.at, &finding);
        }
    }

    pub fn forgo(&mut self) {
        self.found = None;
    }

    /// The plain loop has pushed or collected another number of elements than the device.
    pub fn note_lengths(&mut self, device: usize, plain: usize) {
        if let Some(Ok(_)) = self.found.take() {
            let finding = format!("the device gives {device} elements, and the plain loop {plain}");
            report(self.at, &finding);
        }
    }

    fn difference(&self, part: &Part) -> Option<String> {
        let (buffer, plain) = (&self.buffers[part.buffer], part.on_host());
        if plain == part.bytes || self.tolerance.ignores(part.buffer) {
            return None;
        }
        let mut found = None;
        each_scalar(buffer, part.range.start as usize, &plain, &mut |offset, ty| {
            let [plain, device] =
                [&plain, &part.bytes].map(|bytes| Constant::from_bytes(ty, &bytes[offset..]));
            if found.is_none() && !self.tolerance.accepts(plain, device) {
                let place = name(buffer, part.range.start as usize + offset);
                found = Some(format!(
                    "`{place}` is {device} on the device, and {plain} in the plain loop"
                ));
            }
        });
        found
    }
}

impl Drop for Check {
    fn drop(&mut self) {
        if let Some(Ok(_)) = self.found {
            report(self.at, "the plain loop panicked, and the device met no fault");
        }
    }
}

/// Visits the scalars in the `bytes` that lie at `start` of a buffer, with their offsets from there.
fn each_scalar(buffer: &Buffer, start: usize, bytes: &[u8], visit: &mut impl FnMut(usize, Scalar)) {
    let size = buffer.element.plain_size().unwrap_or(0).max(1);
    let within =
        |offset: usize, ty: Scalar| bytes.get(offset.checked_sub(start)?..)?.get(..ty.size());
    // Without its tag, an enum's fields are not compared.
    let tag = |offset, ty| {
        within(offset, ty).map_or(u64::MAX, |tag| Constant::from_bytes(ty, tag).bits())
    };
    for element in (start / size * size..start + bytes.len()).step_by(size) {
        buffer.element.each_live_scalar(element, &tag, &mut |offset, ty| {
            if within(offset, ty).is_some() {
                visit(offset - start, ty);
            }
        });
    }
}

/// The scalar at a byte offset of a buffer, in the user's words: `bodies[7].position[2]`.
fn name(buffer: &Buffer, offset: usize) -> String {
    let size = buffer.element.plain_size().unwrap_or(0).max(1);
    let mut text = buffer.name.clone();
    if !matches!(buffer.storage, Storage::Inline { bytes, .. } if bytes == size) {
        text += &format!("[{}]", offset / size);
    }
    let (mut ty, mut offset) = (&buffer.element, offset % size);
    loop {
        match ty {
            Type::Array { element, stride, .. } if *stride > 0 => {
                text += &format!("[{}]", offset / stride);
                (ty, offset) = (element, offset % stride);
            }
            Type::Struct(layout) => {
                let mut fields = layout.fields.iter();
                let field = fields.find(|field| {
                    (field.offset..field.offset + field.ty.plain_size().unwrap_or(0))
                        .contains(&offset)
                });
                let Some(field) = field else { return text };
                text += &format!(".{}", field.name);
                (ty, offset) = (&field.ty, offset - field.offset);
            }
            _ => return text,
        }
    }
}
