//! One job that stands for several maps.

use super::prepared::{self, Prepared};
use super::{Job, guard};
use crate::device::Device;
use crate::memory::Operands;
use offload_compiler::compose::{self, Map, Member};
use offload_compiler::interpret;
use offload_compiler::ir::BufferId;
use offload_compiler::scalar::Constant;
use smallvec::SmallVec;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

/// The most arrays of a fused kernel. More streams than this gain nothing.
const MAX_ARRAYS: usize = 24;

type Numbers = SmallVec<[usize; 8]>;

impl Job {
    /// Its nest as a map, if it can neither fault nor leave anything in doubt.
    fn map(&self) -> Option<&'static Map> {
        self.prepared.map().filter(|_| self.proof().checks().is_empty() && self.is_plain())
    }

    /// Whether the two are maps over one space.
    pub fn is_like(&self, other: &Job) -> bool {
        let both = self.map().zip(other.map());
        both.is_some_and(|(ours, theirs)| ours.is_like(&self.values, theirs, &other.values))
    }

    /// Whether it is sure to run on `device`, as far as can be known beforehand.
    pub fn may_be_put_off(&self, device: &'static Device) -> bool {
        !self.prepared.has_let_down.load(Relaxed) && self.build_once(device).is_ok()
    }

    /// One job for all of these, which are alike, if that keeps their meaning. Only the last reduces.
    pub fn fused(jobs: &[&Job], device: &'static Device) -> Option<Job> {
        let mut arrays = SmallVec::<[(&Job, BufferId); 8]>::new();
        let mut scalars = SmallVec::<[(Constant, bool); 16]>::new();
        let mut members = SmallVec::<[(usize, Numbers, Numbers); 4]>::new();
        for &job in jobs {
            let (map, earlier) = (job.map()?, scalars.len());
            // Equal indices must be seen to be equal, so that a value can pass in a register.
            let scalar = |&(var, is_index): &(_, bool)| {
                let value = (job.values[var].expect("the prologue has run"), is_index);
                let known = scalars[..earlier].iter().position(|&it| is_index && it == value);
                known.unwrap_or_else(|| push(&mut scalars, value))
            };
            let own_scalars = map.scalars.iter().map(scalar).collect();
            let mut own_arrays = Numbers::new();
            for &buffer in &map.arrays {
                job.operands.host(buffer).filter(|host| host.is_dense())?;
                let known = arrays.iter().position(|&other| job.has_array(buffer, other));
                own_arrays.push(known.unwrap_or_else(|| push(&mut arrays, (job, buffer))));
            }
            members.push((ptr::from_ref(job.prepared).addr(), own_scalars, own_arrays));
        }
        (arrays.len() <= MAX_ARRAYS).then_some(())?;
        let (first, last) = (jobs[0], jobs[jobs.len() - 1]);
        let fuse = || {
            let members = jobs.iter().zip(&members).map(|(job, (_, scalars, arrays))| Member {
                map: job.map().expect("asked above"),
                scalars,
                arrays,
            });
            compose::fuse(&members.collect::<Vec<_>>())
        };
        let key = prepared::key(("fused", &members[..]));
        let prepared: &Prepared =
            guard::contained(|| Ok(first.prepared.variant(&key, fuse))).ok()?;
        let nest = &prepared.nest;
        let values =
            interpret::prologue(nest, |input, _| scalars[compose::scalar_of(input)].0).ok()?;
        let operands = Operands::composed(nest, first.at(), |buffer| {
            compose::array_of(nest, buffer)
                .map(|number| (&arrays[number].0.operands, arrays[number].1))
        });
        let plan = prepared.plan(&values, &operands, None).ok()?;
        let (settings, keeps_totals) = (first.settings.clone(), last.keeps_totals);
        let job = Job { prepared, settings, values, operands, plan, keeps_totals };
        let works = compose::is_legal(first.map()?, nest, job.proof())
            && job.refuse_overlap().is_ok()
            && job.operands.fit(device, &job.plan.footprints).is_ok()
            && job.build_once(device).is_ok();
        works.then_some(job)
    }

    fn has_array(&self, buffer: BufferId, (other, theirs): (&Job, BufferId)) -> bool {
        let layout = |job: &Job, id| {
            let buffer = &job.nest().symbols.buffers[id];
            (buffer.uniform, buffer.element.plain_size())
        };
        self.operands.is_same(buffer, (&other.operands, theirs))
            && layout(self, buffer) == layout(other, theirs)
    }
}

/// Gives the position of the new item.
fn push<A: smallvec::Array>(list: &mut SmallVec<A>, item: A::Item) -> usize {
    list.push(item);
    list.len() - 1
}
