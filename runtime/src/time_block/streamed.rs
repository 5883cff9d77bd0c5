//! Runs a batch whose arrays exceed the device's memory, through a sliding window.
//!
//! While the kernels of one wave run, the rows for the next are uploaded, and those that the last
//! one finished are downloaded. Both go through buffers of their own, so that between two waves the
//! device has only to make a few copies of its own. The host meanwhile proves the next wave's
//! launches, which on one thread takes about as long as a GPU takes to run them.

use super::batch::{Attempt, Batch, buffer};
use crate::backend::{Lane, Queue};
use crate::device::Device;
use crate::job::{Plan, Stop};
use crate::memory::{self, ALIGNMENT, Block, Busy, Host, Operands, crew};
use offload_compiler::Table;
use offload_compiler::blocking::{ArrayId, Room, Sequence, Waves};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The times that the room is halved when the driver has less memory than it says.
const RETREATS: u32 = 3;

/// The most threads that prove a wave's launches, and the launches that repay the start of one.
const PROVERS: usize = 3;
const FEW: usize = 16;

type Bytes = Range<i64>;

pub fn run(batch: &Batch, sequence: &Sequence) -> Result<Attempt, Stop> {
    let device = batch.device;
    let (largest, limit) = memory::limits(device);
    let whole = batch.array_ids().filter(|&array| !sequence.slides(array));
    let whole: usize =
        whole.map(|array| batch.footprints[buffer(array)].touched().count() + 2 * ALIGNMENT).sum();
    // Kernels allocate a little for themselves.
    let bytes = (limit - limit / 32).saturating_sub(whole) as u64;
    let (queue, mut operands) = (device.queue(Lane::Compute)?, batch.operands.clone());
    // The windows take nearly all the memory, so other threads must wait for it.
    let _busy = Busy::enter();
    for retreat in 0..=RETREATS {
        let room =
            Room { bytes: bytes >> retreat, largest: largest as u64, alignment: ALIGNMENT as u64 };
        let Some(waves) = Waves::new(sequence, batch.depth, room) else { break };
        for (id, footprint) in batch.footprints.iter() {
            operands.detach(id, footprint)?;
        }
        let track = |array| {
            Track::new(batch, &operands, array, sequence.slides(array).then_some(&waves), queue)
        };
        let Ok(tracks) = batch.array_ids().map(track).collect() else { continue };
        let stream = Stream { batch, waves: &waves, tracks, queue };
        for pass in waves.passes() {
            batch
                .explain(|| format!("{} loops run in each pass, {}", pass.len(), waves.describe()));
            stream.pass(pass)?;
        }
        return Ok(Attempt::Ran);
    }
    Ok(Attempt::Declined)
}

/// The way of one array through the device.
struct Track<'a> {
    host: &'a Host,
    touched: Bytes,
    written: Bytes,
    window: Block,
    /// `None` for an array that lies in its window whole.
    gates: Option<Gates>,
}

/// Each holds some bytes from its own start on.
struct Gates {
    entry: Block,
    exit: Block,
}

fn common(a: &Bytes, b: &Bytes) -> Bytes {
    let both = a.start.max(b.start)..a.end.min(b.end);
    if both.is_empty() { 0..0 } else { both }
}

fn on_host(bytes: &Bytes) -> Range<usize> {
    bytes.start as usize..bytes.end as usize
}

/// The place of `bytes` in a buffer that starts at `origin`.
fn offset(bytes: &Bytes, origin: i64) -> usize {
    (bytes.start - origin).max(0) as usize
}

impl<'a> Track<'a> {
    /// `waves` are given if the array slides.
    fn new(
        batch: &Batch,
        operands: &'a Operands,
        array: ArrayId,
        waves: Option<&Waves>,
        queue: &'static Queue,
    ) -> memory::Result<Track<'a>> {
        let (device, footprint) = (batch.device, &batch.footprints[buffer(array)]);
        let host = operands.host(buffer(array)).expect("an array has host memory");
        let [touched, written] =
            [&footprint.read, &footprint.written].map(|r| r.start as i64..r.end as i64);
        let allocate = |bytes| memory::allocate(device, queue, bytes);
        let Some([window, entry, exit]) = waves.map(|waves| waves.capacities(array)) else {
            let origin = Track::fixed_origin(&touched);
            let window = allocate((touched.end - origin) as usize)?;
            memory::upload(
                device,
                queue,
                host,
                on_host(&touched),
                (&window, offset(&touched, origin)),
            )?;
            return Ok(Track { host, touched, written, window, gates: None });
        };
        let (window, gates) =
            (allocate(window)?, Gates { entry: allocate(entry)?, exit: allocate(exit)? });
        Ok(Track { host, touched, written, window, gates: Some(gates) })
    }

    fn fixed_origin(touched: &Bytes) -> i64 {
        touched.start - touched.start % ALIGNMENT as i64
    }

    /// What enters the window as it goes from holding `now` to holding `next`.
    fn entering(&self, now: &Bytes, next: &Bytes) -> Bytes {
        common(&(now.end..next.end), &self.touched)
    }

    fn leaving(&self, now: &Bytes, next: &Bytes) -> Bytes {
        common(&(now.start..next.start), &self.written)
    }

    /// Queues that move. The entry holds what enters, and the exit gets what leaves.
    fn slide(
        &self,
        gates: &Gates,
        now: &Bytes,
        next: &Bytes,
        queue: &'static Queue,
    ) -> Result<(), Stop> {
        let (window, leaving, entering) =
            (self.window.buffer(), self.leaving(now, next), self.entering(now, next));
        queue.copy(
            (window, offset(&leaving, now.start)),
            (gates.exit.buffer(), 0),
            on_host(&leaving).len(),
        )?;
        // A copy may not overlap itself, so what stays goes in pieces no longer than the move.
        let (staying, by) = (common(&(next.start..now.end), &self.touched), next.start - now.start);
        for start in staying.clone().step_by(by.max(1) as usize).take_while(|_| by > 0) {
            let piece = start..staying.end.min(start + by);
            queue.copy(
                (window, offset(&piece, now.start)),
                (window, offset(&piece, next.start)),
                on_host(&piece).len(),
            )?;
        }
        Ok(queue.copy(
            (gates.entry.buffer(), 0),
            (window, offset(&entering, next.start)),
            on_host(&entering).len(),
        )?)
    }
}

