//! Finds the functions of the system's OpenCL loader, if it has one.

use libloading::Library;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

const NAMES: &[&str] =
    if cfg!(windows) { &["OpenCL.dll"] } else { &["libOpenCL.so.1", "libOpenCL.so"] };

/// Every OpenCL has it.
const FIRST: &CStr = c"clGetPlatformIDs";

enum Loader {
    /// The program links with one, or a tool such as Oclgrind has put its own first.
    Loaded,
    Opened(Library),
}

fn loader() -> Option<&'static Loader> {
    static LOADER: OnceLock<Option<Loader>> = OnceLock::new();
    let open = |name: &&str| {
        // SAFETY: this runs the initialisers that linking against the loader would have run.
        unsafe { Library::new(name) }.ok().map(Loader::Opened)
    };
    let find = || loaded(FIRST).map(|_| Loader::Loaded).or_else(|| NAMES.iter().find_map(open));
    LOADER.get_or_init(find).as_ref()
}

/// The function that the dynamic linker would bind `name` to.
#[cfg(target_os = "linux")]
fn loaded(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name ends in a zero, and looking it up runs no code.
    Some(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }).filter(|found| !found.is_null())
}

#[cfg(not(target_os = "linux"))]
fn loaded(_: &CStr) -> Option<*mut c_void> {
    None
}

pub(super) fn is_present() -> bool {
    loader().is_some()
}

/// The address stays valid, since the loader is never closed.
pub(super) fn function(name: &CStr) -> Option<*mut c_void> {
    match loader()? {
        Loader::Loaded => loaded(name),
        Loader::Opened(library) => {
            // SAFETY: any symbol's address may be read as a pointer.
            unsafe { library.get::<*mut c_void>(name.to_bytes_with_nul()) }.ok().map(|found| *found)
        }
    }
}
