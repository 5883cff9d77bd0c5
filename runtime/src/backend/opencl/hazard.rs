//! States of the process in which a driver would hang or end it, and would report no error.

use super::{Hazard, Kind, Properties};

const MIB: u64 = 1 << 20;

/// The address space that a build may take, with the compiler's stack. The first call of a short
/// loop took up to 700 MiB on pocl 3.1, pocl 7.1 and Intel's CPU runtime.
const TO_BUILD: u64 = 1024 * MIB;
/// The same for a driver's libraries, which took 300 MiB.
const TO_LOAD: u64 = 512 * MIB;

/// What is in the way of starting the drivers.
pub(super) fn of_starting() -> Result<(), Hazard> {
    room_for(TO_LOAD + TO_BUILD + system::bytes_for_workers())
}

/// What is in the way of compiling for a device now.
pub(super) fn of_building(device: &Properties) -> Result<(), Hazard> {
    // pocl runs a linker for each kernel, and waits for it.
    if device.is_pocl() && device.kind == Kind::Cpu {
        if system::ignores_children() {
            return Err(Hazard::ChildrenIgnored);
        }
        if !system::has_linker(&device.versions[1]) {
            return Err(Hazard::NoLinker);
        }
    }
    room_for(TO_BUILD)
}

fn room_for(bytes: u64) -> Result<(), Hazard> {
    if system::can_map(bytes) { Ok(()) } else { Err(Hazard::AddressSpace(bytes)) }
}

#[cfg(unix)]
mod system {
    use super::MIB;
    use std::ffi::CString;
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;
    use std::{env, fs, mem, ptr};

    /// The soft limits on the address space, on data and on a stack.
    #[allow(clippy::unnecessary_cast, reason = "the type differs between systems")]
    fn limits() -> [Option<u64>; 3] {
        [libc::RLIMIT_AS, libc::RLIMIT_DATA, libc::RLIMIT_STACK].map(|resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
            // SAFETY: there is room for the answer.
            unsafe { libc::getrlimit(resource, &mut limit) };
            (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as u64)
        })
    }

    /// A CPU's driver starts a thread for each core. Each has a stack, a heap of 64 MiB and buffers.
    pub fn bytes_for_workers() -> u64 {
        // SAFETY: it only reads.
        let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
        let asked = ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"]
            .into_iter()
            .filter_map(|name| env::var(name).ok()?.parse::<u16>().ok());
        let workers = asked.map(u64::from).fold(cores.max(1) as u64, u64::max);
        let [_, _, stack] = limits();
        workers * (96 * MIB + stack.unwrap_or(8 * MIB).min(u32::MAX.into()))
    }

    pub fn can_map(bytes: u64) -> bool {
        if let [None, None, _] = limits() {
            return true;
        }
        let Ok(bytes) = usize::try_from(bytes) else { return false };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
        #[cfg(target_os = "linux")]
        let kind = kind | libc::MAP_NORESERVE;
        // SAFETY: the mapping is new, and is never touched.
        unsafe {
            let address = libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0);
            address != libc::MAP_FAILED && libc::munmap(address, bytes) == 0
        }
    }

    pub fn ignores_children() -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        let action = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(libc::SIGCHLD, ptr::null(), &mut action);
            action
        };
        action.sa_sigaction == libc::SIG_IGN || action.sa_flags & libc::SA_NOCLDWAIT != 0
    }

    /// Clang takes `ld`, also after the name of its target, which the device's `version` holds.
    pub fn has_linker(version: &str) -> bool {
        let Some(path) = env::var_os("PATH") else { return false };
        let folders = || env::split_paths(&path).filter(|folder| !folder.as_os_str().is_empty());
        let is_for_target = |file: &fs::DirEntry| {
            let name = file.file_name();
            let target = name.to_str().and_then(|name| name.strip_suffix("-ld"));
            target.is_some_and(|target| version.contains(&format!("-{target}-")))
        };
        let files = folders().flat_map(fs::read_dir).flatten().flatten();
        let prefixed = files.filter(is_for_target).map(|file| file.path());
        folders().map(|folder| folder.join("ld")).chain(prefixed).any(|file| is_program(&file))
    }

    fn is_program(file: &Path) -> bool {
        // SAFETY: the name ends in a zero.
        let may_run = |name: CString| unsafe { libc::access(name.as_ptr(), libc::X_OK) } == 0;
        file.is_file() && CString::new(file.as_os_str().as_bytes()).is_ok_and(may_run)
    }
}

#[cfg(not(unix))]
mod system {
    pub fn bytes_for_workers() -> u64 {
        0
    }

    pub fn can_map(_: u64) -> bool {
        true
    }

    pub fn ignores_children() -> bool {
        false
    }

    pub fn has_linker(_: &str) -> bool {
        true
    }
}
