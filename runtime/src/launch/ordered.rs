//! Runs the passes of a loop with an order. See [`offload_compiler::order`].
//!
//! Only the last pass has effects, so until then the plain loop can take over at any point.

use super::call::{Call, raise_unless_plain, values};
use super::doubt::{self, Ending};
use super::{Declined, Exit, Plain};
use crate::device::Device;
use crate::job::{Job, Prepared};
use crate::place::{self, Capture, Live, Places};
use crate::report::explain::Stayed;
use crate::report::profile;
use offload_compiler::Id;
use offload_compiler::ir::{Seed, Values};
use offload_compiler::order::{self, Passes};
use offload_compiler::scalar::Constant;
use std::ops::Range;

/// The operations in the first window of a search: about what a launch costs anyway.
const FIRST_WINDOW: f64 = 4e6;
/// A window has at least this many iterations, so that costly ones still run side by side.
const FEWEST: u64 = 256;
/// Each window is this many times as long as the last, up to the longest.
const GROWTH: u64 = 2;
const LONGEST: u64 = 1 << 30;
/// The host adds up the chunks' totals one by one, which for this many takes as long as a launch.
const MOST_CHUNKS: u64 = 1 << 15;
/// Iterations with fewer operations wait for memory, and a quarter as many chunks keep that busy.
const LIGHT: f64 = 64.0;
/// A long chunk is a multiple of this, so that all start on a line of memory.
const LINE: u64 = 128;
/// A chunk has at least this many operations, against those of loading its running values.
const LEAST_CHUNK: f64 = 256.0;

/// Runs the passes of one loop.
struct Runner<'a> {
    /// Those of that loop, which are live.
    captures: &'a [Capture<'a>],
    devices: &'a [&'static Device],
    /// Of one iteration.
    operations: f64,
    carries: Vec<u64>,
}

