//! A loop that is put off, and whether one may be.

use crate::device::Device;
use crate::job::{Job, Plan};
use crate::split;
use offload_compiler::blocking::{Obstacle, Sweep};
use offload_compiler::ir::{BufferId, Storage};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

/// A job is compared with this many of the last records, and a thread keeps this many sweeps.
const RECENT: usize = 32;

/// A pass of many steps in one kernel takes up to this many times what a watchdog expects of one.
const PASS: f64 = 16.0;

#[derive(Clone)]
pub struct Record {
    pub job: Job,
    pub device: &'static Device,
    /// Without one, it may still be rewritten as loops that have.
    pub sweep: Result<Arc<Sweep>, Obstacle>,
}

pub enum Rejection {
    /// It might need the plain loop, which can only run now, or it is for another device.
    RunsNow,
    Unblockable(String),
}

impl Record {
    /// It is `None` if the job writes nothing. `grid` is as for [`Sweep::of`], and `earlier` are the
    /// records that wait.
    pub fn new(
        job: &Job,
        device: &'static Device,
        grid: &[i64],
        earlier: &[Record],
    ) -> Result<Option<Record>, Rejection> {
        if earlier.first().is_some_and(|record| record.device != device) {
            return Err(Rejection::RunsNow);
        }
        if PASS * split::watched_seconds(job, device) > 1.0 {
            return Err(Rejection::Unblockable("several might outlast the GPU's watchdog".into()));
        }
        let mut recent = earlier.iter().rev().take(RECENT);
        let twin = recent.find(|record| Arc::ptr_eq(&record.job.plan, &job.plan));
        let sweep = match twin {
            Some(twin) => twin.sweep.clone(),
            None => match sweep(job, device, grid).transpose() {
                None => return Ok(None),
                Some(Err(why @ (Obstacle::Fault(_) | Obstacle::Effects))) => {
                    return Err(Rejection::Unblockable(why.to_string()));
                }
                Some(sweep) => sweep,
            },
        };
        let record = Record { job: job.clone(), device, sweep };
        // Any other memory may be freed as soon as the launch returns.
        if let Some((buffer, _)) = record.arrays().find(|array| !job.operands.is_resident(array.0))
        {
            let name = &job.nest().symbols.buffers[buffer].name;
            return Err(Rejection::Unblockable(format!("the region does not hold `{name}`")));
        }
        if twin.is_none() && !split::is_certain(job, device) {
            return Err(Rejection::RunsNow);
        }
        Ok(Some(record))
    }

    /// The buffers that it touches in the user's memory, with their addresses.
    pub fn arrays(&self) -> impl Iterator<Item = (BufferId, Range<usize>)> {
        self.job.nest().symbols.buffers.iter().filter_map(|(id, buffer)| {
            let users = matches!(buffer.storage, Storage::Slice(_) | Storage::Inline { .. });
            let touched = users && !self.job.plan.footprints[id].touched().is_empty();
            Some((id, self.job.operands.host(id).filter(|_| touched)?.addresses()))
        })
    }
}

type Swept = Result<Option<Arc<Sweep>>, Obstacle>;

/// It keeps its plan alive, so that no other plan can take its address.
struct Known {
    plan: Arc<Plan>,
    device: &'static Device,
    grid: Vec<i64>,
    sweep: Swept,
}

fn sweep(job: &Job, device: &'static Device, grid: &[i64]) -> Swept {
    thread_local! {
        static SWEEPS: RefCell<Vec<Known>> = const { RefCell::new(Vec::new()) };
    }
    let work_out = || {
        let (nest, sizes) = (job.nest(), job.sizes());
        Ok(Sweep::of(nest, job.values(), &sizes, job.proof(), grid, &device.target)?.map(Arc::new))
    };
    let remembered = SWEEPS.try_with(|sweeps| {
        let mut sweeps = sweeps.borrow_mut();
        let is_it =
            |it: &Known| Arc::ptr_eq(&it.plan, &job.plan) && it.device == device && it.grid == grid;
        let known = match sweeps.iter().position(is_it) {
            Some(at) => sweeps.remove(at),
            None => {
                Known { plan: job.plan.clone(), device, grid: grid.to_vec(), sweep: work_out() }
            }
        };
        sweeps.truncate(RECENT - 1);
        sweeps.insert(0, known);
        sweeps[0].sweep.clone()
    });
    remembered.unwrap_or_else(|_| work_out())
}
