//! A loop in the user's source, and its generic instantiations.

use super::prepared::Prepared;
use super::{Stop, guard};
use crate::backend::fork;
use crate::describe::place::{self, Capture};
use crate::memory;
use crate::report::Location;
use crate::report::explain::Stayed;
use offload_compiler::Table;
use offload_compiler::facts::{Captured, Described};
use offload_compiler::ir::{Path, PathId, Step};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

/// One offloaded loop in the user's source.
pub struct LoopSite {
    pub(crate) at: Location,
    /// A bit for each reason to stay on the host that has been reported.
    reported: AtomicU8,
    instances: OnceLock<Box<Instance>>,
}

/// A loop with one choice of its generic parameters.
pub(super) struct Instance {
    site: &'static LoopSite,
    describe: fn() -> Described,
    /// The paths to the captures of the loop and of its closures, if it calls any.
    closures: OnceLock<Option<Table<PathId, Path>>>,
    /// Boxed, since it is large and comes back through many frames of a stack that may be small.
    prepared: OnceLock<Result<Box<Prepared>, Stop>>,
    next: OnceLock<Box<Instance>>,
}

impl LoopSite {
    pub const fn new(file: &'static str, line: u32) -> LoopSite {
        let at = Location { file, line };
        LoopSite { at, reported: AtomicU8::new(0), instances: OnceLock::new() }
    }

    /// A function may have two addresses, which only prepares its loop twice. Two functions have
    /// one address only if their code is the same.
    #[inline]
    pub(super) fn instance(&'static self, describe: fn() -> Described) -> &'static Instance {
        let mut link = &self.instances;
        loop {
            let instance = link.get_or_init(|| Instance::new(self, describe));
            if std::ptr::fn_addr_eq(instance.describe, describe) {
                return instance;
            }
            link = &instance.next;
        }
    }

    /// Whether this is the first time that the loop has this reason to report.
    pub(super) fn is_first(&self, why: Stayed) -> bool {
        let bit = 1 << why as u8;
        self.reported.fetch_or(bit, Ordering::Relaxed) & bit == 0
    }
}

impl Instance {
    fn new(site: &'static LoopSite, describe: fn() -> Described) -> Box<Instance> {
        let (closures, prepared, next) = Default::default();
        Box::new(Instance { site, describe, closures, prepared, next })
    }

    #[inline]
    pub fn prepared(&self) -> Result<&Prepared, Stop> {
        let prepare =
            || guard::with_room(|| Prepared::new(self.site, &(self.describe)()).map(Box::new));
        fork::get_or_init(&self.prepared, prepare).as_deref().map_err(Stop::clone)
    }

    /// Brings back what regions hold of the captures, for the plain loop.
    ///
    /// # Safety
    /// `captures` must be live, and this loop's.
    #[inline]
    pub unsafe fn settle(&self, captures: &[Capture]) {
        match self.closures.get_or_init(|| closures(&(self.describe)())) {
            // SAFETY: by this function's contract.
            Some(paths) => memory::settle(&unsafe { place::locate(paths, captures) }),
            None => captures.iter().for_each(|capture| capture.name().settle()),
        }
    }
}

fn closures(described: &Described) -> Option<Table<PathId, Path>> {
    fn add(described: &Described, parent: Option<PathId>, paths: &mut Table<PathId, Path>) {
        for (id, captured) in described.captures.iter() {
            let path = paths.push(Path { parent, step: Step::Capture(id) });
            if let Captured::Closure(closure) = captured {
                add(closure, Some(path), paths);
            }
        }
    }
    let mut paths = Table::default();
    add(described, None, &mut paths);
    (paths.len() > described.captures.len()).then_some(paths)
}
