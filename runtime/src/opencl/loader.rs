//! Opens the system's OpenCL loader, if it has one.

use libloading::Library;
use std::sync::OnceLock;

const NAMES: &[&str] =
    if cfg!(windows) { &["OpenCL.dll"] } else { &["libOpenCL.so.1", "libOpenCL.so"] };

fn library() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    let open = |name: &&str| {
        // SAFETY: this runs the initialisers that linking against the loader would have run.
        unsafe { Library::new(name) }.ok()
    };
    LIBRARY.get_or_init(|| preloaded().or_else(|| NAMES.iter().find_map(open))).as_ref()
}

/// Tools such as Oclgrind put their own OpenCL first, with `LD_PRELOAD`.
#[cfg(target_os = "linux")]
fn preloaded() -> Option<Library> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `dladdr` fills `info`, whose file name lives as long as that library stays loaded.
    // Opening a library that is loaded already runs no code.
    unsafe {
        let entry = libc::dlsym(libc::RTLD_NEXT, c"clGetPlatformIDs".as_ptr());
        let mut info: libc::Dl_info = std::mem::zeroed();
        if entry.is_null() || libc::dladdr(entry, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        Library::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())).ok()
    }
}

#[cfg(not(target_os = "linux"))]
fn preloaded() -> Option<Library> {
    None
}

pub(super) fn is_present() -> bool {
    library().is_some()
}

/// # Safety
/// `F` must be the type of the function called `name`.
pub(super) unsafe fn symbol<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: by this function's contract. The library is never closed.
    unsafe { library()?.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}