/// `live` and `values` are those of the `whole` loop, and the passes are its own.
pub(super) fn run(
    call: Call,
    (whole, values): (&Prepared, &Values),
    passes: &'static Passes<Prepared>,
    live: Live,
    devices: &[&'static Device],
) -> Result<Exit, Declined> {
    let captures = live.captures();
    let mut range = whole.range(values);
    let operations = whole.estimator.given(values).operations / (range.end - range.start) as f64;
    let mut runner =
        Runner { captures, devices, operations: operations.max(1.0), carries: Vec::new() };
    let found = match &passes.search {
        Some(search) => runner.search(search, range.clone())?,
        None => None,
    };
    let mut exit = found.as_ref().map(|operands| operands[0].bits());
    match (&passes.seed, found.zip(exit)) {
        (Some(seed), Some((operands, position))) => {
            runner.sow(seed, &operands[1..]);
            range.start += position + 1;
        }
        (Some(_), None) => range.end = range.start,
        (None, Some((_, position))) => range.end = range.start + position,
        (None, None) => {}
    }
    // An iteration that leaves is half made, so there is no state for a check to compare.
    let leaves = exit.is_some() && passes.seed.is_none();
    let work = passes.work.as_ref().filter(|_| !range.is_empty());
    if call.settings.check && (leaves || work.is_none()) {
        profile::call(whole.at, Some(profile::Traffic::default()));
        return Err(Declined::Fault);
    }
    runner.make_room(passes, &range)?;
    match work {
        Some(work) => {
            let finish =
                |job: &Job, places: &Places| call.finish((whole, job), None, devices, places);
            exit = exit.or(runner.pass(work, &range, finish)?);
        }
        None => profile::call(whole.at, Some(profile::Traffic::default())),
    }
    if exit.is_some() && !passes.position_suffices {
        // SAFETY: they are live, and begin with the instance's.
        unsafe { call.instance.settle(captures) };
    }
    Ok(exit)
}

impl Runner<'_> {
    /// The iterations in a chunk. Only sizes count, since it decides how a float sum rounds.
    fn chunk(&self, range: &Range<u64>) -> u64 {
        let least = (LEAST_CHUNK / self.operations).ceil() as u64;
        let most = if self.operations < LIGHT { MOST_CHUNKS / 4 } else { MOST_CHUNKS };
        let len = (range.end - range.start).div_ceil(most).max(least).max(1);
        len.next_multiple_of(len.next_power_of_two().min(LINE))
    }

    fn pass<T>(
        &mut self,
        pass: &'static Prepared,
        range: &Range<u64>,
        run: impl FnOnce(&Job, &Places) -> Result<T, Declined>,
    ) -> Result<T, Declined> {
        let chunk = self.chunk(range);
        let sizes = [range.start, range.end, chunk, (range.end - range.start).div_ceil(chunk)];
        let mut captures = self.captures.to_vec();
        captures.extend(sizes.iter().map(|size| Capture::new(size)));
        captures.push(Capture::new(&raw mut self.carries));
        // SAFETY: these are the loop's captures and then the controls, and all outlive the job.
        let places = unsafe { Live::new(&pass.nest, &captures) }.locate();
        run(&Job::new(pass, &places, values(pass, &places)?)?, &places)
    }

    /// Runs a pass without effects, and gives the operands of its exit. A fault is left to the plain
    /// loop, since the pass may have missed an earlier one.
    fn rehearse(
        &mut self,
        pass: &'static Prepared,
        range: &Range<u64>,
    ) -> Result<Option<Vec<Constant>>, Declined> {
        let devices = self.devices;
        let run = |job: &Job, places: &Places| match doubt::run(job, devices, &mut |_, _| {})? {
            Ending::Complete => Ok(None),
            Ending::Exit(operands) => Ok(Some(operands)),
            Ending::Fault(failure) => {
                raise_unless_plain(pass, &failure, places);
                Err(Declined::Fault)
            }
            Ending::Doubt => Err(Declined::Stayed(Stayed::Doubt, Plain::Alone)),
        };
        self.pass(pass, range, run)
    }

    /// The windows grow, so the work is in proportion to the position of the exit.
    fn search(
        &mut self,
        search: &'static Prepared,
        mut range: Range<u64>,
    ) -> Result<Option<Vec<Constant>>, Declined> {
        let mut length = ((FIRST_WINDOW / self.operations) as u64).max(FEWEST).next_power_of_two();
        while !range.is_empty() {
            let window = range.start..range.end.min(range.start.saturating_add(length));
            if let Some(operands) = self.rehearse(search, &window)? {
                return Ok(Some(operands));
            }
            (range.start, length) = (window.end, LONGEST.min(length * GROWTH));
        }
        Ok(None)
    }

    fn sow(&self, seed: &Seed, item: &[Constant]) {
        let total = self.captures[seed.capture.index()].address().cast_mut();
        for (&(offset, ty), scalar) in seed.scalars.iter().zip(item) {
            // SAFETY: the accumulator is the expansion's own, and has such a scalar there.
            unsafe { total.add(offset).copy_from(scalar.bits().to_le_bytes().as_ptr(), ty.size()) };
        }
    }

    /// Finds where each chunk's running values start, and makes each sink as long as it will be.
    /// The work must follow, or else the plain loop.
    fn make_room(
        &mut self,
        passes: &'static Passes<Prepared>,
        range: &Range<u64>,
    ) -> Result<(), Declined> {
        let (iterations, width) = (range.end - range.start, passes.carried.len());
        let totals = passes.totals.as_ref().filter(|_| iterations > 0);
        if let Some(totals) = totals {
            self.carries = vec![0; (iterations.div_ceil(self.chunk(range)) as usize + 1) * width];
            self.rehearse(totals, range)?;
            order::carry_over(&passes.carried, &mut self.carries);
        }
        for (column, carried) in passes.carried.iter().enumerate() {
            let len = match totals {
                Some(_) => self.carries[self.carries.len() - width + column],
                None => iterations.saturating_mul(carried.pushes),
            };
            // The plain loop may well fault before it has run out of memory.
            let len = usize::try_from(len).ok().filter(|&len| len < 1 << (usize::BITS - 1).min(40));
            if let Some(sink) = carried.sink {
                // SAFETY: the capture is a sink, and the work writes every element.
                unsafe {
                    place::grow(self.captures[sink.index()].address(), len.ok_or(Declined::Fault)?)
                };
            }
        }
        Ok(())
    }
}
