//! A program as the driver has built it, and its launches.

use super::{Bindings, Stop, guard};
use crate::backend::{self, Argument, Grid, Kernel, Queue, Turns, hazard};
use crate::cache::{Key, Kind, Store};
use crate::device::Device;
use crate::memory::{self, Block};
use crate::report::{Location, keep, profile};
use crate::settings;
use offload_compiler::Id;
use offload_compiler::kernel::{self, Program};
use offload_compiler::scalar::{Constant, Scalar};
use smallvec::SmallVec;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub(crate) struct Built {
    pub program: Program,
    /// One for each entry of the program.
    pub kernels: Vec<Kernel>,
    pub loaded: backend::Program,
    pub from_cache: bool,
    pub took: Duration,
    device: &'static Device,
    at: Location,
    /// On pocl.
    turns: Option<&'static Turns>,
    /// It has yet to go into the cache.
    unsaved: AtomicBool,
    /// The folders that it has been kept in.
    kept: Mutex<Vec<PathBuf>>,
}

/// The scratch memory of launches that are queued.
pub(crate) struct Scratch(SmallVec<[Block; 2]>);

/// Why not all of a plan's launches were queued.
pub(crate) struct Halt {
    pub error: memory::Error,
    /// Some were.
    pub midway: bool,
}

impl From<Halt> for Stop {
    fn from(Halt { error, midway }: Halt) -> Stop {
        if midway { Stop::from(error).midway() } else { error.into() }
    }
}

fn key(program: &Program, device: &Device) -> Key {
    Key::new(Kind::Binary, device.properties(), &[&program.options, &program.source])
}

impl Built {
    /// Builds the program of the loop `at`, or finds it in the cache.
    pub fn new(program: Program, device: &'static Device, at: Location) -> Result<Built, Stop> {
        hazard::of_building(device.properties()).map_err(backend::Error::from)?;
        let (settings, start, key) =
            (settings::current().shared(), Instant::now(), key(&program, device));
        let Program { source, options, entries, .. } = &program;
        // NVIDIA's log then tells each kernel's registers.
        let verbose = device.target.nvidia && (settings.explain || settings.keep.is_some());
        let options = &format!("{options}{}", if verbose { " -cl-nv-verbose" } else { "" });
        let with_kernels = |loaded: backend::Program| {
            let kernels = entries.iter().map(|entry| Kernel::new(&loaded, &entry.name));
            kernels.collect::<backend::Result<Vec<_>>>().map(|kernels| (loaded, kernels))
        };
        let ((loaded, kernels), from_cache) = guard::with_room(|| {
            let binary = Store::open(&settings).and_then(|store| store.load(&key));
            let load =
                |binary: Vec<u8>| backend::Program::from_binary(&device.context, &binary, options);
            if let Some(Ok(cached)) = binary.map(|binary| load(binary).and_then(with_kernels)) {
                return Ok((cached, true));
            }
            let built = backend::Program::from_source(&device.context, source, options);
            let built = built.and_then(with_kernels).inspect_err(|error| {
                if let Some(folder) = &settings.keep {
                    keep::write(folder, at, key.digest(), &program, &error.log, None);
                }
            });
            Ok((built?, false))
        })?;
        profile::build(at, start, from_cache);
        let (took, unsaved, kept) =
            (start.elapsed(), AtomicBool::new(!from_cache), Mutex::default());
        let turns = device.properties().is_pocl().then(|| Turns::of(source));
        Ok(Built { program, kernels, loaded, from_cache, took, device, at, turns, unsaved, kept })
    }

    /// What building another program like it would take. pocl does most of that at the first launch
    /// and when it is asked for the binary.
    pub(super) fn cost(&self) -> Duration {
        if self.device.properties().is_pocl() { 3 * self.took } else { self.took }
    }

