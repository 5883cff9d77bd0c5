//! Keeps the program's signal handlers, which pocl and its LLVM replace when they start.

/// Runs `start`, and then puts back each handler that changed.
#[cfg(unix)]
pub(super) fn keeping_handlers<R>(start: impl FnOnce() -> R) -> R {
    use std::sync::{Mutex, PoisonError};
    use std::{mem, ptr};

    // A second thread would take the driver's handlers for the program's.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let action = |signal| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            (libc::sigaction(signal, ptr::null(), &mut action) == 0).then_some((signal, action))
        }
    };
    let before: Vec<_> = (1..32).filter_map(action).collect();
    let result = start();
    for (signal, old) in before {
        if action(signal).is_some_and(|(_, new)| new.sa_sigaction != old.sa_sigaction) {
            // SAFETY: the program itself had installed this action.
            unsafe { libc::sigaction(signal, &old, ptr::null_mut()) };
        }
    }
    result
}

#[cfg(not(unix))]
pub(super) fn keeping_handlers<R>(start: impl FnOnce() -> R) -> R {
    start()
}
