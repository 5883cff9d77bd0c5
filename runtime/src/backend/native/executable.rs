//! The processor as a device, and machine code in executable memory.

use super::work::{Habit, Work};
use crate::backend::{Error, Hazard, Kind, Properties, Resources, Result};
use crate::fork;
use crate::settings::{self, Failure};
use memmap2::{Mmap, MmapMut};
use offload_compiler::kernel::Program;
use offload_compiler::machine::{self, Code, Processor, VECTOR_BYTES};
use offload_compiler::target::{Family, Target};
use std::sync::OnceLock;
use std::{io, mem, thread};

/// `None` on a processor that Cranelift is not used for.
fn host() -> std::result::Result<Option<&'static (Processor, Properties)>, Hazard> {
    type Found = std::result::Result<Option<(Processor, Properties)>, Hazard>;
    static HOST: OnceLock<Found> = OnceLock::new();
    if fork::is_interrupted() {
        return Err(Hazard::Forked);
    }
    let find = || {
        let Some(processor) = Processor::host(libc::memmove) else { return Ok(None) };
        executable(&[0]).map_err(|_| Hazard::NoExecutableMemory)?;
        Ok(Some((processor, describe())))
    };
    fork::get_or_init(&HOST, find).as_ref().map(Option::as_ref).map_err(|hazard| *hazard)
}

#[inline]
pub fn properties() -> std::result::Result<Option<&'static Properties>, Hazard> {
    Ok(host()?.map(|(_, properties)| properties))
}

/// The cores settle how a loop is cut, and so how its sums round. The size of the pool does not.
fn describe() -> Properties {
    const UNLIMITED: u64 = 1 << 48;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
    let target = Target {
        family: Family::Cpu,
        runs_on_cpu: true,
        native: true,
        nvidia: false,
        matrix_units: false,
        intel_cpu: false,
        compute_units: cores,
        max_group: 1,
        max_items: [1; 3],
        local_bytes: UNLIMITED,
        constant_bytes: UNLIMITED,
        constant_arguments: 0,
        argument_bytes: 1 << 24,
        // A core's usual share.
        cache_bytes: u64::from(cores) * (2 << 20),
        vector_bytes: VECTOR_BYTES,
        f64: true,
        exact_division: true,
        subnormals: true,
        atomics_64: true,
    };
    Properties {
        name: "native".into(),
        platform: "offload".into(),
        versions: Default::default(),
        kind: Kind::Cpu,
        megahertz: 0,
        memory_bytes: UNLIMITED,
        buffer_bytes: UNLIMITED,
        unified_memory: true,
        registers: None,
        watchdog: false,
        target,
    }
}

/// A copy of `code`, which is never writable and executable at once.
fn executable(code: &[u8]) -> io::Result<Mmap> {
    let mut memory = MmapMut::map_anon(code.len().max(1))?;
    memory[..code.len()].copy_from_slice(code);
    let memory = memory.make_exec()?;
    let range = memory.as_ptr_range();
    // SAFETY: the range is mapped and readable.
    let is_visible = unsafe { clear_cache::clear_cache(range.start, range.end) };
    if is_visible { Ok(memory) } else { Err(io::Error::last_os_error()) }
}

pub(crate) struct Executable {
    memory: Mmap,
    /// Without its bytes.
    code: Code,
    /// One for each routine.
    habits: Vec<Habit>,
}

impl Executable {
    pub fn new(program: &Program, listed: bool) -> Result<Executable> {
        let usable = settings::injected_failure() != Some(Failure::Build);
        let Some((processor, _)) = host().ok().flatten().filter(|_| usable) else {
            return Err(Error::Build("it has no compiler".into()));
        };
        let mut code =
            processor.assemble(program, listed).map_err(|why| Error::Build(why.message))?;
        let memory = executable(&mem::take(&mut code.bytes))
            .map_err(|error| Error::Build(format!("there is no executable memory: {error}")))?;
        let habits = code.routines.iter().map(|_| Habit::default()).collect();
        Ok(Executable { memory, code, habits })
    }

    pub fn assembly(&self) -> &str {
        &self.code.assembly
    }

    pub fn resources(&self, entry: usize) -> Resources {
        Resources { local_bytes: 0, private_bytes: self.code.routines[entry].workspace as u64 }
    }

    /// Runs every group of a kernel, given a word for each of its parameters.
    ///
    /// # Safety
    /// With these words and so many groups, the kernel must stay within its buffers.
    pub unsafe fn run(&self, entry: usize, groups: u64, words: Vec<u64>) {
        let routine = self.code.routines[entry];
        let start = self.memory[routine.offset..].as_ptr();
        // SAFETY: a function of that type starts there, and `self` keeps it and its tables mapped.
        // The caller vouches for the rest.
        unsafe {
            let function = mem::transmute::<*const u8, machine::Group>(start);
            Work::run(function, words, routine.workspace, groups, &self.habits[entry]);
        }
    }
}
