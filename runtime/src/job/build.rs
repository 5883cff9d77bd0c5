//! A program as its device has built it, and its launches.

use super::{Bindings, Stop, guard};
use crate::backend::{self, Argument, Grid, Length, Queue};
use crate::cache::{Key, Kind, Store};
use crate::device::Device;
use crate::memory::{self, Block};
use crate::report::{Location, keep, profile};
use crate::settings::{self, Settings};
use offload_compiler::Id;
use offload_compiler::emit::Text;
use offload_compiler::kernel::{self, Program};
use offload_compiler::scalar::{Constant, Scalar};
use smallvec::SmallVec;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub(crate) struct Built {
    pub program: Program,
    pub text: Text,
    pub loaded: backend::Program,
    pub from_cache: bool,
    pub took: Duration,
    device: &'static Device,
    at: Location,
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

fn key(text: &Text, device: &Device) -> Key {
    Key::new(Kind::Binary, device.properties(), &[&text.options, &text.source])
}

/// Native code holds addresses of its process, and is made about as quickly as a file is read.
fn store(settings: &Settings, device: &Device) -> Option<Store> {
    Store::open(settings).filter(|_| !device.target.native)
}

fn keep(
    folder: &Path,
    at: Location,
    device: &Device,
    text: &Text,
    log: &str,
    binary: Option<&[u8]>,
) {
    let extension = if device.target.native { "ir" } else { "cl" };
    keep::write(folder, at, key(text, device).digest(), (extension, text), log, binary);
}

impl Built {
    /// Builds the program of the loop `at`, or finds it in the cache.
    pub fn new(program: Program, device: &'static Device, at: Location) -> Result<Built, Stop> {
        let (settings, start) = (settings::current().shared(), Instant::now());
        let verbose = settings.keep.is_some() || settings.explain && !device.target.native;
        let (text, loaded, from_cache) = guard::with_room(|| {
            let text = backend::Program::text(&program, &device.target);
            let load = |binary: Option<&[u8]>| {
                backend::Program::new(&device.context, &program, &text, binary, verbose)
            };
            let binary = store(&settings, device).and_then(|store| store.load(&key(&text, device)));
            if let Some(Ok(cached)) = binary.map(|binary| load(Some(&binary))) {
                return Ok((text, cached, true));
            }
            let built = load(None).inspect_err(|error| {
                if let Some(folder) = &settings.keep {
                    keep(folder, at, device, &text, error.log(), None);
                }
            })?;
            Ok((text, built, false))
        })?;
        profile::build(at, start, from_cache);
        let (took, unsaved, kept) =
            (start.elapsed(), AtomicBool::new(!from_cache), Mutex::default());
        Ok(Built { program, text, loaded, from_cache, took, device, at, unsaved, kept })
    }

    /// What building another program like it would take. pocl does most of that at the first launch
    /// and when it is asked for the binary.
    pub(crate) fn cost(&self) -> Duration {
        if self.device.properties().is_pocl() { 3 * self.took } else { self.took }
    }

    /// Queues the launches of `plan`. The result must be kept until what they report has been read.
    ///
    /// # Safety
    /// `plan` must be this program's, and `bindings` must hold the footprints that it was made for.
    pub unsafe fn enqueue(
        &self,
        (plan, length): (&kernel::Plan, Length),
        queue: &'static Queue,
        bindings: &Bindings,
    ) -> Result<Scratch, Halt> {
        let scratch = self.scratch(plan, queue).map_err(|error| Halt { error, midway: false })?;
        let halt = |midway| move |error: backend::Error| Halt { error: error.into(), midway };
        let grids = plan.launches.iter().map(|launch| (launch.entry, grid(launch)));
        self.loaded.admit(grids).map_err(halt(false))?;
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
            let arguments = launch.arguments.iter().map(argument);
            // SAFETY: the plan was made for the footprints that the bindings hold.
            let is_first = unsafe {
                self.loaded.launch(launch.entry, queue, (grid(launch), length), arguments)
            };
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
                (store(&settings, self.device).filter(Store::is_writable), Instant::now());
            if let Some((store, binary)) = store.and_then(|store| Some((store, self.binary()?))) {
                store.save(&key(&self.text, self.device), &binary);
                profile::build(self.at, start, true);
            }
        }
        let Some(folder) = &settings.keep else { return };
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if !kept.contains(folder) {
            kept.push(folder.clone());
            let (log, binary) = (self.loaded.log(), self.binary());
            keep(folder, self.at, self.device, &self.text, &log, binary.as_deref());
        }
    }

    fn binary(&self) -> Option<Vec<u8>> {
        guard::with_room(|| Ok(self.loaded.binary())).ok()?
    }
}

impl Scratch {
    pub(crate) fn keep(mut self, id: kernel::ScratchId) -> Block {
        self.0.swap_remove(id.index())
    }

    /// Waits for the launches, and gives some bytes of one buffer.
    pub(crate) fn read(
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

pub(crate) fn grid(launch: &kernel::Launch) -> Grid {
    let groups = usize::try_from(launch.groups).unwrap_or(usize::MAX);
    Grid { items: groups.saturating_mul(launch.items), group: launch.items }
}
