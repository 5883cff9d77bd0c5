//! Finds a false `independent` by watching every access, in the loop's own order.
//!
//! Comparing results would miss a race that happened to end well.

use super::name;
use crate::job::HostMemory;
use crate::job::Job;
use crate::report::Location;
use offload_compiler::Table;
use offload_compiler::interpret::{self, Memory};
use offload_compiler::ir::{self, BufferId, Claim, For, Label, Origin, StmtKind};
use offload_compiler::scalar::{Constant, Scalar};

/// Interprets the loop if it makes such a claim, which writes the job's outputs.
pub(super) fn refute(job: &Job) -> Option<String> {
    let root = &job.nest().root;
    let mut claims = Vec::new();
    let mut add = |each: &For| {
        if each.claim == Claim::Independent {
            claims.push(Watched::new(job, each));
        }
    };
    add(root);
    ir::walk(&root.body, &mut |stmt| {
        if let StmtKind::For(each) = &stmt.kind {
            add(each);
        }
    });
    if claims.is_empty() {
        return None;
    }
    let mut watch = Watch { job, memory: HostMemory::new(&job.operands), claims, finding: None };
    // The plain loop will meet the same fault.
    let _ = interpret::root(job.nest(), &job.values, &mut watch);
    watch.finding
}

/// A loop that is claimed to be independent. Its iterations are stamped from 1, over all its runs.
struct Watched {
    label: Label,
    origin: Origin,
    stamp: u64,
    /// The first stamp of the run in progress.
    run: Option<u64>,
    /// For each unit of a written footprint: the run's first iterations to read it and to write it.
    marks: Table<BufferId, Vec<[u64; 2]>>,
}

struct Watch<'a> {
    job: &'a Job,
    memory: HostMemory<'a, 'static>,
    claims: Vec<Watched>,
    finding: Option<String>,
}

impl Watched {
    fn new(job: &Job, each: &For) -> Watched {
        let marks = job.plan.footprints.iter().map(|(id, footprint)| {
            let bytes = (footprint.written.end - footprint.written.start) as usize;
            vec![[0; 2]; bytes / job.nest().symbols.buffers[id].unit()]
        });
        Watched {
            label: each.label,
            origin: each.origin,
            stamp: 0,
            run: None,
            marks: marks.collect(),
        }
    }
}

impl Watch<'_> {
    fn access(&mut self, id: BufferId, offset: usize, writes: bool, origin: Origin) {
        let (symbols, written) = (&self.job.nest().symbols, &self.job.plan.footprints[id].written);
        if self.finding.is_some() || !written.contains(&(offset as u64)) {
            return;
        }
        let unit = (offset - written.start as usize) / symbols.buffers[id].unit();
        for watched in &mut self.claims {
            let Some(first) = watched.run else { continue };
            let marks = &mut watched.marks[id][unit];
            let is_earlier = |mark: u64| (first..watched.stamp).contains(&mark);
            let other = match *marks {
                [_, wrote] if is_earlier(wrote) => Some((wrote, "writes")),
                [read, _] if writes && is_earlier(read) => Some((read, "reads")),
                _ => None,
            };
            if let Some((other, did)) = other {
                self.finding = Some(format!(
                    "`independent` at {} is false: iteration {} {did} `{}`, and iteration {} {} it at {}",
                    Location::of(symbols, watched.origin),
                    other - first,
                    name(&symbols.buffers[id], offset),
                    watched.stamp - first,
                    if writes { "writes" } else { "reads" },
                    Location::of(symbols, origin),
                ));
                return;
            }
            let mark = &mut marks[usize::from(writes)];
            if *mark < first {
                *mark = watched.stamp;
            }
        }
    }
}

impl Memory for Watch<'_> {
    fn load(&mut self, buffer: BufferId, offset: usize, ty: Scalar, origin: Origin) -> Constant {
        self.access(buffer, offset, false, origin);
        self.memory.load(buffer, offset, ty, origin)
    }

    fn store(&mut self, buffer: BufferId, offset: usize, value: Constant, origin: Origin) {
        self.access(buffer, offset, true, origin);
        self.memory.store(buffer, offset, value, origin);
    }

    /// Atomic updates do not conflict.
    fn update(
        &mut self,
        buffer: BufferId,
        offset: usize,
        ty: Scalar,
        origin: Origin,
        change: impl FnOnce(Constant) -> Constant,
    ) -> Constant {
        self.memory.update(buffer, offset, ty, origin, change)
    }

    fn iteration(&mut self, label: Label, _: u64) {
        for watched in self.claims.iter_mut().filter(|watched| watched.label == label) {
            watched.stamp += 1;
            watched.run.get_or_insert(watched.stamp);
        }
    }

    fn leave(&mut self, label: Label) {
        for watched in self.claims.iter_mut().filter(|watched| watched.label == label) {
            watched.run = None;
        }
    }
}
