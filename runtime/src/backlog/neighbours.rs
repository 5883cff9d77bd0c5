//! Puts a loop off while the next may join it in one kernel.

use super::{Answer, Offer, overdue};
use crate::device::Device;
use crate::job::{Job, Outcome, Stop, Stopwatch};
use crate::split;
use offload_compiler::ir::Storage;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::time::Instant;

/// The most loops in one kernel.
const MOST: usize = 8;

pub(super) struct Neighbours {
    pub reduces: bool,
    /// They run over one space on one device, and none has a result for the host.
    waiting: RefCell<Vec<Waiting>>,
}

struct Waiting {
    job: Job,
    device: &'static Device,
    stopwatch: Option<Stopwatch>,
}

impl Neighbours {
    #[inline]
    pub fn new(reduces: bool) -> Neighbours {
        Neighbours { reduces, waiting: RefCell::default() }
    }

    /// Whether the job may share a kernel with those that wait, as far as a quick look can tell.
    pub fn admits(&self, offer: &Offer) -> bool {
        let waiting = self.waiting.borrow();
        waiting.len() < MOST
            && waiting
                .first()
                .is_some_and(|it| it.device == offer.device && it.job.is_like(offer.job))
    }

    /// Nothing waits unless the job is admitted.
    pub fn offer(&self, Offer { job, device, stopwatch, may_wait }: Offer) -> Result<Answer, Stop> {
        if may_wait && can_wait(job, device) {
            self.waiting.borrow_mut().push(Waiting { job: job.clone(), device, stopwatch });
            return Ok(Answer::Recorded(None));
        }
        let waiting = self.waiting.take();
        let last = run(&waiting, Some((job, stopwatch)).filter(|_| !waiting.is_empty()))?;
        Ok(last.map_or(Answer::Refused, |outcome| Answer::Ran(Box::new(outcome))))
    }

    pub fn run(&self) -> Result<(), Stop> {
        run(&self.waiting.take(), None).map(drop)
    }
}

/// Whether the job will run later as it would now.
fn can_wait(job: &Job, device: &'static Device) -> bool {
    // Host code may assign to a number meanwhile, which must lie in none of its buffers.
    let is_apart = |(id, buffer): (_, &offload_compiler::ir::Buffer)| match buffer.storage {
        Storage::Inline { .. } => false,
        Storage::Slice(_) => {
            job.operands.is_resident(id)
                || buffer.element.plain_size() != Some(job.operands.bytes(id))
        }
        _ => true,
    };
    job.is_like(job)
        && job.nest().epilogue.is_empty()
        && job.nest().symbols.buffers.iter().all(is_apart)
        && job.operands.fit(device, &job.plan.footprints).is_ok()
        && split::watched_seconds(job, device) * MOST as f64 <= 1.0
        && job.may_be_put_off(device)
}

/// Runs the jobs in as few kernels as it can. The outcome is that of `last`, if it has joined them.
fn run(
    waiting: &[Waiting],
    last: Option<(&Job, Option<Stopwatch>)>,
) -> Result<Option<Outcome>, Stop> {
    let all = waiting.iter().map(|it| (&it.job, it.stopwatch)).chain(last);
    let (jobs, stopwatches): (SmallVec<[&Job; MOST]>, SmallVec<[_; MOST]>) = all.unzip();
    let (mut start, mut outcome) = (0, None);
    while let Some(&Waiting { ref job, device, .. }) = waiting.get(start) {
        let (_row, began) =
            (job.enter(), stopwatches.iter().flatten().next().map(|_| Instant::now()));
        let fuse = |end| Some((end, Job::fused(&jobs[start..end], device)?));
        let fused = (start + 2..=jobs.len()).rev().find_map(fuse);
        let end = match fused
            .map(|(end, fused)| (end, overdue::fused(&fused, &jobs[start..end], device)))
        {
            Some((end, Ok(ran))) => {
                outcome = Some(ran).filter(|_| end > waiting.len());
                end
            }
            Some((_, Err(stop @ Stop::Spoilt(_)))) => return Err(stop),
            _ => overdue::alone(job, device).map(|()| start + 1)?,
        };
        began.inspect(|&began| Stopwatch::share(&stopwatches[start..end], began));
        start = end;
    }
    Ok(outcome)
}