struct Stream<'a> {
    batch: &'a Batch<'a>,
    waves: &'a Waves<'a>,
    tracks: Table<ArrayId, Track<'a>>,
    queue: &'static Queue,
}

/// What each window holds during one wave.
type Held = Table<ArrayId, Bytes>;

/// The stages of one wave, each with the plan of its rows.
type Launches = Vec<(usize, Arc<Plan>)>;

impl Stream<'_> {
    fn sliding(&self) -> impl Iterator<Item = (ArrayId, &Track<'_>, &Gates)> {
        self.tracks.iter().filter_map(|(array, track)| Some((array, track, track.gates.as_ref()?)))
    }

    fn pass(&self, stages: Range<usize>) -> Result<(), Stop> {
        let (device, queue): (&'static Device, _) = (self.batch.device, self.queue);
        let (uploads, downloads) = (device.queue(Lane::Upload)?, device.queue(Lane::Download)?);
        let (count, held) =
            (self.waves.count(stages.len()), |wave| self.waves.held(stages.len(), wave));
        let (mut before, mut now) = (held(0), held(0));
        for (array, track, _) in self.sliding() {
            let first = common(&now[array], &track.touched);
            let to = (&track.window, offset(&first, now[array].start));
            memory::upload(device, queue, track.host, on_host(&first), to)?;
        }
        let mut launches = self.prepare(&stages, 0)?;
        for wave in 0..count {
            let next = held((wave + 1).min(count - 1));
            // The gates now belong to the other queues. Waiting here, and not on the device, keeps
            // those from waiting for the kernels below as well.
            queue.finish()?;
            let following = OnceLock::new();
            let parts = crew::run_with_copying(4, 2, |part| match part {
                0 => self.compute(&launches, &now),
                1 => self.prepare(&stages, wave + 1).map(|it| drop(following.set(it))),
                2 => {
                    for (array, track, gates) in self.sliding() {
                        let entering = on_host(&track.entering(&now[array], &next[array]));
                        memory::upload(device, uploads, track.host, entering, (&gates.entry, 0))?;
                    }
                    Ok(uploads.finish()?)
                }
                _ => self.sliding().try_for_each(|(array, track, gates)| {
                    let left = on_host(&track.leaving(&before[array], &now[array]));
                    Ok(memory::download(device, downloads, (&gates.exit, 0), track.host, left)?)
                }),
            });
            parts.into_iter().collect::<Result<(), Stop>>()?;
            for (array, track, gates) in self.sliding() {
                track.slide(gates, &now[array], &next[array], queue)?;
            }
            launches = following.into_inner().expect("every part has succeeded");
            before = std::mem::replace(&mut now, next);
        }
        for (array, track, _) in self.sliding() {
            let last = common(&now[array], &track.written);
            let from = (&track.window, offset(&last, now[array].start));
            memory::download(device, queue, from, track.host, on_host(&last))?;
        }
        Ok(queue.finish()?)
    }

    fn prepare(&self, stages: &Range<usize>, wave: i64) -> Result<Launches, Stop> {
        let prepare = |&(stage, window): &_| Ok((stage, self.batch.prepare(stage, window)?));
        let windows: Vec<_> = self.waves.launches(stages.clone(), wave).collect();
        let threads = PROVERS.min(crew::copiers());
        let shares: Vec<_> = windows.chunks(windows.len().div_ceil(threads).max(FEW)).collect();
        let prove = |at| shares.get(at).into_iter().copied().flatten().map(prepare).collect();
        let proved: Vec<Result<Launches, Stop>> = crew::run(shares.len(), prove);
        Ok(proved.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn compute(&self, launches: &Launches, held: &Held) -> Result<(), Stop> {
        let memory = |array: ArrayId| {
            let track = &self.tracks[array];
            let origin = track
                .gates
                .as_ref()
                .map_or(Track::fixed_origin(&track.touched), |_| held[array].start);
            Some((track.window.buffer(), origin))
        };
        for (stage, plan) in launches {
            // SAFETY: the windows hold all that a wave touches, from a multiple of the alignment on.
            unsafe { self.batch.launch(*stage, Some(plan), self.queue, &memory) }?;
        }
        Ok(self.queue.flush()?)
    }
}
