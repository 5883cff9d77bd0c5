//! `OFFLOAD_EXPLAIN`: how a loop ran on a device, and why.

mod advice;
mod kernels;
mod loops;

use super::Built;
use crate::backend::Grid;
use crate::device::Device;
use crate::memory::Moved;
use crate::report::{Bytes, Location, emit};
use offload_compiler::analysis::Proof;
use offload_compiler::ir::{BufferId, Nest};
use offload_compiler::schedule::Work;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// One call that ran on a device.
pub(crate) struct Run<'a> {
    pub at: Location,
    pub nest: &'a Nest,
    pub proof: &'a Proof,
    pub work: Work,
    /// These four are those of the first part.
    pub device: &'a Device,
    pub schedule: &'a [String],
    pub built: &'a Built,
    pub grids: &'a [(usize, Grid)],
    pub parts: u64,
    pub moved: &'a Moved,
    pub is_resident: &'a dyn Fn(BufferId) -> bool,
}

/// What has been said of one loop.
#[derive(Default)]
pub(crate) struct Explained {
    /// A bit for each device that it has run on.
    devices: AtomicU64,
    /// Its calls that copied much.
    copying: AtomicU64,
    fused: AtomicBool,
}

impl Explained {
    pub fn ran(&self, run: &Run) {
        let bit = 1 << (run.device.id % 64);
        if self.devices.fetch_or(bit, Ordering::Relaxed) & bit == 0 {
            emit(&describe(run));
        }
        advice::copies(run, &self.copying);
    }

    pub fn is_first_fusion(&self) -> bool {
        !self.fused.swap(true, Ordering::Relaxed)
    }
}

/// Says that the search has found a schedule which is `gain` times faster.
pub(crate) fn improved(at: Location, gain: f64, schedule: &[String]) {
    let heading = format!("offload: {at}: another schedule measured {gain:.2} times faster\n");
    emit(&(heading + &section("schedule", schedule)));
}

fn describe(run: &Run) -> String {
    let parts = if run.parts > 1 { format!(", in {} parts", run.parts) } else { String::new() };
    [
        format!("offload: {}: ran on {}{parts}\n", run.at, run.device),
        section("loops", &loops::orders(run)),
        section("schedule", run.schedule),
        section("kernels", &kernels::describe(run)),
        section("checks", &loops::checks(run)),
        section("rounding", &rounding(run)),
        section("moved", &moved(run)),
        section("advice", &advice::of(run)),
    ]
    .concat()
}

fn section(title: &str, lines: &[String]) -> String {
    let titles = std::iter::once(title).chain(std::iter::repeat(""));
    titles.zip(lines).map(|(title, line)| format!("  {title:<9} {line}\n")).collect()
}

fn rounding(run: &Run) -> Vec<String> {
    let line = "floats are updated with atomic instructions, so their last bits may differ from \
                call to call";
    run.built.program.races_floats.then(|| line.into()).into_iter().collect()
}

fn moved(run: &Run) -> Vec<String> {
    if run.device.shares_memory {
        return vec!["nothing: the device works in the host's memory".into()];
    }
    let line = |&(buffer, up, down): &(BufferId, usize, usize)| {
        let ways = [(up, "to the device"), (down, "back")].into_iter().filter(|way| way.0 > 0);
        let mut ways: Vec<_> =
            ways.map(|(bytes, way)| format!("{} {way}", Bytes(bytes as u64))).collect();
        ways.extend((run.is_resident)(buffer).then(|| "where it stays".into()));
        format!("`{}`: {}", run.nest.symbols.buffers[buffer].name, ways.join(", "))
    };
    match run.moved.buffers.as_slice() {
        [] => vec!["nothing".into()],
        buffers => buffers.iter().map(line).collect(),
    }
}