    /// Queues the launches of `plan`. The result must be kept until what they report has been read.
    ///
    /// # Safety
    /// `plan` must be this program's, and `bindings` must hold the footprints that it was made for.
    pub unsafe fn enqueue(
        &self,
        plan: &kernel::Plan,
        queue: &'static Queue,
        bindings: &Bindings,
    ) -> Result<Scratch, Halt> {
        let scratch = self.scratch(plan, queue).map_err(|error| Halt { error, midway: false })?;
        let halt = |midway| move |error: backend::Error| Halt { error: error.into(), midway };
        let properties = self.device.properties();
        let is_new = |launch: &kernel::Launch| self.kernels[launch.entry].is_new_at(grid(launch));
        if self.turns.is_some() && plan.launches.iter().any(is_new) {
            hazard::of_building(properties).map_err(|hazard| halt(false)(hazard.into()))?;
        }
        let argument = |argument: &kernel::Argument| match *argument {
            kernel::Argument::Buffer(id) => Argument::Buffer(bindings(id).map(|bound| bound.0)),
            kernel::Argument::Origin(id) => {
                let origin = bindings(id).map_or(0, |bound| bound.1);
                Argument::Scalar(Constant::integer(Scalar::I64, origin.into()))
            }
            kernel::Argument::Scratch(id) => Argument::Buffer(Some(scratch.0[id.index()].buffer())),
            kernel::Argument::Scalar(value) => Argument::Scalar(value),
        };
        let mut must_wait = false;
        let queued = plan.launches.iter().enumerate().try_for_each(|(done, launch)| {
            let (kernel, arguments) =
                (&self.kernels[launch.entry], launch.arguments.iter().map(argument));
            let grid = grid(launch);
            let turn = self.turns.map(|turns| turns.beside(queue, grid));
            // SAFETY: by this function's contract.
            let is_first = unsafe { kernel.launch(queue, grid, arguments) };
            if let Some(turn) = turn {
                turn.launched(queue, grid);
            }
            is_first.map(|is_first| must_wait |= is_first).map_err(halt(done > 0))
        });
        scratch.0.iter().for_each(|block| block.after_write(queue));
        queued?;
        if must_wait { queue.finish() } else { queue.pace() }.map_err(halt(true))?;
        Ok(scratch)
    }

    fn scratch(&self, plan: &kernel::Plan, queue: &'static Queue) -> memory::Result<Scratch> {
        let allocate = |kernel::Scratch { bytes, initial }: &kernel::Scratch| {
            let bytes = usize::try_from(*bytes).unwrap_or(usize::MAX);
            let block = memory::allocate(self.device, queue, bytes)?;
            // Unlike a write, a fill need not be waited for.
            if initial.iter().all(|&byte| byte == 0) {
                queue.fill(block.buffer(), 0, initial.len(), &[0])?;
            } else {
                queue.write(block.buffer(), 0, initial)?;
            }
            Ok(block)
        };
        plan.scratch.values().map(allocate).collect::<memory::Result<_>>().map(Scratch)
    }

    /// Puts the binary into the cache and into the folder of `OFFLOAD_KEEP`, once. That is best done
    /// after the first launch, since pocl's binary then holds the machine code that it needed.
    pub fn save(&self) {
        let settings = settings::current();
        if self.unsaved.load(Ordering::Relaxed) && self.unsaved.swap(false, Ordering::Relaxed) {
            let (store, start) =
                (Store::open(&settings).filter(Store::is_writable), Instant::now());
            if let Some((store, binary)) = store.and_then(|store| Some((store, self.binary()?))) {
                store.save(&key(&self.program, self.device), &binary);
                profile::build(self.at, start, true);
            }
        }
        let Some(folder) = &settings.keep else { return };
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if !kept.contains(folder) {
            kept.push(folder.clone());
            let (name, log) = (key(&self.program, self.device).digest(), self.loaded.log());
            keep::write(folder, self.at, name, &self.program, &log, self.binary().as_deref());
        }
    }

    fn binary(&self) -> Option<Vec<u8>> {
        hazard::of_building(self.device.properties()).ok()?;
        let _turn = self.turns.map(Turns::alone);
        guard::with_room(|| Ok(self.loaded.binary())).ok()?
    }
}

impl Scratch {
    /// Waits for the launches, and gives some bytes of one buffer.
    pub(super) fn read(
        &self,
        queue: &'static Queue,
        id: kernel::ScratchId,
        range: std::ops::Range<u64>,
    ) -> backend::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        queue.read(self.0[id.index()].buffer(), range.start as usize, &mut bytes)?;
        Ok(bytes)
    }
}

pub(super) fn grid(launch: &kernel::Launch) -> Grid {
    let groups = usize::try_from(launch.groups).unwrap_or(usize::MAX);
    Grid { items: groups.saturating_mul(launch.items), group: launch.items }
}
