//! A loop in the user's source, and its generic instantiations.

use super::premises::Answers;
use crate::fork;
use crate::job::{Prepared, Stop, guard};
use crate::place::{self, Capture};
use crate::report::Location;
use crate::report::explain::Reported;
use offload_compiler::Table;
use offload_compiler::facts::{Captured, Described};
use offload_compiler::ir::{Path, PathId, Step};
use offload_compiler::premise::Premises;
use std::sync::OnceLock;

/// The most sets of premises that one loop is compiled for.
const MOST_VERSIONS: usize = 256;

/// One offloaded loop in the user's source.
pub struct LoopSite {
    pub(super) reported: Reported,
    instances: OnceLock<Box<Instance>>,
}

/// A loop with one choice of its generic parameters.
pub(super) struct Instance {
    site: &'static LoopSite,
    describe: fn() -> Described,
    /// The paths to the captures of the loop and of its closures, if it calls any.
    closures: OnceLock<Option<Table<PathId, Path>>>,
    versions: OnceLock<Box<Version>>,
    next: OnceLock<Box<Instance>>,
}

/// The loop, for the launches that fulfil some premises. Most loops have none.
struct Version {
    premises: Premises,
    prepared: Result<Prepared, Stop>,
    next: OnceLock<Box<Version>>,
}

impl LoopSite {
    pub const fn new(file: &'static str, line: u32) -> LoopSite {
        LoopSite { reported: Reported::new(Location { file, line }), instances: OnceLock::new() }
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
}

impl Instance {
    fn new(site: &'static LoopSite, describe: fn() -> Described) -> Box<Instance> {
        let (closures, versions, next) = Default::default();
        Box::new(Instance { site, describe, closures, versions, next })
    }

    /// The version whose premises hold. `catch_up` makes the captures' numbers current.
    ///
    /// # Safety
    /// `captures` must be live, and this loop's.
    #[inline]
    pub unsafe fn prepared(
        &self,
        captures: &[Capture],
        catch_up: impl Fn(),
    ) -> Result<(&Prepared, &Premises), Stop> {
        // SAFETY: the captures are live, and only this loop's versions ask about them.
        let (answers, mut link) = (unsafe { Answers::new(captures) }, &self.versions);
        for _ in 0..MOST_VERSIONS {
            let Version { premises, prepared, next } =
                &**fork::get_or_init(link, || self.version(&answers));
            if premises.reads_numbers {
                catch_up();
            }
            if answers.fulfil(premises) {
                return prepared.as_ref().map(|prepared| (prepared, premises)).map_err(Stop::clone);
            }
            link = next;
        }
        Err(Stop::Fallback(format!(
            "it has met more than {MOST_VERSIONS} combinations of trait objects' types and vectors' sizes"
        )))
    }

    #[cold]
    fn version(&self, answers: &Answers) -> Box<Version> {
        let boxed =
            |(prepared, premises)| Box::new(Version { premises, prepared, next: OnceLock::new() });
        // It is boxed on the other thread, since a few copies of it would fill a small stack.
        guard::with_room(|| {
            Ok(boxed(Prepared::new(&self.site.reported, &(self.describe)(), answers)))
        })
        .unwrap_or_else(|stop| boxed((Err(stop), Premises::default())))
    }

    /// Brings back what regions hold of the captures, for the plain loop.
    ///
    /// # Safety
    /// `captures` must be live, and this loop's.
    #[inline]
    pub unsafe fn settle(&self, captures: &[Capture]) {
        match self.closures.get_or_init(|| closures(&(self.describe)())) {
            // SAFETY: the paths were made of this loop's description, whose captures are live.
            Some(paths) => unsafe { place::locate(paths, captures) }
                .values()
                .for_each(|place| place.name.settle()),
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
