//! Keeps the environment as it was, for the processes that the program starts.

/// Runs `start`. The Khronos loader cuts its lists at each `:` in place, after which a child process
/// would see only the first driver, so this puts the separators back.
#[cfg(unix)]
pub(super) fn keeping_lists<R>(start: impl FnOnce() -> R) -> R {
    use std::ffi::CStr;

    let list = |name: &'static CStr| {
        // SAFETY: the environment does not change meanwhile, which `set_var` makes its caller promise.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            (!value.is_null()).then(|| (name, value, CStr::from_ptr(value).to_owned()))
        }
    };
    let before = [c"OCL_ICD_FILENAMES", c"OPENCL_LAYERS"].map(list);
    let result = start();
    for (name, value, whole) in before.into_iter().flatten() {
        if list(name).is_some_and(|(_, now, cut)| now == value && cut != whole) {
            // SAFETY: these are the bytes that the loader has just written to.
            unsafe { value.copy_from(whole.as_ptr(), whole.count_bytes()) };
        }
    }
    result
}

#[cfg(not(unix))]
pub(super) fn keeping_lists<R>(start: impl FnOnce() -> R) -> R {
    start()
}
